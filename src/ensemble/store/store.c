// Declares an ensemble's variables, and puts blocks of values into them. The device holds the
// series of one output time side by side, while the result has a variable for each, so every block
// is cut up by variable (variable.h).
#include "ensemble/store/store.h"

#include <math.h>
#include <stdlib.h>

#include "base/date.h"
#include "base/number.h"
#include "base/size.h"
#include "ensemble/store/differences.h"
#include "ensemble/store/variable.h"
#include "expr/graph.h"
#include "model/read/timeline.h"

// The values that a run's parameters take, as /parameters holds them.

enum { BLOCK_VALUES = 1 << 20 };

// The axes along which a parameter varies. `variation` is from study_variation.
static unsigned parameters_axes(const Quantity *parameter, const unsigned *variation) {
    unsigned axes = parameter->symbol->swept_axes;
    for (size_t i = 0; i < parameter->count; i++) {
        axes |= variation[parameter->nodes[i]];
    }
    return axes;
}

static void evaluate_rows(const Timeline *time, const Quantity *quantity, Evaluator *evaluator,
                          Span rows, double *values) {
    for (size_t row = 0; row < rows.count; row++) {
        evaluator_reset(evaluator);
        evaluator_set(evaluator, NODE_TIME, time->outputs[rows.start + row] - time->start);
        for (size_t i = 0; i < quantity->count; i++) {
            values[row * rows.stride + i] = evaluator_get(evaluator, quantity->nodes[i]);
        }
    }
}

static bool write_series(const Frame *frame, const Variable *variable, Arena *arena, Error *error) {
    const Model *model = frame->model;
    const size_t width = variable->quantity->count;
    const size_t most_rows = size_min(model->time.count, 1 + BLOCK_VALUES / width);
    double *values = ARENA_NEW(arena, double, 2 * most_rows * width);
    Evaluator evaluator = evaluator_create(arena, model->graph);
    bool ok = true;
    for (; ok && evaluator.point < model->graph->points; evaluator.point++) {
        const bool wanted = variable_has_point(frame, variable, evaluator.point);
        for (size_t first = 0; ok && wanted && first < model->time.count; first += most_rows) {
            const Span rows = {first, size_min(model->time.count - first, most_rows), width};
            evaluate_rows(&model->time, variable->quantity, &evaluator, rows, values);
            const View view = {values, {evaluator.point, 1, 0}, {rows}};
            ok = variable_write(frame, variable, &view, values + most_rows * width, error);
        }
    }
    return ok;
}

static bool write_constant(const Frame *frame, const Variable *variable, Arena *arena,
                           Error *error) {
    const Graph *graph = frame->model->graph;
    const Quantity *quantity = variable->quantity;
    const bool sparse = (int64_t)quantity->count < quantity->symbol->elements;
    VECTOR(double) values = {0};
    VECTOR(uint64_t) positions = {0};
    uint64_t origin = 0;
    for (size_t point = 0; point < graph->points; point++) {
        if (!variable_has_point(frame, variable, point)) {
            continue;
        }
        for (size_t i = 0; i < quantity->count; i++) {
            VECTOR_PUSH(arena, values, graph_value_at(graph, quantity->nodes[i], point));
        }
        for (size_t i = 0; sparse && i < quantity->count; i++) {
            VECTOR_PUSH(arena, positions, origin + (uint64_t)quantity->elements[i]);
        }
        origin += (uint64_t)quantity->symbol->elements;
    }
    return sparse ? result_writer_write_sparse(frame->writer, variable->node, values.count,
                                               positions.items, values.items, error)
                  : result_writer_write(frame->writer, variable->node, NULL, NULL, values.items,
                                        error);
}

// Declares and writes one that is not drawn. A series is stored along the dimension `time`.
static bool parameters_write(const Frame *frame, Variable variable, int time, Error *error) {
    const bool is_series = variable.quantity->symbol->series != NULL;
    variable_declare(frame, &variable, "parameters",
                     (int[]){is_series ? time : NO_DIMENSION, NO_DIMENSION}, RESULT_FLOAT64);
    Arena arena = {0};
    const bool ok = (is_series ? write_series : write_constant)(frame, &variable, &arena, error);
    arena_free(&arena);
    return ok;
}

