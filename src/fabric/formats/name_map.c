#include "fabric/formats/name_map.h"

#include <string.h>

enum {
    LONGEST_NAME = 255,
};

/* As in OpenSM's library, a quote or a '#' ends a name, even a '#' between quotes. */
#define ENTRY "^(0x[0-9a-f]{1,16}|[1-9]\\d{9,18})(?:\\h+\"*([^\"#]*)|$)"
#define LIKE_AN_ENTRY "^(?:0x|[0-9a-f]{6}|\\d+\\h+\"|\")"

void weft_name_map_free(WeftNameMap *map)
{
    g_hash_table_unref(map->names);
    g_free(map);
}

static bool add_entry(WeftNameMap *map, const WeftLines *line, char **fields, GError **error)
{
    uint64_t guid = g_ascii_strtoull(fields[1], NULL, 0);
    const char *name = fields[2] ? g_strstrip(fields[2]) : "";
    const char *known = g_hash_table_lookup(map->names, &guid);
    if (strlen(name) > LONGEST_NAME)
        return weft_refuse_line(error, line->text, line->number, "a name has at most %d characters",
                                LONGEST_NAME);
    bool is_passed_over = !*name || (known && !g_str_equal(known, name));
    if (is_passed_over && !map->first_idle_line)
        map->first_idle_line = line->number;
    if (*name && !known)
        g_hash_table_insert(map->names, g_memdup2(&guid, sizeof guid), g_strdup(name));
    return true;
}

static bool read_line(WeftNameMap *map, const WeftLines *line, const GRegex *entry, GError **error)
{
    g_autofree char *chars = g_strndup(line->start, line->length);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(entry, chars, 0, &match)) {
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        return add_entry(map, line, fields, error);
    }
    if (!*chars || *chars == '#')
        return true;
    bool is_title = g_hash_table_size(map->names) == 0 &&
                    !g_regex_match_simple(LIKE_AN_ENTRY, chars, G_REGEX_CASELESS, 0);
    return is_title || weft_refuse_line(error, line->text, line->number,
                                        "a line of a node-name map is a GUID and a name, such as "
                                        "0x0002c90300001000 \"leaf 1\"");
}

WeftNameMap *weft_name_map_read(const WeftText *text, GError **error)
{
    g_autoptr(WeftNameMap) map = g_new0(WeftNameMap, 1);
    map->names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(GRegex) entry = g_regex_new(ENTRY, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);)
        if (!read_line(map, &lines, entry, error))
            return NULL;
    if (g_hash_table_size(map->names) > 0)
        return g_steal_pointer(&map);
    weft_refuse(error, "%s is no node-name map: it has no line such as 0x0002c90300001000 \"leaf\"",
                text->name);
    return NULL;
}

const char *weft_name_map_find(WeftNameMap *map, uint64_t guid)
{
    const char *name = guid ? g_hash_table_lookup(map->names, &guid) : NULL;
    map->was_used |= name != NULL;
    return name;
}
