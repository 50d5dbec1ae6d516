/* The result at one load of a curve, and the form in which notebooks and shards store it. */
#pragma once

#include "results/result.h"

typedef struct {
    WeftRunResult run; /* pooled over the seeds; of a probe, only its saturation and deadlock */
    json_t *seeds;     /* each seed's document if there are several; NULL for a probe */
    json_t *drawing;   /* or NULL */
} WeftPoint;

/* It takes the contents. References to it are counted as those to any GLib box. */
WeftPoint *weft_point_new(WeftPoint contents);
void weft_point_unref(void *point);
json_t *weft_point_to_json(const WeftPoint *point);

/* Names a point among all those of a study. */
char *weft_point_key(unsigned curve, bool is_probe, double load);
/* For each curve, a GArray of the loads at which a table has probes, from the lowest. */
GPtrArray *weft_probed_loads(GHashTable *points, size_t curve_count);
/* An empty table of each WeftPoint under its key. */
GHashTable *weft_points_new(void);
/* Adds the points of an object. Refuses one that lacks a value that a study needs. */
bool weft_points_load(GHashTable *points, json_t *stored, GError **error);
