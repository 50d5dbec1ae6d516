/* What must hold for every run, tried on random scenarios. */
#include "support/runs.h"

/* A random tree, so that it is connected, and then some more cables. */
static const char *random_edge_list(GRand *random)
{
    g_autoptr(GString) text = g_string_new(PICK(random, "hosts=1\n", "hosts=2\n"));
    int switch_count = g_rand_int_range(random, 3, 14);
    for (int cable = 1; cable < 2 * switch_count; cable++) {
        int from = cable < switch_count ? cable : g_rand_int_range(random, 1, switch_count);
        g_string_append_printf(text, "s%d s%d", from, g_rand_int_range(random, 0, from));
        g_string_append(text, PICK(random, " 25Gb/s", " 100Gb/s", " 100Gb/s", " 400Gb/s"));
        g_string_append(text, PICK(random, " 7ns\n", " 10ns\n", " 33.3ns\n", " 150ns\n"));
    }
    return scratch_file("random.edges", text->str);
}

static void add_setting(GString *line, const char *key, const char *value)
{
    g_string_append_printf(line, " %s=%s", key, value);
}

static void add_fabric_and_routing(GString *line, GRand *random)
{
    int shape = g_rand_int_range(random, 0, 4);
    if (shape == 0) {
        g_string_append(line, PICK(random, "mesh:", "torus:", "torus:"));
        g_string_append(line, PICK(random, "2", "3", "4", "5", "6"));
        g_string_append(line, PICK(random, "", "x1", "x2", "x4", "x5", "x3x2"));
        g_string_append(line, PICK(random, "", ",hosts=2"));
        add_setting(line, "routing.algorithm", PICK(random, "auto", "adaptive", "updn"));
    } else if (shape == 1) {
        g_string_append(line, PICK(random, "fattree:k=2,n=4", "fattree:k=3,n=3", "fattree:k=4,n=2",
                                   "fattree:ports=8,hosts=19", "fattree:ports=6,hosts=23"));
        add_setting(line, "routing.algorithm", PICK(random, "auto", "adaptive", "random", "updn"));
    } else if (shape == 2) {
        g_string_append(line, PICK(random, "hypercube:4", "hyperx:3x4,hosts=2",
                                   "dragonfly:p=1,a=3,h=2", "dragonfly:p=2,a=4,h=2,hosts=27",
                                   "dragonfly+:p=2,leaves=2,spines=2,h=2",
                                   "dragonfly+:p=2,leaves=3,spines=3,h=2,groups=4"));
        add_setting(line, "routing.algorithm", PICK(random, "auto", "adaptive"));
    } else {
        g_string_append(line, random_edge_list(random));
        add_setting(line, "routing.algorithm", PICK(random, "auto", "adaptive"));
    }
}

/* The arguments of a run whose buffers hold from one to four of its largest packets. Those
 * of even seeds may take detours. */
static char *random_run(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *line = g_string_new("run ");
    add_fabric_and_routing(line, random);
    g_string_append_printf(line, " run.seed=%u packet.mtu=256B", seed);
    add_setting(line, "switch.buffer", PICK(random, "256B", "300B", "512B", "1KiB"));
    add_setting(line, "switch.lanes", PICK(random, "auto", "auto", "3", "4", "7"));
    if (seed % 2 == 0 && g_rand_int_range(random, 0, 3) > 0) {
        add_setting(line, "routing.algorithm", PICK(random, "valiant", "ugal"));
        add_setting(line, "switch.lanes", PICK(random, "auto", "auto", "4", "7"));
    }
    add_setting(line, "switch.queueing", PICK(random, "voq", "fifo"));
    add_setting(line, "switch.arbiter", PICK(random, "round-robin", "oldest"));
    add_setting(line, "switch.forwarding", PICK(random, "cut-through", "store-and-forward"));
    add_setting(line, "switch.delay", PICK(random, "0ns", "4ns", "30ns"));
    add_setting(line, "host.delay", PICK(random, "0ns", "15ns"));
    add_setting(line, "host.rate", PICK(random, "auto", "auto", "70Gb/s"));
    add_setting(line, "traffic.pattern",
                PICK(random, "uniform", "uniform", "permutation", "shift", "bit-complement",
                     "hotspot", "incast"));
    add_setting(line, "traffic.include_self", PICK(random, "false", "true"));
    add_setting(line, "traffic.arrivals", PICK(random, "poisson", "constant", "bursty"));
    add_setting(line, "traffic.size",
                PICK(random, "64B", "256B", "700B", "uniform:1B-1KiB", "exponential:200B",
                     "mix:16B@3+256B@1"));
    return g_string_free(line, false);
}

