// Lowers the events that have rows, for kernels/model/rows.cl.
#ifndef EPISIM_PLAN_ROWS_H
#define EPISIM_PLAN_ROWS_H

#include "plan/plan.h"

// Adds what the rows' moves do to `signatures`. It comes before any routine is compiled.
void rows_sign_cells(Plan *plan);
// Compiles model_rows, and has the method stop at the rows' times.
void rows_lower(Plan *plan);
// Whether this is one of the plan's stops, for an event that only moves individuals.
bool rows_only_move_at(const Plan *plan, NodeId stop);
// Writes the tables, once the cells have their slots.
void rows_tabulate(Plan *plan);

#endif
