/* The user's table of what can be bought. */
#pragma once

#include "base/error.h"

#include <jansson.h>

typedef enum {
    WEFT_PART_SWITCH,
    WEFT_PART_ADAPTER,
    WEFT_PART_COPPER,
    WEFT_PART_TRANSCEIVER,
    WEFT_PART_FIBRE,
    WEFT_PART_SPLITTER,
} WeftPartKind;

/* "copper" */
const char *weft_part_kind_name_at(size_t index);

typedef struct {
    WeftPartKind kind;
    char *name;
    double ports;    /* of a switch; the legs of a splitter */
    double length_m; /* infinite if any length is sold at this price */
    double price, power_w, rack_units;
} WeftProduct;

/* An array that owns its WeftProduct. */
GArray *weft_catalogue_read(const char *path, json_t *warnings, GError **error);

/* The cheapest product with at least these ports and this length, or NULL. An infinite length asks
 * for the longest. */
const WeftProduct *weft_catalogue_choose(const GArray *catalogue, WeftPartKind kind, double ports,
                                         double length_m);
