// The plan of the mean-field equations, which ode.c shares with its parts.
#ifndef EPISIM_PLAN_ODE_H
#define EPISIM_PLAN_ODE_H

#include "plan/parts.h"

// Adds, for each comparison of the state within `root`, a node that changes when its sides cross.
// Those that `seen` has are left out.
void ode_find_switches(Plan *plan, NodeId root, Map *seen, Nodes *switches);

// Sets the plan's rates, given the leaves of the counts at a step's origin. Returns a node for each
// count: if its compartment is held empty, the flow through it, and otherwise 0.
NodeId *ode_limit_rates(Plan *plan, const NodeId *origins);

// Compiles model_probe and model_note, and returns what is left of the trackers.
Tracking ode_lower_trackers(Plan *plan);

#endif
