#include "workload/tasks/matcher.h"

typedef struct {
    uint32_t rank, source, communicator, form;
    uint64_t tag;
} Key;

/* The receives that have one key, or else the messages that such a receive would take. It exists
 * only while it holds any. */
typedef struct {
    Key key;
    bool holds_receives;
    GQueue entries;
} Queue;

typedef struct {
    GList link;
    uint64_t order;
    uint32_t task;
} Posted;

/* It stands in a queue for each form of receive. */
typedef struct {
    GList link, form_links[WEFT_FORM_COUNT];
    Queue *queues[WEFT_FORM_COUNT];
    uint32_t task;
} Unexpected;

static guint hash_key(const void *pointer)
{
    const Key *key = pointer;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (key->tag * odd + ((uint64_t)key->rank << 32 | key->source)) * odd;
    return (guint)((mixed + key->communicator) * odd >> 32);
}

static gboolean are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

static Queue *find(WeftMatcher *matcher, const Key *key)
{
    if (!matcher->queues)
        matcher->queues = g_hash_table_new_full(hash_key, are_equal, g_free, NULL);
    return g_hash_table_lookup(matcher->queues, key);
}

static Queue *open_queue(WeftMatcher *matcher, Key key, bool holds_receives)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){ key, holds_receives, G_QUEUE_INIT };
    g_hash_table_add(matcher->queues, queue);
    return queue;
}

static void leave(WeftMatcher *matcher, Queue *queue, GList *link)
{
    g_queue_unlink(&queue->entries, link);
    if (!queue->entries.head)
        g_hash_table_remove(matcher->queues, queue);
}

static uint32_t take_unexpected(WeftMatcher *matcher, Unexpected *message)
{
    g_queue_unlink(&matcher->unexpected, &message->link);
    for (uint32_t form = 0; form < WEFT_FORM_COUNT; form++)
        if (message->queues[form])
            leave(matcher, message->queues[form], &message->form_links[form]);
    uint32_t task = message->task;
    g_free(message);
    return task;
}

static uint32_t post_in_queues(WeftMatcher *matcher, uint32_t receive)
{
    const WeftTask *task = &matcher->tasks[receive];
    Key key = { task->rank, task->peer, task->communicator, weft_wildcard_form(task), task->tag };
    Queue *queue = find(matcher, &key);
    if (queue && !queue->holds_receives)
        return take_unexpected(matcher, queue->entries.head->data);
    Posted *posted = g_new(Posted, 1);
    *posted = (Posted){ { .data = posted }, matcher->posted_count++, receive };
    g_queue_push_tail_link(&(queue ? queue : open_queue(matcher, key, true))->entries,
                           &posted->link);
    return WEFT_NONE;
}

static Key key_of_send(const WeftTask *send, uint32_t form)
{
    return (Key){ send->peer, form & WEFT_FORM_ANY_SOURCE ? WEFT_ANY_SOURCE : send->rank,
                  send->communicator, form, form & WEFT_FORM_ANY_TAG ? WEFT_ANY_TAG : send->tag };
}

static void keep_unexpected(WeftMatcher *matcher, uint32_t send, Queue *const *queues)
{
    Unexpected *message = g_new(Unexpected, 1);
    *message = (Unexpected){ .link.data = message, .task = send };
    g_queue_push_tail_link(&matcher->unexpected, &message->link);
    for (uint32_t form = 0; form < WEFT_FORM_COUNT; form++) {
        if (!(matcher->forms >> form & 1))
            continue;
        message->queues[form] =
            queues[form] ? queues[form]
                         : open_queue(matcher, key_of_send(&matcher->tasks[send], form), false);
        message->form_links[form].data = message;
        g_queue_push_tail_link(&message->queues[form]->entries, &message->form_links[form]);
    }
}

static uint32_t present_in_queues(WeftMatcher *matcher, uint32_t send)
{
    Queue *queues[WEFT_FORM_COUNT] = { 0 }, *of_oldest = NULL;
    Posted *oldest = NULL;
    for (uint32_t form = 0; form < WEFT_FORM_COUNT; form++) {
        if (!(matcher->forms >> form & 1))
            continue;
        Key key = key_of_send(&matcher->tasks[send], form);
        Queue *queue = queues[form] = find(matcher, &key);
        Posted *first = queue && queue->holds_receives ? queue->entries.head->data : NULL;
        if (first && (!oldest || first->order < oldest->order)) {
            oldest = first;
            of_oldest = queue;
        }
    }
    if (!oldest) {
        keep_unexpected(matcher, send, queues);
        return WEFT_NONE;
    }
    uint32_t receive = oldest->task;
    leave(matcher, of_oldest, &oldest->link);
    g_free(oldest);
    return receive;
}

static uint32_t match_in_queues(WeftMatcher *matcher, uint32_t task)
{
    uint32_t found = matcher->tasks[task].kind == WEFT_TASK_RECEIVE
                         ? post_in_queues(matcher, task)
                         : present_in_queues(matcher, task);
    matcher->queued_count += found == WEFT_NONE ? 1 : -1u;
    return found;
}

static bool takes(const WeftTask *receive, const WeftTask *send)
{
    return receive->kind == WEFT_TASK_RECEIVE && send->kind == WEFT_TASK_SEND &&
           receive->rank == send->peer && receive->communicator == send->communicator &&
           (receive->peer == send->rank || receive->peer == WEFT_ANY_SOURCE) &&
           (receive->tag == send->tag || receive->tag == WEFT_ANY_TAG);
}

static uint32_t take_listed(WeftMatcher *matcher, uint32_t place)
{
    uint32_t task = matcher->listed[place];
    for (matcher->listed_count--; place < matcher->listed_count; place++)
        matcher->listed[place] = matcher->listed[place + 1];
    return task;
}

uint32_t weft_matcher_match(WeftMatcher *matcher, uint32_t task)
{
    const WeftTask *own = &matcher->tasks[task];
    for (uint32_t i = 0; i < matcher->listed_count; i++) {
        const WeftTask *other = &matcher->tasks[matcher->listed[i]];
        if (takes(own, other) || takes(other, own))
            return take_listed(matcher, i);
    }
    if (matcher->queued_count == 0 && matcher->listed_count < WEFT_MOST_LISTED) {
        matcher->listed[matcher->listed_count++] = task;
        return WEFT_NONE;
    }
    while (matcher->listed_count > 0)
        match_in_queues(matcher, take_listed(matcher, 0));
    return match_in_queues(matcher, task);
}

void weft_matcher_list_unexpected(const WeftMatcher *matcher, GArray *sends)
{
    for (uint32_t i = 0; i < matcher->listed_count; i++)
        if (matcher->tasks[matcher->listed[i]].kind == WEFT_TASK_SEND)
            g_array_append_val(sends, matcher->listed[i]);
    for (const GList *link = matcher->unexpected.head; link; link = link->next)
        g_array_append_val(sends, ((const Unexpected *)link->data)->task);
}

static void free_posted(void *key, void *value G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    Queue *queue = key;
    while (queue->entries.head)
        g_free(g_queue_pop_head_link(&queue->entries)->data);
}

void weft_matcher_clear(WeftMatcher *matcher)
{
    while (matcher->unexpected.head)
        take_unexpected(matcher, matcher->unexpected.head->data);
    if (matcher->queues)
        g_hash_table_foreach(matcher->queues, free_posted, NULL);
    g_clear_pointer(&matcher->queues, g_hash_table_unref);
}
