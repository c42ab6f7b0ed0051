#include "reduce/statistics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef __int128 Wide;

// Between ordered[below] and ordered[above].
struct Quantile {
    size_t below, above;
    double weight;
};

size_t recipe_most_ranks(const ReduceShape *shape) {
    uint64_t inner = shape->replicas > 2 ? shape->replicas - 2 : 0;
    return inner < 2 * shape->quantiles ? inner : 2 * shape->quantiles;
}

uint64_t recipe_bytes(const ReduceShape *shape) {
    return shape->series * sizeof(bool) + shape->quantiles * sizeof(Quantile) +
           (2 * shape->quantiles + 2) * (sizeof(uint32_t) + sizeof(double));
}

// In ranks. Definition 7 of Hyndman and Fan (1996).
static Quantile quantile_locate(double probability, uint64_t replicas) {
    double position = (double)(replicas - 1) * probability;
    size_t below = (size_t)position;
    if (below >= replicas - 1) {
        return (Quantile){replicas - 1, replicas - 1, 1};
    }
    return (Quantile){below, below + 1, position - (double)below};
}

static int rank_compare(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

// Sorts the ranks, and keeps one of each but the extremes. Returns how many are left.
static size_t ranks_tidy(uint32_t *ranks, size_t count, uint64_t replicas) {
    qsort(ranks, count, sizeof *ranks, rank_compare);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranks[i] > (kept > 0 ? ranks[kept - 1] : 0) && ranks[i] < replicas - 1) {
            ranks[kept++] = ranks[i];
        }
    }
    return kept;
}

static size_t ordered_index(const Recipe *recipe, uint32_t rank) {
    const uint32_t *found =
        bsearch(&rank, recipe->ranks, recipe->rank_count, sizeof rank, rank_compare);
    if (found) {
        return (size_t)(found - recipe->ranks) + 1;
    }
    return rank == 0 ? 0 : recipe->rank_count + 1;
}

Recipe recipe_create(Arena *arena, const ReduceShape *shape) {
    Recipe recipe = {
        .shape = *shape,
        .ranks = ARENA_NEW(arena, uint32_t, 2 * shape->quantiles),
        .quantiles = ARENA_NEW(arena, Quantile, shape->quantiles),
    };
    recipe.shape.whole = arena_copy(arena, shape->whole, shape->series, sizeof(bool));
    recipe.shape.probabilities = NULL;
    for (size_t i = 0; i < shape->quantiles; i++) {
        recipe.quantiles[i] = quantile_locate(shape->probabilities[i], shape->replicas);
        recipe.ranks[2 * i] = (uint32_t)recipe.quantiles[i].below;
        recipe.ranks[2 * i + 1] = (uint32_t)recipe.quantiles[i].above;
    }
    recipe.rank_count = ranks_tidy(recipe.ranks, 2 * shape->quantiles, shape->replicas);
    for (size_t i = 0; i < shape->quantiles; i++) {
        Quantile *quantile = &recipe.quantiles[i];
        quantile->below = ordered_index(&recipe, (uint32_t)quantile->below);
        quantile->above = ordered_index(&recipe, (uint32_t)quantile->above);
    }
    recipe.ordered = ARENA_NEW(arena, double, recipe.rank_count + 2);
    return recipe;
}

static double key_value(uint64_t key, bool whole, Precision precision) {
    if (whole) {
        return (double)(int64_t)key;
    }
    uint64_t sign = UINT64_C(1) << (8 * precision_bytes(precision) - 1);
    uint64_t bits = key & sign ? key ^ sign : ~key;
    if (precision == PRECISION_SINGLE) {
        return ((union {
                   uint32_t bits;
                   float value;
               }){(uint32_t)bits})
            .value;
    }
    return ((union {
               uint64_t bits;
               double value;
           }){bits})
        .value;
}

// NumPy's order of operations, for its bits.
static double interpolate(double low, double high, double weight) {
    double step = high - low;
    return weight < 0.5 ? low + step * weight : high - step * (1 - weight);
}

static Wide summary_total(const Summary *summary) {
    return summary->sums[SUM_LOW] + ((Wide)summary->sums[SUM_HIGH] << 32);
}

