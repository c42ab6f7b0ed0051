// Loads a model, a section at a time. The order matters: the study fixes the number of points
// before any value is made, the stages fix the compartments' cells before a rate reads them, and
// outputs come last because their counters add changes to the channels and events.
#include "expr/algebra.h"
#include "model/continuous.h"
#include "model/expand/counters.h"
#include "model/people.h"
#include "model/read/given.h"
#include "model/read/stays.h"
#include "model/reproduction/reproduction.h"
#include "model/rows.h"
#include "model/state.h"

// A constant is listed without its zeros if it is large, and most of it is 0.
enum { MOST_ALWAYS_DENSE = 4096, SPARSE_ELEMENTS_PER_VALUE = 4 };

static bool read_parameter(Model *model, Symbol *symbol, Error *error) {
    Quantity quantity;
    if (!quantity_read(model, symbol, &quantity, error)) {
        return false;
    }
    const bool constant = !(quantity.depends & ~(unsigned)DEPENDS_KNOWN);
    if (!constant && symbol->elements > MODEL_MAX_ELEMENTS) {
        return error_at(error, symbol->place, "a drawn parameter can have at most %s elements",
                        text_count(MODEL_MAX_ELEMENTS).text);
    }
    const bool sparse = constant && symbol->elements > MOST_ALWAYS_DENSE &&
                        symbol->elements > SPARSE_ELEMENTS_PER_VALUE * (int64_t)quantity.count;
    VECTOR_PUSH(model->arena, model->parameters,
                sparse ? quantity : quantity_dense(model, quantity));
    return true;
}

// The dimensions too.
static bool parameters_read(Model *model, Error *error) {
    return model_each_symbol(model, SYMBOL_DIMENSION, symbol_prepare, error) &&
           model_each_symbol(model, SYMBOL_PARAMETER, read_parameter, error);
}

// The cells and initial values of compartments and variables.

static void add_chain(Model *model, StageChain *chain) {

    chain->first_cell = (int)model->cells.count;
    for (int stage = 0; stage < chain->stages; stage++) {
        model_add_count(model, chain->whole, TRAIT_HEADCOUNT);
    }
    chain->total =
        algebra_total(model->graph, &model->cells.items[chain->first_cell], (size_t)chain->stages);
}

static bool add_state_cells(Model *model, Symbol *symbol, Error *error) {
    symbol->first_cell = (int)model->cells.count;
    for (int64_t element = 0; element < symbol->elements; element++) {
        const int cell = (int)model->cells.count;
        if (symbol->kind == SYMBOL_COMPARTMENT) {
            add_chain(model, &symbol->chains[element]);
        } else {
            model_add_cell(model,
                           symbol->equation ? DEPENDS_STATE | DEPENDS_CONTINUOUS : DEPENDS_EPOCH,
                           TRAIT_FINITE);
        }
        const NodeId value = elements_define(model, symbol, element, error);
        if (value == NODE_NONE) {
            return false;
        }
        if (symbol->kind == SYMBOL_VARIABLE) {
            VECTOR_PUSH(model->arena, model->start, (Assignment){cell, value});
            continue;
        }
        for (int stage = 0; stage < symbol->chains[element].stages; stage++) {
            const NodeId count = model->origin
                                     ? origin_stage(model, symbol, element, stage, value, error)
                                     : stages_initial_count(model, symbol, element, stage, value);
            if (count == NODE_NONE) {
                return false;
            }
            if (stage == 0 || count != NODE_ZERO || model->origin) {
                VECTOR_PUSH(model->arena, model->start, (Assignment){cell + stage, count});
            }
        }
    }
    return true;
}

