/* Scenario files: settings in YAML, nested by the dots of their keys. */
#pragma once

#include "base/text.h"
#include "config/settings.h"

/* Whether a file is a scenario rather than a description of a fabric. */
bool weft_scenario_recognise(const WeftText *text);

enum {
    WEFT_RESULT_SCHEMA = 1, /* the newest version of result documents */
};

/* Stores the scenario's values. Its relative paths start from `folder`. */
bool weft_scenario_read(WeftSettings *settings, const WeftText *text, const char *folder,
                        GError **error);

/* The `inputs` of a stored result, from key to digest; empty if it has none. NULL if the text is a
 * plain scenario. */
GHashTable *weft_stored_digests(const WeftText *text);

/* Whether a FABRIC argument is meant as a spec, such as torus:4x4, rather than as a path. */
bool weft_is_fabric_spec(const char *source);

/* Whether a setting's value is the path of a file, rather than a spec, "-", "auto" or nothing. */
bool weft_setting_names_file(const WeftSetting *setting, const char *text);
