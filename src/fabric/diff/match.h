/* Which device of one fabric is which of another. */
#pragma once

#include "fabric/diff/wiring.h"

/* Arrays of two are indexed by side. The other side is !side. */
enum {
    WEFT_PLANNED,
    WEFT_FOUND,
};

typedef enum {
    WEFT_BY_GUID,
    WEFT_BY_NAME,
    WEFT_BY_STRUCTURE,
    WEFT_BY_CHOICE, /* by structure, where another device fitted as well */
    WEFT_BASIS_COUNT,
} WeftBasis;

typedef struct {
    const WeftWiring *sides[2];
    uint32_t *partner[2]; /* of each device, or WEFT_NONE */
    WeftBasis *basis;     /* of each planned device that has a partner */
    bool compares_ports, compares_cable_counts;
    /* Whether the fabrics share most of theirs, so that a different one is a different device. */
    bool guids_identify[WEFT_KIND_COUNT], names_identify[WEFT_KIND_COUNT];
} WeftMatch;

/* Matches by GUID, then by name, then by structure. The wirings must outlive the match. */
WeftMatch *weft_match_devices(const WeftWiring *planned, const WeftWiring *found);

/* Matches nothing yet. */
WeftMatch *weft_match_new(const WeftWiring *planned, const WeftWiring *found);
void weft_match_free(WeftMatch *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMatch, weft_match_free)

void weft_match_join(WeftMatch *match, uint32_t planned, uint32_t found, WeftBasis basis);

/* A new match of the devices whose GUIDs or names agree. */
WeftMatch *weft_match_identities(const WeftWiring *planned, const WeftWiring *found);

/* Whether their GUIDs or, failing those, their names show that these are two devices. */
bool weft_identities_differ(const WeftMatch *match, uint32_t planned, uint32_t found);

/* These extend a match by structure. Each `attempt` makes its free choices differently. */
void weft_match_switches(WeftMatch *match, bool trusts_ports, uint32_t attempt);
void weft_match_endpoints(WeftMatch *match);

/* The port of the same number on the partner of a port's device, or WEFT_NONE. The only port of a
 * host or router has such a twin even where port numbers are not compared. */
uint32_t weft_twin_port(const WeftMatch *match, int side, uint32_t port);

static inline bool weft_is_matched(const WeftMatch *match, int side, uint32_t device)
{
    return match->partner[side][device] != WEFT_NONE;
}
