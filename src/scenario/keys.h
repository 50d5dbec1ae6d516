/* The settings, described for users. */
#pragma once

#include "config/settings.h"

/* The document of `weft keys`: the settings whose names begin with `prefix`. */
json_t *weft_describe_keys(const WeftSettings *settings, const char *prefix, GError **error);

/* As that document gives it. */
const char *weft_setting_type_name(WeftSettingType type);
