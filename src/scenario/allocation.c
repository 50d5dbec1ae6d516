#include "scenario/allocation.h"

#include "scenario/private.h"

typedef enum {
    NAMES_ITS_HOSTS,
    PLACED_AMONG_ITS_OWN,
    PLACED_ANYWHERE,
    UNPLACED_JOB,
    UNPLACED_AND_ENDLESS,
    TURN_COUNT,
} Turn;

/* For each host. */
typedef struct {
    bool *is_taken;  /* by a class that named it, or was placed on it */
    bool *is_placed; /* the second of those */
    bool *is_busy;   /* that too, or it has a job of any kind */
} Marks;

static Turn turn_of(const WeftTestbed *testbed, uint32_t index)
{
    const WeftTrafficClass *class = &testbed->classes[index];
    bool has_own =
        class->name && weft_settings_class_sets(testbed->settings, index, "traffic.hosts");
    if (weft_placement_is_listed(class->settings))
        return NAMES_ITS_HOSTS;
    if (weft_asks_for_placement(class->settings))
        return has_own ? PLACED_AMONG_ITS_OWN : PLACED_ANYWHERE;
    if (has_own)
        return NAMES_ITS_HOSTS;
    return weft_traffic_ends(class->settings) ? UNPLACED_JOB : UNPLACED_AND_ENDLESS;
}

static void mark_hosts(const Marks *marks, const WeftTrafficClass *class, Turn turn)
{
    const WeftTraffic *traffic = &class->traffic;
    bool is_placed = traffic->placement.hosts != NULL;
    /* A class that asks for all the hosts by name means to share them. */
    bool is_named =
        turn == NAMES_ITS_HOSTS &&
        g_ascii_strcasecmp(weft_settings_text(class->settings, "traffic.hosts"), "all") != 0;
    const uint32_t *hosts = traffic->demand.members;
    for (uint32_t i = 0; i < traffic->demand.member_count; i++) {
        marks->is_taken[hosts[i]] |= is_placed || is_named;
        marks->is_placed[hosts[i]] |= is_placed;
        marks->is_busy[hosts[i]] |= is_placed || weft_class_is_job(class);
    }
}

bool weft_allocate_hosts(WeftTestbed *testbed, WeftClassMaker *make, GError **error)
{
    const WeftFabric *fabric = testbed->damage->whole;
    size_t count = fabric->host_count;
    g_autofree bool *flags = g_new0(bool, 3 * count + 1);
    Marks marks = { flags, flags + count, flags + 2 * count };
    const bool *withheld[TURN_COUNT] = {
        [UNPLACED_JOB] = marks.is_placed, [UNPLACED_AND_ENDLESS] = marks.is_busy
    };
    Turn turns[WEFT_MAX_CLASSES] = { 0 };
    for (uint32_t i = 0; i < testbed->class_count; i++)
        turns[i] = turn_of(testbed, i);
    for (Turn turn = 0; turn < TURN_COUNT; turn++) {
        WeftHostPool pool = { fabric, testbed->damage->start.is_cut_off, marks.is_taken,
                              withheld[turn] };
        for (uint32_t i = 0; i < testbed->class_count; i++) {
            if (turns[i] != turn)
                continue;
            if (!make(testbed, &testbed->classes[i], &pool, error))
                return false;
            mark_hosts(&marks, &testbed->classes[i], turn);
        }
    }
    return true;
}
