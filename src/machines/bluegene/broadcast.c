/* The root fills a line, each node of that line fills one across it, and so on. A long message is
 * dealt out, packet by packet, to several such trees (colours) that share no link: the
 * edge-disjoint spanning trees of Johnsson and Ho (1989), with a line in place of each edge of
 * their hypercube.
 *
 * Each colour starts along an axis of its own. Its root sends along that axis only, so the nodes
 * level with the root on it are left as holes, which their neighbours fill last. */
#include "machines/bluegene/broadcast.h"

#include "base/error.h"
#include "fabric/names.h"
#include "machines/bluegene/state.h"
#include "workload/algorithms/algorithms.h"

typedef enum {
    UP,
    DOWN,
    OUTWARD, /* both ways from the sender */
} Way;

typedef struct {
    uint32_t side;
    uint32_t stride; /* in ranks */
    uint32_t up_port;
    uint32_t at, root; /* coordinates in the box */
    bool is_ring;
} Axis;

/* As one rank sees it. Sides of 1 are left out. */
typedef struct {
    Axis axes[WEFT_BG_MOST_DIMENSIONS];
    uint32_t axis_count, longest_side;
    uint32_t rank;
    bool is_torus;
} Box;

/* A rank's place in one colour's tree. */
typedef struct {
    uint32_t first_axis;
    Way way;
    bool leaves_holes, is_hole;
    uint32_t depth; /* the phase that reaches it, from 1; 0 for the root */
} Place;

/* Between the first rank's node and the last's. */
static Box box_of(const WeftCollective *collective, uint32_t rank)
{
    const WeftGrid *grid = &collective->fabric->grid;
    uint32_t low = collective->hosts[0], high = collective->hosts[collective->rank_count - 1];
    Box box = { .rank = rank, .is_torus = true };
    for (uint32_t d = 0, stride = 1; d < grid->dimensions; d++) {
        uint32_t whole = grid->sides[d], side = high % whole - low % whole + 1;
        low /= whole;
        high /= whole;
        if (side == 1)
            continue;
        Axis axis = { side,
                      stride,
                      2 * d,
                      rank / stride % side,
                      collective->root / stride % side,
                      grid->wraps && side == whole };
        box.axes[box.axis_count++] = axis;
        box.longest_side = MAX(box.longest_side, side);
        box.is_torus &= axis.is_ring;
        stride *= side;
    }
    return box;
}

/* Colours cost a phase and longer lines, which pays once each has a packet to carry. */
static uint32_t count_colours(const Box *box, uint64_t packets)
{
    uint32_t most = box->axis_count * (box->is_torus ? 2 : 1);
    return most > 1 && packets >= most ? most : 1;
}

static const Axis *axis_of_phase(const Box *box, const Place *place, uint32_t phase)
{
    return &box->axes[(place->first_axis + phase) % box->axis_count];
}

static Place place_in(const Box *box, uint32_t colour, uint32_t colours)
{
    Place place = { .first_axis = colour % box->axis_count,
                    .way = colours > box->axis_count ? (Way)(colour / box->axis_count) : OUTWARD,
                    .leaves_holes = colours > 1 };
    for (uint32_t phase = 0; phase < box->axis_count; phase++)
        if (axis_of_phase(box, &place, phase)->at != axis_of_phase(box, &place, phase)->root)
            place.depth = phase + 1;
    const Axis *first = &box->axes[place.first_axis];
    place.is_hole = place.leaves_holes && place.depth > 0 && first->at == first->root;
    if (place.is_hole)
        place.depth = box->axis_count + 1;
    return place;
}

static uint32_t line_length(const Axis *axis, Way colour_way, Way way)
{
    if (colour_way != OUTWARD)
        return way == colour_way ? axis->side - 1 : 0;
    if (axis->is_ring)
        return (axis->side - (way == DOWN)) / 2;
    return way == UP ? axis->side - 1 - axis->at : axis->at;
}

static uint32_t coordinate_after(const Axis *axis, Way way, uint32_t hops)
{
    return (axis->at + (way == UP ? hops : axis->side - hops)) % axis->side;
}

