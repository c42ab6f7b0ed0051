// Rough figures from the mean field: the events that the exact method has ahead of it, and how fast
// things change beside a fixed step.
#ifndef EPISIM_PLAN_COST_ESTIMATE_H
#define EPISIM_PLAN_COST_ESTIMATE_H

#include "plan/plan.h"

typedef struct {
    double events; // in one replica; NaN if the model is too large to tell quickly
    double time;   // by which it has them: the end, or when they come to more than the limit
} CostEstimate;

// Takes about half a second at most, and changes nothing in the plan.
CostEstimate estimate_events(const Plan *plan, double limit);

typedef struct {
    double pace;            // in a unit of time; a fixed step's error is about half of pace * dt
    const Channel *channel; // or NULL if nothing happens
} Fastest;

// The channel whose rate for each individual, or relative change of rate, is greatest on average
// over its firings, at the first point of a study. Takes some milliseconds.
Fastest estimate_fastest(const Plan *plan);

// By point of a study, the greatest that the expressions are at the start, but with the population
// spread evenly over the compartments and over `volume`.
double *estimate_when_mixed(const Plan *plan, const Nodes *values, double volume);

// The most individuals that are in stays at one time.
double estimate_most_in_stays(const Plan *plan);

#endif
