#include "api/errors.h"

#include <langinfo.h>

struct WeftError {
    GError *cause;
};

bool weft_hand_over(GError *cause, WeftError **error)
{
    if (!cause)
        return true;
    if (error)
        *error = g_memdup2(&(WeftError){ cause }, sizeof(WeftError));
    else
        g_error_free(cause);
    return false;
}

bool weft_check_locale(GError **error)
{
    return g_str_equal(nl_langinfo(RADIXCHAR), ".") ||
           weft_refuse(error, "weft needs a decimal point; call setlocale(LC_NUMERIC, \"C\")");
}

const char *weft_error_message(const WeftError *error)
{
    return error->cause->message;
}

int weft_error_status(const WeftError *error)
{
    return error->cause->domain == WEFT_ERROR ? error->cause->code : WEFT_ERROR_INPUT;
}

void weft_error_free(WeftError *error)
{
    if (error)
        g_error_free(error->cause);
    g_free(error);
}
