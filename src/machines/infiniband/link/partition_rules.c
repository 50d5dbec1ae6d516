/* OpenSM minds the letter case of its words, and takes any beginning of one for the whole. */
#include "machines/infiniband/link/partition_rules.h"

#include "base/findings.h"
#include "fabric/formats/subnet.h"
#include "fabric/host_list.h"
#include "fabric/names.h"
#include "machines/infiniband/link/numbers.h"
#include "machines/infiniband/link/opensm_options.h"

#include <string.h>

enum {
    LONGEST_LINE = 4094,
};

typedef struct {
    const WeftFabric *fabric;
    uint32_t manager;
    GPtrArray *partitions;
    GHashTable *by_name, *by_number;
    GHashTable *hosts_by_guid; /* WEFT_NONE for other ports; NULL until a GUID is met */
    size_t absent_guids, line, first_absent_line;
    WeftIbPartition *open; /* whose members are being read */
    bool is_full_by_default;
    const WeftText *text;
    bool is_file; /* that OpenSM may be given too */
    bool has_rules;
    size_t first_named_line; /* with a host's name */
    uint16_t last_invented;  /* number */
    json_t *warnings;
} Reader;

G_GNUC_PRINTF(3, 4)
static void warn(const Reader *reader, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    weft_add_finding(reader->warnings, code, "%s:%zu: %s", reader->text->name, reader->line,
                     message);
}

static void free_partition(void *item)
{
    WeftIbPartition *partition = item;
    g_free(partition->name);
    g_array_unref(partition->members);
    g_free(partition);
}

/* Rules merge by their number, or without one by their name. A new name takes the next number that
 * is free so far, even if a later rule gives that one. NULL if none is left. */
static WeftIbPartition *partition_for(Reader *reader, const char *name, uint16_t number)
{
    WeftIbPartition *partition =
        number ? g_hash_table_lookup(reader->by_number, GUINT_TO_POINTER(number))
               : g_hash_table_lookup(reader->by_name, name);
    if (partition)
        return partition;
    while (!number || g_hash_table_contains(reader->by_number, GUINT_TO_POINTER(number))) {
        if (reader->last_invented == WEFT_IB_PARTITION_MASK)
            return NULL;
        number = ++reader->last_invented;
    }
    partition = g_new0(WeftIbPartition, 1);
    partition->name = g_strdup(name);
    partition->number = number;
    partition->members = g_array_new(false, false, sizeof(WeftIbMember));
    g_ptr_array_add(reader->partitions, partition);
    g_hash_table_insert(reader->by_number, GUINT_TO_POINTER(number), partition);
    if (*name && !g_hash_table_contains(reader->by_name, name))
        g_hash_table_insert(reader->by_name, partition->name, partition);
    return partition;
}

static void add_member(WeftIbPartition *partition, uint32_t host, bool is_full)
{
    WeftIbMember member = { host, is_full };
    g_array_append_val(partition->members, member);
}

/* Ends `item` before its '=', and returns what follows, or NULL. */
static char *split_value(char *item)
{
    char *value = strchr(item, '=');
    if (value)
        *value++ = '\0';
    g_strstrip(item);
    return value ? g_strstrip(value) : NULL;
}

/* The first of the words that begins so, or "". */
static const char *complete(const char *beginning, const char *const *words)
{
    while (*words && !g_str_has_prefix(*words, beginning))
        words++;
    return *words ? *words : "";
}

/* A word that is no membership leaves `is_full` as it is. */
static void read_membership(const Reader *reader, const char *text, bool *is_full)
{
    static const char *const words[] = { "full", "both", "limited", NULL };
    const char *word = text ? complete(text, words) : "";
    if (*word)
        *is_full = !g_str_equal(word, "limited");
    if (!*word || !*text)
        warn(reader, WEFT_IB_AS_OPENSM,
             "OpenSM takes the membership '%.40s' for %s; write full, limited or both, in lower "
             "case",
             text ? text : "", *is_full ? "full" : "limited");
}

