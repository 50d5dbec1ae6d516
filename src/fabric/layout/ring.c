/* Rings, and the groups of a dragonfly, around a circle. */
#include "fabric/dragonfly.h"
#include "fabric/layout/styles.h"

#include <math.h>

enum {
    MOST_ON_A_CIRCLE = 160,
    MOST_CAPTIONS = 40,
};

static const double spine_radius_share = 0.78;

WeftPoint weft_point_on_circle(double radius, double turns)
{
    return (WeftPoint){ radius * sin(2 * G_PI * turns), -radius * cos(2 * G_PI * turns) };
}

static double radius_for(double places)
{
    return fmax(places / (2 * G_PI), 1);
}

static void place_runs(WeftLayout *layout, uint32_t switch_count, uint32_t run)
{
    uint32_t count = weft_parts_needed(switch_count, run);
    for (uint32_t at = 0; at < switch_count; at++)
        layout->mark_of[at] = at / run;
    for (uint32_t mark = 0; mark < count; mark++)
        weft_add_mark(layout, weft_point_on_circle(radius_for(count), (double)mark / count));
}

void weft_lay_out_ring(WeftLayout *layout, const WeftFabric *fabric, uint32_t most_marks)
{
    layout->style = "ring";
    layout->gathered = "a stretch of the ring";
    place_runs(layout, fabric->switch_count,
               weft_parts_needed(fabric->switch_count, MIN(most_marks, MOST_ON_A_CIRCLE)));
}

/* Spines lie inside their leaves, and one empty place parts the groups. */
static void place_group(WeftLayout *layout, const WeftDragonfly *dragonfly, uint32_t group)
{
    double places = MAX(dragonfly->leaves, dragonfly->spines) + 1;
    double radius = radius_for(places * dragonfly->groups);
    for (uint32_t position = 0; position < weft_group_size(dragonfly); position++) {
        bool is_leaf = position < dragonfly->leaves;
        double share = is_leaf ? (position + 0.5) / dragonfly->leaves
                               : (position - dragonfly->leaves + 0.5) / dragonfly->spines;
        double turns = (group + (share - 0.5) * (places - 1) / places) / dragonfly->groups;
        layout->mark_of[layout->marks->len] = layout->marks->len;
        weft_add_mark(layout,
                      weft_point_on_circle(is_leaf ? radius : radius * spine_radius_share, turns));
    }
    if (dragonfly->groups <= MOST_CAPTIONS)
        weft_add_caption(layout,
                         (WeftCaption){ weft_point_on_circle(1.17 * radius + 0.5,
                                                             (double)group / dragonfly->groups),
                                        g_strdup_printf("group %u", group) });
}

void weft_lay_out_dragonfly(WeftLayout *layout, const WeftFabric *fabric, uint32_t most_marks)
{
    const WeftDragonfly *dragonfly = &fabric->dragonfly;
    uint32_t most = MIN(most_marks, MOST_ON_A_CIRCLE);
    layout->style = "ring";
    if (fabric->switch_count <= most) {
        for (uint32_t group = 0; group < dragonfly->groups; group++)
            place_group(layout, dragonfly, group);
        return;
    }
    uint32_t groups_a_mark = weft_parts_needed(dragonfly->groups, most);
    layout->gathered = groups_a_mark > 1 ? "several groups" : "a group";
    place_runs(layout, fabric->switch_count, groups_a_mark * weft_group_size(dragonfly));
}
