/* Endless traffic waits for a network that starts from power-on, and so has no backlog from it. */
#pragma once

#include "run/simulation.h"

/* For a new simulation: runs it without traffic until its machine is up, or can do no more. */
void weft_simulation_power_on(WeftSimulation *simulation);
