// Lowers the stays of any shape (model/stay.h) for kernels/stays/. These do nothing for a model
// that has none.
#ifndef EPISIM_PLAN_STAYS_STAYS_H
#define EPISIM_PLAN_STAYS_STAYS_H

#include "model/stay.h"
#include "plan/plan.h"

// An engine of individuals keeps their stays itself.
static inline bool plan_has_queues(const Plan *plan) {
    return plan->model->stays && !plan->section;
}

// Before the plan has any cell: gives the channels their tallies and notices.
void stays_prepare(Plan *plan);
// After the arrivals, whose kernel files it needs, and before the rows, which need its own.
bool stays_lower(Plan *plan, Error *error);
// Once the cells have their slots.
void stays_finish(Plan *plan);

// For `episim check`: how this method keeps the stays.
void stays_describe_method(const Plan *plan, Text *out);

#endif
