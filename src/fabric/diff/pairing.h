/* Which cable of one fabric is which of another, once their devices are matched. */
#pragma once

#include "fabric/diff/match.h"

typedef struct {
    const WeftMatch *match;
    uint32_t *counterpart[2]; /* of each port: where that end of its cable is, or WEFT_NONE */
} WeftPairing;

/* Pairs the cables that are on the same ports at both ends. */
WeftPairing *weft_pairing_new(const WeftMatch *match);
void weft_pairing_free(WeftPairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftPairing, weft_pairing_free)

/* If the far ends of a planned port's cable and of one other have changed places, pairs both and
 * returns the near end of the other. If not, returns WEFT_NONE. */
uint32_t weft_pair_swap(WeftPairing *pairing, uint32_t port, bool on_one_switch);

/* These pair what is left: cables between the same devices, and cables with one end in place. */
void weft_pair_same_neighbours(WeftPairing *pairing);
void weft_pair_same_end(WeftPairing *pairing);

/* Whether a port has a cable without a counterpart. */
bool weft_is_unpaired(const WeftPairing *pairing, int side, uint32_t port);

/* Whether it is, but runs beside a paired one where cables are not counted. */
bool weft_is_unstated(const WeftPairing *pairing, int side, uint32_t port);

/* How many of the planned cables there are, and how many of them are found in place. */
uint32_t weft_count_cables_in_place(const WeftMatch *match, uint32_t *planned);

/* Whether this end of a paired cable is on the same device and, if ports are compared, port. */
bool weft_is_in_place(const WeftPairing *pairing, int side, uint32_t port);
