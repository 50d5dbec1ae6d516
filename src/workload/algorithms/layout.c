#include "workload/algorithms/algorithms.h"

WeftRankLayout weft_ranks_on_the_grid(const WeftCollective *collective)
{
    const WeftGrid *grid = &collective->grid;
    WeftRankLayout layout;
    layout.count = 0;
    uint32_t stride = grid->hosts_per_switch;
    if (stride > 1)
        layout.axes[layout.count++] = (WeftAxisOfRanks){ stride, 1 };
    for (uint32_t d = 0; d < grid->dimensions; stride *= grid->sides[d++])
        layout.axes[layout.count++] = (WeftAxisOfRanks){ grid->sides[d], stride };
    return layout;
}

WeftAxisOfRanks weft_longest_axis(const WeftCollective *collective)
{
    const WeftGrid *grid = &collective->grid;
    WeftAxisOfRanks longest = { 1, 1 };
    uint32_t stride = grid->hosts_per_switch;
    for (uint32_t d = 0; d < grid->dimensions; stride *= grid->sides[d++])
        if (grid->sides[d] > longest.side)
            longest = (WeftAxisOfRanks){ grid->sides[d], stride };
    return longest;
}

bool weft_needs_a_grid(const WeftCollective *collective, GError **error)
{
    return collective->grid.dimensions >= 2 ||
           weft_refuse(error, "it needs one rank on every host of a mesh or torus of two or more "
                              "dimensions");
}