static void add_loss_and_window(GString *line, GRand *random)
{
    add_setting(line, "link.error_rate", PICK(random, "0", "1e-5", "1e-4"));
    add_setting(line, "switch.overflow", PICK(random, "wait", "drop"));
    add_setting(line, "switch.drops_corrupt", PICK(random, "false", "true"));
    add_setting(line, "switch.service", PICK(random, "0ns", "10ns", "45ns"));
    add_setting(line, "switch.servers", PICK(random, "1", "2", "16"));
    add_setting(line, "switch.service_queue", PICK(random, "input", "switch"));
    add_setting(line, "packet.lifetime", PICK(random, "auto", "auto", "1us"));
    add_setting(line, "transport.window", PICK(random, "0", "1", "4", "70"));
    add_setting(line, "transport.ack_size", PICK(random, "1B", "32B", "256B"));
    add_setting(line, "transport.timer", PICK(random, "per-packet", "periodic"));
    add_setting(line, "transport.timeout", PICK(random, "200ns", "900ns", "5us"));
    add_setting(line, "transport.retries", PICK(random, "0", "2", "9"));
}

static void add_loongson(GString *line, GRand *random)
{
    g_string_append(line, " model=loongson link.rate=100Gb/s link.delay=10ns");
    add_setting(line, "loongson.preset", PICK(random, "study", "hardware"));
    add_setting(line, "loongson.bridges", PICK(random, "1", "4"));
    add_setting(line, "loongson.ht_rate", PICK(random, "70Gb/s", "100Gb/s", "200Gb/s"));
    add_setting(line, "loongson.ht_delay", PICK(random, "5ns", "10ns"));
    add_setting(line, "loongson.processor_delay", PICK(random, "0ns", "20ns"));
    add_setting(line, "loongson.processor_service", PICK(random, "0ns", "20ns"));
    add_setting(line, "loongson.processor_servers", PICK(random, "1", "4"));
    add_setting(line, "loongson.processor_buffer", PICK(random, "256B", "1KiB"));
    add_setting(line, "loongson.half_speed", PICK(random, "false", "true"));
    add_setting(line, "loongson.idle_spines", PICK(random, "false", "true"));
    add_setting(line, "loongson.leaf_queue", PICK(random, "1", "5"));
}

/* A random run that may lose and resend packets. Every other one is of a Loongson cluster. */
static char *random_lossy_run(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(~seed);
    g_autofree char *run = random_run(seed);
    GString *line = g_string_new(run);
    add_loss_and_window(line, random);
    if (seed % 2)
        add_loongson(line, random);
    return g_string_free(line, false);
}

static void threads_change_nothing(void **state)
{
    static const char *const lengths[] = { "traffic.load=0.3 run.warmup=500ns run.duration=2us",
                                           "traffic.load=1 run.warmup=0ns run.duration=2us",
                                           "traffic.messages=5" };
    for (guint32 seed = 0; seed < 36; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_run(seed);
        g_autofree char *arguments = g_strjoin(" ", run, lengths[seed % 3], NULL);
        assert_threads_agree(0, arguments);
    }
    assert_threads_agree(0, "run torus:3x3 traffic.size=64B run.budget=20000 run.seeds=2");
    assert_threads_agree(0, "run mesh:3x3 traffic.pattern=ping-pong traffic.messages=9");
}

