/* Collectives: the data that their schedules move, and their times against the formulas. */
#include "../experiment/runs.h"
#include "workload/algorithms/algorithms.h"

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
    uint64_t *buffer, index;
    GPtrArray *letters;
    bool has_finished;
} Player;

static uint64_t first_value(uint32_t rank, uint64_t offset)
{
    uint64_t bits = ((uint64_t)rank << 32 | (offset + 1)) * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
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
        uint64_t *place = &player->buffer[letter->step.to_offset];
        for (uint64_t at = 0; at < letter->step.bytes; at++)
            place[at] = letter->values[at] + (letter->step.reduces ? place[at] : 0);
        g_ptr_array_remove_index_fast(player->letters, i);
    }
    return count == receive->count;
}

static bool play_step(const WeftCollective *collective, Player *players, uint32_t rank)
{
    Player *player = &players[rank];
    WeftStep step = { 0 };
    player->has_finished = !collective->algorithm->step(collective, rank, player->index, &step);
    if (player->has_finished || (step.kind == WEFT_STEP_RECEIVE && !open_letters(player, &step)))
        return false;
    if (step.kind == WEFT_STEP_SEND) {
        assert_true(step.peer < collective->rank_count && step.peer != rank && step.bytes > 0);
        Letter *letter = g_malloc(sizeof *letter + step.bytes * sizeof(uint64_t));
        letter->step = step;
        memcpy(letter->values, &player->buffer[step.from_offset], step.bytes * sizeof(uint64_t));
        g_ptr_array_add(players[step.peer].letters, letter);
    }
    player->index++;
    return true;
}

static void assert_outcome(const WeftCollective *collective, uint32_t rank, const uint64_t *buffer)
{
    uint64_t count = collective->rank_count, bytes = collective->bytes;
    for (uint64_t at = 0; at < bytes; at++) {
        uint64_t sum = 0;
        for (uint32_t other = 0; other < count; other++) {
            sum += first_value(other, at);
            if (collective->kind == WEFT_ALLTOALL && other != rank)
                assert_int_equal(buffer[(count + other) * bytes + at],
                                 first_value(other, rank * bytes + at));
        }
        if (collective->kind == WEFT_ALLREDUCE)
            assert_int_equal(buffer[at], sum);
        if (collective->kind == WEFT_BROADCAST)
            assert_int_equal(buffer[at], first_value(collective->root, at));
    }
}

/* Runs each rank in turn as far as it can go, but for one that never comes. Returns how many
 * finished. */
static uint32_t play(const WeftCollective *collective, uint32_t absent)
{
    uint32_t count = collective->rank_count, finished = 0;
    uint64_t size = collective->bytes * (collective->kind == WEFT_ALLTOALL ? AREAS * count : 1);
    g_autofree Player *players = g_new0(Player, count);
    for (uint32_t rank = 0; rank < count; rank++) {
        players[rank].buffer = g_new0(uint64_t, size);
        players[rank].letters = g_ptr_array_new_with_free_func(g_free);
        for (uint64_t at = 0; at < size; at++)
            players[rank].buffer[at] = first_value(rank, at);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t rank = 0; rank < count; rank++)
            while (rank != absent && play_step(collective, players, rank))
                has_moved = true;
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        finished += players[rank].has_finished;
        if (absent == WEFT_NONE) {
            assert_int_equal(players[rank].letters->len, 0);
            assert_outcome(collective, rank, players[rank].buffer);
        }
        g_free(players[rank].buffer);
        g_ptr_array_unref(players[rank].letters);
    }
    return finished;
}

static void play_all_that_fit(WeftCollective collective)
{
    static const WeftAlgorithm *const algorithms[] = {
        &weft_allreduce_dimensions,  &weft_allreduce_ring,       &weft_allreduce_doubling,
        &weft_broadcast_pipeline,    &weft_broadcast_dimensions, &weft_broadcast_binomial,
        &weft_barrier_dissemination, &weft_alltoall_direct,      &weft_alltoall_two_phase,
    };
    static const uint64_t sizes[] = { 1, MTU_BYTES, MTU_BYTES + 1, 43 };
    collective.mtu_bytes = MTU_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        collective.algorithm = algorithms[i];
        collective.kind = algorithms[i]->kind;
        if (algorithms[i]->fits && !algorithms[i]->fits(&collective, NULL))
            continue;
        for (size_t size = 0; size < G_N_ELEMENTS(sizes); size++) {
            collective.bytes = collective.seed = sizes[size];
            collective.root = (uint32_t)(size * 5 % collective.rank_count);
            assert_int_equal(play(&collective, WEFT_NONE), collective.rank_count);
        }
        if (collective.kind == WEFT_BARRIER)
            assert_int_equal(play(&collective, collective.root), 0);
    }
}

static void every_rank_ends_with_the_right_data(void **state)
{
    static const uint32_t counts[] = { 2, 3, 4, 5, 6, 7, 8, 11, 16, 17, 31, 33 };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        play_all_that_fit((WeftCollective){ .rank_count = counts[i] });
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

static void rounds_and_bandwidths_follow_nccl_tests(void **state)
{
    g_autoptr(json_t) result =
        run_json("run switch:4 " IDLE "traffic.pattern=allreduce traffic.size=100000 "
                 "traffic.messages=300");
    double round_ns = 6 * (LATENCY_NS + 25000 * BYTE_NS);
    assert_string_equal(json_string_value(json_at(result, "collective.algorithm")), "ring");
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
                 "--vary traffic.size=4095,4096,4097");
    for (int i = 0; i < 3; i++)
        assert_delivered(json_array_get(json_at(result, "runs"), (size_t)i), 160, 160 * (4095 + i));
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
    static const char *const patterns[] = { "allreduce", "broadcast", "barrier", "alltoall" };
    for (size_t i = 0; i < G_N_ELEMENTS(networks) * G_N_ELEMENTS(patterns); i += cases_a_step(3)) {
        g_autofree char *arguments =
            g_strdup_printf("run %s traffic.pattern=%s traffic.messages=2 traffic.size=%d",
                            networks[i / 4], patterns[i % 4], i / 4 == 4 || i % 4 == 2 ? 8 : 9000);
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
        cmocka_unit_test(idle_times_match_the_formulas),
        cmocka_unit_test(rounds_and_bandwidths_follow_nccl_tests),
        cmocka_unit_test(all_to_all_on_a_small_mesh_delivers_every_message),
        cmocka_unit_test(allreduce_ends_around_the_packet_size),
        cmocka_unit_test(the_peak_counts_blue_genes_framing),
        cmocka_unit_test(all_to_all_never_passes_the_peak),
        cmocka_unit_test(every_model_runs_them_alike_on_any_threads),
        cmocka_unit_test(ranks_left_waiting_are_named),
        cmocka_unit_test(classes_run_their_own_collectives),
        cmocka_unit_test(what_does_not_fit_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
