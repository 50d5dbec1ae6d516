/* A class of traffic on a testbed. Without named ones there is one, which has no name. */
#pragma once

#include "config/classes.h"
#include "workload/tasks/plan.h"
#include "workload/traffic.h"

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

/* It is an endless pattern, whose sending does not wait for what arrives. */
static inline bool weft_class_is_steady(const WeftTrafficClass *class)
{
    return !weft_class_is_job(class) && !class->tasks;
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
