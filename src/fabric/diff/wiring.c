#include "fabric/diff/wiring.h"

#include "fabric/formats/format.h"
#include "fabric/inventory.h"
#include "fabric/names.h"

#include <string.h>

#define CHIP_NAME "^([^/]+)(/[lsm])0*(\\d*)(?|/u1()|(/u\\d+)|())$"

enum {
    GUID_DIGITS = 16,
};

static const char *keep(WeftWiring *wiring, char *text)
{
    const char *kept = g_string_chunk_insert(wiring->strings, text);
    g_free(text);
    return kept;
}

/* Files without GUIDs of their own often have them in names, as in S-0002c90200417670. */
static uint64_t guid_in(const char *name)
{
    for (const char *word = name; *word; word += strcspn(word, " "), word += *word == ' ') {
        bool has_prefix = (strchr("SHR", word[0]) && word[1] == '-') || !strncmp(word, "0x", 2);
        const char *digits = has_prefix ? word + 2 : word;
        if (strspn(digits, "0123456789abcdefABCDEF") == GUID_DIGITS &&
            strcspn(digits, " ") == GUID_DIGITS)
            return g_ascii_strtoull(digits, NULL, 16);
    }
    return 0;
}

/* A reader tells equal descriptions apart by adding an id, which may differ from file to file. */
static bool is_derived(const WeftIdentity *identity)
{
    if (!identity->description || !g_str_has_prefix(identity->name, identity->description))
        return false;
    const char *added = identity->name + strlen(identity->description);
    return *added == ' ' && !g_str_has_prefix(added, " port ");
}

/* Blades are L01/U1 in a dump, and L1 in many a plan. */
static void mark_chip(WeftWiring *wiring, WeftMarks *marks, const char *name)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!strchr(name, '/') || !g_regex_match(wiring->chip_name, name, 0, &match))
        return;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    marks->box = keep(wiring, g_strdup(parts[1]));
    marks->short_name = keep(wiring, g_strconcat(parts[1], parts[2], parts[3], parts[4], NULL));
}

static WeftMarks marks_of(WeftWiring *wiring, WeftDeviceKind kind, const WeftIdentity *identity)
{
    uint64_t named_guid = guid_in(identity->name);
    WeftMarks marks = { .kind = kind,
                        .label = keep(wiring, g_utf8_make_valid(identity->name, -1)),
                        .guid = identity->guid ? identity->guid : named_guid,
                        .port_guid = kind == WEFT_KIND_SWITCH ? 0 : identity->port_guid,
                        .adapter_port = wiring->states_ports ? identity->port_number : 0 };
    if (!named_guid && !is_derived(identity))
        marks.name = keep(wiring, g_ascii_strdown(identity->name, -1));
    if (kind == WEFT_KIND_HOST && is_derived(identity))
        marks.shared_description = keep(wiring, g_utf8_make_valid(identity->description, -1));
    g_autofree char *short_name = weft_shorten_name(identity->name);
    if (marks.name)
        marks.short_name = keep(wiring, g_ascii_strdown(short_name, -1));
    if (marks.name && kind == WEFT_KIND_SWITCH)
        mark_chip(wiring, &marks, marks.short_name);
    if (identity->node && !guid_in(identity->node))
        marks.node = keep(wiring, g_ascii_strdown(identity->node, -1));
    return marks;
}

static WeftMarks device_marks(WeftWiring *wiring, uint32_t device)
{
    const WeftFabric *fabric = wiring->fabric;
    WeftDeviceKind kind = weft_is_switch(fabric, device) ? WEFT_KIND_SWITCH : WEFT_KIND_HOST;
    if (!fabric->inventory) {
        g_autofree char *name = weft_device_name(fabric, device);
        g_autofree char *node =
            kind == WEFT_KIND_HOST ? weft_host_node(fabric, device - fabric->switch_count) : NULL;
        return marks_of(wiring, kind, &(WeftIdentity){ .name = name, .node = node });
    }
    WeftMarks marks = marks_of(wiring, kind, &fabric->inventory->devices[device]);
    /* An edge list names only its switches. */
    if (kind == WEFT_KIND_HOST && !wiring->states_ports && wiring->states_cable_counts)
        marks.name = marks.node = NULL;
    return marks;
}

