#include "workload/traces/trace.h"

#include "config/declaring.h"
#include "config/memo.h"
#include "workload/traces/readers.h"
#include "workload/traces/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const WeftSetting weft_trace_settings[] = {
    { "traffic.file", WEFT_SETTING_PATH, "",
      .help = "a trace to replay: a GOAL schedule, a connection matrix, an OTF2 archive or a "
              "Chakra trace" },
    { "trace.time_unit", WEFT_SETTING_TIME, "auto", 1, 1e12, .is_per_class = true,
      .needs = WEFT_WITH_TRACE,
      .help = "what a time of 1 means; auto: 1ns in GOAL, 1us in Chakra, 1ps in a connection "
              "matrix (1us with msg)" },
    { "trace.compute_scale", WEFT_SETTING_REAL, "1", 0, 1e6, .is_per_class = true,
      .needs = WEFT_WITH_TRACE,
      .help = "multiplies the time of each computation in a trace; 0 leaves only communication" },
    { "trace.teraflops", WEFT_SETTING_REAL, "auto", 1e-6, 1e9, .is_per_class = true,
      .needs = WEFT_WITH_TRACE,
      .help = "sustained TFLOP/s of a rank, for Chakra nodes with num_ops and no duration; auto: "
              "they take no time" },
    { 0 },
};

static const struct {
    const char *keyword; /* begins a line, and a number follows */
    WeftTaskGraph *(*read)(const WeftText *text, const WeftTraceOptions *options, GError **error);
} text_formats[] = {
    { "num_ranks", weft_read_goal },
    { "rank", weft_read_goal },
    { "nodes", weft_read_matrix },
    { "connections", weft_read_matrix },
};

static WeftTaskGraph *read_text(const char *path, const WeftTraceOptions *options, GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return NULL;
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);)
        for (size_t i = 0; i < G_N_ELEMENTS(text_formats); i++) {
            const char *at = lines.start;
            if (weft_take(&at, text_formats[i].keyword) && g_ascii_isdigit(weft_peek(&at)))
                return text_formats[i].read(text, options, error);
        }
    weft_refuse(
        error,
        "%s: not a trace: a GOAL schedule begins as 'num_ranks 4', a connection matrix as "
        "'Nodes 4', an OTF2 archive is named by its .otf2 file, and a Chakra trace by a .et file",
        text->name);
    return NULL;
}

/* A pipe is not looked into, for that would use up its first bytes. */
static bool is_anchor(const char *path)
{
    static const char magic[] = "OTF2"; /* after a chunk's mark and the byte order */
    char head[2 + sizeof magic];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool is_read = fread(head, sizeof head, 1, file) == 1;
    (void)fclose(file);
    return is_read && memcmp(head + 2, magic, sizeof magic) == 0;
}

/* The folder is the one that holds the anchor, or the one of events beside it. */
static char *find_anchor(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *found = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(name, ".otf2") || name[0] == '.')
            continue;
        if (found) {
            weft_refuse(error, "%s holds several OTF2 archives; name one .otf2 file", folder);
            return NULL;
        }
        found = g_build_filename(folder, name, NULL);
    }
    if (found)
        return g_steal_pointer(&found);
    g_autofree char *stem = g_canonicalize_filename(folder, NULL);
    found = g_strconcat(stem, ".otf2", NULL);
    if (is_anchor(found))
        return g_steal_pointer(&found);
    weft_refuse(error,
                "%s is a folder without the .otf2 file of an OTF2 archive, or the .et files of a "
                "Chakra trace; name a trace",
                folder);
    return NULL;
}

static int compare_paths(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static GPtrArray *list_chakra(const WeftChakraFiles *trace)
{
    if (g_file_test(trace->groups_path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(trace->ranks, g_strdup(trace->groups_path));
    return g_ptr_array_ref(trace->ranks);
}

GPtrArray *weft_trace_files(const char *path)
{
    g_autoptr(WeftChakraFiles) chakra = weft_is_chakra(path) ? weft_chakra_files(path, NULL) : NULL;
    if (chakra)
        return list_chakra(chakra);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    char *anchor = g_file_test(path, G_FILE_TEST_IS_DIR) ? find_anchor(path, NULL) : NULL;
    g_ptr_array_add(files, anchor ? anchor : g_strdup(path));
    const char *first = files->pdata[0];
    if (!g_str_has_suffix(first, ".otf2") || !is_anchor(first))
        return files;
    g_autofree char *stem = g_strndup(first, strlen(first) - strlen(".otf2"));
    g_ptr_array_add(files, g_strconcat(stem, ".def", NULL));
    g_autoptr(GDir) listing = g_dir_open(stem, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".evt") || g_str_has_suffix(name, ".def"))
            g_ptr_array_add(files, g_build_filename(stem, name, NULL));
    g_ptr_array_sort(files, compare_paths);
    return files;
}

static WeftTraceOptions options_of(const WeftSettings *settings)
{
    return (WeftTraceOptions){
        .unit_ps = weft_settings_is_auto(settings, "trace.time_unit")
                       ? 0
                       : weft_settings_time_ps(settings, "trace.time_unit"),
        .compute_scale = weft_settings_real(settings, "trace.compute_scale"),
        .teraflops = weft_settings_is_auto(settings, "trace.teraflops")
                         ? 0
                         : weft_settings_real(settings, "trace.teraflops"),
    };
}

static WeftTaskGraph *read_chakra(const char *path, const WeftTraceOptions *options, GError **error)
{
    g_autoptr(WeftChakraFiles) files = weft_chakra_files(path, error);
    return files ? weft_read_chakra(files, options, error) : NULL;
}

static void *read_trace(const WeftSettings *settings, GError **error)
{
    const char *path = weft_settings_text(settings, "traffic.file");
    WeftTraceOptions options = options_of(settings);
    if (weft_is_chakra(path))
        return read_chakra(path, &options, error);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && !is_anchor(path))
        return read_text(path, &options, error);
    g_autofree char *anchor = is_folder ? find_anchor(path, error) : g_strdup(path);
    if (!anchor)
        return NULL;
    if (!options.unit_ps)
        return weft_read_otf2(anchor, &options, error);
    weft_refuse(error, "trace.time_unit: an OTF2 archive has its own clock; trace.compute_scale "
                       "changes how long it computes");
    return NULL;
}

static void free_graph(void *graph)
{
    weft_task_graph_free(graph);
}

const WeftTaskGraph *weft_trace_graph(const WeftSettings *settings, GError **error)
{
    WeftTraceOptions options = options_of(settings);
    g_autofree char *key =
        g_strdup_printf("trace %" PRId64 " %a %a %s", options.unit_ps, options.compute_scale,
                        options.teraflops, weft_settings_text(settings, "traffic.file"));
    return weft_settings_recall(settings, key, read_trace, free_graph, error);
}

bool weft_trace_stands_for_all(const WeftSettings *settings)
{
    const char *path = weft_settings_text(settings, "traffic.file");
    g_autoptr(WeftChakraFiles) files = weft_is_chakra(path) ? weft_chakra_files(path, NULL) : NULL;
    return files && files->ranks->len == 1;
}

WeftTaskGraph *weft_trace_graph_for_all(const WeftSettings *settings, WeftOpenRanks ranks,
                                        GError **error)
{
    WeftTraceOptions options = options_of(settings);
    options.ranks = ranks;
    return read_chakra(weft_settings_text(settings, "traffic.file"), &options, error);
}
