// What a forecast takes from its origin's tables (origin.c): counts, variables, drawn parameters
// and the past of its events. Each is found by its name, and must have the shape that it has here.
#include <math.h>
#include <string.h>

#include "expr/build.h"
#include "model/read/origin.h"
#include "model/read/stays.h"
#include "model/read/timeline.h"
#include "model/state.h"

static const char SAME_MODEL[] = "give the model that this result was made with";

static const OriginTable *find_table(const Model *model, const char *group, const char *name) {
    if (!model->origin) {
        return NULL;
    }
    Arena scratch = {0};
    const int at = map_get_name(&model->origin->names, text_format(&scratch, "%s/%s", group, name));
    arena_free(&scratch);
    return at == MAP_ABSENT ? NULL : model->origin->tables.items[at];
}

bool origin_has(const Model *model, const char *group, const Symbol *symbol) {
    return find_table(model, group, symbol->name) != NULL;
}

static bool differs(const Model *model, const Symbol *symbol, const char *here, const char *there,
                    Error *error) {
    return error_at(error, symbol->place, "%s '%s' has %s here, but %s in '%s'",
                    symbol_noun(symbol->kind), symbol->name, here, there, model->origin->path) ||
           error_hint(error, "%s", SAME_MODEL);
}

static const char *counted(const Model *model, size_t count, const char *one, const char *many) {
    return text_format(model->arena, "%zu %s", count, count == 1 ? one : many);
}

static bool check_strata(const Model *model, const OriginTable *table, const Symbol *symbol,
                         Error *error) {
    Arena *arena = model->arena;
    if (table->rank != symbol_rank(symbol)) {
        return differs(model, symbol, counted(model, symbol_rank(symbol), "index", "indices"),
                       counted(model, table->rank, "index", "indices"), error);
    }
    for (size_t axis = 0; axis < table->rank; axis++) {
        const JoinAxis *kept = &table->strata[axis];
        const Dimension *own = symbol->axes[axis];
        const size_t count = (size_t)symbol->extents[axis];
        if (count != kept->count) {
            return differs(model, symbol,
                           text_format(arena, "%zu labels of '%s'", count,
                                       own ? own->axis.name : symbol->binders.items[axis].name),
                           text_format(arena, "%zu", kept->count), error);
        }
        for (size_t i = 0; own && own->axis.labels && i < count; i++) {
            if (!text_equal(own->axis.labels[i], kept->labels[i])) {
                return differs(model, symbol,
                               text_format(arena, "\"%s\" as label %zu of '%s'",
                                           own->axis.labels[i], i + 1, own->axis.name),
                               text_format(arena, "\"%s\"", kept->labels[i]), error);
            }
        }
    }
    return true;
}

// The values of one element, in the order in which replicas take them; or NULL.
static double *read_column(const Model *model, const OriginTable *table, const Symbol *symbol,
                           int64_t element, Arena *arena, Error *error) {
    const Origin *origin = model->origin;
    if ((element == 0 || table->elements != (size_t)symbol->elements) &&
        !check_strata(model, table, symbol, error)) {
        return NULL;
    }
    const size_t rows = origin->rows;
    double *column = ARENA_NEW(arena, double, origin->points *rows);
    for (size_t i = 0; i < origin->points * rows; i++) {
        const size_t row = (i % rows * origin->step + rows - origin->first_row % rows) % rows;
        column[i] = table->values[(i - i % rows + row) * table->elements + (size_t)element];
    }
    return column;
}

static NodeId look_up(Model *model, const double *column, bool may_be_whole) {
    const Origin *origin = model->origin;
    return study_look_up(model->graph, column, origin->points * origin->rows, origin->index,
                         may_be_whole);
}

NodeId origin_read(Model *model, const char *group, const Symbol *symbol, int64_t element,
                   Error *error) {
    const OriginTable *table = find_table(model, group, symbol->name);
    Arena scratch = {0};
    const double *column =
        table ? read_column(model, table, symbol, element, &scratch, error) : NULL;
    NodeId value = table ? NODE_NONE : NODE_ZERO;
    if (column) {
        // Where every row agrees on an event, its times stay the same for all the replicas.
        bool is_shared = text_equal(group, STATE_DUE) || text_equal(group, STATE_FIRED);
        for (size_t i = 1; i < model->origin->points * model->origin->rows; i++) {
            is_shared &= column[i] == column[0];
        }
        value = is_shared ? graph_literal(model->graph, column[0])
                          : look_up(model, column,
                                    text_equal(group, STATE_TOTALS) && !model->options.continuous);
    }
    arena_free(&scratch);
    return value;
}

static const OriginTable *find_stage(const Model *model, const Symbol *symbol, int stage) {
    const OriginTable *plain = find_table(model, STATE_COMPARTMENTS, symbol->name);
    Arena scratch = {0};
    const OriginTable *staged = find_table(model, state_stage(&scratch, stage), symbol->name);
    arena_free(&scratch);
    return plain && stage == 0 ? plain : staged;
}

