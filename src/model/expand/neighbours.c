// neighbours(X) is linear in the counts that X names, so it comes down to a weighted sum of cells:
// one for each layer, run of consecutive counts, and way in which a neighbour's own values weigh
// them. Within X, a bare name stands for its value in the neighbour's own stratum.
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "expr/algebra.h"
#include "expr/build.h"
#include "expr/separate.h"
#include "model/expand/expand.h"
#include "model/people.h"

NodeId people_find(const Model *model, const char *name) {
    const int leaf = model->people ? map_get_name(&model->people->names, name) : MAP_ABSENT;
    return leaf == MAP_ABSENT ? NODE_NONE : leaf;
}

bool people_is_trait(const Scope *scope) {
    return scope->model->people && scope->occasion == scope->model->people->person;
}

// The neighbour's strata. The argument is rewritten as a sum over the dimensions of the counts that
// it names bare, whose indices have names that no user can write.

static const Symbol *bare_symbol(const Scope *scope, const Syntax *syntax) {
    Symbol *symbol = syntax_is_bare(syntax) ? scope_symbol(scope, syntax->name) : NULL;
    return symbol && symbol_prepare(scope->model, symbol, scope->error) ? symbol : NULL;
}

static bool takes_whole_symbols(const Syntax *syntax) {
    return syntax->kind == SYNTAX_CALL &&
           word_is_among(syntax->name, YAML_WORDS("total", "size", "spectral_radius"));
}

static const Binder *binder_over(const Syntax *sum, const Dimension *dimension) {
    for (size_t i = 0; dimension && i < sum->binders.count; i++) {
        if (text_equal(sum->binders.items[i].range, dimension->axis.name)) {
            return &sum->binders.items[i];
        }
    }
    return NULL;
}

static void add_binders(const Scope *scope, const Syntax *syntax, Syntax *sum) {
    Arena *arena = scope->model->arena;
    const Symbol *symbol = bare_symbol(scope, syntax);
    for (size_t i = 0; symbol && i < symbol_rank(symbol) && names_read_state(scope, syntax); i++) {
        const Dimension *dimension = symbol->axes[i];
        if (dimension && !binder_over(sum, dimension) && sum->binders.count < MAX_RANK) {
            const char *range = dimension->axis.name;
            VECTOR_PUSH(arena, sum->binders,
                        (Binder){.name = text_format(arena, "the neighbour's %s", range),
                                 .range = range,
                                 .of_sum = true,
                                 .place = syntax->place});
        }
    }
    for (size_t i = 0; !takes_whole_symbols(syntax) && i < syntax->operands.count; i++) {
        add_binders(scope, syntax_operand(syntax, i), sum);
    }
}

// The subscripts of a bare name. Along any other dimension, it keeps the index that is implied.
static void add_subscripts(const Scope *scope, const Symbol *symbol, const Syntax *sum,
                           Syntax *name) {
    Arena *arena = scope->model->arena;
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        const Binder *binder = binder_over(sum, symbol->axes[i]);
        const Binding *implied = scope_implied(scope, symbol, i, NULL);
        bool is_repeated = false;
        for (size_t k = 0; k < i; k++) {
            is_repeated |= symbol->axes[k] == symbol->axes[i];
        }
        if (is_repeated || (!binder && !implied)) {
            name->operands.count = 0;
            return;
        }
        const Syntax index = {.kind = SYNTAX_NAME,
                              .name = binder ? binder->name : implied->name,
                              .place = name->place};
        VECTOR_PUSH(arena, name->operands, arena_copy(arena, &index, 1, sizeof index));
    }
}

static const Syntax *at_neighbour(const Scope *scope, const Syntax *syntax, const Syntax *sum) {
    Arena *arena = scope->model->arena;
    if (takes_whole_symbols(syntax)) {
        return syntax;
    }
    Syntax *copy = arena_copy(arena, syntax, 1, sizeof *syntax);
    memset(&copy->operands, 0, sizeof copy->operands);
    for (size_t i = 0; i < syntax->operands.count; i++) {
        VECTOR_PUSH(arena, copy->operands, at_neighbour(scope, syntax_operand(syntax, i), sum));
    }
    const Symbol *symbol = bare_symbol(scope, syntax);
    if (symbol) {
        add_subscripts(scope, symbol, sum, copy);
    }
    return copy;
}

static NodeId expand_argument(const Scope *scope, const Syntax *argument) {
    Arena *arena = scope->model->arena;
    Syntax *sum = ARENA_NEW(arena, Syntax, 1);
    *sum = (Syntax){.kind = SYNTAX_SUM, .place = argument->place};
    add_binders(scope, argument, sum);
    if (sum->binders.count == 0) {
        return expand_exactly(scope, argument);
    }
    VECTOR_PUSH(arena, sum->operands, at_neighbour(scope, argument, sum));
    return expand_exactly(scope, sum);
}

