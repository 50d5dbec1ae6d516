/* A group is some nodes and the switches that serve them. Groups fill the racks in the order of
 * their switches, and the racks snake along the rows, so that neighbours in number stand together.
 * Switches without hosts have racks of their own, in the middle of the floor. */
#include "design/racks.h"

#include "fabric/inventory.h"
#include "fabric/names.h"

#include <math.h>

#define METRES_A_UNIT 0.04445

enum {
    SHORTEST_AUTOMATIC_ROW = 10,
};

const WeftSetting weft_rack_settings[] = {
    { "rack.units", WEFT_SETTING_COUNT, "42", 1, 1000, .help = "height of a rack, in rack units" },
    { "rack.node_units", WEFT_SETTING_COUNT, "1", 1, 1000,
      .help = "rack units that a node takes, with all its hosts" },
    { "rack.switch_units", WEFT_SETTING_COUNT, "1", 1, 1000,
      .help = "rack units that a switch takes" },
    { "rack.per_row", WEFT_SETTING_COUNT, "auto", 1, 1e6,
      .help = "racks in a row; auto: 10, or more to keep the floor square" },
    { "rack.width_m", WEFT_SETTING_REAL, "0.6", 0.1, 100,
      .help = "metres from a rack to the next in its row" },
    { "rack.row_pitch_m", WEFT_SETTING_REAL, "2.4", 0.1, 100,
      .help = "metres from a row to the next, aisle included" },
    { "rack.slack_m", WEFT_SETTING_REAL, "0.5", 0, 100,
      .help = "metres added to each cable for bends and service" },
    { "rack.copper_reach_m", WEFT_SETTING_REAL, "3", 0, 1000,
      .help = "longest copper cable, in metres; longer ones are optical" },
    { "rack.delay_per_m", WEFT_SETTING_TIME, "5ns", 2, 1e6,
      .help = "time of flight along a metre of cable" },
    { "rack.delays", WEFT_SETTING_FLAG, "false",
      .help = "whether each simulated link takes the delay of its cable's length" },
    { 0 },
};

typedef struct {
    uint32_t rack;
    uint32_t unit; /* the lowest that the device takes, from 0 */
} Place;

struct WeftFloorPlan {
    const WeftFabric *fabric;
    Place *places; /* of each device */
    uint32_t rack_count, racks_a_row;
    uint32_t rack_units, node_units, switch_units;
    double width_m, row_pitch_m, slack_m, copper_reach_m;
    WeftTime ps_a_metre;
};

/* The device that stands for a host's node: the first of its hosts. */
static uint32_t node_device(const WeftFabric *fabric, uint32_t device)
{
    if (!fabric->inventory)
        return device - weft_host_rail(fabric, device - fabric->switch_count);
    const GArray *hosts = g_hash_table_lookup(fabric->inventory->hosts_by_node,
                                              fabric->inventory->devices[device].node);
    return fabric->switch_count + g_array_index(hosts, uint32_t, 0);
}

static uint32_t switch_of(const WeftFabric *fabric, uint32_t host_device)
{
    return weft_host_switch(fabric, host_device - fabric->switch_count);
}

/* Lists of devices, each kept under the switch that leads its group. */
typedef struct {
    uint32_t *first, *next;
} Groups;

static void join_group(Groups *groups, uint32_t leader, uint32_t device)
{
    groups->next[device] = groups->first[leader];
    groups->first[leader] = device;
}

/* A node goes with the switch of its first host. The leaves of its other rails follow it there. */
static void form_groups(const WeftFabric *fabric, Groups *groups, uint32_t *leader_of)
{
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        groups->first[device] = leader_of[device] = WEFT_NONE;
    for (uint32_t device = weft_device_count(fabric); device-- > fabric->switch_count;) {
        uint32_t leaf = switch_of(fabric, device), node = node_device(fabric, device);
        if (node == device)
            join_group(groups, leaf, device);
        if (leader_of[leaf] != leaf)
            leader_of[leaf] = switch_of(fabric, node);
    }
    for (uint32_t device = fabric->switch_count; device-- > 0;)
        if (leader_of[device] != WEFT_NONE)
            join_group(groups, leader_of[device], device);
}

