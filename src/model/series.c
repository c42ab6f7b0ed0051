#include "model/series.h"

#include <math.h>

#include "expr/build.h"
#include "model/checks.h"
#include "model/expand.h"
#include "model/timeline.h"

typedef enum { INTERPOLATE_STEP, INTERPOLATE_LINEAR, INTERPOLATE_NONE } Interpolation;
typedef enum { OUTSIDE_HOLD, OUTSIDE_ZERO, OUTSIDE_REFUSED } Outside;

// An element as straight pieces between knots. There is one more piece than there are knots, and
// each has its value at its origin. The numbers are tags of the graph's tables.
typedef struct {
    NodeId lag;
    NodeId row; // where the point's own pieces begin in the tables
    int32_t knots, values, slopes, origins;
    bool nonnegative;
    NodeId constant; // in place of all that, for an element that the data leaves out
} Pieces;

struct SeriesData {
    Interpolation interpolation;
    Outside outside;
    Pieces *elements;
};

// An element's data. If it differs between the points of a study, there are several curves with
// equally many times, and `chosen` gives the number of each point's.
typedef struct {
    const JoinCurve *curves;
    size_t count;
    NodeId chosen;
} Choice;

// Single precision can count so many items of a table.
enum { MOST_PIECES = SIZE_LIMIT(1 << 24) };

typedef struct {
    Arena *arena;
    VECTOR(double) knots, values, slopes, origins;
} Builder;

// The piece that ends at `knot`.
static void add_piece(Builder *builder, double origin, double value, double slope, double knot) {
    VECTOR_PUSH(builder->arena, builder->origins, origin);
    VECTOR_PUSH(builder->arena, builder->values, value);
    VECTOR_PUSH(builder->arena, builder->slopes, slope);
    VECTOR_PUSH(builder->arena, builder->knots, knot);
}

static void add_rows(Builder *builder, const SeriesData *series, const double *times,
                     const double *values, size_t count) {
    const bool hold = series->outside != OUTSIDE_ZERO;
    add_piece(builder, 0, hold ? values[0] : 0, 0, times[0]);
    for (size_t i = 0; i < count; i++) {
        const bool last = i + 1 == count;
        const double next = last ? INFINITY : times[i + 1];
        double end = next;
        double slope = 0;
        if (series->interpolation == INTERPOLATE_NONE && !(last && hold)) {
            end = fmin(next, timeline_as_typed(times[i] + 1));
        } else if (last && !hold) {
            // The range includes its last time, so that an output there shows the last row.
            end = times[i] + 1e-12 * fmax(fabs(times[i]), 1);
        } else if (series->interpolation == INTERPOLATE_LINEAR && !last) {
            slope = (values[i + 1] - values[i]) / (next - times[i]);
        }
        add_piece(builder, times[i], values[i], slope, end);
        if (end < next) {
            add_piece(builder, 0, 0, 0, next);
        }
    }
}

// A curve's times, counted from the start of the run.
static double elapsed_at(const Timeline *time, const JoinCurve *curve, size_t row, bool dated) {
    return dated ? (curve->times[row] - time->start_day) / time->unit_days
                 : curve->times[row] - time->start;
}

static bool check_range(const Scope *scope, const JoinCurve *curve, bool dated, NodeId lag) {
    const Model *model = scope->model;
    Graph *graph = model->graph;
    const Timeline *time = &model->time;
    const double slack = 1e-9 * model_duration(model);
    const NodeId first = ADD(NUMBER(elapsed_at(time, curve, 0, dated)), lag);
    const NodeId last = ADD(NUMBER(elapsed_at(time, curve, curve->count - 1, dated)), lag);
    const Finding finding =
        checks_examine(scope, AND(AT_MOST(first, NUMBER(slack)),
                                  AT_MOST(NUMBER(model_duration(model) - slack), last)));
    if (!finding.broken) {
        return true;
    }
    expand_fail(scope, scope->owner->yaml->place,
                "add 'outside: hold' to keep its end values, or 'outside: zero'",
                "the series %s covers %s to %s, but the run goes from %s to %s",
                symbol_element_name(model->arena, scope->owner, curve->element),
                timeline_format(time, graph_value_at(graph, first, finding.point)).text,
                timeline_format(time, graph_value_at(graph, last, finding.point)).text,
                timeline_format(time, 0).text, timeline_format(time, model_duration(model)).text);
    checks_blame(scope, finding);
    return false;
}

