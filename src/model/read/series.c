// Parameters that are time series. Each element becomes straight pieces between knots, in the
// graph's tables. Reading it is a binary search for the piece, and a look-up of its value and
// slope. Pieces before and after the data, and in its gaps, make every time fall in one, and the
// last knot is infinity. expr/piecewise.c later turns the knots into breaks in time.
#include <math.h>

#include "expr/build.h"
#include "model/expand/expand.h"
#include "model/read/timeline.h"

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
    bool dated;         // its times are days since 1970-01-01
    TablePeriod period; // that each of them stands for
    JoinSeries curves;  // as they were read from a file; none if it is inline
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

// `times` has one more item than `values`: the end of the last row.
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
            end = fmax(times[count], times[i] + 1e-12 * fmax(fabs(times[i]), 1));
        } else if (series->interpolation == INTERPOLATE_LINEAR && !last) {
            slope = (values[i + 1] - values[i]) / (next - times[i]);
        }
        add_piece(builder, times[i], values[i], slope, end);
        if (end < next) {
            add_piece(builder, 0, 0, 0, next);
        }
    }
}

// A curve's times, counted from the start of the run. After the last comes the end of its row: a
// step that is given for a day, a week or a month lasts to the end of it.
static double elapsed_at(const Timeline *time, const SeriesData *series, const JoinCurve *curve,
                         size_t row) {
    const TablePeriod period =
        series->interpolation == INTERPOLATE_STEP ? series->period : PERIOD_INSTANT;
    const double at =
        row < curve->count ? curve->times[row] : table_period_end(period, curve->times[row - 1]);
    return series->dated ? timeline_elapsed_at_day(time, at) : at - time->start;
}

// Without interpolation a row lasts for one unit of time, and would be cut short by an earlier one.
static bool check_spacing(const Scope *scope, const SeriesData *series, const JoinCurve *curve) {
    const Timeline *time = &scope->model->time;
    // A year of the calendar may have 365 days, where the unit has 365.25.
    const double least = time->dated && time->unit_days > 365 ? 0.999 : 1 - 1e-6;
    for (size_t row = 1; row < curve->count; row++) {
        const double before = elapsed_at(time, series, curve, row - 1);
        const double after = elapsed_at(time, series, curve, row);
        if (after - before < least) {
            expand_fail(scope, scope->owner->yaml->place,
                        "give the model a unit no longer than the time between rows; or use "
                        "'interpolate: step', which holds each value as a rate until the next row",
                        "the rows of '%s' at %s and %s overlap: with 'interpolate: none', each "
                        "lasts for one %s",
                        scope->owner->name, timeline_format(time, before).text,
                        timeline_format(time, after).text,
                        time->unit ? time->unit : "unit of time");
            return false;
        }
    }
    return true;
}

static bool check_range(const Scope *scope, const SeriesData *series, const JoinCurve *curve,
                        NodeId lag) {
    const Model *model = scope->model;
    Graph *graph = model->graph;
    const Timeline *time = &model->time;
    const double slack = 1e-9 * model_duration(model);
    const NodeId first = ADD(NUMBER(elapsed_at(time, series, curve, 0)), lag);
    const NodeId last = ADD(NUMBER(elapsed_at(time, series, curve, curve->count)), lag);
    const Violation violation =
        checks_examine(scope, AND(AT_MOST(first, NUMBER(time->burn_in + slack)),
                                  AT_MOST(NUMBER(model_duration(model) - slack), last)));
    if (!violation.found) {
        return true;
    }
    expand_fail(
        scope, scope->owner->yaml->place,
        "if those are the times that you meant, add 'outside: hold' to keep its end values, "
        "or 'outside: zero'",
        "the series %s covers %s to %s, but the run goes from %s to %s",
        symbol_element_name(model->arena, scope->owner, curve->element),
        timeline_format(time, graph_value_at(graph, first, violation.point)).text,
        timeline_format(time, graph_value_at(graph, last, violation.point)).text,
        timeline_format(time, time->burn_in).text,
        timeline_format(time, model_duration(model)).text);
    checks_blame(scope, violation);
    return false;
}

// Each of a curve's times begins a piece and perhaps a gap, and one piece comes before them all.
static size_t most_pieces(size_t times) {
    return 2 * times + 1;
}