typedef VECTOR(Variable) Variables;

struct Store {
    const Shard *shard;
    const Plan *plan;
    Frame frame;
    int time, replica;
    const bool *reads_count; // by node
    Variables moments[REDUCE_MOMENTS], quantiles, trajectories, finals;
    Differences *differences; // or NULL
    uint64_t most_trajectories;
    bool has_subset; // it has been stored
};

double store_time_coordinate(const Timeline *time, double t) {
    return time->dated ? timeline_as_typed(t * time->unit_days) : t;
}

const char *store_time_units(const Timeline *time, Arena *arena) {
    return time->dated
               ? text_format(arena, "days since %s", date_format((int64_t)time->start_day).text)
               : time->unit;
}

// Each time has the label of the period that leads up to it. Nothing leads up to the first.
static void add_period_labels(const Timeline *time, const double *days, int dimension,
                              ResultWriter *writer, Arena *scratch) {
    const char **labels = ARENA_NEW(scratch, const char *, time->count);
    for (size_t i = 0; i < time->count; i++) {
        const int64_t day = period_day_before(time->start_day + days[i]);
        const bool is_start = time->outputs[i] <= timeline_begins_at(time);
        labels[i] =
            is_start ? "" : text_format(scratch, "%s", period_label(time->period, day).text);
    }
    result_writer_set_text(writer, RESULT_ROOT, "calendar_step", period_name(time->period));
    result_writer_labels(writer, period_name(time->period), dimension, labels);
}

int store_add_time(const Model *model, ResultWriter *writer) {
    const Timeline *time = &model->time;
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, time->count);
    for (size_t i = 0; i < time->count; i++) {
        values[i] = store_time_coordinate(time, time->outputs[i]);
    }
    const char *units = store_time_units(time, &scratch);
    const int dimension = result_writer_dimension(
        writer,
        &(ResultDimension){.name = "time", .size = time->count, .values = values, .units = units});
    if (time->period) {
        add_period_labels(time, values, dimension, writer, &scratch);
    }
    arena_free(&scratch);
    return dimension;
}

// Tells the model's own output times from those that observations have added.
static bool mark_steps(const Model *model, int time, ResultWriter *writer, Arena *arena,
                       Error *error) {
    if (!model->own_outputs) {
        return true;
    }
    double *marks = ARENA_NEW(arena, double, model->time.count);
    for (size_t i = 0; i < model->time.count; i++) {
        marks[i] = model->own_outputs[i];
    }
    const ResultDeclaration declaration = {
        .name = "is_step", .type = RESULT_INT64, .rank = 1, .dimensions = &time};
    return result_writer_write(writer, result_writer_variable(writer, RESULT_ROOT, &declaration),
                               NULL, NULL, marks, error);
}

static int add_replicas(ResultWriter *writer, uint64_t first, uint64_t count) {
    return result_writer_dimension(
        writer, &(ResultDimension){
                    .name = "replica", .size = count, .numbered = true, .first = (int64_t)first});
}

// Its values follow those of the last one.
static Variable *add_variable(const Store *store, Variables *variables, const Quantity *quantity,
                              unsigned axes) {
    const Variable *last = variables->count ? &variables->items[variables->count - 1] : NULL;
    const Variable variable = {quantity, axes, last ? last->offset + last->quantity->count : 0, 0};
    VECTOR_PUSH(store->frame.arena, *variables, variable);
    return &variables->items[variables->count - 1];
}

// count() subtracts a cell that holds the total at the last output. The only other cell that
// changes at outputs is their number, which draws read.
const bool *store_find_counts(const Model *model, Arena *arena) {
    const Graph *graph = model->graph;
    bool *reads = ARENA_NEW(arena, bool, graph->nodes.count);
    for (NodeId id = 0; (size_t)id < graph->nodes.count; id++) {
        const Node *node = graph_node(graph, id);
        if (node->depends & DEPENDS_GRID) {
            reads[id] = node->op == OP_CELL && id != model->output_index;
            for (int i = 0; i < node->count; i++) {
                reads[id] = reads[id] || reads[graph_operand(graph, id, i)];
            }
        }
    }
    return reads;
}

