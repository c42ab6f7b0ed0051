// Starts a model from the state that a fit or an earlier run has kept: its origin.
//
// Time still counts from the model's own start, and only the replicas' clocks begin later. So t,
// dates, series, the phase of `every` and the grid of dt need nothing done to them. Each number of
// the state is a table in the graph, with a row for each draw or replica of the origin. A replica
// reads all the tables at one row, which keeps its parameters and its counts together.
#include <math.h>
#include <string.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/read/read.h"
#include "model/read/timeline.h"
#include "model/state.h"

// Single precision can number so many rows, and the graph's tables so many values.
enum { MOST_ROWS = 1 << 24, MOST_VALUES = SIZE_LIMIT(1 << 28) };

// A variable of the origin's state.
struct OriginTable {
    const char *group, *name;
    JoinAxis *strata;
    size_t rank, elements;
    double *values; // [point][row][element]
};

static const char SAME_MODEL[] = "give the model that this result was made with";

static JoinAxis copy_axis(Arena *arena, const ResultDimension *dimension) {
    const char **labels = ARENA_NEW(arena, const char *, dimension->size);
    for (size_t i = 0; i < dimension->size; i++) {
        labels[i] = text_format(arena, "%s", result_dimension_label(dimension, i, arena));
    }
    return (JoinAxis){text_format(arena, "%s", dimension->name), labels, dimension->size};
}

// The axes of the study come first, and then `replica`, or `chain` and `draw`.
static bool read_shape(Model *model, const ResultVariable *variable) {
    Origin *origin = model->origin;
    const int first = result_variable_axis(variable, origin->is_fit ? "chain" : "replica");
    if (first < 0 || first > STUDY_MAX_AXES || (size_t)first + origin->is_fit >= variable->rank) {
        return false;
    }
    const ResultDimension *rows = &variable->dimensions[first];
    origin->rows = rows->size * (origin->is_fit ? rows[1].size : 1);
    origin->first_row = rows->numbered && rows->first > 0 ? (size_t)rows->first : 0;
    origin->points = 1;
    for (int i = 0; i < first; i++) {
        VECTOR_PUSH(model->arena, origin->axes, copy_axis(model->arena, &variable->dimensions[i]));
        origin->points *= variable->dimensions[i].size;
    }
    return origin->rows > 0;
}

static bool read_table(Model *model, ResultReader *reader, const char *group,
                       const ResultVariable *variable, Error *error) {
    Origin *origin = model->origin;
    Arena *arena = model->arena;
    if (variable->count == 0 || (origin->rows == 0 && !read_shape(model, variable))) {
        return result_reader_damaged(reader, variable->path, error);
    }
    const size_t leading = origin->axes.count + 1 + origin->is_fit;
    OriginTable table = {group, text_format(arena, "%s", variable->name), .elements = 1};
    table.strata = ARENA_NEW(arena, JoinAxis, variable->rank);
    origin->values += variable->count;
    if (origin->values > MOST_VALUES || origin->rows * origin->points > MOST_ROWS) {
        return error_set(error, STATUS_INPUT, "the state in '%s' is too large to start from",
                         origin->path) ||
               error_hint(error, "keep fewer replicas: at most %s, with %s values in all",
                          text_count(MOST_ROWS).text, text_count(MOST_VALUES).text);
    }
    for (size_t i = leading; i < variable->rank; i++) {
        table.strata[table.rank++] = copy_axis(arena, &variable->dimensions[i]);
        table.elements *= variable->dimensions[i].size;
    }
    if (variable->count != origin->points * origin->rows * table.elements) {
        return result_reader_damaged(reader, variable->path, error);
    }
    table.values = ARENA_NEW(arena, double, variable->count);
    map_put_name(&origin->names, text_format(arena, "%s/%s", group, table.name),
                 (int)origin->tables.count);
    VECTOR_PUSH(arena, origin->tables, arena_copy(arena, &table, 1, sizeof table));
    return result_reader_read(reader, variable, NULL, NULL, table.values, error);
}

