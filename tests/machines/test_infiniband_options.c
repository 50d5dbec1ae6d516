/* OpenSM's files of options and of partitions, and perfquery's layout. */
#include "machines/infiniband/perfquery.h"
#include "support/runs.h"

#define RUN "run switch:4 model=infiniband infiniband.service=ud traffic.messages=20 "

static json_t *run_with_options(const char *options, const char *arguments)
{
    return run_json(RUN "infiniband.opensm_conf=%s %s", scratch_file("opensm.conf", options),
                    arguments);
}

static void options_become_defaults(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) result = run_with_options(
        "\xef\xbb\xbf# QoS\r\nqos_sl2vl 0,2,\r\nqos\tTRUE\r\nqos_high_limit 6\r\nsweep_interval "
        "10\r\n"
        "qos_ca_high_limit -1\r\nqos_swe_vlarb_low \"2:64\" # why\r\nqos_ca_sl2vl (null)\r\n"
        "head_of_queue_lifetime 0x12\r\npart_enforce in\r\ncongestion_control TRUE\r\n"
        "cc_sw_cong_setting_control_map 0x4\r\ncc_sw_cong_setting_threshold 0xF\r\n"
        "cc_ca_cong_setting_control_map 0x2\r\ncc_ca_cong_setting_ccti_timer 1 150\r\n",
        "infiniband.sl=1 infiniband.qos_high_limit=9");
    json_t *keys = json_at(result, "scenario.infiniband");
    assert_near(number_at(result, "infiniband.link.data_vls"), 3, 0);
    assert_near(number_at(keys, "qos_high_limit"), 9, 0);
    assert_string_equal(text_at(keys, "qos_swe_vlarb_low"), "2:64");
    assert_string_equal(text_at(keys, "qos_ca_sl2vl"), "auto");
    assert_near(number_at(keys, "head_of_queue_lifetime"), 18, 0);
    assert_string_equal(text_at(keys, "part_enforce"), "in");
    assert_near(number_at(keys, "marking.threshold"), 15, 0);
    assert_string_equal(text_at(keys, "ccti_timer"), "153.6us");
    assert_int_equal(json_array_size(json_at(result, "warnings")), 0);

    g_autofree char *echo = json_dumps(json_at(result, "scenario"), 0);
    g_autoptr(json_t) again = run_json("run %s", scratch_file("echo.json", echo));
    assert_true(json_equal(json_at(again, "infiniband"), json_at(result, "infiniband")));
}

static void idle_options_are_named(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { "qos FALSE\nqos_sl2vl 1\n", "conf:2: qos_sl2vl has no effect, since the file does not" },
        { "qos TRUE\nqos_sl2lv 1\n", "conf:2: qos_sl2lv has no effect" },
        { "congestion_control TRUE\ncc_sw_cong_setting_threshold 3\n", "control_map is not set" },
        { "sweep_interval 10\n", "has no option for QoS" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_with_options(cases[i][0], "");
        assert_contains(text_at(result, "warnings.0.message"), cases[i][1]);
        assert_near(number_at(result, "infiniband.link.data_vls"), 1, 0);
    }
}

static void assert_warned(json_t *result, const char *part)
{
    g_autofree char *warnings = json_dumps(json_at(result, "warnings"), 0);
    assert_contains(warnings, part);
}

/* Each is a file, a key, the value that OpenSM's source gives it, and a part of the warning. */
static void options_are_read_as_by_opensm(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][4] = {
        { "qos true\nqos_ca_sl2vl 3\n", "qos_ca_sl2vl", "\"auto\"", "'qos true' for FALSE" },
        { "qos 1\nqos_ca_sl2vl 3\n", "qos_ca_sl2vl", "\"auto\"", "only TRUE" },
        { "\nqos=TRUE\nqos_ca_sl2vl 3\n", "qos_ca_sl2vl", "\"auto\"", "conf:2: OpenSM passes" },
        { "qos TRUE\nQOS_ca_sl2vl 3\n", "qos_ca_sl2vl", "\"auto\"", "passes over 'QOS_ca" },
        { "qos TRUE\nqos_ca_sl2vl 3\nqos_ca_sl2vl (null)\n", "qos_ca_sl2vl", "\"auto\"", "[]" },
        { "qos TRUE\nqos_sl2vl 0,17\n", "qos_sl2vl", "\"0,1\"", "for 0,1" },
        { "qos TRUE\nqos_sl2vl 0 ,1\n", "qos_sl2vl", "\"0,0,1\"", "for 0,0,1" },
        { "qos TRUE\nqos_vlarb_low 16:257,2;4\n", "qos_vlarb_low", "\"1:1,2:4\"", "for 1:1,2:4" },
        { "qos TRUE\nqos_high_limit 300\n", "qos_high_limit", "0", "for its default" },
        { "qos TRUE\nqos_ca_max_vls 1\n", "qos_ca_max_vls", "\"auto\"", "never applies it" },
        { "vl_stall_count 3\nvl_stall_count many\n", "vl_stall_count", "3", "'many' is no" },
        { "vl_stall_count 9\n", "vl_stall_count", "1", "for 1" },
        { "packet_life_time 020\n", "packet_life_time", "16", "for 16" },
        { "max_op_vls 8\n", "max_op_vls", "5", "for 5" },
        { "part_enforce OFF\n", "part_enforce", "\"both\"", "for both" },
        { "", "head_of_queue_lifetime", "18", "has no option" },
        { "lmc 2\n", "lmc", "2", "[]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_with_options(cases[i][0], "");
        g_autofree char *value = json_dumps(
            json_object_get(json_at(result, "scenario.infiniband"), cases[i][1]), JSON_ENCODE_ANY);
        assert_string_equal(value, cases[i][2]);
        assert_warned(result, cases[i][3]);
    }
}

