/* Matching switches by structure. The match grows from what is known, or from a pair of a rare
 * colour, always to the switch with the most matched neighbours. A switch that has no perfect
 * counterpart waits until the others have gone, and so is judged on the most evidence. */
#include "fabric/diff/colours.h"

enum {
    /* These two keep the work in proportion to the fabric. */
    MOST_WITNESSES = 64,
    MOST_RECOLOURINGS = 24,
};

typedef struct {
    uint32_t device, known, arrival;
    bool is_doubtful, is_tied;
} Turn;

typedef struct {
    WeftMatch *match;
    bool trusts_ports;
    uint32_t attempt, recolourings, arrivals;
    WeftColours *colours[2];
    uint32_t *known[2]; /* how many of each switch's neighbours are matched */
    uint32_t *shared;   /* for each candidate, those that it has in common with the switch */
    GArray *candidates;
    Turn *turns; /* of each planned switch */
    GTree *queue;
} Grower;

typedef struct {
    uint32_t found;
    int64_t score;
    int rounds;     /* of equal colours, which decide between equal scores */
    bool has_rival; /* with the same score */
    bool is_tied, is_perfect, is_close;
} Choice;

static int compare_turns(const void *left, const void *right)
{
    const Turn *a = left, *b = right;
    if (a->is_doubtful != b->is_doubtful)
        return a->is_doubtful - b->is_doubtful;
    if (a->is_tied != b->is_tied)
        return a->is_tied - b->is_tied;
    /* A free choice is made next to the last, so that its consequences are drawn at once. */
    if (a->is_tied)
        return (a->arrival < b->arrival) - (a->arrival > b->arrival);
    if (a->known != b->known)
        return a->known > b->known ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void enqueue(Grower *grower, uint32_t device, bool is_tied)
{
    Turn *turn = &grower->turns[device];
    g_tree_remove(grower->queue, turn);
    turn->device = device;
    turn->is_tied = is_tied;
    turn->known = grower->known[WEFT_PLANNED][device];
    turn->arrival = ++grower->arrivals;
    g_tree_insert(grower->queue, turn, NULL);
}

/* The switch beyond a port, unless it is matched or an earlier port leads there too. */
static uint32_t open_neighbour(const WeftMatch *match, int side, uint32_t port)
{
    const WeftWiring *wiring = match->sides[side];
    uint32_t far = weft_wiring_neighbour(wiring, port);
    bool is_open = far < wiring->switch_count && !wiring->is_parallel[port] &&
                   !weft_is_matched(match, side, far);
    return is_open ? far : WEFT_NONE;
}

static void tell_neighbours(Grower *grower, uint32_t planned)
{
    for (int side = 0; side < 2; side++) {
        uint32_t device = side ? grower->match->partner[WEFT_PLANNED][planned] : planned;
        const uint32_t *first_port = grower->match->sides[side]->first_port;
        for (uint32_t port = first_port[device]; port < first_port[device + 1]; port++) {
            uint32_t far = open_neighbour(grower->match, side, port);
            if (far == WEFT_NONE)
                continue;
            grower->known[side][far]++;
            if (side == WEFT_PLANNED)
                enqueue(grower, far, false);
        }
    }
}

static void recolour(Grower *grower)
{
    for (int side = 0; side < 2; side++) {
        g_free(grower->colours[side]);
        grower->colours[side] = weft_refine_colours(grower->match, side, grower->trusts_ports);
    }
}

/* Lists the switches next to the partners of a switch's neighbours, and says how many it asked. */
static uint32_t gather_candidates(Grower *grower, uint32_t planned)
{
    const WeftMatch *match = grower->match;
    const WeftWiring *plan = match->sides[WEFT_PLANNED], *dump = match->sides[WEFT_FOUND];
    for (guint i = 0; i < grower->candidates->len; i++)
        grower->shared[g_array_index(grower->candidates, uint32_t, i)] = 0;
    g_array_set_size(grower->candidates, 0);
    uint32_t witnesses = 0;
    for (uint32_t port = plan->first_port[planned];
         port < plan->first_port[planned + 1] && witnesses < MOST_WITNESSES; port++) {
        uint32_t far = weft_wiring_neighbour(plan, port);
        if (far == WEFT_NONE || plan->is_parallel[port] ||
            !weft_is_matched(match, WEFT_PLANNED, far))
            continue;
        witnesses++;
        uint32_t witness = match->partner[WEFT_PLANNED][far];
        for (uint32_t at = dump->first_port[witness]; at < dump->first_port[witness + 1]; at++) {
            uint32_t found = open_neighbour(match, WEFT_FOUND, at);
            if (found != WEFT_NONE && grower->shared[found]++ == 0)
                g_array_append_val(grower->candidates, found);
        }
    }
    return witnesses;
}

static uint32_t peer_at(const WeftWiring *wiring, uint32_t device, uint32_t local)
{
    return local < weft_wiring_radix(wiring, device)
               ? wiring->ports[wiring->first_port[device] + local].peer
               : WEFT_NONE;
}

/* How many ports of two switches lead to different places, as far as is known. */
static uint32_t count_unlike_ports(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    const WeftWiring *plan = match->sides[WEFT_PLANNED], *dump = match->sides[WEFT_FOUND];
    uint32_t radix = MAX(weft_wiring_radix(plan, planned), weft_wiring_radix(dump, found));
    uint32_t unlike = 0;
    for (uint32_t local = 0; local < radix; local++) {
        uint32_t was = peer_at(plan, planned, local), is = peer_at(dump, found, local);
        if (was == WEFT_NONE || is == WEFT_NONE) {
            unlike += was != is;
            continue;
        }
        uint32_t far = plan->ports[was].device, other = dump->ports[is].device;
        bool may_be_partners = match->partner[WEFT_PLANNED][far] == other ||
                               (!weft_is_matched(match, WEFT_PLANNED, far) &&
                                !weft_is_matched(match, WEFT_FOUND, other) &&
                                plan->marks[far].kind == dump->marks[other].kind);
        unlike += !may_be_partners ||
                  weft_wiring_local_port(plan, was) != weft_wiring_local_port(dump, is);
    }
    return unlike;
}

static int rounds_alike(const Grower *grower, uint32_t planned, uint32_t found)
{
    int round = 1;
    while (round < WEFT_COLOUR_ROUNDS && grower->colours[WEFT_PLANNED][planned].in_round[round] ==
                                             grower->colours[WEFT_FOUND][found].in_round[round])
        round++;
    return round - 1;
}

static Choice judge(const Grower *grower, uint32_t planned, uint32_t found, uint32_t witnesses)
{
    int64_t shared = grower->shared[found];
    int64_t known = grower->known[WEFT_PLANNED][planned], others = grower->known[WEFT_FOUND][found];
    int64_t unshared = witnesses - shared + MAX(others - (known - witnesses) - shared, 0);
    int64_t unlike = grower->trusts_ports ? count_unlike_ports(grower->match, planned, found) : 0;
    int rounds = rounds_alike(grower, planned, found);
    return (Choice){ .found = found,
                     .score = shared - unshared - unlike,
                     .rounds = rounds,
                     .is_perfect = unshared + unlike == 0 && rounds > 0,
                     .is_close = shared > unshared };
}

static Choice choose(Grower *grower, uint32_t planned)
{
    uint32_t witnesses = gather_candidates(grower, planned), most_shared = 0;
    guint count = grower->candidates->len;
    const uint32_t *candidates = (const uint32_t *)grower->candidates->data;
    for (guint i = 0; i < count; i++)
        most_shared = MAX(most_shared, grower->shared[candidates[i]]);
    Choice best = { .found = WEFT_NONE, .score = INT64_MIN };
    for (guint i = 0; i < count; i++) {
        uint32_t found = candidates[(i + grower->attempt) % count];
        if (2 * grower->shared[found] < most_shared)
            continue;
        Choice choice = judge(grower, planned, found, witnesses);
        if (!choice.is_close && weft_identities_differ(grower->match, planned, found))
            continue;
        bool is_rival = choice.score == best.score;
        if (choice.score > best.score || (is_rival && choice.rounds > best.rounds))
            best = choice;
        else if (is_rival && choice.rounds == best.rounds)
            best.is_tied = true;
        best.has_rival |= is_rival;
    }
    return best;
}

static void join(Grower *grower, uint32_t planned, uint32_t found, bool is_tied)
{
    weft_match_join(grower->match, planned, found, is_tied ? WEFT_BY_CHOICE : WEFT_BY_STRUCTURE);
    tell_neighbours(grower, planned);
}

static void grow(Grower *grower)
{
    for (GTreeNode *first; (first = g_tree_node_first(grower->queue));) {
        Turn *turn = g_tree_node_key(first);
        g_tree_remove(grower->queue, turn);
        Choice choice = choose(grower, turn->device);
        /* Letting ties wait suits trees, and taking them in turn suits grids. */
        if (choice.has_rival && !turn->is_tied && grower->attempt % 2) {
            enqueue(grower, turn->device, true);
            continue;
        }
        /* What has been matched since the last colouring may tell the candidates apart. */
        if (choice.is_tied && grower->recolourings++ < MOST_RECOLOURINGS) {
            recolour(grower);
            choice = choose(grower, turn->device);
        }
        if (!choice.is_perfect && !turn->is_doubtful) {
            turn->is_doubtful = true;
            enqueue(grower, turn->device, false);
        } else if (choice.found != WEFT_NONE) {
            join(grower, turn->device, choice.found, choice.is_tied);
        }
    }
}

/* The unmatched switches of one colour. */
typedef struct {
    uint64_t colour, lot;
    int round;
    GArray *members[2];
} Class;

static void free_class(void *data)
{
    Class *class = data;
    g_array_unref(class->members[WEFT_PLANNED]);
    g_array_unref(class->members[WEFT_FOUND]);
    g_free(class);
}

static guint class_size(const Class *class)
{
    return MAX(class->members[WEFT_PLANNED]->len, class->members[WEFT_FOUND]->len);
}

/* The rarest colours first, and of those the ones that see farthest. */
static int compare_classes(const void *left, const void *right)
{
    const Class *a = *(Class *const *)left, *b = *(Class *const *)right;
    if (class_size(a) != class_size(b))
        return class_size(a) < class_size(b) ? -1 : 1;
    return a->round != b->round ? b->round - a->round : (a->lot > b->lot) - (a->lot < b->lot);
}

static GPtrArray *list_classes(const Grower *grower)
{
    GPtrArray *classes = g_ptr_array_new_with_free_func(free_class);
    g_autoptr(GHashTable) by_colour = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int side = 0; side < 2; side++) {
        for (uint32_t device = 0; device < grower->match->sides[side]->switch_count; device++) {
            if (weft_is_matched(grower->match, side, device))
                continue;
            for (int round = 0; round < WEFT_COLOUR_ROUNDS; round++) {
                uint64_t colour =
                    weft_blend(grower->colours[side][device].in_round[round], (uint64_t)round);
                Class *class = g_hash_table_lookup(by_colour, &colour);
                if (!class) {
                    class = g_new(Class, 1);
                    *class = (Class){ colour,
                                      weft_blend(colour, grower->attempt),
                                      round,
                                      { g_array_new(false, false, sizeof device),
                                        g_array_new(false, false, sizeof device) } };
                    g_hash_table_insert(by_colour, &class->colour, class);
                    g_ptr_array_add(classes, class);
                }
                g_array_append_val(class->members[side], device);
            }
        }
    }
    g_ptr_array_sort(classes, compare_classes);
    return classes;
}

