// Expansion walks a syntax tree, and builds the graph from the leaves up. The graph folds what is
// constant, so a term that a table makes 0 leaves nothing behind. An error or a check counts only
// where its expression is reached: the guards of a scope are the conditions of the if(), `and` and
// `or` around it.
#include "model/expand/expand.h"

#include <math.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/people.h"

NodeId expand_fail(const Scope *scope, Place place, const char *hint, const char *format, ...) {
    Text message = {.arena = scope->model->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    error_record(scope->error, STATUS_INPUT, place, "%s", text_string(&message));
    error_record_hint(scope->error, "%s", hint);
    return NODE_NONE;
}

NodeId expand_time(const Scope *scope) {
    Graph *graph = scope->model->graph;
    const NodeId start = NUMBER(scope->model->time.start);
    return scope->context == CONTEXT_INITIAL ? start : ADD(start, NODE_TIME);
}

NodeId expand_elapsed(const Scope *scope, NodeId t) {
    Graph *graph = scope->model->graph;
    return SUBTRACT(t, NUMBER(scope->model->time.start));
}

static NodeId expand_date(const Scope *scope, const Syntax *syntax) {
    const Timeline *time = &scope->model->time;
    if (!time->dated) {
        return expand_fail(scope, syntax->place,
                           "give 'time' a date as its 'start'; to subtract, put spaces around '-'",
                           "%s is a date, but the model does not start on one", syntax->name);
    }
    return graph_literal(scope->model->graph, (syntax->number - time->start_day) / time->unit_days);
}

static NodeId expand_name(const Scope *scope, const Syntax *syntax) {
    Graph *graph = scope->model->graph;
    if (scope_symbol(scope, syntax->name)) {
        const NodeId value = elements_expand(scope, syntax);
        const bool of_host = value != NODE_NONE && graph_depends(graph, value, DEPENDS_HOST);
        return of_host && !density_is_readable(scope) ? density_refuse(scope, syntax->place)
                                                      : value;
    }
    if (!syntax_is_bare(syntax)) {
        return expand_fail(scope, syntax->place, "", "'%s' takes no index", syntax->name);
    }
    const Binding *binding = scope_binding(scope, syntax->name);
    if (binding) {
        const Binding *twin = binding->binder && !binding->binder->of_sum ? binding->outer : NULL;
        while (twin && !text_equal(twin->name, syntax->name)) {
            twin = twin->outer;
        }
        if (twin) {
            return expand_fail(scope, syntax->place, "name them apart, as in [a in age, b in age]",
                               "two indices are called '%s'", syntax->name);
        }
        return binding->binder ? NUMBER((double)binding->position + 1) : binding->value;
    }
    const NodeId own = people_find(scope->model, syntax->name);
    if (own != NODE_NONE) {
        return density_is_readable(scope) || people_is_trait(scope)
                   ? own
                   : density_refuse(scope, syntax->place);
    }
    if (text_equal(syntax->name, "pi")) {
        return NUMBER(M_PI);
    }
    if (!text_equal(syntax->name, "t")) {
        return expand_fail(scope, syntax->place, "", "'%s' cannot be read here", syntax->name);
    }
    return elements_may_read_time(scope, syntax) ? expand_time(scope) : NODE_NONE;
}

// In `age == "0-4"`, the label stands for its position in the other operand's dimension.
static NodeId expand_operand(const Scope *scope, const Syntax *parent, size_t index) {
    const Syntax *operand = syntax_operand(parent, index);
    if (operand->kind == SYNTAX_LABEL && parent->op >= OP_LESS && parent->op <= OP_EQUAL) {
        const Syntax *other = syntax_operand(parent, 1 - index);
        const Binding *binding = syntax_is_bare(other) ? scope_binding(scope, other->name) : NULL;
        if (binding && binding->dimension) {
            const int64_t position =
                dimension_find(binding->dimension, operand->name, operand->place, scope->error);
            return position < 0 ? NODE_NONE
                                : graph_literal(scope->model->graph, (double)position + 1);
        }
    }
    return expand_exactly(scope, operand);
}

static NodeId expand_quotient(const Scope *scope, const Syntax *syntax) {
    Graph *graph = scope->model->graph;
    const NodeId a = expand(scope, syntax_operand(syntax, 0));
    const NodeId b = expand_exactly(scope, syntax_operand(syntax, 1));
    const Symbol *owner = scope->owner;
    if (a != NODE_NONE && b != NODE_NONE && owner && owner->kind == SYMBOL_PARAMETER &&
        symbol_rank(owner) == 0 && graph_is_known(graph, a) && graph_is_known(graph, b)) {
        const Violation violation = checks_examine(scope, OR(a, b));
        if (violation.found) {
            expand_fail(scope, syntax->place, "", "parameter '%s' divides 0 by 0", owner->name);
            return checks_blame(scope, violation);
        }
    }
    return algebra_quotient(graph, a, b, scope->context == CONTEXT_RATE);
}

static NodeId expand_operator(const Scope *scope, const Syntax *syntax) {
    Graph *graph = scope->model->graph;
    const Op op = syntax->op;
    if (op == OP_DIVIDE) {
        return expand_quotient(scope, syntax);
    }
    // Nothing cancels in these two, so a rate's factors may stay loose within them.
    if (op == OP_MULTIPLY || op == OP_ADD) {
        const NodeId a = expand(scope, syntax_operand(syntax, 0));
        return graph_binary(graph, op, a, expand(scope, syntax_operand(syntax, 1)));
    }
    const NodeId a = expand_operand(scope, syntax, 0);
    if (syntax->operands.count == 1) {
        return UNARY(op, a);
    }
    if (op == OP_AND || op == OP_OR) {
        const Scope exact = scope_exact(scope);
        const NodeId needed = op == OP_AND ? a : NOT(a);
        const NodeId b = expand_branch(&exact, needed, syntax_operand(syntax, 1));
        return graph_binary(graph, op, a, b);
    }
    return graph_binary(graph, op, a, expand_operand(scope, syntax, 1));
}

NodeId expand_branch(const Scope *scope, NodeId taken, const Syntax *syntax) {
    const Graph *graph = scope->model->graph;
    if (taken == NODE_NONE || taken == NODE_ZERO) {
        return taken;
    }
    const Guard guard = {taken, scope->guard};
    Scope inner = *scope;
    inner.guard = &guard;
    const NodeId value = expand(&inner, syntax);
    if (value == NODE_NONE && graph_is_constant(graph, taken) && graph_value(graph, taken) == 0) {
        scope->error->status = STATUS_OK;
        return NODE_ZERO;
    }
    return value;
}

static NodeId expand_kind(const Scope *scope, const Syntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_NUMBER:
        return graph_literal(scope->model->graph, syntax->number);
    case SYNTAX_DATE:
        return expand_date(scope, syntax);
    case SYNTAX_LABEL:
        return expand_fail(scope, syntax->place,
                           "a label is a subscript, as in I[\"0-4\"], or is compared with an index",
                           "the label \"%s\" is not a number", syntax->name);
    case SYNTAX_NAME:
        return expand_name(scope, syntax);
    case SYNTAX_CALL:
        return functions_expand(scope, syntax);
    case SYNTAX_SUM:
        return sums_expand(scope, syntax);
    default:
        return expand_operator(scope, syntax);
    }
}

