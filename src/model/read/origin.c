// Starts a model from the state that a fit or an earlier run has kept: its origin.
//
// Time still counts from the model's own start, and only the replicas' clocks begin later. So t,
// dates, series, the phase of `every` and the grid of dt need nothing done to them. Each number of
// the state is a table in the graph, with a row for each draw or replica of the origin. A replica
// reads all the tables at one row, which keeps its parameters and its counts together.
//
// This file reads the result, and places the forecast in time and in the study. origin_values.c
// gives the model its values.
#include "model/read/origin.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "expr/build.h"
#include "model/read/read.h"
#include "model/read/timeline.h"
#include "model/state.h"

// Single precision can number so many rows, and the graph's tables so many values.
enum { MOST_ROWS = 1 << 24, MOST_VALUES = SIZE_LIMIT(1 << 28) };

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

// A run with --given has a state only for the replicas that met the condition. A point that has
// fewer of them than another goes round its own again.
static bool keep_rows_that_met(Model *model, ResultReader *reader, Error *error) {
    Origin *origin = model->origin;
    const ResultVariable *variable = NULL;
    if (!result_reader_find(reader, "given", "met", &variable, error) || !variable) {
        return error->status == STATUS_OK;
    }
    if (variable->count != origin->points * origin->rows) {
        return result_reader_damaged(reader, variable->path, error);
    }
    double *met = ARENA_NEW(model->arena, double, variable->count);
    size_t *chosen = ARENA_NEW(model->arena, size_t, variable->count); // [point][as many as met]
    size_t *counts = ARENA_NEW(model->arena, size_t, origin->points);
    if (!result_reader_read(reader, variable, NULL, NULL, met, error)) {
        return false;
    }
    for (size_t i = 0; i < variable->count; i++) {
        const size_t point = i / origin->rows;
        chosen[point * origin->rows + counts[point]] = i;
        counts[point] += met[i] == 1;
    }
    size_t rows = 0;
    for (size_t point = 0; point < origin->points; point++) {
        rows = size_max(rows, counts[point]);
        if (counts[point] == 0) {
            return error_set(error, STATUS_INPUT,
                             "'%s' has no state to start from%s: no replica met its --given",
                             origin->path, origin->points > 1 ? " at one of its points" : "");
        }
    }
    for (size_t k = 0; k < origin->tables.count; k++) {
        OriginTable *table = origin->tables.items[k];
        double *values = ARENA_NEW(model->arena, double, origin->points *rows * table->elements);
        for (size_t i = 0; i < origin->points * rows; i++) {
            const size_t row = chosen[i / rows * origin->rows + i % rows % counts[i / rows]];
            memcpy(values + i * table->elements, table->values + row * table->elements,
                   table->elements * sizeof *values);
        }
        table->values = values;
    }
    origin->rows = rows;
    origin->first_row = 0;
    return true;
}

// A second pool would part the replicas' parameters from the states that they led to.
static bool check_pool(const Model *model, ResultReader *reader, Error *error) {
    return !model->options.pool || result_reader_count(reader, "pool_rows") == 0 ||
           error_set(error, STATUS_INPUT, "each state in '%s' has its own row of a pool already",
                     model->origin->path) ||
           error_hint(error, "leave --pool out: the replicas keep their parameters");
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
    if (model->fluid || model_individuals(model)) {
        return error_set(error, STATUS_INPUT,
                         "%s is for compartment models: a result does not keep %s", option,
                         model->fluid       ? "the positions of a fluid's particles"
                         : model->particles ? "the positions of hosts"
                                            : "the state of each person on a network") ||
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
    const bool ok = read_tables(model, reader, error) && keep_rows_that_met(model, reader, error) &&
                    check_pool(model, reader, error) &&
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

bool origin_has_axis(const Origin *origin, const char *name) {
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
    if (samples > 0 && !model->options.common_numbers && !origin_has_axis(origin, "sample")) {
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
