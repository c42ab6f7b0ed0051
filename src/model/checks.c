#include "model/checks.h"

#include <math.h>

#include "expr/build.h"
#include "model/expand.h"

static const char *subject_text(Arena *arena, const Subject *subject) {
    return text_format(arena, "%s %s", subject->title,
                       symbol_element_name(arena, subject->symbol, subject->element));
}

NodeId checks_require(const Scope *scope, const Subject *subject, NodeId value, NodeId holds,
                      const char *problem, const char *hint) {
    Graph *graph = scope->model->graph;
    Arena *arena = scope->model->arena;
    if (value == NODE_NONE || holds == NODE_NONE) {
        return NODE_NONE;
    }
    if (graph_is_constant(graph, holds)) {
        return graph_value(graph, holds) != 0
                   ? value
                   : expand_fail(scope, subject->place, hint, "%s is %s%s",
                                 subject_text(arena, subject),
                                 text_number(graph_value(graph, value)).text, problem);
    }
    NodeId failed = NOT(holds);
    for (const Guard *guard = scope->guard; guard; guard = guard->outer) {
        failed = AND(guard->condition, failed);
    }
    const Check check = {failed,  value, subject->place, subject_text(arena, subject),
                         problem, hint};
    VECTOR_PUSH(arena, *scope->checks, check);
    return value;
}

NodeId checks_defined(const Scope *scope, const Subject *subject, NodeId value) {
    Graph *graph = scope->model->graph;
    if (value == NODE_NONE || graph_has(graph, value, TRAIT_FINITE)) {
        return value;
    }
    return checks_require(scope, subject, value, EQUAL(value, value), ": it is undefined", "");
}

NodeId checks_finite(const Scope *scope, const Subject *subject, NodeId value) {
    Graph *graph = scope->model->graph;
    return checks_require(scope, subject, value, LESS(UNARY(OP_ABS, value), NUMBER(INFINITY)),
                          ", not a finite number", "");
}

NodeId checks_count(const Scope *scope, const Subject *subject, NodeId value) {
    Graph *graph = scope->model->graph;
    value = checks_finite(scope, subject, value);
    if (value == NODE_NONE) {
        return NODE_NONE;
    }
    if (!scope->model->options.continuous && !graph_has(graph, value, TRAIT_WHOLE)) {
        const NodeId whole = UNARY(OP_ROUND, value);
        const NodeId slack = MULTIPLY(NUMBER(1e-9), GREATEST(UNARY(OP_ABS, value), NODE_ONE));
        value = checks_require(scope, subject, value,
                               AT_MOST(UNARY(OP_ABS, SUBTRACT(value, whole)), slack),
                               ", not a whole number", "individuals are whole: use round(...)");
        value = value == NODE_NONE ? NODE_NONE : whole;
    }
    value = checks_require(scope, subject, value, AT_MOST(NODE_ZERO, value),
                           ", but a count cannot be negative", "");
    return checks_require(scope, subject, value, AT_MOST(value, NUMBER(0x1p53)),
                          ", more than the largest count, 2^53", "");
}
