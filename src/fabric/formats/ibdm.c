/* The topology files of IBDM, ibdiagnet and UFM: a line for each system, then one for each of its
 * cables. What is inside a system is in another file, which is not read. */
#include "fabric/formats/format.h"
#include "fabric/formats/plan.h"

#include <string.h>

#define SYSTEM "^([^/\\h]+)\\h+([^/\\h]+)(?:\\h+CFG\\h*:.*)?$"
#define CABLE "^(\\S+)\\h+-(?:(\\d+x)-)?(?:([\\w.]+?)G?-)?>\\h+(\\S+)\\h+(\\S+)\\h+(\\S+)$"
#define HOST_TYPES                                                                                 \
    "^(?:HCA|MT2\\d{4}$|MT4\\d{3}$|MH[A-Z]|MCX|MT[LP][PB]|ConnectX|Cougar|Eagle|Lion|Cheetah)"
#define SWITCH_TYPES                                                                               \
    "^(?:M(?:TS|QM|S[BX]|CS|IS)\\d|IS\\d|SX\\d|Q\\d{4}|SUN|SW|Buffalo|Gazelle|Gnu|Mammoth|Orca|"   \
    "Reindeer|Rhino|Shark)"

enum {
    LONGEST_LINE = 4096,
};

enum {
    PORT = 1,
    WIDTH,
    LANE_SPEED,
    FAR_TYPE,
    FAR_NAME,
    FAR_PORT,
};

typedef struct {
    WeftPlan *plan;
    GRegex *system, *cable, *host_types, *switch_types;
    WeftPlannedEnd current; /* the system whose cables follow */
} Reader;

static WeftBoxKind kind_of(const Reader *reader, const char *type)
{
    if (g_regex_match(reader->host_types, type, 0, NULL))
        return WEFT_BOX_HOST;
    return g_regex_match(reader->switch_types, type, 0, NULL) ? WEFT_BOX_SWITCH : WEFT_BOX_UNKNOWN;
}

static char **fields_of(const GRegex *pattern, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, line, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

static bool read_cable(const Reader *reader, char **fields, size_t line, GError **error)
{
    WeftLinkType type = { 0 };
    if (*fields[LANE_SPEED])
        type.named = weft_subnet_speed(reader->plan->subnet, *fields[WIDTH] ? fields[WIDTH] : "4x",
                                       fields[LANE_SPEED], line);
    if (type.named.width)
        type.bits_per_s = weft_link_speed_bits_per_s(type.named);
    const WeftPlannedEnd ends[] = {
        { reader->current.box, fields[PORT], reader->current.kind },
        { fields[FAR_NAME], fields[FAR_PORT], kind_of(reader, fields[FAR_TYPE]) },
    };
    return weft_plan_add(reader->plan, ends, type, line, error);
}

static bool read_line(Reader *reader, const WeftLines *lines, GError **error)
{
    g_autofree char *line = g_strndup(lines->start, MIN(lines->length, LONGEST_LINE));
    if (!*line || *line == '#')
        return true;
    g_auto(GStrv) cable = fields_of(reader->cable, line);
    if (cable && reader->current.box)
        return read_cable(reader, cable, lines->number, error);
    bool has_arrow = strstr(line, "->") || g_str_has_suffix(line, "-");
    g_auto(GStrv) system = has_arrow ? NULL : fields_of(reader->system, line);
    if (system)
        reader->current = (WeftPlannedEnd){ .box = g_string_chunk_insert(
                                                reader->plan->subnet->strings, system[2]),
                                            .kind = kind_of(reader, system[1]) };
    bool is_title = !has_arrow && !reader->current.box;
    return system || is_title ||
           weft_refuse_line(error, lines->text, lines->number,
                            "write a system as 'MQM8700 leaf1', and below it each cable as "
                            "'P1 -4x-50G-> HCA_1 node1 mlx5_0/P1'");
}

static WeftFabric *read_ibdm(const WeftText *text, G_GNUC_UNUSED WeftNameMap *names, GError **error)
{
    g_autoptr(WeftPlan) plan = weft_plan_new(text);
    g_autoptr(GRegex) system = g_regex_new(SYSTEM, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) cable = g_regex_new(CABLE, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) host_types = g_regex_new(HOST_TYPES, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) switch_types =
        g_regex_new(SWITCH_TYPES, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    Reader reader = { plan, system, cable, host_types, switch_types, { 0 } };
    for (WeftLines lines = weft_lines(text); weft_lines_next(&lines);)
        if (!read_line(&reader, &lines, error))
            return NULL;
    return weft_plan_build(plan, error);
}

const WeftFormat weft_ibdm_format = {
    .name = "IBDM topology",
    .summary = "the .topo plans of ibdiagnet and UFM",
    .signature = "^\\h*[^#\\s]\\S*\\h+-[\\w.-]*>\\h+\\S+\\h+\\S+\\h+\\S*P\\d+\\h*$",
    .read = read_ibdm,
};
