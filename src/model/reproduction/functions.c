// reproduction_number() is the spectral radius of the next-generation matrix F V^-1 (Diekmann,
// Heesterbeek and Roberts, 2010), and growth_rate() the leading eigenvalue of F - V.
//
// Under a discount s, a stay of any shape acts as a state that is left at constant rates, which
// follow from the Laplace transform of its law. The growth rate is then the s that solves the
// equation of Euler and Lotka.
#include "expr/build.h"
#include "model/reproduction/elimination.h"

// With more states at infection than this, their matrix may be far denser than the model.
enum { MOST_LATE = 40 };

// V + discount, and F.
typedef struct {
    NodeId *diagonal;
    Fluxes transfers, infections;
} Matrices;

static void add_scaled(Model *model, const Fluxes *from, const NodeId *by_column, Fluxes *fluxes) {
    Graph *graph = model->graph;
    for (size_t i = 0; i < from->count; i++) {
        Flux flux = from->items[i];
        flux.value = MULTIPLY(flux.value, by_column[flux.column]);
        VECTOR_PUSH(model->arena, *fluxes, flux);
    }
}

// The diagonal has room for twice the states. A stay of no length acts as one of the length 1 in
// which nothing happens, and which is not discounted.
static Matrices matrices_of(Model *model, NodeId discount) {
    Graph *graph = model->graph;
    const Infected *infected = model->infected;
    Matrices matrices = {.diagonal = ARENA_NEW(model->arena, NodeId, 2 * infected->states.count)};
    NodeId *end_rates = ARENA_NEW(model->arena, NodeId, infected->states.count);
    NodeId *takes_time = ARENA_NEW(model->arena, NodeId, infected->states.count);
    for (size_t i = 0; i < infected->states.count; i++) {
        const InfectedState *state = &infected->states.items[i];
        const NodeId hazard = ADD(discount, SUBTRACT(state->leaving, state->moving));
        NodeId chance = NODE_NONE;
        NodeId length = NODE_NONE;
        takes_time[i] = stay_takes_time(model, state->cell);
        if (stay_transform(model, state->cell, hazard, &chance, &length)) {
            length = ADD(length, NOT(takes_time[i]));
            matrices.diagonal[i] =
                ADD(DIVIDE(NODE_ONE, length), MULTIPLY(state->moving, takes_time[i]));
            end_rates[i] = DIVIDE(chance, length);
        } else {
            matrices.diagonal[i] = ADD(discount, state->leaving);
        }
    }
    add_scaled(model, &infected->transfers, takes_time, &matrices.transfers);
    add_scaled(model, &infected->infections, takes_time, &matrices.infections);
    add_scaled(model, &infected->at_ends, end_rates, &matrices.transfers);
    add_scaled(model, &infected->begun_at_ends, end_rates, &matrices.infections);
    return matrices;
}

static bool refuse_too_many(const Model *model, Place place, Error *error) {
    error_record(error, STATUS_INPUT, place,
                 "the %s infected states are too many, and too closely linked, for their "
                 "eigenvalue to be found",
                 text_count(model->infected->states.count).text);
    return error_hint(error, "work it out in a model with fewer strata or stages");
}

static bool check_infections(Model *model, Place place, Error *error) {
    if (model_individuals(model)) {
        error_record(error, STATUS_INPUT, place,
                     "with '%s', the spread depends on who is near whom, so the counts alone give "
                     "no reproduction number or growth rate",
                     model_individuals(model));
        return error_hint(error, "take the growth of count(infection) in place of it");
    }
    const bool is_first = !model->infected->is_linear;
    infected_linearise(model);
    if (model->infected->work > INFECTED_MOST_WORK) {
        return refuse_too_many(model, place, error);
    }
    if (is_first && model->infected->omitted) {
        model_warn(model, yaml_get_key(model->root, "infected")->place, "add it to the list",
                   "%s seems to pass the infection on, but is not in 'infected', so reproduction "
                   "numbers and growth rates leave it out",
                   model->infected->omitted->name);
    }
    if (model->infected->infections.count + model->infected->begun_at_ends.count == 0) {
        error_record(error, STATUS_INPUT, place,
                     "no transition makes a new infection at a rate that rises with what "
                     "'infected' lists");
        return error_hint(error, "list every compartment and continuous state that carries the "
                                 "infection, also those that are not yet infectious");
    }
    return true;
}

