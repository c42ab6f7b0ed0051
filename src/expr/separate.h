// Writes an expression as a sum of products, each of what is common to everyone, what is a person's
// own, and at most one of the values in which the caller wants it to be linear.
#ifndef EPISIM_EXPR_SEPARATE_H
#define EPISIM_EXPR_SEPARATE_H

#include "expr/graph.h"

// A factor that is not there is NODE_ONE.
typedef struct {
    NodeId common, own;
    NodeId linear; // a cell, or a plain sum of compartments
} Product;

typedef VECTOR(Product) Products;

typedef struct {
    Graph *graph;
    unsigned own;    // what depends on one of these is not common; it includes `linear`
    unsigned linear; // the values in which to be linear depend on this
    bool subtracts;  // a difference becomes two products, and is not kept as one factor
} Separation;

// What does not separate, as exp(a * x) does not, is left whole in `own`. No two of the products
// differ only in `common`.
Products separate(const Separation *separation, NodeId id);

// The expression divided by a count that is plainly one of its factors, or else NODE_NONE.
NodeId separate_factor(Graph *graph, NodeId id, NodeId count);

#endif
