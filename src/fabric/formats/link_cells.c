#include "fabric/formats/link_cells.h"

#include <string.h>

/* Its first group, or NULL. */
static char *find(const char *expression, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(expression, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* With a decimal point, and with the heading's unit if it has none. */
static char *complete(const char *cell, const char *heading, const char *units, GError **error)
{
    size_t whole = strspn(cell, G_CSET_DIGITS);
    bool has_comma = whole > 0 && cell[whole] == ',';
    if (has_comma && *cell != '0' && strspn(cell + whole + 1, G_CSET_DIGITS) == 3) {
        weft_refuse(error,
                    "the comma in '%.60s' may mark decimals or thousands; write a point or nothing",
                    cell);
        return NULL;
    }
    g_autofree char *unit =
        !*heading || cell[strspn(cell, G_CSET_DIGITS ".,eE+-")] ? NULL : find(units, heading);
    char *text = g_strconcat(cell, unit, NULL);
    if (has_comma)
        text[whole] = '.';
    return text;
}

static char *usual_spelling(const char *rate)
{
    static const char *const spellings[][2] = {
        { "^([\\d.]+) ?(?:G|GbE|GE|Gb|Gbit|(?i:g))$", "\\1Gb/s" },
        { "^([\\d.]+) ?gbp?/?s$", "\\1Gb/s" },
        { "^(?i)([a-z]DR(?:10)?) ?(\\d+x)$", "\\2\\1" },
        { "^(?i)(HDR)100$", "2x\\1" },
        { "^(?i)(NDR)200$", "2x\\1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GRegex) regex = g_regex_new(spellings[i][0], 0, 0, NULL);
        if (g_regex_match(regex, rate, 0, NULL))
            return g_regex_replace(regex, rate, -1, 0, spellings[i][1], 0, NULL);
    }
    return g_strdup(rate);
}

bool weft_parse_rate_cell(const char *cell, const char *heading, WeftLinkType *type, GError **error)
{
    g_autofree char *text =
        complete(cell, heading, "([kmgt]b(?:it)?[p/]s|(?<![a-z])gb?(?![a-z]))", error);
    if (!text)
        return false;
    if (!weft_parse_rate(text, &type->bits_per_s, NULL)) {
        g_autofree char *typed = text;
        text = usual_spelling(typed);
        if (!weft_parse_rate(text, &type->bits_per_s, error))
            return false;
    }
    weft_parse_link_speed(text, &type->named, NULL);
    return type->bits_per_s > 0 || weft_refuse(error, "a cable's rate must be above zero");
}

bool weft_parse_delay_cell(const char *cell, const char *heading, WeftLinkType *type,
                           GError **error)
{
    g_autofree char *text = complete(cell, heading, "(?<![a-z])([pnuµm]?s)(?![a-z])", error);
    return text && weft_parse_time(text, &type->delay_ps, error) &&
           (type->delay_ps > 0 || weft_refuse(error, "a cable's delay must be above zero"));
}
