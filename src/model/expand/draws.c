// Random draws in expressions. A draw is a node like any other, whose random numbers are named by
// its site, its replica and an occasion, such as the number of the output or of the event's firing.
// So it gives the same value however often, and in whatever order, a kernel evaluates it.
#include <math.h>
#include <string.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/expand/expand.h"

bool priors_reads_draw(Graph *graph, NodeId id) {
    Arena scratch = {0};
    Nodes parts = {0};
    graph_gather(graph, id, DEPENDS_REPLICA, &(Map){.arena = &scratch}, &parts);
    arena_free(&scratch);
    bool found = false;
    for (size_t i = 0; i < parts.count; i++) {
        found |= op_is_draw(graph_node(graph, parts.items[i])->op);
    }
    return found;
}

// The host works out a prior's density, and cannot know what a replica has drawn for itself.
static bool has_density(Graph *graph, NodeId draw) {
    const Op law = graph_node(graph, draw)->op;
    bool has = law >= OP_UNIFORM && law <= OP_EXPONENTIAL;
    for (int i = 0; has && i < op_info(law)->arity; i++) {
        has = !priors_reads_draw(graph, graph_operand(graph, draw, i));
    }
    return has;
}

// The cell that stands for a draw of this symbol, or NODE_NONE if each replica is to draw it.
static NodeId priors_free(Model *model, const Symbol *symbol, int64_t element, NodeId draw) {
    Graph *graph = model->graph;
    if (model->options.purpose != PURPOSE_FIT || symbol->kind != SYMBOL_PARAMETER ||
        !has_density(graph, draw)) {
        return NODE_NONE;
    }
    for (size_t i = 0; i < model->priors.count; i++) {
        if (model->priors.items[i].draw == draw) {
            return model->priors.items[i].cell;
        }
    }
    const NodeId cell = model_add_cell(model, DEPENDS_REPLICA, graph_node(graph, draw)->traits);
    graph->nodes.items[cell].is_open = true;
    VECTOR_PUSH(model->arena, model->priors, (Prior){symbol, element, draw, cell});
    return cell;
}

// Sites below this name the methods' own streams.
enum { FIRST_SITE = 1 << 26 };

// A draw's stream is named by its entry, element and place in the expression. So adding another
// entry, or pruning a term, leaves its numbers as they were.
int32_t draws_site(const Scope *scope, int ordinal) {
    Expansion *expansion = &scope->model->expansion;
    // An observation shares its names with outputs, and so shares their number here.
    const SymbolKind kind = scope->owner->kind;
    const uint64_t place[] = {kind - (kind >= SYMBOL_OBSERVATION), scope->salt, (uint64_t)ordinal};
    uint64_t hash = hash_bytes(0, place, sizeof place);
    hash = hash_bytes(hash, scope->owner->name, strlen(scope->owner->name));
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        hash = hash_bytes(hash, &binding->position, sizeof binding->position);
    }
    int32_t site = map_get(&expansion->sites, &hash, sizeof hash);
    for (uint64_t attempt = hash; site == MAP_ABSENT; attempt++) {
        const int32_t candidate = FIRST_SITE + (int32_t)(attempt % (INT32_MAX - FIRST_SITE));
        if (map_get(&expansion->used_sites, &candidate, sizeof candidate) == MAP_ABSENT) {
            site = candidate;
            map_put(&expansion->used_sites, &site, sizeof site, 1);
            map_put(&expansion->sites, &hash, sizeof hash, site);
        }
    }
    return site;
}

// A fractional count as a number of trials: rounded up or down at random, which keeps its mean.
static NodeId whole_trials(const Scope *scope, int ordinal, NodeId count) {
    Graph *graph = scope->model->graph;
    const NodeId chance =
        draws_make(scope, OP_UNIFORM, -1 - ordinal, (NodeId[]){NODE_ZERO, NODE_ONE});
    return ADD(FLOOR(count), LESS(chance, SUBTRACT(count, FLOOR(count))));
}

