/* RoCEv2 packets and PFC's pauses as the bytes of Ethernet frames, without the check sequence. */
#pragma once

#include "transport/rdma/header.h"

enum {
    WEFT_MOST_FRAME_BYTES = 9216,
    WEFT_PFC_CLASSES = 8,
    WEFT_ROCE_BTH_BYTES = 12,
    WEFT_ROCE_ICRC_BYTES = 4,
    WEFT_ROCE_CNP_RESERVED_BYTES = 16,
};

typedef enum {
    WEFT_ECN_NOT_CAPABLE = 0,
    WEFT_ECN_CAPABLE = 2,
    WEFT_ECN_CONGESTED = 3,
} WeftEcn;

typedef struct {
    uint64_t source_mac, destination_mac;
    uint32_t source_ip, destination_ip;
    uint16_t source_port; /* UDP's, which switches hash */
    uint8_t dscp, time_to_live;
    WeftEcn ecn;
    WeftRdmaHeader header;
    WeftRdmaDetails details;
} WeftRoceFrame;

/* A bit for each class. */
typedef struct {
    uint8_t paused, resumed;
} WeftPauseNews;

/* Both return the length. */
size_t weft_encode_roce(WeftRoceFrame frame, uint8_t bytes[static WEFT_MOST_FRAME_BYTES]);
size_t weft_encode_pause(uint64_t source_mac, WeftPauseNews news,
                         uint8_t bytes[static WEFT_MOST_FRAME_BYTES]);
