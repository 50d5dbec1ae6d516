#include "fabric/formats/slurm_lists.h"

#include "fabric/formats/natural_order.h"

#include <inttypes.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

enum {
    MOST_DIGITS_IN_RANGE = 9,
    LONGEST_SWITCH_NAME = 64,
    LONGEST_SUFFIX = sizeof "_16777216" - 1,
};

static size_t stem_length(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return length - stem > MOST_DIGITS_IN_RANGE ? length : stem;
}

/* As n10 follows n09 and n9. */
static bool follows(const char *name, const char *previous)
{
    size_t stem = stem_length(previous);
    g_autofree char *next =
        g_strdup_printf("%.*s%0*" PRIu64, (int)stem, previous, (int)strlen(previous + stem),
                        (uint64_t)g_ascii_strtoull(previous + stem, NULL, 10) + 1);
    return previous[stem] && g_str_equal(name, next);
}

static int compare_names(const void *a, const void *b)
{
    return weft_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

void weft_slurm_write_list(GString *out, GHashTable *set)
{
    guint count;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(set, &count);
    qsort(names, count, sizeof *names, compare_names);
    for (guint first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && follows(names[last + 1], names[last]))
            last++;
        size_t stem = stem_length(names[first]);
        if (first == last)
            g_string_append(out, names[first]);
        else
            g_string_append_printf(out, "%.*s[%s-%s]", (int)stem, names[first], names[first] + stem,
                                   names[last] + stem);
        if (last + 1 < count)
            g_string_append_c(out, ',');
    }
}

const char *weft_slurm_new_name(GHashTable *taken, const char *wanted, uint32_t number)
{
    g_autofree char *plain = g_strcanon(g_strdup(wanted), NAME_CHARACTERS, '_');
    GString *name = g_string_truncate(g_string_new(plain), LONGEST_SWITCH_NAME);
    if (g_hash_table_contains(taken, name->str))
        g_string_truncate(name, LONGEST_SWITCH_NAME - LONGEST_SUFFIX);
    while (g_hash_table_contains(taken, name->str))
        g_string_append_printf(name, "_%u", number);
    char *kept = g_string_free(name, false);
    g_hash_table_add(taken, kept);
    return kept;
}

bool weft_slurm_add_node(GHashTable *set, const char *node, GError **error)
{
    if (node[strspn(node, NAME_CHARACTERS)])
        return weft_refuse(error,
                           "Slurm cannot name the node '%.200s'; give it a name of letters, "
                           "digits, '.', '_' and '-'",
                           node);
    g_hash_table_add(set, g_strdup(node));
    return true;
}
