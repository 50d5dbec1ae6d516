#include "backend/message_log.h"

/* The pieces of one message have these in common. */
typedef struct {
    uint32_t source, serial, instance, subject, object;
} Name;

typedef struct {
    Name name;
    WeftMessageNote note;
} Assembly;

/* Only its own partition touches it. */
typedef struct {
    GArray *notes;
    GHashTable *assemblies;
    bool is_whole; /* the message of the piece that is being delivered */
} Host;

struct WeftMessageLog {
    WeftMessageSource inner;
    uint32_t traffic_class, host_count;
    Host hosts[];
};

static void add(Host *host, const WeftMessageNote *note)
{
    if (!host->notes)
        host->notes = g_array_new(false, false, sizeof *note);
    g_array_append_vals(host->notes, note, 1);
}

static WeftMessageNote note_of(const WeftMessageLog *log, const WeftMessage *message,
                               WeftTime end_ps)
{
    return (WeftMessageNote){ message->created_ps,
                              end_ps,
                              message->bytes,
                              weft_source_endpoint(message),
                              weft_destination_endpoint(message),
                              .traffic_class = (uint8_t)log->traffic_class,
                              .kind = message->envelope.kind,
                              .is_to_group = message->addressing != WEFT_TO_HOST };
}

bool weft_message_log_has_departures(const WeftMessageLog *log)
{
    return !log->inner.has_envelopes && log->inner.more_receivers == 0;
}

static bool next(void *context, uint32_t host, WeftMessage *message)
{
    WeftMessageLog *log = context;
    if (!log->inner.next(log->inner.context, host, message))
        return false;
    if (weft_message_log_has_departures(log)) {
        WeftMessageNote note = note_of(log, message, WEFT_NEVER);
        add(&log->hosts[host], &note);
    }
    return true;
}

static bool completes(void *context, const WeftMessage *piece)
{
    WeftMessageLog *log = context;
    return log->hosts[piece->destination].is_whole =
               log->inner.completes ? log->inner.completes(log->inner.context, piece)
                                    : !piece->envelope.continues;
}

static guint hash_name(const void *key)
{
    const Name *name = key;
    return ((name->source * 8191 + name->serial) * 8191 + name->subject) * 8191 + name->object;
}

static gboolean are_same_name(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Name)) == 0;
}

static Name name_of(const WeftMessage *piece)
{
    WeftEnvelope envelope = piece->envelope;
    /* The last serial is for a series whose pieces may come from any host. */
    return (Name){ envelope.serial == WEFT_SERIAL_COUNT - 1 ? 0 : piece->source, envelope.serial,
                   envelope.instance, envelope.subject, envelope.object };
}

/* Pieces may overtake each other, and none knows the length of the whole. */
static void assemble(Host *host, Name name, WeftMessageNote piece)
{
    if (!host->assemblies)
        host->assemblies = g_hash_table_new_full(hash_name, are_same_name, g_free, NULL);
    Assembly *assembly = g_hash_table_lookup(host->assemblies, &name);
    if (!assembly) {
        assembly = g_new(Assembly, 1);
        *assembly = (Assembly){ name, { .start_ps = WEFT_NEVER } };
        g_hash_table_add(host->assemblies, assembly);
    }
    piece.piece_bytes = (uint32_t)MIN(MAX(piece.bytes, assembly->note.piece_bytes), UINT32_MAX);
    piece.start_ps = MIN(piece.start_ps, assembly->note.start_ps);
    piece.bytes += assembly->note.bytes;
    assembly->note = piece;
    if (host->is_whole) {
        add(host, &piece);
        g_hash_table_remove(host->assemblies, &name);
    }
}

static void note_arrival(WeftMessageLog *log, const WeftMessage *piece, WeftTime now_ps)
{
    WeftEnvelope envelope = piece->envelope;
    if (envelope.is_empty || envelope.is_endless || piece->bytes == 0 ||
        piece->addressing == WEFT_IN_PHASES)
        return;
    Host *host = &log->hosts[piece->destination];
    WeftMessageNote note = note_of(log, piece, now_ps);
    Name name = name_of(piece);
    /* A node's links cut a pattern's messages, keep the pieces in order, and do not mark the last.
     */
    bool ends_series = !log->inner.has_envelopes && host->assemblies &&
                       g_hash_table_contains(host->assemblies, &name);
    if (envelope.continues || envelope.more_pieces > 0 || ends_series)
        assemble(host, name, note);
    else
        add(host, &note);
}

static bool delivered(void *context, const WeftMessage *piece, WeftTime now_ps)
{
    WeftMessageLog *log = context;
    note_arrival(log, piece, now_ps);
    return log->inner.delivered && log->inner.delivered(log->inner.context, piece, now_ps);
}

static const WeftMessageSource *inner_of(const WeftMessageLog *log)
{
    return &log->inner;
}

static void catch_up(void *log, uint32_t partition, WeftTime now_ps, uint32_t host)
{
    inner_of(log)->catch_up(inner_of(log)->context, partition, now_ps, host);
}

static WeftTime wake_ps(void *log, uint32_t host)
{
    return inner_of(log)->wake_ps(inner_of(log)->context, host);
}

static bool next_in_node(void *log, uint32_t host, WeftMessage *message)
{
    return inner_of(log)->next_in_node(inner_of(log)->context, host, message);
}

static void sent(void *log, const WeftMessage *message)
{
    inner_of(log)->sent(inner_of(log)->context, message);
}

WeftMessageLog *weft_message_log_new(WeftMessageSource *source, uint32_t traffic_class,
                                     uint32_t host_count)
{
    WeftMessageLog *log = g_malloc0(sizeof *log + host_count * sizeof *log->hosts);
    *log = (WeftMessageLog){ *source, traffic_class, host_count };
    source->context = log;
    source->next = next;
    source->completes = completes;
    source->delivered = delivered;
    source->catch_up = source->catch_up ? catch_up : NULL;
    source->wake_ps = source->wake_ps ? wake_ps : NULL;
    source->next_in_node = source->next_in_node ? next_in_node : NULL;
    source->sent = source->sent ? sent : NULL;
    source->foresee = NULL;
    source->foresee_visits = NULL;
    return log;
}

void weft_message_log_free(WeftMessageLog *log)
{
    for (Host *host = log->hosts; host < log->hosts + log->host_count; host++) {
        g_clear_pointer(&host->notes, g_array_unref);
        g_clear_pointer(&host->assemblies, g_hash_table_unref);
    }
    g_free(log);
}

void weft_message_log_take(WeftMessageLog *log, WeftTime now_ps, GArray *notes)
{
    for (Host *host = log->hosts; host < log->hosts + log->host_count; host++) {
        if (!host->notes)
            continue;
        guint kept = 0;
        for (guint i = 0; i < host->notes->len; i++) {
            WeftMessageNote note = g_array_index(host->notes, WeftMessageNote, i);
            if (note.start_ps < now_ps)
                g_array_append_val(notes, note);
            else
                g_array_index(host->notes, WeftMessageNote, kept++) = note;
        }
        g_array_set_size(host->notes, kept);
    }
}
