/* The parts of a run's document, which result.c puts together. */
#pragma once

#include "results/pooling.h"

/* Adds `application`, and `point_to_point` to `messages`, for one class or, with WEFT_NONE, for
 * all. */
void weft_add_application(json_t *document, WeftOutcome *const *outcomes, size_t count,
                          uint32_t traffic_class);

/* Adds `training` if the class trains a model, or with WEFT_NONE if just one does. */
void weft_add_training(json_t *document, WeftOutcome *const *outcomes, size_t count,
                       uint32_t traffic_class);

void weft_warn_of_applications(const WeftOutcome *outcome, json_t *warnings);

/* Null if the class is no collective, or an endless one. `completion_ns` is NAN if it did not end.
 */
json_t *weft_collective_to_json(const WeftTrafficClass *class, double completion_ns);

/* The value of `jobs`. Times are means over the seeds; the rest is the first seed's. */
json_t *weft_jobs_to_json(WeftOutcome *const *outcomes, size_t count);

void weft_warn_of_stopped_background(WeftOutcome *const *outcomes, size_t count, json_t *warnings);

/* Adds `node`, and names the nodes whose missing adapters explain the `bottlenecks`. */
void weft_add_node_results(json_t *document, const WeftTestbed *testbed);

/* Throughput over time: to the document, and to each of the `classes` that it lists. */
void weft_add_timelines(json_t *document, const WeftOutcome *outcome);

/* Adds `message_slowdown` if messages were followed, for one class or, with WEFT_NONE, for all. */
void weft_add_message_slowdown(json_t *document, WeftOutcome *const *outcomes, size_t count,
                               const WeftPooled *pooled, uint32_t traffic_class);
void weft_warn_of_unlisted_messages(const WeftOutcome *outcome, json_t *warnings);

/* Lists what failed, and adds `fault_cost`: null if nothing did. */
void weft_add_fault_cost(json_t *document, const WeftOutcome *first, const WeftPooled *pooled);

#define WEFT_MESSAGES_LOST "messages-lost"

/* Says that a workload lost messages for good, why, and what would help; or returns false. */
bool weft_warn_of_losses(const WeftTestbed *testbed, const WeftPooled *pooled, json_t *warnings);