/* All but defmember concern IP over InfiniBand, or the order of a port's keys. */
static void read_flag(Reader *reader, char *flag)
{
    static const char *const words[] = { "mtu",       "rate",  "scope",     "Q_Key", "TClass", "sl",
                                         "FlowLabel", "ipoib", "defmember", "indx0", NULL };
    const char *value = split_value(flag), *word = complete(flag, words);
    if (g_str_equal(word, "defmember"))
        read_membership(reader, value, &reader->is_full_by_default);
    else if (!*word)
        warn(reader, WEFT_IB_AS_OPENSM, "OpenSM passes over the unknown flag '%.40s'", flag);
}

static bool read_definition(Reader *reader, const char *definition, GError **error)
{
    g_auto(GStrv) items = g_strsplit(*definition ? definition : " ", ",", 0);
    const char *name = items[0], *key = split_value(items[0]);
    if (!key && g_ascii_isdigit(*name)) {
        key = name;
        name = "";
    }
    uint64_t number = 0;
    if (key && !weft_ib_parse_number(key, "P_Key", UINT64_MAX, &number, NULL))
        return weft_refuse(error, "'%.40s' is not a P_Key, such as 0x10", key);
    reader->open = partition_for(reader, name, number & WEFT_IB_PARTITION_MASK);
    if (!reader->open)
        return weft_refuse(error, "there are more partitions than the %d that P_Keys allow",
                           WEFT_IB_PARTITION_MASK);
    if (key && (number > UINT16_MAX || !(number & WEFT_IB_PARTITION_MASK)))
        warn(reader, WEFT_IB_AS_OPENSM, "OpenSM takes the P_Key %.40s for 0x%04x", key,
             reader->open->number);
    reader->open->has_rule = reader->has_rules = true;
    reader->is_full_by_default = false;
    for (char **flag = items + 1; *flag; flag++)
        read_flag(reader, *flag);
    return true;
}

/* The GUIDs are those that a dump of this fabric would have. */
static bool index_guids(Reader *reader, GError **error)
{
    WeftText source = { .name = (char *)"the fabric" };
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(&source);
    if (!weft_subnet_list(subnet, reader->fabric, false, error))
        return false;
    reader->hosts_by_guid = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (uint32_t i = 0, host = 0; i < subnet->ends->len; i++) {
        const WeftCableEnd *end = subnet->ends->pdata[i];
        WeftRecordKind kind = end->record->kind;
        uint64_t guid =
            kind == WEFT_RECORD_SWITCH ? end->record->identity.guid : end->identity.port_guid;
        uint32_t owner = kind == WEFT_RECORD_ADAPTER ? host++ : WEFT_NONE;
        g_hash_table_insert(reader->hosts_by_guid, g_memdup2(&guid, sizeof guid),
                            GUINT_TO_POINTER(owner));
    }
    return true;
}

static bool add_by_guid(Reader *reader, uint64_t guid, bool is_full, GError **error)
{
    if (!reader->hosts_by_guid && !index_guids(reader, error))
        return false;
    void *host;
    if (!g_hash_table_lookup_extended(reader->hosts_by_guid, &guid, NULL, &host)) {
        if (reader->absent_guids++ == 0)
            reader->first_absent_line = reader->line;
    } else if (GPOINTER_TO_UINT(host) != WEFT_NONE) {
        add_member(reader->open, GPOINTER_TO_UINT(host), is_full);
    }
    return true;
}

/* Names are weft's own addition. In a file, 'all' is rather a slip for OpenSM's ALL. */
static bool add_by_name(Reader *reader, const char *text, bool is_full, GError **error)
{
    if (reader->is_file && g_ascii_strcasecmp(text, "all") == 0)
        return weft_refuse(error, "'%s' is no member; write ALL, in capitals", text);
    g_autoptr(GArray) hosts = weft_select_hosts(reader->fabric, text, error);
    for (guint i = 0; hosts && i < hosts->len; i++)
        add_member(reader->open, g_array_index(hosts, uint32_t, i), is_full);
    if (!reader->first_named_line)
        reader->first_named_line = reader->line;
    return hosts != NULL;
}

