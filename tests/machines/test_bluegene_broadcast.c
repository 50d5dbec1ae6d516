/* Broadcast with the deposit bit, and the torus's link-level resend. */
#include "machines/bluegene/broadcast.h"
#include "support/runs.h"

#include <math.h>

#define TORUS "model=bluegene bluegene.network=torus "
#define BROADCAST TORUS "traffic.pattern=broadcast "

/* Of one torus link: 400 MB/s, and 240 bytes in each 270 while both ways are busy. */
static const double payload_gbps = 3.2 * 240 / 270;

static const char *algorithm_of(json_t *result)
{
    return text_at(result, "collective.algorithm");
}

typedef struct {
    WeftFabric fabric;
    WeftCollective collective;
    uint32_t hosts[5 * 5 * 5];
} Job;

static void draw_job(Job *job, GRand *random)
{
    WeftGrid grid = { .dimensions = 3, .hosts_per_switch = 1, .wraps = draw_below(random, 4) > 0 };
    uint32_t low[3], sides[3], count = 1;
    for (uint32_t d = 0; d < 3; d++) {
        grid.sides[d] = 2 + draw_below(random, 4);
        sides[d] = draw_below(random, 2) ? grid.sides[d] : 1 + draw_below(random, grid.sides[d]);
        low[d] = draw_below(random, grid.sides[d] - sides[d] + 1);
        count *= sides[d];
    }
    for (uint32_t i = 0; i < count; i++)
        job->hosts[i] = low[0] + i % sides[0] +
                        grid.sides[0] * (low[1] + i / sides[0] % sides[1] +
                                         grid.sides[1] * (low[2] + i / sides[0] / sides[1]));
    job->fabric = (WeftFabric){ .grid = grid };
    job->collective = (WeftCollective){ .rank_count = count,
                                        .root = draw_below(random, count),
                                        .hosts = job->hosts,
                                        .bytes = 1 + draw_below(random, 240),
                                        .grain_bytes = 10,
                                        .fabric = &job->fabric };
}

static uint32_t next_node(const WeftGrid *grid, uint32_t node, uint32_t port)
{
    uint32_t stride = 1, side = grid->sides[port / 2];
    for (uint32_t d = 0; d < port / 2; d++)
        stride *= grid->sides[d];
    uint32_t at = node / stride % side, next = (at + (port % 2 ? side - 1 : 1)) % side;
    assert_true(grid->wraps || (port % 2 ? at > 0 : at + 1 < side));
    return node + (next - at) * stride;
}

typedef struct {
    uint32_t copies[5 * 5 * 5][24];
    uint32_t link_packets[5 * 5 * 5][6];
} Tally;

static void follow_sends(const Job *job, uint32_t rank, Tally *tally)
{
    bool has[24] = { false };
    WeftStep step = { 0 };
    for (uint64_t i = 0; weft_bg_deposit_broadcast.step(&job->collective, rank, i, &step);
         i++, step = (WeftStep){ 0 }) {
        has[step.tag] |= step.kind == WEFT_STEP_RECEIVE;
        if (step.kind != WEFT_STEP_SEND)
            continue;
        assert_true(has[step.tag] || rank == job->collective.root);
        uint32_t node = job->hosts[rank];
        for (uint32_t hop = 0; hop <= step.more_receivers; hop++) {
            tally->link_packets[node][step.route]++;
            node = next_node(&job->fabric.grid, node, step.route);
            tally->copies[node][step.tag]++;
        }
        assert_int_equal(node, job->hosts[step.peer]);
    }
}

static uint32_t most_on_a_link(const Tally *tally)
{
    uint32_t most = 0;
    for (size_t node = 0; node < G_N_ELEMENTS(tally->link_packets); node++)
        for (size_t port = 0; port < 6; port++)
            most = MAX(most, tally->link_packets[node][port]);
    return most;
}

static void every_member_gets_each_packet_once_and_no_other_node_any(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200; i++) {
        Job job;
        Tally tally = { 0 };
        draw_job(&job, random);
        assert_true(weft_bg_deposit_broadcast.fits(&job.collective, NULL));
        uint32_t packets = (uint32_t)(job.collective.bytes + 9) / 10, on_root = 0;
        bool receives[5 * 5 * 5] = { false };
        for (uint32_t rank = 0; rank < job.collective.rank_count; rank++) {
            follow_sends(&job, rank, &tally);
            receives[job.hosts[rank]] = rank != job.collective.root;
        }
        for (size_t node = 0; node < G_N_ELEMENTS(receives); node++)
            for (uint32_t packet = 0; packet < 24; packet++)
                assert_int_equal(tally.copies[node][packet], receives[node] && packet < packets);
        /* Colours share no link, so none is busier than the root's, where each starts. */
        for (size_t port = 0; port < 6; port++)
            on_root = MAX(on_root, tally.link_packets[job.hosts[job.collective.root]][port]);
        assert_int_equal(most_on_a_link(&tally), on_root);
    }
}

static void a_lines_links_carry_the_message_once(void **state)
{
    g_autoptr(json_t) result =
        run_json("run mesh:8x4 " BROADCAST "traffic.hosts=switch[0-7]-2 traffic.size=2400B");
    assert_string_equal(algorithm_of(result), "deposit");
    assert_delivered(result, 7, 7 * 2400);
    assert_near(number_at(result, "packets.created"), 10, 0);
    assert_near(number_at(result, "packets.copied"), 60, 0);
    assert_near(number_at(result, "hops_mean"), 4, 1e-9);
    /* Ten packets of 262 bytes, at 2.5 ns a byte. */
    assert_near(number_at(result, "link_utilization.max") * number_at(result, "completion_ns"),
                6550, 0.01);
}

