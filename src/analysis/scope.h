/* The hosts that a check's figures are about: those of traffic.hosts, or else the compute hosts. */
#pragma once

#include "fabric/inspection/anatomy.h"
#include "scenario/testbed.h"

typedef struct {
    WeftAnatomy *anatomy;
    bool *is_counted; /* for each host; NULL if all are */
    uint32_t count;
    const char *class_name; /* "all" or a role; NULL if the hosts were listed, and so are a job */
    GHashTable *absent;     /* the set of listed names that the fabric lacks */
} WeftScope;

bool weft_find_scope(WeftScope *scope, const WeftTestbed *testbed, GError **error);
void weft_scope_clear(WeftScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScope, weft_scope_clear)

json_t *weft_scope_to_json(const WeftScope *scope);

/* For each host, whether it is cut off or not counted. The caller frees it. */
bool *weft_idle_hosts(const WeftDamage *damage, const bool *is_counted);
