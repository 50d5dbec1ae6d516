#include "workload/traces/words.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

char weft_peek(const char **at)
{
    static const char no_break_space[] = "\xc2\xa0";
    for (;;) {
        if (**at == ' ' || **at == '\t')
            ++*at;
        else if (**at == no_break_space[0] && (*at)[1] == no_break_space[1])
            *at += strlen(no_break_space);
        else
            return (char)(**at ? **at : '\n');
    }
}

bool weft_take(const char **at, const char *keyword)
{
    if (g_ascii_tolower(weft_peek(at)) != keyword[0])
        return false;
    size_t length = strlen(keyword);
    if (g_ascii_strncasecmp(*at, keyword, length) != 0)
        return false;
    *at += length;
    return true;
}

bool weft_refuse_word(const char *at, const char *expected, GError **error)
{
    if (weft_peek(&at) == '\n')
        return weft_refuse(error, "expected %s, but the line ends", expected);
    g_autofree char *word = g_strndup(at, MIN(strcspn(at, " \t\n"), 40));
    g_autofree char *shown = weft_printable(word);
    return weft_refuse(error, "expected %s, not '%s'", expected, shown);
}

bool weft_take_number(const char **at, const char *what, uint64_t most, uint64_t *number,
                      GError **error)
{
    if (!g_ascii_isdigit(weft_peek(at)))
        return weft_refuse_word(*at, what, error);
    const char *end = *at;
    bool fits = true;
    for (*number = 0; fits && g_ascii_isdigit(*end); end++)
        fits = g_uint64_checked_mul(number, *number, 10) &&
               g_uint64_checked_add(number, *number, (uint64_t)(*end - '0'));
    if (fits && *number <= most && *end != '.' && *end != ',') {
        *at = end;
        return true;
    }
    g_autofree char *expected =
        g_strdup_printf("%s, a whole number from 0 to %" PRIu64, what, most);
    return weft_refuse_word(*at, expected, error);
}