static bool read_member(Reader *reader, char *member, GError **error)
{
    static const char *const words[] = { "NONE",        "ALL",  "ALL_CAS", "ALL_SWITCHES",
                                         "ALL_ROUTERS", "SELF", NULL };
    const char *membership = split_value(member), *word = complete(member, words);
    if (!*word && (strchr(member, ':') || (membership && strchr(membership, ':'))))
        return weft_refuse(error, "a new rule begins, but the one before has not ended in ';'");
    if (*member && *word && !g_str_equal(member, word))
        warn(reader, WEFT_IB_AS_OPENSM, "OpenSM takes the member '%s' for %s", member, word);
    bool is_full = !membership && reader->is_full_by_default;
    if (membership)
        read_membership(reader, membership, &is_full);
    if (g_str_equal(word, "ALL") || g_str_equal(word, "ALL_CAS"))
        add_member(reader->open, WEFT_NONE, is_full);
    if (g_str_equal(word, "SELF"))
        add_member(reader->open, reader->manager, is_full);
    if (*word)
        return true;
    uint64_t guid = 0;
    bool is_number = weft_ib_parse_number(member, "GUID", UINT64_MAX, &guid, NULL);
    if (guid && is_number)
        return add_by_guid(reader, guid, is_full, error);
    if (is_number || g_str_has_prefix(member, "0x"))
        return weft_refuse(error, "'%.40s' is not a port's GUID, such as 0x0002c90300001234",
                           member);
    return add_by_name(reader, member, is_full, error);
}

/* What one line holds of a rule's members. A multicast group takes the rest of it. */
static bool read_members(Reader *reader, const char *text, GError **error)
{
    for (size_t length; *text; text += length + (text[length] == ',')) {
        length = weft_list_item_length(text);
        g_autofree char *item = g_strstrip(g_strndup(text, length));
        if (g_str_has_prefix(item, "mgid") && item[4 + strspn(item + 4, " \t")] == '=')
            return true;
        if (!read_member(reader, item, error))
            return false;
    }
    return true;
}

/* The part of a line between two semicolons. */
static bool read_piece(Reader *reader, char *piece, GError **error)
{
    if (reader->open || !*g_strstrip(piece))
        return read_members(reader, piece, error);
    char *colon = strchr(piece, ':');
    if (!colon)
        return weft_refuse(error, "this rule has no ':'; write NAME=PKEY : MEMBER, ... ;");
    *colon = '\0';
    return read_definition(reader, piece, error) && read_members(reader, colon + 1, error);
}

static bool read_line(Reader *reader, char *line, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    g_auto(GStrv) pieces = g_strsplit(line, ";", 0);
    for (char **piece = pieces; *piece; piece++) {
        if (piece[1] && !*g_strstrip(*piece) && !reader->open)
            return weft_refuse(error, "this ';' ends no rule");
        if (piece[1] && !**piece && reader->is_file)
            warn(reader, WEFT_IB_OPENSM_WOULD_REJECT,
                 "OpenSM reads past a ';' that begins a line, and mostly rejects the file; put it "
                 "after the last member");
        if (!read_piece(reader, *piece, error))
            return false;
        if (piece[1])
            reader->open = NULL;
    }
    return true;
}

/* OpenSM takes what does not fit its buffer for another line. */
static bool read_long_line(Reader *reader, const char *start, const char *end, GError **error)
{
    for (size_t length; start < end; start += length) {
        length = MIN((size_t)(end - start), reader->is_file ? LONGEST_LINE : SIZE_MAX);
        if (start + length + 1 < end)
            warn(reader, WEFT_IB_AS_OPENSM,
                 "OpenSM breaks this line after %d bytes, even within a GUID", LONGEST_LINE);
        g_autofree char *line = g_utf8_make_valid(start, (gssize)length);
        if (!read_line(reader, line, error))
            return false;
    }
    return true;
}

