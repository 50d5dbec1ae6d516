/* `weft route --path`: one path through a fabric. */
#pragma once

#include "scenario/subject.h"
#include "scenario/testbed.h"

/* How any document of `weft route` starts: the fabric, its routing and its faults. */
json_t *weft_routes_document(const WeftTestbed *testbed);

/* The document of the path between two hosts, given by name or number. */
json_t *weft_follow_path(const WeftSubject *subject, const char *from, const char *to,
                         GError **error);
