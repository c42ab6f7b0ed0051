// A resumable plan works out all that it derives from the state, such as rates and totals, at the
// start of each advance. So changing the model's own cells is all that a write takes. The states go
// to the host and back as bytes, since some of their other cells are bits and not numbers.
#include "simulation/state_access.h"

#include <math.h>

#include "plan/continuous/paths.h"

const Symbol *state_find(const Simulation *simulation, const char *name, Error *error) {
    const Model *model = simulation->plan->model;
    const Symbol *symbol = model_find(model, SYMBOL_COMPARTMENT, name);
    if (symbol && (symbol->kind == SYMBOL_COMPARTMENT || symbol->kind == SYMBOL_VARIABLE)) {
        return symbol;
    }
    Suggestion suggestion = {.typed = name};
    model_offer_names(model, SYMBOL_COMPARTMENT, SYMBOL_VARIABLE, &suggestion);
    error_record(error, STATUS_INPUT, (Place){0}, "the model has no compartment or variable '%s'",
                 name);
    error_suggest(error, &suggestion);
    return NULL;
}

typedef struct {
    const Plan *plan;
    void *bytes; // [replica][slot]
} States;

// The cells of one element in one replica.
typedef struct {
    size_t replica;
    int first, count;
} Cells;

static Cells cells_of(const Symbol *symbol, size_t position) {
    const size_t element = position % (size_t)symbol->elements;
    const StageChain *chain = symbol->chains ? &symbol->chains[element] : NULL;
    return (Cells){position / (size_t)symbol->elements,
                   chain ? chain->first_cell : symbol->first_cell + (int)element,
                   chain ? chain->stages : 1};
}

static size_t place_of(const States *states, Cells cells, int stage) {
    return cells.replica * states->plan->saved_cells +
           (size_t)states->plan->slots[cells.first + stage];
}

static double get(const States *states, Cells cells, int stage) {
    const size_t place = place_of(states, cells, stage);
    return plan_is_single(states->plan) ? ((float *)states->bytes)[place]
                                        : ((double *)states->bytes)[place];
}

static void put(const States *states, Cells cells, int stage, double value) {
    const size_t place = place_of(states, cells, stage);
    if (plan_is_single(states->plan)) {
        ((float *)states->bytes)[place] = (float)value;
    } else {
        ((double *)states->bytes)[place] = value;
    }
}

static double total_of(const States *states, Cells cells) {
    double total = 0;
    for (int stage = 0; stage < cells.count; stage++) {
        total += get(states, cells, stage);
    }
    return total;
}

static bool fetch(const Simulation *simulation, Arena *arena, States *states, Error *error) {
    const Buffer *buffer = simulation->shards->states;
    *states = (States){simulation->plan, arena_alloc(arena, buffer_size(buffer), 1)};
    return buffer_read(buffer, 0, buffer_size(buffer), states->bytes, error);
}

// An engine that a section calls for keeps individuals, of which the counts are only a summary.
static bool is_summary(const Simulation *simulation, const Symbol *symbol) {
    return simulation->plan->section && symbol->kind == SYMBOL_COMPARTMENT;
}

bool state_read_values(const Simulation *simulation, const Symbol *symbol, double *values,
                       Error *error) {
    if (is_summary(simulation, symbol)) {
        Observable found;
        return simulation_find(simulation, symbol->name, &found, error) &&
               simulation_observe(simulation, found, values, error);
    }
    Arena scratch = {0};
    States states;
    const bool ok =
        simulation_check_advanced(simulation, error) && fetch(simulation, &scratch, &states, error);
    for (size_t i = 0; ok && i < simulation_size(simulation) * (size_t)symbol->elements; i++) {
        values[i] = total_of(&states, cells_of(symbol, i));
    }
    arena_free(&scratch);
    return ok;
}

static bool check_value(const Plan *plan, const Symbol *symbol, size_t position, double value,
                        Arena *arena, Error *error) {
    const Cells cells = cells_of(symbol, position);
    const bool is_whole = model_cell_is_whole(plan->model, cells.first);
    const double most = is_whole               ? plan_is_single(plan) ? 0x1p24 : 0x1p53
                        : plan_is_single(plan) ? 0x1p127
                                               : INFINITY;
    const char *rule = !isfinite(value)                                  ? "a finite number"
                       : symbol->kind == SYMBOL_COMPARTMENT && value < 0 ? "at least 0"
                       : is_whole && value != floor(value) ? "a whole number under this method"
                       : fabs(value) > most ? text_format(arena, "at most %s in this precision",
                                                          text_number(most).text)
                                            : NULL;
    return !rule || error_set(error, STATUS_INPUT, "%s must be %s, but is given %s in replica %zu",
                              symbol_element_name(arena, symbol,
                                                  (int64_t)(position % (size_t)symbol->elements)),
                              rule, text_number(value).text, cells.replica);
}

