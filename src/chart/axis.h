// What an axis or a colour bar has to show, before its size is known.
#ifndef EPISIM_CHART_AXIS_H
#define EPISIM_CHART_AXIS_H

#include <math.h>

#include "base/text.h"
#include "chart/colour.h"

typedef struct {
    const char *title;     // or NULL
    double low, high;      // of the data; low is above high while there is none
    double least_positive; // where a logarithmic axis starts
    bool log;
    bool whole;     // ticks fall on whole numbers
    bool padded;    // there is room between the data and the ends
    bool from_zero; // 0 is in view
    bool dated;     // values are days since `origin`
    int64_t origin;
    // Named positions: labels[i] stands at i * label_step.
    const char *const *labels;
    size_t label_count, label_step;
    Ramp ramp; // of a colour bar
} Axis;

// Larger values are left out like NaN, so that no difference overflows.
static inline bool axis_accepts(double value) {
    return fabs(value) < 1e300;
}

Axis *axis_create(const char *title, Arena *arena);
// Widens the range to hold the value.
void axis_include(Axis *axis, double value);

#endif