/* Takes a member that is still unmatched out of a class, or returns WEFT_NONE. */
static uint32_t take_member(const Grower *grower, Class *class, int side)
{
    GArray *members = class->members[side];
    while (members->len > 0) {
        guint index =
            grower->attempt ? (guint)(weft_blend(class->lot, (uint64_t)side) % members->len) : 0;
        uint32_t device = g_array_index(members, uint32_t, index);
        g_array_remove_index_fast(members, index);
        if (!weft_is_matched(grower->match, side, device))
            return device;
    }
    return WEFT_NONE;
}

/* Starts afresh in each part of the fabric that no cable joins to what is matched. */
static void grow_from_seeds(Grower *grower)
{
    g_autoptr(GPtrArray) classes = list_classes(grower);
    for (guint i = 0; i < classes->len; i++) {
        Class *class = classes->pdata[i];
        bool is_tied = class_size(class) > 1;
        for (;;) {
            uint32_t planned = take_member(grower, class, WEFT_PLANNED);
            uint32_t found = take_member(grower, class, WEFT_FOUND);
            if (planned == WEFT_NONE || found == WEFT_NONE)
                break;
            if (grower->known[WEFT_PLANNED][planned] || grower->known[WEFT_FOUND][found] ||
                weft_identities_differ(grower->match, planned, found))
                continue;
            join(grower, planned, found, is_tied);
            grow(grower);
        }
    }
}

