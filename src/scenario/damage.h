/* What faults do to a fabric: what is left of it, who is cut off, and the routes around them. */
#pragma once

#include "fabric/faults.h"
#include "routing/routing.h"

/* The fabric after the faults up to some time. */
typedef struct {
    WeftTime time_ps;
    WeftRemnant *outer, *whole;
    uint32_t *planes;
    WeftRouting *routing; /* NULL in the first stage, whose routes the testbed holds */
} WeftStage;

typedef struct {
    /* For each host: its switch or link is dead, or it is not in the largest piece of its plane. */
    bool *is_cut_off;
    uint64_t unreachable_pairs;   /* ordered, among the hosts whose own switches are alive */
    uint32_t source, destination; /* one such pair */
    bool is_split;                /* some host with a sound link and switch is cut off */
} WeftReach;

typedef struct {
    const WeftFabric *outer, *whole; /* intact; the same unless a machine builds around the outer */
    GArray *faults, *degraded;       /* of WeftFault */
    WeftTime *down_ps;               /* of the whole's ports */
    GArray *stages; /* of WeftStage: the start, then each time of a fault; empty without faults */
    bool has_joined_planes; /* that meet at nodes, so that pairs across them need no way */
    WeftReach start;        /* all zeros without faults */
} WeftDamage;

WeftDamage *weft_damage_new(const WeftFabric *outer, const WeftFabric *whole,
                            const WeftSettings *settings, GError **error);
/* What has failed from the start, and one more part. It has no degraded links. */
WeftDamage *weft_damage_with(const WeftDamage *damage, WeftFault fault);
void weft_damage_free(WeftDamage *damage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDamage, weft_damage_free)

static inline WeftStage *weft_damage_stage(const WeftDamage *damage, size_t index)
{
    return index < damage->stages->len ? &g_array_index(damage->stages, WeftStage, index) : NULL;
}

/* The whole fabric at the start. */
static inline const WeftFabric *weft_damaged_fabric(const WeftDamage *damage)
{
    return damage->stages->len ? weft_damage_stage(damage, 0)->whole : damage->whole;
}

static inline bool weft_has_later_faults(const WeftDamage *damage)
{
    return damage->stages->len > 1;
}

/* Whether the seed chose any of these WeftFault. */
bool weft_has_drawn_fault(const GArray *faults);

/* Its `kind`, `name` and `ports`. */
json_t *weft_failed_part_to_json(const WeftFabric *fabric, const WeftFault *fault);

/* Adds `failures`, `degraded` and `cut_off_hosts` as of a time, and adds to the document's
 * `warnings`. Returns how many hosts are cut off. */
size_t weft_damage_describe(const WeftDamage *damage, WeftTime time_ps, json_t *document);
