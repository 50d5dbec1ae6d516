#include "run/alone.h"

#include "base/random.h"
#include "run/fidelity.h"
#include "scenario/estimates.h"
#include "scenario/testbed.h"
#include "workload/tasks/state.h"

#define FIRST_STEP_PS (1000 * WEFT_PS_PER_NS)

/* The source of one class. */
typedef struct {
    WeftMessage unsent; /* no bytes once it has all been fetched */
    uint64_t piece_bytes, missing_bytes;
    WeftTime end_ps;
} Errand;

struct WeftAlone {
    WeftTestbed *mended; /* or NULL */
    WeftWorkload workload;
    const WeftBackend *backend;
    void *simulation;
    WeftTime now_ps;
    WeftMessageSource sources[WEFT_MAX_CLASSES];
    Errand errands[WEFT_MAX_CLASSES];
};

static bool next(void *context, uint32_t host, WeftMessage *message)
{
    Errand *errand = context;
    if (host != errand->unsent.source || errand->unsent.bytes == 0)
        return false;
    *message = errand->unsent;
    message->bytes = MIN(message->bytes, errand->piece_bytes);
    errand->unsent.bytes -= message->bytes;
    errand->unsent.salt = weft_random_vary(message->salt + 1, 0);
    message->envelope.continues = errand->unsent.bytes > 0;
    return true;
}

static bool delivered(void *context, const WeftMessage *piece, WeftTime now_ps)
{
    Errand *errand = context;
    if (piece->destination == errand->unsent.destination &&
        piece->created_ps == errand->unsent.created_ps) {
        errand->missing_bytes -= piece->bytes;
        errand->end_ps = now_ps;
    }
    return false;
}

/* An adapter stops asking a source that has nothing, unless that keeps time. */
static void catch_up(void *context G_GNUC_UNUSED, uint32_t partition G_GNUC_UNUSED,
                     WeftTime now_ps G_GNUC_UNUSED, uint32_t host G_GNUC_UNUSED)
{
}

static bool mend(WeftAlone *alone, const WeftTestbed *testbed, GError **error)
{
    static const char *const fault_keys[] = { "faults.links", "faults.switches",
                                              "faults.degraded" };
    const WeftSettings *own = weft_testbed_settings(testbed);
    bool changes = weft_fault_span(testbed, 0).first_ps != WEFT_NEVER;
    if (!changes && weft_settings_real(own, "link.error_rate") == 0)
        return true;
    g_autoptr(WeftSettings) settings = weft_settings_copy(own);
    weft_settings_set_steps(settings, (WeftSteps){ 0 });
    weft_settings_set(settings, "link.error_rate", "0", NULL);
    for (size_t i = 0; changes && i < G_N_ELEMENTS(fault_keys); i++)
        weft_settings_set(settings, fault_keys[i], "0", NULL);
    alone->mended =
        weft_testbed_for_seed(weft_testbed_routed(testbed).outer, settings, 0, NULL, error);
    return alone->mended != NULL;
}

static void pass(WeftAlone *alone, WeftTime length_ps)
{
    WeftTime until_ps = MIN(alone->now_ps + length_ps, WEFT_END_OF_TIME);
    alone->backend->run(alone->simulation, alone->now_ps, until_ps);
    alone->now_ps = until_ps;
}

static bool is_moving(const WeftAlone *alone)
{
    return alone->backend->next_event_ps(alone->simulation) < WEFT_END_OF_TIME &&
           alone->now_ps < WEFT_END_OF_TIME;
}

WeftAlone *weft_alone_new(const WeftTestbed *testbed, double load, GError **error)
{
    g_autofree WeftAlone *alone = g_new0(WeftAlone, 1);
    if (!mend(alone, testbed, error))
        return NULL;
    testbed = alone->mended ? alone->mended : testbed;
    WeftTrafficMix mix = weft_testbed_mix(testbed);
    for (uint32_t i = 0; i < mix.class_count; i++)
        alone->sources[i] = (WeftMessageSource){ .next = next,
                                                 .delivered = delivered,
                                                 .catch_up = catch_up,
                                                 .context = &alone->errands[i],
                                                 .has_envelopes = mix.classes[i].tasks != NULL };
    alone->workload = (WeftWorkload){ testbed, load, .substitutes = alone->sources };
    alone->backend = weft_backend_for(testbed);
    uint32_t threads = 1;
    alone->simulation = alone->backend->start(&alone->workload, NULL, &threads);
    while (alone->backend->is_starting(alone->simulation) && is_moving(alone))
        pass(alone, alone->now_ps + FIRST_STEP_PS);
    return g_steal_pointer(&alone);
}

void weft_alone_free(WeftAlone *alone)
{
    alone->backend->free(alone->simulation);
    weft_testbed_free(alone->mended);
    g_free(alone);
}

const WeftTestbed *weft_alone_testbed(const WeftAlone *alone)
{
    return alone->workload.testbed;
}

/* Where routes are drawn, it takes those of its host's first message. */
static WeftMessage message_like(const WeftAlone *alone, const WeftMessageNote *like)
{
    const WeftTrafficClass *class =
        &weft_testbed_mix(alone->workload.testbed).classes[like->traffic_class];
    uint32_t host = weft_endpoint_host(like->source);
    return (WeftMessage){
        .created_ps = alone->now_ps,
        .bytes = like->bytes,
        .source = host,
        .destination = weft_endpoint_host(like->destination),
        .source_slot = weft_endpoint_slot(like->source),
        .destination_slot = weft_endpoint_slot(like->destination),
        .salt = weft_draw(class->traffic.seed, host, WEFT_DRAW_MESSAGE, 0).words[0],
        .envelope = { .kind = like->kind & 15u,
                      .more_pieces = like->piece_bytes
                                         ? (uint32_t)((like->bytes - 1) / like->piece_bytes)
                                         : 0 },
        .is_registered =
            class->tasks && (class->tasks->nccl_sends || like->kind == WEFT_MAIL_KERNEL),
    };
}

double weft_alone_time_ps(WeftAlone *alone, const WeftMessageNote *like)
{
    Errand *errand = &alone->errands[like->traffic_class];
    WeftTime start_ps = alone->now_ps;
    *errand =
        (Errand){ message_like(alone, like), like->piece_bytes ? like->piece_bytes : UINT64_MAX,
                  .missing_bytes = like->bytes };
    alone->backend->wake_hosts(alone->simulation, start_ps);
    while (errand->missing_bytes > 0 && is_moving(alone))
        pass(alone, alone->now_ps - start_ps + FIRST_STEP_PS);
    /* For acknowledgements and credit to come back, and the sender's gap to end. */
    pass(alone, 2 * (alone->now_ps - start_ps));
    return errand->missing_bytes == 0 ? (double)(errand->end_ps - start_ps) : (double)NAN;
}
