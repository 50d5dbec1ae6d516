/* The files that a result was made from, and finding them again when it is rerun. */
#pragma once

#include "base/text.h"
#include "config/settings.h"

/* The SHA-256 of the file that a key names, or of all of a trace's files in turn. The caller frees
 * it. Refuses what cannot be read a second time, such as a pipe. */
char *weft_input_digest(const WeftSetting *setting, const char *path, GError **error);

/* A result's `inputs`: each such key's digest. */
json_t *weft_inputs_to_json(const WeftSettings *settings);

/* For settings that were read from `stored`, in `folder`. If that is a result, points each key to
 * where its file lies now. Returns what a user should know of them: for some keys, a finding. */
json_t *weft_find_inputs(WeftSettings *settings, const WeftText *stored, const char *folder);
