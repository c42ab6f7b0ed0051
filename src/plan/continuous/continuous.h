// Continuous states under every method. kernels/model/replica.cl calls their routines.
#ifndef EPISIM_PLAN_CONTINUOUS_CONTINUOUS_H
#define EPISIM_PLAN_CONTINUOUS_CONTINUOUS_H

#include "plan/plan.h"

// Each of these does nothing in a model without continuous states.

// Comes before anything else reads the model's rates or trackers. Where counts jump, it puts each
// state's path in time into those.
void continuous_begin(Plan *plan);
// Comes after the events are lowered, and compiles the routines that stops and outputs call.
void continuous_lower(Plan *plan);
// Adds to what a method assigns after transitions, so that the paths turn where the counts changed.
// The assignments that are there already are made to see the new paths.
void continuous_follow(Plan *plan, Assignments *after);
// `estimate` finds the counts after the time that it is given. While those are in the counts'
// place, `enter` has the paths follow them there, until `back` restores the paths.
void continuous_try_counts(Plan *plan, Assignments *estimate, Assignments *enter,
                           Assignments *back);
// A bound on a rate, for a solver that keeps the costly parts of rates in the routine that makes
// those assignments. Its parts would otherwise be worked out from the paths of before.
NodeId continuous_keep_current(Plan *plan, NodeId bound);

// By state, its `change`, with the breaks in time worked in. The mean field may rewrite them.
Nodes continuous_changes(const Plan *plan);

#endif
