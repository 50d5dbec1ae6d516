/* What is costly to make from settings, such as a trace that has been read. Settings share these
 * with their copies, so that the points of a sweep make each only once. */
#pragma once

#include "config/settings.h"

typedef struct WeftMemo WeftMemo;

/* NULL on failure. */
typedef void *WeftMake(const WeftSettings *settings, GError **error);

/* What `make` gave for this key, which must tell apart all that it reads. The result lasts until
 * the last copy of the settings is freed. Threads may call it side by side. */
const void *weft_settings_recall(const WeftSettings *settings, const char *key, WeftMake *make,
                                 GDestroyNotify destroy, GError **error);

/* For those who key on all the settings: every key, then NULL. A firm value yields to no preset. */
const char *weft_settings_key_at(const WeftSettings *settings, size_t index, bool *is_firm);

/* For settings.c. */
WeftMemo *weft_memo_new(void);
WeftMemo *weft_memo_share(WeftMemo *memo);
void weft_memo_release(WeftMemo *memo);
WeftMemo *weft_settings_memo(const WeftSettings *settings);
