/* Distributions of message size. */
#pragma once

#include "config/settings.h"
#include "workload/size_cdf.h"

#define WEFT_LARGEST_MESSAGE_BYTES (UINT64_C(1) << 40)

enum {
    WEFT_MAX_MIXED_SIZES = 64,
};

typedef enum {
    WEFT_SIZES_FIXED,
    WEFT_SIZES_UNIFORM,
    WEFT_SIZES_EXPONENTIAL,
    WEFT_SIZES_MIX,
    WEFT_SIZES_CDF,
} WeftSizesKind;

typedef struct {
    WeftSizesKind kind;
    uint64_t smallest_bytes, largest_bytes;
    double mean_bytes;
    size_t mixed_count;
    WeftSizeShare mixed[WEFT_MAX_MIXED_SIZES];
    const GArray *cdf; /* of WeftSizeShare; the settings keep it */
} WeftSizes;

/* 4KiB, uniform:64B-4KiB, exponential:1KiB, or sizes with weights as in mix:64B@9+4KiB@1. Of
 * cdf:FILE it tells only the kind. */
bool weft_parse_sizes(const char *text, WeftSizes *sizes, GError **error);

/* Those of traffic.size, with any file read. */
bool weft_read_sizes(const WeftSettings *settings, WeftSizes *sizes, GError **error);

/* The size of the message that the average byte is in. */
double weft_weighty_bytes(const WeftSizes *sizes);

uint64_t weft_draw_size(const WeftSizes *sizes, uint32_t random_word);
