// Bounds on expressions over a window of time, by interval arithmetic. A bound is itself an
// expression: of the window's ends, and of everything but time that the original reads.
#ifndef EPISIM_EXPR_BOUND_H
#define EPISIM_EXPR_BOUND_H

#include "expr/graph.h"

typedef struct {
    NodeId low, high;
} Interval;

typedef struct {
    Graph *graph;
    Interval window;
    Interval *known; // by node; both ends are NODE_ZERO until it is worked out
    // By node, if something other than the time varies: whether it reads that. `known` then has the
    // ranges of those things.
    const bool *varies;
} Bounder;

// Whether the operation's range closes in on its value as those of its operands do.
bool bound_has_rule(Op op);

// It can bound the nodes that the graph has now. These hold no draw that reads the time.
Bounder bounder_create(Graph *graph, Interval window);

// The least and the greatest that the expression can be in the window, or further out.
Interval bound_range(Bounder *bounder, NodeId id);

// At least the expression's absolute value throughout the window. It is infinite or NaN where
// there is no bound, and approaches the absolute value as the window shrinks.
NodeId bound_magnitude(Bounder *bounder, NodeId id);

// If this is positive, the expression is above it throughout the window, rounding allowed for.
NodeId bound_below(Bounder *bounder, NodeId id);

// A node that is true if the window is too long for a few samples to show how the expressions
// change in it. All but the time is taken to be constant. The jumps and corners of what depends on
// one of `watched` are left to the caller.
NodeId bound_may_hide_change(Graph *graph, Interval window, const Nodes *expressions,
                             unsigned watched);

#endif