static void a_short_message_takes_both_ways_round_a_ring(void **state)
{
    g_autoptr(json_t) line = run_json("run torus:16 " BROADCAST);
    g_autoptr(json_t) farthest = run_json("run torus:16 " TORUS "traffic.pattern=stream "
                                          "traffic.destination=8 traffic.messages=1");
    assert_within_share(number_at(line, "completion_ns"), number_at(farthest, "completion_ns"),
                        0.01);
}

/* The published figures, over 99% and over 96%, are recalled: these are bands. */
static void long_messages_keep_all_the_links_into_a_node_busy(void **state)
{
    static const struct {
        const char *arguments;
        double receivers, peak_gbps, least_share;
    } fills[] = {
        { "torus:8x8x2 traffic.hosts=switch[0-7]-0-0", 7, 2 * payload_gbps, 0.99 },
        { "torus:8x8x2 traffic.hosts=switch[0-7]-[0-7]-1", 63, 4 * payload_gbps, 0.95 },
        { "torus:3x3x3 traffic.source=13", 26, 6 * payload_gbps, 0.9 },
        { "mesh:4x4 traffic.source=6", 15, 2 * 3.2 * 240 / 262, 0.9 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fills); i++) {
        g_autoptr(json_t) result =
            run_json("run %s " BROADCAST "traffic.size=144000B", fills[i].arguments);
        assert_delivered(result, fills[i].receivers, fills[i].receivers * 144000);
        double share =
            number_at(result, "collective.algorithm_bandwidth_gbps") / fills[i].peak_gbps;
        /* Two links of a ring never meet traffic that comes the other way, and so save 8 bytes. */
        if (share < fills[i].least_share || share > 270.0 / 262)
            fail_msg("%s reaches %g of its peak", fills[i].arguments, share);
    }
}

#define CROWD                                                                                      \
    TORUS "traffic.size=7000B traffic.messages=3 "                                                 \
          "classes.a.traffic.pattern=broadcast classes.b.traffic.pattern=broadcast "               \
          "classes.b.traffic.source=7 classes.c.traffic.pattern=broadcast "                        \
          "classes.c.traffic.source=13 classes.c.bluegene.priority=high "                          \
          "classes.d.traffic.pattern=uniform classes.d.traffic.messages=8 "

static void broadcasts_under_full_load_all_finish(void **state)
{
    static const char *const variants[] = {
        "torus:8x3 switch.buffer=512B",
        "torus:8x3 switch.buffer=512B routing.algorithm=dor switch.queueing=fifo",
        "torus:4x3x2 switch.queueing=voq link.error_rate=5e-5",
        "mesh:6x4 switch.forwarding=store-and-forward",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autofree char *run = g_strdup_printf("run %s " CROWD, variants[i]);
        g_autoptr(json_t) result = run_json("%s", run);
        double messages = 3 * 3 * 23 + 8 * 24;
        assert_delivered(result, messages, messages * 7000);
        assert_same_output(0, run, run, 3);
    }
}

static void other_sets_and_faults_fall_to_the_hosts_and_say_so(void **state)
{
    static const struct {
        const char *arguments, *cause;
    } misfits[] = {
        { "traffic.hosts=0-4", "a line, plane or box" },
        { "traffic.hosts=0,1,3", "a line, plane or box" },
        { "traffic.hosts=3,4", "a line, plane or box" },
        { "job.placement=listed traffic.hosts=0,2,1,3", "in the order of the nodes" },
        { "job.ranks_per_host=2 traffic.hosts=0,3", "one rank on each node" },
        { "faults.switches=switch1-1", "with none of them failed" },
        { "faults.links=switch1-1[1]", "the fault at switch1-1[1]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(misfits); i++) {
        g_autoptr(json_t) result = run_json("run torus:4x4 " BROADCAST "%s", misfits[i].arguments);
        assert_string_not_equal(algorithm_of(result), "deposit");
        g_autofree char *asked = g_strdup_printf(
            "run torus:4x4 " BROADCAST "collective.algorithm=deposit %s", misfits[i].arguments);
        assert_refused(asked, misfits[i].cause);
    }
    g_autoptr(json_t) beside = run_json("run torus:4x4 " BROADCAST "faults.links=switch1-1[1] "
                                        "traffic.hosts=switch[0-3]-[2-3]");
    assert_string_equal(algorithm_of(beside), "deposit");
    assert_delivered(beside, 7, 7 * 240);
    assert_refused("run torus:4x4 " BROADCAST "traffic.hosts=switch[0-4]-0", "unknown switch");
}

static void only_torus_links_resend(void **state)
{
    g_autoptr(json_t) result = run_json("run torus:8 " TORUS "traffic.pattern=stream "
                                        "traffic.destination=2 traffic.messages=5000 "
                                        "link.error_rate=1e-4");
    double p = 1 - pow(1 - 1e-4, 8 * 262), crossings = 2 * 5000;
    assert_delivered(result, 5000, 5000 * 240);
    assert_near(number_at(result, "packets.retransmitted"), crossings * p / (1 - p),
                4 * sqrt(crossings * p) / (1 - p));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_gets_each_packet_once_and_no_other_node_any),
        cmocka_unit_test(a_lines_links_carry_the_message_once),
        cmocka_unit_test(a_short_message_takes_both_ways_round_a_ring),
        cmocka_unit_test(long_messages_keep_all_the_links_into_a_node_busy),
        cmocka_unit_test(broadcasts_under_full_load_all_finish),
        cmocka_unit_test(other_sets_and_faults_fall_to_the_hosts_and_say_so),
        cmocka_unit_test(only_torus_links_resend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
