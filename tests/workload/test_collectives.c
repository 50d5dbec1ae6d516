/* Collectives: the data that their schedules move, and their times against the formulas. */
#include "rails.h"
#include "scenario/registry.h"
#include "support/refusal.h"
#include "support/runs.h"
#include "workload/algorithms/algorithms.h"
#include "workload/participant.h"
#include "workload/traffic.h"

#include <math.h>
#include <string.h>

enum {
    MTU_BYTES = 4,
    AREAS = 3,
};

typedef struct {
    WeftStep step;
    uint64_t values[];
} Letter;

/* Each byte of a rank's buffer is played by a number. */
typedef struct {
    uint64_t *buffer, size, indices[2];
    GPtrArray *letters;
    bool has_finished[2]; /* in each stream */
} Player;

static uint64_t first_value(uint32_t rank, uint64_t offset)
{
    uint64_t bits = ((uint64_t)rank << 32 | (offset + 1)) * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
}

static uint64_t position_of(const Player *player, const WeftStep *step, uint64_t offset,
                            uint64_t at)
{
    uint64_t gaps = step->run_bytes ? at / step->run_bytes * step->gap_bytes : 0;
    return (offset + at + gaps) % player->size;
}

static bool open_letters(Player *player, const WeftStep *receive)
{
    uint64_t count = 0;
    for (guint i = 0; i < player->letters->len; i++)
        count += ((Letter *)player->letters->pdata[i])->step.tag == receive->tag;
    assert_true(count <= receive->count);
    for (guint i = player->letters->len; count == receive->count && i-- > 0;) {
        const Letter *letter = player->letters->pdata[i];
        if (letter->step.tag != receive->tag)
            continue;
        for (uint64_t at = 0; !letter->step.is_signal && at < letter->step.bytes; at++) {
            uint64_t *place =
                &player->buffer[position_of(player, &letter->step, letter->step.to_offset, at)];
            *place = letter->values[at] + (letter->step.reduces ? *place : 0);
        }
        g_ptr_array_remove_index_fast(player->letters, i);
    }
    return count == receive->count;
}

static bool play_step(const WeftCollective *collective, Player *players, uint32_t rank,
                      uint32_t stream)
{
    Player *player = &players[rank];
    WeftStep step = { 0 };
    uint32_t streams = 1 + collective->algorithm->has_two_streams;
    bool has_step = stream < streams &&
                    collective->algorithm->step(collective, rank,
                                                player->indices[stream] * streams + stream, &step);
    player->has_finished[stream] = !has_step;
    if (!has_step || (step.kind == WEFT_STEP_RECEIVE && !open_letters(player, &step)))
        return false;
    if (step.kind == WEFT_STEP_SEND) {
        assert_true(step.peer < collective->rank_count && step.peer != rank && step.bytes > 0);
        Letter *letter = g_malloc(sizeof *letter + step.bytes * sizeof(uint64_t));
        letter->step = step;
        for (uint64_t at = 0; at < step.bytes; at++)
            letter->values[at] = player->buffer[position_of(player, &step, step.from_offset, at)];
        g_ptr_array_add(players[step.peer].letters, letter);
    }
    player->indices[stream]++;
    return true;
}

static uint64_t sum_below(uint32_t end_rank, uint64_t offset)
{
    uint64_t sum = 0;
    for (uint32_t rank = 0; rank < end_rank; rank++)
        sum += first_value(rank, offset);
    return sum;
}