void store_mark_interval(ResultWriter *writer, ResultNode node, const Quantity *quantity,
                         const bool *counts) {
    bool reads_count = false;
    for (size_t i = 0; i < quantity->count; i++) {
        reads_count = reads_count || counts[quantity->nodes[i]];
    }
    if (quantity->data || quantity->period_starts) {
        result_writer_set_text(writer, node, "own_times", "true");
    }
    if (quantity->period_starts) {
        result_writer_set_text(writer, node, "period", "period_starts");
    } else if (reads_count) {
        result_writer_set_text(writer, node, "period", "time_bounds");
    }
}

static void mark_interval(const Store *store, const Variable *variable) {
    store_mark_interval(store->frame.writer, variable->node, variable->quantity,
                        store->reads_count);
}

static void declare_series(Store *store, Variables *variables, const char *group, int leading) {
    const Quantities *recorded = &store->plan->model->recorded;
    for (const Quantity *quantity = recorded->items; quantity < recorded->items + recorded->count;
         quantity++) {
        // A replica that meets a condition at only some points is NaN at the others.
        const bool has_gaps = store->shard->subset && store->plan->graph->points > 1;
        const ResultType type = variables == &store->trajectories && quantity->whole && !has_gaps
                                    ? RESULT_INT64
                                    : RESULT_FLOAT64;
        Variable *variable = add_variable(store, variables, quantity, EVERY_AXIS);
        variable_declare(&store->frame, variable, group, (int[]){leading, store->time}, type);
        mark_interval(store, variable);
    }
}

static void declare_final(Store *store, const char *group, const Quantity *quantity,
                          unsigned axes) {
    variable_declare(&store->frame, add_variable(store, &store->finals, quantity, axes), group,
                     (int[]){store->replica, NO_DIMENSION}, RESULT_FLOAT64);
}

static bool write_variables(const Store *store, const Variables *variables, View view,
                            double *spare, Error *error) {
    for (size_t i = 0; i < variables->count; i++) {
        if (!variable_write(&store->frame, &variables->items[i], &view, spare, error)) {
            return false;
        }
    }
    return true;
}

static bool add_finals_and_parameters(Store *store, Error *error) {
    const Model *model = store->plan->model;
    for (size_t i = 0; i < model->outcomes.count; i++) {
        declare_final(store, "outcomes", &model->outcomes.items[i], EVERY_AXIS);
        if (quantity_is_indicator(model, &model->outcomes.items[i])) {
            result_writer_set_text(store->frame.writer, store->finals.items[i].node, "indicator",
                                   "true");
        }
    }
    Arena arena = {0};
    const unsigned *variation = study_variation(&model->study, model->graph, &arena);
    bool ok = true;
    for (size_t i = 0; ok && i < model->parameters.count; i++) {
        const Quantity *parameter = &model->parameters.items[i];
        const unsigned axes = parameters_axes(parameter, variation);
        if (quantity_is_drawn(parameter)) {
            // Rows of samples that have their own random numbers draw their own values.
            const bool by_row = store->shard->options->independent_rows > 0;
            declare_final(store, "parameters", parameter,
                          store->shard->subset
                              ? EVERY_AXIS
                              : axes | (by_row ? 1U << (model->study.rank - 1) : 0));
        } else if (!(parameter->depends & DEPENDS_REPLICA)) {
            ok = parameters_write(&store->frame, (Variable){.quantity = parameter, .axes = axes},
                                  store->time, error);
        }
    }
    arena_free(&arena);
    for (size_t i = 0; i < model->kept.count; i++) {
        declare_final(store, model->kept.items[i].group, &model->kept.items[i].quantity,
                      EVERY_AXIS);
    }
    return ok;
}

static bool write_table(const Store *store, const char *group, const Quantity *quantity,
                        const double *values, Error *error) {
    Variable variable = {.quantity = quantity};
    variable_declare(&store->frame, &variable, group, (int[]){NO_DIMENSION, store->time},
                     RESULT_FLOAT64);
    if (values == quantity->data) {
        mark_interval(store, &variable);
    }
    return result_writer_write(store->frame.writer, variable.node, NULL, NULL, values, error);
}

