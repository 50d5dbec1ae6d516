#include "fabric/inspection/counts.h"

#include "fabric/names.h"

#include <stdlib.h>

GArray *weft_count_each(GArray *numbers)
{
    GArray *counts = g_array_new(false, false, sizeof(WeftCount));
    g_array_sort(numbers, weft_compare_numbers);
    for (guint i = 0; i < numbers->len; i++) {
        WeftCount next = { g_array_index(numbers, uint32_t, i), 0 };
        if (i == 0 || next.value != g_array_index(numbers, uint32_t, i - 1))
            g_array_append_val(counts, next);
        g_array_index(counts, WeftCount, counts->len - 1).count++;
    }
    return counts;
}

uint32_t weft_count_of(const GArray *counts, uint32_t value)
{
    const WeftCount *found = counts->len ? bsearch(&value, counts->data, counts->len, sizeof *found,
                                                   weft_compare_numbers)
                                         : NULL;
    return found ? found->count : 0;
}

uint32_t weft_upper_median(GArray *numbers)
{
    g_array_sort(numbers, weft_compare_numbers);
    return g_array_index(numbers, uint32_t, numbers->len / 2);
}

uint32_t weft_most_common(GArray *numbers)
{
    g_autoptr(GArray) counts = weft_count_each(numbers);
    WeftCount most = { WEFT_NONE, 0 };
    for (guint i = 0; i < counts->len; i++)
        if (g_array_index(counts, WeftCount, i).count > most.count)
            most = g_array_index(counts, WeftCount, i);
    return most.value;
}
