/* Fabrics written for other tools. Each writer appends to `out`, or refuses what its format cannot
 * express. analysis/export.c lists them. */
#pragma once

#include "fabric/fabric.h"

bool weft_write_ibnetdiscover(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_ibsim(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_slurm(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_slurm_yaml(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_slurm_blocks(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_dot(GString *out, const WeftFabric *fabric, GError **error);
bool weft_write_graphml(GString *out, const WeftFabric *fabric, GError **error);
