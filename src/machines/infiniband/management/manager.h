/* The subnet manager. It knows of the fabric only what datagrams tell it. */
#pragma once

#include "machines/infiniband/management/state.h"

typedef struct WeftIbManager WeftIbManager;

WeftIbManager *weft_ib_manager_new(WeftIbManagement *management, uint32_t host);
void weft_ib_manager_free(WeftIbManager *manager);

/* Does what is due, and returns when to call again: WEFT_NEVER if it is idle. */
WeftTime weft_ib_manager_advance(WeftIbManager *manager, WeftTime now_ps);

/* A response or a trap. */
void weft_ib_manager_receive(WeftIbManager *manager, const WeftIbLetter *letter, WeftTime now_ps);

/* When the latest sweep that got through had seen the whole subnet; 0 before the first. */
WeftTime weft_ib_manager_mended_until_ps(const WeftIbManager *manager);
WeftTime weft_ib_manager_recovery_ps(const WeftIbManager *manager);

/* Of a manager that discovers. */
bool weft_ib_manager_has_brought_up(const WeftIbManager *manager);

/* Whether its latest sweeps all failed, and it has stopped trying. */
bool weft_ib_manager_has_given_up(const WeftIbManager *manager);

/* Adds `bring_up` and `recoveries`. Fails if the subnet never came up. */
bool weft_ib_manager_report(const WeftIbManager *manager, json_t *result, GError **error);
