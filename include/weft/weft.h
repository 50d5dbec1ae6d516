/* libweft: design, check and simulate supercomputer networks. library.md in the manual is the
 * guide.
 *
 * A function that can fail returns NULL or false and, unless `error` is NULL, stores there an error
 * that the caller frees. Only weft_main prints. Lists of strings end with NULL, and NULL is an
 * empty list. Strings that are passed in are copied; those that come back belong to the object that
 * was asked. Every _free function accepts NULL. Threads may share whatever they pass as const. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* No device, port or host. */
#define WEFT_NONE UINT32_MAX

typedef struct WeftError WeftError;
typedef struct WeftFabric WeftFabric;
typedef struct WeftSettings WeftSettings;
typedef struct WeftScenario WeftScenario;
typedef struct WeftResult WeftResult;
typedef struct WeftRegistry WeftRegistry;
typedef struct WeftRouter WeftRouter;

/* Of the library that is running, such as "0.1.0". */
const char *weft_version(void);

/* Errors */

const char *weft_error_message(const WeftError *error);
/* The exit status that the program would give: 2 for bad input, 1 for a fault of the network. */
int weft_error_status(const WeftError *error);
void weft_error_free(WeftError *error);

/* Scenarios: a fabric, and the settings to study it under */

/* `source` is a spec such as "torus:4x4", a fabric file or a scenario file, and each of the
 * `assignments` is "key=value". `registry` may be NULL. */
WeftScenario *weft_scenario_open(const WeftRegistry *registry, const char *source,
                                 const char *const *assignments, WeftError **error);
/* Takes the value as a user types it. A refusal changes nothing. The keys `fabric` and
 * `fabric.names` can be given only on opening. */
bool weft_scenario_set(WeftScenario *scenario, const char *key, const char *value,
                       WeftError **error);
const WeftFabric *weft_scenario_fabric(const WeftScenario *scenario);
const WeftSettings *weft_scenario_settings(const WeftScenario *scenario);
void weft_scenario_free(WeftScenario *scenario);

/* A setting as text, valid until it is set again. NULL for an unknown key. */
const char *weft_settings_get(const WeftSettings *settings, const char *key);
/* In picoseconds, bytes or bits a second; a flag is 0 or 1, and a choice its place from 0. NaN for
 * an unknown key, for text and for `auto`. */
double weft_settings_number(const WeftSettings *settings, const char *key);

/* The graph
 *
 * Devices are numbered from 0, switches first: host h is device switch_count + h. The ports of each
 * device are numbered from 0. A host has one port, which leads to a switch. */

uint32_t weft_fabric_switch_count(const WeftFabric *fabric);
uint32_t weft_fabric_host_count(const WeftFabric *fabric);
/* Cabled or not. 0 if there is no such device. */
uint32_t weft_fabric_port_count(const WeftFabric *fabric, uint32_t device);
/* The device at the other end of a port's cable, or WEFT_NONE. Its port goes to `peer_port`, unless
 * that is NULL. */
uint32_t weft_fabric_peer(const WeftFabric *fabric, uint32_t device, uint32_t port,
                          uint32_t *peer_port);
/* WEFT_NONE if there is no such host. */
uint32_t weft_fabric_host_switch(const WeftFabric *fabric, uint32_t host);
/* Writes a device's name and returns its whole length, as snprintf does. It is empty if there is no
 * such device. */
size_t weft_fabric_device_name(const WeftFabric *fabric, uint32_t device, char *name, size_t size);
/* "mesh", "torus", "hyperx", "fattree" or "dragonfly" for a fabric that was generated and is whole,
 * else "irregular". Later versions may have more. */
const char *weft_fabric_shape(const WeftFabric *fabric);
/* The switches along a dimension of a mesh, torus or HyperX; 0 past the last, and for other shapes.
 * Sides of 1 are left out. Dimension 0 varies fastest in a switch's number. In a mesh or torus,
 * port 2d leads up dimension d and port 2d + 1 down it. */
uint32_t weft_fabric_side(const WeftFabric *fabric, uint32_t dimension);

/* Commands
 *
 * Each gives the document that the command of its name prints with --json. `options` are words of
 * that command's line: "--threads", "2". */

WeftResult *weft_scenario_run(const WeftScenario *scenario, const char *const *options,
                              WeftError **error);
WeftResult *weft_scenario_check(const WeftScenario *scenario, const char *const *options,
                                WeftError **error);
/* Also takes --vary. */
WeftResult *weft_scenario_sweep(WeftScenario *const *scenarios, size_t count,
                                const char *const *options, WeftError **error);
