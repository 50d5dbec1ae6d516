#include "results/fates.h"

#include "base/csv.h"
#include "fabric/names.h"

#include <inttypes.h>
#include <math.h>

void weft_message_fates_free(WeftMessageFates *fates)
{
    for (size_t i = 0; i < WEFT_MAX_CLASSES; i++)
        weft_slowdowns_clear(&fates->classes[i]);
    g_clear_pointer(&fates->rows, g_array_unref);
    g_free(fates);
}

static void write_host(GString *out, const WeftFabric *fabric, uint32_t host)
{
    g_autofree char *name = weft_device_name(fabric, fabric->switch_count + host);
    weft_csv_write_text(out, name);
    g_string_append_c(out, ',');
}

static void write_time(GString *out, WeftTime time_ps)
{
    if (time_ps != WEFT_NEVER)
        g_string_append_printf(out, "%" PRId64 ".%03" PRId64, time_ps / WEFT_PS_PER_NS,
                               time_ps % WEFT_PS_PER_NS);
    g_string_append_c(out, ',');
}

void weft_write_message_rows(GString *out, const WeftFabric *fabric, const GArray *rows)
{
    g_string_append(out, "source,destination,bytes,start_ns,end_ns,slowdown\n");
    for (guint i = 0; i < rows->len; i++) {
        const WeftMessageRow *row = &g_array_index(rows, WeftMessageRow, i);
        write_host(out, fabric, row->source);
        write_host(out, fabric, row->destination);
        g_string_append_printf(out, "%" PRIu64 ",", row->bytes);
        write_time(out, row->start_ps);
        write_time(out, row->end_ps);
        if (!isnan(row->slowdown))
            g_string_append_printf(out, "%.3f", row->slowdown);
        g_string_append_c(out, '\n');
    }
}
