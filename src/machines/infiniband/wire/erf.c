#include "machines/infiniband/wire/erf.h"

#include "stats/tally.h"

#include <pcap/dlt.h>

enum {
    ERF_TYPE_INFINIBAND = 21,
    ERF_INTERFACES = 4,
    ERF_VARYING_LENGTH = 4, /* a flag, above the interface's two bits */
};

typedef struct {
    uint64_t seconds; /* little-endian, with 32 bits of fraction */
    uint8_t type, flags;
    uint16_t record_bytes, losses, wire_bytes; /* big-endian */
    uint8_t frame[WEFT_IB_MAX_FRAME_BYTES];
} Record;

WeftPcapFile *weft_erf_open(void)
{
    return weft_pcap_open(DLT_ERF, sizeof(Record));
}

void weft_erf_add(WeftPcapFile *file, WeftTime time_ps, unsigned interface,
                  const WeftIbFrame *frame)
{
    Record record = {
        .seconds = GUINT64_TO_LE((uint64_t)(((WeftWideSum)time_ps << 32) / WEFT_PS_PER_S)),
        .type = ERF_TYPE_INFINIBAND,
        .flags = (uint8_t)(ERF_VARYING_LENGTH | interface % ERF_INTERFACES),
    };
    uint16_t wire_bytes = (uint16_t)weft_ib_encode(frame, record.frame);
    uint16_t record_bytes = (uint16_t)(offsetof(Record, frame) + wire_bytes);
    record.wire_bytes = GUINT16_TO_BE(wire_bytes);
    record.record_bytes = GUINT16_TO_BE(record_bytes);
    weft_pcap_add(file, time_ps, &record, record_bytes);
}
