/* Names that are typed by hand, and differ only in letter case. */
#pragma once

#include "fabric/fabric.h"

/* Warns of the first two switches or nodes that do, unless GUIDs tell them apart. */
void weft_warn_of_like_names(WeftFabric *fabric);