static void build_tables(Model *model, const SeriesData *series, Choice choice, Pieces *pieces) {
    Graph *graph = model->graph;
    Arena scratch = {0};
    Builder builder = {.arena = &scratch};
    double *times = ARENA_NEW(&scratch, double, choice.curves->count + 1);
    pieces->nonnegative = true;
    for (size_t k = 0; k < choice.count; k++) {
        const JoinCurve *curve = &choice.curves[k];
        for (size_t i = 0; i < curve->count; i++) {
            pieces->nonnegative &= curve->values[i] >= 0;
            times[i] = elapsed_at(&model->time, series, curve, i);
        }
        times[curve->count] = elapsed_at(&model->time, series, curve, curve->count);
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
                          Choice choice) {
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
    for (size_t k = 0; k < choice.count && series->interpolation == INTERPOLATE_NONE; k++) {
        if (!check_spacing(&scope, series, &choice.curves[k])) {
            return false;
        }
    }
    build_tables(scope.model, series, choice, pieces);
    return series->outside != OUTSIDE_REFUSED ||
           check_range(&scope, series, choice.curves, pieces->lag);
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
    *series = (SeriesData){how, beyond,
                           .elements = ARENA_NEW(scope->model->arena, Pieces, symbol->elements)};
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

static bool reaches_run(const Model *model, const SeriesData *series, const JoinCurve *curve,
                        double lag) {
    for (size_t row = 0; row < curve->count; row++) {
        const double start = elapsed_at(&model->time, series, curve, row) + lag;
        const double end = series->interpolation == INTERPOLATE_NONE
                               ? start + 1
                               : elapsed_at(&model->time, series, curve, row + 1) + lag;
        if (start <= model_duration(model) &&
            (end > model->time.burn_in || start >= model->time.burn_in)) {
            return true;
        }
    }
    return false;
}

// A file that misses the run altogether most likely has its times in another unit or calendar.
// Dates cannot be misread so, and may be held on purpose. A lag that varies may move it anywhere.
static bool check_overlap(const Scope *scope, const SeriesData *series, const JoinSeries *curves) {
    const Model *model = scope->model;
    const Timeline *time = &model->time;
    double first = INFINITY;
    double last = -INFINITY;
    for (size_t i = 0; i < curves->count; i++) {
        const JoinCurve *curve = &curves->items[i];
        const NodeId node = series->elements[curve->element].lag;
        if (!graph_is_constant(model->graph, node) ||
            reaches_run(model, series, curve, graph_value(model->graph, node))) {
            return true;
        }
        const double lag = graph_value(model->graph, node);
        first = fmin(first, elapsed_at(time, series, curve, 0) + lag);
        last = fmax(last, elapsed_at(time, series, curve, curve->count - 1) + lag);
    }
    return curves->count == 0 || (series->dated && series->outside == OUTSIDE_HOLD) ||
           error_at(scope->error, scope->owner->yaml->place,
                    "no row of the series '%s' falls in the run: they go from %s to %s, and the "
                    "run from %s to %s",
                    scope->owner->name, timeline_format(time, first).text,
                    timeline_format(time, last).text, timeline_format(time, time->burn_in).text,
                    timeline_format(time, model_duration(model)).text) ||
           error_hint(scope->error,
                      series->dated ? "check the model's 'start' and 'end'"
                                    : "its times were read as values of t; if they are dates, "
                                      "write them as year-month-day, and start the model on one");
}

bool series_create(const Scope *scope, Symbol *symbol, const JoinSeries *curves) {
    if (curves->dated && !scope->model->time.dated) {
        error_record(scope->error, STATUS_INPUT, symbol->yaml->place,
                     "the times of '%s' are dates, but the model does not start on one",
                     symbol->name);
        return error_hint(scope->error, "give 'time' a date as its 'start'");
    }
    SeriesData *series = check_owner(scope, symbol) ? read_options(scope, symbol) : NULL;
    if (!series) {
        return false;
    }
    series->dated = curves->dated;
    series->period = curves->period;
    series->curves = *curves;
    const JoinCurve *next = curves->items;
    for (int64_t element = 0; element < symbol->elements; element++) {
        const bool given =
            curves->count > 0 && next < curves->items + curves->count && next->element == element;
        const Choice choice = {given ? next++ : NULL, given, NODE_ZERO};
        if (!build_element(scope, series, element, choice)) {
            return false;
        }
    }
    symbol->series = series;
    return check_overlap(scope, series, curves);
}

void series_describe(const Model *model, const SeriesData *series, Text *out) {
    static const char *const rows[] = {"times", "days", "weeks", "months", "quarters", "years"};
    const JoinCurve *curve = series->curves.items;
    text_add(out, "  (a time series");
    if (series->curves.count > 0) {
        const Timeline *time = &model->time;
        text_printf(out, ": %s %s, from %s to %s", text_count(curve->count).text,
                    rows[series->period],
                    timeline_format(time, elapsed_at(time, series, curve, 0)).text,
                    timeline_format(time, elapsed_at(time, series, curve, curve->count - 1)).text);
    }
    text_add(out, ")");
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
        const Violation violation =
            checks_examine(&scope, i ? LESS(nodes[i - 1], nodes[i]) : NODE_ONE);
        if (violation.found) {
            expand_fail(&scope, times->items[i]->place, "", "the times of a series must rise");
            checks_blame(&scope, violation);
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
            VECTOR_PUSH(arena, curves, (JoinCurve){0, rows, kept, kept + rows, NULL});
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
             build_element(scope, series, element, choice);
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

static NodeId value_at(Model *model, const Symbol *symbol, int64_t element, NodeId time) {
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

// In a burn-in, it is held at the value that it has afterwards.
NodeId series_read(Model *model, const Symbol *symbol, int64_t element, NodeId time) {
    Graph *graph = model->graph;
    const NodeId value = value_at(model, symbol, element, time);
    if (model->time.burn_in == 0) {
        return value;
    }
    const NodeId end = NUMBER(model->time.burn_in);
    return IF(LESS(time, end), value_at(model, symbol, element, end), value);
}
