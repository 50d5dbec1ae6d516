/* Mending on a HyperX. */
#include "routing/mending/shapes.h"

static float survival(const WeftMending *mending, const WeftRouteQuery *query)
{
    return query->at == query->destination_switch ? 1 : weft_survival_beyond(mending, query);
}

static bool leads_nearer(const WeftMending *mending, const WeftRouteQuery *query, uint32_t port)
{
    uint32_t from = query->at, to = query->destination_switch;
    for (const uint32_t *side = mending->remnant->grid.sides; from != to; side++) {
        if (port < *side - 1)
            return from % *side != to % *side && port == weft_clique_port(from % *side, to % *side);
        port -= *side - 1;
        from /= *side;
        to /= *side;
    }
    return false;
}

/* A later dimension begins between the two ports. */
static bool keeps_lane(const WeftMending *mending, uint32_t at G_GNUC_UNUSED, uint32_t in_port,
                       uint32_t port)
{
    uint32_t end = 0;
    for (const uint32_t *side = mending->remnant->grid.sides; end <= in_port; side++)
        end += *side - 1;
    return port >= end;
}

const WeftShapeMending weft_hyperx_mending = {
    .survival = survival,
    .leads_nearer = leads_nearer,
    .keeps_lane = keeps_lane,
};