static void the_first_engine_that_works_routes(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) first = run_with_options("routing_engine minhop,updn\n", "");
    g_autoptr(json_t) second = run_with_options("routing_engine nue,dfsssp\n", "");
    g_autoptr(json_t) own = run_with_options("routing_engine minhop\n", "routing.algorithm=updn");
    assert_string_equal(text_at(first, "routing.algorithm"), "minhop");
    assert_string_equal(text_at(second, "routing.algorithm"), "dfsssp");
    assert_warned(second, "is dfsssp, not nue");
    assert_string_equal(text_at(own, "routing.algorithm"), "updn");
}

#define HOST1 "0x0200000000000301"

/* The pairs that can talk follow from the P_Key tables that OpenSM 3.3.23 set under ibsim. */
static void rules_are_read_as_by_opensm(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *rules;
        int key, pairs;
        const char *warning;
    } cases[] = {
        { "A=0x10 : ALL=ful1;\n", 0x10, 0, "'ful1' for limited" },
        { "A=0x10 : ALL=;\n", 0x10, 12, "'' for full" },
        { "A=0x10, def=f : AL;\n", 0x10, 12, "'AL' for ALL" },
        { "A=0x10, defmember=full : ALL=x, " HOST1 ";\n", 0x10, 6, "'x' for limited" },
        { "A=0x10010 : ALL=both;\n", 0x10, 12, "for 0x0010" },
        { "A : " HOST1 "=full;\nB=1 : ALL;\n", 1, 0, "no host is a full member" },
        { "A=0x8000 : ALL=full;\n", 1, 12, "for 0x0001" },
        { "B=0x10 : ALL=full\nC=0x11 : ALL=full;\n", 0x10, 0, "conf:2: a new rule begins" },
        { "A=0x10\n : ALL=full;\n", 0x10, 0, "conf:1: this rule has no ':'" },
        { "A=0x10 : self=full, ALL=full;\n", 0x10, 0, "rejects such a file" },
        { "A=0x10 : all=full;\n", 0x7fff, 12, "write ALL" },
        { "A=0x10, ipiob : NONE, ALL=full", 0x10, 12, "unknown flag 'ipiob'" },
        { "Default=0x7fff : ALL=limited;\n", 0x7fff, 0, "SELF=full" },
        { "", 0x7fff, 12, "has no rule" },
        /* These two are read as they were meant. */
        { "A=0x10 : ALL=full;\r\n", 0x10, 12, "CRLF line ends" },
        { "A=0x10 : host[0-1]=full;\n", 0x10, 2, "only GUIDs" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) run = run_program(
            "run switch:4 model=infiniband infiniband.service=ud traffic.pattern=alltoall "
            "traffic.size=64B infiniband.partitions_conf=%s infiniband.pkey=%d --json",
            scratch_file("rules.conf", cases[i].rules), cases[i].key);
        g_autoptr(json_t) result = json_loads(run.out, 0, NULL);
        assert_near(number_at(result, "packets.delivered"), cases[i].pairs, 0);
        assert_warned(result, cases[i].warning);
    }
}

