/* Dimension order: a packet finishes each dimension of a mesh, torus or HyperX before the next. */
#include "routing/algorithms/algorithms.h"
#include "routing/algorithms/grid_steps.h"
#include "routing/algorithms/hyperx.h"

static size_t candidates(const WeftRouting *routing, const WeftRouteQuery *query, WeftHop *hops)
{
    return weft_grid_ordered_hops(routing->state, query, 0, false, hops);
}

const WeftGridSteps *weft_dor_grid_steps(const WeftRouting *routing)
{
    return routing->candidates == candidates ? routing->state : NULL;
}

bool weft_dor_prepare(WeftRouting *routing, const WeftSettings *settings,
                      GError **error G_GNUC_UNUSED)
{
    if (routing->fabric->shape == WEFT_SHAPE_HYPERX) {
        weft_hyperx_attach(routing);
        return true;
    }
    weft_grid_steps_attach(routing);
    routing->candidates = candidates;
    if (weft_asks_for_bubble(settings))
        weft_grid_steps_use_bubble(routing, 0);
    return true;
}
