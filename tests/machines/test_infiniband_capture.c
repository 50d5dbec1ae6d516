/* Captures, as the real tshark reads them. */
#include "machines/infiniband/wire/erf.h"
#include "machines/tshark.h"

#define RUN "run model=infiniband infiniband.capture.file="

static WeftIbFrame sample_frame(unsigned opcode)
{
    return (WeftIbFrame){
        .vl = 2,
        .header = { .rdma.opcode = (uint8_t)opcode,
                    .sl = 3,
                    .slid = 4,
                    .dlid = 5,
                    .pkey = 6,
                    .details.destination_qp = 7,
                    .rdma.psn = 8,
                    .details.source_qp = 9,
                    .rdma.syndrome = 31,
                    .details.extended = { .ee_context = 10,
                                          .q_key = 11,
                                          .immediate = 12,
                                          .msn = 13,
                                          .r_key = 14,
                                          .dma_bytes = 15,
                                          .address = 16,
                                          .swap_or_add = 17,
                                          .compare = 18 } },
    };
}

#define RETH " 0x0000000000000010 0x0000000e 15"
#define ATOMIC " 0x0000000000000010 0x0000000e 17 18"
#define AETH " 31 13"
#define IMMEDIATE " 0000000c"
#define DETH " 0x000000000000000b 0x00000009"

static void tshark_finds_the_headers_of_each_operation(void **state)
{
    require_tshark();
    static const char *const extended[] = {
        "",   "",        "",           IMMEDIATE,        "",     IMMEDIATE, RETH, "",
        "",   IMMEDIATE, RETH,         (RETH IMMEDIATE), RETH,   AETH,      "",   AETH,
        AETH, AETH,      (AETH " 17"), ATOMIC,           ATOMIC,
    };
    static const struct {
        unsigned service, first, last;
    } services[] = {
        { WEFT_RDMA_RC, WEFT_RDMA_SEND_FIRST, WEFT_RDMA_FETCH_ADD },
        { WEFT_RDMA_UC, WEFT_RDMA_SEND_FIRST, WEFT_RDMA_WRITE_ONLY_IMMEDIATE },
        { WEFT_RDMA_UD, WEFT_RDMA_SEND_ONLY, WEFT_RDMA_SEND_ONLY_IMMEDIATE },
    };
    const char *path = scratch_path("operations.pcap");
    WeftPcapFile *file = weft_erf_open();
    g_autoptr(GString) expected = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        for (unsigned operation = services[i].first; operation <= services[i].last; operation++) {
            WeftIbFrame frame = sample_frame(services[i].service + operation);
            bool has_data = operation < WEFT_RDMA_ACK && operation != WEFT_RDMA_READ_REQUEST;
            frame.header.rdma.payload_bytes = has_data ? 61 : 0;
            weft_erf_add(file, 0, 0, &frame);
            g_string_append_printf(expected, "0x02 3 4 5 %d %d 6 0x000007 8%s%s\n",
                                   frame.header.rdma.opcode, has_data ? 3 : 0,
                                   services[i].service == WEFT_RDMA_UD ? DETH : "",
                                   extended[operation]);
        }
    }
    assert_true(weft_pcap_close(file, path, NULL));
    g_auto(GStrv) lines = dissect(
        path, "lrh.vl lrh.sl lrh.slid lrh.dlid bth.opcode bth.padcnt bth.p_key bth.destqp bth.psn "
              "deth.q_key deth.srcqp reth.va reth.r_key reth.dmalen atomiceth.swapdt "
              "atomiceth.cmpdt aeth.syndrome aeth.msn atomicacketh.origremdt immdt");
    g_autofree char *shown = g_strjoinv("\n", lines);
    assert_string_equal(shown, g_strchomp(expected->str));
}

/* `expected` has a semicolon between packets. */
static void assert_shown(const char *path, const char *fields, const char *expected)
{
    g_auto(GStrv) lines = dissect(path, fields);
    g_autofree char *shown = g_strjoinv("; ", lines);
    assert_string_equal(shown, expected);
}

static void assert_captured(const char *arguments, const char *fields, const char *expected)
{
    const char *path = scratch_path("run.pcap");
    json_decref(run_json(RUN "%s %s", path, arguments));
    assert_shown(path, fields, expected);
}

#define ONE_MESSAGE " traffic.pattern=stream traffic.messages=1 "
#define PAIR "switch:2" ONE_MESSAGE

