#include "ensemble/store.h"

#include <string.h>

#include "base/date.h"
#include "expr/evaluate.h"

enum { NO_DIMENSION = -1, MOST_LEADING = 2, MOMENTS = 4 };

// A quantity's variable, and where its values lie among those of a row.
typedef struct {
    const Quantity *quantity;
    ResultNode node;
    size_t offset;
} Variable;

typedef VECTOR(Variable) Variables;

struct Store {
    const Plan *plan;
    ResultWriter *writer;
    size_t quantile_count;
    int *dimensions; // by symbol
    int time, replica;
    Variables moments[MOMENTS], quantiles, trajectories, finals;
};

// The values of a block, and the distances between neighbours along its leading dimensions.
typedef struct {
    size_t rank;
    size_t start[MOST_LEADING], count[MOST_LEADING], stride[MOST_LEADING];
    const double *values;
} View;

int store_add_time(const Model *model, ResultWriter *writer) {
    const Timeline *time = &model->time;
    double *values = ARENA_NEW(model->arena, double, time->count);
    for (size_t i = 0; i < time->count; i++) {
        values[i] = time->outputs[i] * (time->dated ? time->unit_days : 1);
    }
    const char *units = time->dated ? text_format(model->arena, "days since %s",
                                                  date_format((int64_t)time->start_day).text)
                                    : time->unit;
    return result_writer_dimension(
        writer,
        &(ResultDimension){.name = "time", .size = time->count, .values = values, .units = units});
}

static int add_replicas(ResultWriter *writer, uint64_t first, uint64_t count) {
    return result_writer_dimension(
        writer, &(ResultDimension){
                    .name = "replica", .size = count, .numbered = true, .first = (int64_t)first});
}

static void add_strata(Store *store) {
    const Model *model = store->plan->model;
    store->dimensions = ARENA_NEW(model->arena, int, model->symbols.count);
    for (size_t i = 0; i < model->symbols.count; i++) {
        const JoinAxis *axis = &model->symbols.items[i]->dimension.axis;
        if (model->symbols.items[i]->kind == SYMBOL_DIMENSION) {
            const ResultDimension dimension = {.name = axis->name,
                                               .size = axis->count,
                                               .labels = axis->labels,
                                               .numbered = !axis->labels,
                                               .first = 1};
            store->dimensions[i] = result_writer_dimension(store->writer, &dimension);
        }
    }
}

static ResultNode declare(const Store *store, const char *group, const Quantity *quantity,
                          int first, int second, ResultType type) {
    const Symbol *symbol = quantity->symbol;
    int dimensions[MOST_LEADING + MAX_RANK] = {first, second};
    size_t rank = (size_t)(first != NO_DIMENSION) + (second != NO_DIMENSION);
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const char *name = symbol->axes[axis]->axis.name;
        dimensions[rank++] =
            store->dimensions[model_find(store->plan->model, SYMBOL_DIMENSION, name)->id];
    }
    const ResultDeclaration declaration = {
        symbol->name, type, rank, dimensions, NULL, (int64_t)quantity->count < symbol->elements};
    return result_writer_variable(
        store->writer, result_writer_group(store->writer, RESULT_ROOT, group), &declaration);
}

static void add_variable(const Store *store, Variables *variables, const Quantity *quantity,
                         ResultNode node) {
    const Variable *last = variables->count ? &variables->items[variables->count - 1] : NULL;
    const Variable variable = {quantity, node, last ? last->offset + last->quantity->count : 0};
    VECTOR_PUSH(store->plan->arena, *variables, variable);
}

static void declare_series(Store *store, Variables *variables, const char *group, int leading) {
    const Quantities *recorded = &store->plan->model->recorded;
    for (const Quantity *quantity = recorded->items; quantity < recorded->items + recorded->count;
         quantity++) {
        const ResultType type =
            variables == &store->trajectories && quantity->whole ? RESULT_INT64 : RESULT_FLOAT64;
        const bool led = leading != NO_DIMENSION;
        add_variable(store, variables, quantity,
                     declare(store, group, quantity, led ? leading : store->time,
                             led ? store->time : NO_DIMENSION, type));
    }
}

static bool write_variable(const Store *store, const Variable *variable, const View *view,
                           double *packed, Error *error) {
    const Symbol *symbol = variable->quantity->symbol;
    const size_t width = variable->quantity->count;
    size_t start[MOST_LEADING + MAX_RANK] = {0};
    size_t count[MOST_LEADING + MAX_RANK];
    for (size_t i = 0; i < view->rank + symbol_rank(symbol); i++) {
        start[i] = i < view->rank ? view->start[i] : 0;
        count[i] = i < view->rank ? view->count[i] : (size_t)symbol->extents[i - view->rank];
    }
    double *next = packed;
    for (size_t i = 0; i < view->count[0]; i++) {
        for (size_t k = 0; k < (view->rank > 1 ? view->count[1] : 1); k++, next += width) {
            memcpy(next,
                   view->values + i * view->stride[0] + k * view->stride[1] + variable->offset,
                   width * sizeof *next);
        }
    }
    return result_writer_write(store->writer, variable->node, start, count, packed, error);
}

static bool write_variables(const Store *store, const Variables *variables, View view,
                            double *spare, Error *error) {
    for (size_t i = 0; i < variables->count; i++) {
        if (!write_variable(store, &variables->items[i], &view, spare, error)) {
            return false;
        }
    }
    return true;
}

