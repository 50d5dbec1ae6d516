#include "results/window.h"

WeftTime weft_traffic_end_ps(const WeftTransportCounts *counts)
{
    /* What follows the last message is then only signals. */
    if (counts->messages == counts->begun_messages)
        return counts->last_delivery_ps;
    /* Pieces of messages that will never be whole still take their time on the links. */
    WeftTime end_ps = MAX(counts->last_delivery_ps, counts->last_payload_ps);
    return MAX(end_ps, counts->last_loss_ps);
}

void weft_window_free(WeftWindow *window)
{
    g_aligned_free(window->links);
    g_aligned_free(window->queues);
    g_free(window);
}