static void send_along(const Box *box, const Axis *axis, Way way, uint32_t hops, WeftStep *step)
{
    if (hops == 0)
        return;
    step->kind = WEFT_STEP_SEND;
    step->addressing = WEFT_ALONG_LINE;
    step->route = (uint8_t)(axis->up_port + way);
    step->peer = box->rank + (coordinate_after(axis, way, hops) - axis->at) * axis->stride;
    step->more_receivers = hops - 1;
}

static void fill_line(const Box *box, const Place *place, uint32_t phase, Way way, WeftStep *step)
{
    const Axis *axis = axis_of_phase(box, place, phase);
    bool is_left_as_hole = place->leaves_holes && place->depth == 0 && phase > 0;
    if (phase >= place->depth && !is_left_as_hole)
        send_along(box, axis, way, line_length(axis, place->way, way), step);
}

/* Over a link that leads towards the root's level, which no line uses. */
static void fill_hole(const Box *box, const Place *place, WeftStep *step)
{
    const Axis *axis = &box->axes[place->first_axis];
    Way way = place->way != OUTWARD ? place->way : axis->root + 1 < axis->side ? DOWN : UP;
    if (place->leaves_holes && place->depth > 1 && coordinate_after(axis, way, 1) == axis->root)
        send_along(box, axis, way, 1, step);
}

/* Two for each axis, and then one for a hole. */
static void fill_slot(const Box *box, const Place *place, uint32_t slot, WeftStep *step)
{
    if (slot < 2 * box->axis_count)
        fill_line(box, place, slot / 2, (Way)(slot % 2), step);
    else
        fill_hole(box, place, step);
}

/* In a turn a rank handles one packet of each colour, and waits for each. So that no colour holds
 * up another, each phase runs some turns behind the one before: more than a packet needs to get to
 * the end of a line and be sent again. */
static uint64_t turns_a_phase(const Box *box)
{
    return 4 + box->longest_side / 4;
}

static bool deposit_step(const WeftCollective *collective, uint32_t rank, uint64_t index,
                         WeftStep *step)
{
    Box box = box_of(collective, rank);
    if (box.axis_count == 0)
        return false;
    uint64_t packets = weft_piece_count(collective);
    uint32_t colours = count_colours(&box, packets);
    /* A receive, two sends for each axis, and one to a hole. */
    uint32_t slots = 2 * box.axis_count + 2, slot = (uint32_t)(index % slots);
    uint32_t colour = (uint32_t)(index / slots % colours);
    uint64_t turn = index / slots / colours, turns = (packets - 1) / colours + 1;
    uint64_t lag = MIN(turns_a_phase(&box), turns);
    if (turn >= turns + (box.axis_count + 1) * lag)
        return false;

    Place place = place_in(&box, colour, colours);
    uint64_t packet = (turn - place.depth * lag) * colours + colour;
    if (turn < place.depth * lag || packet >= packets)
        return true;
    step->tag = (uint32_t)(packet % WEFT_TAG_COUNT);
    step->count = 1;
    step->continues = packet + 1 < packets;
    step->earlier_pieces = (uint32_t)packet;
    step->series = WEFT_NONE;
    step->from_offset = step->to_offset = packet * collective->grain_bytes;
    step->bytes = MIN(collective->grain_bytes, collective->bytes - step->from_offset);
    if (slot == 0)
        step->kind = place.depth > 0 ? WEFT_STEP_RECEIVE : WEFT_STEP_NOTHING;
    else
        fill_slot(&box, &place, slot - 1, step);
    return true;
}

/* Under flows, each node of a line passes the bytes on to the next. */
static void add_line(const WeftCollective *collective, const Box *box, const WeftStep *step,
                     uint64_t message_count, WeftPhase *phase)
{
    if (step->kind != WEFT_STEP_SEND)
        return;
    const Axis *axis = box->axes;
    while (axis->up_port != step->route - step->route % 2u)
        axis++;
    for (uint32_t hops = 1, from = box->rank, to; from != step->peer; hops++, from = to) {
        to = box->rank +
             (coordinate_after(axis, (Way)(step->route % 2), hops) - axis->at) * axis->stride;
        weft_phase_add_pair(phase, collective, from, to, step->bytes, message_count);
    }
}