static void bad_settings_are_refused(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { RUN "infiniband.qos_sl2vl=0,16", "'16' is not a VL" },
        { RUN "infiniband.qos_vlarb_low=1:256", "'256' is not a weight" },
        { RUN "infiniband.qos_vlarb_low=14", "is not VL:WEIGHT" },
        { RUN "infiniband.qos_sl2vl=0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0", "only 16 entries" },
        { RUN "'infiniband.partitions=A=0x1 : 0x12g4;'", "'0x12g4' is not a port's GUID" },
        { RUN "'infiniband.partitions=A=0x1 : hots1;'", "hots1" },
        { RUN "infiniband.pkey=0x5", "infiniband.pkey" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

/* Host 0 is a full member of Blue, by the GUID that a dump gives it. Hosts 1 and 2 are limited
 * members, and host 3 is none. */
static const char blue_rules[] = "Default=0x7fff, ipoib, mtu=4 : ALL=full;\n"
                                 "Blue = 0x8010, defmember=full :  # storage\n"
                                 "    mgid=ff12:401b::1,sl=1\n"
                                 "    0x0200000000000201, host1\n"
                                 "    ALL_SWITCHES ;\n"
                                 "Again=0x10 : host[1,2]=limi; Red : host3=full;\n";

static json_t *send_in_blue(int source, int destination, const char *enforcement)
{
    return run_json(RUN "infiniband.partitions_conf=%s infiniband.pkey=Blue traffic.pattern=stream "
                        "traffic.source=%d traffic.destination=%d infiniband.part_enforce=%s",
                    scratch_file("partitions.conf", blue_rules), source, destination, enforcement);
}

static void no_packet_crosses_a_partition(void **state G_GNUC_UNUSED)
{
    g_auto(Finished) dump = run_program("topo switch:4 --to ibnetdiscover");
    assert_contains(dump.out, "(200000000000201)");
    for (int pair = 0; pair < 32; pair++) {
        int source = pair % 4, destination = pair / 4 % 4;
        if (source == destination)
            continue;
        g_autoptr(json_t) result = send_in_blue(source, destination, pair < 16 ? "off" : "both");
        bool may_talk = source != 3 && destination != 3 && (source == 0 || destination == 0);
        assert_near(number_at(result, "packets.delivered"), may_talk ? 20 : 0, 0);
        assert_near(number_at(result, "packets.dropped_by_cause.partition"), may_talk ? 0 : 20, 0);
    }
}

static void assert_stopped_at(int source, int destination, const char *enforcement,
                              const char *port, const char *counter)
{
    g_autoptr(json_t) result = send_in_blue(source, destination, enforcement);
    json_t *errors = json_at(result, "infiniband.ports_with_errors.0");
    assert_contains(text_at(errors, "port"), port);
    assert_near(number_at(errors, counter), 20, 0);
}

static void switches_may_enforce_partitions(void **state G_GNUC_UNUSED)
{
    assert_stopped_at(3, 0, "off", "host0", "PortRcvConstraintErrors");
    assert_stopped_at(3, 0, "in", "[4]", "PortRcvConstraintErrors");
    assert_stopped_at(1, 2, "in", "host2", "PortRcvConstraintErrors");
    assert_stopped_at(1, 2, "out", "[3]", "PortXmitConstraintErrors");
}

/* Without a rule for it, only the manager's host is a full member of the default partition. */
static void the_default_partition_is_limited(void **state G_GNUC_UNUSED)
{
#define INCAST RUN "'infiniband.partitions=A=1 : 0x99;' traffic.pattern=incast traffic.destination="
    g_autoptr(json_t) to_manager = run_json(INCAST "2 infiniband.sm.host=2");
    g_autoptr(json_t) to_other = run_json(INCAST "1");
    assert_near(number_at(to_manager, "packets.delivered"), 60, 0);
    assert_near(number_at(to_other, "packets.delivered"), 20, 0);
    assert_string_equal(text_at(to_manager, "warnings.0.code"), "unknown-guid");
}

static void narrow_counters_stick(void **state G_GNUC_UNUSED)
{
    WeftIbCounters counters = { { [WEFT_IB_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = 99,
                                  [WEFT_IB_PORT_XMIT_DATA] = UINT64_C(1) << 40 } };
    g_autoptr(GString) plain = g_string_new(NULL), extended = g_string_new(NULL);
    weft_ib_print_counters(plain, &counters, 7, 2, false);
    weft_ib_print_counters(extended, &counters, 7, 2, true);
    assert_contains(plain->str, "# Port counters: Lid 7 port 2 (CapMask: 0x5200)\n"
                                "PortSelect:......................2\n"
                                "CounterSelect:...................0x0000\n");
    assert_contains(plain->str, "ExcessiveBufferOverrunErrors:....15\n");
    assert_contains(plain->str, "PortXmitData:....................4294967295\n");
    assert_contains(extended->str, "ExcessiveBufferOverrunErrors:....99\n");
    assert_contains(extended->str, "PortXmitData:....................1099511627776\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_become_defaults),
        cmocka_unit_test(idle_options_are_named),
        cmocka_unit_test(options_are_read_as_by_opensm),
        cmocka_unit_test(the_first_engine_that_works_routes),
        cmocka_unit_test(rules_are_read_as_by_opensm),
        cmocka_unit_test(bad_settings_are_refused),
        cmocka_unit_test(no_packet_crosses_a_partition),
        cmocka_unit_test(switches_may_enforce_partitions),
        cmocka_unit_test(the_default_partition_is_limited),
        cmocka_unit_test(narrow_counters_stick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
