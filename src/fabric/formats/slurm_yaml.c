/* Slurm's topology.yaml: a list of topologies, of which one tree or list of blocks is read. */
#include "config/yaml_stream.h"
#include "fabric/builder.h"
#include "fabric/formats/format.h"
#include "fabric/formats/slurm_tree.h"

typedef struct {
    WeftSlurmTree *tree; /* NULL for a flat topology, a ring or a torus */
    const char *name;
    bool is_default;
} Topology;

typedef struct {
    WeftYamlStream *stream;
    WeftNameMap *names;
    GStringChunk *strings;
    Topology current, chosen;
    size_t topology_count;
    WeftSlurmEntry entry;
} Reader;

/* Each starts at the first event of a value, and ends at its last. */
typedef bool ItemReader(Reader *reader, GError **error);
typedef bool FieldReader(Reader *reader, const char *key, GError **error);

static bool read_text(Reader *reader, const char **text, GError **error)
{
    const char *scalar = weft_yaml_scalar(reader->stream);
    if (!scalar)
        return weft_yaml_refuse(reader->stream,
                                "write one name or host list here, such as n[01-16],n20", error);
    bool is_empty = weft_yaml_is_null(reader->stream) || !*scalar;
    *text = is_empty ? NULL : g_string_chunk_insert(reader->strings, scalar);
    return true;
}

static bool read_list(Reader *reader, ItemReader *read_item, GError **error)
{
    WeftYamlStream *stream = reader->stream;
    if (stream->event.type != YAML_SEQUENCE_START_EVENT)
        return weft_yaml_is_null(stream) ||
               weft_yaml_refuse(stream, "write a list here, with '- ' before each item", error);
    while (weft_yaml_next(stream, error)) {
        if (stream->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_item(reader, error))
            return false;
    }
    return false;
}

