/* Devices, speeds and states as ibdiagnet and OpenSM report them. */
#include "fabric/formats/subnet.h"

WeftRecord *weft_subnet_discover(WeftSubnet *subnet, WeftRecord record, GError **error)
{
    const char *description = record.identity.description;
    if (record.kind == WEFT_RECORD_ADAPTER &&
        g_str_has_suffix(description, WEFT_AGGREGATION_SUFFIX))
        record.kind = WEFT_RECORD_AGGREGATION_NODE;
    g_autofree char *id = weft_record_id(record.kind, record.identity.guid);
    WeftRecord *known = g_hash_table_lookup(subnet->records_by_id, id);
    if (known)
        return known;
    record.id = g_string_chunk_insert(subnet->strings, id);
    record.identity.description = g_strstrip(g_string_chunk_insert(subnet->strings, description));
    if (record.kind != WEFT_RECORD_SWITCH)
        record.identity.lid = 0;
    return weft_subnet_add_record(subnet, record, error);
}

/* The second of the pair that begins with `word`, or else the word itself. */
static const char *translate(const char *const (*pairs)[2], const char *word)
{
    for (; word && (*pairs)[0]; pairs++)
        if (g_ascii_strcasecmp((*pairs)[0], word) == 0)
            return (*pairs)[1];
    return word;
}

WeftLinkSpeed weft_subnet_speed(WeftSubnet *subnet, const char *width, const char *lane,
                                size_t line)
{
    static const char *const lanes[][2] = {
        { "2.5", "SDR" }, { "5", "DDR" },   { "10", "QDR" },  { "14", "FDR" }, { "25", "EDR" },
        { "50", "HDR" },  { "100", "NDR" }, { "200", "XDR" }, { 0 },
    };
    g_autofree char *name = g_strconcat(width, translate(lanes, lane), NULL);
    WeftLinkSpeed speed = { 0 };
    if (*width && weft_parse_link_speed(name, &speed, NULL))
        return speed;
    weft_tally(&subnet->rates_unknown, line);
    return (WeftLinkSpeed){ 0 };
}

void weft_subnet_report_port(WeftSubnet *subnet, const WeftRecord *record, uint32_t port_number,
                             WeftPortStatus status)
{
    static const char *const states[][2] = {
        { "ACT", "Active" },
        { "ARM", "Armed" },
        { "INI", "Initialize" },
        { "DWN", "Down" },
        { "DOWN", "Down" },
        { "LINK UP", "LinkUp" },
        { "POLL", "Polling" },
        { "POLLING", "Polling" },
        { "DISABLE", "Disabled" },
        { "DISABLED", "Disabled" },
        { 0 },
    };
    status.state = g_string_chunk_insert_const(subnet->strings, translate(states, status.state));
    status.physical_state =
        g_string_chunk_insert_const(subnet->strings, translate(states, status.physical_state));
    WeftPortReport report = { record, port_number, status };
    g_array_append_val(subnet->reports, report);
}