static void threads_change_nothing_under_loss(void **state)
{
    static const char *const lengths[] = { "traffic.load=0.1 run.warmup=500ns run.duration=3us",
                                           "traffic.load=1 run.warmup=0ns run.duration=2us",
                                           "traffic.load=1 traffic.messages=4" };
    for (guint32 seed = 400; seed < 436; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_lossy_run(seed);
        g_autofree char *arguments = g_strjoin(" ", run, lengths[seed % 3], NULL);
        assert_same_output(0, arguments, arguments, seed % 4 < 2 ? 2 : 5);
    }
}

static char *unechoed_output(const char *start, const char *end)
{
    g_autofree char *arguments = g_strconcat(start, end, NULL);
    g_autoptr(json_t) result = run_with_status(0, arguments, 1);
    json_object_del(result, "engine");
    json_object_del(result, "scenario");
    json_object_del(result, "chosen");
    g_autofree char *document = json_dumps(result, 0), *links = read_links();
    return g_strconcat(document, links, NULL);
}

/* A lifetime that no packet reaches puts switches on their full path, where each sees all its
 * events in order. Without one, only each port does. Long links make the batches large. */
static void ports_may_be_served_in_any_order(void **state)
{
    for (guint32 seed = 0; seed < 16; seed += (guint32)cases_a_step(5)) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        GString *line = g_string_new("run ");
        g_string_append(line, PICK(random, "torus:6x4x4", "mesh:8x8,hosts=2", "fattree:k=4,n=3",
                                   "fattree:k=5,n=3 routing.algorithm=random"));
        g_string_append(line, " link.delay=20ns switch.buffer=1KiB packet.mtu=256B");
        add_setting(line, "traffic.load", PICK(random, "0.2", "1"));
        add_setting(line, "traffic.size", PICK(random, "256B", "uniform:1B-700B"));
        add_setting(line, "traffic.arrivals", PICK(random, "poisson", "constant"));
        add_setting(line, "switch.arbiter", PICK(random, "round-robin", "oldest"));
        add_setting(line, "switch.lanes", PICK(random, "auto", "auto", "4"));
        add_setting(line, "transport.window", PICK(random, "0", "0", "4"));
        add_setting(line, "faults.degraded", PICK(random, "0", "10:25%"));
        g_string_append(line, " run.warmup=0ns run.duration=2us packet.lifetime=");
        g_autofree char *start = g_string_free(line, false);
        g_autofree char *by_port = unechoed_output(start, "auto");
        g_autofree char *by_switch = unechoed_output(start, "1s");
        if (!g_str_equal(by_port, by_switch))
            fail_msg("weft %sauto differs from the same with 1s", start);
    }
}

/* In these, a freed input or a change of routes reads the credit of a switch's other ports. The
 * count is that of handling every event of a switch in order. */
static void credit_is_not_seen_early(void **state)
{
    assert_threads_agree(0, "run torus:8x8x4 switch.queueing=fifo switch.buffer=8KiB "
                            "traffic.size=4100B traffic.load=0.9 run.warmup=0s run.duration=100us");
    g_autoptr(json_t) result = run_json(
        "run fattree:k=8,n=3 routing.algorithm=adaptive switch.buffer=2KiB packet.mtu=1KiB "
        "traffic.load=1 faults.links=60@10us faults.reroute_delay=2us run.warmup=0s "
        "run.duration=14us");
    assert_near(number_at(result, "packets.delivered"), 37437, 0);
}

static void threads_may_outnumber_switches(void **state)
{
    assert_same_output(0, "run switch:2 run.budget=5000", "run switch:2 run.budget=5000", 8);
    assert_threads_agree(0, "run mesh:3 traffic.messages=20");
}

static void safe_routings_do_not_deadlock_at_full_load(void **state)
{
    for (guint32 seed = 100; seed < 200; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_run(seed);
        g_autoptr(json_t) result =
            run_json("%s traffic.load=1 run.warmup=25us run.duration=5us --threads 1", run);
        assert_conserved(result);
        assert_true(json_is_true(json_at(result, "routing.deadlock_free")));
        assert_true(number_at(result, "accepted_load") > 0);
    }
}

