/* An InfiniBand subnet as its tools list it: devices, and each cable from both of its ends. A
 * reader collects these; checking, naming and numbering them is the same for every such format. */
#pragma once

#include "fabric/formats/name_map.h"
#include "fabric/inventory.h"

#define WEFT_AGGREGATION_SUFFIX " Aggregation Node"
/* Begins a comment that states the name, node or class of the switch or host below it. */
#define WEFT_NOTE_MARK "# weft"
/* Matches the lines in which the tools complain. */
#define WEFT_ERROR_LINE ".*(?:ibwarn:|iberror:|ibpanic:|\\.c:\\d+;|bad status|timed out)"
/* What an adapter says of itself until its machine's name is written into it. */
#define WEFT_FACTORY_DESCRIPTION                                                                   \
    "^(localhost\\b|\\(none\\)|MT\\d{4,5} |HCA-\\d|QLogic |Infinipath_)|Mellanox Technologies"
#define WEFT_INCOMPLETE "the file is truncated or inconsistent, so save it again in full"

typedef enum {
    WEFT_RECORD_SWITCH,
    WEFT_RECORD_ADAPTER,
    WEFT_RECORD_AGGREGATION_NODE,
    WEFT_RECORD_ROUTER,
} WeftRecordKind;

typedef struct {
    WeftRecordKind kind;
    const char *id; /* what cables call it */
    WeftIdentity identity;
    WeftIdentity stated; /* a name that overrides the one derived from the description */
    uint32_t port_count;
    size_t line;
    /* The subnet fills in the rest. */
    GHashTable *ends; /* WeftCableEnd by port number */
    uint32_t device;  /* of a switch, in the graph */
    bool is_renamed;  /* by a node-name map */
    bool is_alone;    /* an adapter that is a node of its own, since others have its description */
} WeftRecord;

typedef struct WeftCableEnd {
    WeftRecord *record;
    WeftIdentity identity; /* the port's number and, unless it is a switch's, its addresses */
    WeftIdentity stated;   /* a name, node and class that override those derived */
    const char *far_id, *far_description; /* the latter may be NULL */
    uint32_t far_port_number;
    WeftLinkSpeed speed; /* width 0 if unstated */
    WeftLinkType type;   /* if the file describes the cable as a whole */
    size_t line;
    /* The subnet fills in the rest. */
    const struct WeftCableEnd *far;
    uint32_t port; /* in the graph, or WEFT_NONE */
} WeftCableEnd;

/* How often something odd was seen, and where first. */
typedef struct {
    size_t count, first_line;
} WeftTally;

/* What a file says of the state of a port, cabled or not. */
typedef struct {
    const WeftRecord *record;
    uint32_t port_number;
    WeftPortStatus status;
} WeftPortReport;

typedef struct {
    const WeftText *text;
    bool may_lack_hosts;
    GArray *reports;    /* of WeftPortReport */
    WeftNameMap *names; /* that replace descriptions, or NULL */
    WeftTally errors, rates_unknown;
    GPtrArray *records, *ends; /* in the file's order */
    GHashTable *records_by_id;
    GStringChunk *strings; /* for those of the records and ends */
} WeftSubnet;

WeftSubnet *weft_subnet_new(const WeftText *text);
void weft_subnet_free(WeftSubnet *subnet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSubnet, weft_subnet_free)

void weft_tally(WeftTally *seen, size_t line);

/* As ibnetdiscover writes it: S-0002c90300001000. */
char *weft_record_id(WeftRecordKind kind, uint64_t guid);
/* NULL if the port is uncabled. */
const WeftCableEnd *weft_record_end(const WeftRecord *record, uint32_t port_number);

/* Returns the subnet's own copy, or NULL. */
WeftRecord *weft_subnet_add_record(WeftSubnet *subnet, WeftRecord record, GError **error);
bool weft_subnet_add_end(WeftSubnet *subnet, WeftCableEnd end, GError **error);
/* Adds both ends, each leading to the other. The first gives the speed and the type. */
bool weft_subnet_add_cable(WeftSubnet *subnet, WeftCableEnd near, WeftCableEnd far, GError **error);
/* The same for a file that may list a cable again, from either end. */
bool weft_subnet_add_cable_once(WeftSubnet *subnet, WeftCableEnd near, WeftCableEnd far,
                                GError **error);

/* The record that has the GUID of `record`, which is added with an id if it is new. Copies the
 * description, which tells an aggregation node from an adapter. */
WeftRecord *weft_subnet_discover(WeftSubnet *subnet, WeftRecord record, GError **error);

/* From "4x" and a lane's speed as ibdiagnet and OpenSM write it: "2.5", "25" or "FDR10". Others
 * are tallied, and unstated. */
WeftLinkSpeed weft_subnet_speed(WeftSubnet *subnet, const char *width, const char *lane,
                                size_t line);

/* Takes the states in any of the tools' spellings, such as ACT and LINK UP. */
void weft_subnet_report_port(WeftSubnet *subnet, const WeftRecord *record, uint32_t port_number,
                             WeftPortStatus status);

/* Joins the ends of each cable, or refuses the first line that has no counterpart. */
bool weft_subnet_join(WeftSubnet *subnet, GError **error);

/* Gives every switch and host of a joined subnet a unique name, and every host its node. */
void weft_subnet_name(WeftSubnet *subnet);

/* The graph of a joined subnet. */
WeftFabric *weft_subnet_build(WeftSubnet *subnet, GError **error);

/* The reverse: fills an empty subnet and joins it, inventing the GUIDs that the fabric lacks. Its
 * names become stated ones, and it must outlive the subnet. Plain descriptions have no quotes. */
bool weft_subnet_list(WeftSubnet *subnet, const WeftFabric *fabric, bool plain_descriptions,
                      GError **error);

/* The classes, in the order in which their hosts are numbered; NULL past the last. */
const char *weft_host_class_at(size_t index);
