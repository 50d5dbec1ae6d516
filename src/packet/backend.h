/* The backend that follows every packet. */
#pragma once

#include "backend/backend.h"

extern const WeftBackend weft_packet_backend;