static void each_service_and_operation_shows_its_packets(void **state)
{
    require_tshark();
    /* The direction, opcode and length, and the DMA length if there is one. */
    static const char *const cases[][2] = {
        { "traffic.size=9001B", "0 0 4122; 0 1 4122; 0 2 838; 1 17 30" },
        { "infiniband.operation=send-immediate", "0 5 1054; 1 17 30" },
        { "infiniband.operation=write traffic.size=8KiB", "0 6 4138 8192; 0 8 4122; 1 17 30" },
        { "infiniband.operation=write-immediate", "0 11 1070 1024; 1 17 30" },
        { "infiniband.operation=read traffic.size=12KiB",
          "0 12 42 12288; 1 13 4126; 1 14 4122; 1 15 4126" },
        { "infiniband.operation=compare-swap traffic.size=8B", "0 19 54; 1 18 38" },
        { "infiniband.operation=fetch-add traffic.size=8B", "0 20 54; 1 18 38" },
        { "infiniband.service=uc traffic.size=8KiB", "0 32 4122; 0 34 4122" },
        { "infiniband.service=rd", "0 68 1062; 1 81 34" },
        { "infiniband.service=ud", "0 100 1058" },
    };
    /* tshark is slow to start, so it reads them all as one file. */
    const char *folder = scratch_path("");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_decref(run_json(RUN "%s/part%02zu.pcap " PAIR "%s", folder, i, cases[i][0]));
        g_string_append_printf(expected, "%s%s", i ? "; " : "", cases[i][1]);
    }
    const char *path = scratch_path("all.pcap");
    g_auto(Finished) merged = run_shell("mergecap -a -F pcap -w %s %s/part*.pcap", path, folder);
    assert_int_equal(merged.status, 0);
    assert_shown(path, "/erf.flags.cap bth.opcode /frame.len reth.dmalen", expected->str);
    assert_captured(PAIR "infiniband.service=raw", "lrh.lnh lrh.pktlen rwh.etype",
                    "0x00 259 0x88b5");
}

static void times_ports_and_lanes_are_those_simulated(void **state)
{
    require_tshark();
    /* Heads leave 330 ns apart, and the switch's port 110 ns later. */
    assert_captured(PAIR "traffic.size=12KiB infiniband.sl=3 infiniband.qos_sl2vl=0,0,0,5 "
                         "infiniband.capture.ports=0,switch0[2] infiniband.capture.start=1ns "
                         "infiniband.capture.packets=3",
                    "/frame.time_epoch /erf.flags.cap lrh.sl lrh.vl lrh.slid lrh.dlid bth.psn",
                    "0.000000110 2 3 0x05 1 2 0; 0.000000330 0 3 0x05 1 2 1; "
                    "0.000000440 2 3 0x05 1 2 1");
}

static void multicast_packets_have_a_grh(void **state)
{
    require_tshark();
    assert_captured("switch:4 traffic.pattern=multicast traffic.messages=1",
                    "lrh.dlid grh.paylen grh.sgid grh.dgid bth.destqp",
                    "49152 1048 fe80::200:0:0:201 ff12::1 0xffffff");
}

static void assert_has_line(GStrv lines, const char *line)
{
    if (!g_strv_contains((const char *const *)lines, line))
        fail_msg("no packet shows '%s'", line);
}

static void management_datagrams_show_their_attributes(void **state)
{
    require_tshark();
    const char *path = scratch_path("management.pcap");
    json_decref(
        run_json(RUN "%s " PAIR "infiniband.sm.discover=true infiniband.query.ports=1", path));
    g_auto(GStrv) lines = dissect(
        path, "lrh.vl lrh.dlid deth.q_key mad.mgmtclass mad.method mad.attributeid "
              "smpdirected.smpstatus smpdirected.hopcount nodeinfo.nodetype nodeinfo.numports "
              "nodeinfo.portguid portinfo.lid portinfo.portstate portcounters.portselect");
#define DIRECTED "0x0f 65535 0x0000000000000000 0x81 "
    /* A switch of two ports answers, then the host beyond it, whose port is at last made active. */
    assert_has_line(lines, DIRECTED "0x81 0x0011 0x8000 0x01 0x02 0x02 0x0200000000000100");
    assert_has_line(lines, DIRECTED "0x81 0x0011 0x8000 0x02 0x01 0x01 0x0200000000000301");
    assert_has_line(lines, DIRECTED "0x02 0x0015 0x0000 0x02 0x0002 0x04");
    assert_has_line(lines, "0x00 2 0x0000000080010000 0x04 0x01 0x0012 0x01");
}

static void congestion_marks_and_their_echoes_show(void **state)
{
    require_tshark();
    const char *path = scratch_path("congestion.pcap");
    json_decref(run_json(RUN "%s switch:3 traffic.pattern=incast traffic.destination=0 "
                             "traffic.messages=1 traffic.size=32KiB infiniband.service=uc "
                             "infiniband.congestion_control=true infiniband.marking.threshold=15",
                         path));
    g_auto(GStrv) lines = dissect(path, "/erf.flags.cap bth.opcode reserved");
    assert_has_line(lines, "1 33 80");
    assert_has_line(lines, "0 128 40");
}