bool state_check_size(Model *model, Error *error) {
    int64_t cells = 0;
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind != SYMBOL_COMPARTMENT && symbol->kind != SYMBOL_VARIABLE) {
            continue;
        }
        if (!symbol_prepare(model, symbol, error)) {
            return false;
        }
        cells += symbol->elements;
        for (int64_t element = 0; symbol->chains && element < symbol->elements; element++) {
            cells += symbol->chains[element].stages - 1;
        }
        if (cells > MODEL_MAX_CELLS) {
            return error_at(error, symbol->place, "a replica has more than %s counts and variables",
                            text_count(MODEL_MAX_CELLS).text);
        }
    }
    return true;
}

// Gives the compartments and variables their cells and initial values.
static bool state_read(Model *model, Error *error) {
    const size_t cells_before = model->cells.count;
    if (!state_check_size(model, error) ||
        !model_each_symbol(model, SYMBOL_COMPARTMENT, add_state_cells, error)) {
        return false;
    }
    const bool has_compartment = model->cells.count > cells_before;
    const YamlNode *key = yaml_get_key(model->root, "compartments");
    return model_each_symbol(model, SYMBOL_VARIABLE, add_state_cells, error) &&
           continuous_read(model, error) &&
           (has_compartment || model->continuous_states.count > 0 ||
            error_at(error, (key ? key : model->root)->place,
                     "a model needs at least one compartment"));
}

// Warnings of likely mistakes that show only in the model as a whole.

static bool is_changed(const Symbol *symbol, const bool *changed) {
    for (int64_t element = 0; element < symbol->elements; element++) {
        if (changed[symbol->chains ? symbol->chains[element].first_cell
                                   : symbol->first_cell + element]) {
            return true;
        }
    }
    return false;
}

static bool is_read(const Symbol *symbol) {
    bool read = symbol->used;
    for (size_t i = 0; i < symbol->versions.count; i++) {
        read |= symbol->versions.items[i]->used;
    }
    return read;
}

static void mark_changed(const Assignments *effects, bool *changed) {
    for (size_t i = 0; i < effects->count; i++) {
        changed[effects->items[i].cell] = true;
    }
}

static const bool *changed_cells(const Model *model) {
    bool *changed = ARENA_NEW(model->arena, bool, model->cells.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        for (size_t k = 0; k < channel->changes.count; k++) {
            changed[channel->changes.items[k].cell] = true;
        }
        for (size_t k = 0; k < channel->arrivals.count; k++) {
            changed[channel->arrivals.items[k].cell] = true;
        }
    }
    for (size_t i = 0; i < model->row_events.count; i++) {
        rows_mark_changed(model->row_events.items[i], changed);
    }
    for (size_t i = 0; i < model->events.count; i++) {
        const Event *event = &model->events.items[i];
        mark_changed(&event->effects, changed);
        for (size_t k = 0; event->actions && k < (size_t)event->symbol->elements * event->items;
             k++) {
            mark_changed(&event->actions[k].effects, changed);
        }
    }
    return changed;
}

// `rate: gamma` is most likely meant for each individual. Beside another way out of the same
// compartment, it is more likely a trickle of imported cases.
static void warn_of_lone_totals(Model *model) {
    const Channel *channels = model->channels.items;
    int *exits = ARENA_NEW(model->arena, int, model->cells.count);
    for (size_t i = 0; i < model->channels.count; i++) {
        if (channels[i].source >= 0 && channels[i].branch == 0) {
            exits[channels[i].source]++;
        }
    }
    const Symbol *warned = NULL;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &channels[i];
        const YamlNode *rate = yaml_get(channel->transition->yaml, "rate");
        if (rate && channel->transition != warned && channel->source >= 0 &&
            exits[channel->source] == 1 && graph_is_constant(model->graph, channel->rate) &&
            graph_value(model->graph, channel->rate) > 0 &&
            graph_value(model->graph, channel->rate) < 1) {
            warned = channel->transition;
            model_warn(
                model, rate->place,
                "if this is the rate for each individual, write 'per_capita' in place of 'rate'",
                "this rate is the total for all of %s, however many they are",
                yaml_get(warned->yaml, "from")->text);
        }
    }
}

