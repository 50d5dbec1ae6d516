/* Finds the links at which a job's packets waited longest. */
#pragma once

#include "backend/measurements.h"

WeftJobWaits weft_simulation_job_waits(const void *context, uint32_t job);
