#include "workload/traces/chakra/files.h"

#include <stdint.h>
#include <string.h>

typedef struct {
    char *name;
    char *stem; /* what comes before the rank; all of the name if that has no rank */
    uint32_t rank;
} RankFile;

static void clear_file(void *pointer)
{
    RankFile *file = pointer;
    g_free(file->name);
    g_free(file->stem);
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(false, false, sizeof(RankFile));
    g_array_set_clear_func(list, clear_file);
    return list;
}

/* The digits of gpt2.et are no rank, but those of gpt.2.et, gpt_2.et and rank2.et are. */
static void add_if_trace(GArray *list, const char *name)
{
    enum {
        MOST_DIGITS = 9,
    };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!g_str_has_suffix(lower, ".et") && !g_str_has_suffix(lower, ".et.gz"))
        return;
    size_t end = (size_t)(g_strrstr(lower, ".et") - lower), start = end;
    while (start > 0 && g_ascii_isdigit(lower[start - 1]))
        start--;
    lower[start] = '\0';
    bool has_rank =
        start < end && end - start <= MOST_DIGITS &&
        (start == 0 || strchr("._-", lower[start - 1]) || g_str_has_suffix(lower, "rank"));
    RankFile file = { g_strdup(name), g_strndup(name, has_rank ? start : strlen(name)),
                      has_rank ? (uint32_t)g_ascii_strtoull(name + start, NULL, 10) : 0 };
    g_array_append_val(list, file);
}

static int compare_files(const void *first, const void *second)
{
    const RankFile *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : strcmp(a->name, b->name);
}

static GArray *list_folder(const char *folder)
{
    GArray *list = new_list();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (name[0] != '.')
            add_if_trace(list, name);
    g_array_sort(list, compare_files);
    return list;
}

/* The traces' files that the path itself names. */
static GArray *list_named(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return list_folder(path);
    GArray *list = new_list();
    g_autofree char *name = g_path_get_basename(path);
    add_if_trace(list, name);
    return list;
}

bool weft_is_chakra(const char *path)
{
    g_autoptr(GArray) named = list_named(path);
    return named->len > 0;
}

static bool check_one_trace(const GArray *named, const char *folder, GError **error)
{
    const RankFile *files = (const RankFile *)(void *)named->data;
    for (guint i = 1; i < named->len; i++)
        if (!g_str_equal(files[i].stem, files[0].stem))
            return weft_refuse(error,
                               "%s holds several Chakra traces, such as %s and %s; name one file",
                               folder, files[0].name, files[i].name);
    return true;
}

static bool add_ranks(WeftChakraFiles *trace, const char *folder, const char *stem, GError **error)
{
    g_autoptr(GArray) all = list_folder(folder);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(g_array_index(all, RankFile, i).stem, stem))
            g_ptr_array_add(own, &g_array_index(all, RankFile, i));
    for (guint rank = 0; rank < own->len; rank++) {
        const RankFile *file = own->pdata[rank];
        if (file->rank < rank)
            return weft_refuse(error, "%s: rank %u has two files, %s and %s; remove one",
                               trace->origin, file->rank,
                               ((const RankFile *)own->pdata[rank - 1])->name, file->name);
        if (file->rank > rank && own->len > 1)
            return weft_refuse(error,
                               "%s: the file of rank %u is missing, though %s is there; a trace "
                               "has every rank's file, or just one to stand for all",
                               trace->origin, rank, file->name);
        g_ptr_array_add(trace->ranks, g_build_filename(folder, file->name, NULL));
    }
    return true;
}

static char *groups_path_of(const char *folder, const char *stem)
{
    size_t length = strlen(stem);
    const char *ending = g_strrstr(stem, ".et");
    if (length > 0 && strchr("._-", stem[length - 1]))
        length--;
    else if (ending)
        length = (size_t)(ending - stem);
    return g_strdup_printf("%s/%.*s.json", folder, (int)length, stem);
}

WeftChakraFiles *weft_chakra_files(const char *path, GError **error)
{
    g_autoptr(GArray) named = list_named(path);
    const char *stem = g_array_index(named, RankFile, 0).stem;
    g_autofree char *folder =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
    g_autoptr(WeftChakraFiles) trace = g_new(WeftChakraFiles, 1);
    *trace = (WeftChakraFiles){ g_ptr_array_new_with_free_func(g_free),
                                groups_path_of(folder, stem), g_utf8_make_valid(path, -1) };
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        (!check_one_trace(named, trace->origin, error) || !add_ranks(trace, folder, stem, error)))
        return NULL;
    /* It is hidden, or opening it will say what is wrong. */
    if (trace->ranks->len == 0)
        g_ptr_array_add(trace->ranks, g_strdup(path));
    return g_steal_pointer(&trace);
}

void weft_chakra_files_free(WeftChakraFiles *files)
{
    g_ptr_array_unref(files->ranks);
    g_free(files->groups_path);
    g_free(files->origin);
    g_free(files);
}
