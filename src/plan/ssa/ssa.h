// The exact method's plan, which ssa.c shares with its solvers.
//
// The two for small models add the rates in one fixed tree: in order within each stratum, and then
// the strata four at a time. So they give the same bits, and leaving out a channel of rate 0
// changes none.
#ifndef EPISIM_PLAN_SSA_SSA_H
#define EPISIM_PLAN_SSA_SSA_H

#include "plan/lower.h"

enum { SSA_FAN_OUT = 4 };

typedef struct {
    const Channel *channel;
    NodeId weight; // its rate, or a bound on that over the current window
    NodeId exact;  // the rate under that bound, or NODE_NONE
    NodeId least;  // and then a bound on it from below
} Candidate;

typedef struct {
    Plan *plan;
    Candidate *candidates; // by stratum
    size_t count;
    size_t *starts; // of each stratum's candidates, and then their end
    size_t strata;
    size_t most_changes; // that one channel makes
    Assignments after;   // to be made after each transition
    bool has_touches;    // the kernel calls solver_touch
    // Cells:
    NodeId total, lowest, choice, go, rejected;
    NodeId zero; // in single precision, one that the host cannot see through
} Ssa;

// In double precision, --max-events stops a replica before its counters can overflow.
static inline bool ssa_can_overflow(const Plan *plan, NodeId count) {
    return graph_has(plan->graph, count, TRAIT_HEADCOUNT) ? !plan->closed : plan_is_single(plan);
}

// The cell that a node is, or that keeps it current; or -1.
static inline int32_t ssa_cell_of(const Plan *plan, NodeId id) {
    const Node *node = graph_node(plan->graph, id);
    return node->op == OP_CELL ? node->tag : plan->node_info.items[id].home;
}

// Under the rejection solver, only the model's own cells are laid out in another order.
static inline int32_t ssa_slot_of(const Plan *plan, int32_t cell) {
    return (size_t)cell < plan->model->cells.count ? plan->model_slots[cell] : cell;
}

// Adds the cells of a tree of sums, level by level from the leaves up. Each level is padded with
// zeros to whole nodes.
void ssa_add_levels(Plan *plan, size_t leaves);

// Recomputes every rate at each event, in registers and vector lanes.
void ssa_lower_direct(Ssa *ssa);
// Recomputes what an event changed, and walks a tree of sums.
void ssa_lower_tree(Ssa *ssa);
// For a model with many counts: bounds the rates that couple its strata.
void ssa_lower_rejection(Ssa *ssa);

// Has `after` hold the trackers while counts are changed from outside the solver. Returns whether a
// firing has left arrivals to be made.
NodeId ssa_lower_touches(Ssa *ssa, bool by_rejection);

#endif