NodeId draws_make(const Scope *scope, Op law, int ordinal, const NodeId *arguments) {
    Graph *graph = scope->model->graph;
    if (scope->model->options.continuous && scope->owner->kind >= SYMBOL_TRANSITION) {
        return algebra_mean(graph, law, arguments);
    }
    const size_t count = (size_t)op_info(law)->arity;
    NodeId operands[4];
    memcpy(operands, arguments, count * sizeof *operands);
    operands[count] = scope->occasion;
    if (law == OP_BINOMIAL && graph_depends(graph, operands[0], DEPENDS_REAL)) {
        operands[0] = whole_trials(scope, ordinal, operands[0]);
    }
    return graph_apply(graph, law, draws_site(scope, ordinal), operands, count + 1);
}

// What a law asks of its arguments, and whether these meet it.
static const char *requirement(Graph *graph, Op law, NodeId a, NodeId b, NodeId *met) {
    switch (law) {
    case OP_UNIFORM:
        *met = AT_MOST(a, b);
        return "lo must be at most hi";
    case OP_NORMAL:
    case OP_LOGNORMAL:
        *met = AT_MOST(NODE_ZERO, b);
        return "the sd cannot be negative";
    case OP_BINOMIAL:
        *met = AND(AT_MOST(NODE_ZERO, a), EQUAL(a, FLOOR(a)));
        *met = AND(*met, AND(AT_MOST(NODE_ZERO, b), AT_MOST(b, NODE_ONE)));
        return "n must be a count, and p from 0 to 1";
    case OP_BETA:
        *met = AND(LESS(NODE_ZERO, a), LESS(NODE_ZERO, b));
        return "a and b must be positive";
    case OP_NEGATIVE_BINOMIAL:
        *met = AND(AT_MOST(NODE_ZERO, a), LESS(NODE_ZERO, b));
        return "the size must be positive, and the mean cannot be negative";
    default:
        *met = AND(AT_MOST(NODE_ZERO, a), AT_MOST(NODE_ZERO, b));
        return "its arguments cannot be negative";
    }
}

NodeId draws_expand(const Scope *scope, const Syntax *call, Op law, const NodeId *arguments) {
    Graph *graph = scope->model->graph;
    const NodeId a = arguments[0];
    const NodeId b = arguments[1];
    if (a == NODE_NONE || b == NODE_NONE) {
        return NODE_NONE;
    }
    if (scope->occasion == NODE_NONE) {
        return expand_fail(scope, call->place,
                           "draw it once for each replica under 'parameters', or set a variable in "
                           "an event",
                           "%s() is a random draw, which cannot stand here", call->name);
    }
    // What only a replica knows is checked by the draw's value. Here it stands as a sound 1.
    const bool known = graph_is_known(graph, a) && graph_is_known(graph, b);
    NodeId met = NODE_ONE;
    const char *hint = requirement(graph, law, known ? a : NODE_ONE, known ? b : NODE_ONE, &met);
    const Violation violation = checks_examine(scope, met);
    if (violation.found) {
        expand_fail(scope, call->place, hint, "%s(%s) has impossible arguments", call->name,
                    op_info(law)->parameters);
        return checks_blame(scope, violation);
    }
    const NodeId draw = draws_make(scope, law, call->ordinal, arguments);
    ((Symbol *)scope->owner)->draws++;
    const NodeId cell = priors_free(scope->model, scope->owner, scope_element(scope), draw);
    if (cell != NODE_NONE) {
        return cell;
    }
    const Subject subject = {text_format(graph->arena, "the draw of %s() for", call->name),
                             scope->owner, scope_element(scope), call->place};
    return checks_require(scope, &subject, draw, LESS(UNARY(OP_ABS, draw), NUMBER(INFINITY)),
                          ": its arguments are impossible or too large", hint);
}
