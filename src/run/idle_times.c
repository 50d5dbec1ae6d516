#include "run/idle_times.h"

#include "scenario/idle_route.h"

#include <math.h>

enum {
    /* Of each kind of message. Further sizes are interpolated. */
    MOST_EXACT_SIZES = 8,
    /* Routes of like links are of one kind if their delays lie within one such step. */
    DELAY_STEPS_A_DOUBLING = 4,
    /* In a row, since one cut may happen to meet a staircase on its chord. */
    STRAIGHT_CUTS = 2,
};

static const double tolerance = 0.001;

/* Messages of one kind and size take the same time, but for the delay of their cables. */
typedef struct {
    uint64_t links;
    uint32_t delay_step, piece_bytes, traffic_class, kind;
} Kind;

typedef struct {
    Kind kind;
    WeftMessageNote sample;
    WeftTime delay_ps; /* of the sample's route */
    GHashTable *times; /* by size */
} Curve;

struct WeftIdleTimes {
    WeftAlone *alone;
    GHashTable *curves;
};

static guint hash_kind(const void *key)
{
    const Kind *kind = key;
    return (guint)kind->links + kind->delay_step + kind->piece_bytes;
}

static gboolean are_same_kind(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Kind)) == 0;
}

static void free_curve(void *curve)
{
    g_hash_table_unref(((Curve *)curve)->times);
    g_free(curve);
}

WeftIdleTimes *weft_idle_times_new(const WeftTestbed *testbed, double load, GError **error)
{
    WeftAlone *alone = weft_alone_new(testbed, load, error);
    if (!alone)
        return NULL;
    WeftIdleTimes *times = g_new(WeftIdleTimes, 1);
    *times =
        (WeftIdleTimes){ alone, g_hash_table_new_full(hash_kind, are_same_kind, free_curve, NULL) };
    return times;
}

void weft_idle_times_free(WeftIdleTimes *times)
{
    weft_alone_free(times->alone);
    g_hash_table_unref(times->curves);
    g_free(times);
}

static double simulated_ps(WeftIdleTimes *times, Curve *curve, uint64_t bytes)
{
    double *time_ps = g_hash_table_lookup(curve->times, GSIZE_TO_POINTER(bytes));
    if (!time_ps) {
        curve->sample.bytes = bytes;
        time_ps = g_new(double, 1);
        *time_ps = weft_alone_time_ps(times->alone, &curve->sample);
        g_hash_table_insert(curve->times, GSIZE_TO_POINTER(bytes), time_ps);
    }
    return *time_ps;
}

static double on_chord_ps(WeftIdleTimes *times, Curve *curve, uint64_t low, uint64_t high,
                          uint64_t bytes)
{
    double low_ps = simulated_ps(times, curve, low), high_ps = simulated_ps(times, curve, high);
    return low_ps + (high_ps - low_ps) * (double)(bytes - low) / (double)MAX(high - low, 1);
}

/* Narrows a doubling of size until the curve is straight, and so closes in on any step in it. Its
 * cuts are off centre, where a step for each packet could not hide. */
static double interpolated_ps(WeftIdleTimes *times, Curve *curve, const WeftSizes *sizes,
                              uint64_t bytes)
{
    uint64_t top = bytes > 1 ? UINT64_C(1) << g_bit_storage(bytes - 1) : 1;
    uint64_t low = MAX(top / 2 + 1, MIN(sizes->smallest_bytes, bytes));
    uint64_t high = MIN(top, MAX(sizes->largest_bytes, bytes));
    for (int straight = 0; straight < STRAIGHT_CUTS && high - low > 1;) {
        uint64_t cut = low + MAX((uint64_t)(0.382 * (double)(high - low)), 1);
        double cut_ps = simulated_ps(times, curve, cut);
        bool is_bent =
            fabs(on_chord_ps(times, curve, low, high, cut) - cut_ps) > tolerance * cut_ps;
        straight = is_bent ? 0 : straight + 1;
        *(bytes <= cut ? &high : &low) = cut;
    }
    return on_chord_ps(times, curve, low, high, bytes);
}

static Curve *curve_of(WeftIdleTimes *times, const WeftMessageNote *message, WeftIdleRoute route)
{
    Kind kind = { route.links,
                  (uint32_t)(DELAY_STEPS_A_DOUBLING * log2((double)route.delay_ps + 1)),
                  message->piece_bytes, message->traffic_class, message->kind };
    Curve *curve = g_hash_table_lookup(times->curves, &kind);
    if (!curve) {
        curve = g_new(Curve, 1);
        *curve = (Curve){ kind, *message, route.delay_ps,
                          g_hash_table_new_full(NULL, NULL, NULL, g_free) };
        g_hash_table_add(times->curves, curve);
    }
    return curve;
}

double weft_idle_time_ps(WeftIdleTimes *times, const WeftMessageNote *message)
{
    if (message->is_to_group)
        return NAN;
    const WeftTestbed *testbed = weft_alone_testbed(times->alone);
    WeftIdleRoute route = weft_idle_route(testbed, message->source, message->destination);
    Curve *curve = curve_of(times, message, route);
    bool is_exact = g_hash_table_size(curve->times) < MOST_EXACT_SIZES ||
                    g_hash_table_contains(curve->times, GSIZE_TO_POINTER(message->bytes));
    const WeftSizes *sizes =
        &weft_testbed_mix(testbed).classes[message->traffic_class].traffic.sizes;
    return (is_exact ? simulated_ps(times, curve, message->bytes)
                     : interpolated_ps(times, curve, sizes, message->bytes)) +
           (double)(route.delay_ps - curve->delay_ps);
}