WeftResult *weft_scenario_compare(WeftScenario *const *scenarios, size_t count,
                                  const char *const *options, WeftError **error);
/* Needs --measured. Saved to a file, the document is the fitted scenario. */
WeftResult *weft_scenario_calibrate(const WeftScenario *scenario, const char *const *options,
                                    WeftError **error);
/* Also takes --hosts, --ports and the other options of size, and "key=value". */
WeftResult *weft_size_network(const WeftRegistry *registry, const char *const *options,
                              WeftError **error);

/* Results
 *
 * A path joins field names and list positions with dots, as "runs.0.accepted_load" does. A result
 * may outlive its scenario and its registry. */

const char *weft_result_json(const WeftResult *result);
/* A number, or 0 or 1 for a boolean. NaN for anything else, and if there is no such field. */
double weft_result_number(const WeftResult *result, const char *path);
/* NULL unless it is a string. */
const char *weft_result_text(const WeftResult *result, const char *path);
/* 0 unless it is a list. */
size_t weft_result_length(const WeftResult *result, const char *path);
/* Why the program would end with status 1, as for a deadlock. NULL if the network is sound. */
const char *weft_result_fault(const WeftResult *result);
void weft_result_free(WeftResult *result);

/* Adding to weft
 *
 * A registry must outlive the scenarios that are opened with it, and must not be added to once
 * there are any. Your functions may be called many times, from several threads at once. */

WeftRegistry *weft_registry_new(void);
void weft_registry_free(WeftRegistry *registry);

/* `key` has the form "group.name". `type` is one of these, and `values` says what it takes:
 *
 *   "count", "number", "time", "size", "rate"    a range with both ends, such as "1ns..1ms"
 *   "choice"                                     names, such as "east,west"
 *   "flag", "text", "path"                       NULL
 *
 * `initial` is the default, as a user would type it; if it is "auto", users may type that too. */
bool weft_registry_add_setting(WeftRegistry *registry, const char *key, const char *type,
                               const char *initial, const char *values, const char *help,
                               WeftError **error);

/* Says who sends to whom. For each of the `count` hosts that take part, it sets partners[i] to the
 * place in hosts[] of the one to which hosts[i] sends, or leaves it WEFT_NONE for one that is
 * silent. It returns NULL, or a lasting string that says why the pattern does not fit. */
typedef const char *WeftPatternFunction(const WeftFabric *fabric, const WeftSettings *settings,
                                        uint32_t count, const uint32_t *hosts, uint32_t *partners,
                                        void *data);

/* Adds a value of traffic.pattern. */
bool weft_registry_add_pattern(WeftRegistry *registry, const char *name,
                               WeftPatternFunction *function, void *data, WeftError **error);

/* Prepares an algorithm for a fabric, and calls weft_router_fill once. It returns NULL, or a
 * lasting string that says why the algorithm does not fit. When links or switches fail, it is
 * called for the fabric that remains. */
typedef const char *WeftRoutingFunction(WeftRouter *router, const WeftFabric *fabric,
                                        const WeftSettings *settings, void *data);

/* Adds a value of routing.algorithm. */
bool weft_registry_add_routing(WeftRegistry *registry, const char *name,
                               WeftRoutingFunction *function, void *data, WeftError **error);

/* Calls weft_router_offer for each hop that a packet for the host `destination` may take from the
 * switch `at`, which it entered by `in_port` on `in_lane`. Packets from hosts are on lane 0. It is
 * not asked about the destination's own switch. */
typedef void WeftHopsFunction(WeftRouter *router, uint32_t at, uint32_t in_port, uint32_t in_lane,
                              uint32_t destination, void *context);

/* A flag of weft_router_fill: a packet takes the least loaded hop that has room, and not one at
 * random. */
#define WEFT_ROUTER_ADAPTIVE 1U

/* Follows every route, asking `hops` at each step, and keeps the answers. `hops` and `context` are
 * not used after it returns. The algorithm has from 1 to 16 lanes. A wrong port or lane, a dead end
 * or a loop makes the command fail, with a message that names the place. */
void weft_router_fill(WeftRouter *router, uint32_t lane_count, uint32_t flags,
                      WeftHopsFunction *hops, void *context);
void weft_router_offer(WeftRouter *router, uint32_t port, uint32_t lane);

/* weft's whole command line, with what `registry` adds; that may be NULL. `argv` is that of main.
 * Returns the exit status. Unlike the rest of the library, it acts as the program: it prints, sets
 * how signals are handled, and ends the process if memory runs out. */
int weft_main(const WeftRegistry *registry, char **argv);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
