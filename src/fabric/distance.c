#include "fabric/distance.h"

#include <string.h>

/* Searches on from the `reached` switches in order[], through those with no distance yet. */
static uint32_t search(const WeftFabric *fabric, uint32_t reached, uint32_t *distance,
                       uint32_t *order)
{
    for (uint32_t next = 0; next < reached; next++) {
        uint32_t at = order[next];
        for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
            uint32_t neighbour = weft_neighbour(fabric, port);
            if (weft_is_switch(fabric, neighbour) && distance[neighbour] == WEFT_NONE) {
                distance[neighbour] = distance[at] + 1;
                order[reached++] = neighbour;
            }
        }
    }
    return reached;
}

static void forget_distances(const WeftFabric *fabric, uint32_t *distance)
{
    memset(distance, 0xff, fabric->switch_count * sizeof *distance);
}

uint32_t weft_switch_distances(const WeftFabric *fabric, const uint32_t *sources,
                               uint32_t source_count, uint32_t *distance, uint32_t *order)
{
    forget_distances(fabric, distance);
    uint32_t reached = 0;
    for (uint32_t i = 0; i < source_count; i++) {
        if (distance[sources[i]] == WEFT_NONE) {
            distance[sources[i]] = 0;
            order[reached++] = sources[i];
        }
    }
    return search(fabric, reached, distance, order);
}

uint32_t *weft_switch_levels(const WeftFabric *fabric)
{
    g_autofree uint32_t *leaves = g_new(uint32_t, fabric->host_count);
    for (uint32_t host = 0; host < fabric->host_count; host++)
        leaves[host] = weft_host_switch(fabric, host);
    uint32_t *levels = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    weft_switch_distances(fabric, leaves, fabric->host_count, levels, order);
    return levels;
}

uint32_t *weft_switch_planes(const WeftFabric *fabric, uint32_t *plane_count)
{
    uint32_t *planes = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *distance = g_new(uint32_t, fabric->switch_count);
    g_autofree uint32_t *order = g_new(uint32_t, fabric->switch_count);
    forget_distances(fabric, distance);
    uint32_t count = 0;
    for (uint32_t first = 0; first < fabric->switch_count; first++) {
        if (distance[first] != WEFT_NONE)
            continue;
        distance[first] = 0;
        order[0] = first;
        uint32_t reached = search(fabric, 1, distance, order);
        for (uint32_t i = 0; i < reached; i++)
            planes[order[i]] = count;
        count++;
    }
    if (plane_count)
        *plane_count = count;
    return planes;
}