static bool read_tables(Model *model, ResultReader *reader, Error *error) {
    ResultGroup state;
    bool ok = result_reader_group(reader, "state", &state, error);
    for (size_t i = 0; ok && i < state.group_count; i++) {
        const char *path = text_format(model->arena, "%s", state.groups[i]);
        ResultGroup group;
        ok = result_reader_group(reader, path, &group, error);
        for (size_t k = 0; ok && k < group.variable_count; k++) {
            ok = read_table(model, reader, path, &group.variables[k], error);
        }
    }
    const Origin *origin = model->origin;
    if (ok && (origin->rows == 0 || !isfinite(origin->time))) {
        return error_set(error, STATUS_INPUT, "'%s' has no state to start from", origin->path) ||
               error_hint(error, "give a run that was made with --keep-state, or a posterior: the "
                                 "result of 'episim fit' without --maximum or --profile");
    }
    return ok;
}

// A parameter that the origin's command changed stays changed. Returns false on an error.
static bool inherit_settings(Model *model, const char *lines, Error *error) {
    for (const char *end = NULL; (end = strchr(lines, '\n')); lines = end + 1) {
        const char *setting = text_copy(model->arena, lines, (size_t)(end - lines));
        const char *name = text_copy(model->arena, setting, strcspn(setting, "= "));
        const Symbol *symbol = model_find(model, SYMBOL_PARAMETER, name);
        if (!symbol) {
            continue;
        }
        VECTOR_PUSH(model->arena, model->origin->settings, setting);
        if (symbol->kind == SYMBOL_PARAMETER && !settings_include(model, name) &&
            !settings_apply_one(model, setting, error)) {
            return false;
        }
    }
    return true;
}

static bool check_kind(const Model *model, Error *error) {
    const ModelOptions *options = &model->options;
    const char *option = options->from ? "--from" : "--keep-state";
    if (model->fluid || model->particles) {
        return error_set(error, STATUS_INPUT,
                         "%s is for compartment models: a result does not keep the positions of %s",
                         option, model->fluid ? "a fluid's particles" : "hosts") ||
               error_hint(error, "make one run to the later end, and change what you need on the "
                                 "way; --checkpoint lets it be stopped and resumed");
    }
    return (options->purpose == PURPOSE_RUN && !options->is_open) ||
           error_set(error, STATUS_INPUT, "%s is only for a whole run, as 'episim run' makes",
                     option);
}

bool origin_open(Model *model, Error *error) {
    Arena *arena = model->arena;
    const char *path = model->options.from;
    if ((path || model->options.keeps_state) && !check_kind(model, error)) {
        return false;
    }
    const StandIn *stand_in = path ? stand_in_find(model->files.stand_ins, path, (Place){0}) : NULL;
    if (stand_in && !stand_in->result) {
        return error_set(error, STATUS_INPUT, "--from takes a result, and not a table");
    }
    ResultReader *reader = stand_in ? result_reader_share(stand_in->result)
                           : path   ? result_reader_open(path, error)
                                    : NULL;
    if (!reader) {
        return !path;
    }
    Origin *origin = model->origin = ARENA_NEW(arena, Origin, 1);
    *origin = (Origin){.path = text_format(arena, "%s", path),
                       .command = text_format(arena, "%s", result_reader_text(reader, "command")),
                       .clock = text_format(arena, "%s", result_reader_text(reader, "state_clock")),
                       .is_fit = text_equal(result_reader_text(reader, "kind"), "fit"),
                       .time = result_reader_number(reader, "state_time"),
                       .names = {.arena = arena}};
    if (!stand_in) {
        VECTOR_PUSH(arena, model->files.paths, origin->path);
    }
    const bool ok = read_tables(model, reader, error) &&
                    inherit_settings(model, result_reader_text(reader, "state_settings"), error);
    if (ok && result_reader_text(reader, "advice")[0]) {
        model_warn(model, (Place){0}, result_reader_text(reader, "advice"),
                   "the fit in '%s' has not converged, so this forecast may mislead", path);
    }
    result_reader_close(reader);
    return ok;
}