static void the_file_is_the_same_for_any_threads_and_changes_no_result(void **state)
{
    const char *path = scratch_file("threads.pcap", "old");
    const char *scenario = "torus:4x4 traffic.size=100B traffic.load=0.3 run.warmup=1us "
                           "run.duration=3us infiniband.capture.start=500ns "
                           "infiniband.capture.packets=50 'infiniband.capture.ports=0, 5,host15'";
    g_autoptr(json_t) plain = run_json("run model=infiniband %s", scenario);
    g_autoptr(json_t) one = run_json(RUN "%s %s --threads 1", path, scenario);
    size_t length, other_length;
    g_autofree char *bytes = file_contents(path, &length);
    g_autoptr(json_t) three = run_json(RUN "%s %s --threads 3", path, scenario);
    g_autofree char *other = file_contents(path, &other_length);
    assert_int_equal(length, other_length);
    assert_memory_equal(bytes, other, length);
    assert_true(json_equal(json_at(one, "infiniband"), json_at(three, "infiniband")));
    assert_true(json_equal(json_at(one, "latency_ns"), json_at(plain, "latency_ns")));
    assert_int_equal(number_at(one, "infiniband.capture.packets"), 50);
    assert_true(number_at(one, "infiniband.capture.omitted") > 300);
}

static void bad_requests_are_refused_and_leave_the_old_file(void **state)
{
    static const char *const cases[][2] = {
        { "run switch:4 run.seeds=2", "each seed would write over the last" },
        { "sweep switch:4", "use weft run" },
        { "size --hosts 4 --ports 8 --simulate", "use weft run" },
        { "compare switch:4 switch:8", "use weft run" },
        { "run switch:4 infiniband.capture.ports=9", "there is no host 9" },
        { "run switch:4 infiniband.capture.ports=", "needs a value" },
        { "run switch:4 infiniband.capture.ports=switch0", "name one of its ports" },
        { "run switch:4 infiniband.capture.ports=switch0[5]", "from 1 to 4" },
        { "run switch:4 infiniband.capture.ports=host0[2]", "only port 1" },
        { "run mesh:4 infiniband.capture.ports=switch0[2]", "has no cable" },
        { "run switch:4 infiniband.capture.packets=100001", "infiniband.capture.packets" },
        { "run switch:4 infiniband.capture.file=scenario.yaml", "must end in .pcap" },
        { "run switch:4 infiniband.capture.file=no/such/folder.pcap", "cannot write" },
        { "run switch:4 model=generic", "needs model=infiniband" },
    };
    const char *path = scratch_file("kept.pcap", "old");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bool has_model = strstr(cases[i][0], "model="), has_file = strstr(cases[i][0], "file=");
        g_autofree char *arguments =
            g_strconcat(cases[i][0], has_model ? "" : " model=infiniband",
                        has_file ? NULL : " infiniband.capture.file=", path, NULL);
        assert_refused(arguments, cases[i][1]);
    }
    g_autofree char *kept = file_contents(path, NULL);
    assert_string_equal(kept, "old");
}

/* The routers' ports have LIDs 17 to 20, after those of 8 hosts, 6 switches and 2 routers. */
static void a_router_writes_a_new_lrh_and_lowers_the_hop_limit(void **state)
{
    static const char *const cases[][3] = {
        { "stream", "1 19 64 fec0::1:200:0:0:901 fec0::2:200:0:0:1001",
          "20 8 63 fec0::1:200:0:0:901 fec0::2:200:0:0:1001" },
        { "multicast", "1 49152 64 fec0::1:200:0:0:901 ff15::1",
          "18 49152 63 fec0::1:200:0:0:901 ff15::1" },
    };
    require_tshark();
    const char *path = scratch_path("routed.pcap");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_decref(run_json(RUN "%s %s/examples/fabrics/two-subnets.ibnetdiscover "
                                 "infiniband.service=ud infiniband.capture.ports=0,7 "
                                 "traffic.messages=1 traffic.pattern=%s",
                             path, WEFT_SOURCE_DIR, cases[i][0]));
        g_auto(GStrv) lines = dissect(path, "lrh.slid lrh.dlid grh.hoplmt grh.sgid grh.dgid");
        assert_int_equal(g_strv_length(lines), 2);
        assert_string_equal(lines[0], cases[i][1]);
        assert_string_equal(lines[1], cases[i][2]);
    }
    g_auto(GStrv) queue_pairs = dissect(path, "bth.destqp");
    assert_string_equal(queue_pairs[1], "0xffffff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tshark_finds_the_headers_of_each_operation),
        cmocka_unit_test(each_service_and_operation_shows_its_packets),
        cmocka_unit_test(times_ports_and_lanes_are_those_simulated),
        cmocka_unit_test(multicast_packets_have_a_grh),
        cmocka_unit_test(management_datagrams_show_their_attributes),
        cmocka_unit_test(congestion_marks_and_their_echoes_show),
        cmocka_unit_test(the_file_is_the_same_for_any_threads_and_changes_no_result),
        cmocka_unit_test(bad_requests_are_refused_and_leave_the_old_file),
        cmocka_unit_test(a_router_writes_a_new_lrh_and_lowers_the_hop_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
