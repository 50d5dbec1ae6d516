#include "fabric/counters/placement.h"

#include "fabric/inspection/finding.h"
#include "fabric/names.h"
#include "fabric/port_addresses.h"

#include <inttypes.h>

enum {
    LID_COUNT = 1 << 16,
    FIRST_MULTICAST_LID = 0xc000,
    /* Any two subnets share their low LIDs, so a few misfits by LID say more than by GUID. */
    ONE_STRAY_LID_IN = 10,
    ONE_STRAY_GUID_IN = 2,
};

/* An address is a device's number, or past those an attachment's. */
typedef struct {
    const WeftFabric *fabric;
    uint32_t *by_lid;
    GHashTable *by_guid; /* each a GArray of addresses: an adapter has one for each port */
    WeftPortAddresses *addresses;
} Directory;

static void directory_clear(Directory *directory)
{
    g_free(directory->by_lid);
    g_hash_table_unref(directory->by_guid);
    weft_port_addresses_free(directory->addresses);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Directory, directory_clear)

bool weft_states_lids(const WeftFabric *fabric)
{
    for (uint32_t device = 0; fabric->inventory && device < weft_device_count(fabric); device++)
        if (fabric->inventory->devices[device].lid)
            return true;
    return false;
}

static uint32_t simulated_lid(const WeftFabric *fabric, uint32_t device, uint32_t lmc)
{
    return weft_is_switch(fabric, device) ? ((fabric->host_count + 1) << lmc) + device
                                          : (device - fabric->switch_count + 1) << lmc;
}

static void list_lids(Directory *directory, uint32_t lid, uint32_t lmc, uint32_t address)
{
    for (uint32_t at = lid; lid && at < MIN(lid + (1u << MIN(lmc, 7)), FIRST_MULTICAST_LID); at++)
        if (at == lid || directory->by_lid[at] == WEFT_NONE)
            directory->by_lid[at] = address;
}

static void list_guid(Directory *directory, const uint64_t *guid, uint32_t address)
{
    GArray *addresses = g_hash_table_lookup(directory->by_guid, guid);
    if (!addresses) {
        addresses = g_array_new(false, false, sizeof address);
        g_hash_table_insert(directory->by_guid, (void *)guid, addresses);
    }
    g_array_append_val(addresses, address);
}

static const WeftIdentity *stated_identity(const WeftFabric *fabric, uint32_t address)
{
    return address < weft_device_count(fabric) ? &fabric->inventory->devices[address]
                                               : &weft_attachment(fabric, address)->identity;
}

static bool fill_directory(Directory *directory, uint32_t lmc, GError **error)
{
    const WeftFabric *fabric = directory->fabric;
    if (!(directory->addresses = weft_port_addresses_new(fabric, error)))
        return false;
    for (uint32_t lid = 0; lid < LID_COUNT; lid++)
        directory->by_lid[lid] = WEFT_NONE;
    bool has_lids = weft_states_lids(fabric);
    for (uint32_t address = 0; address < directory->addresses->count; address++) {
        const WeftIdentity *identity = &directory->addresses->identities[address];
        list_guid(directory, &identity->guid, address);
        list_guid(directory, &identity->port_guid, address);
        if (has_lids)
            list_lids(directory, stated_identity(fabric, address)->lid,
                      stated_identity(fabric, address)->lmc, address);
        else if (address < weft_device_count(fabric))
            list_lids(directory, simulated_lid(fabric, address, lmc), 0, address);
    }
    return true;
}

static bool is_host(const WeftFabric *fabric, uint32_t address)
{
    return address >= fabric->switch_count && address < weft_device_count(fabric);
}

static uint32_t find_address(const Directory *directory, const WeftReading *reading)
{
    if (!reading->guid)
        return directory->by_lid[reading->lid];
    const WeftFabric *fabric = directory->fabric;
    const GArray *addresses = g_hash_table_lookup(directory->by_guid, &reading->guid);
    for (guint i = 0; addresses && i < addresses->len; i++) {
        uint32_t address = g_array_index(addresses, uint32_t, i);
        if (is_host(fabric, address) &&
            weft_port_number(fabric, fabric->first_port[address]) == reading->port_number)
            return address;
    }
    return addresses ? g_array_index(addresses, uint32_t, 0) : WEFT_NONE;
}

/* WEFT_NONE if the graph has none such. An adapter takes port 0 for the one that was addressed. */
static uint32_t find_port(const WeftFabric *fabric, uint32_t address, uint32_t number)
{
    if (address >= weft_device_count(fabric))
        return WEFT_NONE;
    uint32_t first = fabric->first_port[address];
    if (is_host(fabric, address))
        return number == 0 || number == weft_port_number(fabric, first) ? first : WEFT_NONE;
    return number >= 1 && number <= weft_radix(fabric, address) && number != WEFT_ALL_PORTS
               ? first + number - 1
               : WEFT_NONE;
}

static bool has_counted(const WeftSample *sample, WeftCounterSet counters)
{
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        if (weft_counter_in(counters, counter) && sample->values[counter] > 0)
            return true;
    return false;
}

/* For a reading without a port. The graph leaves out attachments, a switch's own port 0 and, from
 * some formats, idle ports. A sum only repeats its ports. */
