/* GError, as the library's callers see it. */
#pragma once

#include "base/error.h"

#include <weft/weft.h>

/* Gives `cause` to the caller, or frees it if they want none. Returns whether it is NULL. */
bool weft_hand_over(GError *cause, WeftError **error);

/* Refuses a locale in which the C library would read and write 0.5 in another way. */
bool weft_check_locale(GError **error);