/* What MPI says that a rank holds at an offset afterwards. Where it says nothing, `found`. */
static uint64_t right_value(const WeftCollective *collective, uint32_t rank, uint64_t at,
                            uint64_t found)
{
    uint32_t count = collective->rank_count, root = collective->root;
    uint32_t block = (uint32_t)(at / collective->bytes);
    uint64_t within = at % collective->bytes;
    switch (collective->kind) {
    case WEFT_ALLREDUCE:
        return sum_below(count, at);
    case WEFT_BROADCAST:
        return first_value(root, at);
    case WEFT_REDUCE:
        return rank == root ? sum_below(count, at) : found;
    case WEFT_GATHER:
        return rank == root ? first_value(block, at) : found;
    case WEFT_SCATTER:
        return block == rank ? first_value(root, at) : found;
    case WEFT_ALLGATHER:
        return first_value(block, at);
    case WEFT_REDUCE_SCATTER:
        return block == rank ? sum_below(count, at) : found;
    case WEFT_SCAN:
        return sum_below(rank + 1, at);
    case WEFT_ALLTOALL:
        if (collective->algorithm == &weft_alltoall_rails) /* in place */
            return block < count ? first_value(block, rank * collective->bytes + within) : found;
        /* Bruck's blocks are ordered by distance, before and after. */
        if (collective->algorithm == &weft_alltoall_bruck)
            return block < count ? first_value((rank + count - block) % count, at) : found;
        return block / count == 1 && block - count != rank
                   ? first_value(block - count, rank * collective->bytes + within)
                   : found;
    default:
        return found;
    }
}

static void assert_outcome(const WeftCollective *collective, uint32_t rank, const Player *player)
{
    assert_int_equal(player->letters->len, 0);
    for (uint64_t at = 0; at < player->size; at++)
        if (player->buffer[at] != right_value(collective, rank, at, player->buffer[at]))
            fail_msg("%s by %s: rank %u of %u is wrong", weft_collective_name(collective->kind),
                     collective->algorithm->name, rank, collective->rank_count);
}

/* Runs each rank in turn as far as it can go, but for one that never comes. Returns how many
 * finished. */
static uint32_t play(const WeftCollective *collective, uint32_t absent)
{
    uint32_t count = collective->rank_count, finished = 0;
    uint64_t size = collective->bytes * (weft_collective_has_blocks(collective->kind) ? count : 1) *
                    (collective->kind == WEFT_ALLTOALL ? AREAS : 1);
    g_autofree Player *players = g_new0(Player, count);
    for (uint32_t rank = 0; rank < count; rank++) {
        players[rank].size = size;
        players[rank].buffer = g_new0(uint64_t, size);
        players[rank].letters = g_ptr_array_new_with_free_func(g_free);
        for (uint64_t at = 0; at < size; at++)
            players[rank].buffer[at] = first_value(rank, at);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t rank = 0; rank < count; rank++)
            while (rank != absent && (play_step(collective, players, rank, 0) ||
                                      play_step(collective, players, rank, 1)))
                has_moved = true;
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        finished += players[rank].has_finished[0] && players[rank].has_finished[1];
        if (absent == WEFT_NONE)
            assert_outcome(collective, rank, &players[rank]);
        g_free(players[rank].buffer);
        g_ptr_array_unref(players[rank].letters);
    }
    return finished;
}

static void play_all_that_fit(WeftCollective collective)
{
    const WeftAlgorithm *const *algorithms = weft_host_algorithms;
    static const uint64_t sizes[] = { 1, MTU_BYTES, MTU_BYTES + 1, 2 * MTU_BYTES + 1, 43 };
    collective.grain_bytes = MTU_BYTES;
    for (size_t i = 0; algorithms[i]; i++) {
        collective.algorithm = algorithms[i];
        collective.kind = algorithms[i]->kind;
        if (algorithms[i]->fits && !algorithms[i]->fits(&collective, NULL))
            continue;
        for (size_t size = 0; size < G_N_ELEMENTS(sizes); size++) {
            collective.bytes = collective.seed = sizes[size];
            collective.root = (uint32_t)(size * 5 % collective.rank_count);
            for (size_t way = 0; take_rail_algorithm(&collective, way); way++)
                assert_int_equal(play(&collective, WEFT_NONE), collective.rank_count);
        }
        if (collective.kind == WEFT_BARRIER)
            assert_int_equal(play(&collective, collective.root), 0);
    }
}

