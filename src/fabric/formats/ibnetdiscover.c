/* The output of ibnetdiscover, with or without -f and -g. ibsim's net files share its grammar. */
#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"

#include <string.h>

enum {
    LONGEST_LINE = 4096,
};

#define HEADER "(Switch|Ca|Hca|Rt)\\h*(\\d{1,9})\\h*\""
#define PORT "\\[(\\d{1,9})\\](?:\\[ext \\d+\\])?\\h*(?:\\(([0-9a-f]{1,16})\\))?\\h*"

typedef struct {
    WeftSubnet *subnet;
    size_t line;
    WeftRecord *record; /* the one that port lines belong to */
    uint64_t guid;      /* for the next record */
    WeftIdentity note;  /* for the next record or port */
    size_t unfinished;  /* the line of a record that has listed no port yet, or 0 */
    size_t stray;       /* a line that is fine only if no record follows, or 0 */
} Reader;

static uint64_t number_after(const char *text, const char *word)
{
    const char *found = strstr(text, word);
    return found ? g_ascii_strtoull(found + strlen(word), NULL, 10) : 0;
}

static void read_addresses(const char *text, WeftIdentity *identity)
{
    identity->lid = (uint16_t)number_after(text, "lid ");
    identity->lmc = (uint8_t)number_after(text, "lmc ");
}

/* A description may hold anything, quotes too, so it runs from the first quote to the last. This
 * ends `comment` before the description and returns what follows it. */
static char *split_comment(char *comment, const char **description)
{
    char *open = strchr(comment, '"'), *close = strrchr(comment, '"');
    *description = "";
    if (open == close)
        return comment;
    *open = *close = '\0';
    *description = g_strstrip(open + 1);
    return close + 1;
}

static bool refuse_stray_line(const Reader *reader, size_t line, GError **error)
{
    return weft_refuse_line(error, reader->subnet->text, line,
                            "this line is cut short or is no part of a record; save the dump "
                            "again, with ibnetdiscover > FILE");
}

static WeftRecordKind record_kind(const char *type, const char *description)
{
    if (g_ascii_strcasecmp(type, "Switch") == 0)
        return WEFT_RECORD_SWITCH;
    if (g_ascii_strcasecmp(type, "Rt") == 0)
        return WEFT_RECORD_ROUTER;
    return g_str_has_suffix(description, WEFT_AGGREGATION_SUFFIX) ? WEFT_RECORD_AGGREGATION_NODE
                                                                  : WEFT_RECORD_ADAPTER;
}

/* Fields: type, port count, id, comment. */
static bool read_header(Reader *reader, char **fields, GError **error)
{
    GStringChunk *strings = reader->subnet->strings;
    const char *description, *id = fields[3];
    const char *addresses = split_comment(fields[4], &description);
    WeftRecord record = {
        .kind = record_kind(fields[1], description),
        .id = g_string_chunk_insert_const(strings, id),
        .identity = { .description = g_string_chunk_insert(strings, description),
                      .guid = reader->guid },
        .stated = reader->note,
        .port_count = (uint32_t)g_ascii_strtoull(fields[2], NULL, 10),
        .line = reader->line,
    };
    if (!record.identity.guid && strlen(id) == strlen("S-0123456789abcdef") && id[1] == '-')
        g_ascii_string_to_unsigned(id + 2, 16, 0, UINT64_MAX, &record.identity.guid, NULL);
    read_addresses(addresses, &record.identity);
    reader->guid = 0;
    reader->note = (WeftIdentity){ 0 };
    reader->unfinished = reader->line;
    reader->record = weft_subnet_add_record(reader->subnet, record, error);
    return reader->record != NULL;
}

/* Finds a word such as 4xEDR. ibsim's own w= and s= are masks of what a port could do. */
static WeftLinkSpeed read_speed(Reader *reader, const char *comment)
{
    g_auto(GStrv) words = g_strsplit_set(comment, " \t#", -1);
    for (char **word = words; *word; word++) {
        size_t digits = strspn(*word, "0123456789?");
        if (!(digits && g_ascii_tolower((*word)[digits]) == 'x') && !strchr(*word, '='))
            continue;
        WeftLinkSpeed speed;
        if (weft_parse_link_speed(*word, &speed, NULL))
            return speed;
        weft_tally(&reader->subnet->rates_unknown, reader->line);
        break;
    }
    return (WeftLinkSpeed){ 0 };
}

