#include "cli/colour.h"

#include <string.h>
#include <unistd.h>

bool is_screen(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool takes_colour(int descriptor)
{
    const char *forbidden = g_getenv("NO_COLOR");
    return is_screen(descriptor) && !(forbidden && *forbidden);
}

void colour_report(GString *text, bool opens_with_finding)
{
    const char *end = opens_with_finding ? strstr(text->str, "\n\n") : NULL;
    if (end) {
        g_string_insert(text, end - text->str, PLAIN);
        g_string_prepend(text, BOLD);
    }
    g_string_replace(text, "  saturated\n", "  " YELLOW "saturated" PLAIN "\n", 0);
    g_string_replace(text, "  deadlock\n", "  " RED "deadlock" PLAIN "\n", 0);
}
