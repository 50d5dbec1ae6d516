/* RoCE's captures, as the real tshark reads them. */
#include "machines/ethernet/frames.h"
#include "machines/tshark.h"
#include "support/runs.h"

#define INCAST                                                                                     \
    "run switch:5 model=roce traffic.pattern=incast traffic.destination=0 traffic.messages=1 "     \
    "traffic.size=512KiB "

static size_t count_lines(GStrv lines, const char *line)
{
    size_t count = 0;
    for (; *lines; lines++)
        count += g_str_equal(*lines, line);
    return count;
}

static void a_message_and_its_ack_cross_three_routers(void **state)
{
    require_tshark();
    const char *path = scratch_path("one.pcap");
    json_decref(
        run_json("run fattree:k=2,n=2 model=roce traffic.pattern=stream traffic.source=0 "
                 "traffic.destination=3 "
                 "traffic.messages=1 traffic.size=8193B packet.mtu=4KiB ethernet.priority=3 "
                 "roce.capture.ports=3 roce.capture.file=%s",
                 path));
    g_auto(GStrv) lines =
        dissect(path, "/frame.len /ip.src /ip.dst /ip.ttl /ip.dsfield.dscp /ip.dsfield.ecn "
                      "/ip.checksum.status /udp.dstport bth.opcode bth.padcnt bth.psn aeth.msn");
    g_autofree char *text = g_strjoinv("\n", lines);
    assert_string_equal(text, "4154 10.0.0.1 10.0.0.4 61 24 2 1 4791 0 0 0\n"
                              "4154 10.0.0.1 10.0.0.4 61 24 2 1 4791 1 0 1\n"
                              "62 10.0.0.1 10.0.0.4 61 24 2 1 4791 2 3 2\n"
                              "62 10.0.0.4 10.0.0.1 64 24 2 1 4791 17 0 2 1");
}

static void marks_bring_cnps(void **state)
{
    require_tshark();
    const char *path = scratch_path("marks.pcap");
    g_autoptr(json_t) run = run_json(
        INCAST "ethernet.ecn.min=64KiB ethernet.ecn.max=256KiB roce.capture.file=%s", path);
    g_auto(GStrv) lines = dissect(path, "/ip.dsfield.ecn bth.opcode");
    size_t marked =
        count_lines(lines, "3 0") + count_lines(lines, "3 1") + count_lines(lines, "3 2");
    assert_true(count_lines(lines, "0 129") > 0 && marked > count_lines(lines, "0 129"));
    assert_near((double)marked, number_at(run, "roce.transport.fecns"), 0);
    assert_near((double)count_lines(lines, "0 129"), number_at(run, "roce.transport.cnps"), 0);
}

static void each_pause_is_followed_by_its_end(void **state)
{
    require_tshark();
    const char *path = scratch_path("pauses.pcap");
    json_decref(run_json(INCAST "roce.congestion=none ethernet.pfc.pause=64KiB ethernet.priority=3 "
                                "roce.capture.ports=1 roce.capture.file=%s",
                         path));
    g_auto(GStrv) lines = dissect(path, "/macc.cbfc.enbv /macc.cbfc.pause_time.c3");
    size_t frames = 0;
    for (char **line = lines; *line; line++)
        if (**line)
            assert_string_equal(*line, frames++ % 2 ? "0x0008 0" : "0x0008 65535");
    assert_true(frames > 0 && frames % 2 == 0);
}

static void a_capture_changes_no_result_and_threads_no_capture(void **state)
{
    const char *scenario =
        "run fattree:k=3,n=2 model=roce roce.queue_pairs=2 traffic.pattern=incast "
        "traffic.messages=1 traffic.size=256KiB ethernet.pfc.pause=32KiB";
    g_autoptr(json_t) plain = run_with_status(0, scenario, 1);
    g_autofree char *plain_links = read_links();
    g_autoptr(GBytes) first = NULL;
    for (int threads = 1; threads <= 3; threads += 2) {
        const char *path = scratch_path("same.pcap");
        g_autofree char *command = g_strdup_printf(
            "%s roce.capture.ports=0,4 roce.capture.packets=100 roce.capture.file=%s", scenario,
            path);
        g_autoptr(json_t) captured = run_with_status(0, command, threads);
        g_autofree char *links = read_links();
        assert_string_equal(links, plain_links);
        assert_near(number_at(captured, "completion_ns"), number_at(plain, "completion_ns"), 0);
        assert_near(number_at(captured, "roce.capture.packets"), 100, 0);
        size_t length;
        char *contents = file_contents(path, &length);
        g_autoptr(GBytes) bytes = g_bytes_new_take(contents, length);
        first = first ? first : g_bytes_ref(bytes);
        assert_true(g_bytes_equal(bytes, first));
    }
}

/* The answer is that of Scapy 2.5's RoCE layer. */
static void the_icrc_leaves_out_what_switches_change(void **state)
{
    WeftRoceFrame frame = { .source_ip = 0x0a000001,
                            .destination_ip = 0x0a000004,
                            .source_port = 0xc123,
                            .header = { .opcode = WEFT_RDMA_SEND_ONLY,
                                        .psn = 5,
                                        .payload_bytes = 8,
                                        .wants_ack = true },
                            .details.destination_qp = 7 };
    for (uint8_t hops = 0; hops < 3; hops++) {
        frame.source_mac = frame.dscp = hops;
        frame.time_to_live = 64 - hops;
        frame.ecn = hops ? WEFT_ECN_CONGESTED : WEFT_ECN_CAPABLE;
        uint8_t bytes[WEFT_MOST_FRAME_BYTES];
        assert_int_equal(weft_encode_roce(frame, bytes), 66);
        assert_memory_equal(bytes + 62, "\x1d\x92\xfb\xc3", 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_and_its_ack_cross_three_routers),
        cmocka_unit_test(marks_bring_cnps),
        cmocka_unit_test(each_pause_is_followed_by_its_end),
        cmocka_unit_test(a_capture_changes_no_result_and_threads_no_capture),
        cmocka_unit_test(the_icrc_leaves_out_what_switches_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
