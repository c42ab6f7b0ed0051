// What origin.c and origin_values.c share. Their steps are declared in model/state.h.
#ifndef EPISIM_MODEL_READ_ORIGIN_H
#define EPISIM_MODEL_READ_ORIGIN_H

#include "model/model.h"

// A variable of the origin's state.
struct OriginTable {
    const char *group, *name;
    JoinAxis *strata;
    size_t rank, elements;
    double *values; // [point][row][element]
};

// Whether the origin's study had an axis of this name.
bool origin_has_axis(const Origin *origin, const char *name);

#endif
