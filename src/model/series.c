#include "model/series.h"

#include <math.h>

#include "expr/build.h"
#include "model/expand.h"
#include "model/timeline.h"

typedef enum { INTERPOLATE_STEP, INTERPOLATE_LINEAR, INTERPOLATE_NONE } Interpolation;
typedef enum { OUTSIDE_HOLD, OUTSIDE_ZERO, OUTSIDE_REFUSED } Outside;

// An element as straight pieces between knots. There is one more piece than there are knots, and
// each has its value at its origin. The numbers are tags of the graph's tables.
typedef struct {
    NodeId lag;
    int32_t knots, values, slopes, origins;
    bool nonnegative;
    NodeId constant; // in place of all that, for an element that the data leaves out
} Pieces;

struct SeriesData {
    Interpolation interpolation;
    Outside outside;
    Pieces *elements;
};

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

static bool check_range(const Scope *scope, int64_t element, double first, double last) {
    const Model *model = scope->model;
    const double slack = 1e-9 * model_duration(model);
    if (first <= slack && last >= model_duration(model) - slack) {
        return true;
    }
    error_record(scope->error, STATUS_INPUT, scope->owner->yaml->place,
                 "the series %s covers %s to %s, but the run goes from %s to %s",
                 symbol_element_name(model->arena, scope->owner, element),
                 timeline_format(&model->time, first).text,
                 timeline_format(&model->time, last).text, timeline_format(&model->time, 0).text,
                 timeline_format(&model->time, model_duration(model)).text);
    return error_hint(scope->error,
                      "add 'outside: hold' to keep its end values, or 'outside: zero'");
}

static bool build_curve(const Scope *scope, const SeriesData *series, const JoinCurve *curve,
                        bool dated, Pieces *pieces) {
    Graph *graph = scope->model->graph;
    const Timeline *time = &scope->model->time;
    Arena scratch = {0};
    double *times = ARENA_NEW(&scratch, double, curve->count);
    pieces->nonnegative = true;
    for (size_t i = 0; i < curve->count; i++) {
        pieces->nonnegative &= curve->values[i] >= 0;
        times[i] = dated ? (curve->times[i] - time->start_day) / time->unit_days
                         : curve->times[i] - time->start;
    }
    Builder builder = {.arena = &scratch};
    add_rows(&builder, series, times, curve->values, curve->count);
    pieces->knots = graph_table(graph, builder.knots.items, builder.knots.count);
    pieces->values = graph_table(graph, builder.values.items, builder.values.count);
    if (series->interpolation == INTERPOLATE_LINEAR) {
        pieces->slopes = graph_table(graph, builder.slopes.items, builder.slopes.count);
        pieces->origins = graph_table(graph, builder.origins.items, builder.origins.count);
    }
    const double lag =
        graph_is_constant(graph, pieces->lag) ? graph_value(graph, pieces->lag) : NAN;
    const bool ok =
        series->outside != OUTSIDE_REFUSED ||
        check_range(scope, curve->element, times[0] + lag, times[curve->count - 1] + lag);
    arena_free(&scratch);
    return ok;
}

static bool build_element(const Scope *unbound, const SeriesData *series, int64_t element,
                          const JoinCurve *curve, bool dated) {
    const Symbol *symbol = unbound->owner;
    Binding bindings[MAX_RANK];
    const Scope scope =
        scope_of_element(scope_outermost(unbound->model, symbol, CONTEXT_PARAMETER, unbound->error),
                         element, bindings);
    Pieces *pieces = &series->elements[element];
    if (!curve) {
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
        !graph_is_constant(scope.model->graph, pieces->lag)) {
        return error_at(scope.error, lag->place,
                        "a random 'lag' needs 'outside: hold' or 'outside: zero'");
    }
    return build_curve(&scope, series, curve, dated, pieces);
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
        if (!build_element(scope, series, element, given ? next++ : NULL, curves->dated)) {
            return false;
        }
    }
    symbol->series = series;
    return series != NULL;
}

// A row's value is one expression for all elements, or lists of them along the dimensions.
static bool read_inline_value(const Scope *scope, const YamlNode *yaml, int64_t element,
                              double *value) {
    const Symbol *symbol = scope->owner;
    for (size_t axis = 0; axis < symbol_rank(symbol) && yaml->kind == YAML_SEQUENCE; axis++) {
        if ((int64_t)yaml->count != symbol->extents[axis]) {
            return error_at(scope->error, yaml->place,
                            "this needs one value for each label of '%s'",
                            symbol->axes[axis]->axis.name);
        }
        yaml = yaml->items[symbol_position(symbol, element, axis)];
    }
    return expand_constant(scope, yaml, "a value of a series", value);
}

static bool read_inline_curve(const Scope *unbound, const YamlNode *times, const YamlNode *values,
                              JoinCurve *curve) {
    Model *model = unbound->model;
    Binding bindings[MAX_RANK];
    const Scope scope =
        scope_of_element(scope_outermost(model, unbound->owner, CONTEXT_PARAMETER, unbound->error),
                         curve->element, bindings);
    double *at = ARENA_NEW(model->arena, double, times->count);
    double *value = ARENA_NEW(model->arena, double, times->count);
    *curve = (JoinCurve){curve->element, times->count, at, value};
    for (size_t i = 0; i < times->count; i++) {
        if (!expand_constant(&scope, times->items[i], "a time of a series", &at[i]) ||
            !read_inline_value(&scope, values->items[i], curve->element, &value[i])) {
            return false;
        }
        if (i > 0 && at[i] <= at[i - 1]) {
            return error_at(scope.error, times->items[i]->place, "the times of a series must rise");
        }
    }
    return true;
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
    const JoinSeries curves = {ARENA_NEW(scope->model->arena, JoinCurve, symbol->elements),
                               (size_t)symbol->elements, false};
    for (int64_t element = 0; element < symbol->elements; element++) {
        curves.items[element].element = element;
        if (!read_inline_curve(scope, times, values, &curves.items[element])) {
            return false;
        }
    }
    return series_create(scope, symbol, &curves);
}

NodeId series_read(Model *model, const Symbol *symbol, int64_t element, NodeId time) {
    Graph *graph = model->graph;
    const Pieces *pieces = &symbol->series->elements[element];
    if (pieces->constant != NODE_NONE) {
        return pieces->constant;
    }
    const NodeId piece =
        graph_apply(graph, OP_SEARCH, pieces->knots, (NodeId[]){time, pieces->lag}, 2);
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
