/* OpenSM's files of options and of partitions, and perfquery's layout. */
#include "experiment/runs.h"
#include "machines/infiniband/perfquery.h"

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

static void assert_file_refused(const char *key, const char *text, const char *cause)
{
    g_autofree char *arguments =
        g_strdup_printf(RUN "infiniband.%s=%s", key, scratch_file("bad.conf", text));
    assert_refused(arguments, cause);
}

static void bad_files_get_their_line_and_cause(void **state G_GNUC_UNUSED)
{
    static const char *const options[][2] = {
        { "qos yes\n", "bad.conf:1: qos must be TRUE or FALSE" },
        { "\nqos=TRUE\n", "bad.conf:2: expected an option, a space" },
        { "qos TRUE\nqos_sl2vl 0,16\n", "bad.conf:2: infiniband.qos_sl2vl: '16' is not a VL" },
        { "qos TRUE\nqos_vlarb_low 1:256\n", "'256' is not a weight" },
        { "qos TRUE\nqos_vlarb_low 1;4\n", "is not VL:WEIGHT" },
        { "qos TRUE\nqos_sl2vl 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n", "only 16 entries" },
        { "vl_stall_count many\n", "bad.conf:1: 'many'" },
        { "part_enforce\n", "bad.conf:1: infiniband.part_enforce" },
    };
    static const char *const rules[][2] = {
        { "A=0x1 : ALL\nB=0x2 : ALL;\n", "bad.conf:2: a new rule begins" },
        { "# rules\nA=0x1 ALL;\n", "bad.conf:2: this rule has no ':'" },
        { "A=0x8000 : ALL;\n", "low 15 bits are 0" },
        { "A=0x1 : ALL=ful1;\n", "'ful1' is not a membership" },
        { "A=0x1, ipiob : ALL;\n", "ipoib" },
        { "A=0x1 :\n0x12g4;\n", "bad.conf:2: '0x12g4' is not a port's GUID" },
        { "A=0x1 : hots1;\n", "hots1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        assert_file_refused("opensm_conf", options[i][0], options[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        assert_file_refused("partitions_conf", rules[i][0], rules[i][1]);
    assert_refused(RUN "infiniband.pkey=0x5", "infiniband.pkey");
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
        cmocka_unit_test(bad_files_get_their_line_and_cause),
        cmocka_unit_test(no_packet_crosses_a_partition),
        cmocka_unit_test(switches_may_enforce_partitions),
        cmocka_unit_test(the_default_partition_is_limited),
        cmocka_unit_test(narrow_counters_stick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
