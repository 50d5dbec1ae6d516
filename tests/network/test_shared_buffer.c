/* Ethernet's switches against theory, under hosts that send at line rate and never resend. */
#include "network/inspection/deadlock.h"
#include "scenario/packet_plan.h"
#include "scenario/subject.h"
#include "scenario/testbed.h"
#include "support/program.h"

enum {
    MOST_HOSTS = 64,
};

#define US (1000 * WEFT_PS_PER_NS)

typedef struct {
    uint32_t destination, bytes; /* it is idle if it has no bytes */
    uint8_t lane;
    bool is_urgent;
    uint32_t sent, received, marked, trimmed; /* of its packets */
    WeftTime longest_ps;
} Sender;

typedef struct {
    WeftSubject *subject;
    WeftTestbed *testbed;
    WeftNetworkParameters parameters;
    WeftNetwork *network;
    WeftTime now_ps, stop_ps;
    Sender senders[MOST_HOSTS];
} Bench;

static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const Bench *bench = context;
    const Sender *sender = &bench->senders[host];
    if (!sender->bytes || now_ps >= bench->stop_ps)
        return (WeftOffer){ .ready_ps = WEFT_NEVER };
    if (lanes[sender->lane].credit_bytes == 0)
        return (WeftOffer){ .ready_ps = WEFT_NEVER, .awaits_credit = true };
    return (WeftOffer){ .ready_ps = now_ps, .lane = sender->lane };
}

static void take(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                 WeftPacket *packet)
{
    Sender *sender = &((Bench *)context)->senders[host];
    *packet = (WeftPacket){ .created_ps = now_ps,
                            .source = host,
                            .destination = sender->destination,
                            .bytes = sender->bytes,
                            .salt = host,
                            .is_urgent = sender->is_urgent };
    sender->sent++;
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    Sender *sender = &((Bench *)context)->senders[packet->source];
    sender->received++;
    sender->marked += packet->is_marked;
    sender->trimmed += packet->is_trimmed;
    sender->longest_ps = MAX(sender->longest_ps, now_ps - packet->created_ps);
    return false;
}

static void lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
}

/* Its parameters and senders may be changed until it first runs. */
G_GNUC_PRINTF(2, 3) static Bench *bench_new(const char *fabric, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *all = g_strconcat("model=roce ", text, NULL);
    g_auto(GStrv) settings = g_strsplit(all, " ", 0);
    g_autoptr(GError) error = NULL;
    Bench *bench = g_new0(Bench, 1);
    bench->subject = weft_subject_open(NULL, fabric, (const char *const *)settings, &error);
    if (bench->subject)
        bench->testbed =
            weft_testbed_new_idle(bench->subject->fabric, bench->subject->settings, &error);
    if (error)
        fail_msg("%s: %s", all, error->message);
    bench->parameters = *weft_testbed_packet_plan(bench->testbed).network;
    bench->stop_ps = WEFT_NEVER;
    return bench;
}

