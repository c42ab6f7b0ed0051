// Sums and quotients, built so that they are cheap to keep current.
#ifndef EPISIM_EXPR_ALGEBRA_H
#define EPISIM_EXPR_ALGEBRA_H

#include "expr/graph.h"

// weight * value, at its position in the whole sum as written.
typedef struct {
    int64_t position;
    NodeId weight, value;
} Term;

typedef VECTOR(Term) Terms;

// Adds terms, whose positions must rise, in a tree that the positions alone fix. Leaving a zero
// term out therefore changes no bit, and a changed term costs a logarithm of their number to add
// anew. Overwrites `terms`.
NodeId algebra_sum(Graph *graph, Term *terms, size_t count);
// Likewise, of plain nodes at consecutive positions.
NodeId algebra_total(Graph *graph, const NodeId *nodes, size_t count);

// a / b. With `by_reciprocal` it is a * (1 / b), whose last bit may differ, but whose division can
// be made once for as long as b lasts.
NodeId algebra_quotient(Graph *graph, NodeId a, NodeId b, bool by_reciprocal);

// Whether `value` is plainly 0 whenever the sum of compartments `headcount` is.
bool algebra_vanishes_with(const Graph *graph, NodeId value, NodeId headcount);

// The mean of a draw from `law` with the arguments `x`.
NodeId algebra_mean(Graph *graph, Op law, const NodeId *x);

#endif