static bool deposit_phase(const WeftCollective *collective, uint32_t index, WeftPhase *phase)
{
    Box whole = box_of(collective, collective->root);
    if (index > 0 || whole.axis_count == 0)
        return false;
    uint64_t packets = weft_piece_count(collective);
    uint32_t colours = count_colours(&whole, packets);
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        Box box = box_of(collective, rank);
        for (uint32_t colour = 0; colour < colours; colour++) {
            Place place = place_in(&box, colour, colours);
            for (uint32_t slot = 0; slot <= 2 * box.axis_count; slot++) {
                WeftStep step = { .bytes = (collective->bytes + colour) / colours };
                fill_slot(&box, &place, slot, &step);
                add_line(collective, &box, &step, colour == 0, phase);
            }
        }
    }
    weft_pace_as_pipeline(phase, whole.axis_count + (colours > 1), (packets - 1) / colours + 1);
    return true;
}

/* Steps find a rank's node from its number. */
static bool are_hosts_rising(const WeftCollective *collective)
{
    for (uint32_t rank = 1; rank < collective->rank_count; rank++)
        if (collective->hosts[rank] <= collective->hosts[rank - 1])
            return false;
    return true;
}

/* The hosts are distinct, so they fill the box if they are inside it and as many as its nodes. */
static bool is_box(const WeftCollective *collective)
{
    const WeftGrid *grid = &collective->fabric->grid;
    uint32_t first = collective->hosts[0], last = collective->hosts[collective->rank_count - 1];
    uint32_t stride = 1, nodes = 1;
    for (uint32_t d = 0; d < grid->dimensions; stride *= grid->sides[d++]) {
        uint32_t side = grid->sides[d], low = first / stride % side, high = last / stride % side;
        for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
            uint32_t coordinate = collective->hosts[rank] / stride % side;
            if (coordinate < low || coordinate > high)
                return false;
        }
        nodes *= high - low + 1;
    }
    return last < stride && nodes == collective->rank_count;
}

/* The port of a link that fails between two nodes of the box, or to a host; or WEFT_NONE. */
static uint32_t find_fault(const WeftCollective *collective)
{
    const WeftFabric *fabric = collective->fabric;
    for (uint32_t rank = 0; collective->down_ps && rank < collective->rank_count; rank++) {
        uint32_t node = collective->hosts[rank];
        if (collective->down_ps[weft_host_port(fabric, node)] != WEFT_NEVER)
            return weft_host_port(fabric, node);
        Box box = box_of(collective, rank);
        for (const Axis *axis = box.axes; axis < box.axes + box.axis_count; axis++) {
            uint32_t port = fabric->first_port[node] + axis->up_port;
            if ((axis->is_ring || axis->at + 1 < axis->side) &&
                collective->down_ps[port] != WEFT_NEVER)
                return port;
        }
    }
    return WEFT_NONE;
}

static bool deposit_fits(const WeftCollective *collective, GError **error)
{
    if (!are_hosts_rising(collective))
        return weft_refuse(error, "it needs one rank on each node, in the order of the nodes; "
                                  "leave out job.ranks_per_host and job.placement");
    if (!is_box(collective))
        return weft_refuse(error, "it needs traffic.hosts to be a line, plane or box of compute "
                                  "nodes, such as switch[0-3]-[2-5]-0, with none of them failed");
    uint32_t port = find_fault(collective);
    if (port == WEFT_NONE)
        return true;
    g_autofree char *name = weft_port_name(collective->fabric, port);
    return weft_refuse(error, "its lines cannot go round the fault at %s", name);
}

const WeftAlgorithm weft_bg_deposit_broadcast = {
    .name = "deposit",
    .kind = WEFT_BROADCAST,
    .step = deposit_step,
    .fits = deposit_fits,
    .phase = deposit_phase,
};
