/* The lines of a picture: every cable of a machine, in one bundle between the marks of a layout. */
#pragma once

#include "fabric/layout/layout.h"
#include "scenario/damage.h"

typedef enum {
    WEFT_BUNDLE_BETWEEN,  /* two marks */
    WEFT_BUNDLE_TO_HOSTS, /* or to the nodes that a machine builds in their place */
    WEFT_BUNDLE_WITHIN,   /* one mark, or in a network that a machine adds */
} WeftBundleKind;

typedef struct {
    WeftBundleKind kind;
    uint32_t from, to; /* marks; the lower one first */
} WeftBundle;

typedef struct {
    const WeftFabric *outer, *whole;
    WeftLayout layout;       /* of the outer fabric, but with a mark for each switch of the whole */
    uint32_t shown_switches; /* the first so many of the whole; the others hide in their marks */
    GArray *list;            /* of WeftBundle */
    uint32_t *numbers;       /* by pair of marks: one more than the bundle's place in the list */
} WeftBundles;

/* With as many marks as leave a few thousand bundles at most. */
WeftBundles weft_bundle_cables(const WeftDamage *damage);
void weft_bundles_clear(WeftBundles *bundles);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftBundles, weft_bundles_clear)

/* Of the link that leaves a cabled port. Way 2b leads out of bundle b's `from`, and 2b + 1 back. */
uint32_t weft_way_of(const WeftBundles *bundles, uint32_t port);
