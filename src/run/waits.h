#pragma once

#include "run/simulation.h"

/* Collective. */
WeftJobWaits weft_job_waits(const WeftSimulation *simulation, uint32_t job);
