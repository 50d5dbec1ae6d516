#include "workload/tasks/agenda.h"

static bool is_before(const WeftAgendaItem *a, const WeftAgendaItem *b)
{
    if (a->time_ps != b->time_ps)
        return a->time_ps < b->time_ps;
    return a->kind != b->kind ? a->kind < b->kind : a->number < b->number;
}

void weft_agenda_add(WeftAgenda *agenda, WeftAgendaItem item)
{
    if (agenda->count == agenda->capacity) {
        agenda->capacity = MAX(2 * agenda->capacity, 2);
        agenda->items = g_renew(WeftAgendaItem, agenda->items, agenda->capacity);
    }
    uint32_t at = agenda->count++;
    for (; at > 0 && is_before(&item, &agenda->items[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->items[at] = agenda->items[(at - 1) / 2];
    agenda->items[at] = item;
}

WeftAgendaItem weft_agenda_take(WeftAgenda *agenda)
{
    WeftAgendaItem *items = agenda->items, first = items[0], last = items[--agenda->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < agenda->count; at = child, child = 2 * at + 1) {
        child += child + 1 < agenda->count && is_before(&items[child + 1], &items[child]);
        if (!is_before(&items[child], &last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

void weft_agenda_clear(WeftAgenda *agenda)
{
    for (uint32_t i = 0; i < agenda->count; i++)
        g_free(agenda->items[i].parcel);
    g_free(agenda->items);
}
