// Units of time, and times as people type and read them.
#ifndef EPISIM_MODEL_READ_TIMELINE_H
#define EPISIM_MODEL_READ_TIMELINE_H

#include <math.h>

#include "model/model.h"

// NaN if the unit is not a known one.
double timeline_unit_seconds(const char *unit);

// Rounds away the error of a few operations, so that 3 * 0.3 is 0.9.
double timeline_as_typed(double time);

// A time since the start, as a value of t or as a date.
ShortText timeline_format(const Timeline *time, double elapsed);

// The time from the start of a dated model to a day that is counted from 1970-01-01.
double timeline_elapsed_at_day(const Timeline *time, double day);

// The time from the start at which the outputs' part of the run begins: after a burn-in, or where a
// forecast does. The second gives it as a value of t.
static inline double timeline_begins(const Timeline *time) {
    return time->burn_in + time->resumed;
}

static inline double timeline_begins_at(const Timeline *time) {
    const double t = time->start + timeline_begins(time);
    const bool is_first = fabs(time->outputs[0] - t) < 1e-12 * timeline_begins(time);
    return is_first ? time->outputs[0] : t;
}

// In a dated model: the days since 1970-01-01, at a time from the start.
static inline double timeline_day_at(const Timeline *time, double elapsed) {
    return time->start_day + (elapsed - time->burn_in) * time->unit_days;
}

#endif
