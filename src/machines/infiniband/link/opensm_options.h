/* The values that OpenSM takes from an opensm.conf, which are not always those that were meant. */
#pragma once

#include "base/text.h"

#include <jansson.h>
#include <stdint.h>

#define WEFT_IB_SWITCH_CC "cc_sw_cong_setting_"
#define WEFT_IB_ADAPTER_CC "cc_ca_cong_setting_"
/* The code of the warnings about what OpenSM reads otherwise than it looks. */
#define WEFT_IB_AS_OPENSM "as-opensm-reads-it"
/* And of those about what weft reads and OpenSM would not. */
#define WEFT_IB_OPENSM_WOULD_REJECT "opensm-would-reject"

typedef struct {
    char *name;
    char *value; /* as a setting takes it; NULL if the option is unset */
    uint32_t sl; /* for an option that is given for each service level */
    size_t line; /* 0 for a default of OpenSM's */
} WeftIbOption;

/* Of WeftIbOption: the last value of each that concerns a simulation. */
GArray *weft_ib_read_options(const WeftText *text, json_t *warnings);

/* NULL if it is unset. */
const WeftIbOption *weft_ib_find_option(const GArray *options, const char *name);
