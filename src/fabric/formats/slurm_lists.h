/* Names and host lists as Slurm takes them. Each set owns its strings. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The name of a switch or block matters to nothing else in Slurm, so it may be altered; `number`
 * tells namesakes apart. It is added to `taken`. */
const char *weft_slurm_new_name(GHashTable *taken, const char *wanted, uint32_t number);

/* A node's name may not be altered, so an odd one is refused. */
bool weft_slurm_add_node(GHashTable *set, const char *node, GError **error);

/* Such as n[01-16],n20. */
void weft_slurm_write_list(GString *out, GHashTable *set);
