#include "machines/infiniband/management/requests.h"

typedef struct {
    WeftIbRequest request;
    uint32_t transaction, retries_left;
    WeftTime timeout_ps;
} Outstanding;

WeftIbRequests weft_ib_requests_new(WeftIbManagement *management, uint32_t host,
                                    WeftIbCompose *compose, void *owner)
{
    return (WeftIbRequests){
        .management = management,
        .device = management->run->plan->fabric->switch_count + host,
        .compose = compose,
        .owner = owner,
        .waiting = g_array_new(false, false, sizeof(WeftIbRequest)),
        .outstanding = g_array_new(false, false, sizeof(Outstanding)),
    };
}

void weft_ib_requests_clear(WeftIbRequests *requests)
{
    g_array_unref(requests->waiting);
    g_array_unref(requests->outstanding);
}

void weft_ib_requests_add(WeftIbRequests *requests, WeftIbRequest request)
{
    if (requests->next == requests->waiting->len) {
        g_array_set_size(requests->waiting, 0);
        requests->next = 0;
    }
    g_array_append_val(requests->waiting, request);
}

void weft_ib_requests_cancel(WeftIbRequests *requests)
{
    requests->next = requests->waiting->len;
    g_array_set_size(requests->outstanding, 0);
}

static Outstanding *outstanding_at(const WeftIbRequests *requests, guint index)
{
    return &g_array_index(requests->outstanding, Outstanding, index);
}

static void post(WeftIbRequests *requests, Outstanding *outstanding, WeftTime now_ps)
{
    WeftIbManagement *management = requests->management;
    const WeftIbRequest *request = &outstanding->request;
    WeftIbMad mad = { .transaction = outstanding->transaction,
                      .attribute = request->attribute,
                      .modifier = request->modifier,
                      .method = request->method };
    uint16_t dlid = requests->compose(requests->owner, request, &mad);
    uint32_t device = requests->device;
    WeftIbHeader header = weft_ib_mad_header(&mad, management->agents[device].lid, dlid);
    weft_ib_post(management, device, (WeftIbLetter){ .ready_ps = now_ps, .header = header });
    outstanding->timeout_ps = now_ps + management->plan->timeout_ps;
    requests->counts.sent++;
}

bool weft_ib_requests_expire(WeftIbRequests *requests, WeftTime now_ps)
{
    uint64_t abandoned = requests->counts.abandoned;
    for (guint i = requests->outstanding->len; i-- > 0;) {
        Outstanding *outstanding = outstanding_at(requests, i);
        if (outstanding->timeout_ps > now_ps)
            continue;
        if (outstanding->retries_left == 0) {
            requests->counts.abandoned++;
            g_array_remove_index(requests->outstanding, i);
            continue;
        }
        outstanding->retries_left--;
        requests->counts.resent++;
        post(requests, outstanding, now_ps);
    }
    return requests->counts.abandoned > abandoned;
}

WeftTime weft_ib_requests_send(WeftIbRequests *requests, WeftTime now_ps)
{
    const WeftIbManagementPlan *plan = requests->management->plan;
    while (requests->next < requests->waiting->len &&
           requests->outstanding->len < plan->most_outstanding) {
        Outstanding outstanding = {
            .request = g_array_index(requests->waiting, WeftIbRequest, requests->next++),
            .transaction = ++requests->transaction,
            .retries_left = plan->retries,
        };
        post(requests, &outstanding, now_ps);
        g_array_append_val(requests->outstanding, outstanding);
    }
    WeftTime timeout_ps = WEFT_NEVER;
    for (guint i = 0; i < requests->outstanding->len; i++)
        timeout_ps = MIN(timeout_ps, outstanding_at(requests, i)->timeout_ps);
    return timeout_ps;
}

bool weft_ib_requests_match(WeftIbRequests *requests, const WeftIbMad *response,
                            WeftIbRequest *request)
{
    for (guint i = 0; i < requests->outstanding->len; i++) {
        if (outstanding_at(requests, i)->transaction != response->transaction)
            continue;
        *request = outstanding_at(requests, i)->request;
        g_array_remove_index(requests->outstanding, i);
        requests->counts.answered++;
        return true;
    }
    return false;
}
