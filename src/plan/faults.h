// Why a replica stopped.
#ifndef EPISIM_PLAN_FAULTS_H
#define EPISIM_PLAN_FAULTS_H

#include "plan/plan.h"

// Reports the fault of a replica, given its saved cells as they lie in its state.
void faults_explain(Plan *plan, const double *state, size_t point, uint64_t replica,
                    uint64_t max_events, Error *error);

#endif
