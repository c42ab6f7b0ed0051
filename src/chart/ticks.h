// Round values along an axis, with their labels.
#ifndef EPISIM_CHART_TICKS_H
#define EPISIM_CHART_TICKS_H

#include "chart/axis.h"

typedef struct {
    double value;
    const char *label;
} Tick;

typedef VECTOR(Tick) Ticks;

typedef struct {
    const Axis *axis;
    double low, high; // low is below high
    Arena *arena;
} TickRange;

enum { TICKS_MOST = 100 };

// Each gives ticks in rising order, further apart as `level` rises from 0. There are none if there
// would be many more than TICKS_MOST.
Ticks ticks_linear(const TickRange *range, int level);
Ticks ticks_log(const TickRange *range, int level);
Ticks ticks_named(const TickRange *range, int level);
Ticks ticks_dated(const TickRange *range, int level);

// 1, 2, 5, 10, 20... from level 0 on, and 0.5, 0.2... below it.
double ticks_round_step(int level);

#endif