static bool read_map(Reader *reader, FieldReader *read_field, GError **error)
{
    WeftYamlStream *stream = reader->stream;
    if (stream->event.type != YAML_MAPPING_START_EVENT)
        return weft_yaml_refuse(stream, "write lines of 'key: value' here", error);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (weft_yaml_next(stream, error)) {
        if (stream->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const char *scalar = weft_yaml_scalar(stream);
        char *key = scalar ? g_ascii_strdown(scalar, -1) : NULL;
        if (!key || !g_hash_table_add(keys, key))
            return weft_yaml_refuse(stream,
                                    "this key is repeated, or is no word; begin each item "
                                    "of a list with '- '",
                                    error);
        if (!weft_yaml_next(stream, error) || !read_field(reader, key, error))
            return false;
    }
    return false;
}

static bool refuse_key(const Reader *reader, const char *key, const char *known, GError **error)
{
    return weft_refuse_line(error, reader->stream->text, weft_yaml_line(reader->stream),
                            "unknown key '%.60s'; the keys here are %s", key, known);
}

static bool read_entry_field(Reader *reader, const char *key, GError **error)
{
    WeftSlurmEntry *entry = &reader->entry;
    if (g_str_equal(key, entry->is_block ? "block" : "switch"))
        return read_text(reader, &entry->name, error);
    if (g_str_equal(key, "nodes"))
        return read_text(reader, &entry->nodes, error);
    if (g_str_equal(key, "children") && !entry->is_block)
        return read_text(reader, &entry->switches, error);
    return refuse_key(reader, key,
                      entry->is_block ? "block and nodes" : "switch, and children or nodes", error);
}

static bool read_entry(Reader *reader, GError **error)
{
    WeftSlurmEntry *entry = &reader->entry;
    *entry =
        (WeftSlurmEntry){ .is_block = entry->is_block, .line = weft_yaml_line(reader->stream) };
    if (!read_map(reader, read_entry_field, error))
        return false;
    const WeftText *text = reader->stream->text;
    if (!entry->name || (entry->nodes && entry->switches))
        return weft_refuse_line(error, text, entry->line,
                                "an item needs a name, and either nodes or children, not both");
    g_autoptr(GError) cause = NULL;
    return weft_slurm_add(reader->current.tree, *entry, &cause) ||
           weft_refuse_line(error, text, entry->line, "%s", cause->message);
}

static bool read_block_size(Reader *reader, GError **error)
{
    const char *size = weft_yaml_scalar(reader->stream);
    g_autoptr(GError) cause = NULL;
    return weft_slurm_add_block_size(reader->current.tree, size ? size : "", &cause) ||
           weft_yaml_refuse(reader->stream, cause->message, error);
}

static bool read_plugin_field(Reader *reader, const char *key, GError **error)
{
    bool is_block = reader->entry.is_block;
    if (g_str_equal(key, is_block ? "blocks" : "switches"))
        return read_list(reader, read_entry, error);
    if (is_block && g_str_equal(key, "block_sizes"))
        return read_list(reader, read_block_size, error);
    return refuse_key(reader, key, is_block ? "block_sizes and blocks" : "switches", error);
}

static bool read_topology_field(Reader *reader, const char *key, GError **error)
{
    Topology *topology = &reader->current;
    if (g_str_equal(key, "topology"))
        return read_text(reader, &topology->name, error);
    if (g_str_equal(key, "cluster_default")) {
        const char *scalar = weft_yaml_scalar(reader->stream);
        topology->is_default =
            scalar && g_regex_match_simple("^(true|yes|on|y|t|1)$", scalar, G_REGEX_CASELESS, 0);
    }
    if (!g_str_equal(key, "tree") && !g_str_equal(key, "block"))
        return weft_yaml_skip(reader->stream, error);
    if (topology->tree)
        return weft_yaml_refuse(reader->stream, "a topology is a tree or blocks, not both", error);
    topology->tree = weft_slurm_tree_new(reader->stream->text, reader->names);
    reader->entry.is_block = g_str_equal(key, "block");
    return read_map(reader, read_plugin_field, error);
}

static bool read_topology(Reader *reader, GError **error)
{
    Topology *current = &reader->current, *chosen = &reader->chosen;
    *current = (Topology){ 0 };
    bool is_sound = read_map(reader, read_topology_field, error);
    reader->topology_count++;
    if (current->tree && (!chosen->tree || (current->is_default && !chosen->is_default))) {
        Topology passed_over = *chosen;
        *chosen = *current;
        *current = passed_over;
    }
    g_clear_pointer(&current->tree, weft_slurm_tree_free);
    return is_sound;
}

static bool read_documents(Reader *reader, GError **error)
{
    while (weft_yaml_next(reader->stream, error)) {
        yaml_event_type_t type = reader->stream->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return reader->chosen.tree ||
                   weft_refuse(error,
                               "%s has no topology of switches or blocks; for a ring or a torus, "
                               "give a spec such as torus:4x4x2",
                               reader->stream->text->name);
        if (type == YAML_DOCUMENT_START_EVENT &&
            (!weft_yaml_next(reader->stream, error) || !read_list(reader, read_topology, error)))
            return false;
    }
    return false;
}

static WeftFabric *read_slurm_yaml(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_auto(WeftYamlStream) stream;
    weft_yaml_open(&stream, text);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 12);
    Reader reader = { .stream = &stream, .names = names, .strings = strings };
    bool is_sound = read_documents(&reader, error);
    g_autoptr(WeftSlurmTree) tree = reader.chosen.tree;
    WeftFabric *fabric = is_sound ? weft_slurm_tree_build(tree, error) : NULL;
    if (fabric && reader.topology_count > 1)
        weft_add_warning(fabric, "other-topologies", WEFT_NONE,
                         "of the file's %zu topologies only '%s' is read, which is %s",
                         reader.topology_count, reader.chosen.name ? reader.chosen.name : "",
                         reader.chosen.is_default ? "the cluster's default"
                                                  : "the first of switches or blocks");
    return fabric;
}

const WeftFormat weft_slurm_yaml_format = {
    .name = "Slurm topology.yaml",
    .summary = "its default topology, of switches or of blocks",
    .signature = WEFT_SLURM_YAML_SIGNATURE,
    .read = read_slurm_yaml,
};
