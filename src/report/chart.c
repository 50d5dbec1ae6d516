#include "report/chart.h"

#include <math.h>
#include <string.h>

enum {
    ROWS = 11,
    COLUMNS = 61,
    ROWS_A_LABEL = 5,
    LABEL_WIDTH = 10,
};

typedef struct {
    double most_load, least_ns, most_ns;
} Extent;

static Extent extent_of(const GArray *points)
{
    Extent extent = { 0, HUGE_VAL, 0 };
    for (unsigned i = 0; i < points->len; i++) {
        WeftChartPoint point = g_array_index(points, WeftChartPoint, i);
        extent.most_load = MAX(extent.most_load, point.load);
        extent.least_ns = MIN(extent.least_ns, point.latency_ns);
        extent.most_ns = MAX(extent.most_ns, point.latency_ns);
    }
    /* A flat curve is to look flat. */
    extent.most_ns = MAX(extent.most_ns, 2 * extent.least_ns);
    return extent;
}

static void write_load_axis(GString *out, double most_load)
{
    g_string_append_printf(out, "%*s +", LABEL_WIDTH, "");
    for (unsigned column = 0; column < COLUMNS; column++)
        g_string_append_c(out, column % (COLUMNS / 2) ? '-' : '+');
    g_string_append_printf(out, "\n%*s  %-*d%-*.3g%.3g\n", LABEL_WIDTH, "load", COLUMNS / 2 - 1, 0,
                           COLUMNS / 2, most_load / 2, most_load);
}

void weft_write_chart(GString *out, const GArray *points)
{
    Extent extent = extent_of(points);
    double span = log(extent.most_ns) - log(extent.least_ns);
    char cells[ROWS][COLUMNS + 1] = { 0 };
    for (unsigned row = 0; row < ROWS; row++)
        memset(cells[row], ' ', COLUMNS);
    for (unsigned i = 0; i < points->len; i++) {
        WeftChartPoint point = g_array_index(points, WeftChartPoint, i);
        long row = lround((log(point.latency_ns) - log(extent.least_ns)) / span * (ROWS - 1));
        char *cell = &cells[row][lround(point.load / extent.most_load * (COLUMNS - 1))];
        char mark = (char)('a' + point.curve);
        *cell = (char)(*cell == ' ' || *cell == mark ? mark : '*');
    }
    for (int row = ROWS - 1; row >= 0; row--) {
        WeftLabel label = { "" };
        if (row % ROWS_A_LABEL == 0)
            label = weft_show_time(extent.least_ns * exp(span * row / (ROWS - 1)) * WEFT_PS_PER_NS);
        g_string_append_printf(out, "%*s |%s\n", LABEL_WIDTH, label.text, g_strchomp(cells[row]));
    }
    write_load_axis(out, extent.most_load);
}
