// Where the initial counts stand in their stages and stays, and what a result keeps of a stay.
#include "expr/build.h"
#include "model/read/stays.h"
#include "model/state.h"

typedef uint32_t uint;
#include "stays/layout.cl"

#define STATE_STAYS "state/stays"

enum { KEPT_VALUES = 1 + KEPT_TIMES };

bool stages_are_spread(const Symbol *transition, bool *are_spread, Error *error) {
    const YamlNode *yaml = transition ? yaml_get(transition->yaml, "initial_stages") : NULL;
    int choice = 0;
    const bool ok = !yaml || yaml_choice(yaml, YAML_WORDS("first", "spread"), "'initial_stages'",
                                         &choice, error);
    *are_spread = choice == 1;
    return ok;
}

// Each stage gets as many, and those who are left over go to stages that follow each other round
// from a random one. So every stage has its share on average.
NodeId stages_initial_count(Model *model, const Symbol *symbol, int64_t element, int stage,
                            NodeId total) {
    Graph *graph = model->graph;
    const StageChain *chain = &symbol->chains[element];
    Error ignored; // the transition has been read
    bool is_spread = false;
    if (chain->stages == 1 || !stages_are_spread(chain->timed_by, &is_spread, &ignored) ||
        !is_spread) {
        return stage == 0 ? total : NODE_ZERO;
    }
    const NodeId stages = NUMBER(chain->stages);
    if (!chain->whole) {
        return DIVIDE(total, stages);
    }
    const NodeId rest = MOD(total, stages), has_rest = LESS(NODE_ZERO, rest);
    NodeId place = NUMBER(stage);
    // The counts in a model of individuals must be known.
    if (!model_individuals(model) &&
        (!graph_is_constant(graph, has_rest) || graph_value(graph, has_rest) != 0)) {
        Binding bindings[MAX_RANK];
        Scope scope = scope_of_element(scope_outermost(model, symbol, CONTEXT_INITIAL, &ignored),
                                       element, bindings);
        scope.salt = 1;
        const NodeId turn = draws_make(&scope, OP_UNIFORM, -1, (NodeId[]){NODE_ZERO, stages});
        place = MOD(ADD(place, FLOOR(turn)), stages);
    }
    return ADD(DIVIDE(SUBTRACT(total, rest), stages), LESS(place, rest));
}

const char *stages_describe_start(const Model *model, const Symbol *compartment) {
    for (int64_t element = 0; element < compartment->elements; element++) {
        const StageChain *chain = &compartment->chains[element];
        bool is_spread = false;
        stages_are_spread(chain->timed_by, &is_spread, &(Error){0});
        if (chain->stages > 1 && !model->origin) {
            return is_spread ? ", starting spread over them" : ", starting in the first";
        }
        if (stays_find(model, chain->first_cell) >= 0 && !model->origin) {
            return is_spread ? ", starting spread over their stays" : ", starting their stays";
        }
    }
    return "";
}

// The kept values of a compartment, by its elements in a row.
static Symbol *kept_symbol(Model *model, const Symbol *compartment) {
    Symbol *symbol = ARENA_NEW(model->arena, Symbol, 1);
    *symbol = (Symbol){.kind = SYMBOL_COMPARTMENT,
                       .name = compartment->name,
                       .place = compartment->place,
                       .extents = {compartment->elements, KEPT_VALUES},
                       .elements = compartment->elements * KEPT_VALUES};
    VECTOR_PUSH(model->arena, symbol->binders, (Binder){.name = "stratum"});
    VECTOR_PUSH(model->arena, symbol->binders, (Binder){.name = "time left"});
    return symbol;
}

static bool read_origin(Model *model, const Symbol *symbol, Stay *stay, Error *error) {
    const Symbol *own = stay->compartment;
    if (!origin_replaces(model, own->versions.count > 0 ? own->versions.items[0] : own, false)) {
        return true;
    }
    if (!origin_has(model, STATE_STAYS, symbol)) {
        return error_at(error, stay->transition->place, "'%s' has a stay here, but none in '%s'",
                        own->name, model->origin->path) ||
               error_hint(error, "give the model that this result was made with");
    }
    for (int i = 0; i < KEPT_VALUES; i++) {
        const NodeId value =
            origin_read(model, STATE_STAYS, symbol, stay->element * KEPT_VALUES + i, error);
        if (value == NODE_NONE) {
            return false;
        }
        VECTOR_PUSH(model->arena, stay->origin, value);
    }
    return true;
}

// The kernel writes the values over these zeros.
static bool keep_compartment(Model *model, Symbol *compartment, Error *error) {
    const Symbol *symbol = kept_symbol(model, compartment);
    const size_t quantities = model->kept.count;
    size_t first = 0;
    for (size_t i = 0; i < quantities; i++) {
        first += model->kept.items[i].quantity.count;
    }
    bool has_stay = false;
    for (int64_t element = 0; element < compartment->elements; element++) {
        const int place = stays_find(model, compartment->chains[element].first_cell);
        if (place < 0) {
            continue;
        }
        if (!has_stay) {
            state_keep(model, STATE_STAYS, symbol,
                       ARENA_NEW(model->arena, NodeId, symbol->elements));
        }
        has_stay = true;
        Stay *stay = &model->stays->list.items[place];
        stay->kept =
            model->kept.count > quantities ? (int)(first + (size_t)element * KEPT_VALUES) : -1;
        if (!read_origin(model, symbol, stay, error)) {
            return false;
        }
    }
    return true;
}

bool stays_keep(Model *model, Error *error) {
    return !model->stays || model_each_symbol(model, SYMBOL_COMPARTMENT, keep_compartment, error);
}
