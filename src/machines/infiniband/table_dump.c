#include "machines/infiniband/table_dump.h"

#include "fabric/names.h"
#include "routing/service_levels.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_LMC = 7,
    LID_COLUMNS = sizeof "0x0001 " - 1,
};

static uint32_t lid_count(const WeftTableDump *dump, uint32_t address)
{
    return weft_is_switch(dump->routing->fabric, address) ? 1 : 1u << dump->lmc;
}

static bool claim_lids(WeftTableDump *dump, uint32_t address, uint32_t first)
{
    uint32_t count = lid_count(dump, address);
    if (first == 0 || first % count != 0 || first + count - 1 > WEFT_IB_LAST_UNICAST_LID)
        return false;
    for (uint32_t lid = first; lid < first + count; lid++) {
        if (dump->owners[lid] != WEFT_NONE)
            return false;
        dump->owners[lid] = address;
    }
    dump->lids[address] = (uint16_t)first;
    dump->top_lid = MAX(dump->top_lid, first + count - 1);
    return true;
}

static void start_lids(WeftTableDump *dump, uint32_t lmc)
{
    memset(dump->owners, 0xFF, (WEFT_IB_LAST_UNICAST_LID + 1) * sizeof *dump->owners);
    dump->top_lid = 0;
    dump->lmc = lmc;
}

static bool keep_own_lids(WeftTableDump *dump)
{
    for (uint32_t address = 0; address < dump->addresses->count; address++)
        if (!claim_lids(dump, address, dump->addresses->identities[address].lid))
            return false;
    return true;
}

/* Hosts first, then switches, as in a simulation. Attachments follow. */
static bool number_lids(WeftTableDump *dump)
{
    const WeftFabric *fabric = dump->routing->fabric;
    uint32_t devices = weft_device_count(fabric);
    for (uint32_t i = 0; i < dump->addresses->count; i++) {
        uint32_t address = i < devices ? (i + fabric->switch_count) % devices : i;
        uint32_t step = lid_count(dump, address);
        if (!claim_lids(dump, address, (dump->top_lid / step + 1) * step))
            return false;
    }
    return true;
}

static bool assign_lids(WeftTableDump *dump, uint32_t lmc, GError **error)
{
    const WeftFabric *fabric = dump->routing->fabric;
    if (lmc == 0 && fabric->host_count > 0)
        lmc = MIN(dump->addresses->identities[fabric->switch_count].lmc, MOST_LMC);
    start_lids(dump, lmc);
    if (keep_own_lids(dump))
        return true;
    start_lids(dump, lmc);
    return number_lids(dump) ||
           weft_refuse(error, "%u hosts and %u switches need more than the %d LIDs of a subnet",
                       fabric->host_count, fabric->switch_count, WEFT_IB_LAST_UNICAST_LID);
}

/* An aggregation node or a router is reached like its switch. */
static void route_attachment(const WeftTableDump *dump, uint32_t address)
{
    const WeftFabric *fabric = dump->routing->fabric;
    uint32_t port = weft_attachment(fabric, address)->switch_port;
    uint32_t home = fabric->ports[port].device;
    for (uint32_t at = 0; at < fabric->switch_count; at++) {
        uint8_t *table = weft_ib_table(dump->tables, at);
        memset(table + dump->lids[address],
               at == home ? (int)weft_port_number(fabric, port) : table[dump->lids[home]],
               lid_count(dump, address));
    }
}

WeftTableDump *weft_table_dump_new(const WeftRouting *routing, uint32_t lmc, GError **error)
{
    g_autoptr(WeftTableDump) dump = g_new0(WeftTableDump, 1);
    dump->routing = routing;
    dump->addresses = weft_port_addresses_new(routing->fabric, error);
    if (!dump->addresses)
        return NULL;
    dump->lids = g_new(uint16_t, dump->addresses->count);
    dump->owners = g_new(uint32_t, WEFT_IB_LAST_UNICAST_LID + 1);
    if (!assign_lids(dump, lmc, error))
        return NULL;
    WeftIbPlan plan = {
        .fabric = routing->fabric, .lmc = dump->lmc, .lids = dump->lids, .top_lid = dump->top_lid
    };
    /* Service levels pick lanes, never ports, so the tables are the same without them. */
    WeftRouting ports = *routing;
    ports.lane_count = routing->service_levels ? 1 : routing->lane_count;
    dump->tables = weft_ib_tables_compute(&plan, &ports, NULL, error);
    if (!dump->tables)
        return NULL;
    for (uint32_t i = weft_device_count(routing->fabric); i < dump->addresses->count; i++)
        route_attachment(dump, i);
    return g_steal_pointer(&dump);
}