static void add_routers(WeftWiring *wiring, const GArray *attachments)
{
    for (guint i = 0; i < attachments->len; i++) {
        const WeftAttachment *router = &g_array_index(attachments, WeftAttachment, i);
        if (router->kind != WEFT_ROUTER)
            continue;
        uint32_t device = wiring->device_count++, port = wiring->port_count++;
        wiring->marks[device] = marks_of(wiring, WEFT_KIND_ROUTER, &router->identity);
        wiring->first_port[device + 1] = port + 1;
        wiring->ports[port] = (WeftPort){ device, router->switch_port, router->link_type };
        wiring->ports[router->switch_port].peer = port;
        wiring->ports[router->switch_port].link_type = router->link_type;
    }
}

static void mark_parallel_ports(WeftWiring *wiring)
{
    g_autofree uint32_t *seen_from = g_new0(uint32_t, wiring->device_count);
    wiring->is_parallel = g_new0(bool, wiring->port_count);
    for (uint32_t port = 0; port < wiring->port_count; port++) {
        uint32_t far = weft_wiring_neighbour(wiring, port), from = wiring->ports[port].device + 1;
        if (far == WEFT_NONE)
            continue;
        wiring->is_parallel[port] = seen_from[far] == from;
        seen_from[far] = from;
    }
}

static bool is_format(const WeftFabric *fabric, const WeftFormat *format)
{
    return fabric->inventory && g_strcmp0(fabric->inventory->format, format->name) == 0;
}

WeftWiring *weft_wiring_new(const WeftFabric *fabric)
{
    fabric = weft_stated_cabling(fabric);
    bool is_slurm =
        is_format(fabric, &weft_slurm_format) || is_format(fabric, &weft_slurm_yaml_format);
    uint32_t devices = weft_device_count(fabric);
    uint32_t room = fabric->inventory ? fabric->inventory->attachments->len : 0;
    WeftWiring *wiring = g_new(WeftWiring, 1);
    *wiring = (WeftWiring){
        .fabric = fabric,
        .switch_count = fabric->switch_count,
        .device_count = devices,
        .port_count = fabric->port_count,
        .first_port = g_new(uint32_t, devices + room + 1),
        .ports = g_new(WeftPort, fabric->port_count + room),
        .marks = g_new(WeftMarks, devices + room),
        .states_ports = !is_slurm && !is_format(fabric, &weft_edge_list_format),
        .states_cable_counts = !is_slurm,
        .chip_name = g_regex_new(CHIP_NAME, G_REGEX_RAW, 0, NULL),
        .strings = g_string_chunk_new(1 << 16),
    };
    memcpy(wiring->first_port, fabric->first_port, (devices + 1) * sizeof *fabric->first_port);
    memcpy(wiring->ports, fabric->ports, fabric->port_count * sizeof *fabric->ports);
    for (uint32_t device = 0; device < devices; device++)
        wiring->marks[device] = device_marks(wiring, device);
    if (fabric->inventory)
        add_routers(wiring, fabric->inventory->attachments);
    mark_parallel_ports(wiring);
    return wiring;
}

void weft_wiring_forget_ports(WeftWiring *wiring)
{
    wiring->states_ports = false;
    for (uint32_t device = 0; device < wiring->device_count; device++)
        wiring->marks[device].adapter_port = 0;
}

void weft_wiring_free(WeftWiring *wiring)
{
    g_free(wiring->first_port);
    g_free(wiring->ports);
    g_free(wiring->is_parallel);
    g_free(wiring->marks);
    g_regex_unref(wiring->chip_name);
    g_string_chunk_free(wiring->strings);
    g_free(wiring);
}

uint32_t weft_wiring_port_number(const WeftWiring *wiring, uint32_t port)
{
    uint32_t device = wiring->ports[port].device;
    return device < wiring->switch_count ? weft_wiring_local_port(wiring, port) + 1
                                         : MAX(wiring->marks[device].adapter_port, 1);
}