static bool is_stray(const WeftFabric *fabric, uint32_t address, const WeftReading *reading)
{
    if (address == WEFT_NONE)
        return true;
    if (address >= weft_device_count(fabric) || reading->port_number == 0 ||
        reading->port_number == WEFT_ALL_PORTS)
        return false;
    return has_counted(&reading->sample, reading->sample.stated) ||
           (is_host(fabric, address) && reading->port_number > 2);
}

typedef struct {
    WeftSample *samples;
    uint32_t count, stray_count;
    const WeftReading *first_stray;
} Placement;

static void place(Placement *placement, const Directory *directory, const WeftReading *reading)
{
    uint32_t address = find_address(directory, reading);
    uint32_t port = find_port(directory->fabric, address, reading->port_number);
    placement->count++;
    if (port == WEFT_NONE) {
        if (is_stray(directory->fabric, address, reading) && placement->stray_count++ == 0)
            placement->first_stray = reading;
        return;
    }
    const WeftSample *own = &reading->sample;
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        if (weft_counter_in(own->stated, counter))
            weft_sample_set(&placement->samples[port], counter, own->values[counter],
                            weft_counter_in(own->wide, counter));
}

static char *describe_strays(const WeftCounterFile *file, const Placement *placement)
{
    const WeftReading *stray = placement->first_stray;
    WeftLabel device = stray->guid ? weft_label("GUID 0x%016" PRIx64, stray->guid)
                                   : weft_label("LID %u", stray->lid);
    return g_strdup_printf("%u of the %u readings in %s fit no port of this fabric, such as that "
                           "of %s port %u on line %zu",
                           placement->stray_count, placement->count, file->name, device.text,
                           stray->port_number, stray->line);
}

static bool judge_strays(const WeftCounterFile *file, const Placement *placement, json_t *warnings,
                         GError **error)
{
    if (placement->stray_count == 0)
        return true;
    g_autofree char *strays = describe_strays(file, placement);
    uint32_t one_in = placement->first_stray->guid ? ONE_STRAY_GUID_IN : ONE_STRAY_LID_IN;
    if (placement->stray_count * one_in > placement->count)
        return weft_refuse(error, "the counters are from another fabric%s: %s",
                           placement->first_stray->guid ? "" : ", or its LIDs have changed",
                           strays);
    weft_finding_advise(
        weft_report_finding(warnings, "counters-unplaced", WEFT_SEVERITY_WARNING, 0, "%s.", strays),
        "Dump the fabric when its counters are read.");
    return true;
}

static bool has_read_port(const WeftFabric *fabric, const WeftSample *samples, uint32_t device)
{
    for (uint32_t port = fabric->first_port[device]; port < fabric->first_port[device + 1]; port++)
        if (samples[port].stated)
            return true;
    return false;
}

static void warn_of_bare_sums(const WeftCounterFile *file, const Directory *directory,
                              const WeftSample *samples, json_t *warnings)
{
    const WeftFabric *fabric = directory->fabric;
    json_t *finding = NULL;
    for (guint i = 0; i < file->readings->len; i++) {
        const WeftReading *reading = &g_array_index(file->readings, WeftReading, i);
        if (reading->port_number != WEFT_ALL_PORTS ||
            !has_counted(&reading->sample, WEFT_ERROR_COUNTERS))
            continue;
        uint32_t device = find_address(directory, reading);
        if (device >= weft_device_count(fabric) || has_read_port(fabric, samples, device))
            continue;
        if (!finding)
            finding = weft_report_finding(warnings, "counters-unplaced", WEFT_SEVERITY_WARNING, 0,
                                          "%s has errors that are only summed over a device's "
                                          "ports, as on line %zu.",
                                          file->name, reading->line);
        weft_finding_add_device(finding, fabric, device);
    }
    if (finding)
        weft_finding_advise(finding, "Read each port, with perfquery -l -a.");
}

/* A simulation's LIDs would put a real machine's counters on the wrong ports. */
static bool check_lids_known(const WeftCounterFile *file, const WeftFabric *fabric, GError **error)
{
    if (file->is_simulated || weft_states_lids(fabric))
        return true;
    for (guint i = 0; i < file->readings->len; i++)
        if (!g_array_index(file->readings, WeftReading, i).guid)
            return weft_refuse(
                error,
                "%s names its ports by LID and this fabric has none, so the counters "
                "are from another fabric; check the dump from ibnetdiscover instead",
                file->name);
    return true;
}

WeftSample *weft_place_readings(const WeftCounterFile *file, const WeftFabric *fabric, uint32_t lmc,
                                json_t *warnings, GError **error)
{
    g_auto(Directory) directory = {
        .fabric = fabric,
        .by_lid = g_new(uint32_t, LID_COUNT),
        .by_guid =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref),
    };
    if (!check_lids_known(file, fabric, error) || !fill_directory(&directory, lmc, error))
        return NULL;
    g_autofree WeftSample *samples = g_new0(WeftSample, fabric->port_count);
    Placement placement = { .samples = samples };
    for (guint i = 0; i < file->readings->len; i++) {
        const WeftReading *reading = &g_array_index(file->readings, WeftReading, i);
        if (reading->sample.stated)
            place(&placement, &directory, reading);
    }
    if (!judge_strays(file, &placement, warnings, error))
        return NULL;
    warn_of_bare_sums(file, &directory, samples, warnings);
    for (uint32_t port = 0; file->omits_zeros && port < fabric->port_count; port++)
        samples[port].stated |= WEFT_ALARM_COUNTERS;
    return g_steal_pointer(&samples);
}
