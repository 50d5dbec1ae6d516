#include "analysis/infiniband_tables.h"

#include "analysis/path.h"
#include "base/findings.h"
#include "base/memory.h"
#include "config/chosen.h"
#include "fabric/formats/format.h"
#include "fabric/inventory.h"
#include "fabric/names.h"
#include "machines/infiniband/link/opensm_conf.h"
#include "routing/analysis/check.h"

#include <inttypes.h>

/* Tables are those of one subnet's own switches, whatever a machine would build around them. */
static WeftTestbed *prepare_for_tables(const WeftSubject *subject, const char *if_auto,
                                       GError **error)
{
    g_autoptr(WeftSettings) settings = weft_settings_copy(subject->settings);
    const WeftMachine *machine = weft_machine_choose(settings);
    if (machine->route && !machine->native_formats) {
        weft_refuse(error, "model=%s has no forwarding tables; --path A B shows one of its paths",
                    machine->name);
        return NULL;
    }
    weft_settings_keep_stored(settings);
    weft_settings_set(settings, "model", "generic", NULL);
    if (if_auto)
        weft_settings_resolve(settings, "routing.algorithm", if_auto);
    g_autoptr(WeftTestbed) testbed = weft_testbed_new_idle(subject->fabric, settings, error);
    if (!testbed || !weft_testbed_routed(testbed).routing->given)
        return g_steal_pointer(&testbed);
    weft_refuse(error, "routing.tables already holds the tables; add --path A B to follow them, "
                       "or leave it out to compute new ones");
    return NULL;
}

static void warn_of_risks(const WeftRouting *routing, json_t *warnings)
{
    if (routing->lane_count > 1) {
        weft_add_finding(warnings, "needs-service-levels",
                         "these routes are safe only on %u service levels, which tables do not "
                         "hold and OpenSM's file engine does not set; --service-levels FILE "
                         "writes them",
                         routing->lane_count);
    } else if (!routing->is_deadlock_free) {
        g_auto(WeftRouteCheck) check = weft_check_routes(routing, NULL);
        if (check.cycle)
            weft_add_finding(warnings, WEFT_CAN_DEADLOCK,
                             "these tables can deadlock; weft check names the cycle");
    }
}

/* Only ibnetdiscover's own format states the LMC. In the others it shows in the hosts' LIDs, which
 * are multiples of its power of two, with no switch's between. */
static uint32_t lmc_shown_by_lids(const WeftFabric *fabric)
{
    const uint32_t most_lmc = 7;
    if (!fabric->inventory ||
        g_strcmp0(fabric->inventory->format, weft_ibnetdiscover_format.name) == 0)
        return 0;
    const WeftIdentity *devices = fabric->inventory->devices;
    uint32_t lmc = most_lmc;
    g_autofree uint16_t *host_below = g_new0(uint16_t, UINT16_MAX + 1); /* or at each LID */
    uint32_t addressed = 0;
    for (uint32_t device = fabric->switch_count; device < weft_device_count(fabric); device++) {
        uint16_t lid = devices[device].lid;
        if (lid == 0 || lid == UINT16_MAX)
            continue;
        lmc = MIN(lmc, (uint32_t)__builtin_ctz(lid));
        host_below[lid] = lid;
        addressed++;
    }
    for (uint32_t lid = 1; lid <= UINT16_MAX; lid++)
        host_below[lid] = MAX(host_below[lid], host_below[lid - 1]);
    for (uint32_t device = 0; device < fabric->switch_count; device++) {
        uint32_t lid = devices[device].lid, gap = lid - host_below[lid];
        if (host_below[lid])
            lmc = MIN(lmc, g_bit_storage(gap) - 1);
    }
    return addressed > 1 ? lmc : 0;
}

