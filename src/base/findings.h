/* Lists of what a user should know, as results hold them. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Appends { code, message, ports } to a list, with no ports. */
void weft_add_finding(json_t *findings, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The same with a list of the names of ports, which it takes. */
void weft_add_finding_at(json_t *findings, const char *code, json_t *ports, const char *message);

/* A copy of a warning or a deadlock whose message says where it arose. */
json_t *weft_finding_located(json_t *finding, const char *place);

const char *weft_finding_code(json_t *finding);
/* The first in a list, or NULL. Borrowed. */
json_t *weft_finding_with_code(json_t *findings, const char *code);
