// A plan as one OpenCL C source, with the tables that its routines read.
#ifndef EPISIM_CODEGEN_SOURCE_H
#define EPISIM_CODEGEN_SOURCE_H

#include "codegen/statement.h"

typedef struct {
    const char *text;
    Integers tables; // the plan's own come first
} KernelSource;

// `width` is the number of lanes: a power of two up to the plan's `widest`. With `teamed`, for
// a plan that has a workspace, the work-items of a group share those lanes.
KernelSource codegen_source(const Plan *plan, int width, bool teamed);

#endif
