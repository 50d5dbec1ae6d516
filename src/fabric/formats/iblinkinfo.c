/* The output of iblinkinfo: ports under a heading for each device or, with -l, on their own. */
#include "fabric/formats/format.h"
#include "fabric/formats/port_list.h"

#include <string.h>

#define GUID "0x([0-9a-f]{16})\\h+"
#define LID_AND_PORT "(\\d{1,5})\\h+([1-9]\\d{0,3})"
#define EXTERNAL_PORT "\\h*\\[[\\h\\d]*\\]\\h*"
#define NEAR_END "(?:" GUID "(\".*?\"\\h*)?)?" LID_AND_PORT EXTERNAL_PORT
#define LINK "==\\(\\h*+([^/]*?)\\h*\\b(\\w+)/\\h*(\\w+)\\)(?:\\h*\\(HOQ[^)]*\\))?==>\\h*"
#define FAR_END "(?:" GUID ")?" LID_AND_PORT EXTERNAL_PORT "\"(.*)\"\\h*\\((.*)\\)$"
#define NO_FAR_END "(?:" EXTERNAL_PORT "\"\"\\h*\\(\\h*\\)|\"Port not available\")$"

enum {
    NEAR_GUID = 1,
    NEAR_NAME,
    NEAR_LID,
    NEAR_PORT,
    RATE,
    STATE,
    PHYSICAL_STATE,
    FAR_GUID,
    FAR_LID,
    FAR_PORT,
    FAR_NAME,
    REMARK,
};

/* From "4X 25.78125 Gbps", which is the signalling rate of a lane, to "4xEDR". */
static char *name_rate(const char *rate)
{
    static const struct {
        double lane_gbps;
        const char *name;
    } speeds[] = {
        { 2.5, "SDR" },      { 5, "DDR" },      { 10, "QDR" },     { 14.0625, "FDR" },
        { 25.78125, "EDR" }, { 53.125, "HDR" }, { 106.25, "NDR" }, { 212.5, "XDR" },
    };
    int width_length = (int)strcspn(rate, " \t");
    double lane_gbps = g_ascii_strtod(rate + width_length, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(speeds); i++)
        if (speeds[i].lane_gbps == lane_gbps)
            return g_strdup_printf("%.*s%s", width_length, rate,
                                   strstr(rate, "FDR10") ? "FDR10" : speeds[i].name);
    return g_strdup("");
}

/* Fields: type, a switch's GUID, description. */
static bool read_heading(WeftPortList *list, char **fields)
{
    char type = g_ascii_toupper(*fields[1]);
    WeftRecordKind endpoint = type == 'R' ? WEFT_RECORD_ROUTER : WEFT_RECORD_ADAPTER;
    list->heading = (WeftPortRow){
        .kind = type == 'S' ? WEFT_RECORD_SWITCH : endpoint,
        .near = { .guid = g_ascii_strtoull(fields[2], NULL, 16),
                  .description =
                      g_string_chunk_insert(list->subnet->strings, g_strstrip(fields[3])) },
        .heading_line = list->line,
    };
    return true;
}

static WeftPortRow near_end(const WeftPortList *list, char **fields)
{
    char *name = fields[NEAR_NAME];
    bool stands_alone = *name;
    if (stands_alone)
        *strrchr(name++, '"') = '\0';
    WeftPortRow row = {
        .near = weft_listed_port(fields[NEAR_GUID], fields[NEAR_LID], fields[NEAR_PORT], name),
        .kind = WEFT_RECORD_ADAPTER,
        .lacks_kind = stands_alone,
        .status = { .state = fields[STATE], .physical_state = fields[PHYSICAL_STATE] },
    };
    if (stands_alone)
        return row;
    row.kind = list->heading.kind;
    row.heading_line = list->heading.heading_line;
    row.near.description = list->heading.near.description;
    if (row.kind == WEFT_RECORD_SWITCH)
        row.near.guid = *fields[NEAR_GUID] ? 0 : list->heading.near.guid;
    return row;
}

static bool read_cabled_port(WeftPortList *list, char **fields)
{
    g_autofree char *rate = name_rate(fields[RATE]);
    WeftPortRow row = near_end(list, fields);
    row.far =
        weft_listed_port(fields[FAR_GUID], fields[FAR_LID], fields[FAR_PORT], fields[FAR_NAME]);
    row.rate = rate;
    row.status.could_be = *g_strstrip(fields[REMARK]) ? fields[REMARK] : NULL;
    return weft_port_list_add(list, row);
}

static bool read_uncabled_port(WeftPortList *list, char **fields)
{
    return weft_port_list_add(list, near_end(list, fields));
}

static const WeftPortLineKind line_kinds[] = {
    { NEAR_END LINK FAR_END, read_cabled_port },
    { NEAR_END LINK NO_FAR_END, read_uncabled_port },
    { "(?|(Switch):?\\h+0x([0-9a-f]{16})|(CA|Router):())(.*):$", read_heading },
    { "0x[0-9a-f]|\\d+\\h+\\d+\\[|(Switch|CA|Router):|.*\\]\\h*==\\(", NULL },
};

static WeftFabric *read_iblinkinfo(const WeftText *text, WeftNameMap *names, GError **error)
{
    return weft_port_list_read(text, names, line_kinds, G_N_ELEMENTS(line_kinds), "iblinkinfo",
                               error);
}

const WeftFormat weft_iblinkinfo_format = {
    .name = "iblinkinfo",
    .summary = "what iblinkinfo prints, with or without -l",
    .signature = "\\]\\h*==\\(",
    .read = read_iblinkinfo,
};