static bool check_counts(const Model *model, const Symbol *symbol, int64_t element, double *column,
                         Error *error) {
    const Origin *origin = model->origin;
    for (size_t i = 0; i < origin->points * origin->rows; i++) {
        const bool is_count = column[i] > -0.5 && column[i] <= 0x1p53;
        column[i] = is_count ? fmax(column[i], 0) : column[i]; // ode may dip below by its tolerance
        if (!is_count || (symbol->chains[element].whole && column[i] != floor(column[i]))) {
            return error_at(error, symbol->place, "%s is %s in '%s', which is not a %s",
                            symbol_element_name(model->arena, symbol, element),
                            text_number(column[i]).text, origin->path,
                            is_count ? "whole number of individuals" : "count") ||
                   (is_count && error_hint(error, "go on with --method ode, or make that result "
                                                  "with a method that counts individuals"));
        }
    }
    return true;
}

// The symbol is a compartment itself, and no version of one.
static NodeId read_stage(Model *model, const Symbol *symbol, int64_t element, int stage,
                         Error *error) {
    Arena scratch = {0};
    double *column =
        read_column(model, find_stage(model, symbol, stage), symbol, element, &scratch, error);
    const NodeId count = column && check_counts(model, symbol, element, column, error)
                             ? look_up(model, column, symbol->chains[element].whole)
                             : NODE_NONE;
    arena_free(&scratch);
    return count;
}

static NodeId read_total(Model *model, const Symbol *symbol, int64_t element, Error *error) {
    NodeId total = NODE_ZERO;
    for (int stage = 0; total != NODE_NONE && stage < symbol->chains[element].stages; stage++) {
        total = graph_binary(model->graph, OP_ADD, total,
                             read_stage(model, symbol, element, stage, error));
    }
    return total;
}

// Whether this command gives a --set that the origin's did not.
static bool is_set_anew(const Model *model, const char *name) {
    const size_t length = strlen(name);
    const char *now = NULL, *before = "";
    const Words earlier = model->origin->settings;
    for (size_t i = 0; i < earlier.count + model->options.setting_count; i++) {
        const char *setting =
            i < earlier.count ? earlier.items[i] : model->options.settings[i - earlier.count];
        if (strcspn(setting, "= ") == length && strncmp(setting, name, length) == 0) {
            *(i < earlier.count ? &before : &now) = setting;
        }
    }
    return now && !text_equal(now, before);
}

// No expression of the model shows that a pool gave each replica a value of its own.
static bool was_pooled(const Model *model, const Symbol *symbol) {
    return !symbol->in_scenario && origin_has(model, STATE_POOLED_PARAMETERS, symbol);
}

static const char *group_of(const Model *model, const Symbol *symbol) {
    return symbol->kind == SYMBOL_VARIABLE ? STATE_VARIABLES
           : was_pooled(model, symbol)     ? STATE_POOLED_PARAMETERS
           : symbol->in_scenario           ? STATE_SCENARIO_PARAMETERS
                                           : STATE_PARAMETERS;
}

// A scenario or a sweep that the origin has already been through is not applied a second time.
bool origin_replaces(const Model *model, const Symbol *symbol, bool is_drawn) {
    const Origin *origin = model->origin;
    if (!origin || symbol->kind > SYMBOL_VARIABLE ||
        (symbol->kind == SYMBOL_PARAMETER && !is_drawn && !was_pooled(model, symbol)) ||
        !(symbol->kind == SYMBOL_COMPARTMENT
              ? find_stage(model, symbol, 0) != NULL
              : origin_has(model, group_of(model, symbol), symbol))) {
        return false;
    }
    if (symbol->sweep) {
        return symbol->swept_axes &&
               origin_has_axis(origin, symbol->is_sampled ? "sample" : symbol->name);
    }
    return symbol->in_scenario ? origin_has_axis(origin, "scenario")
                               : !is_set_anew(model, symbol->name);
}

NodeId origin_value(Model *model, const Symbol *symbol, int64_t element, Error *error) {
    return symbol->kind == SYMBOL_COMPARTMENT
               ? read_total(model, model_find(model, symbol->kind, symbol->name), element, error)
               : origin_read(model, group_of(model, symbol), symbol, element, error);
}

// A count that is given anew starts in the stages that any initial count does.
NodeId origin_stage(Model *model, const Symbol *symbol, int64_t element, int stage, NodeId total,
                    Error *error) {
    Graph *graph = model->graph;
    const NodeId anew = stages_initial_count(model, symbol, element, stage, total);
    const Symbol *base = symbol->versions.count > 0 ? symbol->versions.items[0] : symbol;
    if (symbol->chains[element].stages == 1 || !origin_replaces(model, base, false)) {
        return anew;
    }
    const NodeId count = read_stage(model, symbol, element, stage, error);
    if (base == symbol || count == NODE_NONE) {
        return count;
    }
    return IF(EQUAL(total, elements_define(model, symbol->versions.items[0], element, error)),
              count, anew);
}

