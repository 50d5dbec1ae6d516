/* Guesses a name from those beside it. */
#include "fabric/inspection/gaps.h"
#include "fabric/inventory.h"

#include <string.h>

#define DIGITS "0123456789"

enum {
    MOST_DIGITS = 9,
};

static const char *name_at(const WeftFabric *fabric, const GArray *row, int64_t place)
{
    uint32_t at = place >= 0 && place < row->len ? weft_number_at(row, (guint)place) : WEFT_NONE;
    return at == WEFT_NONE ? NULL : fabric->inventory->devices[at].name;
}

/* If two names differ in one number alone, the name so many halves of the way from one to the
 * other. */
static char *name_along(const char *from, const char *to, int64_t halves)
{
    if (!from || !to)
        return NULL;
    size_t start = 0;
    while (from[start] && from[start] == to[start])
        start++;
    while (start > 0 && g_ascii_isdigit(from[start - 1]))
        start--;
    size_t width = strspn(from + start, DIGITS), other_width = strspn(to + start, DIGITS);
    if (MIN(width, other_width) == 0 || MAX(width, other_width) > MOST_DIGITS ||
        !g_str_equal(from + start + width, to + start + other_width))
        return NULL;
    int64_t first = g_ascii_strtoll(from + start, NULL, 10);
    int64_t twice = 2 * first + halves * (g_ascii_strtoll(to + start, NULL, 10) - first);
    if (twice < 0 || twice % 2 != 0)
        return NULL;
    bool is_padded = from[start] == '0' || to[start] == '0';
    return g_strdup_printf("%.*s%0*" G_GINT64_FORMAT "%s", (int)start, from,
                           is_padded ? (int)width : 1, twice / 2, from + start + width);
}

char *weft_guess_name(const WeftFabric *fabric, const GArray *row, guint place)
{
    int64_t at = place;
    char *between = name_along(name_at(fabric, row, at - 1), name_at(fabric, row, at + 1), 1);
    if (between)
        return between;
    g_autofree char *after =
        name_along(name_at(fabric, row, at - 2), name_at(fabric, row, at - 1), 4);
    g_autofree char *before =
        name_along(name_at(fabric, row, at + 2), name_at(fabric, row, at + 1), 4);
    return after && before && !g_str_equal(after, before) ? NULL : g_strdup(after ? after : before);
}

bool weft_starts_late(const WeftFabric *fabric, uint32_t first, uint32_t second)
{
    const WeftIdentity *switches = fabric->inventory->devices;
    g_autofree char *one = name_along(switches[second].name, switches[first].name, 4);
    g_autofree char *zero = name_along(switches[second].name, switches[first].name, 6);
    g_autofree char *below = name_along(switches[second].name, switches[first].name, 8);
    return zero && !below && !g_hash_table_contains(fabric->inventory->switches_by_name, one);
}
