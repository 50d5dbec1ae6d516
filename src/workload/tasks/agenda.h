/* What one host has yet to do, in order of time. It is a binary heap. */
#pragma once

#include "base/units.h"

#include <glib.h>

/* At one instant they come in this order, so that all that becomes ready then is known before any
 * of it begins. */
typedef enum {
    WEFT_AGENDA_FINISH,  /* of a computation or a kernel */
    WEFT_AGENDA_ARRIVAL, /* of a message that has not used the network */
    WEFT_AGENDA_POST,    /* of a message that was planned ahead */
    WEFT_AGENDA_RESUME,  /* a computation gets its cpu */
    WEFT_AGENDA_BEGIN,
} WeftAgendaKind;

typedef struct {
    WeftTime time_ps;
    WeftAgendaKind kind;
    uint32_t number; /* a task, or the order of a message */
    void *parcel;    /* of a message; the agenda frees those that it still holds */
} WeftAgendaItem;

/* Empty when zeroed. */
typedef struct {
    WeftAgendaItem *items;
    uint32_t count, capacity;
} WeftAgenda;

void weft_agenda_grow(WeftAgenda *agenda);
void weft_agenda_clear(WeftAgenda *agenda);

static inline bool weft_agenda_is_before(const WeftAgendaItem *a, const WeftAgendaItem *b)
{
    if (a->time_ps != b->time_ps)
        return a->time_ps < b->time_ps;
    return a->kind != b->kind ? a->kind < b->kind : a->number < b->number;
}

/* These two are inline, so that an item stays in registers. */
static inline void weft_agenda_add(WeftAgenda *agenda, WeftAgendaItem item)
{
    if (agenda->count == agenda->capacity)
        weft_agenda_grow(agenda);
    uint32_t at = agenda->count++;
    for (; at > 0 && weft_agenda_is_before(&item, &agenda->items[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->items[at] = agenda->items[(at - 1) / 2];
    agenda->items[at] = item;
}

static inline WeftAgendaItem weft_agenda_take(WeftAgenda *agenda)
{
    WeftAgendaItem *items = agenda->items, first = items[0], last = items[--agenda->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < agenda->count; at = child, child = 2 * at + 1) {
        child +=
            child + 1 < agenda->count && weft_agenda_is_before(&items[child + 1], &items[child]);
        if (!weft_agenda_is_before(&items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

static inline WeftTime weft_agenda_next_ps(const WeftAgenda *agenda)
{
    return agenda->count ? agenda->items[0].time_ps : WEFT_NEVER;
}
