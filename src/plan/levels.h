// Puts a tabled routine's statements in levels, so that a team of work-items can share it.
#ifndef EPISIM_PLAN_LEVELS_H
#define EPISIM_PLAN_LEVELS_H

#include "plan/plan.h"

// Reorders the routine's first slice, and fills its `level_ends`.
void levels_arrange(const Plan *plan, Routine *routine);

#endif
