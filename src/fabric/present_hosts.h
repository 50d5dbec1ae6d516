/* Host lists from a scheduler, which also knows nodes that are down and so in no dump. */
#pragma once

#include "fabric/fabric.h"

/* As weft_select_hosts, but names that nothing answers to are copied into the set `absent`, and are
 * refused only if they are all that the text has. */
GArray *weft_select_present_hosts(const WeftFabric *fabric, const char *text, GHashTable *absent,
                                  GError **error);
