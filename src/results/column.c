#include "results/column.h"

#include <math.h>
#include <stdint.h>

static void append_digits(GString *column, uint64_t number)
{
    if (number >= 10)
        append_digits(column, number / 10);
    g_string_append_c(column, (char)('0' + number % 10));
}

/* With printf, a drawing took a third of a short run. */
void weft_column_put(GString *column, double value)
{
    uint64_t thousandths = (uint64_t)llround(fabs(value) * 1000);
    if (column->len)
        g_string_append_c(column, ' ');
    if (value < 0)
        g_string_append_c(column, '-');
    append_digits(column, thousandths / 1000);
    if (thousandths % 1000)
        g_string_append_c(column, '.');
    for (uint64_t rest = thousandths % 1000; rest; rest = rest % 100 * 10)
        g_string_append_c(column, (char)('0' + rest / 100));
}

void weft_column_put_measure(GString *column, double value)
{
    double steps_a_unit = value < 0.1 ? 1000 : value < 1 ? 100 : value < 100 ? 10 : 1;
    weft_column_put(column, round(value * steps_a_unit) / steps_a_unit);
}
