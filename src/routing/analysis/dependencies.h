/* The channel dependency graph (Dally and Seitz 1987): an edge leads from a channel to each one
 * that a packet in its buffer may have to wait for. */
#pragma once

#include "routing/routing.h"

typedef struct WeftDependencies WeftDependencies;

double weft_dependencies_bytes(const WeftRouting *routing);
WeftDependencies *weft_dependencies_new(const WeftRouting *routing);
void weft_dependencies_free(WeftDependencies *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDependencies, weft_dependencies_free)

/* `wanted` leaves the switch that `held` leads to. */
void weft_dependencies_add(WeftDependencies *graph, WeftChannel held, WeftHop wanted);

/* A cycle of WeftChannel, or NULL if there is none. It is a shortest one, unless the graph is so
 * large that the search for a shorter was cut off. A ring on a bubble lane is no cycle by itself.
 */
GArray *weft_dependencies_find_cycle(const WeftDependencies *graph);
