/* Recognises a regular fabric from its cables alone, whatever its names and port numbers. */
#pragma once

#include "fabric/fabric.h"

/* The generated mesh, torus, HyperX or dragonfly that is cabled just as another fabric is. */
typedef struct {
    WeftFabric *fabric;
    uint32_t *devices; /* for each of the other's, the twin's */
    uint32_t *ports;   /* likewise; WEFT_NONE for one that is uncabled */
} WeftTwin;

/* NULL if none is found. */
WeftTwin *weft_twin_find(const WeftFabric *fabric);
void weft_twin_free(WeftTwin *twin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTwin, weft_twin_free)