static bool check_compartment(Model *model, Symbol *symbol, Error *error) {
    if (!find_stage(model, symbol, 0)) {
        return settings_include(model, symbol->name) ||
               error_at(error, symbol->place, "'%s' has no compartment '%s'", model->origin->path,
                        symbol->name) ||
               error_hint(error,
                          "%s; or, if this compartment is new, give its count as in --set "
                          "%s=0",
                          SAME_MODEL, symbol->name);
    }
    size_t *stages = ARENA_NEW(model->arena, size_t, symbol->elements);
    const OriginTable *table = NULL;
    for (int stage = 0; (table = find_stage(model, symbol, stage)); stage++) {
        if (!check_strata(model, table, symbol, error)) {
            return false;
        }
        for (int64_t i = 0; i < symbol->elements; i++) {
            stages[i] += !isnan(table->values[i]);
        }
    }
    for (int64_t i = 0; i < symbol->elements; i++) {
        const size_t own = (size_t)symbol->chains[i].stages;
        if (stages[i] != own) {
            return differs(model, symbol, counted(model, own, "stage", "stages"),
                           counted(model, stages[i], "stage", "stages"), error);
        }
    }
    return true;
}

static bool check_table(const Model *model, const OriginTable *table, Error *error) {
    const bool is_parameter = text_equal(table->group, STATE_PARAMETERS);
    const SymbolKind kind = is_parameter                                ? SYMBOL_PARAMETER
                            : text_equal(table->group, STATE_VARIABLES) ? SYMBOL_VARIABLE
                                                                        : SYMBOL_COMPARTMENT;
    const Symbol *symbol = model_find(model, kind, table->name);
    if (kind == SYMBOL_COMPARTMENT && !text_equal(table->group, STATE_COMPARTMENTS) &&
        !text_equal(table->group, "state/stage_1")) {
        return true;
    }
    if (!symbol || symbol->kind != kind) {
        return error_set(error, STATUS_INPUT, "'%s' has a %s '%s', which the model lacks",
                         model->origin->path, symbol_noun(kind), table->name) ||
               error_hint(error, "%s", SAME_MODEL);
    }
    const Symbol *base = symbol->versions.count > 0 ? symbol->versions.items[0] : symbol;
    return !is_parameter || base->draws > 0 || base->sweep || !versions_is_used(model, base) ||
           settings_include(model, symbol->name) ||
           error_at(error, symbol->place, "'%s' has draws of '%s', but the model does not draw it",
                    model->origin->path, symbol->name) ||
           error_hint(error, "%s; to replace those draws, use --set or a scenario", SAME_MODEL);
}

bool origin_check(Model *model, Error *error) {
    const Origin *origin = model->origin;
    bool ok = !origin || state_check_size(model, error);
    for (size_t i = 0; ok && origin && i < origin->tables.count; i++) {
        ok = check_table(model, origin->tables.items[i], error);
    }
    return ok &&
           (!origin || model_each_symbol(model, SYMBOL_COMPARTMENT, check_compartment, error));
}

// A time that is the origin's own has passed only if the origin was due then. So an event that a
// scenario moves to that very time is not lost.
bool origin_skip_firings(Model *model, const Event *event, int64_t element, Error *error) {
    Graph *graph = model->graph;
    const Symbol *symbol = event->symbol;
    Trigger *trigger = &event->triggers[element];
    const NodeId due = origin_read(model, STATE_DUE, symbol, element, error);
    const NodeId fired =
        event->once ? origin_read(model, STATE_FIRED, symbol, element, error) : NODE_ZERO;
    if (!model->origin || due == NODE_NONE || fired == NODE_NONE) {
        return !model->origin;
    }
    trigger->held_before = due;
    trigger->fired_before = fired;
    const double time = model->time.resumed, slack = state_slack(model, time);
    const NodeId past = IF(due, NUMBER(time + slack), NUMBER(time - slack));
    for (size_t i = 0; i < trigger->times.count; i++) {
        const NodeId at = trigger->times.items[i];
        const NodeId is_past = AT_MOST(at, past);
        if (element == 0 && model->origin->axes.count == 0 && graph_is_known(graph, is_past) &&
            !graph_is_constant(graph, at) &&
            graph_value(graph, is_past) + !graph_is_constant(graph, is_past) > 0) {
            model_warn(model, symbol->place, "",
                       "in some scenarios or at some swept values, a time of event '%s' is before "
                       "the forecast starts, at %s, so it does not fire then",
                       symbol->name, timeline_format(&model->time, time).text);
        }
        trigger->times.items[i] = IF(OR(fired, is_past), NUMBER(-1), at);
    }
    if (trigger->first != NODE_NONE) {
        const NodeId periods = FLOOR(DIVIDE(SUBTRACT(past, trigger->first), trigger->period));
        const NodeId skipped = GREATEST(ADD(periods, NODE_ONE), NODE_ZERO);
        trigger->first = ADD(trigger->first, MULTIPLY(skipped, trigger->period));
        trigger->last_firing = IF(fired, NUMBER(-1), SUBTRACT(trigger->last_firing, skipped));
    }
    return true;
}