void weft_match_switches(WeftMatch *match, bool trusts_ports, uint32_t attempt)
{
    const WeftWiring *plan = match->sides[WEFT_PLANNED], *dump = match->sides[WEFT_FOUND];
    g_autofree uint32_t *known_in_plan = g_new0(uint32_t, plan->switch_count);
    g_autofree uint32_t *known_in_dump = g_new0(uint32_t, dump->switch_count);
    g_autofree uint32_t *shared = g_new0(uint32_t, dump->switch_count);
    g_autofree Turn *turns = g_new0(Turn, plan->switch_count);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GTree) queue = g_tree_new(compare_turns);
    Grower grower = { .match = match,
                      .trusts_ports = trusts_ports,
                      .attempt = attempt,
                      .known = { known_in_plan, known_in_dump },
                      .shared = shared,
                      .candidates = candidates,
                      .turns = turns,
                      .queue = queue };
    recolour(&grower);
    for (uint32_t planned = 0; planned < plan->device_count; planned++)
        if (weft_is_matched(match, WEFT_PLANNED, planned))
            tell_neighbours(&grower, planned);
    grow(&grower);
    grow_from_seeds(&grower);
    g_free(grower.colours[WEFT_PLANNED]);
    g_free(grower.colours[WEFT_FOUND]);
}