// Each of a curve's times begins a piece and perhaps a gap, and one piece comes before them all.
static size_t most_pieces(size_t times) {
    return 2 * times + 1;
}

static void build_tables(Model *model, const SeriesData *series, Choice choice, bool dated,
                         Pieces *pieces) {
    Graph *graph = model->graph;
    Arena scratch = {0};
    Builder builder = {.arena = &scratch};
    double *times = ARENA_NEW(&scratch, double, choice.curves->count);
    pieces->nonnegative = true;
    for (size_t k = 0; k < choice.count; k++) {
        const JoinCurve *curve = &choice.curves[k];
        for (size_t i = 0; i < curve->count; i++) {
            pieces->nonnegative &= curve->values[i] >= 0;
            times[i] = elapsed_at(&model->time, curve, i, dated);
        }
        add_rows(&builder, series, times, curve->values, curve->count);
        while (choice.count > 1 && builder.knots.count < (k + 1) * most_pieces(curve->count)) {
            add_piece(&builder, 0, 0, 0, INFINITY);
        }
    }
    const size_t length = builder.knots.count / choice.count;
    pieces->row = MULTIPLY(choice.chosen, NUMBER((double)length));
    pieces->knots = graph_table_of_rows(graph, builder.knots.items, choice.count, length);
    pieces->values = graph_table(graph, builder.values.items, builder.values.count);
    if (series->interpolation == INTERPOLATE_LINEAR) {
        pieces->slopes = graph_table(graph, builder.slopes.items, builder.slopes.count);
        pieces->origins = graph_table(graph, builder.origins.items, builder.origins.count);
    }
    arena_free(&scratch);
}

static bool build_element(const Scope *unbound, const SeriesData *series, int64_t element,
                          Choice choice, bool dated) {
    const Symbol *symbol = unbound->owner;
    Binding bindings[MAX_RANK];
    const Scope scope =
        scope_of_element(scope_outermost(unbound->model, symbol, CONTEXT_PARAMETER, unbound->error),
                         element, bindings);
    Pieces *pieces = &series->elements[element];
    if (choice.count == 0) {
        pieces->constant = symbol->formula ? expand(&scope, symbol->formula) : NODE_ZERO;
        return pieces->constant != NODE_NONE;
    }
    const YamlNode *lag = yaml_get(symbol->yaml, "lag");
    pieces->constant = NODE_NONE;
    pieces->lag = lag ? expand_yaml(&scope, lag, "'lag'") : NODE_ZERO;
    if (pieces->lag == NODE_NONE) {
        return false;
    }
    if (lag && series->outside == OUTSIDE_REFUSED &&
        !graph_is_known(scope.model->graph, pieces->lag)) {
        return error_at(scope.error, lag->place,
                        "a random 'lag' needs 'outside: hold' or 'outside: zero'");
    }
    build_tables(scope.model, series, choice, dated, pieces);
    return series->outside != OUTSIDE_REFUSED ||
           check_range(&scope, choice.curves, dated, pieces->lag);
}

static SeriesData *read_options(const Scope *scope, const Symbol *symbol) {
    const YamlNode *interpolate = yaml_get(symbol->yaml, "interpolate");
    const YamlNode *outside = yaml_get(symbol->yaml, "outside");
    int how = INTERPOLATE_STEP;
    if (interpolate && !yaml_choice(interpolate, YAML_WORDS("step", "linear", "none"),
                                    "'interpolate'", &how, scope->error)) {
        return NULL;
    }
    int beyond = how == INTERPOLATE_NONE          ? OUTSIDE_ZERO
                 : yaml_get(symbol->yaml, "file") ? OUTSIDE_REFUSED
                                                  : OUTSIDE_HOLD;
    if (outside &&
        !yaml_choice(outside, YAML_WORDS("hold", "zero"), "'outside'", &beyond, scope->error)) {
        return NULL;
    }
    SeriesData *series = ARENA_NEW(scope->model->arena, SeriesData, 1);
    *series = (SeriesData){how, beyond, ARENA_NEW(scope->model->arena, Pieces, symbol->elements)};
    return series;
}