static void start_rack_unless_fits(const WeftFloorPlan *plan, Place *vacant, uint64_t units)
{
    if (vacant->unit > 0 && vacant->unit + units > plan->rack_units)
        *vacant = (Place){ .rack = vacant->rack + 1 };
}

static uint32_t units_of(const WeftFloorPlan *plan, uint32_t device)
{
    return weft_is_switch(plan->fabric, device) ? plan->switch_units : plan->node_units;
}

static void mount(WeftFloorPlan *plan, Place *vacant, uint32_t device)
{
    start_rack_unless_fits(plan, vacant, units_of(plan, device));
    plan->places[device] = *vacant;
    vacant->unit += units_of(plan, device);
}

/* A group's list has its switches first. They go halfway up its nodes, for the shortest cables. */
static void mount_group(WeftFloorPlan *plan, Place *vacant, const uint32_t *next, uint32_t first)
{
    uint64_t units = 0;
    uint32_t node = WEFT_NONE, node_count = 0;
    for (uint32_t device = first; device != WEFT_NONE; device = next[device]) {
        units += units_of(plan, device);
        if (!weft_is_switch(plan->fabric, device) && node_count++ == 0)
            node = device;
    }
    start_rack_unless_fits(plan, vacant, units);
    for (uint32_t i = 0; i < node_count / 2; i++, node = next[node])
        mount(plan, vacant, node);
    for (uint32_t device = first; weft_is_switch(plan->fabric, device); device = next[device])
        mount(plan, vacant, device);
    for (; node != WEFT_NONE; node = next[node])
        mount(plan, vacant, node);
}

/* Returns how many racks hold nodes. Those of the upper switches are numbered after them. */
static uint32_t fill_racks(WeftFloorPlan *plan)
{
    const WeftFabric *fabric = plan->fabric;
    g_autofree uint32_t *first = g_new0(uint32_t, fabric->switch_count);
    g_autofree uint32_t *next = g_new0(uint32_t, weft_device_count(fabric));
    g_autofree uint32_t *leader_of = g_new0(uint32_t, fabric->switch_count);
    form_groups(fabric, &(Groups){ first, next }, leader_of);

    Place vacant = { 0 };
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        if (leader_of[device] == device)
            mount_group(plan, &vacant, next, first[device]);
    for (uint32_t device = fabric->switch_count; device < weft_device_count(fabric); device++)
        plan->places[device] = plan->places[node_device(fabric, device)];

    uint32_t node_racks = vacant.rack + 1;
    vacant.unit = plan->rack_units;
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        if (leader_of[device] == WEFT_NONE)
            mount(plan, &vacant, device);
    plan->rack_count = vacant.rack + 1;
    return node_racks;
}

static void centre_upper_racks(WeftFloorPlan *plan, uint32_t node_racks)
{
    uint32_t upper_racks = plan->rack_count - node_racks;
    uint32_t middle_row = (plan->rack_count - 1) / plan->racks_a_row / 2;
    uint32_t middle = middle_row * plan->racks_a_row + MIN(plan->racks_a_row, plan->rack_count) / 2;
    uint32_t first_upper = MIN(middle - MIN(middle, upper_racks / 2), node_racks);
    for (uint32_t device = 0; device < weft_device_count(plan->fabric); device++) {
        uint32_t *rack = &plan->places[device].rack;
        if (*rack >= node_racks)
            *rack -= node_racks - first_upper;
        else if (*rack >= first_upper)
            *rack += upper_racks;
    }
}

static uint32_t choose_row_length(const WeftFloorPlan *plan, const WeftSettings *settings)
{
    if (!weft_settings_is_auto(settings, "rack.per_row"))
        return (uint32_t)weft_settings_count(settings, "rack.per_row");
    double square = ceil(sqrt(plan->rack_count * plan->row_pitch_m / plan->width_m));
    return (uint32_t)fmax(square, SHORTEST_AUTOMATIC_ROW);
}

