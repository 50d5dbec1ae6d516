/* Any other graph, by stress majorisation: marks lie about as far apart as the links between them
 * are many. A mark is the switches nearest to one of an evenly spread few. */
#include "fabric/layout/styles.h"

#include <math.h>

enum {
    MOST_MARKS = 144,
    SWEEPS = 100,
    UNJOINED = 2 * MOST_MARKS,
};

typedef struct {
    uint32_t count;
    uint16_t links[MOST_MARKS][MOST_MARKS];
} Distances;

static void note_neighbours(Distances *distances, const WeftFabric *fabric, const uint32_t *mark_of)
{
    for (uint32_t i = 0; i < distances->count; i++)
        for (uint32_t j = 0; j < distances->count; j++)
            distances->links[i][j] = UNJOINED;
    for (uint32_t port = 0; port < fabric->first_port[fabric->switch_count]; port++) {
        uint32_t far = weft_neighbour(fabric, port);
        if (weft_is_switch(fabric, far))
            distances->links[mark_of[fabric->ports[port].device]][mark_of[far]] = 1;
    }
}

/* By Floyd and Warshall. Parts with no path between them count as just beyond the farthest. */
static void complete_distances(Distances *distances)
{
    uint16_t(*links)[MOST_MARKS] = distances->links, farthest = 1;
    uint32_t count = distances->count;
    for (uint32_t via = 0; via < count; via++)
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t j = 0; j < count; j++)
                links[i][j] = (uint16_t)MIN(links[i][j], links[i][via] + links[via][j]);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            if (links[i][j] < UNJOINED)
                farthest = MAX(farthest, links[i][j]);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            links[i][j] = (uint16_t)MIN(links[i][j], farthest + 1);
}

/* The weighted mean of where each other mark would have this one. */
static WeftPoint relax(const Distances *distances, const WeftPoint *points, uint32_t mark)
{
    WeftPoint sum = { 0 };
    double weights = 0;
    for (uint32_t other = 0; other < distances->count; other++) {
        if (other == mark)
            continue;
        double wanted = distances->links[mark][other], weight = 1 / (wanted * wanted);
        double x = points[mark].x - points[other].x, y = points[mark].y - points[other].y;
        double stretch = wanted / fmax(sqrt(x * x + y * y), 1e-6);
        sum.x += weight * (points[other].x + stretch * x);
        sum.y += weight * (points[other].y + stretch * y);
        weights += weight;
    }
    return weights > 0 ? (WeftPoint){ sum.x / weights, sum.y / weights } : sum;
}

void weft_lay_out_graph(WeftLayout *layout, const WeftFabric *fabric, uint32_t most_marks)
{
    uint32_t run = weft_parts_needed(fabric->switch_count, MIN(most_marks, MOST_MARKS));
    layout->style = "graph";
    layout->gathered = "a neighbourhood";
    for (uint32_t at = 0; at < fabric->switch_count; at++)
        layout->mark_of[at] = at % run ? WEFT_NONE : at / run;
    weft_spread_marks(fabric, layout->mark_of);

    g_autofree Distances *distances = g_new0(Distances, 1);
    uint32_t count = distances->count = weft_parts_needed(fabric->switch_count, run);
    note_neighbours(distances, fabric, layout->mark_of);
    complete_distances(distances);
    for (uint32_t mark = 0; mark < count; mark++)
        weft_add_mark(layout, weft_point_on_circle(1, (double)mark / count));
    WeftPoint *points = &g_array_index(layout->marks, WeftPoint, 0);
    for (uint32_t sweep = 0; sweep < SWEEPS; sweep++)
        for (uint32_t mark = 0; mark < count; mark++)
            points[mark] = relax(distances, points, mark);
}
