// Short names for building formulas, in files that have a `Graph *graph` at hand.
#ifndef EPISIM_EXPR_BUILD_H
#define EPISIM_EXPR_BUILD_H

#include "expr/graph.h"

#define NUMBER(x) graph_literal(graph, x)
#define UNARY(op, a) graph_unary(graph, op, a)
#define NEGATE(a) UNARY(OP_NEGATE, a)
#define NOT(a) UNARY(OP_NOT, a)
#define FLOOR(a) UNARY(OP_FLOOR, a)
#define ADD(a, b) graph_binary(graph, OP_ADD, a, b)
#define SUBTRACT(a, b) graph_binary(graph, OP_SUBTRACT, a, b)
#define MULTIPLY(a, b) graph_binary(graph, OP_MULTIPLY, a, b)
#define DIVIDE(a, b) graph_binary(graph, OP_DIVIDE, a, b)
#define MOD(a, b) graph_binary(graph, OP_MOD, a, b)
#define LESS(a, b) graph_binary(graph, OP_LESS, a, b)
#define AT_MOST(a, b) graph_binary(graph, OP_LESS_EQUAL, a, b)
#define EQUAL(a, b) graph_binary(graph, OP_EQUAL, a, b)
#define AND(a, b) graph_binary(graph, OP_AND, a, b)
#define OR(a, b) graph_binary(graph, OP_OR, a, b)
#define LEAST(a, b) graph_binary(graph, OP_MIN, a, b)
#define GREATEST(a, b) graph_binary(graph, OP_MAX, a, b)
#define FMA(a, b, c) graph_apply(graph, OP_FMA, 0, (NodeId[]){a, b, c}, 3)
#define IF(condition, a, b) graph_if(graph, condition, a, b)
#define LARGEST_COUNT graph_apply(graph, OP_LIMIT, 0, NULL, 0)

#endif
