/* What `check` says of jobs: why one is slow, who shares with whom, and where to put the next. */
#pragma once

#include "analysis/scope.h"

typedef struct {
    const char *list_path;  /* the output of squeue or sacct, or NULL */
    const char *free_nodes; /* a host list; NULL for the compute nodes that no listed job has */
    uint32_t best_count;    /* of the nodes to choose; 0 for none */
} WeftJobQuestions;

/* Adds `job`, if the scope is one, and what the questions ask for. */
bool weft_answer_job_questions(json_t *document, const WeftTestbed *testbed, const WeftScope *scope,
                               const WeftJobQuestions *questions, GError **error);
