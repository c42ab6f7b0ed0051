// Euler steps on the host, in which every draw is its mean and no count gives more than it has.
#ifndef EPISIM_PLAN_MEAN_FIELD_H
#define EPISIM_PLAN_MEAN_FIELD_H

#include "plan/plan.h"

typedef struct {
    const Plan *plan;
    Evaluator evaluator;
    Graph *scratch;
    Nodes leaves, draws;
    size_t own_draws;        // how many of the draws a replica makes at its start
    int leans[2];            // for those in turn: 1 for a high value, -1 for a low, 0 for the mean
    double row;              // where it lies among the rows of a pool or an origin, from 0 to 1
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
// In all the compartments.
double mean_field_people(const MeanField *field);

#endif
