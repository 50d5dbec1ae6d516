/* A drawing's numbers are text, since indented JSON would give each number a line. */
#pragma once

#include <glib.h>

/* To three decimals at most, after a space unless it is the first. */
void weft_column_put(GString *column, double value);

/* To the two or three digits that a picture can show. */
void weft_column_put_measure(GString *column, double value);
