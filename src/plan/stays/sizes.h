// The step and the rings of the methods that keep stays in cohorts.
#ifndef EPISIM_PLAN_STAYS_SIZES_H
#define EPISIM_PLAN_STAYS_SIZES_H

#include "model/stay.h"
#include "plan/plan.h"

typedef struct {
    int cohorts, ticks; // in the ring, and in the width of one
} RingSize;

// Sets each stay's `mean`, fills `rings` by stay, and returns the step. All the elements of a
// compartment have rings of one size.
double stays_size(Plan *plan, RingSize *rings);

#endif
