// Lowers a model to a plan, in steps that all the methods share.
#ifndef EPISIM_PLAN_LOWER_H
#define EPISIM_PLAN_LOWER_H

#include "plan/plan.h"

// Adds to the model's graph.
Plan *plan_create(Model *model, const PlanOptions *options, const void *section, Error *error);

// One with only the rates and the events, which is enough for the mean field. It comes first.
Plan *plan_sketch(Model *model, const Engine *engine);

// Has a cell that holds a time start where the replica does, which in a forecast is not at 0.
void plan_start_clock(Plan *plan, NodeId cell);

// Sets `triggered`, and compiles model_mark_due and each event's routine.
bool schedule_lower_events(Plan *plan, Error *error);
// The first of the times that comes after `past`, or infinity.
NodeId schedule_first_after(Plan *plan, const Nodes *times, NodeId past);
// In a resumable plan, has steps end where an advance does.
void schedule_add_horizon(Plan *plan);
// Compiles model_refresh, after every routine that reuses its cells.
void schedule_lower_refresh(Plan *plan);

// For events on an agenda. This compiles model_actions.
void agenda_lower(Plan *plan);

// Unless binomial steps draw it themselves, puts the noise into `rates` and `noise_draws`.
void noise_lower(Plan *plan);

// For a burn-in, before the engine and after it. Between them, burn_in_reset says what some cells
// in a row are to be at its end.
void burn_in_prepare(Plan *plan);
void burn_in_reset(Plan *plan, NodeId first, size_t count, NodeId value);
void burn_in_lower(Plan *plan);

// What keeps the outcomes' trackers current.
typedef struct {
    Assignments after_transitions, after_stops, at_outputs, at_end;
    Substitution totals; // for the cells behind accrued(), what they are with the latest firings
} Tracking;

Tracking trackers_lower(Plan *plan);
// Likewise, with their breaks in time kept in `pieces`, where they can stay apart from the events'.
// `moment` is the time of a transition, as at() is to see it.
Tracking trackers_lower_on(Plan *plan, Piecewise *pieces, NodeId moment);
// Likewise, for one tracker. Only final() and at() may change smoothly with time.
void trackers_add(Plan *plan, const Tracker *tracker, Piecewise *pieces, NodeId moment,
                  Tracking *tracking);
// Compiles model_track, model_observe, model_conclude and model_finish.
void recording_lower(Plan *plan, const Tracking *tracking);

// Whether the exact method takes the rejection solver, which has only a tabled form.
bool ssa_is_by_rejection(const Model *model);
bool ssa_lower(Plan *plan, Error *error);
bool tau_lower(Plan *plan, Error *error);
bool binomial_lower(Plan *plan, Error *error);
bool ode_lower(Plan *plan, Error *error);

#endif
