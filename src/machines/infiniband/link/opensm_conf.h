/* Applies the options of an opensm.conf. */
#pragma once

#include "machines/machine.h"

/* Makes the options of the file at infiniband.opensm_conf the defaults of their keys. */
bool weft_ib_apply_opensm_conf(const WeftMachineSetup *setup, json_t *warnings, GError **error);

/* A copy with as much of the file as can be read. The function above says what is wrong with it. */
WeftSettings *weft_ib_with_opensm_conf(const WeftSettings *settings);

/* The LMC and the routing are settled before the links are planned. */
void weft_ib_suggest_opensm_lmc(WeftSettings *settings);
/* The algorithms to try in turn. There are none if the settings give an algorithm or tables. */
GStrv weft_ib_opensm_engines(const WeftSettings *settings);
