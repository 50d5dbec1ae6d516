/* Takes the words of a text trace. A cursor is a pointer into the text. Each function skips blanks
 * first, and none goes past the end of the line. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Returns the next character, which is '\n' at the end of the text too. */
char weft_peek(const char **at);
/* In any letter case. It may run on into what follows, as in "rank0". */
bool weft_take(const char **at, const char *keyword);
/* `what` is as in "a rank". */
bool weft_take_number(const char **at, const char *what, uint64_t most, uint64_t *number,
                      GError **error);
/* Says what was expected and what stands there instead. Returns false. */
bool weft_refuse_word(const char *at, const char *expected, GError **error);
