// Symbolic algebra on the graph: sums, quotients, substitution, derivatives and exponentials.
#ifndef EPISIM_EXPR_ALGEBRA_H
#define EPISIM_EXPR_ALGEBRA_H

#include "expr/graph.h"

// The positions that one node of a sum's tree covers.
enum { ALGEBRA_BLOCK = 16 };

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

// Makes copies of expressions in which some parts are replaced. Each node is visited once.
typedef struct Substitution Substitution;

struct Substitution {
    Graph *graph;
    unsigned within; // a node that depends on none of these is left as it is
    // A node's replacement, or NODE_NONE to look at its operands instead. It may be NULL.
    NodeId (*replace)(Substitution *substitution, NodeId id);
    void *context;
    Map done;
};

Substitution substitution_create(Graph *graph, unsigned within);
void substitution_add(Substitution *substitution, NodeId from, NodeId to);
NodeId substitute(Substitution *substitution, NodeId id);

// Adds to `parts` the nodes of an expression that depend on one of `within` and that `seen` does
// not have yet. Each comes after its operands.
void graph_gather(Graph *graph, NodeId id, unsigned within, Map *seen, Nodes *parts);

// A substitution that turns an expression into its derivative. Give it those of the nodes that
// vary with substitution_add, before anything else. Other leaves are constants, and
// what changes only in jumps has the derivative 0.
Substitution derivative_create(Graph *graph);

// height * shape, as a discounted cost is. The height does not read the time. The shape reads
// nothing else that changes during a run, and its derivative is `growth` times itself.
typedef struct {
    NodeId height, shape, growth;
} Exponential;

// What does not read the time has the shape 1.
bool exponential_find(Graph *graph, NodeId id, Exponential *found);

// The shape's integral from one time to a later one.
NodeId exponential_integral(Graph *graph, const Exponential *exponential, NodeId from, NodeId to);

#endif
