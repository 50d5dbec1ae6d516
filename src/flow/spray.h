/* Packets that each choose among cables fall as balls in bins, and flows wait for the fullest. */
#pragma once

#include "flow/links.h"

/* The share by which that cable exceeds the mean, if each gets so many packets of the class. */
double weft_spray_excess(const WeftLinks *links, const WeftFlowClass *class, double packets);