static bool check_fits(const WeftSettings *settings, const char *key, GError **error)
{
    return weft_settings_count(settings, key) <= weft_settings_count(settings, "rack.units") ||
           weft_refuse(error, "%s: %s units do not fit a rack of %s; lower it, or raise rack.units",
                       key, weft_settings_text(settings, key),
                       weft_settings_text(settings, "rack.units"));
}

WeftFloorPlan *weft_floor_plan_new(const WeftFabric *fabric, const WeftSettings *settings,
                                   GError **error)
{
    if (!check_fits(settings, "rack.node_units", error) ||
        !check_fits(settings, "rack.switch_units", error))
        return NULL;
    WeftFloorPlan *plan = g_new(WeftFloorPlan, 1);
    *plan = (WeftFloorPlan){
        .fabric = fabric,
        .places = g_new0(Place, weft_device_count(fabric)),
        .rack_units = (uint32_t)weft_settings_count(settings, "rack.units"),
        .node_units = (uint32_t)weft_settings_count(settings, "rack.node_units"),
        .switch_units = (uint32_t)weft_settings_count(settings, "rack.switch_units"),
        .width_m = weft_settings_real(settings, "rack.width_m"),
        .row_pitch_m = weft_settings_real(settings, "rack.row_pitch_m"),
        .slack_m = weft_settings_real(settings, "rack.slack_m"),
        .copper_reach_m = weft_settings_real(settings, "rack.copper_reach_m"),
        .ps_a_metre = weft_settings_time_ps(settings, "rack.delay_per_m"),
    };
    uint32_t node_racks = fill_racks(plan);
    plan->racks_a_row = choose_row_length(plan, settings);
    centre_upper_racks(plan, node_racks);
    return plan;
}

void weft_floor_plan_free(WeftFloorPlan *plan)
{
    g_free(plan->places);
    g_free(plan);
}

static uint32_t row_of(const WeftFloorPlan *plan, Place place)
{
    return place.rack / plan->racks_a_row;
}

static uint32_t column_of(const WeftFloorPlan *plan, Place place)
{
    uint32_t along = place.rack % plan->racks_a_row;
    return row_of(plan, place) % 2 ? plan->racks_a_row - 1 - along : along;
}

WeftLabel weft_floor_plan_rack(const WeftFloorPlan *plan, uint32_t device)
{
    return weft_label("row%u-rack%02u", row_of(plan, plan->places[device]) + 1,
                      column_of(plan, plan->places[device]) + 1);
}

uint32_t weft_floor_plan_unit(const WeftFloorPlan *plan, uint32_t device)
{
    return plan->places[device].unit + 1;
}

/* Between racks, a cable climbs to a tray on top of them, and runs along and across the rows. */
static double route_m(const WeftFloorPlan *plan, Place a, Place b)
{
    if (a.rack == b.rack)
        return fabs((double)a.unit - b.unit) * METRES_A_UNIT;
    return (2 * plan->rack_units - a.unit - b.unit) * METRES_A_UNIT +
           fabs((double)column_of(plan, a) - column_of(plan, b)) * plan->width_m +
           fabs((double)row_of(plan, a) - row_of(plan, b)) * plan->row_pitch_m;
}

static double stock_length_m(double needed_m)
{
    static const double stock_m[] = { 0.5, 1, 1.5, 2, 2.5, 3, 5, 7, 10, 15, 20, 30 };
    const double step_beyond_m = 10;
    for (size_t i = 0; i < G_N_ELEMENTS(stock_m); i++)
        if (needed_m <= stock_m[i])
            return stock_m[i];
    return ceil(needed_m / step_beyond_m) * step_beyond_m;
}

WeftCableRun weft_floor_plan_cable(const WeftFloorPlan *plan, uint32_t port)
{
    Place near = plan->places[plan->fabric->ports[port].device];
    Place far = plan->places[weft_neighbour(plan->fabric, port)];
    double length_m = stock_length_m(route_m(plan, near, far) + plan->slack_m);
    return (WeftCableRun){ .length_m = length_m,
                           .is_optical = length_m > plan->copper_reach_m,
                           .delay_ps = llround(length_m * (double)plan->ps_a_metre) };
}
