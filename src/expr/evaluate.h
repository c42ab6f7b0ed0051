// Expressions evaluated on the host, with the bits that a device gives in double precision.
#ifndef EPISIM_EXPR_EVALUATE_H
#define EPISIM_EXPR_EVALUATE_H

#include "expr/graph.h"

typedef double (*NodeReader)(const void *context, NodeId id);

// One operation, given a way to read its operands. A draw is NaN: only devices draw.
double evaluate_operation(const Graph *graph, const Node *node, const NodeId *operands,
                          NodeReader read, const void *context);

// Holds a value for each node that the graph had when it was made.
typedef struct {
    const Graph *graph;
    double *values;
    uint64_t *stamps; // the round in which each value was set
    uint64_t round;
    size_t point; // 0 at first; reset the evaluator after changing it
} Evaluator;

Evaluator evaluator_create(Arena *arena, const Graph *graph);
// Forgets every value.
void evaluator_reset(Evaluator *evaluator);
// Gives a value to a leaf, such as NODE_TIME, or overrides any other node's.
void evaluator_set(Evaluator *evaluator, NodeId id, double value);
// NaN if it reads a cell or a time that was not set.
double evaluator_get(const Evaluator *evaluator, NodeId id);

#endif
