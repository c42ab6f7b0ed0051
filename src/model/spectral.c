#include "model/spectral.h"

#include <math.h>

#include "maths/maths.h"
#include "model/checks.h"
#include "model/expand.h"
#include "model/quantity.h"
#include "model/sums.h"

enum { MOST_DENSE = 128, SQUARINGS = 60 };

typedef struct {
    size_t size, count;
    const int64_t *elements;
    const double *values;
} Matrix;

static size_t element_at(const Matrix *matrix, size_t i) {
    return matrix->elements ? (size_t)matrix->elements[i] : i;
}

// Divides by the largest absolute value, and returns that.
static double normalise(double *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(values[i]));
    }
    for (size_t i = 0; i < count && largest > 0; i++) {
        values[i] /= largest;
    }
    return largest;
}

// Gelfand's formula, by repeated squaring. It holds for any matrix.
static double by_squaring(Arena *arena, const Matrix *matrix) {
    const size_t n = matrix->size;
    double *power = ARENA_NEW(arena, double, n *n);
    for (size_t i = 0; i < matrix->count; i++) {
        power[element_at(matrix, i)] = matrix->values[i];
    }
    double radius = normalise(power, n * n);
    for (int k = 1; k <= SQUARINGS && radius > 0; k++) {
        double *square = ARENA_NEW(arena, double, n *n);
        for (size_t at = 0; at < n * n; at++) {
            for (size_t j = 0; j < n; j++) {
                square[at - at % n + j] += power[at] * power[at % n * n + j];
            }
        }
        power = square;
        radius *= maths_pow(normalise(power, n * n), ldexp(1, -k));
    }
    return radius;
}

// Power iteration, for large matrices without negative entries. Adding a multiple of the identity
// keeps it from cycling on a periodic one. NaN if it does not settle.
static double by_iteration(Arena *arena, const Matrix *matrix) {
    const size_t n = matrix->size;
    double *x = ARENA_NEW(arena, double, n);
    double *y = ARENA_NEW(arena, double, n);
    for (size_t i = 0; i < n; i++) {
        x[i] = 1;
    }
    double radius = 0;
    for (size_t work = 0; work < 2000000000; work += n + matrix->count) {
        const double shift = radius / 4;
        for (size_t i = 0; i < n; i++) {
            y[i] = shift * x[i];
        }
        for (size_t i = 0; i < matrix->count; i++) {
            y[element_at(matrix, i) / n] += matrix->values[i] * x[element_at(matrix, i) % n];
        }
        radius = normalise(y, n) - shift;
        double change = 0;
        for (size_t i = 0; i < n; i++) {
            change = fmax(change, fabs(y[i] - x[i]));
            x[i] = y[i];
        }
        if (change < 1e-13) {
            return radius;
        }
    }
    return NAN;
}

// NaN if it cannot be found.
static double radius_of_matrix(const Matrix *matrix) {
    bool finite = true;
    bool negative = false;
    for (size_t i = 0; i < matrix->count; i++) {
        finite &= isfinite(matrix->values[i]) != 0;
        negative |= matrix->values[i] < 0;
    }
    Arena arena = {0};
    const double radius = !finite                      ? NAN
                          : matrix->size <= MOST_DENSE ? by_squaring(&arena, matrix)
                          : negative                   ? NAN
                                                       : by_iteration(&arena, matrix);
    arena_free(&arena);
    return radius;
}

// A matrix that several points share is solved once.
static NodeId radius_by_point(Graph *graph, const Quantity *quantity) {
    Arena arena = {0};
    double *radii = ARENA_NEW(&arena, double, graph->points);
    double *values = ARENA_NEW(&arena, double, quantity->count);
    const Matrix matrix = {(size_t)quantity->symbol->extents[0], quantity->count,
                           quantity->elements, values};
    Map solved = {.arena = &arena};
    for (size_t point = 0; point < graph->points; point++) {
        int twin = 0;
        if (point == 0 || (quantity->depends & DEPENDS_POINT)) {
            for (size_t i = 0; i < matrix.count; i++) {
                values[i] = graph_value_at(graph, quantity->nodes[i], point);
            }
            twin = map_get(&solved, values, matrix.count * sizeof *values);
        }
        if (twin == MAP_ABSENT) {
            map_put(&solved, values, matrix.count * sizeof *values, (int)point);
        }
        radii[point] = twin == MAP_ABSENT ? radius_of_matrix(&matrix) : radii[twin];
    }
    const NodeId radius = graph_parameter_by_point(graph, radii);
    arena_free(&arena);
    return radius;
}

static NodeId radius_of(const Scope *scope, const Syntax *call, Symbol *symbol) {
    Quantity quantity;
    if (!quantity_read(scope->model, symbol, &quantity, scope->error)) {
        return NODE_NONE;
    }
    if (quantity.depends & ~(unsigned)DEPENDS_KNOWN) {
        return expand_fail(scope, call->place, "multiply by what is drawn or changes outside it",
                           "spectral_radius() needs a constant matrix, and '%s' is not",
                           symbol->name);
    }
    return radius_by_point(scope->model->graph, &quantity);
}

static NodeId check_radius(const Scope *scope, const Syntax *call, const Symbol *symbol,
                           NodeId radius) {
    const Finding finding =
        checks_examine(scope, graph_binary(scope->model->graph, OP_EQUAL, radius, radius));
    if (!finding.broken) {
        return radius;
    }
    expand_fail(
        scope, call->place,
        "its entries must be finite; beyond 128 rows they must not be negative, and a "
        "long chain of weakly linked strata may not settle: then give the radius as a number",
        "the spectral radius of '%s' could not be found", symbol->name);
    return checks_blame(scope, finding);
}

NodeId spectral_radius_expand(const Scope *scope, const Syntax *call) {
    Symbol *symbol = sums_named_symbol(scope, call);
    if (!symbol) {
        return NODE_NONE;
    }
    if ((symbol->kind != SYMBOL_PARAMETER && symbol->kind != SYMBOL_DEFINE) ||
        symbol_rank(symbol) != 2 || symbol->extents[0] != symbol->extents[1]) {
        return expand_fail(scope, call->place, "",
                           "spectral_radius() needs a square parameter, such as contact[age, age]");
    }
    Map *known = &scope->model->expansion.elements;
    NodeId radius = map_get(known, &symbol->id, sizeof symbol->id);
    if (radius == MAP_ABSENT) {
        radius = radius_of(scope, call, symbol);
        map_put(known, &symbol->id, sizeof symbol->id, radius);
    }
    return radius == NODE_NONE ? radius : check_radius(scope, call, symbol, radius);
}
