/* What a workload gives a backend to carry. */
#pragma once

#include "base/units.h"
#include "fabric/endpoint.h"

enum {
    WEFT_TAG_COUNT = 1 << 24,
    WEFT_INSTANCE_COUNT = 1 << 7,
    WEFT_SERIAL_COUNT = 1 << 26,
};

/* What a receiver matches a message on. */
typedef struct {
    uint32_t tag : 24;
    uint32_t instance : 7; /* tells an operation from those just before and after it */
    /* A piece of a longer message, and not its last: only its bytes are counted. */
    uint32_t continues : 1;
    /* Its bytes are none of the application's. If it also continues, nothing of it is counted. */
    uint32_t is_empty : 1;

    /* The rest means something only to workload/tasks/. */
    uint32_t kind : 4, is_endless : 1;
    uint32_t serial : 26; /* tells apart the messages that one host has cut into pieces */
    uint32_t more_pieces; /* than one */
    uint32_t subject, object;
} WeftEnvelope;

/* Only a machine's own endpoints and algorithms use any but the first. */
typedef enum {
    WEFT_TO_HOST,
    WEFT_TO_GROUP,   /* switches combine or copy it */
    WEFT_ALONG_LINE, /* every host on the way to the destination gets a copy */
    /* No message, but a rank's part in the phases of the call that is its envelope's subject. When
     * all ranks have given theirs and the phases are over, each is delivered to its source. */
    WEFT_IN_PHASES,
} WeftAddressing;

typedef struct {
    WeftTime created_ps;
    uint64_t bytes;
    uint32_t source, destination;
    uint32_t salt; /* random */
    uint32_t traffic_class;

    /* The rest is 0 unless the source has envelopes. Only the envelope reaches the receiver. */
    WeftEnvelope envelope;
    uint32_t more_receivers; /* than one, where this differs from message to message */
    uint32_t group;          /* the communicator of a message to a group */
    WeftAddressing addressing : 6;
    bool is_blocking : 1;   /* its sender gives it up only once its former messages have left */
    bool is_registered : 1; /* it goes between buffers set up for it, and not through MPI */
    uint8_t route;          /* which group, or which way along the line: the machine's own number */
    uint8_t phase; /* from 1, if messages of other phases should not wait behind it; else 0 */
    uint8_t source_slot, destination_slot; /* see fabric/endpoint.h */
} WeftMessage;

static inline uint32_t weft_source_endpoint(const WeftMessage *message)
{
    return weft_endpoint(message->source, message->source_slot);
}

static inline uint32_t weft_destination_endpoint(const WeftMessage *message)
{
    return weft_endpoint(message->destination, message->destination_slot);
}

/* Whether it goes by the links of a node. `nodes` is as in WeftCarriage. */
static inline bool weft_stays_in_node(const uint32_t *nodes, const WeftMessage *message)
{
    return nodes && message->addressing == WEFT_TO_HOST &&
           weft_are_linked_in_node(nodes, weft_source_endpoint(message),
                                   weft_destination_endpoint(message));
}
