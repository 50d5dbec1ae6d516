#include "calibration/measured_file.h"

#include "calibration/nccl_runs.h"
#include "calibration/timing_table.h"

static bool read_text(WeftMeasured *measured, const WeftText *text, WeftLogHints hints,
                      GError **error)
{
    g_autoptr(GPtrArray) tables = weft_read_nccl_log(text, measured->warnings, error);
    if (!tables)
        return false;
    if (tables->len > 0)
        return weft_add_nccl_runs(measured, text, tables, hints, error);
    if (g_regex_match_simple("collective.*[,;\t]|[,;\t].*collective", text->chars,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return weft_read_timing_table(measured, text, error);
    return weft_refuse(error,
                       "%s has no timings: give the output of an nccl-tests run that finished, or "
                       "a CSV file headed collective,nodes,gpus_per_node,bytes,time_us",
                       text->name);
}

bool weft_measured_read(WeftMeasured *measured, const char *path, WeftLogHints hints,
                        GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    unsigned first = measured->benchmarks->len;
    if (!text || !read_text(measured, text, hints, error))
        return false;
    for (unsigned i = first; i < measured->benchmarks->len; i++)
        measured->point_count += ((WeftBenchmark *)measured->benchmarks->pdata[i])->timings->len;
    if (measured->benchmarks->len == first)
        return weft_refuse(error, "%s has no timing of a size above 0", text->name);
    return measured->point_count <= WEFT_MOST_MEASURED_POINTS ||
           weft_refuse(error, "%s: there may be at most %d timings in all", text->name,
                       WEFT_MOST_MEASURED_POINTS);
}
