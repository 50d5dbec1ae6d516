#include "calibration/measured.h"

#include <string.h>

static void free_benchmark(void *data)
{
    WeftBenchmark *benchmark = data;
    g_free(benchmark->source);
    g_free(benchmark->inferred);
    g_array_unref(benchmark->timings);
    g_free(benchmark);
}

WeftMeasured *weft_measured_new(void)
{
    WeftMeasured measured = { g_ptr_array_new_with_free_func(free_benchmark), 0, json_array() };
    return g_memdup2(&measured, sizeof measured);
}

void weft_measured_free(WeftMeasured *measured)
{
    g_ptr_array_unref(measured->benchmarks);
    json_decref(measured->warnings);
    g_free(measured);
}

WeftBenchmark *weft_measured_add(WeftMeasured *measured, const WeftText *text, size_t line)
{
    WeftBenchmark *benchmark = g_new0(WeftBenchmark, 1);
    g_autofree char *name = g_utf8_make_valid(text->name, -1);
    benchmark->source = g_strdup_printf("%s:%zu", name, line);
    benchmark->timings = g_array_new(false, false, sizeof(WeftTiming));
    g_ptr_array_add(measured->benchmarks, benchmark);
    return benchmark;
}

WeftCollectiveKind weft_collective_named_in(const char *text)
{
    /* A name stands before those that are part of it. */
    static const struct {
        const char *letters;
        WeftCollectiveKind kind;
    } names[] = {
        { "allreduce", WEFT_ALLREDUCE }, { "allgather", WEFT_ALLGATHER },
        { "alltoall", WEFT_ALLTOALL },   { "reducescatter", WEFT_REDUCE_SCATTER },
        { "broadcast", WEFT_BROADCAST }, { "reduce", WEFT_REDUCE },
        { "gather", WEFT_GATHER },       { "scatter", WEFT_SCATTER },
    };
    g_autoptr(GString) letters = g_string_new(NULL);
    for (; *text; text++)
        if (!strchr("_- ", *text))
            g_string_append_c(letters, g_ascii_tolower(*text));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strstr(letters->str, names[i].letters))
            return names[i].kind;
    return WEFT_NO_COLLECTIVE;
}