// A formula such as `R0: beta / gamma` may be there only so that a fit reports it.
static bool is_for_reports(const Model *model, const Symbol *symbol) {
    return model->observations.count > 0 && symbol->kind == SYMBOL_PARAMETER && symbol->formula &&
           symbol->leaves.count == 0 && symbol->versions.count == 0;
}

void warnings_add(Model *model) {
    warn_of_lone_totals(model);
    const bool *changed = changed_cells(model);
    const Source *own = model->files.sources.items[0];
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        // A base's entry falls out of use when the entry that read it is replaced.
        if (symbol->kind > SYMBOL_DEFINE || symbol->equation || symbol->place.source != own) {
            continue;
        }
        if (!is_read(symbol) && !is_for_reports(model, symbol) &&
            !(symbol->kind == SYMBOL_COMPARTMENT && is_changed(symbol, changed))) {
            model_warn(model, symbol->place, "", "%s '%s' is unused: nothing reads it",
                       symbol_noun(symbol->kind), symbol->name);
        } else if (symbol->kind == SYMBOL_VARIABLE && !is_changed(symbol, changed)) {
            model_warn(model, symbol->place, "what never changes belongs under 'parameters'",
                       "no event sets variable '%s'", symbol->name);
        }
    }
}

// The steps.

static Model *create(Arena *arena, const char *path, const ModelOptions *options) {
    Model *model = ARENA_NEW(arena, Model, 1);
    const Map empty = {.arena = arena};
    *model = (Model){
        .arena = arena,
        .graph = graph_create(arena),
        .options = *options,
        .files = {.arena = arena, .notes = &model->warnings, .stand_ins = options->stand_ins},
        .expansion = {.names = {empty, empty, empty},
                      .formulas = empty,
                      .elements = empty,
                      .sites = empty,
                      .used_sites = empty,
                      .tallies = empty,
                      .totals = empty,
                      .trackers = empty}};
    if (options->text) {
        VECTOR_PUSH(arena, model->files.sources, source_from_string(arena, path, options->text));
    }
    model->is_own_output = NODE_ONE;
    model->output_index = model_add_cell(model, DEPENDS_GRID, TRAIT_FINITE);
    return model;
}

bool model_check_settings(Arena *arena, const char *path, const ModelOptions *options,
                          Error *error) {
    return document_read(create(arena, path, options), path, error);
}

static bool read_sections(Model *model, Error *error) {
    if (!timeline_read(model, error) || !origin_place(model, error)) {
        return false;
    }
    model->files.clock = (TableClock){model->time.dated, model->time.unit};
    return model_read_contacts(model, error) && parameters_read(model, error) &&
           people_declare(model, error) &&
           (model->fluid ||
            (stages_read(model, error) && origin_check(model, error) && state_read(model, error) &&
             people_check_start(model, error) && channels_read(model, error) &&
             events_read(model, error) && infected_read(model, error) &&
             observations_read(model, error) && outputs_read(model, error) &&
             recent_finish(model, error) && stays_keep(model, error) && state_list(model, error)));
}

Model *model_open(Arena *arena, const char *path, const ModelOptions *options, Error *error) {
    Model *model = create(arena, path, options);
    error->status = STATUS_OK;
    return document_read(model, path, error) && origin_open(model, error) &&
                   scenarios_read(model, error)
               ? model
               : NULL;
}

bool model_expand(Model *model, Error *error) {
    if (!read_sections(model, error) || !given_read(model, error)) {
        return false;
    }
    rows_add_outcomes(model);
    if (model->options.continuous) {
        crossings_rewrite(model);
    }
    if (!model->fluid && !model->particles) {
        warnings_add(model);
    }
    return true;
}

Model *model_load(Arena *arena, const char *path, const ModelOptions *options, Error *error) {
    Model *model = model_open(arena, path, options, error);
    return model && model_expand(model, error) ? model : NULL;
}
