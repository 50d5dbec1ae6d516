#include "scenario/job_list.h"

#include "base/findings.h"
#include "config/classes.h"
#include "fabric/formats/slurm_lists.h"
#include "fabric/host_list.h"
#include "scenario/slurm_table.h"

#include <string.h>

enum {
    /* In all the jobs together. */
    MOST_NAMES = 1 << 22,
};

typedef struct {
    GHashTable *nodes; /* by node_key: each one's index, plus 1 */
    uint32_t *holders; /* by node: the last row that named it */
    GArray *jobs;
    GArray *row_nodes;
    uint32_t rows, row_names, names, ended, unknown;
    char *first_unknown;
} Reader;

/* Slurm's names are short, where an adapter's description may have the domain. */
static char *node_key(const char *name)
{
    return g_ascii_strdown(name, (gssize)strcspn(name, "."));
}

static bool add_node(const char *name, void *context, GError **error)
{
    Reader *reader = context;
    g_autofree char *key = node_key(name);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->nodes, key));
    reader->row_names++;
    if (number == 0 && reader->unknown++ == 0)
        reader->first_unknown = g_strdup(name);
    if (number > 0 && reader->holders[number - 1] != reader->rows) {
        reader->holders[number - 1] = reader->rows;
        weft_numbers_add(reader->row_nodes, number - 1);
    }
    return ++reader->names <= MOST_NAMES ||
           weft_refuse(error, "the jobs name over %d nodes in all", MOST_NAMES);
}

/* Narrow columns cut the long names of states short. */
static bool holds_nodes(const char *state)
{
    static const char *const codes[] = { "r", "cg", "cf", "s", "st", "si", "so", "rs", NULL };
    static const char *const names[] = { "running", "completing", "configuring", "suspended",
                                         "stopped", "signaling",  "stage_out",   "resizing" };
    g_autofree char *word = g_ascii_strdown(state, (gssize)strcspn(state, "+ "));
    for (size_t i = 0; i < G_N_ELEMENTS(names) && strlen(word) > 2; i++)
        if (g_str_has_prefix(names[i], word) && !g_str_has_prefix("completed", word))
            return true;
    return g_strv_contains(codes, word);
}

static bool has_no_nodes(const char *list)
{
    return !*list || *list == '(' || g_str_has_prefix(list, "None assigned") ||
           g_str_equal(list, "n/a");
}

/* A count such as 1.02K is not exact. */
static bool is_cut_short(const Reader *reader, const char *count_text)
{
    guint64 count;
    return count_text && g_ascii_string_to_unsigned(count_text, 10, 0, UINT32_MAX, &count, NULL) &&
           reader->row_names < count;
}

static bool read_row(void *context, const WeftLines *line, const char *const *fields,
                     GError **error)
{
    Reader *reader = context;
    const char *id = fields[WEFT_SLURM_ID], *list = fields[WEFT_SLURM_NODE_LIST],
               *state = fields[WEFT_SLURM_STATE];
    if (!g_ascii_isdigit(*id))
        return weft_refuse_line(error, line->text, line->number, "'%.40s' is not a job's number",
                                id);
    bool is_step = strchr(id, '.');
    if (is_step || has_no_nodes(list))
        return true;
    if (state && !holds_nodes(state)) {
        reader->ended++;
        return true;
    }
    if (reader->rows++ == WEFT_MOST_LISTED_JOBS)
        return weft_refuse_line(error, line->text, line->number, "a list may have %d running jobs",
                                WEFT_MOST_LISTED_JOBS);
    g_autoptr(GArray) nodes = reader->row_nodes = weft_numbers_new();
    g_autoptr(GError) cause = NULL;
    reader->row_names = 0;
    bool is_marked_cut = g_str_has_suffix(list, "+");
    if (!is_marked_cut && !weft_host_list_each(list, add_node, reader, &cause))
        return weft_refuse_line(error, line->text, line->number, "%s", cause->message);
    if (is_marked_cut || is_cut_short(reader, fields[WEFT_SLURM_NODE_COUNT]))
        return weft_refuse_line(error, line->text, line->number,
                                "the node list of job %.40s is cut short; use sacct -P, or "
                                "squeue's %%N without a width",
                                id);
    if (nodes->len > 0)
        g_array_append_vals(reader->jobs,
                            &(WeftListedJob){ g_strdup(id), g_strdup(fields[WEFT_SLURM_NAME]),
                                              g_steal_pointer(&nodes) },
                            1);
    return true;
}

