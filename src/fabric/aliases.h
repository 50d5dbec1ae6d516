/* The other names to which a device from a file answers. */
#pragma once

#include "fabric/fabric.h"

enum {
    WEFT_GUID_DIGITS = 16,
};

/* The devices that `text` may mean, as uint32_t in rising order, or NULL. It is a GUID or, in any
 * letter case, a name, short name, description or node. Failing those, it is the end of a short
 * name or node after a hyphen, or a node without its domain. The inventory owns the array. */
const GArray *weft_devices_answering(const WeftFabric *fabric, const char *text);
