#include "machines/infiniband/verbs.h"

#include "base/random.h"
#include "machines/infiniband/adapter/requester.h"
#include "machines/infiniband/adapter/responder.h"
#include "network/links/host_port.h"

static WeftIbAdapter *open_adapter(const WeftIbDevice *device)
{
    WeftIbAdapter *adapter = &device->run->adapters->hosts[device->host];
    adapter->partition =
        device->network->owners[adapter->plan->fabric->switch_count + device->host];
    adapter->now_ps = *device->now_ps;
    return adapter;
}

static void free_cq(void *cq)
{
    g_queue_clear_full(&((WeftIbCq *)cq)->completions, g_free);
    g_free(cq);
}

WeftIbCq *weft_ib_create_cq(const WeftIbDevice *device)
{
    WeftIbAdapter *adapter = open_adapter(device);
    if (!adapter->cqs)
        adapter->cqs = g_ptr_array_new_with_free_func(free_cq);
    WeftIbCq *cq = g_new0(WeftIbCq, 1);
    g_ptr_array_add(adapter->cqs, cq);
    return cq;
}

bool weft_ib_poll(WeftIbCq *cq, WeftIbCompletion *completion)
{
    g_autofree WeftIbCompletion *oldest = g_queue_pop_head(&cq->completions);
    if (oldest)
        *completion = *oldest;
    return oldest != NULL;
}

static void free_region(void *region)
{
    g_hash_table_unref(((WeftIbRegion *)region)->words);
    g_free(region);
}

uint32_t weft_ib_register_memory(const WeftIbDevice *device, uint64_t bytes, unsigned access)
{
    WeftIbAdapter *adapter = open_adapter(device);
    if (!adapter->regions)
        adapter->regions = g_ptr_array_new_with_free_func(free_region);
    WeftIbRegion region = { bytes, access, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_ptr_array_add(adapter->regions, g_memdup2(&region, sizeof region));
    return adapter->regions->len;
}

uint64_t *weft_ib_memory_word(const WeftIbDevice *device, uint32_t r_key, uint64_t address)
{
    WeftIbRegion *region =
        weft_ib_find_region(open_adapter(device), r_key, address, WEFT_IB_ATOMIC_BYTES, 0);
    return region && address % WEFT_IB_ATOMIC_BYTES == 0 ? weft_ib_region_word(region, address)
                                                         : NULL;
}

static uint32_t first_program_number(const WeftIbPlan *plan)
{
    return weft_ib_number_for(plan, plan->adapters->class_count + 1, 0);
}

WeftIbQp *weft_ib_create_qp(const WeftIbDevice *device, const WeftIbQpAttributes *attributes,
                            WeftIbCq *send_cq, WeftIbCq *receive_cq, GError **error)
{
    WeftIbAdapter *adapter = open_adapter(device);
    if (!weft_ib_check_attributes(adapter->plan, device->host, attributes, error))
        return NULL;
    WeftIbQueues *queues = g_new(WeftIbQueues, 1);
    *queues = (WeftIbQueues){ .profile.attributes = *attributes,
                              .send_cq = send_cq,
                              .receive_cq = receive_cq };
    uint32_t number = first_program_number(adapter->plan) + adapter->program_qp_count++;
    WeftIbQp *qp = weft_ib_open_qp(adapter, number, &queues->profile, WEFT_NONE, 0);
    qp->queues = queues;
    weft_ib_start_psns(qp, attributes->first_psn, 0);
    return qp;
}

uint32_t weft_ib_qp_number(const WeftIbQp *qp)
{
    return qp->number;
}

static void aim(WeftIbQp *qp, const WeftIbQp *peer)
{
    qp->peer = peer->host;
    qp->peer_number = peer->number;
    qp->responder.expected_psn = peer->profile->attributes.first_psn;
}

bool weft_ib_connect(WeftIbQp *one, WeftIbQp *other, GError **error)
{
    if (weft_ib_type(one) != weft_ib_type(other) || weft_ib_type(one) > WEFT_IB_QP_UC)
        return weft_refuse(error, "only two rc or two uc queue pairs can be connected");
    if (one->peer != WEFT_NONE || other->peer != WEFT_NONE)
        return weft_refuse(error, "a queue pair is connected already");
    aim(one, other);
    aim(other, one);
    return true;
}

bool weft_ib_post_send(const WeftIbDevice *device, WeftIbQp *qp, const WeftIbRequest *request,
                       GError **error)
{
    WeftIbAdapter *adapter = open_adapter(device);
    const WeftIbPlan *plan = adapter->plan;
    WeftIbQpType type = weft_ib_type(qp);
    if (!weft_ib_check_request(plan, type, request->verb, request->bytes, error))
        return false;
    WeftIbWork work = { .request = *request, .owner = qp, .created_ps = adapter->now_ps };
    if (type <= WEFT_IB_QP_UC) {
        work.request.host = qp->peer;
        work.request.qp_number = qp->peer_number;
    }
    if (work.request.host >= plan->fabric->host_count ||
        work.request.qp_number < first_program_number(plan) ||
        work.request.qp_number >= WEFT_IB_MULTICAST_QP)
        return weft_refuse(error, "a request needs a connection, or a host and its queue pair");
    work.salt = weft_random_vary(qp->salt, work.request.host);
    if (type == WEFT_IB_QP_RD)
        qp = weft_ib_open_connection(adapter, plan->adapters->class_count, qp->profile,
                                     request->host);
    weft_ib_counts(adapter, 0)->begun_messages++;
    weft_ib_enqueue(adapter, qp, &work);
    weft_ib_settle(adapter, qp);
    weft_host_wake(device->network, device->host, adapter->now_ps);
    return true;
}

void weft_ib_post_receive(const WeftIbDevice *device, WeftIbQp *qp, uint64_t id, uint32_t bytes)
{
    WeftIbReceive receive = { id, bytes };
    if (qp->has_failed)
        weft_ib_complete(
            open_adapter(device), qp->queues->receive_cq,
            (WeftIbCompletion){ .id = id, .status = WEFT_IB_FLUSHED, .is_receive = true });
    else
        g_queue_push_tail(&qp->queues->receives, g_memdup2(&receive, sizeof receive));
}
