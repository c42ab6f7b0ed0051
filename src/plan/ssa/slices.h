// Finds the statements of a tabled routine that a change makes stale, or that a value needs. Each
// list is added to the routine's slices, which a kernel runs with model_<name>_slice.
#ifndef EPISIM_PLAN_SSA_SLICES_H
#define EPISIM_PLAN_SSA_SLICES_H

#include "plan/plan.h"

// OpenCL's vectors, which a device reads in one go.
typedef struct {
    int32_t x, y;
} int2;

typedef struct {
    int32_t x, y, z, w;
} int4;

// The run of Routine.slices from x up to y.
typedef int2 Slice;

typedef VECTOR(Change) Changes;

typedef struct Slicer Slicer;

// It knows the cells that the plan has now.
Slicer *slicer_create(Plan *plan, Routine *routine);
// What these changes make stale in an incremental routine. If that is much of it, all of it.
// Given `sums`, it puts there the changes to cells that hold sums of counts, in place of their
// statements.
Slice slicer_after(Slicer *slicer, const Change *changes, size_t count, Changes *sums);
// The statements from `first` up to `end`, and the intermediate values that they need.
Slice slicer_before(Slicer *slicer, int32_t first, int32_t end);
// If several work-items would get through the slice much sooner than one, puts it in levels and
// lists their ends in the plan's tables, up to a -1. Returns where, or 0.
int32_t slicer_share(Slicer *slicer, Slice slice);

#endif
