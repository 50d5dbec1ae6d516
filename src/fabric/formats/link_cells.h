/* A cable's rate and delay, as people write them in a table. */
#pragma once

#include "fabric/fabric.h"

/* Headings, for weft_heading_matches. */
#define WEFT_RATE_HEADING                                                                          \
    "(link|cable|port|data|line|active|actual)?(rate|speed|bandwidth|bw|capacity)(in)?([kmgt]b("   \
    "it)?p?s|[gt]b?)?|[mgt]b(it)?p?s"
#define WEFT_DELAY_HEADING "(link|cable)?(delay|latency)(in)?([pnum]?s)?"

/* Such as 4xEDR, "EDR 4x", 12,5Gb/s, 100G and 100GbE; or a number, if the heading has the unit. */
bool weft_parse_rate_cell(const char *cell, const char *heading, WeftLinkType *type,
                          GError **error);
bool weft_parse_delay_cell(const char *cell, const char *heading, WeftLinkType *type,
                           GError **error);
