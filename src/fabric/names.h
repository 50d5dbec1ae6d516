/* What users call the parts of a fabric. */
#pragma once

#include "fabric/fabric.h"

/* Unique in the fabric. The caller frees it. */
char *weft_device_name(const WeftFabric *fabric, uint32_t device);

/* A name without what a managed switch adds to it: "leaf3" for "MF0;leaf3:MQM9700/U1", and
 * "core/L11/U2" for a director's "MF0;core:MCS8500/L11/U2". The caller frees it. */
char *weft_shorten_name(const char *name);

/* What to call a device in a sentence. Every finder below takes it. The caller frees it. */
char *weft_short_name(const WeftFabric *fabric, uint32_t device);

/* "leaf3[7]", with the short name. The caller frees it. */
char *weft_short_port_name(const WeftFabric *fabric, uint32_t port);

/* The number printed beside a port; a host's is that of its adapter's port. */
uint32_t weft_port_number(const WeftFabric *fabric, uint32_t port);

/* "leaf3[7]". The caller frees it. */
char *weft_port_name(const WeftFabric *fabric, uint32_t port);

/* What the front panel of a leaf with split ports calls a port: "3/1" for a share of physical port
 * 3, "21" for a whole one. NULL on any other device. The caller frees it. */
char *weft_port_label(const WeftFabric *fabric, uint32_t port);

/* "4xEDR", "100Gb/s" or "unstated". */
WeftLabel weft_rate_name(WeftLinkType type);

/* The name of the machine that a host is in. The caller frees it. */
char *weft_host_node(const WeftFabric *fabric, uint32_t host);

/* Which of its node's hosts it is, from 0. */
uint32_t weft_host_rail(const WeftFabric *fabric, uint32_t host);

/* The lowest of its node's hosts, which can stand for the node. */
uint32_t weft_first_host_of_node(const WeftFabric *fabric, uint32_t host);

/* "compute", "storage" or "management". */
const char *weft_host_class(const WeftFabric *fabric, uint32_t host);

/* Whichever of those the text is, in any letter case; or NULL. */
const char *weft_class_called(const char *text);

uint32_t weft_node_count(const WeftFabric *fabric);

/* Finds one host by its number or name. Here and below, a name may be any of fabric/aliases.h. */
bool weft_find_host(const WeftFabric *fabric, const char *text, uint32_t *host, GError **error);

/* The hosts that "all", a class, or a Slurm host list of names or numbers selects, as an array of
 * uint32_t in rising order without repeats. A node's name selects all its hosts, and so does that
 * of a grid's switch. */
GArray *weft_select_hosts(const WeftFabric *fabric, const char *text, GError **error);

/* The same hosts, in the order in which the text first names them. */
GArray *weft_list_hosts(const WeftFabric *fabric, const char *text, GError **error);

/* For sorting them, or any other uint32_t. */
int weft_compare_numbers(const void *first, const void *second);

/* Finds one switch by its name or GUID. */
bool weft_find_switch(const WeftFabric *fabric, const char *text, uint32_t *device, GError **error);

/* Finds a cabled port: a switch's as "leaf3[7]", or a host's by the host's number or name. */
bool weft_find_cabled_port(const WeftFabric *fabric, const char *text, uint32_t *port,
                           GError **error);

typedef bool WeftFinder(const WeftFabric *fabric, const char *text, uint32_t *found,
                        GError **error);

/* What `find` makes of each name between commas, in order, as uint32_t. Blanks are skipped. */
GArray *weft_find_each(const WeftFabric *fabric, const char *list, WeftFinder *find,
                       GError **error);
