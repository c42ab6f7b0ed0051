// Points of a curve or a scatter.
#ifndef EPISIM_CHART_POINTS_H
#define EPISIM_CHART_POINTS_H

#include "base/arena.h"

typedef struct {
    const double *x, *y; // a y of NaN breaks a curve
    size_t count;
} Points;

typedef enum { KEEP_LOW = 1, KEEP_HIGH = 2, KEEP_BOTH = 3 } Keep;

// Copies a curve whose x rises. If it has many points, only its ends and the extremes in each of
// `strips` equal strips are kept, so that no peak is lost.
Points points_thin(Points points, size_t strips, Keep keep, Arena *arena);

#endif