// How many operations are distinct shows only as they are made, and memory may run out before they
// reach the limit. The graph's next growth, and then the plan, each need about as much again.
static bool memory_lasts(Model *model) {
    enum { PROBE_BYTES = 16 << 20 };
    const size_t bytes = graph_bytes(model->graph);
    if (bytes < model->expansion.probed + PROBE_BYTES) {
        return true;
    }
    model->expansion.probed = bytes;
    return arena_has_room(bytes);
}

// NODE_NONE if the graph may grow no more.
static NodeId check_size(const Scope *scope, Place place) {
    static const char sparse[] = "make its large tables sparse, with 'default: 0'";
    static const char split[] = "split the study into several runs";
    const Graph *graph = scope->model->graph;
    const size_t values = graph->columns.count * graph->points;
    if (graph->nodes.count > MODEL_MAX_NODES) {
        return expand_fail(scope, place, sparse, "the model comes to more than %s operations",
                           text_count(MODEL_MAX_NODES).text);
    }
    if (values > STUDY_MAX_VALUES) {
        return expand_fail(scope, place, split,
                           "what varies comes to more than %s values, over all the points",
                           text_count(STUDY_MAX_VALUES).text);
    }
    if (!memory_lasts(scope->model)) {
        const bool is_study = values > graph->nodes.count;
        return expand_fail(scope, place, is_study ? split : sparse,
                           "the model comes to more than %s %s, and there is no memory for more",
                           text_count(is_study ? values : graph->nodes.count).text,
                           is_study ? "values that vary" : "operations");
    }
    return NODE_ZERO;
}

