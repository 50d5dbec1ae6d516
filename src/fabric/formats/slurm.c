/* Slurm's topology.conf, of switches or of blocks, and what scontrol show topology prints. */
#include "fabric/formats/format.h"
#include "fabric/formats/slurm_tree.h"

#include <string.h>

#define SETTING "\\h*(\\w+)\\h*=(?|()(?=\\h+\\w+=|$)|\\h*\"([^\"]*)\"|\\h*([^\\h\"]+))(?=\\h|$)"
#define LIKE_A_DEFINITION "(SwitchName|BlockName|BlockSizes|Nodes|Switches)\\h*=|^Include\\h"

typedef enum {
    SWITCH_NAME,
    NODES,
    SWITCHES,
    LINK_SPEED, /* in no fixed unit */
    LEVEL,
    BLOCK_NAME,
    BLOCK_SIZES,
    BLOCK_INDEX, /* this and the rest are scontrol's */
    BLOCK_SIZE,
    AGGREGATED_BLOCK,
    KEY_COUNT,
} Key;

typedef struct {
    WeftSlurmTree *tree;
    GRegex *setting;
    GStringChunk *strings;
    bool has_begun;
} Reader;

static const char *key_name(size_t key)
{
    static const char *const names[] = { "SwitchName", "Nodes",          "Switches",   "LinkSpeed",
                                         "Level",      "BlockName",      "BlockSizes", "BlockIndex",
                                         "BlockSize",  "AggregatedBlock" };
    return key < KEY_COUNT ? names[key] : NULL;
}

static bool read_settings(const Reader *reader, const char *line, const char **values,
                          GError **error)
{
    for (int at = 0, length = (int)strlen(line); at < length;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(reader->setting, line, length, at, 0, &match, NULL))
            return weft_refuse(error,
                               "'%.60s' is no KEY=VALUE; write a line such as SwitchName=leaf1 "
                               "Nodes=n[01-16],n20, with no blank in a list",
                               line + at + strspn(line + at, " \t"));
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        size_t key = 0;
        if (!weft_find_name(key_name, "key", fields[1], &key, error))
            return false;
        if (values[key])
            return weft_refuse(error, "%s is given twice; give each switch a line of its own",
                               key_name(key));
        values[key] = g_string_chunk_insert(reader->strings, fields[2]);
        g_match_info_fetch_pos(match, 0, NULL, &at);
    }
    return true;
}

static bool read_block_sizes(const Reader *reader, const char *list, GError **error)
{
    g_auto(GStrv) sizes = g_strsplit(list ? list : "", ",", -1);
    for (char **size = sizes; *size; size++)
        if (!weft_slurm_add_block_size(reader->tree, *size, error))
            return false;
    return true;
}

static bool read_definition(Reader *reader, const char *line, size_t number, GError **error)
{
    const char *values[KEY_COUNT] = { 0 };
    reader->has_begun = true;
    if (!read_settings(reader, line, values, error) ||
        !read_block_sizes(reader, values[BLOCK_SIZES] ? values[BLOCK_SIZES] : values[BLOCK_SIZE],
                          error))
        return false;
    if (values[AGGREGATED_BLOCK] ||
        (values[BLOCK_SIZES] && !values[BLOCK_NAME] && !values[SWITCH_NAME] && !values[NODES]))
        return true;
    for (Key key = NODES; key <= SWITCHES; key++)
        if (values[key] && (!*values[key] || g_str_equal(values[key], "(null)")))
            values[key] = NULL;
    /* scontrol lists every node below a switch, however far. */
    if (values[LEVEL] && values[SWITCHES])
        values[NODES] = NULL;
    WeftSlurmEntry entry = { .name = values[values[BLOCK_NAME] ? BLOCK_NAME : SWITCH_NAME],
                             .nodes = values[NODES],
                             .switches = values[SWITCHES],
                             .is_block = values[BLOCK_NAME] != NULL,
                             .line = number };
    if (entry.is_block && (!*entry.name || entry.switches || values[SWITCH_NAME]))
        return weft_refuse(error, "a block has only a BlockName and Nodes");
    if (!entry.name || !*entry.name || (entry.nodes && entry.switches))
        return weft_refuse(error,
                           "a line needs a SwitchName, and either Nodes or Switches, not both");
    return weft_slurm_add(reader->tree, entry, error);
}

/* Drops the comments, and joins the lines that a backslash continues. */
static char *take_line(WeftLines *lines)
{
    GString *line = g_string_new(NULL);
    for (bool continues = true; continues; continues = continues && weft_lines_next(lines)) {
        g_autofree char *part = g_strndup(lines->start, lines->length);
        g_strchomp(g_strdelimit(part, "#", '\0'));
        continues = g_str_has_suffix(part, "\\");
        g_string_append_len(line, part, (gssize)strlen(part) - continues);
    }
    return g_strchomp(g_string_free(line, false));
}

static bool is_title_or_prompt(const Reader *reader, const char *line)
{
    if (reader->has_begun)
        return !strchr(line, '=') && (strchr(line, '@') || g_str_has_suffix(line, "$"));
    return !g_regex_match_simple(LIKE_A_DEFINITION, line, G_REGEX_CASELESS, 0);
}

static WeftFabric *read_slurm(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSlurmTree) tree = weft_slurm_tree_new(text, names);
    g_autoptr(GRegex) setting = g_regex_new(SETTING, G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    Reader reader = { .tree = tree, .setting = setting, .strings = strings };
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);) {
        size_t number = lines.number;
        g_autofree char *line = take_line(&lines);
        g_autoptr(GError) cause = NULL;
        if (*line && !is_title_or_prompt(&reader, line) &&
            !read_definition(&reader, line, number, &cause)) {
            weft_refuse_line(error, text, number, "%s", cause->message);
            return NULL;
        }
    }
    return weft_slurm_tree_build(tree, error);
}

const WeftFormat weft_slurm_format = {
    .name = "Slurm topology",
    .summary = "topology.conf, of switches or of blocks; it has no cable counts or rates",
    .signature = "^\\h*(SwitchName|BlockName)\\h*=",
    .read = read_slurm,
};
