// What the methods that take steps share: the grid of `dt`, the times at which a step must end, and
// the outcomes, which only watch. kernels/stepped/advance.cl is the other half.
#ifndef EPISIM_PLAN_STEPPED_STEPPED_H
#define EPISIM_PLAN_STEPPED_STEPPED_H

#include "plan/lower.h"

// In a leap, a count, a rate or the time since the start may change by about this share of itself.
#define TAU_EPSILON 0.03
// A count is small if it would last for fewer firings than this, and a threshold near if that few
// would reach it.
#define TAU_FEW_FIRINGS 20.0
// A leap is worth its cost with this many firings, and a whole one with this many critical ones.
enum { TAU_WORTH_A_LEAP = 10, TAU_WORTH_A_WHOLE_LEAP = 4 };

// A step's number names its random streams.
enum { MOST_STEPS = 2000000000 };

// Lowers the frame, and names its kernel files around the method's own, which end with NULL.
bool stepped_lower(Plan *plan, const char *const *files, Error *error);

// The frame alone, for a method with a kernel of its own.
bool stepped_lower_frame(Plan *plan, Error *error);
// For a method that records the last completed step: warns of outputs that are off the grid.
void stepped_warn_of_outputs(Plan *plan);

// A channel as a step sees it. kernels/stepped/exits.cl draws its firings.
typedef struct {
    const Channel *channel;
    int group;    // its number: see kernels/stepped/group.cl
    NodeId rate;  // the formula
    NodeId held;  // the cell that model_rates puts it in
    NodeId fired; // the cell that has its firings in the step
} Exit;

typedef struct {
    Plan *plan;
    Exit *items; // by group
    size_t count;
} Exits;

// Compiles model_rates, model_check, model_share and model_apply, and starts the plan's tables.
Exits exits_lower(Plan *plan);

// Adds weight * value to a sum over exits, which must be taken in their order. exits_sum gives the
// same bits if an exit whose value is 0 is left out.
void exits_add_term(const Exits *exits, Terms *sum, const Exit *exit, double weight, NodeId value);
NodeId exits_sum(const Exits *exits, Terms *sum);

// How near a replica is to the states at which a rate or a `when` changes abruptly.
typedef struct {
    // By cell, the share of the way to the nearest threshold that a change of 1 covers. It is
    // NODE_ZERO if no threshold reads the cell, and infinite on a threshold.
    NodeId *nearness;
    // The greatest share of the way to a threshold that the firings of a unit of time could cover.
    NodeId approach;
} Thresholds;

// Reads the rates that the exits hold. A cell that is fewer than `few` changes from a threshold has
// no part in `approach`, for it is to change only by exact firings.
Thresholds thresholds_find(const Exits *exits, double few);

// By node: whether it may be steep in a count.
bool *feedback_find(Graph *graph);
// The size of the steep part of such a rate's derivative by a count.
NodeId feedback_slope(Graph *graph, NodeId rate, NodeId count);

#endif
