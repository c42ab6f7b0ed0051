// Products of a constant matrix and a vector, among the rates of a small model.
#ifndef EPISIM_PLAN_SSA_MATRICES_H
#define EPISIM_PLAN_SSA_MATRICES_H

#include "plan/plan.h"

// Finds the products in `formula`, and gives two ways to work them out: model_terms followed by the
// macro MATRICES, or model_sums. The sums that they give are then shared: see NodeInfo.
void matrices_lower(Plan *plan, NodeId formula);

#endif