// What was observed of each series, and where its periods start.
static bool add_data(const Store *store, Error *error) {
    const Model *model = store->plan->model;
    bool ok = true;
    for (size_t i = 0; ok && i < model->recorded.count; i++) {
        const Quantity *quantity = &model->recorded.items[i];
        ok = !quantity->data || write_table(store, "observed", quantity, quantity->data, error);
        if (ok && quantity->period_starts) {
            const size_t size = model->time.count * quantity->count;
            double *starts = ARENA_NEW(store->frame.arena, double, size);
            for (size_t k = 0; k < size; k++) {
                starts[k] = store_time_coordinate(&model->time, quantity->period_starts[k]);
            }
            ok = write_table(store, "period_starts", quantity, starts, error);
        }
    }
    return ok;
}

// The data up to the start of a forecast, at the times that any of the elements has.
static bool add_past_data(const Store *store, const Observation *observation, Error *error) {
    const Frame *frame = &store->frame;
    const Timeline *time = &frame->model->time;
    const Quantity quantity = {observation->symbol, .count = (size_t)observation->symbol->elements};
    const Origin *origin = frame->model->origin;
    VECTOR(double) times = {0};
    for (size_t i = 0; i < origin->past.count; i++) {
        if (origin->past.items[i].symbol == quantity.symbol) {
            VECTOR_PUSH(frame->arena, times,
                        store_time_coordinate(time, origin->past.items[i].time));
        }
    }
    if (times.count == 0) {
        return true;
    }
    qsort(times.items, times.count, sizeof *times.items, number_compare);
    size_t count = 1;
    for (size_t i = 1; i < times.count; i++) {
        times.items[count] = times.items[i];
        count += times.items[i] != times.items[count - 1];
    }
    double *values = ARENA_NEW(frame->arena, double, count *quantity.count);
    for (size_t i = 0; i < count * quantity.count; i++) {
        values[i] = NAN;
    }
    for (size_t i = 0; i < origin->past.count; i++) {
        const PastDatum datum = origin->past.items[i];
        const double at = store_time_coordinate(time, datum.time);
        const double *row = bsearch(&at, times.items, count, sizeof at, number_compare);
        if (datum.symbol == quantity.symbol) {
            values[(size_t)(row - times.items) * quantity.count + (size_t)datum.element] =
                datum.value;
        }
    }
    const ResultDimension dimension = {
        .name = text_format(frame->arena, "time_of_%s", observation->symbol->name),
        .size = count,
        .values = times.items,
        .units = store_time_units(time, frame->arena)};
    Variable variable = {.quantity = &quantity};
    variable_declare(frame, &variable, "observed_before",
                     (int[]){NO_DIMENSION, result_writer_dimension(frame->writer, &dimension)},
                     RESULT_FLOAT64);
    return result_writer_write(frame->writer, variable.node, NULL, NULL, values, error);
}

Store *store_create(const Shard *shard, const EnsembleOptions *ensemble, ResultWriter *writer,
                    Arena *arena, Error *error) {
    static const char *const moments[REDUCE_MOMENTS] = {"mean", "sd", "min", "max"};
    const SimulationOptions *options = shard->options;
    const Model *model = shard->plan->model;
    Store *store = ARENA_NEW(arena, Store, 1);
    *store = (Store){
        .shard = shard, .plan = shard->plan, .reads_count = store_find_counts(model, arena)};
    result_writer_announce(writer, shard->plan->observed_bytes);
    store->time = store_add_time(model, writer);
    store->replica = add_replicas(writer, options->first_replica, options->replicas);
    store->most_trajectories = ensemble->trajectories;
    const int kept = ensemble->trajectories && !shard->subset
                         ? add_replicas(writer, options->first_replica, ensemble->trajectories)
                         : NO_DIMENSION;
    const ResultDimension quantiles = {
        .name = "quantile", .size = ensemble->quantile_count, .values = ensemble->quantiles};
    const int quantile =
        quantiles.size ? result_writer_dimension(writer, &quantiles) : NO_DIMENSION;
    store->frame = frame_create(model, writer, arena);
    result_writer_time_bounds(
        writer, store->time, store_time_coordinate(&model->time, timeline_begins_at(&model->time)));
    for (size_t i = 0; i < REDUCE_MOMENTS; i++) {
        declare_series(store, &store->moments[i], moments[i], NO_DIMENSION);
    }
    if (quantile != NO_DIMENSION) {
        declare_series(store, &store->quantiles, "quantiles", quantile);
    }
    if (kept != NO_DIMENSION) {
        declare_series(store, &store->trajectories, "trajectories", kept);
    }
    bool ok = add_finals_and_parameters(store, error) && add_data(store, error) &&
              mark_steps(model, store->time, writer, arena, error);
    for (size_t i = 0; ok && model->origin && i < model->observations.count; i++) {
        ok = add_past_data(store, &model->observations.items[i], error);
    }
    store->differences = differences_declare(&store->frame, store->replica);
    for (size_t i = 0; i < model->files.sources.count; i++) {
        result_writer_input(writer, file_stored(&model->files, i));
    }
    return ok && result_writer_check_room(writer, 0, error) ? store : NULL;
}

