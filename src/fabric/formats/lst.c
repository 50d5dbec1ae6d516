/* OpenSM's subnet.lst and ibdiagnet's .lst: a line for each cable, or for each of its ends. */
#include "fabric/builder.h"
#include "fabric/formats/format.h"
#include "fabric/formats/subnet.h"

#define HEX(most) "([0-9a-f]{1," #most "})\\h+"
#define END                                                                                        \
    "\\{\\h*(SW|CA|RT)\\S*\\h+Ports:" HEX(3) "SystemGUID:\\w+\\h+NodeGUID:" HEX(                   \
        16) "PortGUID:" HEX(16) "[^{]*\\{(.*?)\\}\\h+LID:" HEX(4) "PN:" HEX(3) "\\}\\h*"
#define CABLE "^" END END "PHY=(\\S+)\\h+LOG=(\\w{3,})(?|\\h+SPD=(\\S+).*|())$"
#define LIKE_A_CABLE "^\\{|GUID:|\\bPN:|\\bLOG=|\\bSPD="

enum {
    LONGEST_LINE = 1024,
    MOST_ADAPTER_PORTS = 4,
};

enum {
    TYPE,
    PORTS,
    NODE_GUID,
    PORT_GUID,
    DESCRIPTION,
    LID,
    PORT,
    END_FIELDS,
    WIDTH = 2 * END_FIELDS,
    STATE,
    LANE_SPEED,
};

static uint64_t hexadecimal(const char *digits)
{
    return g_ascii_strtoull(digits, NULL, 16);
}

static bool read_end(WeftSubnet *subnet, char **fields, WeftCableEnd *end, GError **error)
{
    char type = g_ascii_toupper(*fields[TYPE]);
    WeftRecordKind endpoint = type == 'R' ? WEFT_RECORD_ROUTER : WEFT_RECORD_ADAPTER;
    end->identity = (WeftIdentity){ .port_guid = hexadecimal(fields[PORT_GUID]),
                                    .lid = (uint16_t)hexadecimal(fields[LID]),
                                    .port_number = (uint32_t)hexadecimal(fields[PORT]) };
    /* IBDM's simulator calls its switches CA too. */
    bool is_switch =
        type == 'S' || (type == 'C' && hexadecimal(fields[PORTS]) > MOST_ADAPTER_PORTS &&
                        end->identity.port_guid == hexadecimal(fields[NODE_GUID]));
    WeftRecord record = { .kind = is_switch ? WEFT_RECORD_SWITCH : endpoint,
                          .identity = { .description = fields[DESCRIPTION],
                                        .guid = hexadecimal(fields[NODE_GUID]),
                                        .lid = end->identity.lid },
                          .port_count = (uint32_t)hexadecimal(fields[PORTS]),
                          .line = end->line };
    end->record = weft_subnet_discover(subnet, record, error);
    return end->record != NULL;
}

static bool read_cable(WeftSubnet *subnet, char **fields, size_t line, GError **error)
{
    WeftCableEnd near = { .line = line }, far = { .line = line };
    if (!read_end(subnet, fields, &near, error) ||
        !read_end(subnet, fields + END_FIELDS, &far, error))
        return false;
    if (*fields[LANE_SPEED])
        near.speed = weft_subnet_speed(subnet, fields[WIDTH], fields[LANE_SPEED], line);
    if (!weft_record_end(near.record, near.identity.port_number))
        weft_subnet_report_port(
            subnet, near.record, near.identity.port_number,
            (WeftPortStatus){ .state = fields[STATE], .physical_state = "LinkUp" });
    return weft_subnet_add_cable_once(subnet, near, far, error);
}

static bool read_cables(WeftSubnet *subnet, size_t *listed, GError **error)
{
    g_autoptr(GRegex) cable = g_regex_new(CABLE, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) like_a_cable =
        g_regex_new(LIKE_A_CABLE, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (WeftLines lines = weft_lines(subnet->text); weft_lines_next(&lines);) {
        g_autofree char *line = g_strndup(lines.start, MIN(lines.length, LONGEST_LINE));
        g_autoptr(GMatchInfo) match = NULL;
        if (*line == '#' || !g_regex_match(like_a_cable, line, 0, NULL))
            continue;
        if (!g_regex_match(cable, line, 0, &match))
            return weft_refuse_line(
                error, subnet->text, lines.number,
                "this line is cut short, wrapped or edited; copy the file again");
        g_auto(GStrv) fields = g_match_info_fetch_all(match);
        if (!read_cable(subnet, fields + 1, lines.number, error))
            return false;
        ++*listed;
    }
    return true;
}

static WeftFabric *read_lst(const WeftText *text, WeftNameMap *names, GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(text);
    subnet->names = names;
    size_t listed = 0;
    if (!read_cables(subnet, &listed, error) || !weft_subnet_join(subnet, error))
        return NULL;
    WeftFabric *fabric = weft_subnet_build(subnet, error);
    size_t cables = subnet->ends->len / 2;
    if (fabric && listed > cables && listed < 2 * cables)
        weft_add_warning(fabric, "discovery-errors", WEFT_NONE,
                         "%zu of the %zu cables are listed from one end only, so the file may be "
                         "truncated and lack others",
                         2 * cables - listed, cables);
    return fabric;
}

const WeftFormat weft_lst_format = {
    .name = "subnet.lst",
    .summary = "the list of links that OpenSM and ibdiagnet write",
    .signature = "^\\h*\\{\\h*(?:SW|CA|RT)\\S*\\h+Ports:",
    .read = read_lst,
};