static void clear_job(void *item)
{
    WeftListedJob *job = item;
    g_free(job->id);
    g_free(job->name);
    g_array_unref(job->nodes);
}

static bool judge_list(const Reader *reader, const char *name, json_t *warnings, GError **error)
{
    if (reader->rows == 0 && reader->ended > 0)
        return weft_refuse(error,
                           "every job in %s has ended; to take them as running together, leave out "
                           "the State column",
                           name);
    if (reader->rows > 0 && reader->jobs->len == 0)
        return weft_refuse(error, "%s names no node of this fabric; its first is %s", name,
                           reader->first_unknown);
    if (reader->unknown > 0)
        weft_add_finding(warnings, "unknown-nodes",
                         "the fabric lacks %u of the nodes in %s, such as %s; they are left out",
                         reader->unknown, name, reader->first_unknown);
    return true;
}

GArray *weft_read_job_list(const char *path, const WeftAnatomy *anatomy, json_t *warnings,
                           GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t node = anatomy->nodes->len; node-- > 0;)
        g_hash_table_insert(nodes, node_key(weft_anatomy_node(anatomy, node)->name),
                            GUINT_TO_POINTER(node + 1));
    g_autofree uint32_t *holders = g_new0(uint32_t, anatomy->nodes->len);
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(WeftListedJob));
    g_array_set_clear_func(jobs, clear_job);
    Reader reader = { nodes, holders, .jobs = jobs };
    bool is_read = weft_read_slurm_table(text, read_row, &reader, error) &&
                   judge_list(&reader, text->name, warnings, error);
    g_free(reader.first_unknown);
    return is_read ? g_steal_pointer(&jobs) : NULL;
}

char *weft_node_list(const WeftAnatomy *anatomy, const GArray *nodes)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++)
        g_hash_table_add(names,
                         weft_anatomy_node(anatomy, g_array_index(nodes, uint32_t, i))->name);
    GString *list = g_string_new(NULL);
    weft_slurm_write_list(list, names);
    return g_string_free(list, false);
}

static bool add_class(WeftSettings *settings, const WeftAnatomy *anatomy, const WeftListedJob *job,
                      GError **error)
{
    g_autofree char *id = g_strcanon(g_strdup(job->id), G_CSET_DIGITS, '_');
    g_autofree char *key = g_strconcat(WEFT_CLASS_PREFIX "job", id, ".traffic.hosts", NULL);
    g_autofree char *list = weft_node_list(anatomy, job->nodes);
    return weft_settings_set(settings, key, list, error);
}

bool weft_add_listed_classes(WeftSettings *settings, const WeftFabric *fabric, const char *path,
                             json_t *warnings, GError **error)
{
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    g_autoptr(GArray) jobs = weft_read_job_list(path, anatomy, warnings, error);
    if (!jobs)
        return false;
    g_autoptr(GPtrArray) wide = g_ptr_array_new();
    for (guint i = 0; i < jobs->len; i++)
        if (g_array_index(jobs, WeftListedJob, i).nodes->len > 1)
            g_ptr_array_add(wide, &g_array_index(jobs, WeftListedJob, i));
    if (wide->len == 0 || wide->len > WEFT_MAX_CLASSES)
        return weft_refuse(error,
                           "%s has %u jobs of two or more nodes, and a run takes 1 to %d; weft "
                           "check --jobs takes any number",
                           path, wide->len, WEFT_MAX_CLASSES);
    weft_settings_suggest(settings, "traffic.pattern", "allreduce");
    weft_settings_suggest(settings, "traffic.size", "16MiB");
    for (guint i = 0; i < wide->len; i++)
        if (!add_class(settings, anatomy, wide->pdata[i], error))
            return false;
    return true;
}
