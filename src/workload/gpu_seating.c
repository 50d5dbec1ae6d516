#include "workload/gpu_seating.h"

#include "fabric/adapters.h"
#include "fabric/domains.h"
#include "fabric/inventory.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"

#include <math.h>

typedef struct {
    const bool *is_listed, *is_cut_off; /* by host; the second may be NULL */
    const uint32_t *domains;
    bool has_node_links;
    GArray *seats;
} Seating;

static uint32_t host_on(const GArray *rails, uint32_t rail)
{
    return g_array_index(rails, uint32_t, rail);
}

static bool works(const Seating *seating, uint32_t host)
{
    return host != WEFT_NONE && seating->is_listed[host] &&
           !(seating->is_cut_off && seating->is_cut_off[host]);
}

/* An adapter that is absent can be asked for only with all the rest of its node. */
static bool is_asked_for(const Seating *seating, const GArray *rails, uint32_t own)
{
    if (own != WEFT_NONE)
        return seating->is_listed[own];
    for (uint32_t rail = 0; rail < rails->len; rail++)
        if (host_on(rails, rail) != WEFT_NONE && !seating->is_listed[host_on(rails, rail)])
            return false;
    return true;
}

/* `position` counts in rails. WEFT_NONE if no adapter works. */
static uint32_t nearest_working(const Seating *seating, const GArray *rails, double position)
{
    uint32_t nearest = WEFT_NONE;
    double least = INFINITY;
    for (uint32_t rail = 0; rail < rails->len; rail++) {
        double distance = fabs(rail + 0.5 - position);
        if (distance < least && works(seating, host_on(rails, rail))) {
            least = distance;
            nearest = host_on(rails, rail);
        }
    }
    return nearest;
}

static void seat_node(const Seating *seating, uint32_t node, const GArray *rails, uint32_t gpus)
{
    WeftSeat last = { .host = WEFT_NONE };
    for (uint32_t gpu = 0; gpu < gpus; gpu++) {
        uint32_t own = host_on(rails, gpu * rails->len / gpus), host = own;
        if (!is_asked_for(seating, rails, own))
            continue;
        if (!works(seating, own))
            host = nearest_working(seating, rails, (gpu + 0.5) * rails->len / gpus);
        if (host == WEFT_NONE)
            continue;
        last = (WeftSeat){ .host = host,
                           .node = node,
                           .domain = seating->domains[host],
                           .place = gpu,
                           .slot = host == last.host && seating->has_node_links ? last.slot + 1 : 0,
                           .borrows = host != own };
        g_array_append_val(seating->seats, last);
    }
}

/* Where nobody has chosen the nodes, servers of storage and management get no GPUs. */
static bool is_compute_node(const WeftFabric *fabric, const WeftAdapters *adapters, uint32_t node)
{
    const GArray *rails = adapters->rails->pdata[node];
    return 2 * rails->len > adapters->commonest_rail_count &&
           g_str_equal(weft_host_class(fabric, node), WEFT_CLASS_COMPUTE);
}

GArray *weft_seat_gpus(const WeftHostPool *pool, const WeftSettings *settings, const GArray *hosts)
{
    const WeftFabric *fabric = pool->fabric;
    g_auto(WeftAdapters) adapters = weft_find_adapters(fabric);
    g_autofree uint32_t *domains = weft_host_domains(fabric, settings);
    g_autofree bool *is_listed = g_new0(bool, fabric->host_count);
    g_autofree bool *is_seated = g_new0(bool, fabric->host_count);
    for (guint i = 0; i < hosts->len; i++)
        is_listed[g_array_index(hosts, uint32_t, i)] = true;
    Seating seating = { is_listed, pool->is_cut_off, domains,
                        !weft_settings_is_auto(settings, "node.rate"),
                        g_array_new(false, false, sizeof(WeftSeat)) };
    uint32_t gpus = weft_node_gpus(settings);
    bool takes_any = !gpus || !weft_settings_is_initial(settings, "traffic.hosts");
    for (guint i = 0; i < hosts->len; i++) {
        uint32_t node = weft_first_host_of_node(fabric, g_array_index(hosts, uint32_t, i));
        const GArray *rails = adapters.rails->pdata[node];
        if (!is_seated[node] && (takes_any || is_compute_node(fabric, &adapters, node)))
            seat_node(&seating, node, rails, gpus ? gpus : rails->len);
        is_seated[node] = true;
    }
    return seating.seats;
}
