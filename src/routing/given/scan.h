/* Reading numbers from the lines of OpenSM's dumps. */
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <string.h>

/* Whether the text at *at begins with `words`, in any letter case; if so, passes them. Blanks may
 * come first, and a space in `words` stands for any number of them. */
static inline bool weft_scan_words(const char **at, const char *words)
{
    const char *next = *at + strspn(*at, " \t");
    for (; *words; words++) {
        if (*words == ' ')
            next += strspn(next, " \t");
        else if (g_ascii_tolower(*next++) != *words)
            return false;
    }
    *at = next;
    return true;
}

/* Passes the first `words` in the rest of the line. */
static inline bool weft_scan_past(const char **at, const char *words)
{
    for (const char *next = *at; *next && *next != '\n'; next++) {
        if (g_ascii_tolower(*next) == *words && weft_scan_words(&next, words)) {
            *at = next;
            return true;
        }
    }
    return false;
}

/* Hexadecimal after 0x, and otherwise decimal, even with leading zeros. */
static inline bool weft_scan_number(const char **at, uint64_t most, uint64_t *number)
{
    const char *start = *at + strspn(*at, " \t");
    if (!g_ascii_isdigit(*start))
        return false;
    char *end;
    *number = g_ascii_strtoull(start, &end, g_ascii_tolower(start[1]) == 'x' ? 16 : 10);
    *at = end;
    return *number <= most && !g_ascii_isalnum(*end);
}