NodeId expand(const Scope *scope, const Syntax *syntax) {
    Model *model = scope->model;
    if (scope->error->status != STATUS_OK || check_size(scope, syntax->place) == NODE_NONE) {
        return NODE_NONE;
    }
    bool too_deep = model->expansion.depth == MODEL_MAX_DEPTH;
    NodeId node = NODE_NONE;
    if (!too_deep) {
        model->expansion.depth++;
        node = expand_kind(scope, syntax);
        model->expansion.depth--;
        too_deep = node != NODE_NONE && graph_node(model->graph, node)->depth > MODEL_MAX_DEPTH;
    }
    return too_deep ? expand_fail(scope, syntax->place, "use sum(...) in place of a long chain",
                                  "with the definitions that it reads, this is more than %d deep",
                                  MODEL_MAX_DEPTH)
                    : node;
}

NodeId expand_exactly(const Scope *scope, const Syntax *syntax) {
    const Scope exact = scope_exact(scope);
    return expand(&exact, syntax);
}

NodeId expand_yaml(const Scope *scope, const YamlNode *yaml, const char *what) {
    const Syntax *syntax =
        scope->error->status == STATUS_OK ? names_parse(scope, yaml, what) : NULL;
    return syntax ? expand(scope, syntax) : NODE_NONE;
}

NodeId expand_known(const Scope *scope, const YamlNode *yaml, const char *what) {
    Graph *graph = scope->model->graph;
    const NodeId node = expand_yaml(scope, yaml, what);
    if (node == NODE_NONE) {
        return NODE_NONE;
    }
    if (!graph_is_known(graph, node)) {
        return expand_fail(scope, yaml->place, "",
                           "%s must be a constant: not drawn, and not changing during the run",
                           what);
    }
    if (graph_has(graph, node, TRAIT_FINITE)) {
        return node;
    }
    const Violation violation = checks_examine(scope, LESS(UNARY(OP_ABS, node), NUMBER(INFINITY)));
    if (violation.found) {
        expand_fail(scope, yaml->place, "", "%s is %s, not a finite number", what,
                    text_number(graph_value_at(graph, node, violation.point)).text);
        return checks_blame(scope, violation);
    }
    return node;
}

bool expand_is_fixed(const Scope *scope, NodeId node, Place place, const char *what) {
    const Graph *graph = scope->model->graph;
    if (graph_is_known(graph, node) && !graph_is_constant(graph, node)) {
        expand_fail(scope, place, "make a run for each value, with --set",
                    "%s cannot differ between scenarios, swept values or samples", what);
        return false;
    }
    return true;
}

bool expand_constant(const Scope *scope, const YamlNode *yaml, const char *what, double *value) {
    const NodeId node = expand_known(scope, yaml, what);
    if (node == NODE_NONE || !expand_is_fixed(scope, node, yaml->place, what)) {
        return false;
    }
    *value = graph_value(scope->model->graph, node);
    return true;
}