/* Fields: port and its GUID, the far id, the far port and its GUID, comment. */
static bool read_port(Reader *reader, char **fields, GError **error)
{
    if (!reader->record)
        return weft_refuse_line(error, reader->subnet->text, reader->line,
                                "this port belongs to no record: a Switch, Ca or Rt line is "
                                "missing above it");
    const char *far_description;
    const char *far_part = split_comment(fields[6], &far_description);
    WeftCableEnd end = {
        .record = reader->record,
        .identity = { .port_number = (uint32_t)g_ascii_strtoull(fields[1], NULL, 10),
                      .port_guid = g_ascii_strtoull(fields[2], NULL, 16) },
        .stated = reader->note,
        .far_id = g_string_chunk_insert_const(reader->subnet->strings, fields[3]),
        .far_description = g_string_chunk_insert_const(reader->subnet->strings, far_description),
        .far_port_number = (uint32_t)g_ascii_strtoull(fields[4], NULL, 10),
        .speed = read_speed(reader, far_part),
        .line = reader->line,
    };
    read_addresses(fields[6], &end.identity);
    reader->unfinished = 0;
    reader->note = (WeftIdentity){ 0 };
    return weft_subnet_add_end(reader->subnet, end, error);
}

static bool read_broken_port(Reader *reader, G_GNUC_UNUSED char **fields, GError **error)
{
    return refuse_stray_line(reader, reader->line, error);
}

static bool refuse_directive(Reader *reader, char **fields, GError **error)
{
    return weft_refuse_line(error, reader->subnet->text, reader->line,
                            "weft does not follow ibsim's '%s' lines; write the whole fabric in "
                            "this file, or save ibnetdiscover's view of it",
                            fields[1]);
}

/* Fields: key, value. */
static bool read_key(Reader *reader, char **fields, G_GNUC_UNUSED GError **error)
{
    if (g_str_has_suffix(fields[1], "guid") && !g_str_equal(fields[1], "sysimgguid"))
        reader->guid = g_ascii_strtoull(fields[2], NULL, 16);
    reader->record = NULL;
    reader->unfinished = reader->line;
    return true;
}

/* Fields: name, node and class, each escaped as in a URI, or empty. */
static bool read_note(Reader *reader, char **fields, GError **error)
{
    const char **values[] = { &reader->note.name, &reader->note.node, &reader->note.host_class };
    for (size_t i = 0; i < G_N_ELEMENTS(values) && fields[i + 1]; i++) {
        g_autofree char *value = g_uri_unescape_string(fields[i + 1], NULL);
        if (!value || !g_utf8_validate(value, -1, NULL))
            return refuse_stray_line(reader, reader->line, error);
        *values[i] = *value ? g_string_chunk_insert(reader->subnet->strings, value) : NULL;
    }
    size_t index = 0;
    g_autoptr(GError) cause = NULL;
    if (reader->note.host_class &&
        !weft_find_name(weft_host_class_at, "class", reader->note.host_class, &index, &cause))
        return weft_refuse_line(error, reader->subnet->text, reader->line, "%s", cause->message);
    reader->note.host_class = weft_host_class_at(index);
    return true;
}

/* Another dump may follow the first, after a prompt. */
static bool read_title(Reader *reader, G_GNUC_UNUSED char **fields, G_GNUC_UNUSED GError **error)
{
    reader->stray = 0;
    return true;
}

static bool read_error(Reader *reader, G_GNUC_UNUSED char **fields, G_GNUC_UNUSED GError **error)
{
    weft_tally(&reader->subnet->errors, reader->line);
    return true;
}

