/* What NCCL's kernels cost on one kind of GPU, beyond the time that the fabric takes. */
#pragma once

#include "config/settings.h"

typedef enum {
    WEFT_LL,
    WEFT_LL128,
    WEFT_SIMPLE,
    WEFT_PROTOCOL_COUNT,
} WeftProtocol;

WeftNameAt weft_protocol_name_at;

/* collective.library, and how NCCL is used. */
extern const WeftSetting weft_nccl_settings[];
/* The calibrated costs. Each is a time, a rate or a real, whose limits are its physical bounds. */
extern const WeftSetting weft_nccl_cost_settings[];

bool weft_uses_nccl(const WeftSettings *settings);
/* Under NCCL, in-switch enables SHARP as a site does: other collectives still run, without it. */
bool weft_nccl_has_sharp(const WeftSettings *settings);
/* Gives every automatic cost its value for the kind of GPU. `nvlink_bits_per_s` tells the kind if
 * nothing else does. */
void weft_nccl_resolve(WeftSettings *settings, double nvlink_bits_per_s);

/* Under one protocol. Rates are of the user's data, in bytes a picosecond. */
typedef struct {
    double launch_ps, alltoall_launch_ps, peer_ps;
    /* A ring hides a part of its hops over the network behind those over NVLink. */
    double ring_nvlink_ps, ring_network_ps, ring_step_ps, tree_nvlink_ps, tree_network_ps;
    double chunk_ps;      /* of a hop in a pipeline, which the next chunk cannot overlap */
    double data_share;    /* of what is sent; the rest is flags */
    double channel_bytes; /* that a channel takes before another is called on */
    double channel_rate;
    double nvlink_share, adapter_share, tree_share, pair_share, in_switch_share, alltoall_share;
    double nvls_share; /* of nvlink_share; 0 if NVLink's switches cannot reduce */
} WeftNcclCosts;

/* The settings must have been resolved. */
WeftNcclCosts weft_nccl_costs(const WeftSettings *settings, WeftProtocol protocol);