// Each stage keeps its share of the total. Whole counts are rounded along their running sum, so
// that they add up exactly and none grows.
static void shrink(const States *states, Cells cells, double total, double wanted) {
    const bool is_whole = model_cell_is_whole(states->plan->model, cells.first);
    double passed = 0, kept = 0;
    for (int stage = 0; stage < cells.count; stage++) {
        passed += get(states, cells, stage);
        const double share = stage + 1 == cells.count ? wanted : passed / total * wanted;
        const double reached = is_whole ? round(share) : share;
        put(states, cells, stage, fmax(reached - kept, 0));
        kept = reached;
    }
}

bool state_write_values(Simulation *simulation, const Symbol *symbol, const double *values,
                        Error *error) {
    if (is_summary(simulation, symbol)) {
        return error_set(error, STATUS_INPUT,
                         "'%s' cannot be written, because this model follows each individual",
                         symbol->name) ||
               error_hint(
                   error,
                   "let a transition move them, at a rate that is a parameter, and change that");
    }
    Arena scratch = {0};
    States states;
    bool ok =
        simulation_check_advanced(simulation, error) && fetch(simulation, &scratch, &states, error);
    for (size_t i = 0; ok && i < simulation_size(simulation) * (size_t)symbol->elements; i++) {
        const Cells cells = cells_of(symbol, i);
        const double total = total_of(&states, cells);
        ok = check_value(simulation->plan, symbol, i, values[i], &scratch, error);
        if (ok && cells.count == 1) {
            put(&states, cells, 0, values[i]);
        } else if (ok && values[i] > total) {
            put(&states, cells, 0, get(&states, cells, 0) + (values[i] - total));
        } else if (ok && values[i] < total) {
            shrink(&states, cells, total, values[i]);
        }
        if (symbol->equation) { // or its old path would overrule it
            const int has_begun =
                model_cell_index(states.plan->model, states.plan->paths->has_begun);
            put(&states, (Cells){cells.replica, has_begun, 1}, 0, 0);
        }
    }
    Buffer *buffer = ok ? simulation->shards->states : NULL;
    ok = ok && (simulation->is_started =
                    buffer_write(buffer, 0, buffer_size(buffer), states.bytes, error));
    arena_free(&scratch);
    return ok;
}

static const Quantity *find_parameter(const Model *model, const char *name) {
    for (size_t i = 0; i < model->parameters.count; i++) {
        if (text_equal(model->parameters.items[i].symbol->name, name)) {
            return &model->parameters.items[i];
        }
    }
    return NULL;
}

typedef VECTOR(LeafValues) Leaves;

// Each element must be a leaf, or else a 0 that the model has left out and that stays 0.
static bool add_leaves(const Model *model, const Model *other, const char *name, Arena *arena,
                       Leaves *leaves) {
    const Quantity *old = find_parameter(model, name), *new = find_parameter(other, name);
    if (!old || !new || old->symbol->series || new->symbol->series ||
        old->symbol->versions.count > 0 || old->count != new->count ||
        !old->elements != !new->elements) {
        return false;
    }
    bool *is_leaf = ARENA_NEW(arena, bool, model->graph->nodes.count);
    for (size_t i = 0; i < old->symbol->leaves.count; i++) {
        is_leaf[old->symbol->leaves.items[i]] = true;
    }
    double *values = ARENA_NEW(arena, double, old->count);
    for (size_t i = 0; i < old->count; i++) {
        const NodeId node = old->nodes[i];
        if (!graph_is_constant(other->graph, new->nodes[i]) ||
            (old->elements && old->elements[i] != new->elements[i])) {
            return false;
        }
        values[i] = graph_current_value(other->graph, new->nodes[i], 0);
        if (is_leaf[node]) {
            VECTOR_PUSH(arena, *leaves, (LeafValues){node, &values[i], 1});
        } else if (node != NODE_ZERO || values[i] != 0) {
            return false;
        }
    }
    return true;
}

bool simulation_take_parameters(Simulation *simulation, const Model *other, Words names,
                                Error *error) {
    const Model *model = simulation->plan->model;
    Arena scratch = {0};
    Leaves leaves = {0};
    size_t taken = 0;
    while (taken < names.count && add_leaves(model, other, names.items[taken], &scratch, &leaves)) {
        taken++;
    }
    const bool ok = taken == names.count && graph_bind(model->graph, leaves.items, leaves.count) &&
                    simulation_bind(simulation, NULL, 0);
    if (!ok) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "'%s' cannot be changed in this way while the simulation is under way",
                     taken < names.count ? names.items[taken]
                                         : words_list(&scratch, names, names.count));
        error_record_hint(error,
                          "only a parameter that is given as numbers can change, and a 0 in a "
                          "matrix must stay 0; "
                          "initial values, sizes, series and the times of events cannot change");
    }
    arena_free(&scratch);
    return ok;
}