static void bench_free(Bench *bench)
{
    weft_network_free(bench->network);
    weft_testbed_free(bench->testbed);
    weft_subject_free(bench->subject);
    g_free(bench);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

static void aim(Bench *bench, uint32_t source, uint32_t destination)
{
    bench->senders[source] =
        (Sender){ .destination = destination, .bytes = bench->parameters.sharing.frame_bytes };
}

static void run_for(Bench *bench, WeftTime time_ps)
{
    WeftEndpoints endpoints = { offer, take, receive, lose, bench, .chooses_lanes = true };
    if (!bench->network)
        bench->network = weft_network_new(&bench->parameters, 1, NULL, endpoints, (WeftPolicy){ 0 },
                                          (WeftTrafficHint){ .packet_bytes = 1000 });
    weft_engine_run(weft_network_engine(bench->network), bench->now_ps += time_ps);
}

static void drain(Bench *bench)
{
    bench->stop_ps = bench->now_ps;
    run_for(bench, 1000000 * US);
}

static const WeftFabric *fabric_of(const Bench *bench)
{
    return bench->parameters.routing->fabric;
}

static uint32_t port_to(const Bench *bench, uint32_t host)
{
    return fabric_of(bench)->ports[weft_host_port(fabric_of(bench), host)].peer;
}

static double queue_to(const Bench *bench, uint32_t host)
{
    uint32_t bytes;
    weft_network_queued_bytes(bench->network, port_to(bench, host), 1, &bytes);
    return bytes;
}

static WeftQueueCounts count_all(const Bench *bench)
{
    WeftQueueCounts sum = { 0 };
    for (uint32_t port = 0; port < fabric_of(bench)->port_count; port++) {
        WeftQueueCounts counts = weft_network_queue_counts(bench->network, port, bench->now_ps);
        weft_queue_counts_add(&sum, &counts, 1);
    }
    return sum;
}

/* Four leaves of four hosts, on cables of 1 to 400 m and of mixed rates. */
static const char *write_random_star(GRand *random)
{
    g_autoptr(GString) text = g_string_new("hosts=0\nhosts=4 leaf[1-4]\n");
    for (unsigned leaf = 1; leaf <= 4; leaf++)
        g_string_append_printf(text, "leaf%u spine %sGb/s %uns\n", leaf,
                               PICK(random, "25", "100", "100", "400", "800"),
                               draw_between(random, 5, 2000));
    return scratch_file("star.edges", text->str);
}

static Bench *run_random_incasts(uint32_t seed, const char *more)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *fabric = write_random_star(random);
    const char *mtu = PICK(random, "256B", "1KiB", "4KiB", "9000B");
    const char *forwarding = PICK(random, "cut-through", "store-and-forward");
    const char *threshold = PICK(random, "ethernet.alpha=0.01", "ethernet.alpha=0.05",
                                 "ethernet.pfc.pause=1B", "ethernet.pfc.pause=30KB");
    Bench *bench = bench_new(fabric, "packet.mtu=%s switch.forwarding=%s switch.delay=%uns %s%s",
                             mtu, forwarding, draw_below(random, 600), threshold, more);
    uint32_t targets[] = { draw_below(random, 16), draw_below(random, 16), draw_below(random, 16) };
    for (uint32_t host = 0; host < 16; host++) {
        aim(bench, host, targets[draw_below(random, G_N_ELEMENTS(targets))]);
        if (draw_below(random, 4) == 0)
            bench->senders[host].bytes =
                draw_between(random, WEFT_SHORTEST_FRAME_BYTES, bench->senders[host].bytes);
    }
    for (unsigned step = 0; step < 10; step++) {
        run_for(bench, 15 * US);
        assert_null(weft_network_find_deadlock(bench->network));
    }
    drain(bench);
    assert_int_equal(weft_network_packets_in_flight(bench->network), 0);
    return bench;
}

static void pfc_with_enough_headroom_never_drops(void **state)
{
    for (uint32_t seed = 0; seed < 60; seed += (uint32_t)cases_a_step(6)) {
        g_autoptr(Bench) bench = run_random_incasts(seed, "");
        WeftNetworkCounts counts = weft_network_counts(bench->network);
        assert_true(count_all(bench).pauses > 0);
        assert_int_equal(counts.delivered, counts.created);
    }
}

static void pfc_with_too_little_does(void **state)
{
    for (uint32_t seed = 0; seed < 12; seed += (uint32_t)cases_a_step(6)) {
        g_autoptr(Bench) bench = run_random_incasts(seed, " ethernet.pfc.headroom=1KB");
        WeftNetworkCounts counts = weft_network_counts(bench->network);
        assert_true(counts.dropped[WEFT_DROP_NO_HEADROOM] > 0);
        assert_int_equal(counts.dropped[WEFT_DROP_NO_HEADROOM], count_all(bench).drops);
        assert_int_equal(counts.delivered + count_all(bench).drops, counts.created);
    }
}

/* A round trip of 10 us holds 125,000 B, of which the receiver takes a 32nd meanwhile. */
static void headroom_must_hold_the_cables_round_trip(void **state)
{
    static const unsigned headroom_bytes[] = { 115000, 130000 };
    for (size_t i = 0; i < G_N_ELEMENTS(headroom_bytes); i++) {
        g_autoptr(Bench) bench = bench_new("switch:33",
                                           "link.delay=5us switch.delay=0ns packet.mtu=1KiB "
                                           "ethernet.pfc.pause=20KB ethernet.pfc.headroom=%uB",
                                           headroom_bytes[i]);
        for (uint32_t host = 1; host < 33; host++)
            aim(bench, host, 0);
        run_for(bench, 30 * US);
        assert_int_equal(count_all(bench).drops > 0, i == 0);
        assert_int_equal(weft_network_link_counts(bench->network, port_to(bench, 1), 0).bytes, 84);
    }
}

