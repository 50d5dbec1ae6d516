#include "machines/infiniband/wire/codec.h"
#include "machines/infiniband/wire/crc.h"
#include "support/refusal.h"

#include <pcap/pcap.h>

enum {
    ERF_HEADER_BYTES = 16
};

static void a_real_capture_survives_decoding_and_encoding(void **state)
{
    char message[PCAP_ERRBUF_SIZE];
    pcap_t *file =
        pcap_open_offline(shared_path_or_skip("data/infiniband/infiniband.pcap"), message);
    assert_non_null(file);
    unsigned packets = 0, routed = 0;
    struct pcap_pkthdr *header;
    for (const u_char *record; pcap_next_ex(file, &header, &record) == 1; packets++) {
        size_t length = (size_t)record[14] << 8 | record[15];
        WeftIbFrame frame;
        assert_true(weft_ib_decode(record + ERF_HEADER_BYTES, length, &frame, NULL));
        uint8_t bytes[WEFT_IB_MAX_FRAME_BYTES];
        assert_int_equal(weft_ib_encode(&frame, bytes), length);
        assert_memory_equal(bytes, record + ERF_HEADER_BYTES, length);
        routed += frame.header.has_grh;
    }
    pcap_close(file);
    assert_int_equal(packets, 43);
    assert_int_equal(routed, 6);
}

static void the_icrc_ignores_only_what_the_path_may_change(void **state)
{
    WeftIbFrame sent = { .header = { .rdma.opcode = WEFT_RDMA_SEND_ONLY, .dlid = 1, .slid = 2 } };
    for (int has_grh = 0; has_grh < 2; has_grh++) {
        sent.header.has_grh = has_grh;
        WeftIbFrame frame = sent;
        uint8_t before[WEFT_IB_MAX_FRAME_BYTES], after[WEFT_IB_MAX_FRAME_BYTES];
        size_t vcrc_at = weft_ib_encode(&frame, before) - WEFT_IB_VCRC_BYTES;
        size_t icrc_at = vcrc_at - WEFT_IB_ICRC_BYTES;
        frame.vl = 3;
        frame.header.rdma.fecn = true;
        frame.grh.hop_limit = 9;
        weft_ib_encode(&frame, after);
        assert_memory_equal(before + icrc_at, after + icrc_at, WEFT_IB_ICRC_BYTES);
        assert_memory_not_equal(before + vcrc_at, after + vcrc_at, WEFT_IB_VCRC_BYTES);
        frame.header.dlid = 7;
        weft_ib_encode(&frame, after);
        assert_int_equal(memcmp(before + icrc_at, after + icrc_at, WEFT_IB_ICRC_BYTES) == 0,
                         has_grh);
    }
}

static void random_packets_come_back_and_damaged_ones_are_refused(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        WeftIbFrame frame = { .header = {
            .rdma.opcode = (uint8_t)((i % 2 ? WEFT_RDMA_RC : WEFT_RDMA_RD) + i % (WEFT_RDMA_FETCH_ADD + 1)),
            .has_grh = g_rand_boolean(random),
            .rdma.payload_bytes = (uint16_t)(i < 42 ? 4096 : g_rand_int_range(random, 0, 300)),
            .rdma.psn = g_rand_int(random) >> 8,
        } }, decoded;
        for (size_t byte = 0; byte < frame.header.rdma.payload_bytes; byte++)
            frame.payload[byte] = (uint8_t)g_rand_int(random);
        uint8_t bytes[WEFT_IB_MAX_FRAME_BYTES];
        int length = (int)weft_ib_encode(&frame, bytes);
        assert_true(weft_ib_decode(bytes, length, &decoded, NULL));
        assert_int_equal(decoded.header.rdma.psn, frame.header.rdma.psn);
        assert_int_equal(decoded.header.rdma.payload_bytes, frame.header.rdma.payload_bytes);
        assert_memory_equal(decoded.payload, frame.payload, sizeof frame.payload);

        assert_false(weft_ib_decode(bytes, g_rand_int_range(random, 0, length), &decoded, NULL));
        bytes[g_rand_int_range(random, 0, length)] ^= 1 << i % 8;
        assert_false(weft_ib_decode(bytes, length, &decoded, NULL));
    }
}

static void damage_inside_a_switch_is_caught_by_the_icrc(void **state)
{
    WeftIbFrame frame = { .header = { .rdma.opcode = WEFT_RDMA_SEND_ONLY,
                                      .rdma.payload_bytes = 8 } };
    uint8_t bytes[WEFT_IB_MAX_FRAME_BYTES];
    size_t length = weft_ib_encode(&frame, bytes);
    bytes[WEFT_IB_LRH_BYTES + WEFT_IB_BTH_BYTES] ^= 1;
    assert_call_refused(weft_ib_decode(bytes, length, &frame, &error), "VCRC");
    uint16_t vcrc = GUINT16_TO_LE(weft_ib_vcrc(bytes, length - sizeof vcrc));
    memcpy(bytes + length - sizeof vcrc, &vcrc, sizeof vcrc);
    assert_call_refused(weft_ib_decode(bytes, length, &frame, &error), "ICRC");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_capture_survives_decoding_and_encoding),
        cmocka_unit_test(the_icrc_ignores_only_what_the_path_may_change),
        cmocka_unit_test(random_packets_come_back_and_damaged_ones_are_refused),
        cmocka_unit_test(damage_inside_a_switch_is_caught_by_the_icrc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
