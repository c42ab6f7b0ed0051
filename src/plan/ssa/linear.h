// Writes a hazard that is linear in the loose counts, or in their terms, as a few weighted sums.
#ifndef EPISIM_PLAN_SSA_LINEAR_H
#define EPISIM_PLAN_SSA_LINEAR_H

#include "plan/ssa/ceilings.h"

// Adds the LinearSums of a loose hazard to the end of the tables, and returns how many. That is 0
// if it has another form. The routine that keeps the terms must have been compiled. `one` is a
// slot that holds 1, and `factors` has the cells that earlier calls have given to factors.
int32_t linear_add_sums(const Ceilings *ceilings, NodeId hazard, int32_t one, Map *factors);

#endif
