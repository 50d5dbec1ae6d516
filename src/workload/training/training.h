/* A step in the training of a real model, as Megatron-LM runs it. */
#pragma once

#include "workload/motifs/motifs.h"
#include "workload/training/split.h"

/* What a task is for. The kinds of communication come first. */
typedef enum {
    WEFT_FOR_TENSOR,
    WEFT_FOR_CONTEXT,
    WEFT_FOR_EXPERT,
    WEFT_FOR_PIPELINE,
    WEFT_FOR_DATA,
    WEFT_FOR_FORWARD,
    WEFT_FOR_BACKWARD,
    WEFT_PURPOSE_COUNT,
    WEFT_COMMUNICATION_KINDS = WEFT_FOR_FORWARD,
} WeftTaskPurpose;

/* Each hides what those before it do. */
typedef enum {
    WEFT_OVERLAP_NONE,
    WEFT_OVERLAP_DATA, /* and the pipeline's and the context's */
    WEFT_OVERLAP_ALL,
} WeftOverlap;

typedef struct {
    const char *name;
    double peak_flop_per_s, efficiency, memory_bytes;
    bool is_calibrated; /* the efficiency is weft's own */
    bool is_assumed;    /* no setting says which it is */
} WeftGpu;

typedef struct WeftTraining {
    WeftTransformer model;
    WeftSplit split;
    WeftGpu gpu;
    WeftOverlap overlap;
    uint32_t rank_count, straggler_rank;
    double straggler_factor;
    bool is_in_lockstep;

    WeftTaskGraph *graph;
    GByteArray *purposes; /* of each task */
    /* Means over the ranks, in a step. The first leaves out what a straggler adds. */
    double computing_ps, sent_bytes[WEFT_COMMUNICATION_KINDS];
} WeftTraining;

extern const WeftSetting weft_training_settings[];

static inline bool weft_has_model(const WeftSettings *settings)
{
    return *weft_settings_text(settings, "motif.model") != '\0';
}

/* Resolves the automatic motif.* keys. */
WeftTraining *weft_training_new(const WeftMotifInput *input, GError **error);
void weft_training_free(WeftTraining *training);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTraining, weft_training_free)

/* Whether a rank that has tasks computes at the straggler's pace. */
static inline bool weft_is_straggler(const WeftTraining *training, uint32_t rank)
{
    return training->straggler_factor > 1 && rank == training->straggler_rank;
}
