/* `weft route`: a fabric's forwarding tables, as an InfiniBand subnet manager loads them. */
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
