/* The running jobs in the output of Slurm's squeue or sacct. */
#pragma once

#include "config/settings.h"
#include "fabric/inspection/anatomy.h"

enum {
    WEFT_MOST_LISTED_JOBS = 100000,
};

typedef struct {
    char *id;
    char *name;    /* NULL if the list has none */
    GArray *nodes; /* of indexes in the anatomy, without repeats; never empty */
} WeftListedJob;

/* An array of WeftListedJob. Nodes that the fabric lacks are left out, with a warning. */
GArray *weft_read_job_list(const char *path, const WeftAnatomy *anatomy, json_t *warnings,
                           GError **error);

/* Some of an anatomy's nodes as a Slurm host list. The caller frees it. */
char *weft_node_list(const WeftAnatomy *anatomy, const GArray *nodes);

/* Gives the settings a class of traffic for each listed job of two or more nodes. */
bool weft_add_listed_classes(WeftSettings *settings, const WeftFabric *fabric, const char *path,
                             json_t *warnings, GError **error);
