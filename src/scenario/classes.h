/* The classes of traffic on a testbed. Without named ones there is one, which has no name. */
#pragma once

#include "config/classes.h"
#include "workload/tasks/plan.h"
#include "workload/traffic.h"

typedef struct WeftTestbed WeftTestbed;

typedef struct {
    const char *name;
    WeftSettings *settings; /* the testbed's own if it has no name */
    WeftTraffic traffic;
    WeftTaskPlan *tasks;      /* NULL for synthetic traffic */
    bool follows_load;        /* it has no rate of its own, so a sweep of the load moves it */
    double sender_bits_per_s; /* the senders' link rates together */
    WeftBound bound;          /* if it ran alone */
    double peak_ps;           /* of a round, if it is an all-to-all */
} WeftTrafficClass;

/* A job ends. An endless class beside one is background traffic. */
static inline bool weft_class_is_job(const WeftTrafficClass *class)
{
    return class->traffic.message_count > 0;
}

static inline double weft_class_load(const WeftTrafficClass *class, double load)
{
    return class->follows_load ? load : class->traffic.load;
}

/* Of each message. */
static inline double weft_class_receivers(const WeftTrafficClass *class)
{
    return weft_demand_receivers(&class->traffic.demand);
}

/* At least one. */
uint32_t weft_count_classes(const WeftSettings *settings);

/* The steps of making a testbed, in order. The last needs its network. */
void weft_classes_init(WeftTestbed *testbed);
bool weft_classes_pair_up(WeftTestbed *testbed, GError **error);
bool weft_classes_set_loads(WeftTestbed *testbed, GError **error);
void weft_classes_clear(WeftTestbed *testbed);

double weft_class_packet_bytes(const WeftTestbed *testbed, const WeftTrafficClass *class);
/* Of a finite workload, at one sender: about how many times traffic.size it sends. */
double weft_class_message_count(const WeftTrafficClass *class);
/* At one sender. */
double weft_class_message_gap_ps(const WeftTrafficClass *class, double load);
