// Finds, without running it, a model that the exact method has no hope of finishing.
#ifndef EPISIM_PLAN_RUNAWAY_H
#define EPISIM_PLAN_RUNAWAY_H

#include "plan/plan.h"

// Fails if a replica's chance of ending within `max_events` is provably below 1e-12. It knows only
// births whose rate nothing can lower, and leaves a limit that is quickly reached to the run
// itself.
bool runaway_check(const Plan *plan, uint64_t max_events, Error *error);

#endif
