/* Synthetic patterns: who sends to whom. */
#pragma once

#include "routing/analysis/channel_load.h"
#include "workload/motifs/motifs.h"

typedef struct {
    const WeftFabric *fabric;
    const WeftSettings *settings;
    WeftDemand *demand;
    uint64_t seed;
    uint32_t *root; /* of a collective: an index into the members */
} WeftPatternInput;

typedef struct {
    const char *name;
    /* Its members are given, each without a partner, and partner_share is 1. */
    bool (*pair_up)(const WeftPatternInput *input, GError **error);
    const char *usual_messages; /* if it is finite unless told otherwise */
    bool is_drawn;              /* differs from seed to seed */
    bool is_echoed;             /* a host sends only in answer to a message */
    bool takes_size;            /* a motif that has traffic.size in place of motif.size */
    bool takes_source, takes_destination;
    WeftCollectiveKind collective;
    WeftMotif *motif;
} WeftPattern;

const char *weft_pattern_name_at(size_t index);
/* What traffic.pattern names, be it weft's own or added by a program. */
const WeftPattern *weft_chosen_pattern(const WeftSettings *settings);
