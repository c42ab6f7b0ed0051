// The condition of --given, and the outcomes that are themselves a yes or a no.
//
// The condition is read as one more outcome, and is the last of a replica's finals. What is then
// done with it is in ensemble/given.c.
#include "model/read/given.h"

#include <math.h>

#include "expr/build.h"
#include "model/read/read.h"

static bool check_kind(const Model *model, Error *error) {
    if (model->fluid) {
        return error_set(error, STATUS_INPUT,
                         "--given chooses among replicas, and a fluid has none");
    }
    return (model->options.purpose == PURPOSE_RUN && !model->options.is_open) ||
           error_set(error, STATUS_INPUT, "--given is only for a whole run, as 'episim run' makes");
}

bool given_read(Model *model, Error *error) {
    const char *text = model->options.given;
    if (!text || !check_kind(model, error)) {
        return !text;
    }
    Arena *arena = model->arena;
    Graph *graph = model->graph;
    const Source *source = source_from_string(arena, "--given", text);
    YamlNode *yaml = ARENA_NEW(arena, YamlNode, 1);
    *yaml = (YamlNode){.kind = YAML_SCALAR, .place = {source, 0}, .text = source->text};
    Symbol *symbol = ARENA_NEW(arena, Symbol, 1);
    *symbol = (Symbol){.kind = SYMBOL_OUTCOME,
                       .id = (int)(model->symbols.count + model->expansion.versions++),
                       .name = "met",
                       .place = yaml->place,
                       .yaml = yaml,
                       .state = SYMBOL_READY,
                       .elements = 1};
    const Scope scope = scope_outermost(model, symbol, CONTEXT_OUTCOME, error);
    const NodeId written = expand_yaml(&scope, yaml, "the condition");
    if (written == NODE_NONE) {
        return false;
    }
    const NodeId value = outcomes_finish(model, written);
    const NodeId met = AND(EQUAL(value, value), graph_truth(graph, value));
    VECTOR_PUSH(arena, model->kept,
                (Kept){"given", {symbol, 1, .nodes = arena_copy(arena, &met, 1, sizeof met)}});
    return true;
}

// A value that is missing, as in if(c, x > 0, nan()), does not count against it.
static bool is_indicator(const Model *model, NodeId id) {
    const Graph *graph = model->graph;
    const Node *node = graph_node(graph, id);
    if (node->op == OP_LITERAL) {
        return node->value == 0 || node->value == 1 || isnan(node->value);
    }
    if (node->op == OP_IF) {
        return is_indicator(model, graph_operand(graph, id, 1)) &&
               is_indicator(model, graph_operand(graph, id, 2));
    }
    const int known = map_get(&model->expansion.trackers, &id, sizeof id);
    if (known == MAP_ABSENT) {
        return op_is_logical(node->op) || graph_has(graph, id, TRAIT_BOOLEAN);
    }
    const Tracker *tracker = &model->trackers.items[known];
    return (tracker->kind == TRACK_FINAL || tracker->kind == TRACK_PEAK ||
            tracker->kind == TRACK_AT) &&
           is_indicator(model, tracker->x);
}

bool quantity_is_indicator(const Model *model, const Quantity *quantity) {
    bool varies = false;
    for (size_t i = 0; i < quantity->count; i++) {
        if (!is_indicator(model, quantity->nodes[i])) {
            return false;
        }
        varies |= !graph_is_known(model->graph, quantity->nodes[i]);
    }
    return varies;
}
