#include "inference/arrays.h"

#include "model/read/timeline.h"

#include "ensemble/store/store.h"

static bool write_data(const ArrayWriter *out, const Observation *observation, Error *error) {
    const Symbol *symbol = observation->symbol;
    const bool has_law = observation->law != LAW_NONE;
    const size_t rows = has_law ? out->time.size : 1, elements = (size_t)symbol->elements;
    double *values = ARENA_NEW(out->frame.arena, double, rows *elements);
    for (size_t i = 0; i < rows * elements; i++) {
        const ObservedElement *element = &observation->elements[i % elements];
        values[i] = has_law ? element->data[i / elements] : element->datum;
    }
    const Array array = array_declare(out, "observed_data", symbol->name, symbol,
                                      (Axes){{has_law ? out->time : (Axis){0}}});
    return array_write_all(&array, values, error);
}

static bool write_period_starts(const ArrayWriter *out, const Quantity *quantity, Error *error) {
    const size_t size = out->time.size * quantity->count;
    double *starts = ARENA_NEW(out->frame.arena, double, size);
    for (size_t i = 0; i < size; i++) {
        starts[i] = store_time_coordinate(&out->frame.model->time, quantity->period_starts[i]);
    }
    const Array array = array_declare(out, "period_starts", quantity->symbol->name,
                                      quantity->symbol, (Axes){{out->time}});
    return array_write_all(&array, starts, error);
}

bool arrays_open(Inference *inference, ArrayWriter *out, Error *error) {
    const Model *model = inference->model;
    *out = (ArrayWriter){.time = {store_add_time(model, inference->writer), model->time.count}};
    out->frame = frame_create(model, inference->writer, &inference->arena);
    result_writer_time_bounds(
        inference->writer, out->time.dimension,
        store_time_coordinate(&model->time, timeline_begins_at(&model->time)));
    out->counts = store_find_counts(model, &inference->arena);
    bool ok = true;
    for (size_t i = 0; ok && i < model->recorded.count; i++) {
        const Quantity *quantity = &model->recorded.items[i];
        ok = !quantity->period_starts || write_period_starts(out, quantity, error);
    }
    for (size_t i = 0; ok && i < model->observations.count; i++) {
        ok = write_data(out, &model->observations.items[i], error);
    }
    out->by_point = true;
    return ok;
}

Axis arrays_numbered(const ArrayWriter *out, const char *name, size_t size) {
    const ResultDimension dimension = {.name = name, .size = size, .numbered = true};
    return (Axis){result_writer_dimension(out->frame.writer, &dimension), size};
}

// A series has the attributes that it has in the result of a run.
static void mark_series(const ArrayWriter *out, const char *group, const Symbol *symbol,
                        ResultNode node) {
    const Model *model = out->frame.model;
    for (size_t i = 0; i < model->recorded.count; i++) {
        const Quantity *quantity = &model->recorded.items[i];
        if (quantity->symbol == symbol && !text_equal(group, "period_starts")) {
            store_mark_interval(out->frame.writer, node, quantity, out->counts);
        }
        if (quantity->symbol == symbol && text_equal(group, "mean") && symbol_rank(symbol) > 0) {
            result_writer_set_text(out->frame.writer, node, "additive",
                                   quantity_is_additive(model, quantity) ? "true" : "false");
        }
    }
}

Array array_declare(const ArrayWriter *out, const char *group, const char *name,
                    const Symbol *symbol, Axes axes) {
    const Frame *frame = &out->frame;
    const Study *study = &frame->model->study;
    Array array = {frame->writer, .elements = symbol ? (size_t)symbol->elements : 1, .step = 1};
    int dimensions[RESULT_MAX_RANK];
    for (size_t i = 0; out->by_point && i < study->rank; i++) {
        dimensions[array.rank] = frame->axes[i];
        array.sizes[array.rank++] = study->axes[i].count;
    }
    for (size_t i = 0; i < COUNT_OF(axes.items) && axes.items[i].size > 0; i++) {
        dimensions[array.rank] = axes.items[i].dimension;
        array.sizes[array.rank++] = axes.items[i].size;
    }
    for (size_t i = 0; symbol && i < symbol_rank(symbol); i++) {
        dimensions[array.rank] = frame_stratum(frame, symbol, i);
        array.sizes[array.rank++] = (size_t)symbol->extents[i];
    }
    array.node = result_writer_variable(
        frame->writer, frame_group(frame, group),
        &(ResultDeclaration){.name = name, .rank = array.rank, .dimensions = dimensions});
    mark_series(out, group, symbol, array.node);
    return array;
}

void arrays_declare(const ArrayWriter *out, const char *group, const Quantities *quantities,
                    Axes axes, Arrays *arrays) {
    size_t offset = 0;
    for (size_t i = 0; i < quantities->count; i++) {
        const Symbol *symbol = quantities->items[i].symbol;
        Array array = array_declare(out, group, symbol->name, symbol, axes);
        array.offset = offset;
        offset += array.elements;
        VECTOR_PUSH(out->frame.arena, *arrays, array);
    }
}

bool array_write_all(const Array *array, const double *values, Error *error) {
    return result_writer_write(array->writer, array->node, NULL, NULL, values, error);
}

static bool write_runs(const Array *array, Runs runs, Error *error) {
    size_t start[RESULT_MAX_RANK] = {0};
    size_t count[RESULT_MAX_RANK];
    for (size_t i = array->rank, rest = runs.first; i-- > 0;) {
        count[i] = i >= runs.depth ? array->sizes[i] : i + 1 == runs.depth ? runs.count : 1;
        start[i] = i >= runs.depth ? 0 : rest % array->sizes[i];
        rest /= i >= runs.depth ? 1 : array->sizes[i];
    }
    Arena scratch = {0};
    double *packed = ARENA_NEW(&scratch, double, runs.count *runs.rows * array->elements);
    for (size_t i = 0; i < runs.count * runs.rows; i++) {
        const double *row =
            runs.values + i / runs.rows * runs.run_stride + i % runs.rows * runs.row_stride;
        for (size_t k = 0; k < array->elements; k++) {
            packed[i * array->elements + k] = row[array->offset + k * array->step];
        }
    }
    const bool ok = result_writer_write(array->writer, array->node, start, count, packed, error);
    arena_free(&scratch);
    return ok;
}

bool arrays_write(const Arrays *arrays, Runs runs, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < arrays->count; i++) {
        ok = write_runs(&arrays->items[i], runs, error);
    }
    return ok;
}

Quantities parameters_fitted(const Model *model, bool latent, Arena *arena) {
    Graph copy = *model->graph; // workers share the model's arena, so the walk gets another
    copy.arena = arena;
    Quantities found = {0};
    for (size_t i = 0; i < model->parameters.count; i++) {
        const Quantity *parameter = &model->parameters.items[i];
        bool is_latent = false;
        for (size_t k = 0; quantity_is_drawn(parameter) && k < parameter->count; k++) {
            is_latent |= priors_reads_draw(&copy, parameter->nodes[k]);
        }
        if (quantity_is_drawn(parameter) && is_latent == latent) {
            VECTOR_PUSH(arena, found, *parameter);
        }
    }
    return found;
}

double *parameters_evaluate(const Space *space, const Quantities *parameters, double *values) {
    for (size_t i = 0; i < parameters->count; i++) {
        for (size_t k = 0; k < parameters->items[i].count; k++) {
            *values++ = evaluator_get(&space->evaluator, parameters->items[i].nodes[k]);
        }
    }
    return values;
}
