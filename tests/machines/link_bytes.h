/* What crossed each link in a run, and random fabrics to run on. */
#pragma once

#include "support/reference.h"
#include "support/runs.h"

/* A byte takes 1 ns to send. */
#define PLAIN_INFINIBAND                                                                           \
    " model=infiniband link.rate=8Gb/s link.delay=10ns switch.delay=100ns packet.mtu=4KiB "

/* In the latest run_with_status, over the links between devices whose names match the patterns. */
static inline double sum_between(const char *column, const char *from, const char *to)
{
    g_autoptr(GPtrArray) links = csv_rows(scratch_path("links.csv"));
    double sum = 0;
    for (guint i = 0; i < links->len; i++)
        if (g_pattern_match_simple(from, cell_text(links->pdata[i], "from")) &&
            g_pattern_match_simple(to, cell_text(links->pdata[i], "to")))
            sum += cell_number(links->pdata[i], column);
    return sum;
}

static inline double bytes_between(const char *from, const char *to)
{
    return sum_between("bytes", from, to);
}

/* Joins the switches named `stem` and 0 to count - 1, with loops and parallel cables. */
static inline void add_random_cables(GString *edges, GRand *random, const char *stem, int count)
{
    for (int i = 1; i < 2 * count; i++) {
        int from = i < count ? i : g_rand_int_range(random, 1, count);
        g_string_append_printf(edges, "%s%d %s%d\n", stem, from, stem,
                               g_rand_int_range(random, 0, from));
    }
}