static const struct {
    const char *pattern;
    bool (*read)(Reader *reader, char **fields, GError **error); /* NULL to skip the line */
    bool in_record;
} line_kinds[] = {
    { PORT "\"([^\"]+)\"\\h*" PORT "(.*)", read_port, true },
    { "(vendid|devid|sysimgguid|switchguid|caguid|rtguid)=(.*)", read_key, true },
    { HEADER "([^\"]+)\"(.*)", read_header, true },
    { "\\[\\d+\\](?:\\h*[\"(]|$)", read_broken_port, true },
    { "#\\h*weft(?:\\h+name:(\\S+))?(?:\\h+node:(\\S+))?(?:\\h+class:(\\S+))?$", read_note, false },
    { "(include|do)\\h+(?:\\w+\\h+)?\"", refuse_directive, false },
    { "# Topology file", read_title, false },
    { "$|#|Chassis \\d|Non-Chassis Nodes|Hostname: |DR path .* -> ", NULL, false },
    { WEFT_ERROR_LINE, read_error, false },
};

static bool read_line(Reader *reader, const WeftLines *line, GRegex **patterns, GError **error)
{
    reader->line = line->number;
    for (size_t i = 0; i < G_N_ELEMENTS(line_kinds) && line->length <= LONGEST_LINE; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(patterns[i], line->start, (gssize)line->length, 0, 0, &match, NULL))
            continue;
        if (line_kinds[i].in_record && reader->stray)
            return refuse_stray_line(reader, reader->stray, error);
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        return !line_kinds[i].read || line_kinds[i].read(reader, fields, error);
    }
    /* Banners and prompts may surround the records, but not interrupt them. */
    if (reader->subnet->records->len > 0 && !reader->stray)
        reader->stray = line->number;
    return true;
}

static bool read_lines(Reader *reader, GError **error)
{
    GRegex *patterns[G_N_ELEMENTS(line_kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        patterns[i] = g_regex_new(line_kinds[i].pattern,
                                  G_REGEX_ANCHORED | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    bool sound = true;
    for (WeftLines lines = weft_lines(reader->subnet->text); sound && weft_lines_next(&lines);)
        sound = read_line(reader, &lines, patterns, error);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        g_regex_unref(patterns[i]);
    return sound;
}

static bool check_complete(const Reader *reader, GError **error)
{
    WeftSubnet *subnet = reader->subnet;
    if (reader->unfinished || subnet->ends->len == 0)
        return weft_refuse_line(error, subnet->text, MAX(reader->line, 1),
                                "the dump ends before its last record lists a cable; it is "
                                "truncated, so save it again in full");
    if (!weft_subnet_join(subnet, error))
        return false;
    const WeftCableEnd *last = subnet->ends->pdata[subnet->ends->len - 1];
    if (!last->speed.width && last->far->speed.width)
        return weft_refuse_line(error, subnet->text, last->line,
                                "this line ends before its rate; the dump is truncated, so save "
                                "it again in full");
    return true;
}

/* With --node-name-map, ibnetdiscover renames an adapter where a switch's port leads to it, but not
 * in its own record. */
static void take_mapped_names(const WeftSubnet *subnet)
{
    for (guint i = 0; i < subnet->ends->len; i++) {
        const WeftCableEnd *end = subnet->ends->pdata[i];
        WeftRecord *far = end->far->record;
        if (far->kind == WEFT_RECORD_SWITCH || !*end->far_description ||
            g_str_equal(end->far_description, far->identity.description))
            continue;
        far->identity.description = end->far_description;
        far->is_renamed = true;
    }
}

static WeftFabric *read_ibnetdiscover(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    subnet->names = names;
    Reader reader = { .subnet = subnet };
    if (!read_lines(&reader, error) || !check_complete(&reader, error))
        return NULL;
    take_mapped_names(subnet);
    return weft_subnet_build(subnet, error);
}

const WeftFormat weft_ibnetdiscover_format = {
    .name = "ibnetdiscover",
    .summary = "what ibnetdiscover prints, with or without -f and -g; or an ibsim net file",
    .signature = "^\\h*(?:" HEADER "|vendid=)",
    .read = read_ibnetdiscover,
};
