#include "workload/tasks/state.h"

static bool is_eager(const WeftTaskHost *host, uint32_t send)
{
    const WeftTask *task = &host->graph->tasks[send];
    return task->is_unsolicited ||
           (task->bytes <= host->execution->plan->eager_bytes && !task->is_synchronous);
}

static bool is_answer(WeftMailKind kind)
{
    return kind == WEFT_MAIL_CLEAR || kind == WEFT_MAIL_DONE;
}

static void mail_to(WeftTaskHost *host, uint32_t destination, WeftMailKind kind, uint32_t send,
                    uint32_t object)
{
    const WeftTask *task = &host->graph->tasks[send];
    uint32_t from =
        weft_rank_slot(host->execution->plan, is_answer(kind) ? task->peer : task->rank);
    uint32_t to = weft_rank_slot(host->execution->plan, is_answer(kind) ? task->rank : task->peer);
    weft_mail_send(host, from, weft_endpoint(destination, to), task->bytes, kind, send, object);
}

static void mail(WeftTaskHost *host, WeftMailKind kind, uint32_t send, uint32_t object)
{
    const WeftTask *task = &host->graph->tasks[send];
    mail_to(host, host->execution->plan->hosts[is_answer(kind) ? task->rank : task->peer], kind,
            send, object);
}

/* Hosts share no state, even in one node, so the host of another nic has to be told. */
static void mail_data(WeftTaskHost *host, uint32_t send, uint32_t object)
{
    const WeftTaskPlan *plan = host->execution->plan;
    const WeftTask *task = &host->graph->tasks[send];
    uint32_t nic = plan->hosts[task->rank] == plan->hosts[task->peer] ? 0 : task->nic;
    uint32_t source = weft_rank_host(plan, task->rank, nic);
    if (source != host->number)
        mail_to(host, source, WEFT_MAIL_RELAY, send, object);
    else
        mail_to(host, weft_rank_host(plan, task->peer, nic),
                is_eager(host, send) ? WEFT_MAIL_EAGER : WEFT_MAIL_DATA, send, object);
}

static void match(WeftTaskHost *host, uint32_t send, uint32_t receive)
{
    if (send == WEFT_NONE || receive == WEFT_NONE)
        return;
    if (is_eager(host, send))
        weft_task_finish(host, receive);
    else
        mail(host, WEFT_MAIL_CLEAR, send, receive);
}

void weft_protocol_begin(WeftTaskHost *host, uint32_t index)
{
    const WeftTask *task = &host->graph->tasks[index];
    if (task->kind == WEFT_TASK_RECEIVE) {
        match(host, weft_matcher_match(&host->matcher, index), index);
    } else if (task->kind == WEFT_TASK_FLOW) {
        /* An endless flow never arrives, so it counts as it begins. */
        host->counts->messages += task->bytes == WEFT_ENDLESS;
        mail(host, WEFT_MAIL_FLOW, index, 0);
    } else if (is_eager(host, index)) {
        mail_data(host, index, host->execution->sent[task->channel]++);
        if (!task->is_unsolicited)
            weft_task_finish(host, index);
    } else {
        mail(host, WEFT_MAIL_REQUEST, index, host->execution->sent[task->channel]++);
    }
}

/* WEFT_NONE if it has not come. */
static uint32_t take_early(WeftTaskHost *host, uint32_t channel, uint32_t place)
{
    void *send = NULL;
    if (host->early_sends)
        g_hash_table_steal_extended(host->early_sends, weft_pair_key(channel, place), NULL, &send);
    return send ? GPOINTER_TO_UINT(send) - 1 : WEFT_NONE;
}

/* Sends are matched in the order of their beginning, however the network reorders them. */
static void present_in_order(WeftTaskHost *host, uint32_t send, uint32_t place)
{
    uint32_t channel = host->graph->tasks[send].channel;
    uint32_t *presented = &host->execution->presented[channel];
    if (place != *presented) {
        g_hash_table_insert(weft_table(&host->early_sends, NULL), weft_pair_key(channel, place),
                            GUINT_TO_POINTER(send + 1));
        return;
    }
    for (; send != WEFT_NONE; send = take_early(host, channel, ++*presented))
        match(host, send, weft_matcher_match(&host->matcher, send));
}

static void count_message(WeftTaskHost *host, const WeftMessage *message)
{
    host->end_ps = host->now_ps;
    host->counts->messages++;
    host->counts->bytes += host->graph->tasks[message->envelope.subject].bytes;
    if (weft_source_endpoint(message) != weft_destination_endpoint(message))
        weft_tally_add(&host->counts->flow_times, host->now_ps - message->created_ps);
}

static void take_data(WeftTaskHost *host, uint32_t send, uint32_t object)
{
    if (host->number != host->execution->plan->hosts[host->graph->tasks[send].peer]) {
        mail(host, WEFT_MAIL_LANDED, send, object);
    } else if (is_eager(host, send)) {
        if (host->graph->tasks[send].is_unsolicited)
            mail(host, WEFT_MAIL_DONE, send, 0);
        present_in_order(host, send, object);
    } else {
        mail(host, WEFT_MAIL_DONE, send, 0);
        weft_task_finish(host, object);
    }
}

void weft_protocol_receive(WeftTaskHost *host, const WeftMessage *message)
{
    uint32_t send = message->envelope.subject, object = message->envelope.object;
    switch (message->envelope.kind) {
    case WEFT_MAIL_EAGER:
    case WEFT_MAIL_DATA:
        count_message(host, message);
        take_data(host, send, object);
        break;
    case WEFT_MAIL_LANDED:
        take_data(host, send, object);
        break;
    case WEFT_MAIL_REQUEST:
        present_in_order(host, send, object);
        break;
    case WEFT_MAIL_CLEAR:
    case WEFT_MAIL_RELAY:
        mail_data(host, send, object);
        break;
    case WEFT_MAIL_FLOW:
        count_message(host, message);
        mail(host, WEFT_MAIL_DONE, send, 0);
        weft_task_affect(host, send, WEFT_ARRIVAL_ACTIVATES);
        break;
    default:
        weft_task_finish(host, send);
    }
}
