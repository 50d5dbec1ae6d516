/* The steps by which an anatomy is found, in their order. */
#pragma once

#include "fabric/inspection/anatomy.h"

void weft_gather_nodes(WeftAnatomy *anatomy);
/* Also the number of rails, and which nodes should have them all. */
void weft_assign_roles(WeftAnatomy *anatomy);
void weft_find_units(WeftAnatomy *anatomy);
void weft_find_rails(WeftAnatomy *anatomy);

/* What a host's name adds to its node's, such as "mlx5_2". The caller frees it. */
char *weft_adapter_label(const WeftAnatomy *anatomy, uint32_t host);

/* The name that nodes of one series share: "gpu-" for "gpu12-03". The caller frees it. */
char *weft_name_series(const char *name);

/* A WeftCount of a node's hosts on each switch. */
GArray *weft_count_leaves(const WeftFabric *fabric, const WeftNode *node);
