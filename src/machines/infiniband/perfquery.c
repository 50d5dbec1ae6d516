#include "machines/infiniband/perfquery.h"

#include "fabric/counters/placement.h"
#include "fabric/inventory.h"
#include "fabric/names.h"
#include "machines/infiniband/tables.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_COLUMNS = 32,
};

static void print_name(GString *out, const char *name)
{
    g_string_append_printf(out, "%s:", name);
    for (size_t column = strlen(name); column < NAME_COLUMNS; column++)
        g_string_append_c(out, '.');
}

static void print_select(GString *out, const char *name, int digits)
{
    print_name(out, name);
    g_string_append_printf(out, "0x%0*x\n", digits, 0u);
}

static void print_range(GString *out, const WeftIbCounters *counters, WeftIbCounter first,
                        WeftIbCounter last)
{
    for (WeftIbCounter counter = first; counter <= last; counter++) {
        print_name(out, weft_ib_counter_name(counter));
        g_string_append_printf(out, "%" PRIu64 "\n", counters->values[counter]);
    }
}

static void print_plain(GString *out, WeftIbCounters counters)
{
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        counters.values[counter] = MIN(counters.values[counter], weft_ib_counter_limit(counter));
    print_range(out, &counters, WEFT_IB_SYMBOL_ERROR_COUNTER, WEFT_IB_PORT_RCV_CONSTRAINT_ERRORS);
    print_select(out, "CounterSelect2", 2);
    print_range(out, &counters, WEFT_IB_LOCAL_LINK_INTEGRITY_ERRORS, WEFT_IB_PORT_XMIT_WAIT);
}

static void print_extended(GString *out, const WeftIbCounters *counters)
{
    print_range(out, counters, WEFT_IB_PORT_XMIT_DATA, WEFT_IB_PORT_RCV_PKTS);
    print_range(out, counters, WEFT_IB_PORT_UNICAST_XMIT_PKTS, WEFT_IB_PORT_MULTICAST_RCV_PKTS);
    print_select(out, "CounterSelect2", 8);
    print_range(out, counters, WEFT_IB_SYMBOL_ERROR_COUNTER,
                WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS);
    print_range(out, counters, WEFT_IB_VL15_DROPPED, WEFT_IB_VL15_DROPPED);
    print_range(out, counters, WEFT_IB_PORT_XMIT_WAIT, WEFT_IB_PORT_XMIT_WAIT);
    print_range(out, counters, WEFT_IB_QP1_DROPPED, WEFT_IB_QP1_DROPPED);
}

/* The masks are those of a port that has every counter printed here. */
void weft_ib_print_counters(GString *out, const WeftIbCounters *counters, uint32_t lid,
                            uint32_t port_number, bool is_extended)
{
    g_string_append_printf(out, "# Port %scounters: Lid %u port %u (CapMask: 0x%x%s)\n",
                           is_extended ? "extended " : "", lid, port_number,
                           (unsigned)WEFT_IB_SIMULATED_CAPABILITIES,
                           is_extended ? " CapMask2: 0x0000002" : "");
    print_name(out, "PortSelect");
    g_string_append_printf(out, "%u\n", port_number);
    print_select(out, "CounterSelect", 4);
    if (is_extended)
        print_extended(out, counters);
    else
        print_plain(out, *counters);
}

/* A dump's own, so that the text can be held against the dump. */
static uint32_t printed_lid(const WeftIbPlan *plan, uint32_t device)
{
    return weft_states_lids(plan->fabric) ? plan->fabric->inventory->devices[device].lid
                                          : weft_ib_device_lid(plan, device);
}

json_t *weft_ib_port_counters_to_json(const WeftIbPlan *plan, uint32_t port,
                                      const WeftIbCounters *counters, bool is_extended)
{
    json_t *values = json_object();
    WeftIbCounter end = is_extended ? WEFT_IB_COUNTER_COUNT : WEFT_IB_PORT_XMIT_WAIT + 1;
    for (WeftIbCounter counter = 0; counter < end; counter++)
        json_object_set_new(values, weft_ib_counter_name(counter),
                            json_integer((json_int_t)MIN(
                                counters->values[counter],
                                is_extended ? INT64_MAX : weft_ib_counter_limit(counter))));
    g_autoptr(GString) text = g_string_new(NULL);
    weft_ib_print_counters(text, counters, printed_lid(plan, plan->fabric->ports[port].device),
                           weft_port_number(plan->fabric, port), is_extended);
    g_autofree char *name = weft_port_name(plan->fabric, port);
    return json_pack("{s:s, s:o, s:s}", "port", name, "counters", values, "text", text->str);
}
