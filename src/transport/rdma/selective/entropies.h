/* Spraying at the sender. Each packet carries one of a connection's entropy values, which switches
 * hash into a path, and its answer tells how that path was. */
#pragma once

#include "transport/rdma/plan.h"

enum {
    WEFT_MOST_ENTROPIES = 256,
    WEFT_MOST_RECYCLED_ENTROPIES = 32,
    WEFT_MOST_PROVED_ENTROPIES = 16,
};

/* Each value is the rounds for which `mixed` then passes the entropy over. */
typedef enum {
    WEFT_PATH_CLEAR = 0,
    WEFT_PATH_MARKED = 1,
    WEFT_PATH_TRIMMED = 4,
    WEFT_PATH_SILENT = 15,
} WeftPathNews;

typedef struct {
    uint32_t shuffle; /* random; decides the order of this round */
    uint16_t count, place;
    uint16_t frozen_draws; /* that will yet keep to proved values */
    uint8_t recycled_first, recycled_count;
    uint8_t recycled_ever; /* up to WEFT_MOST_PROVED_ENTROPIES */
    uint8_t recycled[WEFT_MOST_RECYCLED_ENTROPIES];
    uint8_t penalties[WEFT_MOST_ENTROPIES / 2]; /* four bits each */
    uint8_t proved_count;
    uint8_t proved[WEFT_MOST_PROVED_ENTROPIES]; /* while frozen: came back, and not lost since */
} WeftEntropies;

struct WeftSpraying {
    uint8_t (*draw)(WeftEntropies *entropies);
    void (*learn)(WeftEntropies *entropies, uint8_t entropy, WeftPathNews news); /* optional */
};

/* Takes every value once in a round. */
extern const WeftSpraying weft_oblivious_spraying;
/* Uses again the values that came back unmarked, and else goes round, avoiding those that did not.
 * After a loss it freezes, as REPS does (Bonato et al. 2024): it keeps to values that came back. */
extern const WeftSpraying weft_mixed_spraying;

/* For a plan with spraying, which varies a request's salt. An answer has that of its request. */
extern const WeftPathChoice weft_path_per_entropy;

/* `count` is a power of two. */
void weft_entropies_start(WeftEntropies *entropies, uint32_t count, uint32_t random);