// The sums.

static NodeId leaf_for(Model *model, NeighbourSum sum) {
    People *people = model->people;
    int leaf = map_get(&people->leaves, &sum, sizeof sum);
    if (leaf == MAP_ABSENT) {
        const unsigned traits = graph_node(model->graph, sum.weight)->traits;
        leaf = model_add_cell(model, DEPENDS_NEIGHBOURS | DEPENDS_HOST | DEPENDS_SCRATCH,
                              traits & (TRAIT_FINITE | TRAIT_NONNEGATIVE));
        map_put(&people->leaves, &sum, sizeof sum, leaf);
        sum.leaf = leaf;
        VECTOR_PUSH(model->arena, people->sums, sum);
    }
    return leaf;
}

static NodeId sum_of_product(Model *model, Product product, int layer) {
    Graph *graph = model->graph;
    Nodes cells = {0}, leaves = {0};
    if (!graph_has(graph, product.linear, TRAIT_HEADCOUNT) ||
        graph_depends(graph, product.own, DEPENDS_STATE | DEPENDS_NEIGHBOURS) ||
        !expand_list_cells(model, product.linear, &(int){0}, &cells) || !cells.items) {
        return NODE_NONE;
    }
    qsort(cells.items, cells.count, sizeof *cells.items, number_compare_int32);
    for (size_t first = 0, end = 1; first < cells.count; first = end++) {
        while (end < cells.count && cells.items[end] == cells.items[end - 1] + 1) {
            end++;
        }
        const NeighbourSum sum = {cells.items[first], cells.items[end - 1] + 1, layer, product.own,
                                  NODE_NONE};
        VECTOR_PUSH(model->arena, leaves, leaf_for(model, sum));
    }
    return MULTIPLY(product.common, algebra_total(graph, leaves.items, leaves.count));
}

// Sets the layers from `first` up to `end` that a call reads.
static bool find_layers(const Scope *scope, const Syntax *call, size_t *first, size_t *end) {
    const Contacts *contacts = scope->model->contacts;
    *first = 0;
    *end = contacts->layers.count;
    if (call->operands.count == 1) {
        return true;
    }
    const Syntax *layer = syntax_operand(call, 1);
    if (!syntax_is_bare(layer) && layer->kind != SYNTAX_LABEL) {
        return error_at(scope->error, layer->place,
                        "this must be the name of a layer, as in neighbours(I, school)");
    }
    Suggestion suggestion = {.typed = layer->name};
    for (; *first < contacts->layers.count; ++*first) {
        if (text_equal(contacts->layers.items[*first].name, layer->name)) {
            *end = *first + 1;
            return true;
        }
        suggestion_offer(&suggestion, contacts->layers.items[*first].name);
    }
    error_record(scope->error, STATUS_INPUT, layer->place, "the network has no layer '%s'",
                 layer->name);
    error_record_hint(scope->error, "name its layers under 'layers'; to count the neighbours in "
                                    "two compartments, write neighbours(A + B)");
    error_suggest(scope->error, &suggestion);
    return false;
}

NodeId neighbours_expand(const Scope *scope, const Syntax *call) {
    Model *model = scope->model;
    Graph *graph = model->graph;
    if (!model->contacts) {
        return expand_fail(scope, call->place, "add a 'network' section with 'edges'",
                           "neighbours() needs a contact network");
    }
    if (!density_is_readable(scope) || !model->people) {
        return density_refuse(scope, call->place);
    }
    size_t first = 0, end = 0;
    const Syntax *argument = syntax_operand(call, 0);
    const NodeId counted =
        find_layers(scope, call, &first, &end) ? expand_argument(scope, argument) : NODE_NONE;
    if (counted == NODE_NONE) {
        return NODE_NONE;
    }
    const Separation separation = {graph, DEPENDS_HOST | DEPENDS_STATE, DEPENDS_STATE, true};
    const Products products = separate(&separation, counted);
    Nodes sums = {0};
    for (size_t i = 0; i < products.count * (end - first); i++) {
        const Product product = products.items[i % products.count];
        const NodeId sum = sum_of_product(model, product, (int)(first + i / products.count));
        if (sum == NODE_NONE) {
            return expand_fail(scope, argument->place,
                               "write neighbours(I), neighbours(I + 0.5 * A), or with a trait "
                               "neighbours(infectiousness * I)",
                               "neighbours() takes a compartment, or a weighted sum of them");
        }
        if (graph_depends(graph, product.own, DEPENDS_EPOCH | DEPENDS_TIME)) {
            return expand_fail(
                scope, argument->place,
                "write what changes as a factor, as in effort * neighbours(risk * I)",
                "within neighbours(), a trait or an attribute can only be multiplied "
                "by what changes during a run");
        }
        VECTOR_PUSH(model->arena, sums, sum);
    }
    return algebra_total(graph, sums.items, sums.count);
}
