/* Slurm's topology.conf, and what scontrol show topology prints. Both say only what is joined to
 * what, so each pair gets one cable: a switch's nodes take its first ports. */
#include "base/memory.h"
#include "fabric/builder.h"
#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"
#include "fabric/host_list.h"

#include <string.h>

enum {
    CABLES_BETWEEN_MEMORY_CHECKS = 1 << 12,
    BYTES_PER_CABLE = 1200,
};

#define SETTING "\\h*(\\w+)\\h*=(?|()(?=\\h+\\w+=|$)|\\h*\"([^\"]*)\"|\\h*([^\\h\"]+))(?=\\h|$)"
#define LIKE_A_DEFINITION "(SwitchName|BlockName|Nodes|Switches)\\h*=|^Include\\h"

typedef enum {
    SWITCH_NAME,
    NODES,
    SWITCHES,
    LINK_SPEED, /* in no fixed unit */
    LEVEL,
    KEY_COUNT,
} Key;

typedef struct {
    WeftRecord *record;
    const char *children; /* NULL for an empty leaf */
    bool is_leaf;
} Definition;

typedef struct {
    WeftSubnet *subnet;
    GRegex *setting;
    GArray *definitions;
    GHashTable *pairs; /* that are cabled */
    const Definition *parent;
    uint32_t children_seen;
} Reader;

static const char *key_name(size_t key)
{
    static const char *const names[] = { "SwitchName", "Nodes", "Switches", "LinkSpeed", "Level" };
    return key < KEY_COUNT ? names[key] : NULL;
}

/* Some generators name devices by GUID: 0x2c9030000a1, or S-0002c903000000a1. */
static uint64_t guid_in(const char *name)
{
    uint64_t guid = 0;
    bool is_id = strlen(name) == strlen("S-0123456789abcdef") && name[1] == '-';
    if (is_id || g_ascii_strncasecmp(name, "0x", 2) == 0)
        g_ascii_string_to_unsigned(name + 2, 16, 0, UINT64_MAX, &guid, NULL);
    return guid;
}

/* A switch may have the name of a node. */
static char *switch_id(const char *name)
{
    return g_strconcat("switch ", name, NULL);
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
        if (g_ascii_strcasecmp(fields[1], "BlockName") == 0)
            return weft_refuse(error, "BlockName belongs to Slurm's topology/block, which names no "
                                      "switch or cable; give a topology/tree file or a dump");
        if (!weft_find_name(key_name, "key", fields[1], &key, error))
            return false;
        if (values[key])
            return weft_refuse(error, "%s is given twice; give each switch a line of its own",
                               key_name(key));
        values[key] = g_string_chunk_insert(reader->subnet->strings, fields[2]);
        g_match_info_fetch_pos(match, 0, NULL, &at);
    }
    return true;
}

static bool define_switch(Reader *reader, const char *line, size_t number, GError **error)
{
    const char *values[KEY_COUNT] = { 0 };
    if (!read_settings(reader, line, values, error))
        return false;
    for (Key key = NODES; key <= SWITCHES; key++)
        if (values[key] && (!*values[key] || g_str_equal(values[key], "(null)")))
            values[key] = NULL;
    /* scontrol lists every node below a switch, however far. */
    if (values[LEVEL] && values[SWITCHES])
        values[NODES] = NULL;
    const char *name = values[SWITCH_NAME];
    if (!name || !*name || (values[NODES] && values[SWITCHES]))
        return weft_refuse(error,
                           "a line needs a SwitchName, and either Nodes or Switches, not both");
    g_autofree char *id = switch_id(name);
    const WeftRecord *known = g_hash_table_lookup(reader->subnet->records_by_id, id);
    if (known)
        return weft_refuse(error,
                           "line %zu already defines the switch '%.200s'; join the two lines",
                           known->line, name);
    WeftRecord record = { .kind = WEFT_RECORD_SWITCH,
                          .id = g_string_chunk_insert(reader->subnet->strings, id),
                          .identity = { .description = name, .guid = guid_in(name) },
                          .port_count = 1,
                          .line = number };
    Definition definition = { .record = weft_subnet_add_record(reader->subnet, record, error),
                              .children = values[NODES] ? values[NODES] : values[SWITCHES],
                              .is_leaf = values[NODES] != NULL };
    g_array_append_val(reader->definitions, definition);
    return definition.record != NULL;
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
    if (reader->definitions->len > 0)
        return !strchr(line, '=') && (strchr(line, '@') || g_str_has_suffix(line, "$"));
    return !g_regex_match_simple(LIKE_A_DEFINITION, line, G_REGEX_CASELESS, 0);
}