static bool place_times(Model *model, Error *error) {
    const Origin *origin = model->origin;
    Timeline *time = &model->time;
    if (!text_equal(origin->clock, state_clock(model)) || origin->time < time->start) {
        return error_at(error, yaml_get_key(model->root, "time")->place,
                        "the model's time %s, but in '%s' it %s", state_clock(model), origin->path,
                        origin->clock) ||
               error_hint(error, "keep the same 'start' and 'unit': a forecast goes on from the "
                                 "result's last time by itself");
    }
    time->resumed = origin->time - time->start;
    double *outputs = ARENA_NEW(model->arena, double, time->count + 1);
    size_t count = 0;
    outputs[count++] = origin->time;
    for (size_t i = 0; i < time->count; i++) {
        if (time->outputs[i] > origin->time + 1e-9 * time->resumed) {
            outputs[count++] = time->outputs[i];
        }
    }
    if (count == 1) {
        return error_set(error, STATUS_INPUT,
                         "there is nothing to forecast: the state in '%s' is at %s, and the model "
                         "ends at %s",
                         origin->path, timeline_format(time, time->resumed).text,
                         timeline_format(time, model_duration(model)).text) ||
               error_hint(error, "give a later end, as in --set time.end=%s",
                          timeline_format(time, ceil(1.5 * time->resumed) + 1).text);
    }
    time->outputs = outputs;
    time->count = count;
    return true;
}

static bool has_axis(const Origin *origin, const char *name) {
    bool found = false;
    for (size_t i = 0; i < origin->axes.count; i++) {
        found |= text_equal(origin->axes.items[i].name, name);
    }
    return found;
}

// For each position along the study's axis of the same name, the number of rows before it.
static NodeId rows_before(Model *model, const JoinAxis *kept, size_t stride, Error *error) {
    const Study *study = &model->study;
    const char *path = model->origin->path;
    const StudyAxis *axis = study->axes;
    while (axis < study->axes + study->rank && !text_equal(axis->name, kept->name)) {
        axis++;
    }
    if (axis == study->axes + study->rank) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "'%s' has a state for each %s, and this run has no such axis", path,
                     kept->name);
        error_record_hint(error, "give the same scenarios, --sweep and --samples again");
        return NODE_NONE;
    }
    Symbol *swept = model_find(model, SYMBOL_PARAMETER, axis->name);
    if (swept && swept->swept_axes && !symbol_prepare(model, swept, error)) {
        return NODE_NONE;
    }
    Map positions = {.arena = model->arena};
    for (size_t i = 0; i < kept->count; i++) {
        map_put_name(&positions, kept->labels[i], (int)i);
    }
    const ResultDimension own = {axis->name, axis->count, axis->labels, axis->values,
                                 .numbered = !axis->labels && !axis->values};
    double *before = ARENA_NEW(model->arena, double, axis->count);
    for (size_t i = 0; i < axis->count; i++) {
        const char *label = result_dimension_label(&own, i, model->arena);
        const int position = map_get_name(&positions, label);
        if (position == MAP_ABSENT) {
            error_record(error, STATUS_INPUT, (Place){0},
                         "'%s' has a state for each %s, but none for '%s'", path, kept->name,
                         label);
            error_record_hint(error, "to let scenarios or values part ways only now, start from a "
                                     "run that has none");
            return NODE_NONE;
        }
        before[i] = (double)((size_t)position * stride);
    }
    return study_parameter(study, (size_t)(axis - study->axes), before, model->graph);
}

// Neighbouring draws of a chain are alike. Steps of the golden section spread any number of
// replicas evenly over all the chains, and take every draw once before any is taken again.
static size_t spreading_step(size_t rows) {
    for (size_t step = (size_t)(0.6180339887498949 * (double)rows) + 1;; step++) {
        size_t a = step, b = rows;
        while (b > 0) {
            const size_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) {
            return step;
        }
    }
}

