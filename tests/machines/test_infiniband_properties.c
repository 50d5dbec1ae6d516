/* What must hold wherever InfiniBand's features meet, tried on random scenarios. */
#include "support/runs.h"

#define DUMP(name) (WEFT_SOURCE_DIR "/examples/fabrics/" name ".ibnetdiscover")

/* Each list ends with NULL. */
static void add_one_of(GString *line, GRand *random, const char *const *choices)
{
    int index = g_rand_int_range(random, 0, (int)g_strv_length((char **)choices));
    g_string_append_printf(line, " %s", choices[index]);
}

#define ADD_ONE_OF(line, random, ...)                                                              \
    add_one_of(line, random, (const char *[]){ __VA_ARGS__, NULL })

/* Returns whether forwarding tables can hold the routes, as the subnet manager needs. */
static bool add_fabric(GString *line, GRand *random)
{
    bool has_tables = g_rand_boolean(random);
    if (has_tables)
        ADD_ONE_OF(line, random, "fattree:k=3,n=2", "fattree:k=2,n=3 routing.algorithm=updn",
                   "mesh:3x3", DUMP("cluster"));
    else
        ADD_ONE_OF(line, random, "torus:3x3", "dragonfly:p=2,a=2,h=1",
                   "fattree:k=3,n=2 routing.algorithm=random",
                   "hyperx:3x3 routing.algorithm=valiant", DUMP("two-subnets"));
    return has_tables;
}

static void add_class(GString *line, GRand *random, const char *name, bool is_reliable)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    ADD_ONE_OF(keys, random, "infiniband.sl=0", "infiniband.sl=0", "infiniband.sl=1");
    ADD_ONE_OF(keys, random, "traffic.pattern=uniform", "traffic.pattern=incast",
               "traffic.pattern=shift");
    if (is_reliable || g_rand_boolean(random)) {
        ADD_ONE_OF(keys, random, "infiniband.service=rc", "infiniband.service=rd");
        ADD_ONE_OF(keys, random, "traffic.size=uniform:1B-6KiB",
                   "infiniband.operation=write traffic.size=5KiB",
                   "infiniband.operation=read traffic.size=5KiB",
                   "infiniband.operation=fetch-add traffic.size=8B");
    } else {
        ADD_ONE_OF(keys, random, "infiniband.service=uc traffic.size=5KiB", "infiniband.service=ud",
                   "traffic.pattern=multicast");
    }
    g_auto(GStrv) words = g_strsplit(keys->str + 1, " ", -1);
    for (char **word = words; *word; word++)
        g_string_append_printf(line, " classes.%s.%s", name, *word);
}

static void add_trouble(GString *line, GRand *random, bool has_tables)
{
    ADD_ONE_OF(line, random, "", "link.error_rate=5e-7", "infiniband.errors.mtu=0.01",
               "infiniband.congestion_control=true",
               "infiniband.receive_queue=1 infiniband.receive_interval=2us infiniband.rnr_timer=1");
    if (has_tables)
        ADD_ONE_OF(line, random, "infiniband.lmc=1", "infiniband.sm.discover=true",
                   "faults.links=1@2us", "infiniband.query.ports=2",
                   "infiniband.sm.discover=true faults.links=1@5us");
}

static char *random_run(guint32 seed, bool is_reliable, bool has_trouble)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *line = g_string_new("run");
    bool has_tables = add_fabric(line, random);
    g_string_append_printf(line,
                           " model=infiniband run.seed=%u infiniband.timeout=4 "
                           "infiniband.agent_delay=50ns infiniband.sm.timeout=10us",
                           seed);
    add_class(line, random, "a", is_reliable);
    add_class(line, random, "b", is_reliable);
    ADD_ONE_OF(line, random, "", "infiniband.preset=edr", "switch.buffer=5KiB",
               "switch.arbiter=oldest", "packet.mtu=1KiB");
    if (has_trouble)
        add_trouble(line, random, has_tables);
    return g_string_free(line, false);
}

