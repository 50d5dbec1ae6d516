#include "fabric/host_list.h"

#include "fabric/fabric.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_NAME = 255,
    MOST_DIGITS = 18,
};

#define DIGITS "0123456789"

typedef struct {
    uint64_t first, last;
    int width; /* the lower bound sets the padding */
} Range;

typedef struct {
    const char *list;
    WeftNameVisitor *visit;
    void *context;
    GString *name;
    double names; /* so far */
} Expansion;

static bool refuse_list(const Expansion *expansion, const char *cause, GError **error)
{
    return weft_refuse(error, "the host list '%.200s' %s; write one such as node[01-16,20],login1",
                       expansion->list, cause);
}

static bool take_number(const char **at, uint64_t *number)
{
    size_t digits = strspn(*at, DIGITS);
    *number = g_ascii_strtoull(*at, NULL, 10);
    *at += digits;
    return digits > 0 && digits <= MOST_DIGITS;
}

/* Takes "08-11" or "3", leaving `at` on the comma or bracket that follows. */
static bool take_range(const char **at, Range *range)
{
    *at += strspn(*at, " ");
    range->width = (int)strspn(*at, DIGITS);
    if (!take_number(at, &range->first))
        return false;
    range->last = range->first;
    if (**at == '-') {
        ++*at;
        if (!take_number(at, &range->last))
            return false;
    }
    *at += strspn(*at, " ");
    return **at == ',' || **at == ']';
}

/* Checks one item of the list and counts its names, so that expanding it is safe. */
static bool check_item(Expansion *expansion, const char *item, GError **error)
{
    double names = 1;
    size_t length = 0;
    for (const char *at = item; *at; at++, length++) {
        if (*at == ']')
            return refuse_list(expansion, "has a ']' without its '['", error);
        if (*at != '[')
            continue;
        double choices = 0;
        for (Range range; *at != ']'; choices += (double)(range.last - range.first + 1)) {
            at++;
            if (!take_range(&at, &range))
                return refuse_list(expansion, "needs numbers or ranges between '[' and ']'", error);
            if (range.last < range.first)
                return refuse_list(expansion, "has a range that runs backwards", error);
        }
        names *= choices;
    }
    if (length > LONGEST_NAME)
        return refuse_list(expansion, "has a name of over 255 characters", error);
    expansion->names += names;
    return expansion->names <= WEFT_MAX_HOSTS ||
           refuse_list(expansion, "has more names than a fabric can have hosts", error);
}

static bool expand(Expansion *expansion, const char *at, GError **error)
{
    GString *name = expansion->name;
    size_t plain = strcspn(at, "[");
    g_string_append_len(name, at, (gssize)plain);
    at += plain;
    if (!*at)
        return expansion->visit(name->str, expansion->context, error);
    const char *rest = strchr(at, ']') + 1;
    size_t stem = name->len;
    for (Range range; *at++ != ']' && take_range(&at, &range);) {
        for (uint64_t number = range.first; number <= range.last; number++) {
            g_string_truncate(name, stem);
            g_string_append_printf(name, "%0*" PRIu64, range.width, number);
            if (!expand(expansion, rest, error))
                return false;
        }
    }
    return true;
}

static bool is_bare_range(const char *item)
{
    const char *dash = item + strspn(item, DIGITS);
    return dash > item && *dash == '-' && dash[1] && !dash[1 + strspn(dash + 1, DIGITS)];
}

/* Takes the text up to the next comma outside brackets. */
static char *take_item(const char **at)
{
    size_t length = weft_list_item_length(*at);
    g_autofree char *item = g_strstrip(g_strndup(*at, length));
    *at += length + ((*at)[length] == ',');
    return is_bare_range(item) ? g_strdup_printf("[%s]", item) : g_steal_pointer(&item);
}

bool weft_host_list_each(const char *list, WeftNameVisitor *visit, void *context, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    Expansion expansion = { .list = list, .visit = visit, .context = context, .name = name };
    for (const char *at = list; *at;) {
        g_autofree char *item = take_item(&at);
        g_string_truncate(name, 0);
        if (*item && !(check_item(&expansion, item, error) && expand(&expansion, item, error)))
            return false;
    }
    return expansion.names > 0 || refuse_list(&expansion, "is empty", error);
}

size_t weft_list_item_length(const char *list)
{
    size_t length = 0;
    for (bool bracketed = false; list[length] && (bracketed || list[length] != ','); length++)
        bracketed = list[length] == '[' || (bracketed && list[length] != ']');
    return length;
}
