/* A Slurm topology, from either of its syntaxes. It says only what is joined to what, so each pair
 * gets one cable: a switch's nodes take its first ports. */
#pragma once

#include "fabric/fabric.h"
#include "fabric/formats/name_map.h"

typedef struct WeftSlurmTree WeftSlurmTree;

typedef struct {
    const char *name;
    const char *nodes, *switches; /* host lists, of which at least one is NULL */
    bool is_block;
    size_t line;
} WeftSlurmEntry;

WeftSlurmTree *weft_slurm_tree_new(const WeftText *text, WeftNameMap *names);
void weft_slurm_tree_free(WeftSlurmTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSlurmTree, weft_slurm_tree_free)

/* These copy the strings. Their refusals name no line. */
bool weft_slurm_add(WeftSlurmTree *tree, WeftSlurmEntry entry, GError **error);
bool weft_slurm_add_block_size(WeftSlurmTree *tree, const char *text, GError **error);

WeftFabric *weft_slurm_tree_build(WeftSlurmTree *tree, GError **error);
