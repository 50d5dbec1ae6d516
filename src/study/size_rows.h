/* A design as a row of `designs`. */
#pragma once

#include "design/parts.h"
#include "study/size_request.h"

/* Its counts and, for a fat tree that grows, its phases. */
json_t *weft_design_row(const WeftDesign *design, const WeftSizeRequest *request, GError **error);

/* Adds `parts` and, if they have been priced, their totals. */
void weft_row_add_parts(json_t *row, const GArray *parts, bool is_priced);