static void threads_change_nothing_and_the_result_repeats_the_run(void **state)
{
    for (guint32 seed = 0; seed < 24; seed += (guint32)cases_a_step(5)) {
        g_autofree char *base = random_run(seed, false, true);
        g_autofree char *run = g_strconcat(base, " traffic.messages=5", NULL);
        g_autoptr(json_t) result = run_with_status(0, run, 1);
        g_autofree char *stored = json_dumps(result, 0);
        g_autofree char *again = g_strconcat("run ", scratch_file("stored.json", stored), NULL);
        assert_near(number_at(result, "packets.in_flight"), 0, 0);
        assert_same_output(0, run, again, 2 + (int)seed % 2);
    }
}

static void reliable_services_deliver_every_message_once(void **state)
{
    for (guint32 seed = 100; seed < 160; seed += (guint32)cases_a_step(5)) {
        g_autofree char *run = random_run(seed, true, true);
        g_autoptr(json_t) result =
            run_json("%s traffic.messages=8 infiniband.timeout=8 --threads 1", run);
        double senders =
            number_at(result, "classes.0.senders") + number_at(result, "classes.1.senders");
        assert_delivered(result, 8 * senders, number_at(result, "messages.bytes"));
    }
}

static json_t *measures_of(const char *run, const char *more)
{
    json_t *result = run_json("%s %s --threads 1", run, more);
    assert_conserved(result);
    json_object_del(result, "engine");
    json_object_del(result, "scenario");
    json_object_del(result, "chosen");
    json_object_del(json_at(result, "infiniband"), "capture");
    return result;
}

/* A capture also takes switches off the plain path that they use when nothing needs checking. */
static void a_capture_changes_no_measure(void **state)
{
    g_autofree char *capture =
        g_strconcat("infiniband.capture.file=", scratch_path("any.pcap"), NULL);
    for (guint32 seed = 200; seed < 240; seed += (guint32)cases_a_step(5)) {
        bool has_trouble = seed % 4 == 0;
        g_autofree char *base = random_run(seed, false, has_trouble);
        g_autofree char *run = g_strconcat(
            base,
            seed % 2 ? " traffic.load=0.6 run.warmup=3us run.duration=10us" : " traffic.messages=8",
            NULL);
        g_autoptr(json_t) plain = measures_of(run, "");
        g_autoptr(json_t) captured = measures_of(run, capture);
        if (!json_equal(plain, captured))
            fail_msg("a capture changes weft %s", run);
    }
}

/* Only under a capture does an idle connection always keep its PSNs. */
static void forgetting_idle_connections_changes_no_measure(void **state)
{
    g_autofree char *capture =
        g_strconcat("infiniband.capture.file=", scratch_path("any.pcap"), NULL);
    double timeouts = 0;
    for (guint32 seed = 300; seed < 330; seed += (guint32)cases_a_step(5)) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) run = g_string_new(NULL);
        g_string_printf(run,
                        "run fattree:k=4,n=2 model=infiniband packet.mtu=256B traffic.messages=60 "
                        "traffic.size=uniform:1B-1KiB infiniband.receive_queue=2 "
                        "infiniband.rnr_timer=1 run.seed=%u",
                        seed);
        ADD_ONE_OF(run, random, "infiniband.service=rc", "infiniband.service=rc",
                   "infiniband.service=rd", "infiniband.service=uc");
        ADD_ONE_OF(run, random, "traffic.load=0.05", "traffic.load=0.9",
                   "traffic.load=1 traffic.pattern=hotspot");
        ADD_ONE_OF(run, random, "infiniband.timeout=1 link.delay=1500ns", "infiniband.timeout=3");
        ADD_ONE_OF(run, random, "link.error_rate=2e-6", "link.error_rate=2e-5",
                   "link.error_rate=5e-6 infiniband.receive_interval=1us",
                   "link.rate=500Mb/s infiniband.packet_life_time=0");
        g_autoptr(json_t) forgetful = measures_of(run->str, "");
        g_autoptr(json_t) captured = measures_of(run->str, capture);
        if (!json_equal(forgetful, captured))
            fail_msg("a capture changes weft %s", run->str);
        timeouts += number_at(forgetful, "infiniband.transport.timeouts");
    }
    assert_true(timeouts > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_change_nothing_and_the_result_repeats_the_run),
        cmocka_unit_test(reliable_services_deliver_every_message_once),
        cmocka_unit_test(a_capture_changes_no_measure),
        cmocka_unit_test(forgetting_idle_connections_changes_no_measure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
