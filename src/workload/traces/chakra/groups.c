#include "workload/traces/chakra/groups.h"

#include "base/text.h"

#include <jansson.h>
#include <string.h>

static WeftChakraGroups *new_groups(void)
{
    WeftChakraGroups *groups = g_new0(WeftChakraGroups, 1);
    groups->members =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return groups;
}

void weft_chakra_groups_free(WeftChakraGroups *groups)
{
    g_hash_table_unref(groups->members);
    g_free(groups);
}

static bool add_group(WeftChakraGroups *groups, const char *name, const json_t *list)
{
    if (!name || !json_is_array(list))
        return false;
    GArray *members = g_array_new(false, false, sizeof(uint32_t));
    g_hash_table_insert(groups->members, g_strdup(name), members);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        json_int_t number = json_is_integer(item) ? json_integer_value(item) : -1;
        uint32_t rank = (uint32_t)number;
        if (number < 0 || number >= WEFT_MAX_RANKS ||
            !g_hash_table_add(seen, GUINT_TO_POINTER(rank)))
            return false;
        g_array_append_val(members, rank);
        groups->rank_count = MAX(groups->rank_count, rank + 1);
    }
    return true;
}

WeftChakraGroups *weft_chakra_groups_read(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return new_groups();
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(WeftChakraGroups) groups = new_groups();
    json_error_t fault;
    json_auto_t *lists = json_loads(text->chars, JSON_REJECT_DUPLICATES, &fault);
    if (!lists) {
        weft_refuse_line(error, text, (size_t)MAX(fault.line, 1), "%s", fault.text);
        return NULL;
    }
    bool is_sound = json_is_object(lists);
    for (void *at = json_object_iter(lists); at; at = json_object_iter_next(lists, at))
        is_sound &= add_group(groups, json_object_iter_key(at), json_object_iter_value(at));
    if (is_sound)
        return g_steal_pointer(&groups);
    weft_refuse(error,
                "%s: expected process groups, each with its distinct ranks, as in "
                "{\"1\": [0, 1], \"2\": [2, 3]}",
                text->name);
    return NULL;
}

/* The text is Python's spelling of a list that holds one string, which is JSON. */
static bool add_recorded(WeftChakraGroups *groups, const char *text)
{
    const char *start = strstr(text, "[{");
    if (!start)
        return true;
    json_auto_t *list = json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *group = json_array_get(list, i);
        json_int_t size = json_integer_value(json_object_get(group, "group_size"));
        if (size < 0 || size > WEFT_MAX_RANKS ||
            !add_group(groups, json_string_value(json_object_get(group, "pg_name")),
                       json_object_get(group, "ranks")))
            return false;
        groups->rank_count = MAX(groups->rank_count, (uint32_t)size);
    }
    return list != NULL;
}

WeftChakraGroups *weft_chakra_groups_of(const WeftChakraRank *rank, GError **error)
{
    g_autoptr(WeftChakraGroups) groups = new_groups();
    for (guint i = 0; i < rank->group_lists->len; i++)
        if (!add_recorded(groups, rank->group_lists->pdata[i])) {
            weft_refuse(error,
                        "%s: its list of process groups is damaged or cut short; each needs a "
                        "pg_name and distinct ranks",
                        rank->name);
            return NULL;
        }
    return g_steal_pointer(&groups);
}
