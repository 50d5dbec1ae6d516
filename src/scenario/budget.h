/* How much simulated time a run may spend. */
#pragma once

#include "scenario/description.h"

extern const WeftSetting weft_run_settings[];

typedef struct {
    const WeftTestbed *testbed;
    double message_gap_ps; /* at one sender */
    double traversals_per_ps;
    double budget_ps; /* the simulated time that the budget buys */
    bool is_budget_set;
    double origin_ps;
    double earlier_traversals; /* of bringing the network up, which is outside the budget */
} WeftBudget;

WeftBudget weft_budget(const WeftTestbed *testbed, double load, bool is_probe);
double weft_budget_end_ps(const WeftBudget *plan);

/* Until when a window that begins at some time should last for its faults' sake; 0 if it has none.
 * A third of it comes after the last, to show what that has done. */
double weft_fault_horizon_ps(const WeftBudget *plan, WeftTime start_ps, double steady_ps);

/* The simulated time of an endless workload, if it spends its whole budget. */
double weft_planned_run_ps(const WeftTestbed *testbed, double load);

/* A run.budget worth trying, if a run of that length was too short. */
double weft_useful_budget(const WeftTestbed *testbed, double load, double run_ps);
