#include "fabric/diff/scope.h"

#include "fabric/inventory.h"

typedef enum {
    TO_HOST,
    BETWEEN_SWITCHES,
    INSIDE_DIRECTOR,
    SORT_COUNT,
} Sort;

static Sort sort_of(const WeftWiring *wiring, uint32_t port)
{
    const WeftMarks *near = &wiring->marks[wiring->ports[port].device];
    const WeftMarks *far = &wiring->marks[weft_wiring_neighbour(wiring, port)];
    if (near->kind != WEFT_KIND_SWITCH || far->kind != WEFT_KIND_SWITCH)
        return TO_HOST;
    bool is_inside = near != far && near->box && g_strcmp0(near->box, far->box) == 0;
    return is_inside ? INSIDE_DIRECTOR : BETWEEN_SWITCHES;
}

static void mark_devices(WeftWiring *other, const WeftWiring *plan, const bool *is_stated)
{
    g_autoptr(GHashTable) boxes = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t device = 0; device < plan->switch_count; device++)
        if (plan->marks[device].box)
            g_hash_table_add(boxes, (char *)plan->marks[device].box);
    for (uint32_t device = 0; device < other->device_count; device++) {
        WeftMarks *marks = &other->marks[device];
        if (marks->kind != WEFT_KIND_SWITCH)
            marks->is_beyond_plan = !is_stated[TO_HOST];
        else
            marks->is_beyond_plan =
                !is_stated[BETWEEN_SWITCHES] || (!is_stated[INSIDE_DIRECTOR] && marks->box &&
                                                 g_hash_table_contains(boxes, marks->box));
    }
}

void weft_keep_to_plan(WeftWiring *other, const WeftWiring *plan, WeftLeftOut *left_out)
{
    if (!plan->fabric->inventory || !plan->fabric->inventory->is_plan)
        return;
    bool is_stated[SORT_COUNT] = { 0 };
    for (uint32_t port = 0; port < plan->port_count; port++)
        if (plan->ports[port].peer != WEFT_NONE)
            is_stated[sort_of(plan, port)] = true;
    uint32_t *counts[] = { &left_out->to_hosts, &left_out->between_switches,
                           &left_out->inside_directors };
    for (uint32_t port = 0; port < other->port_count; port++) {
        uint32_t peer = other->ports[port].peer;
        if (peer == WEFT_NONE || is_stated[sort_of(other, port)])
            continue;
        ++*counts[sort_of(other, port)];
        other->ports[port].peer = other->ports[peer].peer = WEFT_NONE;
    }
    mark_devices(other, plan, is_stated);
}