bool expand_whole(const Scope *scope, const YamlNode *yaml, const char *what, int limit,
                  int *value) {
    double number = 0;
    if (!expand_constant(scope, yaml, what, &number)) {
        return false;
    }
    if (number < 1 || number > limit || number != floor(number)) {
        return error_at(scope->error, yaml->place,
                        "%s is %s, but must be a whole number from 1 to %s", what,
                        text_number(number).text, text_count((uint64_t)limit).text);
    }
    *value = (int)number;
    return true;
}

// Requirements on values.

static const char *subject_text(Arena *arena, const Subject *subject) {
    return text_format(arena, "%s %s", subject->title,
                       symbol_element_name(arena, subject->symbol, subject->element));
}

// Where the scope is reached and `holds` is false. With `known_only`, the guards that the
// parameters do not settle are taken to be true.
static NodeId failure_of(const Scope *scope, NodeId holds, bool known_only) {
    Graph *graph = scope->model->graph;
    NodeId failed = AND(NOT(scope->owner ? scope->owner->overruled : NODE_ZERO), NOT(holds));
    for (const Guard *guard = scope->guard; guard; guard = guard->outer) {
        if (!known_only || graph_is_known(graph, guard->condition)) {
            failed = AND(guard->condition, failed);
        }
    }
    return failed;
}

Violation checks_examine(const Scope *scope, NodeId holds) {
    const Graph *graph = scope->model->graph;
    if (!graph_is_known(graph, holds) ||
        (graph_is_constant(graph, holds) && graph_value(graph, holds) != 0)) {
        return (Violation){0};
    }
    const NodeId failed = failure_of(scope, holds, true);
    const bool uniform = graph_is_constant(graph, failed);
    for (size_t point = 0; point < (uniform ? 1 : graph->points); point++) {
        if (graph_value_at(graph, failed, point) != 0) {
            return (Violation){true, uniform, point};
        }
    }
    return (Violation){0};
}

NodeId checks_blame(const Scope *scope, Violation violation) {
    if (!violation.everywhere) {
        study_blame(&scope->model->study, violation.point, scope->error);
    }
    return NODE_NONE;
}

NodeId checks_require(const Scope *scope, const Subject *subject, NodeId value, NodeId holds,
                      const char *problem, const char *hint) {
    Graph *graph = scope->model->graph;
    Arena *arena = scope->model->arena;
    if (value == NODE_NONE || holds == NODE_NONE) {
        return NODE_NONE;
    }
    Violation violation = checks_examine(scope, holds);
    if (violation.found) {
        violation.everywhere &= graph_is_constant(graph, value);
        expand_fail(scope, subject->place, hint, "%s is %s%s", subject_text(arena, subject),
                    text_number(graph_value_at(graph, value, violation.point)).text, problem);
        return checks_blame(scope, violation);
    }
    if (graph_is_known(graph, holds)) {
        return value;
    }
    const NodeId failed = failure_of(scope, holds, false);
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

NodeId checks_count(const Scope *scope, const Subject *subject, NodeId value, bool whole) {
    Graph *graph = scope->model->graph;
    value = checks_finite(scope, subject, value);
    if (value == NODE_NONE) {
        return NODE_NONE;
    }
    if (whole && !graph_has(graph, value, TRAIT_WHOLE)) {
        const NodeId rounded = UNARY(OP_ROUND, value);
        const NodeId slack = MULTIPLY(NUMBER(1e-9), GREATEST(UNARY(OP_ABS, value), NODE_ONE));
        value = checks_require(scope, subject, value,
                               AT_MOST(UNARY(OP_ABS, SUBTRACT(value, rounded)), slack),
                               ", not a whole number", "individuals are whole: use round(...)");
        value = value == NODE_NONE ? NODE_NONE : rounded;
    }
    value = checks_require(scope, subject, value, AT_MOST(NODE_ZERO, value),
                           ", but a count cannot be negative", "");
    return checks_require(scope, subject, value, AT_MOST(value, NUMBER(0x1p53)),
                          ", more than the largest count, 2^53", "");
}