static bool read_text(Reader *reader, const WeftText *text, GError **error)
{
    reader->text = text;
    reader->open = NULL;
    reader->absent_guids = 0;
    WeftLines lines = weft_lines(text);
    for (const char *start = lines.rest; weft_lines_next(&lines); start = lines.rest) {
        g_autoptr(GError) cause = NULL;
        reader->line = lines.number;
        if (!read_long_line(reader, start, lines.rest, &cause))
            return weft_refuse_line(error, text, lines.number, "%s", cause->message);
    }
    if (reader->absent_guids > 0)
        weft_add_finding(reader->warnings, "unknown-guid",
                         "%s:%zu: no port of the fabric has this GUID, so it was left out (%zu in "
                         "all); a member is a port's GUID, not its adapter's",
                         text->name, reader->first_absent_line, reader->absent_guids);
    return true;
}

/* Leaves the default partition alone, with the manager as its one sure full member. */
static void start_over(Reader *reader, bool is_open_to_all)
{
    g_hash_table_remove_all(reader->by_name);
    g_hash_table_remove_all(reader->by_number);
    g_ptr_array_set_size(reader->partitions, 0);
    reader->last_invented = 0;
    WeftIbPartition *usual = partition_for(reader, "Default", WEFT_IB_PARTITION_MASK);
    usual->has_rule = is_open_to_all;
    add_member(usual, WEFT_NONE, is_open_to_all);
    add_member(usual, reader->manager, true);
}

static void warn_of_what_opensm_lacks(const Reader *reader)
{
    const WeftText *file = reader->text;
    if (file->had_carriage_returns || file->had_byte_order_mark)
        weft_add_finding(
            reader->warnings, WEFT_IB_OPENSM_WOULD_REJECT,
            "%s has %s, for which OpenSM would reject or misread it; convert it with dos2unix",
            file->name, file->had_carriage_returns ? "CR or CRLF line ends" : "a byte-order mark");
    if (reader->first_named_line)
        weft_add_finding(reader->warnings, WEFT_IB_OPENSM_WOULD_REJECT,
                         "%s:%zu: OpenSM would reject the file, since it takes only GUIDs for "
                         "hosts, not names",
                         file->name, reader->first_named_line);
}

/* False if OpenSM would go on as though there were no file. */
static bool read_file(Reader *reader, const WeftText *file)
{
    g_autoptr(GError) cause = NULL;
    reader->is_file = true;
    bool is_usable = read_text(reader, file, &cause) &&
                     (reader->has_rules || weft_refuse(&cause, "%s has no rule", file->name));
    reader->is_file = false;
    if (is_usable)
        warn_of_what_opensm_lacks(reader);
    else
        weft_add_finding(reader->warnings, "partitions-rejected",
                         "%s. OpenSM rejects such a file whole, and so does weft: all hosts are "
                         "full members of Default, and of nothing else",
                         cause->message);
    return is_usable;
}

GPtrArray *weft_ib_read_partitions(WeftIbRules *rules, const WeftFabric *fabric, uint32_t manager,
                                   json_t *warnings, GError **error)
{
    g_autoptr(GPtrArray) partitions = g_ptr_array_new_with_free_func(free_partition);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    Reader reader = { .fabric = fabric,
                      .manager = manager,
                      .partitions = partitions,
                      .by_name = by_name,
                      .by_number = by_number,
                      .warnings = warnings };
    start_over(&reader, !rules->file && !rules->typed);
    rules->is_file_rejected = rules->file && !read_file(&reader, rules->file);
    if (rules->is_file_rejected)
        start_over(&reader, true);
    bool is_read = !rules->typed || read_text(&reader, rules->typed, error);
    g_clear_pointer(&reader.hosts_by_guid, g_hash_table_unref);
    return is_read ? g_steal_pointer(&partitions) : NULL;
}
