/* VL arbitration: two tables of weights, of which the high one goes first up to a limit. */
#pragma once

#include <stdint.h>

enum {
    WEFT_IB_ARBITRATION_ENTRIES = 64,
    WEFT_IB_NO_HIGH_LIMIT = 255,
};

typedef struct {
    uint8_t vl, weight_blocks;
} WeftIbWeight;

/* It holds no entry of weight 0. */
typedef struct {
    uint16_t vls; /* a bit for each that it names */
    uint8_t count;
    WeftIbWeight entries[WEFT_IB_ARBITRATION_ENTRIES];
} WeftIbWeights;

typedef struct {
    WeftIbWeights high, low;
    uint32_t high_limit; /* in units of 4 KiB */
} WeftIbArbitration;

typedef struct {
    uint8_t entry, used_blocks;
} WeftRdmaTurn;

/* One port's place in the tables. It starts as zeros. */
typedef struct {
    WeftRdmaTurn high, low;
    uint32_t high_bytes; /* sent since the low table last had its chance */
} WeftIbArbiter;

/* Of the VLs that have a packet and credit for it. */
uint32_t weft_ib_arbiter_choose(const WeftIbArbitration *tables, const WeftIbArbiter *arbiter,
                                uint32_t ready_vls);

/* For every packet sent, whether or not there was a choice. */
void weft_ib_arbiter_charge(const WeftIbArbitration *tables, WeftIbArbiter *arbiter, uint32_t vl,
                            uint32_t bytes);