// A series is stored at the output times.
static bool write_series_parameter(const Store *store, const Quantity *quantity, Error *error) {
    const Model *model = store->plan->model;
    const Variable variable = {
        quantity, declare(store, "parameters", quantity, store->time, NO_DIMENSION, RESULT_FLOAT64),
        0};
    Arena arena = {0};
    Evaluator evaluator = evaluator_create(&arena, model->graph);
    const size_t most_rows = 1 + (1 << 20) / quantity->count;
    double *values = ARENA_NEW(&arena, double, 2 * most_rows * quantity->count);
    bool ok = true;
    for (size_t first = 0; ok && first < model->time.count; first += most_rows) {
        const size_t rows =
            model->time.count - first < most_rows ? model->time.count - first : most_rows;
        for (size_t row = 0; row < rows; row++) {
            evaluator_reset(&evaluator);
            evaluator_set(&evaluator, NODE_TIME,
                          model->time.outputs[first + row] - model->time.start);
            for (size_t i = 0; i < quantity->count; i++) {
                values[row * quantity->count + i] = evaluator_get(&evaluator, quantity->nodes[i]);
            }
        }
        const View view = {1, {first}, {rows}, {quantity->count}, values};
        ok = write_variable(store, &variable, &view, values + most_rows * quantity->count, error);
    }
    arena_free(&arena);
    return ok;
}

static bool write_constant_parameter(const Store *store, const Quantity *quantity, Error *error) {
    const ResultNode node =
        declare(store, "parameters", quantity, NO_DIMENSION, NO_DIMENSION, RESULT_FLOAT64);
    double *values = ARENA_NEW(store->plan->arena, double, quantity->count);
    for (size_t i = 0; i < quantity->count; i++) {
        values[i] = graph_value(store->plan->graph, quantity->nodes[i]);
    }
    return (int64_t)quantity->count < quantity->symbol->elements
               ? result_writer_write_sparse(store->writer, node, quantity->count,
                                            (const uint64_t *)quantity->elements, values, error)
               : result_writer_write(store->writer, node, NULL, NULL, values, error);
}

static bool add_finals_and_parameters(Store *store, Error *error) {
    const Model *model = store->plan->model;
    for (size_t i = 0; i < model->outcomes.count; i++) {
        const Quantity *outcome = &model->outcomes.items[i];
        add_variable(
            store, &store->finals, outcome,
            declare(store, "outcomes", outcome, store->replica, NO_DIMENSION, RESULT_FLOAT64));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < model->parameters.count; i++) {
        const Quantity *parameter = &model->parameters.items[i];
        if (quantity_is_drawn(parameter)) {
            add_variable(store, &store->finals, parameter,
                         declare(store, "parameters", parameter, store->replica, NO_DIMENSION,
                                 RESULT_FLOAT64));
        } else if (!(parameter->depends & DEPENDS_REPLICA)) {
            ok = (parameter->symbol->series ? write_series_parameter
                                            : write_constant_parameter)(store, parameter, error);
        }
    }
    return ok;
}

Store *store_create(const Plan *plan, const EnsembleOptions *options, ResultWriter *writer,
                    Error *error) {
    static const char *const moments[MOMENTS] = {"mean", "sd", "min", "max"};
    const Model *model = plan->model;
    Store *store = ARENA_NEW(plan->arena, Store, 1);
    *store = (Store){.plan = plan, .writer = writer, .quantile_count = options->quantile_count};
    store->time = store_add_time(model, writer);
    store->replica = add_replicas(writer, options->first_replica, options->replicas);
    const int kept = options->trajectories
                         ? add_replicas(writer, options->first_replica, options->trajectories)
                         : NO_DIMENSION;
    const ResultDimension quantiles = {
        .name = "quantile", .size = options->quantile_count, .values = options->quantiles};
    const int quantile =
        quantiles.size ? result_writer_dimension(writer, &quantiles) : NO_DIMENSION;
    add_strata(store);
    for (size_t i = 0; i < MOMENTS; i++) {
        declare_series(store, &store->moments[i], moments[i], NO_DIMENSION);
    }
    if (quantile != NO_DIMENSION) {
        declare_series(store, &store->quantiles, "quantiles", quantile);
    }
    if (kept != NO_DIMENSION) {
        declare_series(store, &store->trajectories, "trajectories", kept);
    }
    const bool ok = add_finals_and_parameters(store, error);
    for (size_t i = 0; i < model->files.sources.count; i++) {
        result_writer_input(writer, model->files.sources.items[i]);
    }
    return ok ? store : NULL;
}

bool store_statistics(Store *store, Block block, const Statistics *statistics, double *spare,
                      Error *error) {
    const double *moments[MOMENTS] = {statistics->mean, statistics->sd, statistics->min,
                                      statistics->max};
    const size_t series = store->plan->series;
    bool ok = true;
    for (size_t i = 0; ok && i < MOMENTS; i++) {
        ok = write_variables(store, &store->moments[i],
                             (View){1, {block.first_row}, {block.rows}, {series}, moments[i]},
                             spare, error);
    }
    for (size_t i = 0; ok && i < store->quantile_count; i++) {
        const View view = {2,
                           {i, block.first_row},
                           {1, block.rows},
                           {0, series},
                           statistics->quantiles + i * statistics->quantile_stride};
        ok = write_variables(store, &store->quantiles, view, spare, error);
    }
    return ok;
}

bool store_trajectories(Store *store, Block block, const double *values, double *spare,
                        Error *error) {
    const size_t series = store->plan->series;
    const View view = {2,
                       {block.first_replica, block.first_row},
                       {block.replicas, block.rows},
                       {series, block.replicas * series},
                       values};
    return write_variables(store, &store->trajectories, view, spare, error);
}

bool store_finals(Store *store, Block block, const double *finals, double *spare, Error *error) {
    const View view = {1, {block.first_replica}, {block.replicas}, {store->plan->finals}, finals};
    return write_variables(store, &store->finals, view, spare, error);
}
