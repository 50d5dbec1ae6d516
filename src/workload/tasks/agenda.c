#include "workload/tasks/agenda.h"

void weft_agenda_grow(WeftAgenda *agenda)
{
    agenda->capacity = MAX(2 * agenda->capacity, 2);
    agenda->items = g_renew(WeftAgendaItem, agenda->items, agenda->capacity);
}

void weft_agenda_clear(WeftAgenda *agenda)
{
    for (uint32_t i = 0; i < agenda->count; i++)
        g_free(agenda->items[i].parcel);
    g_free(agenda->items);
}
