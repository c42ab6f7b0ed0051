// What a replica would cost with exact steps and with adaptive leaps, from the model alone.
#ifndef EPISIM_PLAN_METHOD_COSTS_H
#define EPISIM_PLAN_METHOD_COSTS_H

#include "plan/plan.h"

typedef struct {
    // In nanoseconds of a nominal core, for one replica at each point. NaN if they cannot be told.
    double exact, leaps;
    double people; // at the start
    bool is_rough; // the mean field leaves out some of what happens, and may miss an epidemic
} MethodCosts;

// Takes some tenths of a second at most, and gives the same bits on every machine.
MethodCosts estimate_method_costs(const Plan *plan);

// Leaps must promise a clear gain: they are not exact, and suit a GPU less well.
static inline bool costs_favour_leaps(MethodCosts costs) {
    return !(costs.exact <= 2.5 * costs.leaps);
}

#endif
