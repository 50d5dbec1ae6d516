#include "network/events/partitioning.h"

#include "fabric/distance.h"
#include "network/events/min_cut.h"

/* Levels of a tree differ in their work, so each level is cut into equal runs of ports by itself. A
 * mesh or torus is all one level, and falls into slabs. */
static void cut_each_level(const WeftFabric *fabric, uint32_t partition_count, uint16_t *owners)
{
    g_autofree uint32_t *levels = weft_switch_levels(fabric);
    g_autofree uint32_t *ports_in_level = g_new0(uint32_t, fabric->switch_count);
    g_autofree uint32_t *ports_placed = g_new0(uint32_t, fabric->switch_count);
    for (uint32_t device = 0; device < fabric->switch_count; device++)
        if (levels[device] != WEFT_NONE)
            ports_in_level[levels[device]] += weft_radix(fabric, device);
    for (uint32_t device = 0; device < fabric->switch_count; device++) {
        uint32_t level = levels[device];
        if (level == WEFT_NONE)
            continue;
        owners[device] =
            (uint16_t)((uint64_t)ports_placed[level] * partition_count / ports_in_level[level]);
        ports_placed[level] += weft_radix(fabric, device);
    }
}

uint16_t *weft_partition_fabric(const WeftFabric *fabric, uint32_t partition_count,
                                const WeftWorld *world)
{
    size_t bytes = (weft_device_count(fabric) * sizeof(uint16_t) / 8 + 1) * 8;
    uint16_t *owners = g_malloc0(bytes);
    if (partition_count == 1)
        return owners;
    if (weft_world_rank(world) == 0) {
        /* METIS seeds rand() and sets signal handlers, which a library may not do unasked. */
        bool wants_metis = world && fabric->shape == WEFT_SHAPE_IRREGULAR;
        if (!wants_metis || !weft_cut_fewest_cables(fabric, partition_count, owners))
            cut_each_level(fabric, partition_count, owners);
    }
    weft_world_sum(world, owners, bytes);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        owners[fabric->switch_count + host] = owners[weft_host_switch(fabric, host)];
    return owners;
}
