/* Colour, which only a terminal gets. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BOLD "\033[1m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

/* Whether it is a terminal that understands escape sequences. */
bool is_screen(int descriptor);
/* The same, unless NO_COLOR forbids them. */
bool takes_colour(int descriptor);

/* Marks the rows that end in a bad state and, if the text opens with one, the finding. */
void colour_report(GString *text, bool opens_with_finding);