// n sum(u^2) - sum(u)^2, which has up to 192 bits. The subtraction is exact, in digits of 32 bits,
// so nothing is lost when the spread is small beside the mean.
static double summary_scatter(const Summary *summary, uint64_t n) {
    const uint64_t *sums = summary->sums;
    Wide total = summary_total(summary);
    Wide a = (uint32_t)total, b = (uint32_t)(total >> 32), c = (uint32_t)(total >> 64);
    const Wide digits[] = {
        n * (Wide)sums[SUM_LOW_LOW] - a * a,
        n * (sums[SUM_LOW_LOW + 1] + 2 * (Wide)sums[SUM_LOW_HIGH]) - 2 * a * b,
        n * (sums[SUM_HIGH_HIGH] + 2 * (Wide)sums[SUM_LOW_HIGH + 1]) - 2 * a * c - b * b,
        n * (Wide)sums[SUM_HIGH_HIGH + 1] - 2 * b * c,
        -c * c,
        0,
    };
    Wide carry = 0;
    double scatter = 0, place = 1;
    for (size_t i = 0; i < COUNT_OF(digits); i++) {
        carry += digits[i];
        scatter += place * (uint32_t)carry;
        carry >>= 32;
        place *= 0x1p32;
    }
    return scatter;
}

static double summary_sd(const Summary *summary, uint64_t n) {
    return sqrt(summary_scatter(summary, n) / (double)(n * (n - 1)));
}

typedef struct {
    double mean, sd;
} Moments;

static Moments real_moments(const Summary *summary, const ReduceShape *shape, double magnitude) {
    int least = (shape->precision == PRECISION_SINGLE ? FLT_MIN_EXP : DBL_MIN_EXP) - 1;
    int unit = (magnitude > ldexp(1, least) ? ilogb(magnitude) : least) - LEADING_BIT;
    Wide units = summary_total(summary) - ((Wide)shape->replicas << 63);
    Wide total = units * ((Wide)1 << 32) + summary->sums[SUM_FRACTION];
    return (Moments){ldexp((double)total / (double)shape->replicas, unit - 32),
                     ldexp(summary_sd(summary, shape->replicas), unit)};
}

static Moments cell_moments(const Summary *summary, const ReduceShape *shape, bool whole,
                            double min, double max) {
    uint64_t n = shape->replicas;
    if (!isfinite(min) || !isfinite(max)) {
        return (Moments){min + max, NAN};
    }
    if (min == max) {
        return (Moments){min, n > 1 ? 0 : NAN};
    }
    Moments moments =
        whole ? (Moments){(double)summary_total(summary) / (double)n, summary_sd(summary, n)}
              : real_moments(summary, shape, -min > max ? -min : max);
    // Rounding must not take the mean outside the values.
    moments.mean = moments.mean < min ? min : moments.mean > max ? max : moments.mean;
    return moments;
}

// Processors differ in the sign of the NaN that they make.
static double canonical(double value) {
    return isnan(value) ? NAN : value;
}

static void cell_finish(Recipe *recipe, size_t cell, const Summary *summary, const Target *targets,
                        const Statistics *out) {
    const ReduceShape *shape = &recipe->shape;
    bool whole = shape->whole[cell % shape->series];
    double min = key_value(~summary->not_min, whole, shape->precision);
    double max = key_value(summary->max, whole, shape->precision);
    bool has_nan = isnan(min) || isnan(max); // its key lies beyond one of the infinities
    Moments moments = cell_moments(summary, shape, whole, min, max);
    out->mean[cell] = canonical(moments.mean);
    out->sd[cell] = moments.sd;
    out->min[cell] = has_nan ? NAN : min;
    out->max[cell] = has_nan ? NAN : max;

    double *ordered = recipe->ordered;
    ordered[0] = min;
    for (size_t i = 0; i < recipe->rank_count; i++) {
        ordered[i + 1] = key_value(targets[i].low, whole, shape->precision);
    }
    ordered[recipe->rank_count + 1] = max;
    for (size_t i = 0; i < shape->quantiles; i++) {
        Quantile at = recipe->quantiles[i];
        double value = interpolate(ordered[at.below], ordered[at.above], at.weight);
        out->quantiles[i * out->quantile_stride + cell] = has_nan ? NAN : canonical(value);
    }
}

void recipe_apply(Recipe *recipe, size_t first, size_t count, const Summary *summaries,
                  const Target *targets, const Statistics *out) {
    for (size_t i = 0; i < count; i++) {
        cell_finish(recipe, first + i, &summaries[i], &targets[i * recipe->rank_count], out);
    }
}
