/* Reads the rules of OpenSM's partitions.conf. */
#pragma once

#include "base/text.h"
#include "fabric/fabric.h"

#include <jansson.h>

enum {
    WEFT_IB_PARTITION_MASK = 0x7fff, /* and the default partition */
    WEFT_IB_FULL_MEMBER_BIT = 0x8000,
};

typedef struct {
    uint32_t host; /* WEFT_NONE for all */
    bool is_full;
} WeftIbMember;

typedef struct {
    char *name;
    uint16_t number; /* the low 15 bits of its P_Keys */
    GArray *members; /* of WeftIbMember; a later one overrides an earlier */
    bool has_rule;   /* or needs none */
} WeftIbPartition;

typedef struct {
    const WeftText *file, *typed; /* either may be NULL */
    bool is_file_rejected;        /* set by the reader */
} WeftIbRules;

/* The partitions, with the default one first. With no rules, every host is a full member of that.
 * A faulty file is left out with a warning, as in OpenSM; a faulty typed rule is refused. `manager`
 * is the host that SELF stands for. */
GPtrArray *weft_ib_read_partitions(WeftIbRules *rules, const WeftFabric *fabric, uint32_t manager,
                                   json_t *warnings, GError **error);