bool origin_place(Model *model, Error *error) {
    Origin *origin = model->origin;
    Graph *graph = model->graph;
    if (!origin || !place_times(model, error)) {
        return !origin;
    }
    origin->step = origin->is_fit ? spreading_step(origin->rows) : 1;
    origin->row = model_add_cell(model, DEPENDS_REPLICA, TRAIT_FINITE | TRAIT_NONNEGATIVE);
    NodeId index = origin->row;
    const size_t samples = study_samples(&model->study);
    // Samples with a replica or two each must not all start from the first draws.
    if (samples > 0 && !model->options.common_numbers && !has_axis(origin, "sample")) {
        double *shifts = ARENA_NEW(model->arena, double, samples);
        const size_t step = spreading_step(origin->rows);
        for (size_t i = 0; i < samples; i++) {
            shifts[i] = (double)(i * step % origin->rows);
        }
        const NodeId rows = NUMBER((double)origin->rows);
        index =
            SUBTRACT(index, study_parameter(&model->study, model->study.rank - 1, shifts, graph));
        index = IF(LESS(index, NODE_ZERO), ADD(index, rows), index);
    }
    size_t stride = origin->rows;
    for (size_t i = origin->axes.count; index != NODE_NONE && i-- > 0;) {
        index = ADD(index, rows_before(model, &origin->axes.items[i], stride, error));
        stride *= origin->axes.items[i].count;
    }
    origin->index = index;
    return index != NODE_NONE;
}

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
    Graph *graph = model->graph;
    const Origin *origin = model->origin;
    const size_t count = origin->points * origin->rows;
    unsigned traits = TRAIT_FINITE | TRAIT_NONNEGATIVE | (may_be_whole ? TRAIT_WHOLE : 0);
    for (size_t i = 0; i < count; i++) {
        traits &= (fabs(column[i]) < 1e30 ? TRAIT_FINITE : 0) |
                  (column[i] >= 0 ? TRAIT_NONNEGATIVE : 0) |
                  (column[i] >= 0 && column[i] == floor(column[i]) ? TRAIT_WHOLE : 0);
    }
    const NodeId id =
        graph_apply(graph, OP_LOOKUP, graph_table(graph, column, count), &origin->index, 1);
    graph->nodes.items[id].traits |= traits;
    return id;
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

static const char *group_of(const Symbol *symbol) {
    return symbol->kind == SYMBOL_VARIABLE ? STATE_VARIABLES
           : symbol->in_scenario           ? STATE_SCENARIO_PARAMETERS
                                           : STATE_PARAMETERS;
}

// A scenario or a sweep that the origin has already been through is not applied a second time.
bool origin_replaces(const Model *model, const Symbol *symbol, bool is_drawn) {
    const Origin *origin = model->origin;
    if (!origin || symbol->kind > SYMBOL_VARIABLE ||
        (symbol->kind == SYMBOL_PARAMETER && !is_drawn) ||
        !(symbol->kind == SYMBOL_COMPARTMENT ? find_stage(model, symbol, 0) != NULL
                                             : origin_has(model, group_of(symbol), symbol))) {
        return false;
    }
    if (symbol->sweep) {
        const bool is_sampled =
            study_samples(&model->study) > 0 && symbol->swept_axes == 1U << (model->study.rank - 1);
        return has_axis(origin, is_sampled ? "sample" : symbol->name);
    }
    return symbol->in_scenario ? has_axis(origin, "scenario") : !is_set_anew(model, symbol->name);
}

NodeId origin_value(Model *model, const Symbol *symbol, int64_t element, Error *error) {
    return symbol->kind == SYMBOL_COMPARTMENT
               ? read_total(model, model_find(model, symbol->kind, symbol->name), element, error)
               : origin_read(model, group_of(symbol), symbol, element, error);
}

// A count that is given anew starts in the first stage, as any initial count does.
NodeId origin_stage(Model *model, const Symbol *symbol, int64_t element, int stage, NodeId total,
                    Error *error) {
    Graph *graph = model->graph;
    const NodeId anew = stage == 0 ? total : NODE_ZERO;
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
