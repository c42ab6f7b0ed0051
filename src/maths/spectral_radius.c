// The largest absolute eigenvalue of a square matrix. The methods use only the project's own
// arithmetic in a fixed order, so every machine finds the same bits.
#include "maths/spectral_radius.h"

#include <math.h>

#include "base/arena.h"
#include "maths/maths.h"
#include "maths/perron_root.h"

enum { MOST_DENSE = 128, SQUARINGS = 60, QUICK_ITERATIONS = 500, MOST_WORK = 2000000000 };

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
        power[matrix->entries[i].position] = matrix->entries[i].value;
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
static double by_iteration(Arena *arena, const Matrix *matrix, size_t iterations) {
    const size_t n = matrix->size;
    double *x = ARENA_NEW(arena, double, n);
    double *y = ARENA_NEW(arena, double, n);
    for (size_t i = 0; i < n; i++) {
        x[i] = 1;
    }
    double radius = 0;
    for (size_t iteration = 0; iteration < iterations; iteration++) {
        const double shift = radius / 4;
        for (size_t i = 0; i < n; i++) {
            y[i] = shift * x[i];
        }
        for (size_t i = 0; i < matrix->count; i++) {
            y[matrix->entries[i].position / n] +=
                matrix->entries[i].value * x[matrix->entries[i].position % n];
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

// Where strata mix well, iteration settles soon. Where they do not, elimination mostly stays
// sparse.
static double of_large(Arena *arena, const Matrix *matrix) {
    double radius = by_iteration(arena, matrix, QUICK_ITERATIONS);
    if (isnan(radius) && !perron_root(matrix, &radius)) {
        radius = by_iteration(arena, matrix, MOST_WORK / (matrix->size + matrix->count));
    }
    return radius;
}

double spectral_radius(const Matrix *matrix) {
    bool finite = true;
    bool negative = false;
    for (size_t i = 0; i < matrix->count; i++) {
        finite &= isfinite(matrix->entries[i].value) != 0;
        negative |= matrix->entries[i].value < 0;
    }
    Arena arena = {0};
    const double radius = !finite                      ? NAN
                          : matrix->size <= MOST_DENSE ? by_squaring(&arena, matrix)
                          : negative                   ? NAN
                                                       : of_large(&arena, matrix);
    arena_free(&arena);
    return radius;
}
