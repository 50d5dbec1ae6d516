#include "report/machines/machine.h"

static const WeftField measures[] = {
    { "sequence NAKs", "transport.sequence_naks", WEFT_SHOW_RARE },
    { "RNR NAKs", "transport.rnr_naks", WEFT_SHOW_RARE },
    { "ACK timeouts", "transport.timeouts", WEFT_SHOW_RARE },
    { "discarded by adapters", "transport.discarded", WEFT_SHOW_RARE },
    { "marked with FECN", "link.fecn_marked", WEFT_SHOW_RARE },
    { "BECNs received", "transport.becns", WEFT_SHOW_RARE },
    { "packets captured", "capture.packets", WEFT_SHOW_PLAIN },
    { "  later ones omitted", "capture.omitted", WEFT_SHOW_RARE },
    { "subnet brought up in", "management.bring_up.duration_ns", WEFT_SHOW_NS },
    { "  requests sent", "management.bring_up.requests", WEFT_SHOW_PLAIN },
    { 0 },
};

static int count_at(json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static void write_recovery(GString *out, json_t *recovery)
{
    if (json_is_null(json_object_get(recovery, "duration_ns")))
        weft_write_line(out, "The subnet manager has not recovered from the fault at %s.",
                        weft_show_at(recovery, "start_ns", WEFT_SHOW_NS).text);
    else
        weft_write_line(out, "The subnet manager recovered from the fault at %s in %s, with %s.",
                        weft_show_at(recovery, "start_ns", WEFT_SHOW_NS).text,
                        weft_show_at(recovery, "duration_ns", WEFT_SHOW_NS).text,
                        weft_text_at(recovery, "algorithm"));
}

static void write_answer(GString *out, json_t *answer)
{
    const char *name = weft_text_at(answer, json_object_get(answer, "port") ? "port" : "device");
    if (json_object_get(answer, "text")) {
        weft_write_line(out, "# %s", name);
        g_string_append(out, weft_text_at(answer, "text"));
    } else if (json_object_get(answer, "chassis")) {
        weft_write_line(out, "%s is in chassis %s, with %d of %d ports up.", name,
                        weft_text_at(answer, "chassis"), count_at(answer, "ports_up"),
                        count_at(answer, "ports"));
    } else {
        weft_write_line(out, "%s had given no answer when the run ended.", name);
    }
}

static void write_router(GString *out, json_t *router)
{
    weft_write_line(out, "Packets forwarded by the router %s: %s.", weft_text_at(router, "name"),
                    weft_show_at(router, "forwarded_packets", WEFT_SHOW_PLAIN).text);
}

static void add_port_errors(WeftColumns *table, json_t *port)
{
    const char *counter;
    json_t *value;
    json_object_foreach (port, counter, value) {
        if (!json_is_integer(value))
            continue;
        weft_columns_start_row(table);
        weft_columns_add(table, "%s", weft_text_at(port, "port"));
        weft_columns_add(table, "%s", counter);
        weft_columns_add_value(table, value, WEFT_SHOW_PLAIN);
    }
}

static void write_port_errors(GString *out, json_t *infiniband)
{
    static const int most_ports = 10;
    int count = count_at(infiniband, "ports_with_errors_count");
    if (count == 0)
        return;
    g_autoptr(WeftColumns) table = weft_columns_new(2);
    weft_columns_start_row(table);
    weft_columns_add(table, "ports with errors");
    weft_columns_add(table, "counter");
    weft_columns_add(table, "value");
    for (int i = 0; i < MIN(count, most_ports); i++)
        add_port_errors(
            table, json_array_get(json_object_get(infiniband, "ports_with_errors"), (size_t)i));
    weft_columns_write_apart(table, out);
    if (count > most_ports)
        weft_write_line(out, "and %d more; see --json", count - most_ports);
}

static void write_each(GString *out, json_t *list, void (*write)(GString *out, json_t *item))
{
    if (json_array_size(list) > 0)
        g_string_append_c(out, '\n');
    for (size_t i = 0; i < json_array_size(list); i++)
        write(out, json_array_get(list, i));
}

static void write_management(GString *out, json_t *infiniband)
{
    json_t *management = json_object_get(infiniband, "management");
    write_port_errors(out, infiniband);
    write_each(out, json_object_get(infiniband, "routers"), write_router);
    write_each(out, json_object_get(management, "recoveries"), write_recovery);
    write_each(out, json_object_get(management, "queries"), write_answer);
    write_each(out, json_object_get(management, "perfquery"), write_answer);
}

const WeftMachineReport weft_infiniband_report = { .name = "infiniband",
                                                   .measures = measures,
                                                   .write = write_management };
