/* Motifs: the skeletons of common applications, as task graphs of one iteration. */
#pragma once

#include "workload/tasks/builder.h"

typedef struct {
    WeftSettings *settings; /* whose automatic motif.* keys get resolved */
    uint32_t rank_count;
    uint32_t ranks_per_node; /* 1 unless the ranks fill nodes of one size, one after another */
    const WeftSeat *seats;   /* of each rank */
} WeftMotifInput;

typedef bool WeftMotif(const WeftMotifInput *input, WeftTaskBuilder *builder, GError **error);

WeftMotif weft_motif_halo, weft_motif_sweep, weft_motif_fft, weft_motif_training,
    weft_motif_paced_incast;

extern const WeftSetting weft_motif_settings[];

/* The ranks that its own settings give it; 0 if they leave that open. */
uint32_t weft_motif_rank_count(WeftMotif *motif, const WeftSettings *settings);

/* 0 for auto. */
uint32_t weft_motif_count(const WeftSettings *settings, const char *key);

/* What either makes repeats traffic.messages times. */
WeftTaskBuilder *weft_motif_builder(const WeftMotifInput *input);
WeftTaskGraph *weft_motif_graph(WeftMotif *motif, const WeftMotifInput *input, GError **error);