static bool define_switches(Reader *reader, GError **error)
{
    for (WeftLines lines = weft_lines(reader->subnet->text); weft_lines_next(&lines);) {
        size_t number = lines.number;
        g_autofree char *line = take_line(&lines);
        g_autoptr(GError) cause = NULL;
        if (*line && !is_title_or_prompt(reader, line) &&
            !define_switch(reader, line, number, &cause))
            return weft_refuse_line(error, lines.text, number, "%s", cause->message);
    }
    return true;
}

static WeftRecord *find_child(const Reader *reader, const char *name, GError **error)
{
    WeftSubnet *subnet = reader->subnet;
    if (reader->parent->is_leaf && !strchr(name, ' ')) {
        WeftRecord node = { .kind = WEFT_RECORD_ADAPTER,
                            .id = g_string_chunk_insert(subnet->strings, name),
                            .identity = { .guid = guid_in(name) },
                            .port_count = 1,
                            .line = reader->parent->record->line };
        return weft_subnet_add_record(subnet, node, error);
    }
    g_autofree char *id = switch_id(name);
    WeftRecord *child = g_hash_table_lookup(subnet->records_by_id, id);
    if (reader->parent->is_leaf)
        weft_refuse(error, "'%s' holds a blank; separate nodes with commas", name);
    else if (!child)
        weft_refuse(error,
                    "no line defines the switch '%s'; add SwitchName=%s, or correct the name", name,
                    name);
    else if (child == reader->parent->record)
        weft_refuse(error, "the switch '%s' lists itself; remove it from its own Switches", name);
    else
        return child;
    return NULL;
}

static WeftCableEnd next_end(WeftRecord *record, size_t line)
{
    record->port_count = g_hash_table_size(record->ends) + 1;
    return (WeftCableEnd){ .record = record,
                           .identity = { .port_number = record->port_count },
                           .line = line };
}

static bool add_child(const char *name, void *context, GError **error)
{
    Reader *reader = context;
    WeftRecord *parent = reader->parent->record, *child = find_child(reader, name, error);
    if (!child)
        return false;
    bool in_order = strcmp(parent->id, child->id) < 0;
    bool is_new =
        g_hash_table_add(reader->pairs, g_strjoin("\n", in_order ? parent->id : child->id,
                                                  in_order ? child->id : parent->id, NULL));
    guint ports = MAX(g_hash_table_size(parent->ends), g_hash_table_size(child->ends)) + is_new;
    if (++reader->children_seen > WEFT_MAX_RADIX || ports > WEFT_MAX_RADIX)
        return weft_refuse(error, "a switch or node may have at most %d cables", WEFT_MAX_RADIX);
    if (!is_new)
        return true;
    guint cables = g_hash_table_size(reader->pairs);
    return (cables % CABLES_BETWEEN_MEMORY_CHECKS != 0 ||
            weft_memory_check((double)cables * BYTES_PER_CABLE, "this topology", error)) &&
           weft_subnet_add_cable(reader->subnet, next_end(parent, parent->line),
                                 next_end(child, parent->line), error);
}

static bool add_cables(Reader *reader, bool of_leaves, GError **error)
{
    for (guint i = 0; i < reader->definitions->len; i++) {
        reader->parent = &g_array_index(reader->definitions, Definition, i);
        reader->children_seen = 0;
        g_autoptr(GError) cause = NULL;
        if (reader->parent->children && reader->parent->is_leaf == of_leaves &&
            !weft_host_list_each(reader->parent->children, add_child, reader, &cause))
            return weft_refuse_line(error, reader->subnet->text, reader->parent->record->line, "%s",
                                    cause->message);
    }
    return true;
}

static WeftFabric *read_slurm(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    g_autoptr(GRegex) setting = g_regex_new(SETTING, G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GArray) definitions = g_array_new(false, false, sizeof(Definition));
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {
        .subnet = subnet, .setting = setting, .definitions = definitions, .pairs = pairs
    };
    subnet->names = names;
    if (!define_switches(&reader, error) || !add_cables(&reader, true, error) ||
        !add_cables(&reader, false, error) || !weft_subnet_join(subnet, error))
        return NULL;
    WeftFabric *fabric = weft_subnet_build(subnet, error);
    if (fabric)
        weft_add_warning(fabric, "no-cable-counts", WEFT_NONE,
                         "a Slurm topology has no cable counts, port numbers or rates, so each "
                         "pair gets one cable; for bandwidth and congestion, use a dump");
    return fabric;
}

const WeftFormat weft_slurm_format = {
    .name = "Slurm topology",
    .summary = "topology.conf for topology/tree; it has no cable counts or rates",
    .signature = "^\\h*(SwitchName|BlockName)\\h*=",
    .read = read_slurm,
};
