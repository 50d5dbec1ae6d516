/* What collectives give a backend that takes flows, against what their steps send. */
#include "rails.h"
#include "support/runs.h"
#include "workload/algorithms/algorithms.h"

enum {
    MOST_RANKS = 60,
};

typedef struct {
    uint64_t bytes[MOST_RANKS][MOST_RANKS]; /* between hosts */
    uint64_t message_count;
} Traffic;

static void add_bytes(Traffic *traffic, uint32_t source, uint32_t destination, uint64_t bytes)
{
    if (source != destination)
        traffic->bytes[source][destination] += bytes;
}

static void add_steps(Traffic *traffic, const WeftCollective *collective, uint32_t rank,
                      bool is_abridged)
{
    const WeftAlgorithm *algorithm = collective->algorithm;
    for (uint64_t index = 0;; index++) {
        WeftStep step = { 0 };
        if (!(is_abridged ? algorithm->abridged_step : algorithm->step)(collective, rank, index,
                                                                        &step))
            return;
        if (step.kind != WEFT_STEP_SEND)
            continue;
        uint32_t source = collective->hosts[rank], destination = collective->hosts[step.peer];
        add_bytes(traffic, source, destination, step.bytes);
        traffic->message_count += source != destination && !step.continues;
    }
}

static Traffic *traffic_of_steps(const WeftCollective *collective, bool is_abridged)
{
    Traffic *traffic = g_new0(Traffic, 1);
    for (uint32_t rank = 0; rank < collective->rank_count; rank++)
        add_steps(traffic, collective, rank, is_abridged);
    return traffic;
}

static void add_phase(Traffic *traffic, const WeftPhase *phase)
{
    assert_true(phase->turns > 0 && phase->hops > 0);
    traffic->message_count += phase->message_count;
    for (guint i = 0; i < phase->transfers->len; i++) {
        WeftTransfer transfer = g_array_index(phase->transfers, WeftTransfer, i);
        assert_true(transfer.source != transfer.destination && transfer.bytes > 0);
        add_bytes(traffic, transfer.source, transfer.destination, transfer.bytes);
    }
    for (guint i = 0; i < phase->cliques->len; i++) {
        WeftClique clique = g_array_index(phase->cliques, WeftClique, i);
        const uint32_t *hosts = &g_array_index(phase->members, uint32_t, clique.first);
        for (uint32_t pair = 0; pair < clique.count * clique.count; pair++)
            add_bytes(traffic, hosts[pair / clique.count], hosts[pair % clique.count],
                      clique.bytes);
    }
}

static Traffic *traffic_of_phases(const WeftCollective *collective)
{
    Traffic *traffic = g_new0(Traffic, 1);
    g_auto(WeftPhase) phase;
    weft_phase_init(&phase);
    for (uint32_t index = 0; collective->algorithm->phase(collective, index, &phase); index++) {
        add_phase(traffic, &phase);
        weft_phase_empty(&phase);
    }
    return traffic;
}

static void assert_like_steps(const WeftCollective *collective, Traffic *traffic)
{
    g_autofree Traffic *steps = traffic_of_steps(collective, false);
    if (memcmp(steps, traffic, sizeof *steps) != 0)
        fail_msg("%s by %s differs, with %u ranks and %zu bytes",
                 weft_collective_name(collective->kind), collective->algorithm->name,
                 collective->rank_count, (size_t)collective->bytes);
    g_free(traffic);
}

/* Of a grid and of nodes at once, so that most algorithms fit. Ranks may share hosts. */
static WeftCollective random_collective(GRand *random, uint32_t *hosts)
{
    WeftGrid grid = { .dimensions = 2,
                      .hosts_per_switch = (uint32_t)g_rand_int_range(random, 1, 4) };
    grid.sides[0] = (uint32_t)g_rand_int_range(random, 1, 6);
    grid.sides[1] = (uint32_t)g_rand_int_range(random, 2, 5);
    uint32_t count = grid.hosts_per_switch * grid.sides[0] * grid.sides[1];
    bool shares_hosts = g_rand_boolean(random);
    for (uint32_t rank = 0; rank < count; rank++)
        hosts[rank] =
            shares_hosts ? (uint32_t)g_rand_int_range(random, 0, (int)count) : count - 1 - rank;
    uint64_t bytes = 1 + g_rand_int(random) % (1u << g_rand_int_range(random, 1, 21));
    return (WeftCollective){ .rank_count = count,
                             .root = (uint32_t)g_rand_int_range(random, 0, (int)count),
                             .hosts = hosts,
                             .bytes = bytes,
                             .grain_bytes = (uint32_t)(1 + bytes / (1 + g_rand_int(random) % 12)),
                             .grid = grid,
                             .seed = g_rand_int(random),
                             .ranks_per_node = grid.sides[0] };
}

