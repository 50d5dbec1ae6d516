/* Small plots in plain characters. */
#pragma once

#include "base/units.h"

#include <glib.h>

typedef struct {
    double load, latency_ns;
    unsigned curve; /* its mark is that letter of the alphabet */
} WeftChartPoint;

/* Plots a list of WeftChartPoint, with latency on a logarithmic axis and load from 0. */
void weft_write_chart(GString *out, const GArray *points);
