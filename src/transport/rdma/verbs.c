#include "transport/rdma/verbs.h"

#include "base/random.h"
#include "network/links/host_port.h"
#include "transport/rdma/connections.h"
#include "transport/rdma/requester.h"
#include "transport/rdma/responder.h"

#include <string.h>

static WeftAdapter *open_adapter(const WeftRdmaDevice *device)
{
    WeftAdapter *adapter = weft_rdma_adapter(device->rdma, device->host);
    adapter->now_ps = *device->now_ps;
    return adapter;
}

static void free_cq(void *cq)
{
    g_queue_clear_full(&((WeftCq *)cq)->completions, g_free);
    g_free(cq);
}

WeftCq *weft_rdma_create_cq(const WeftRdmaDevice *device)
{
    WeftAdapter *adapter = open_adapter(device);
    if (!adapter->cqs)
        adapter->cqs = g_ptr_array_new_with_free_func(free_cq);
    WeftCq *cq = g_new0(WeftCq, 1);
    g_ptr_array_add(adapter->cqs, cq);
    return cq;
}

bool weft_rdma_poll(WeftCq *cq, WeftRdmaCompletion *completion)
{
    g_autofree WeftRdmaCompletion *oldest = g_queue_pop_head(&cq->completions);
    if (oldest)
        *completion = *oldest;
    return oldest != NULL;
}

static void free_region(void *region)
{
    g_hash_table_unref(((WeftRdmaRegion *)region)->words);
    g_free(region);
}

uint32_t weft_rdma_register_memory(const WeftRdmaDevice *device, uint64_t bytes, unsigned access)
{
    WeftAdapter *adapter = open_adapter(device);
    if (!adapter->regions)
        adapter->regions = g_ptr_array_new_with_free_func(free_region);
    WeftRdmaRegion region = { bytes, access, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_ptr_array_add(adapter->regions, g_memdup2(&region, sizeof region));
    return adapter->regions->len;
}

uint64_t *weft_rdma_memory_word(const WeftRdmaDevice *device, uint32_t r_key, uint64_t address)
{
    WeftRdmaRegion *region =
        weft_rdma_find_region(open_adapter(device), r_key, address, WEFT_RDMA_ATOMIC_BYTES, 0);
    return region && address % WEFT_RDMA_ATOMIC_BYTES == 0 ? weft_rdma_region_word(region, address)
                                                           : NULL;
}

static uint32_t first_program_number(const WeftRdmaPlan *plan)
{
    return weft_rdma_number_for(plan, plan->class_count + 1, 0);
}

WeftQp *weft_rdma_create_qp(const WeftRdmaDevice *device, const WeftQpAttributes *attributes,
                            WeftCq *send_cq, WeftCq *receive_cq, GError **error)
{
    WeftAdapter *adapter = open_adapter(device);
    if (!adapter->plan->has_long_packets) {
        weft_refuse(error, "a program's queue pairs need a plan with long packets");
        return NULL;
    }
    if (!weft_rdma_check_attributes(adapter->plan, device->host, attributes, error))
        return NULL;
    WeftRdmaQueues *queues = g_new(WeftRdmaQueues, 1);
    *queues = (WeftRdmaQueues){ .profile.attributes = *attributes,
                                .host = device->host,
                                .send_cq = send_cq,
                                .receive_cq = receive_cq };
    uint32_t number = first_program_number(adapter->plan) + adapter->program_qp_count++;
    WeftQp *qp = weft_rdma_open_qp(adapter, number, &queues->profile, WEFT_NONE, 0);
    qp->queues = queues;
    weft_rdma_start_psns(qp, attributes->first_psn, 0);
    return qp;
}

uint32_t weft_rdma_qp_number(const WeftQp *qp)
{
    return qp->number;
}

static void aim(WeftQp *qp, const WeftQp *peer)
{
    qp->peer = peer->queues->host;
    qp->peer_number = peer->number;
    qp->responder.expected_psn = peer->profile->attributes.first_psn;
}

bool weft_rdma_connect(WeftQp *one, WeftQp *other, GError **error)
{
    if (weft_rdma_type(one) != weft_rdma_type(other) || weft_rdma_type(one) > WEFT_RDMA_QP_UC)
        return weft_refuse(error, "only two rc or two uc queue pairs can be connected");
    if (one->peer != WEFT_NONE || other->peer != WEFT_NONE)
        return weft_refuse(error, "a queue pair is connected already");
    aim(one, other);
    aim(other, one);
    return true;
}

bool weft_rdma_post_send(const WeftRdmaDevice *device, WeftQp *qp, const WeftRdmaRequest *request,
                         GError **error)
{
    WeftAdapter *adapter = open_adapter(device);
    const WeftRdmaPlan *plan = adapter->plan;
    WeftQpType type = weft_rdma_type(qp);
    if (!weft_rdma_check_request(plan, type, request->verb, request->bytes, error))
        return false;
    WeftRdmaPosting posting = { *request, qp };
    if (type <= WEFT_RDMA_QP_UC) {
        posting.request.host = qp->peer;
        posting.request.qp_number = qp->peer_number;
    }
    if (posting.request.host >= plan->fabric->host_count ||
        posting.request.qp_number < first_program_number(plan) ||
        posting.request.qp_number >= WEFT_RDMA_MULTICAST_QP)
        return weft_refuse(error, "a request needs a connection, or a host and its queue pair");
    WeftRdmaWork *work = weft_stock_take(&adapter->commons->works);
    *work = (WeftRdmaWork){ .posting = g_memdup2(&posting, sizeof posting),
                            .created_ps = adapter->now_ps,
                            .bytes = request->bytes,
                            .destination = posting.request.host,
                            .salt = weft_random_vary(qp->salt, posting.request.host),
                            .verb = request->verb };
    memset(work->more, 0, sizeof *work->more);
    if (type == WEFT_RDMA_QP_RD)
        qp = weft_rdma_open_connection(adapter, plan->class_count, qp->profile, request->host, 0);
    weft_rdma_counts(adapter, 0)->begun_messages++;
    weft_rdma_enqueue(adapter, qp, work);
    weft_rdma_settle(adapter, qp);
    weft_host_wake(device->network, device->host, adapter->now_ps);
    return true;
}

void weft_rdma_post_receive(const WeftRdmaDevice *device, WeftQp *qp, uint64_t id, uint32_t bytes)
{
    WeftRdmaReceive receive = { id, bytes };
    if (qp->has_failed)
        weft_rdma_complete(
            open_adapter(device), qp->queues->receive_cq,
            (WeftRdmaCompletion){ .id = id, .status = WEFT_RDMA_FLUSHED, .is_receive = true });
    else
        g_queue_push_tail(&qp->queues->receives, g_memdup2(&receive, sizeof receive));
}
