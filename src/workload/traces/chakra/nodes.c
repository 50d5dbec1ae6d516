/* A file is a header and then nodes: messages of chakra.proto, each after its length. */
#include "workload/traces/chakra/nodes.h"

#include "base/gzip.h"
#include "workload/traces/readers.h"

#include <chakra.pb-c.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_RECORD_MIB = 64,
    MOST_LENGTH_BITS = 35,
    MOST_PREREQUISITES = 1 << 28,
};

typedef struct {
    gzFile file;
    WeftChakraRank *rank;
    GByteArray *record;
    uint64_t record_count;
} Reader;

static bool refuse_record(const Reader *reader, const char *fault, GError **error)
{
    if (!weft_gzip_check_end(reader->file, reader->rank->name, error))
        return false;
    if (reader->record_count == 1)
        return weft_refuse(error,
                           "%s: not a Chakra trace of schema 0.0.4 or later: its header %s (a "
                           "trace in JSON has to go through chakra_converter)",
                           reader->rank->name, fault);
    return weft_refuse(error, "%s: record %" PRIu64 " %s; copy or convert the trace again",
                       reader->rank->name, reader->record_count, fault);
}

static bool has_more(const Reader *reader)
{
    int byte = gzgetc(reader->file);
    return byte >= 0 && gzungetc(byte, reader->file) >= 0;
}

static bool read_record(Reader *reader, GError **error)
{
    reader->record_count++;
    uint64_t length = 0;
    int byte = 0x80;
    for (int shift = 0; byte & 0x80 && shift < MOST_LENGTH_BITS; shift += 7) {
        byte = gzgetc(reader->file);
        if (byte < 0)
            return refuse_record(reader, "is truncated", error);
        length |= (uint64_t)(byte & 0x7f) << shift;
    }
    if (byte & 0x80 || length > MOST_RECORD_MIB << 20)
        return refuse_record(reader, "is damaged, or past the limit of 64 MiB", error);
    g_byte_array_set_size(reader->record, (guint)length);
    return gzread(reader->file, reader->record->data, (unsigned)length) == (int)length ||
           refuse_record(reader, "is truncated", error);
}

/* Negative if it is no whole number. */
static int64_t number_of(const Weft__Et__Attribute *attribute)
{
    switch (attribute->value_case) {
    case WEFT__ET__ATTRIBUTE__VALUE_I32:
    case WEFT__ET__ATTRIBUTE__VALUE_ZIGZAG32:
    case WEFT__ET__ATTRIBUTE__VALUE_FIXED_I32:
        return attribute->i32;
    case WEFT__ET__ATTRIBUTE__VALUE_U32:
    case WEFT__ET__ATTRIBUTE__VALUE_FIXED_U32:
        return attribute->u32;
    case WEFT__ET__ATTRIBUTE__VALUE_I64:
    case WEFT__ET__ATTRIBUTE__VALUE_U64:
    case WEFT__ET__ATTRIBUTE__VALUE_ZIGZAG64:
    case WEFT__ET__ATTRIBUTE__VALUE_FIXED_U64:
    case WEFT__ET__ATTRIBUTE__VALUE_FIXED_I64:
        return attribute->i64;
    case WEFT__ET__ATTRIBUTE__VALUE_FLAG:
        return attribute->flag != 0;
    default:
        return -1;
    }
}

static const struct {
    const char *key;
    size_t offset;
} numbers[] = {
#define NUMBER(field)                                                                              \
    {                                                                                              \
#field, offsetof(WeftChakraNode, field)                                                    \
    }
    NUMBER(is_cpu_op), NUMBER(tid),      NUMBER(stream),   NUMBER(num_ops),  NUMBER(comm_type),
    NUMBER(comm_size), NUMBER(comm_src), NUMBER(comm_dst), NUMBER(comm_tag),
#undef NUMBER
};

static const char *group_named(WeftChakraRank *rank, const Weft__Et__Attribute *attribute)
{
    g_autofree char *name = attribute->value_case == WEFT__ET__ATTRIBUTE__VALUE_TEXT
                                ? g_utf8_make_valid(attribute->text, -1)
                                : g_strdup_printf("%" PRId64, number_of(attribute));
    return *name ? g_string_chunk_insert_const(rank->strings, name) : NULL;
}

static bool take_attribute(WeftChakraRank *rank, WeftChakraNode *node,
                           const Weft__Et__Attribute *attribute, GError **error)
{
    const char *key = attribute->key;
    if (g_str_equal(key, "pg_name") || g_str_equal(key, "comm_group"))
        node->group = group_named(rank, attribute);
    if (g_str_equal(key, "involved_dim") &&
        attribute->value_case == WEFT__ET__ATTRIBUTE__VALUE_FLAGS)
        for (size_t i = 0; i < attribute->flags->n_flags; i++)
            node->skips_dimensions |= !attribute->flags->flags[i];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (!g_str_equal(key, numbers[i].key))
            continue;
        int64_t number = number_of(attribute);
        if (number < 0 && g_str_has_prefix(key, "comm_"))
            return weft_refuse(error, "%s: node %" PRIu64 ": %s is not a whole number of 0 or more",
                               rank->name, node->id, key);
        G_STRUCT_MEMBER(int64_t, node, numbers[i].offset) = MAX(number, WEFT_CHAKRA_ABSENT);
    }
    return true;
}