static bool check_owner(const Scope *scope, const Symbol *symbol) {
    const Place place = symbol->yaml->place;
    if (symbol->kind != SYMBOL_PARAMETER) {
        error_record(scope->error, STATUS_INPUT, place, "only a parameter can be a series");
        return error_hint(scope->error, "put the series under 'parameters', and read it here");
    }
    if (scope->model->time.count == 0) {
        return error_at(scope->error, place, "the run's times cannot depend on a series");
    }
    return symbol->elements <= MODEL_MAX_ELEMENTS ||
           error_at(scope->error, place, "a series can have at most %s elements",
                    text_count(MODEL_MAX_ELEMENTS).text);
}

bool series_create(const Scope *scope, Symbol *symbol, const JoinSeries *curves) {
    if (curves->dated && !scope->model->time.dated) {
        error_record(scope->error, STATUS_INPUT, symbol->yaml->place,
                     "the times of '%s' are dates, but the model does not start on one",
                     symbol->name);
        return error_hint(scope->error, "give 'time' a date as its 'start'");
    }
    SeriesData *series = check_owner(scope, symbol) ? read_options(scope, symbol) : NULL;
    const JoinCurve *next = curves->items;
    for (int64_t element = 0; series && element < symbol->elements; element++) {
        const bool given =
            curves->count > 0 && next < curves->items + curves->count && next->element == element;
        const Choice choice = {given ? next++ : NULL, given, NODE_ZERO};
        if (!build_element(scope, series, element, choice, curves->dated)) {
            return false;
        }
    }
    symbol->series = series;
    return series != NULL;
}

// A row's value is one expression for all elements, or lists of them along the dimensions.
static NodeId read_inline_value(const Scope *scope, const YamlNode *yaml, int64_t element) {
    const Symbol *symbol = scope->owner;
    for (size_t axis = 0; axis < symbol_rank(symbol) && yaml->kind == YAML_SEQUENCE; axis++) {
        if ((int64_t)yaml->count != symbol->extents[axis]) {
            return expand_fail(scope, yaml->place, "",
                               "this needs one value for each label of '%s'",
                               symbol->axes[axis]->axis.name);
        }
        yaml = yaml->items[symbol_position(symbol, element, axis)];
    }
    return expand_known(scope, yaml, "a value of a series");
}

// Fills `nodes` with the times, and then with the values.
static bool read_inline_rows(const Scope *unbound, int64_t element, NodeId *nodes) {
    Model *model = unbound->model;
    Graph *graph = model->graph;
    const YamlNode *times = yaml_get(unbound->owner->yaml, "times");
    const YamlNode *values = yaml_get(unbound->owner->yaml, "values");
    Binding bindings[MAX_RANK];
    const Scope scope =
        scope_of_element(scope_outermost(model, unbound->owner, CONTEXT_PARAMETER, unbound->error),
                         element, bindings);
    for (size_t i = 0; i < times->count; i++) {
        nodes[i] = expand_known(&scope, times->items[i], "a time of a series");
        if (nodes[i] == NODE_NONE || (nodes[times->count + i] = read_inline_value(
                                          &scope, values->items[i], element)) == NODE_NONE) {
            return false;
        }
        const Finding finding = checks_examine(&scope, i ? LESS(nodes[i - 1], nodes[i]) : NODE_ONE);
        if (finding.broken) {
            expand_fail(&scope, times->items[i]->place, "", "the times of a series must rise");
            checks_blame(&scope, finding);
            return false;
        }
    }
    return true;
}