static void every_rank_ends_with_the_right_data(void **state)
{
    static const uint32_t counts[] = { 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 16, 17, 31, 33 };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        play_all_that_fit((WeftCollective){ .rank_count = counts[i] });
    /* Long enough for handshakes. */
    const WeftAlgorithm *const folding[] = { &weft_allreduce_doubling,
                                             &weft_allreduce_halving_doubling,
                                             &weft_allgather_doubling,
                                             &weft_reduce_scatter_halving };
    for (size_t i = 0; i < G_N_ELEMENTS(folding); i++) {
        WeftCollective collective = {
            .kind = folding[i]->kind, .rank_count = 6, .bytes = 6151, .algorithm = folding[i]
        };
        assert_int_equal(play(&collective, WEFT_NONE), 6);
    }
    static const uint32_t nodes[][2] = { { 2, 2 }, { 3, 4 }, { 5, 3 }, { 2, 7 } };
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        play_all_that_fit((WeftCollective){ .rank_count = nodes[i][0] * nodes[i][1],
                                            .ranks_per_node = nodes[i][1] });
    static const WeftGrid grids[] = {
        { 2, { 2, 2 }, 1, true },    { 2, { 3, 5 }, 1, false }, { 3, { 2, 5, 3 }, 1, true },
        { 3, { 4, 3, 2 }, 1, true }, { 2, { 2, 3 }, 3, true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(grids); i++) {
        uint32_t count = grids[i].hosts_per_switch;
        for (uint32_t d = 0; d < grids[i].dimensions; d++)
            count *= grids[i].sides[d];
        play_all_that_fit((WeftCollective){ .rank_count = count, .grid = grids[i] });
    }
}

static void with_one_rank_or_no_bytes_only_a_barrier_sends(void **state)
{
    for (const WeftAlgorithm *const *at = weft_host_algorithms; *at; at++)
        for (uint32_t count = 1; count <= 2; count++) {
            WeftCollective collective = { .kind = (*at)->kind,
                                          .rank_count = count,
                                          .bytes = count == 1 ? 100 : 0,
                                          .algorithm = *at };
            WeftParticipant participant = { .collective = &collective };
            WeftInbox inbox = { 0 };
            bool sends = count == 2 && collective.kind == WEFT_BARRIER;
            assert_int_equal(weft_participant_advance(&participant, &inbox),
                             sends ? WEFT_STEP_SEND : WEFT_STEP_NOTHING);
            assert_int_equal(participant.step.bytes, sends);
        }
}

/* Across one switch. 1000 B take 80 ns at 100 Gb/s. */
#define IDLE "link.delay=100ns switch.delay=300ns host.delay=250ns packet.mtu=1000 "
#define LATENCY_NS 1000.0
#define BYTE_NS 0.08

static void assert_round(const char *fabric, const char *pattern, const char *algorithm, int bytes,
                         double expected_ns)
{
    g_autoptr(json_t) result =
        run_json("run %s " IDLE "traffic.pattern=%s collective.algorithm=%s traffic.size=%d",
                 fabric, pattern, algorithm, bytes);
    assert_near(number_at(result, "collective.round_ns"), expected_ns, 1e-3);
}

static void idle_times_match_the_formulas(void **state)
{
    double whole_ns = LATENCY_NS + 21000 * BYTE_NS;
    assert_round("switch:16", "allreduce", "recursive-doubling", 21000, 4 * whole_ns);
    assert_round("switch:16", "broadcast", "binomial", 21000, 4 * whole_ns);
    assert_round("switch:11", "barrier", "dissemination", 8, 4 * (LATENCY_NS + 8 * BYTE_NS));
    assert_round("switch:7", "allreduce", "ring", 21000, 12 * (LATENCY_NS + 3000 * BYTE_NS));
    assert_round("switch:7", "broadcast", "pipeline", 21000,
                 6 * LATENCY_NS + (5 + 21) * 1000 * BYTE_NS);
    assert_round("switch:2", "alltoall", "direct", 21000, whole_ns);
    /* A neighbour is one more link and switch away. */
    assert_round("torus:3x5", "allreduce", "dimensions", 15000,
                 2 * (2 + 4) * (LATENCY_NS + 400) + 2 * 14000 * BYTE_NS);
}

/* Adaptive routes reorder a pair's pieces, and a rank may begin a round before another has ended
 * one. */
static void pieces_of_all_pairs_make_whole_messages(void **state)
{
    g_autoptr(json_t) result =
        run_json("run torus:3x3x3 routing.algorithm=adaptive traffic.pattern=alltoall "
                 "collective.algorithm=direct traffic.size=9000 traffic.messages=5");
    assert_int_equal(number_at(result, "messages.delivered"), 5 * 27 * 26);
    assert_int_equal(number_at(result, "messages.bytes"), 5 * 27 * 26 * 9000);
}

/* The latencies on the longest path, and how often n bytes pass the busiest link. */
typedef struct {
    const char *pattern, *algorithm;
    double latencies, passes;
} Formula;

/* Once where latency is nearly all of the time, and once where the bytes are. */
static void assert_formula(Formula formula, int ranks)
{
    /* A pipeline needs many more pieces than it has stages. */
    bool is_pipelined = strstr(formula.algorithm, "pipeline") || strstr(formula.algorithm, "tree");
    int long_bytes = is_pipelined
                         ? 70000 * (int)formula.latencies
                         : 1000 * (int)ceil(MAX(10 * formula.latencies, 150) / formula.passes);
    const struct {
        int bytes, delay_ns;
    } cases[] = { { ranks, 5000 }, { long_bytes, 5 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json(
            "run switch:%d link.delay=%dns switch.delay=0ns host.delay=0ns packet.mtu=1000 "
            "traffic.pattern=%s collective.algorithm=%s traffic.size=%d",
            ranks, cases[i].delay_ns, formula.pattern, formula.algorithm, cases[i].bytes);
        double share =
            number_at(result, "collective.round_ns") /
            (formula.latencies * 2 * cases[i].delay_ns + formula.passes * cases[i].bytes * BYTE_NS);
        if (share < 0.98 || share > 1.02)
            fail_msg("%s by %s of %d B on %d ranks takes %.3f of its formula", formula.pattern,
                     formula.algorithm, cases[i].bytes, ranks, share);
    }
}

/* From Thakur, Rabenseifner and Gropp (2005), Chan, Heimlich, Purkayastha and van de Geijn (2007)
 * and Sanders, Speck and Träff (2009). They round every logarithm up, as if ranks kept in step.
 * Ranks do not, so a binomial tree costs only its depth in latencies. */
static void assert_formulas(int ranks)
{
    double p = ranks, up = ceil(log2(p)), down = floor(log2(p)), share = (p - 1) / p;
    double members = exp2(down), spare = p - members, folds = spare > 0 ? 2 : 0;
    /* Latency meets both folds only if two paired members differ in every bit. */
    double fold_latencies = spare > members / 2 ? 2 : folds / 2;
    double bruck_blocks = 0, member_blocks = 0;
    for (unsigned distance = 1; distance < p; distance++)
        bruck_blocks += __builtin_popcount(distance);
    for (int stage = 0; stage < down; stage++)
        member_blocks += exp2(stage) + fmin(exp2(stage), spare);
    double folded_blocks = member_blocks + (spare > 0 ? p + 1 : 0);
    const Formula formulas[] = {
        { "allreduce", "ring", 2 * (p - 1), 2 * share },
        { "allreduce", "recursive-doubling", down + fold_latencies, down + folds },
        { "allreduce", "halving-doubling", 2 * down + folds, 2 * (1 - 1 / members) + folds },
        { "allreduce", "double-binary-tree", 2 * up, 2 },
        { "broadcast", "binomial", down, up },
        { "broadcast", "pipeline", p - 1, 1 },
        { "broadcast", "scatter-allgather", down + p - 1, 2 * share },
        { "barrier", "dissemination", up, up },
        { "alltoall", "pairwise", p - 1, p - 1 },
        { "alltoall", "bruck", up, bruck_blocks },
        { "reduce", "binomial", down, up },
        { "reduce", "pipeline", p - 1, 1 },
        { "reduce", "scatter-gather", up + down, 2 * share },
        { "gather", "direct", 1, p - 1 },
        { "gather", "binomial", down, p - 1 },
        { "scatter", "direct", 1, p - 1 },
        { "scatter", "binomial", down, p - 1 },
        { "allgather", "ring", p - 1, p - 1 },
        { "allgather", "bruck", up, p - 1 },
        { "allgather", "recursive-doubling", down + fold_latencies, folded_blocks },
        { "reduce-scatter", "ring", p - 1, p - 1 },
        { "reduce-scatter", "bruck", up, p - 1 },
        { "reduce-scatter", "recursive-halving", down + fold_latencies, folded_blocks },
        { "scan", "recursive-doubling", down, up },
        { "scan", "pipeline", p - 1, 1 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formulas); i++)
        assert_formula(formulas[i], ranks);
}

static void the_formulas_hold_for_awkward_counts(void **state)
{
    static const int counts[] = { 3, 5, 6, 7, 8, 12, 13, 17 };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i += cases_a_step(5))
        assert_formulas(counts[i]);
}

static void the_other_kinds_bandwidths_follow_nccl_tests(void **state)
{
    static const struct {
        const char *arguments;
        double bytes, bus_factor;
    } cases[] = {
        { "reduce traffic.source=2", 3000, 1 },
        { "gather traffic.source=4", 15000, 0.8 },
        { "scatter traffic.source=1", 15000, 0.8 },
        { "allgather", 15000, 0.8 },
        { "reduce-scatter", 15000, 0.8 },
        { "alltoall", 15000, 0.8 },
        { "broadcast", 3000, 1 },
        { "scan", 3000, 1 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            run_json("run switch:5 traffic.size=3000 traffic.pattern=%s", cases[i].arguments);
        double gbps = 8 * cases[i].bytes / number_at(result, "completion_ns");
        assert_near(number_at(result, "collective.algorithm_bandwidth_gbps"), gbps, 1e-6);
        assert_near(number_at(result, "collective.bus_bandwidth_gbps"), gbps * cases[i].bus_factor,
                    1e-6);
    }
}

static void rounds_and_bandwidths_follow_nccl_tests(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:4 " IDLE "traffic.pattern=allreduce traffic.size=100000 "
                 "traffic.messages=300 collective.algorithm=ring");
    double round_ns = 6 * (LATENCY_NS + 25000 * BYTE_NS);
    assert_near(number_at(result, "completion_ns"), 300 * round_ns, 1e-3);
    assert_near(number_at(result, "collective.algorithm_bandwidth_gbps"), 8e5 / round_ns, 1e-9);
    assert_near(number_at(result, "collective.bus_bandwidth_gbps"), 1.5 * 8e5 / round_ns, 1e-9);
}

static void all_to_all_on_a_small_mesh_delivers_every_message(void **state)
{
    g_autoptr(json_t) result = run_json("run mesh:2x4 traffic.pattern=alltoall traffic.size=64KiB");
    assert_delivered(result, 56, 3670016);
    assert_near(number_at(result, "collective.peak_round_ns"), 8 * 65536 * BYTE_NS * 4 / 4, 1e-6);
}

static void allreduce_ends_around_the_packet_size(void **state)
{
    g_autoptr(json_t) result =
        run_json("sweep fattree:k=8,n=2 traffic.hosts=0-31 traffic.pattern=allreduce "
                 "collective.algorithm=recursive-doubling --vary traffic.size=4095,4096,4097");
    for (int i = 0; i < 3; i++)
        assert_delivered(json_array_get(json_at(result, "runs"), (size_t)i), 160, 160 * (4095 + i));
}

/* However the vector is cut, P - 1 copies of it are combined and P - 1 handed out. */
static void allreduce_ends_around_the_eager_limit_too(void **state)
{
    g_autoptr(json_t) result =
        run_json("sweep fattree:k=8,n=2 traffic.hosts=0-31 traffic.pattern=allreduce "
                 "--vary collective.algorithm=ring,halving-doubling,double-binary-tree "
                 "--vary traffic.size=4095,4096,4097,65534,65535,65536");
    assert_int_equal(json_array_size(json_at(result, "runs")), 18);
    const double messages[] = { 32 * 62, 32 * 10, 4 * 31 };
    for (size_t i = 0; i < 18; i++) {
        json_t *run = json_array_get(json_at(result, "runs"), i);
        assert_delivered(run, messages[i / 6], 62 * number_at(run, "collective.bytes"));
    }
}

static void a_slow_link_changes_only_the_time_of_a_ring(void **state)
{
    const char *ring = "run torus:4x4 traffic.pattern=allreduce collective.algorithm=ring "
                       "traffic.size=1MiB traffic.messages=2";
    g_autoptr(json_t) equal = run_json("%s", ring);
    g_autoptr(json_t) slow = run_json("%s faults.degraded=host5:10Gb/s", ring);
    assert_delivered(equal, 2 * 16 * 30, 2 * 16 * 30 * 65536);
    assert_delivered(slow, 2 * 16 * 30, 2 * 16 * 30 * 65536);
    assert_within_share(number_at(slow, "collective.round_ns"), 30 * 65536 * 10 * BYTE_NS, 0.02);
}

static void a_named_algorithm_applies_to_the_kinds_that_have_it(void **state)
{
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    assert_true(weft_settings_set(settings, "collective.algorithm", "Ring", NULL));
    uint32_t ringless = 1u << WEFT_BARRIER | 1u << WEFT_GATHER;
    assert_true(
        weft_collective_check_algorithm(settings, ringless | 1u << WEFT_ALLGATHER, NULL, NULL));
    assert_call_refused(weft_collective_check_algorithm(settings, ringless, NULL, &error),
                        "barrier or gather");
    assert_call_refused(weft_collective_check_algorithm(settings, 0, NULL, &error),
                        "no collectives");
    WeftCollective collective = {
        .kind = WEFT_ALLGATHER, .rank_count = 5, .bytes = 8, .settings = settings
    };
    assert_true(weft_collective_choose(&collective, NULL, NULL));
    assert_ptr_equal(collective.algorithm, &weft_allgather_ring);
    collective.kind = WEFT_GATHER;
    assert_true(weft_collective_choose(&collective, NULL, NULL));
    assert_ptr_equal(collective.algorithm, &weft_gather_direct);
}

static void the_peak_counts_blue_genes_framing(void **state)
{
    g_autoptr(json_t) result = run_json("run torus:8x2x2 model=bluegene link.rate=1.4Gb/s "
                                        "traffic.pattern=alltoall traffic.size=2400");
    assert_near(number_at(result, "collective.peak_round_ns"), 32 * 10 * 270 / 0.175, 1e-3);
}

static void all_to_all_never_passes_the_peak(void **state)
{
    static const char *const models[] = { "", "routing.algorithm=adaptive", "model=infiniband",
                                          "model=bluegene" };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (size_t i = 0; i < 32; i += cases_a_step(3)) {
        int x = g_rand_int_range(random, 2, 10), y = g_rand_int_range(random, 2, 4);
        int bytes = g_rand_int_range(random, 1, i % 4 == 3 ? 3000 : 40000);
        const char *variants[] = { "", "collective.algorithm=two-phase", "traffic.hosts=0-2" };
        const char *variant = variants[g_rand_int_range(random, 0, 3)];
        g_autoptr(json_t) result =
            run_json("run %s:%dx%d traffic.pattern=alltoall traffic.size=%d %s %s",
                     i / 4 % 2 ? "mesh" : "torus", x, y, bytes, models[i % 4], variant);
        double share = number_at(result, "collective.share_of_peak");
        assert_true(share > 0 && share <= 1);
    }
    g_autoptr(json_t) tree =
        run_json("run fattree:k=4,n=2 traffic.pattern=alltoall traffic.size=256KiB");
    assert_near(number_at(tree, "collective.share_of_peak"), 0.95, 0.05);
}

static void every_model_runs_them_alike_on_any_threads(void **state)
{
    static const char *const networks[] = {
        "torus:3x4 routing.algorithm=adaptive",
        "torus:3x2 transport.window=8 transport.timeout=20us link.error_rate=2e-6",
        "fattree:k=3,n=2 model=infiniband",
        "torus:3x2 model=bluegene",
        "torus:2x2 model=loongson traffic.hosts=12-35 transport.window=2 transport.timeout=100ms",
    };
    static const char *const patterns[] = { "allreduce",
                                            "broadcast",
                                            "barrier",
                                            "alltoall",
                                            "reduce",
                                            "gather",
                                            "scatter",
                                            "allgather",
                                            "reduce-scatter",
                                            "scan",
                                            "allreduce collective.algorithm=double-binary-tree" };
    size_t count = G_N_ELEMENTS(patterns);
    for (size_t i = 0; i < G_N_ELEMENTS(networks) * count; i += cases_a_step(7)) {
        if (i % count >= 4 && i % 3 > 0)
            continue; /* the later patterns take turns */
        g_autofree char *arguments = g_strdup_printf(
            "run %s traffic.pattern=%s traffic.messages=2 traffic.size=%d", networks[i / count],
            patterns[i % count], i / count == 4 || i % count == 2 ? 8 : 9000);
        assert_same_output(0, arguments, arguments, 3);
    }
}

static void ranks_left_waiting_are_named(void **state)
{
    const char *lossy = "switch:3 traffic.pattern=broadcast traffic.source=1 link.error_rate=0.01";
    g_auto(Finished) run = run_program("run %s --json", lossy);
    assert_int_equal(run.status, 1);
    assert_contains(run.err, "2 of its 3 ranks");
    assert_contains(run.err, "rank 2 (host2)");
    g_autoptr(json_t) result = json_loads(run.out, 0, NULL);
    assert_true(json_is_null(json_at(result, "completion_ns")));
    assert_near(number_at(result, "stuck.ranks.0.missing"), 1, 0);
    g_auto(Finished) sweep = run_program("sweep %s --vary traffic.size=1KiB,2KiB", lossy);
    assert_int_equal(sweep.status, 1);
}

static void classes_run_their_own_collectives(void **state)
{
    g_auto(Finished) run = run_program(
        "run switch:8 --csv classes.a.traffic.pattern=allreduce classes.a.traffic.hosts=0-3 "
        "classes.a.collective.algorithm=ring classes.b.traffic.pattern=barrier");
    assert_int_equal(run.status, 0);
    assert_contains(run.out, "a.bus_bandwidth_gbps");
    assert_contains(run.out, ",ring,");
    assert_contains(run.out, ",dissemination,");
}

static void what_does_not_fit_says_why(void **state)
{
    assert_refused("run switch:8 traffic.pattern=alltoall collective.algorithm=two-phase",
                   "mesh or torus");
    assert_refused("run switch:8 traffic.pattern=alltoall collective.algorithm=ring", "direct");
    assert_refused("run switch:8 traffic.pattern=allreduce traffic.size=exponential:1KiB",
                   "one size");
    assert_refused("run switch:8 traffic.pattern=allreduce traffic.load=0.5", "traffic.load");
    assert_refused("run switch:8 traffic.pattern=barrier traffic.hosts=3", "two or more");
    assert_refused(
        "run switch:8 traffic.pattern=allreduce model=infiniband infiniband.operation=read",
        "a send or a write");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_ends_with_the_right_data),
        cmocka_unit_test(with_one_rank_or_no_bytes_only_a_barrier_sends),
        cmocka_unit_test(idle_times_match_the_formulas),
        cmocka_unit_test(pieces_of_all_pairs_make_whole_messages),
        cmocka_unit_test(the_formulas_hold_for_awkward_counts),
        cmocka_unit_test(the_other_kinds_bandwidths_follow_nccl_tests),
        cmocka_unit_test(rounds_and_bandwidths_follow_nccl_tests),
        cmocka_unit_test(all_to_all_on_a_small_mesh_delivers_every_message),
        cmocka_unit_test(allreduce_ends_around_the_packet_size),
        cmocka_unit_test(allreduce_ends_around_the_eager_limit_too),
        cmocka_unit_test(a_slow_link_changes_only_the_time_of_a_ring),
        cmocka_unit_test(a_named_algorithm_applies_to_the_kinds_that_have_it),
        cmocka_unit_test(the_peak_counts_blue_genes_framing),
        cmocka_unit_test(all_to_all_never_passes_the_peak),
        cmocka_unit_test(every_model_runs_them_alike_on_any_threads),
        cmocka_unit_test(ranks_left_waiting_are_named),
        cmocka_unit_test(classes_run_their_own_collectives),
        cmocka_unit_test(what_does_not_fit_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
