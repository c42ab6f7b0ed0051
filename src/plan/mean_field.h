// Euler steps on the host, in which every draw is its mean and no count gives more than it has.
#ifndef EPISIM_PLAN_MEAN_FIELD_H
#define EPISIM_PLAN_MEAN_FIELD_H

#include "plan/plan.h"

typedef struct {
    const Plan *plan;
    Evaluator evaluator;
    Graph *scratch;
    Nodes leaves, draws;
    double factors[2];       // for the replica's own draws, in turn; they are 1 at first
    double *cells, *demands; // by cell
    double *rates;           // by channel
    double t;
} MeanField;

// Whether it can follow all that happens in the model.
bool mean_field_follows(const Model *model);
MeanField mean_field_create(const Plan *plan, Arena *arena);
// Works before the plan's own routine for the start is compiled.
void mean_field_start(MeanField *field);
// Gives the evaluator the cells as they are.
void mean_field_load(MeanField *field);
// Fires the events that are due, finds the rates, and returns their total.
double mean_field_rates(MeanField *field);
// Goes on at those rates, and returns the events in the step.
double mean_field_step(MeanField *field, double step);

#endif
