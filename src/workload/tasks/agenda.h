/* What one host has yet to do, in order of time. It is a binary heap. */
#pragma once

#include "base/units.h"

#include <glib.h>

/* At one instant they come in this order, so that all that becomes ready then is known before any
 * of it begins. */
typedef enum {
    WEFT_AGENDA_FINISH,  /* of a computation */
    WEFT_AGENDA_ARRIVAL, /* of a message that has not used the network */
    WEFT_AGENDA_RESUME,  /* a computation gets its cpu */
    WEFT_AGENDA_BEGIN,
} WeftAgendaKind;

typedef struct {
    WeftTime time_ps;
    WeftAgendaKind kind;
    uint32_t number; /* a task, or the order of an arrival */
    void *parcel;    /* of an arrival; the agenda frees those that it still holds */
} WeftAgendaItem;

/* Empty when zeroed. */
typedef struct {
    WeftAgendaItem *items;
    uint32_t count, capacity;
} WeftAgenda;

void weft_agenda_add(WeftAgenda *agenda, WeftAgendaItem item);
WeftAgendaItem weft_agenda_take(WeftAgenda *agenda);
void weft_agenda_clear(WeftAgenda *agenda);

static inline WeftTime weft_agenda_next_ps(const WeftAgenda *agenda)
{
    return agenda->count ? agenda->items[0].time_ps : WEFT_NEVER;
}