/* Unlike the test above, this does not rely on the search for a deadlock. */
static void finite_workloads_complete(void **state)
{
    for (guint32 seed = 200; seed < 300; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_run(seed);
        bool is_fixed = seed % 4 == 0;
        g_autoptr(json_t) result = run_json("%s traffic.messages=100 %s --threads 1", run,
                                            is_fixed ? "traffic.size=513B" : "");
        double messages = 100 * number_at(result, "senders");
        assert_delivered(result, messages,
                         is_fixed ? 513 * messages : number_at(result, "messages.bytes"));
        if (is_fixed)
            assert_near(number_at(result, "packets.delivered"), 3 * messages, 0);
    }
}

/* Each message is one packet, which is sent once and then as often as it is resent. */
static void lossy_workloads_account_for_every_packet(void **state)
{
    for (guint32 seed = 500; seed < 560; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_lossy_run(seed);
        g_autoptr(json_t) result =
            run_json("%s traffic.load=1 traffic.messages=10 traffic.size=200B --threads 1", run);
        double messages = 10 * number_at(result, "senders");
        double sent = messages + number_at(result, "packets.retransmitted");
        double delivered = number_at(result, "messages.delivered");
        assert_conserved(result);
        assert_near(number_at(result, "packets.in_flight"), 0, 0);
        assert_near(number_at(result, "packets.created"), sent + number_at(result, "packets.acks"),
                    0);
        assert_near(number_at(result, "reception_ratio"), delivered / sent, 1e-9);
        assert_int_equal(json_is_null(json_at(result, "completion_ns")), delivered < messages);
        if (number_at(result, "scenario.transport.window") > 0)
            assert_true(delivered <= messages &&
                        delivered + number_at(result, "packets.abandoned") >= messages);
        else
            assert_near(delivered + number_at(result, "packets.dropped"), messages, 0);
    }
}

static void assert_echo_repeats(const char *arguments)
{
    g_autoptr(json_t) result = run_with_status(0, arguments, 1);
    g_autofree char *scenario = json_dumps(json_at(result, "scenario"), 0);
    g_autofree char *again = g_strconcat("run ", scratch_file("echo.yaml", scenario), NULL);
    assert_same_output(0, arguments, again, 1);
}

static void the_echo_repeats_presets_and_intervals(void **state)
{
    for (guint32 seed = 600; seed < 608; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_lossy_run(seed);
        g_autofree char *arguments =
            g_strconcat(run, " traffic.interval=777ns run.budget=9000", NULL);
        assert_echo_repeats(arguments);
    }
    assert_echo_repeats("run torus:3 model=loongson run.budget=9000");
    assert_echo_repeats("run mesh:2 model=loongson packet.lifetime=auto traffic.messages=3");
    assert_echo_repeats("run switch:3 model=loongson loongson.preset=hardware run.budget=9000");
    assert_echo_repeats("run " WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover "
                        "model=loongson traffic.messages=1");
}

static void the_echoed_scenario_repeats_the_run(void **state)
{
    static const char *const lengths[] = {
        "run.budget=30000",
        "run.budget=30000 traffic.load=0.987654321",
        "run.budget=30000 run.warmup=1us",
        "run.budget=30000 run.duration=3us",
        "run.budget=30000 run.seeds=2",
        "traffic.messages=7",
    };
    for (guint32 seed = 300; seed < 318; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_run(seed);
        g_autofree char *arguments = g_strjoin(" ", run, lengths[seed % 6], NULL);
        assert_echo_repeats(arguments);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(ports_may_be_served_in_any_order),
        cmocka_unit_test(credit_is_not_seen_early),
        cmocka_unit_test(threads_may_outnumber_switches),
        cmocka_unit_test(safe_routings_do_not_deadlock_at_full_load),
        cmocka_unit_test(finite_workloads_complete),
        cmocka_unit_test(the_echoed_scenario_repeats_the_run),
        cmocka_unit_test(threads_change_nothing_under_loss),
        cmocka_unit_test(lossy_workloads_account_for_every_packet),
        cmocka_unit_test(the_echo_repeats_presets_and_intervals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