bool store_subset(Store *store, Error *error) {
    const Frame *frame = &store->frame;
    const Subset *subset = store->shard->subset;
    if (store->has_subset) {
        return true;
    }
    store->has_subset = true;
    const ReplicaList kept = subset_first(subset, store->most_trajectories, frame->arena);
    double *numbers = ARENA_NEW(frame->arena, double, kept.count);
    for (size_t i = 0; i < kept.count; i++) {
        numbers[i] = (double)(store->shard->options->first_replica + kept.items[i]);
    }
    if (kept.count > 0) {
        const ResultDimension replicas = {"replica", kept.count, .values = numbers};
        declare_series(store, &store->trajectories, "trajectories",
                       result_writer_dimension(frame->writer, &replicas));
    }
    double *counts = ARENA_NEW(frame->arena, double, subset->points);
    for (size_t point = 0; point < subset->points; point++) {
        counts[point] = (double)subset_count(subset, point, subset->replicas);
    }
    const ResultDeclaration declaration = {"replicas", RESULT_INT64, frame->model->study.rank,
                                           .dimensions = frame->axes};
    const ResultNode node =
        result_writer_variable(frame->writer, frame_group(frame, "given"), &declaration);
    result_writer_set_text(frame->writer, RESULT_ROOT, "given", frame->model->options.given);
    return result_writer_check_room(frame->writer, 0, error) &&
           result_writer_write(frame->writer, node, NULL, NULL, counts, error);
}

// The condition is the last of a replica's finals.
static void note_subset(const Store *store, Block block, const double *finals) {
    for (size_t i = 0; i < block.points * block.replicas; i++) {
        if (finals[(i + 1) * store->plan->finals - 1] == 1) {
            subset_add(store->shard->subset, block.first_point + i / block.replicas,
                       block.first_replica + i % block.replicas);
        }
    }
}

bool store_record(Store *store, RunRecord record, const double *values, double *spare,
                  Error *error) {
    const Block block = record.block;
    const size_t width = record.kind == RECORD_FINALS ? store->plan->finals : store->plan->series;
    const Span replicas = {block.first_replica,
                           record.kind == RECORD_STATISTIC ? 1 : block.replicas, width};
    const Span points = {block.first_point, block.points, replicas.count * width};
    const Span rows = {block.first_row, block.rows, points.count * points.stride};
    if (store->shard->subset && record.kind == RECORD_FINALS) {
        note_subset(store, block, values);
    } else if (store->shard->subset && !store_subset(store, error)) { // as a checkpoint is replayed
        return false;
    }
    if (record.kind == RECORD_FINALS) {
        return write_variables(store, &store->finals, (View){values, points, {replicas}}, spare,
                               error);
    }
    if (record.kind == RECORD_TRAJECTORIES) {
        return write_variables(store, &store->trajectories,
                               (View){values, points, {replicas, rows}}, spare, error);
    }
    if (record.array < REDUCE_MOMENTS) {
        return write_variables(store, &store->moments[record.array], (View){values, points, {rows}},
                               spare, error);
    }
    const Span quantile = {record.array - REDUCE_MOMENTS, 1, 0};
    return write_variables(store, &store->quantiles, (View){values, points, {quantile, rows}},
                           spare, error);
}

bool store_finish(Store *store, Error *error) {
    const Engine *engine = store->plan->options.engine;
    return (!store->differences || differences_write(store->differences, store->finals.items,
                                                     store->shard->options->replicas, error)) &&
           (!engine->observe || engine->observe(store->shard, &store->frame, store->time, error));
}
