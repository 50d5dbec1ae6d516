/* `weft route`: a fabric's forwarding tables, or one path through it. */
#pragma once

#include "machines/infiniband/table_dump.h"
#include "scenario/subject.h"
#include "scenario/testbed.h"

typedef struct {
    WeftTestbed *testbed;
    WeftTableDump *dump;
    json_t *document; /* without the entries */
} WeftRoutedFabric;

WeftRoutedFabric *weft_route_fabric(const WeftSubject *subject, GError **error);
void weft_routed_fabric_free(WeftRoutedFabric *routed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRoutedFabric, weft_routed_fabric_free)

/* Adds `lids` and `tables` to the document. */
bool weft_list_entries(const WeftRoutedFabric *routed, GError **error);

/* The document of the path between two hosts, given by name or number. */
json_t *weft_trace_path(const WeftSubject *subject, const char *from, const char *to,
                        GError **error);