static uint32_t choose_lmc(const WeftSubject *subject, json_t *warnings)
{
    g_autoptr(WeftSettings) settings = weft_settings_copy(subject->settings);
    uint32_t shown = lmc_shown_by_lids(subject->fabric);
    weft_settings_suggest(settings, "infiniband.lmc", weft_label("%u", shown).text);
    weft_ib_suggest_opensm_lmc(settings);
    uint32_t lmc = (uint32_t)weft_settings_count(settings, "infiniband.lmc");
    if (shown && lmc == shown && weft_settings_is_initial(subject->settings, "infiniband.lmc"))
        weft_add_finding(warnings, "lmc-inferred",
                         "the dump does not state the LMC, but its LIDs show %u, so each host has "
                         "%u entries; if it is another, set infiniband.lmc",
                         lmc, 1u << lmc);
    return lmc;
}

static WeftRoutedFabric *route_with(const WeftSubject *subject, const char *if_auto, GError **error)
{
    g_autoptr(WeftRoutedFabric) routed = g_new0(WeftRoutedFabric, 1);
    routed->testbed = prepare_for_tables(subject, if_auto, error);
    if (!routed->testbed)
        return NULL;
    routed->document = weft_routes_document(routed->testbed);
    json_t *warnings = json_object_get(routed->document, "warnings");
    routed->dump = weft_table_dump_new(weft_testbed_routed(routed->testbed).routing,
                                       choose_lmc(subject, warnings), error);
    if (!routed->dump)
        return NULL;
    warn_of_risks(weft_testbed_routed(routed->testbed).routing, warnings);
    return g_steal_pointer(&routed);
}

/* Under auto, a generated fabric has its own routing if tables can hold that, and any other updn.
 */
WeftRoutedFabric *weft_route_fabric(const WeftSubject *subject, GError **error)
{
    g_auto(GStrv) engines = weft_ib_opensm_engines(subject->settings);
    for (char **engine = engines; *engine; engine++) {
        WeftRoutedFabric *configured = route_with(subject, *engine, NULL);
        if (configured)
            return configured;
    }
    WeftRoutedFabric *own = subject->fabric->shape != WEFT_SHAPE_IRREGULAR &&
                                    weft_settings_is_auto(subject->settings, "routing.algorithm")
                                ? route_with(subject, NULL, NULL)
                                : NULL;
    return own ? own : route_with(subject, "updn", error);
}

void weft_routed_fabric_free(WeftRoutedFabric *routed)
{
    json_decref(routed->document);
    weft_table_dump_free(routed->dump);
    weft_testbed_free(routed->testbed);
    g_free(routed);
}

static json_t *describe_address(const WeftTableDump *dump, uint32_t address, uint32_t lid)
{
    const WeftFabric *fabric = dump->routing->fabric;
    const WeftIdentity *identity = &dump->addresses->identities[address];
    g_autofree char *name = address < weft_device_count(fabric) ? weft_device_name(fabric, address)
                                                                : g_strdup(identity->description);
    return json_pack("{ss si so}", "name", name, "lid", (int)lid, "port_guid",
                     json_sprintf("0x%016" PRIx64, identity->port_guid));
}

bool weft_list_entries(const WeftRoutedFabric *routed, GError **error)
{
    const double bytes_an_entry = 100; /* as a value, and as text */
    const WeftTableDump *dump = routed->dump;
    uint32_t switch_count = dump->routing->fabric->switch_count;
    if (!weft_memory_check(bytes_an_entry * switch_count * dump->top_lid, "the JSON of the tables",
                           error))
        return false;
    json_t *lids = json_array(), *tables = json_array();
    for (uint32_t lid = 1; lid <= dump->top_lid; lid++)
        if (dump->owners[lid] != WEFT_NONE)
            json_array_append_new(lids, describe_address(dump, dump->owners[lid], lid));
    for (uint32_t at = 0; at < switch_count; at++) {
        json_t *table = describe_address(dump, at, dump->lids[at]), *ports = json_array();
        for (uint32_t lid = 0; lid <= dump->top_lid; lid++) {
            uint8_t number = weft_ib_table(dump->tables, at)[lid];
            json_array_append_new(ports,
                                  number == WEFT_IB_NO_PORT ? json_null() : json_integer(number));
        }
        json_object_set_new(table, "ports", ports);
        json_array_append_new(tables, table);
    }
    json_object_set_new(routed->document, "lids", lids);
    json_object_set_new(routed->document, "tables", tables);
    return true;
}
