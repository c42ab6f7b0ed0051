// Lowers the counts in `to` that are formulas, for kernels/model/arrivals.cl.
#ifndef EPISIM_PLAN_ARRIVALS_H
#define EPISIM_PLAN_ARRIVALS_H

#include "plan/plan.h"

// Adds the arrivals to `signatures`, and under the exact method has each channel that has some
// leave a sign of that. It comes before any routine is compiled.
void arrivals_prepare(Plan *plan);
// Compiles model_arrivals, unless the counts are real.
void arrivals_lower(Plan *plan);
// Writes the tables, once the cells have their slots.
void arrivals_tabulate(Plan *plan);

// The mean count of one firing, with its breaks in time worked in.
NodeId arrivals_mean(Plan *plan, const Arrival *arrival);

// For a method that takes steps, whose cell `fired` has a channel's firings in the step: how many
// arrive with those. A part of the firings brings its share.
NodeId arrivals_in_step(Plan *plan, const Channel *channel, size_t index, NodeId fired);

#endif
