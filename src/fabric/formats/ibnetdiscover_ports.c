/* The output of ibnetdiscover -p. */
#include "fabric/formats/format.h"
#include "fabric/formats/port_list.h"

#define PORT "(SW|CA|RT)\\h+(\\d{1,5})\\h+([1-9]\\d{0,3})\\h+0x([0-9a-f]{16})\\h+"
#define RATE "(\\S+)\\h+(\\S+)\\h+"

static WeftPortRow near_end(char **fields, char *description)
{
    char type = g_ascii_toupper(*fields[1]);
    WeftRecordKind endpoint = type == 'R' ? WEFT_RECORD_ROUTER : WEFT_RECORD_ADAPTER;
    return (WeftPortRow){ .kind = type == 'S' ? WEFT_RECORD_SWITCH : endpoint,
                          .near = weft_listed_port(fields[4], fields[2], fields[3], description) };
}

/* Fields: type, LID, port, GUID; width, speed; the far type, LID, port, GUID; both descriptions. */
static bool read_cabled_port(WeftPortList *list, char **fields)
{
    g_autofree char *rate = g_strconcat(fields[5], fields[6], NULL);
    WeftPortRow row = near_end(fields, fields[11]);
    row.far = weft_listed_port(fields[10], fields[8], fields[9], fields[12]);
    row.rate = rate;
    return weft_port_list_add(list, row);
}

/* Its rate means nothing. */
static bool read_uncabled_port(WeftPortList *list, char **fields)
{
    return weft_port_list_add(list, near_end(fields, fields[7]));
}

static const WeftPortLineKind line_kinds[] = {
    { PORT RATE "-\\h+" PORT "\\(\\h*'(.*?)'\\h+-\\h+'(.*)'\\h*\\)$", read_cabled_port },
    { PORT RATE "'(.*)'$", read_uncabled_port },
    { "(SW|CA|RT)\\h+\\d|.*\\d\\h+0x[0-9a-f]{16}\\h+\\d+x\\h", NULL },
};

static WeftFabric *read_ports(const WeftText *text, WeftNameMap *names, GError **error)
{
    return weft_port_list_read(text, names, line_kinds, G_N_ELEMENTS(line_kinds),
                               "ibnetdiscover -p", error);
}

const WeftFormat weft_ibnetdiscover_ports_format = {
    .name = "ibnetdiscover -p",
    .summary = "a line for each port",
    .signature = "^\\h*(?:(SW|CA|RT)\\h+\\d+\\h+\\d+\\h+0x|DR path .* -> new )",
    .read = read_ports,
};