/* Choudhury and Hahne (1998). */
static void congested_outputs_share_the_pool_by_the_closed_form(void **state)
{
    static const double alphas[] = { 0.125, 1, 4 };
    for (size_t i = 0; i < G_N_ELEMENTS(alphas); i++) {
        for (uint32_t n = 1; n <= 8; n *= 2) {
            g_autoptr(Bench) bench = bench_new(
                "switch:24", "roce.pfc=false packet.mtu=1KiB ethernet.buffer=1MB ethernet.alpha=%g",
                alphas[i]);
            for (uint32_t sender = 0; sender < 2 * n; sender++)
                aim(bench, 8 + sender, sender / 2);
            run_for(bench, 100 * US);
            double pool_bytes = (double)bench->parameters.sharing.pool_bytes[0];
            double each_bytes = alphas[i] * pool_bytes / (1 + n * alphas[i]), sum_bytes = 0;
            /* All outputs start a frame at once, which lifts the threshold by so much. */
            double step_bytes = (n * alphas[i] + 2) * bench->parameters.sharing.frame_bytes;
            for (uint32_t host = 0; host < n; host++) {
                assert_near(queue_to(bench, host), each_bytes, step_bytes);
                sum_bytes += queue_to(bench, host);
            }
            assert_within_share(sum_bytes, n * each_bytes, 0.02);
        }
    }
}

/* Each input swings between its threshold with some headroom, and two frames below it. */
static void so_do_congested_inputs_under_pfc(void **state)
{
    for (uint32_t n = 2; n <= 8; n *= 2) {
        g_autoptr(Bench) bench =
            bench_new("switch:9", "packet.mtu=1KiB ethernet.buffer=2MB ethernet.alpha=0.25");
        for (uint32_t host = 1; host <= n; host++)
            aim(bench, host, 0);
        run_for(bench, 200 * US);
        double pool_bytes = (double)bench->parameters.sharing.pool_bytes[0];
        assert_within_share(queue_to(bench, 0) / n, 0.25 * pool_bytes / (1 + n * 0.25), 0.02);
    }
}

static void fixed_thresholds_pause_and_resume_where_they_are_set(void **state)
{
    g_autoptr(Bench) bench =
        bench_new("switch:3", "link.delay=1ns switch.delay=0ns switch.forwarding=store-and-forward "
                              "ethernet.pfc.pause=60KB ethernet.pfc.resume=30KB packet.mtu=1KiB");
    aim(bench, 1, 0);
    aim(bench, 2, 0);
    run_for(bench, 20 * US);
    double least = INFINITY, most = 0;
    for (unsigned step = 0; step < 2000; step++) {
        run_for(bench, US / 10);
        least = fmin(least, queue_to(bench, 0) / 2);
        most = fmax(most, queue_to(bench, 0) / 2);
    }
    assert_near(least, 30000, 3000);
    assert_near(most, 60000, 3000);
    /* Each of two senders at line rate must be paused for half of the time. */
    assert_within_share((double)count_all(bench).paused_ps, (double)bench->now_ps, 0.07);
}

/* Host 0 and its neighbour share a cable of twice their rate. Host 0 is one of five that send to
 * host 6, and the neighbour sends to an idle host. Returns the share of its rate that it gets. */
static double victims_share(const char *settings, uint8_t victims_lane)
{
    const char *fabric = scratch_file("victim.edges", "hosts=6\na b 200Gb/s\n");
    g_autoptr(Bench) bench = bench_new(fabric, "ethernet.alpha=0.02 %s", settings);
    aim(bench, 0, 6);
    for (uint32_t host = 8; host < 12; host++)
        aim(bench, host, 6);
    aim(bench, 1, 7);
    bench->senders[1].lane = victims_lane;
    run_for(bench, 200 * US);
    uint32_t before = bench->senders[1].received;
    run_for(bench, 1000 * US);
    return weft_sending_ps((bench->senders[1].received - before) * bench->senders[1].bytes, 100e9) /
           (1000 * US);
}

/* It is held to the pace of the flow that it shares a queue with: about a fifth. */
static void a_victim_suffers_under_pfc_unless_it_has_its_own_priority(void **state)
{
    assert_near(victims_share("roce.pfc=true", 0), 0.2, 0.05);
    assert_near(victims_share("roce.pfc=false", 0), 1, 0.01);
    assert_near(victims_share("classes.a.ethernet.priority=0 classes.b.ethernet.priority=3", 1), 1,
                0.01);
}

static void marks_follow_the_ramp_between_the_thresholds(void **state)
{
    static const struct {
        unsigned queue_kb;
        double share;
    } cases[] = { { 90, 0 }, { 200, 0.125 }, { 400, 0.375 }, { 520, 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Bench) bench =
            bench_new("switch:3",
                      "roce.pfc=false packet.mtu=1KiB ethernet.queue=%uKB ethernet.ecn.min=100KB "
                      "ethernet.ecn.max=500KB ethernet.ecn.probability=0.5",
                      cases[i].queue_kb);
        aim(bench, 1, 0);
        aim(bench, 2, 0);
        run_for(bench, 100 * US);
        double marks = (double)count_all(bench).marks;
        double packets = (double)weft_network_counts(bench->network).delivered;
        run_for(bench, 1000 * US);
        packets = (double)weft_network_counts(bench->network).delivered - packets;
        assert_near(((double)count_all(bench).marks - marks) / packets, cases[i].share, 0.015);
        drain(bench);
        assert_int_equal(bench->senders[1].marked + bench->senders[2].marked,
                         count_all(bench).marks);
    }
}

