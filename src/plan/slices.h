// Finds the statements of a tabled routine that need to run, and adds them to its slices.
#ifndef EPISIM_PLAN_SLICES_H
#define EPISIM_PLAN_SLICES_H

#include "plan/plan.h"

// A run of Routine.slices.
typedef struct {
    int32_t begin, end;
} Slice;

typedef struct Slicer Slicer;

Slicer *slicer_create(Plan *plan, Routine *routine);

// What these changes make stale in an incremental routine. If that is much of it, all of it.
Slice slicer_after(Slicer *slicer, const Change *changes, size_t count);
// One statement, and the intermediate values that it needs.
Slice slicer_before(Slicer *slicer, int32_t statement);

#endif