/* In a recorded trace, control dependencies name a node's caller, and the converter has already put
 * their order into the data dependencies. They often form cycles. */
static bool take_prerequisites(WeftChakraRank *rank, WeftChakraNode *node,
                               const Weft__Et__Node *message, GError **error)
{
    GArray *all = rank->prerequisites;
    node->first_prerequisite = all->len;
    g_array_append_vals(all, message->after_data, (guint)message->n_after_data);
    if (!weft_chakra_is_recorded(node))
        g_array_append_vals(all, message->after_control, (guint)message->n_after_control);
    node->prerequisite_count = all->len - node->first_prerequisite;
    return all->len < MOST_PREREQUISITES ||
           weft_refuse(error, "%s: a rank has fewer than %d dependencies", rank->name,
                       MOST_PREREQUISITES);
}

static bool take_node(WeftChakraRank *rank, const Weft__Et__Node *message, GError **error)
{
    if (message->type > WEFT_CHAKRA_COLLECTIVE)
        return weft_refuse(error, "%s: node %" PRIu64 " is of the unknown type %u", rank->name,
                           message->id, message->type);
    WeftChakraNode node = { message->id, message->duration_us,
                            .type = (WeftChakraType)message->type };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        G_STRUCT_MEMBER(int64_t, &node, numbers[i].offset) = WEFT_CHAKRA_ABSENT;
    for (size_t i = 0; i < message->n_attributes; i++)
        if (!take_attribute(rank, &node, message->attributes[i], error))
            return false;
    bool lists_groups = strstr(message->name, "process_group:init") ||
                        (node.type == WEFT_CHAKRA_METADATA && message->inputs &&
                         strstr(message->inputs->text, "pg_name"));
    if (lists_groups && message->inputs)
        g_ptr_array_add(rank->group_lists, g_strdup(message->inputs->text));
    if (!weft_trace_check_room(rank->nodes->len, error) ||
        !take_prerequisites(rank, &node, message, error))
        return false;
    g_array_append_val(rank->nodes, node);
    return true;
}

static bool read_header(Reader *reader, GError **error)
{
    if (!has_more(reader))
        return weft_gzip_check_end(reader->file, reader->rank->name, error) &&
               weft_refuse(error, "%s: it is empty", reader->rank->name);
    if (!read_record(reader, error))
        return false;
    Weft__Et__Header *header =
        weft__et__header__unpack(NULL, reader->record->len, reader->record->data);
    if (!header)
        return refuse_record(reader, "cannot be decoded", error);
    weft__et__header__free_unpacked(header, NULL);
    return true;
}

static bool read_node(Reader *reader, GError **error)
{
    if (!read_record(reader, error))
        return false;
    const GByteArray *record = reader->record;
    /* A stretch of zeros would pass for empty nodes. */
    Weft__Et__Node *message =
        record->len ? weft__et__node__unpack(NULL, record->len, record->data) : NULL;
    if (!message)
        return refuse_record(reader, "is damaged", error);
    bool is_taken = take_node(reader->rank, message, error);
    weft__et__node__free_unpacked(message, NULL);
    return is_taken;
}

static bool read_records(gzFile file, WeftChakraRank *rank, GError **error)
{
    g_autoptr(GByteArray) record = g_byte_array_sized_new(1);
    Reader reader = { file, rank, record, 0 };
    bool is_sound = read_header(&reader, error);
    while (is_sound && has_more(&reader))
        is_sound = read_node(&reader, error);
    return is_sound && weft_gzip_check_end(file, rank->name, error);
}

WeftChakraRank *weft_chakra_rank_read(const char *path, GError **error)
{
    g_autoptr(WeftChakraRank) rank = g_new(WeftChakraRank, 1);
    *rank = (WeftChakraRank){ .name = g_utf8_make_valid(path, -1),
                              .nodes = g_array_new(false, false, sizeof(WeftChakraNode)),
                              .prerequisites = g_array_new(false, false, sizeof(uint64_t)),
                              .group_lists = g_ptr_array_new_with_free_func(g_free),
                              .strings = g_string_chunk_new(256) };
    gzFile file = gzopen(path, "rb");
    if (!file) {
        weft_refuse(error, "%s: cannot be opened: %s", rank->name, g_strerror(errno));
        return NULL;
    }
    bool is_read = read_records(file, rank, error);
    gzclose(file);
    return is_read && weft_chakra_order(rank, error) ? g_steal_pointer(&rank) : NULL;
}

void weft_chakra_rank_free(WeftChakraRank *rank)
{
    g_free(rank->name);
    g_array_unref(rank->nodes);
    g_array_unref(rank->prerequisites);
    g_ptr_array_unref(rank->group_lists);
    g_string_chunk_free(rank->strings);
    g_free(rank);
}