static void flows_carry_what_the_steps_send(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    uint32_t hosts[MOST_RANKS];
    for (const WeftAlgorithm *const *at = weft_host_algorithms; *at; at++) {
        for (uint32_t tried = 0; (*at)->phase && tried < 100;) {
            WeftCollective collective = random_collective(random, hosts);
            collective.algorithm = *at;
            collective.kind = (*at)->kind;
            /* Phases are true for any count, though some algorithms take them only for many. */
            if (((*at)->fits && !(*at)->fits(&collective, NULL)) ||
                weft_collective_is_idle(&collective) ||
                !take_rail_algorithm(&collective, g_rand_int(random) % 3))
                continue;
            tried++;
            assert_like_steps(&collective, traffic_of_phases(&collective));
            if ((*at)->abridged_step)
                assert_like_steps(&collective, traffic_of_steps(&collective, true));
        }
    }
}

static void assert_like_packets(const char *arguments)
{
    g_autoptr(json_t) packets = run_json("run %s", arguments);
    g_autoptr(json_t) flows = run_json("run %s run.fidelity=flow", arguments);
    double ratio = number_at(flows, "completion_ns") / number_at(packets, "completion_ns");
    if (!(ratio > 0.98 && ratio < 1.02))
        fail_msg("%s: flows take %.3f of the time of packets", arguments, ratio);
    assert_near(number_at(flows, "messages.delivered"), number_at(packets, "messages.delivered"),
                0);
    assert_near(number_at(flows, "messages.bytes"), number_at(packets, "messages.bytes"), 0);
}

#define NODES "fattree:ports=8,nodes=4,rails=3 node.rate=900Gb/s"

/* A second round shows whether ranks that finish early go on. */
static void every_algorithm_takes_the_time_of_its_packets(void **state G_GNUC_UNUSED)
{
    for (const WeftAlgorithm *const *at = weft_host_algorithms; *at; at++) {
        const char *fabric = (*at)->fits == weft_needs_a_grid ? "torus:3x3"
                             : (*at)->fits                    ? NODES
                                                              : "switch:8";
        for (uint32_t rounds = 1; rounds <= 1u + ((*at)->phase != NULL);
             rounds += (uint32_t)cases_a_step(2)) {
            g_autofree char *arguments = g_strdup_printf(
                "%s traffic.pattern=%s collective.algorithm=%s traffic.size=%s traffic.messages=%u",
                fabric, weft_collective_name((*at)->kind), (*at)->name,
                weft_collective_has_blocks((*at)->kind) ? "256KiB" : "2000001", rounds);
            assert_like_packets(arguments);
        }
    }
}

static void a_pipeline_feeds_several_links_at_once(void **state G_GNUC_UNUSED)
{
    assert_like_packets("torus:4x4x2 model=bluegene traffic.pattern=broadcast "
                        "collective.algorithm=dimensions traffic.size=512KiB traffic.messages=2");
}

static void motifs_take_the_time_of_their_packets(void **state G_GNUC_UNUSED)
{
    assert_like_packets(NODES " traffic.pattern=halo motif.size=256KiB motif.compute=10us");
    assert_like_packets(NODES " traffic.pattern=fft motif.size=2MiB motif.compute=10us");
    assert_like_packets(NODES " traffic.pattern=training motif.size=1MiB motif.pipeline=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_carry_what_the_steps_send),
        cmocka_unit_test(every_algorithm_takes_the_time_of_its_packets),
        cmocka_unit_test(a_pipeline_feeds_several_links_at_once),
        cmocka_unit_test(motifs_take_the_time_of_their_packets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
