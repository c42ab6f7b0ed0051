// A rough count of the events that the exact method has ahead of it, from the mean field.
#ifndef EPISIM_PLAN_FORECAST_H
#define EPISIM_PLAN_FORECAST_H

#include "plan/plan.h"

typedef struct {
    double events; // in one replica; NaN if the model is too large to tell quickly
    double time;   // by which it has them: the end, or when they come to more than the limit
} Forecast;

// Takes about half a second at most, and changes nothing in the plan.
Forecast forecast_events(const Plan *plan, double limit);

#endif
