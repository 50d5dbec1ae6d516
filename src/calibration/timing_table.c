#include "calibration/timing_table.h"

#include "base/csv.h"
#include "base/findings.h"

#include <math.h>

enum {
    COLLECTIVE,
    NODES,
    GPUS_PER_NODE,
    BYTES,
    TIME_US,
    SYSTEM
};

static const WeftCsvColumn columns[] = {
    [COLLECTIVE] = { "collective", .is_required = true },
    [NODES] = { "nodes", .is_required = true },
    [GPUS_PER_NODE] = { "gpus_per_node", .is_required = true },
    [BYTES] = { "bytes", .is_required = true, .also = "size(b|bytes)", .unit = "B" },
    [TIME_US] = { "time_us", .is_required = true, .unit = "us" },
    [SYSTEM] = { .heading = "system" },
};

static bool read_shape(const WeftCsv *csv, size_t row, WeftBenchmark *shape, GError **error)
{
    const char *system = weft_csv_text(csv, row, SYSTEM), *first = weft_csv_text(csv, 0, SYSTEM);
    if (*system && g_ascii_strcasecmp(system, first) != 0)
        return weft_csv_refuse(error, csv, row, SYSTEM,
                               "'%.40s' follows '%.40s'; keep the rows of one machine", system,
                               first);
    const char *name = weft_csv_text(csv, row, COLLECTIVE);
    shape->kind = weft_collective_named_in(name);
    if (!shape->kind)
        return weft_csv_refuse(error, csv, row, COLLECTIVE,
                               "'%.40s' is none of allreduce, allgather, reduce-scatter, alltoall, "
                               "broadcast, reduce, gather and scatter",
                               name);
    if (!weft_csv_count(csv, row, NODES, &shape->nodes, error) ||
        !weft_csv_count(csv, row, GPUS_PER_NODE, &shape->gpus_per_node, error))
        return false;
    uint64_t ranks = (uint64_t)shape->nodes * shape->gpus_per_node;
    return (ranks >= 2 && ranks <= WEFT_MOST_MEASURED_RANKS) ||
           weft_csv_refuse(error, csv, row, NODES,
                           "nodes times gpus_per_node must be from 2 to %d ranks",
                           WEFT_MOST_MEASURED_RANKS);
}

static bool read_timing(const WeftCsv *csv, size_t row, WeftTiming *timing, GError **error)
{
    double bytes;
    if (!weft_csv_real(csv, row, BYTES, &bytes, error) ||
        !weft_csv_real(csv, row, TIME_US, &timing->time_us, error))
        return false;
    if (bytes != floor(bytes) || bytes > 0x1p50)
        return weft_csv_refuse(error, csv, row, BYTES, "must be a whole number, up to 1 PiB");
    timing->bytes = (uint64_t)bytes;
    return timing->bytes == 0 || (timing->time_us >= 1e-3 && timing->time_us <= 1e12) ||
           weft_csv_refuse(error, csv, row, TIME_US, "must be from 0.001 to 1e12 microseconds");
}

bool weft_read_timing_table(WeftMeasured *measured, const WeftText *text, GError **error)
{
    g_autoptr(WeftCsv) csv = weft_csv_read(text, columns, G_N_ELEMENTS(columns), error);
    if (!csv)
        return false;
    g_autoptr(GHashTable) by_shape = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t row = 0; row < weft_csv_row_count(csv); row++) {
        WeftBenchmark shape = { 0 };
        WeftTiming timing;
        if (weft_is_total(weft_csv_text(csv, row, COLLECTIVE)))
            continue;
        if (!read_shape(csv, row, &shape, error) || !read_timing(csv, row, &timing, error))
            return false;
        if (timing.bytes == 0)
            continue;
        WeftLabel key = weft_label("%d %u %u", shape.kind, shape.nodes, shape.gpus_per_node);
        WeftBenchmark *benchmark = g_hash_table_lookup(by_shape, key.text);
        if (!benchmark) {
            benchmark = weft_measured_add(measured, text, weft_csv_line(csv, row));
            benchmark->kind = shape.kind;
            benchmark->nodes = shape.nodes;
            benchmark->gpus_per_node = shape.gpus_per_node;
            g_hash_table_insert(by_shape, g_strdup(key.text), benchmark);
        }
        g_array_append_val(benchmark->timings, timing);
    }
    g_autofree char *unread = weft_csv_describe_unread(csv);
    if (unread)
        weft_add_finding(measured->warnings, "unread-columns", "%s", unread);
    return true;
}
