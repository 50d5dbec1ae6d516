/* The backend whose work follows the flows, and not their bytes. It needs the testbed's flow plan.
 */
#pragma once

#include "backend/backend.h"

extern const WeftBackend weft_flow_backend;
