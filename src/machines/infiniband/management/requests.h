/* Requests from a manager's host: a few are outstanding at a time, and each is sent again until
 * it is answered or its retries run out. */
#pragma once

#include "machines/infiniband/management/state.h"

/* Kept small, since a sweep of a large fabric lines up a million. */
typedef struct {
    uint32_t subject; /* the owner's own */
    uint16_t attribute, modifier;
    uint8_t method;
    uint8_t detail; /* the owner's own */
} WeftIbRequest;

/* Completes a datagram that has the request's fields, and returns its DLID. */
typedef uint16_t WeftIbCompose(void *owner, const WeftIbRequest *request, WeftIbMad *mad);

typedef struct {
    uint64_t sent, resent, answered, abandoned;
} WeftIbRequestCounts;

typedef struct {
    WeftIbManagement *management;
    uint32_t device; /* that sends them */
    WeftIbCompose *compose;
    void *owner;
    GArray *waiting; /* of WeftIbRequest, from `next` on */
    guint next;
    GArray *outstanding;
    uint32_t transaction;
    WeftIbRequestCounts counts;
} WeftIbRequests;

WeftIbRequests weft_ib_requests_new(WeftIbManagement *management, uint32_t host,
                                    WeftIbCompose *compose, void *owner);
void weft_ib_requests_clear(WeftIbRequests *requests);

void weft_ib_requests_add(WeftIbRequests *requests, WeftIbRequest request);
/* Answers that are still on their way will match nothing. */
void weft_ib_requests_cancel(WeftIbRequests *requests);

/* Sends again, or abandons, what is overdue. Returns whether any was abandoned. */
bool weft_ib_requests_expire(WeftIbRequests *requests, WeftTime now_ps);
/* Sends what there is room for. Returns the next timeout: WEFT_NEVER once all is done. */
WeftTime weft_ib_requests_send(WeftIbRequests *requests, WeftTime now_ps);

/* Finds and closes the request that a response answers. False for a late duplicate. */
bool weft_ib_requests_match(WeftIbRequests *requests, const WeftIbMad *response,
                            WeftIbRequest *request);