// The distinct curves that `rows` times and as many values come to.
static Choice list_curves(Graph *graph, const NodeId *nodes, size_t rows, Arena *arena) {
    size_t points = 1;
    for (size_t i = 0; i < 2 * rows; i++) {
        points = graph_is_constant(graph, nodes[i]) ? points : graph->points;
    }
    VECTOR(JoinCurve) curves = {0};
    Map numbers = {.arena = arena};
    double *chosen = ARENA_NEW(arena, double, points);
    double *data = ARENA_NEW(arena, double, 2 * rows);
    for (size_t point = 0; point < points; point++) {
        for (size_t i = 0; i < 2 * rows; i++) {
            data[i] = graph_value_at(graph, nodes[i], point);
        }
        if (map_get(&numbers, data, 2 * rows * sizeof *data) == MAP_ABSENT) {
            map_put(&numbers, data, 2 * rows * sizeof *data, (int)curves.count);
            double *kept = arena_copy(arena, data, 2 * rows, sizeof *data);
            VECTOR_PUSH(arena, curves, (JoinCurve){0, rows, kept, kept + rows});
        }
        chosen[point] = map_get(&numbers, data, 2 * rows * sizeof *data);
    }
    return (Choice){curves.items, curves.count,
                    points > 1 ? graph_parameter_by_point(graph, chosen) : NODE_ZERO};
}

static bool build_inline_element(const Scope *scope, const SeriesData *series, int64_t element,
                                 size_t rows) {
    Arena scratch = {0};
    NodeId *nodes = ARENA_NEW(&scratch, NodeId, 2 * rows);
    bool ok = read_inline_rows(scope, element, nodes);
    if (ok) {
        const Choice choice = list_curves(scope->model->graph, nodes, rows, &scratch);
        ok = (choice.count * most_pieces(rows) <= MOST_PIECES ||
              error_at(scope->error, scope->owner->yaml->place,
                       "over all the points, this series has more than %s pieces",
                       text_count(MOST_PIECES).text)) &&
             build_element(scope, series, element, choice, false);
    }
    arena_free(&scratch);
    return ok;
}

bool series_create_inline(const Scope *scope, Symbol *symbol) {
    const YamlNode *yaml = symbol->yaml;
    Error *error = scope->error;
    const YamlNode *times = yaml_get(yaml, "times");
    const YamlNode *values = yaml_get(yaml, "values");
    if (!yaml_check_keys(yaml, YAML_WORDS("times", "values", "interpolate", "lag", "outside"),
                         "a series", error) ||
        !yaml_require(yaml, "values", "a series", error) ||
        !yaml_expect(times, YAML_SEQUENCE, "'times'", error) ||
        !yaml_expect(values, YAML_SEQUENCE, "'values'", error) || !check_owner(scope, symbol)) {
        return false;
    }
    if (times->count == 0 || times->count != values->count) {
        return error_at(error, values->place, "this series has %zu times and %zu values",
                        times->count, values->count);
    }
    SeriesData *series = read_options(scope, symbol);
    for (int64_t element = 0; series && element < symbol->elements; element++) {
        if (!build_inline_element(scope, series, element, times->count)) {
            return false;
        }
    }
    symbol->series = series;
    return series != NULL;
}

NodeId series_read(Model *model, const Symbol *symbol, int64_t element, NodeId time) {
    Graph *graph = model->graph;
    const Pieces *pieces = &symbol->series->elements[element];
    if (pieces->constant != NODE_NONE) {
        return pieces->constant;
    }
    const NodeId piece =
        graph_apply(graph, OP_SEARCH, pieces->knots, (NodeId[]){time, pieces->lag, pieces->row}, 3);
    const NodeId value = graph_apply(graph, OP_LOOKUP, pieces->values, &piece, 1);
    if (symbol->series->interpolation != INTERPOLATE_LINEAR) {
        return value;
    }
    const NodeId slope = graph_apply(graph, OP_LOOKUP, pieces->slopes, &piece, 1);
    const NodeId origin = graph_apply(graph, OP_LOOKUP, pieces->origins, &piece, 1);
    const NodeId line = ADD(value, MULTIPLY(slope, SUBTRACT(time, ADD(origin, pieces->lag))));
    // Rounding must not carry a line that comes down to 0 below it.
    return pieces->nonnegative ? GREATEST(line, NODE_ZERO) : line;
}
