/* Quantities with units, as users type them and as reports print them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef int64_t WeftTime; /* picoseconds */

#define WEFT_NEVER INT64_MAX
/* Far enough below WEFT_NEVER that adding a delay cannot overflow. About 27 days. */
#define WEFT_END_OF_TIME (INT64_C(1) << 61)
#define WEFT_PS_PER_NS INT64_C(1000)
#define WEFT_PS_PER_S INT64_C(1000000000000)

static inline double weft_sending_ps(double bytes, double bits_per_s)
{
    return bytes * 8 * (double)WEFT_PS_PER_S / bits_per_s;
}

/* Each parser takes the whole text or refuses it, quoting it and showing a form that works. */
bool weft_parse_count(const char *text, uint64_t *count, GError **error);
bool weft_parse_real(const char *text, double *value, GError **error);
bool weft_parse_time(const char *text, WeftTime *time_ps, GError **error);
bool weft_parse_size(const char *text, uint64_t *bytes, GError **error);
/* 100Gb/s, 175MB/s, or an InfiniBand link such as 4xEDR. */
bool weft_parse_rate(const char *text, double *bits_per_s, GError **error);

/* Small enough to return by value, so that it can be used inside a printf call. */
typedef struct {
    char text[40];
} WeftLabel;

WeftLabel weft_label(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Exact: parsing the text gives the value back. "1.5us", "4KiB", "100Gb/s". */
WeftLabel weft_format_time(WeftTime time_ps);
WeftLabel weft_format_size(uint64_t bytes);
WeftLabel weft_format_rate(double bits_per_s);
WeftLabel weft_format_real(double value);

/* For reading: about four figures, in the unit that suits. "1.234 us", "3.2 GiB", "54.55 Gb/s". */
WeftLabel weft_show_time(double time_ps);
WeftLabel weft_show_size(double bytes);
WeftLabel weft_show_rate(double bits_per_s);