static NodeId find_root(Model *model, const ZMatrix *matrix, Place place, Error *error) {
    const NodeId root = elimination_find_root(model->graph, matrix);
    if (root == NODE_NONE) {
        refuse_too_many(model, place, error);
    }
    return root;
}

static NodeId add_unknown(Graph *graph) {
    return graph_cell(graph, 0, DEPENDS_UNKNOWN, TRAIT_FINITE);
}

static bool check_exits(Model *model, const NodeId *diagonal, Place place, Error *error) {
    for (size_t i = 0; i < model->infected->states.count; i++) {
        const InfectedState *state = &model->infected->states.items[i];
        if (diagonal[i] == NODE_ZERO) {
            error_record(error, STATUS_INPUT, place,
                         "nothing ever leaves %s, so there is no finite reproduction number",
                         symbol_element_name(model->arena, state->symbol, state->element));
            return error_hint(error, "if it does not spread the infection, take it out of "
                                     "'infected'; otherwise use growth_rate()");
        }
    }
    return true;
}

// With y for the new infections in each state at infection, it solves V x = y and s y = F x.
NodeId infected_number(Model *model, NodeId discount, Place place, Error *error) {
    if (!check_infections(model, place, error)) {
        return NODE_NONE;
    }
    const Matrices matrices = matrices_of(model, discount);
    if (!check_exits(model, matrices.diagonal, place, error)) {
        return NODE_NONE;
    }
    const int states = (int)model->infected->states.count;
    const NodeId unknown = add_unknown(model->graph);
    ZMatrix matrix = {states, matrices.diagonal, matrices.transfers, states};
    int *rows = ARENA_NEW(model->arena, int, states);
    for (size_t i = 0; i < matrices.infections.count; i++) {
        Flux flux = matrices.infections.items[i];
        if (rows[flux.row] == 0) {
            rows[flux.row] = matrix.size;
            matrices.diagonal[matrix.size++] = unknown;
            VECTOR_PUSH(model->arena, matrix.entries, (Flux){flux.row, rows[flux.row], NODE_ONE});
        }
        flux.row = rows[flux.row];
        VECTOR_PUSH(model->arena, matrix.entries, flux);
    }
    matrix.first_late = matrix.size - states <= MOST_LATE ? states : 0;
    return find_root(model, &matrix, place, error);
}

NodeId infected_growth(Model *model, Place place, Error *error) {
    if (!check_infections(model, place, error)) {
        return NODE_NONE;
    }
    Matrices matrices = matrices_of(model, add_unknown(model->graph));
    VECTOR_APPEND(model->arena, matrices.transfers, matrices.infections);
    const ZMatrix matrix = {(int)model->infected->states.count, matrices.diagonal,
                            matrices.transfers, 0};
    return find_root(model, &matrix, place, error);
}

static bool is_readable(const Scope *scope, const Syntax *call) {
    const Model *model = scope->model;
    if (!yaml_get(model->root, "infected")) {
        expand_fail(scope, call->place, "add a line such as 'infected: [E, I]'",
                    "%s() needs to know which compartments are infected", call->name);
    } else if (!model->infected || scope->context < CONTEXT_CURRENT) {
        expand_fail(scope, call->place, "it belongs under 'outputs' or 'outcomes'",
                    "%s() is worked out from the rates, so the model itself cannot read it",
                    call->name);
    }
    return scope->error->status == STATUS_OK && elements_may_read_time(scope, call);
}

NodeId reproduction_number_expand(const Scope *scope, const Syntax *call) {
    Infected *infected = scope->model->infected;
    if (!is_readable(scope, call)) {
        return NODE_NONE;
    }
    if (infected->number <= NODE_ZERO) {
        infected->number = infected_number(scope->model, NODE_ZERO, call->place, scope->error);
    }
    return infected->number;
}

NodeId growth_rate_expand(const Scope *scope, const Syntax *call) {
    Infected *infected = scope->model->infected;
    if (!is_readable(scope, call)) {
        return NODE_NONE;
    }
    if (infected->growth <= NODE_ZERO) {
        infected->growth = infected_growth(scope->model, call->place, scope->error);
    }
    return infected->growth;
}