void weft_table_dump_free(WeftTableDump *dump)
{
    if (!dump)
        return;
    weft_port_addresses_free(dump->addresses);
    g_free(dump->lids);
    g_free(dump->owners);
    g_free(dump->tables);
    g_free(dump);
}

static const char *kind_of(const WeftFabric *fabric, uint32_t address)
{
    if (weft_is_switch(fabric, address))
        return "Switch";
    bool is_router = address >= weft_device_count(fabric) &&
                     weft_attachment(fabric, address)->kind == WEFT_ROUTER;
    return is_router ? "Router" : "Channel Adapter";
}

/* A LID's line differs between switches only in its port. By the port GUID, OpenSM moves an entry
 * to whatever LID it gave that port. */
static char **draft_lines(const WeftTableDump *dump)
{
    char **lines = g_new0(char *, dump->top_lid + 2);
    for (uint32_t lid = 0; lid <= dump->top_lid; lid++) {
        uint32_t owner = dump->owners[lid];
        lines[lid] = owner == WEFT_NONE
                         ? g_strdup("")
                         : g_strdup_printf("0x%04x 000 # %s portguid 0x%016" PRIx64 ": '%s'\n", lid,
                                           kind_of(dump->routing->fabric, owner),
                                           dump->addresses->identities[owner].port_guid,
                                           dump->addresses->identities[owner].description);
    }
    return lines;
}

void weft_write_tables(FILE *out, const WeftTableDump *dump)
{
    g_auto(GStrv) lines = draft_lines(dump);
    for (uint32_t at = 0; at < dump->routing->fabric->switch_count && !ferror(out); at++) {
        const WeftIdentity *identity = &dump->addresses->identities[at];
        const uint8_t *table = weft_ib_table(dump->tables, at);
        fprintf(out, "Unicast lids [0-%u] of switch Lid %u guid 0x%016" PRIx64 " ('%s'):\n",
                dump->top_lid, dump->lids[at], identity->guid, identity->description);
        for (uint32_t lid = 1; lid <= dump->top_lid; lid++) {
            if (table[lid] == WEFT_IB_NO_PORT)
                continue;
            char *digits = lines[lid] + LID_COLUMNS;
            digits[0] = (char)('0' + table[lid] / 100);
            digits[1] = (char)('0' + table[lid] / 10 % 10);
            digits[2] = (char)('0' + table[lid] % 10);
            fputs(lines[lid], out);
        }
        fprintf(out, "%u lids dumped\n", dump->top_lid);
    }
}

void weft_write_service_levels(FILE *out, const WeftTableDump *dump)
{
    const WeftFabric *fabric = dump->routing->fabric;
    const WeftServiceLevels *levels = dump->routing->service_levels;
    const WeftIdentity *hosts = dump->addresses->identities + fabric->switch_count;
    for (uint32_t from = 0; from < fabric->host_count && !ferror(out); from++) {
        /* A node's GUID would not tell its ports apart. */
        bool shares_node =
            (from > 0 && hosts[from - 1].guid == hosts[from].guid) ||
            (from + 1 < fabric->host_count && hosts[from + 1].guid == hosts[from].guid);
        for (uint32_t to = 0; to < fabric->host_count; to++)
            for (uint32_t i = 0; from != to && i < 1u << dump->lmc; i++)
                fprintf(out, "0x%016" PRIx64 " %u %u\n",
                        shares_node ? hosts[from].port_guid : hosts[from].guid,
                        dump->lids[fabric->switch_count + to] + i,
                        levels ? *weft_service_level(levels, from, to) : 0);
    }
}