/* Of n senders' frames one passes whole, but for the time that the others' headers take. */
static void a_full_queue_trims_and_control_passes_it(void **state)
{
    g_autoptr(Bench) bench = bench_new("switch:10", "roce.pfc=false ethernet.queue=178450B");
    double frame_bytes = bench->parameters.sharing.frame_bytes, sent = 0, trimmed = 0;
    bench->parameters.sharing.trimmed_bytes = 100;
    for (uint32_t host = 1; host <= 8; host++)
        aim(bench, host, 0);
    run_for(bench, 1000 * US);
    assert_near(queue_to(bench, 0), 178450, 1.5 * frame_bytes);
    drain(bench);
    for (uint32_t host = 1; host <= 8; host++) {
        assert_int_equal(bench->senders[host].received, bench->senders[host].sent);
        sent += bench->senders[host].sent;
        trimmed += bench->senders[host].trimmed;
    }
    assert_near((double)count_all(bench).trims, trimmed, 0);
    assert_within_share(sent - trimmed, sent * (frame_bytes / 8 - 100) / (frame_bytes - 100), 0.03);
}

static void urgent_packets_pass_a_long_queue(void **state)
{
    g_autoptr(Bench) bench = bench_new("switch:4", "switch.delay=0ns link.delay=1ns");
    for (uint32_t host = 1; host <= 3; host++)
        aim(bench, host, 0);
    bench->senders[1].is_urgent = true;
    run_for(bench, 100 * US);
    double frame_ps = weft_sending_ps(bench->parameters.sharing.frame_bytes, 100e9);
    assert_true(queue_to(bench, 0) > 1e6);
    assert_true((double)bench->senders[1].longest_ps < 2.1 * frame_ps);
    assert_within_share(bench->senders[1].received, 100 * US / frame_ps, 0.02);
}

/* Whatever the search says in mid-run must come true once the hosts stop, and at the end it must
 * say so if any packet is left. */
static void a_deadlock_is_found_exactly_when_packets_never_leave(void **state)
{
    unsigned deadlocks = 0, cases = 0;
    for (uint32_t seed = 0; seed < 40; seed += (uint32_t)cases_a_step(3), cases++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *routing = seed % 2 ? "minhop" : PICK(random, "dor", "adaptive");
        g_autoptr(Bench) bench =
            bench_new("torus:8x3", "routing.algorithm=%s ethernet.pfc.pause=%uKB", routing,
                      draw_between(random, 5, 40));
        uint32_t shift = draw_between(random, 1, 23);
        for (uint32_t host = 0; host < 24; host++)
            aim(bench, host, seed % 4 < 2 ? host / 8 * 8 + (host + 3) % 8 : (host + shift) % 24);
        bool was_found = false;
        for (unsigned step = 0; step < 20; step++) {
            run_for(bench, 5 * US);
            g_autoptr(GArray) cycle = weft_network_find_deadlock(bench->network);
            assert_true(cycle || !was_found);
            was_found = cycle != NULL;
        }
        drain(bench);
        g_autoptr(GArray) cycle = weft_network_find_deadlock(bench->network);
        assert_int_equal(cycle != NULL, weft_network_packets_in_flight(bench->network) > 0);
        assert_true(cycle ? seed % 2 : !was_found);
        deadlocks += cycle != NULL;
    }
    assert_true(deadlocks >= cases / 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pfc_with_enough_headroom_never_drops),
        cmocka_unit_test(pfc_with_too_little_does),
        cmocka_unit_test(headroom_must_hold_the_cables_round_trip),
        cmocka_unit_test(congested_outputs_share_the_pool_by_the_closed_form),
        cmocka_unit_test(so_do_congested_inputs_under_pfc),
        cmocka_unit_test(fixed_thresholds_pause_and_resume_where_they_are_set),
        cmocka_unit_test(a_victim_suffers_under_pfc_unless_it_has_its_own_priority),
        cmocka_unit_test(marks_follow_the_ramp_between_the_thresholds),
        cmocka_unit_test(a_full_queue_trims_and_control_passes_it),
        cmocka_unit_test(urgent_packets_pass_a_long_queue),
        cmocka_unit_test(a_deadlock_is_found_exactly_when_packets_never_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
