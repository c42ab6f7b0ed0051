#include "reduce/recipe.h"

#include <stdlib.h>

#include "reduce/finish.cl"

size_t recipe_most_ranks(const ReduceShape *shape) {
    uint64_t inner = shape->replicas > 2 ? shape->replicas - 2 : 0;
    return inner < 2 * shape->quantiles ? inner : 2 * shape->quantiles;
}

uint64_t recipe_bytes(const ReduceShape *shape) {
    return shape->series * sizeof(bool) +
           shape->quantiles * (sizeof(Quantile) + 2 * sizeof(uint32_t));
}

// In ranks. Definition 7 of Hyndman and Fan (1996).
static Quantile quantile_locate(double probability, uint32_t replicas) {
    double position = (double)(replicas - 1) * probability;
    uint32_t below = (uint32_t)position;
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

// As a Quantile numbers them.
static uint32_t key_number(const Recipe *recipe, uint32_t rank) {
    const uint32_t *found =
        bsearch(&rank, recipe->ranks, recipe->rank_count, sizeof rank, rank_compare);
    if (found) {
        return (uint32_t)(found - recipe->ranks) + 1;
    }
    return rank == 0 ? 0 : (uint32_t)recipe->rank_count + 1;
}

Recipe recipe_create(Arena *arena, const ReduceShape *shape) {
    Recipe recipe = {
        .ranks = ARENA_NEW(arena, uint32_t, 2 * shape->quantiles),
        .quantiles = ARENA_NEW(arena, Quantile, shape->quantiles),
    };
    for (size_t i = 0; i < shape->quantiles; i++) {
        recipe.quantiles[i] = quantile_locate(shape->probabilities[i], (uint32_t)shape->replicas);
        recipe.ranks[2 * i] = recipe.quantiles[i].below;
        recipe.ranks[2 * i + 1] = recipe.quantiles[i].above;
    }
    recipe.rank_count = ranks_tidy(recipe.ranks, 2 * shape->quantiles, shape->replicas);
    for (size_t i = 0; i < shape->quantiles; i++) {
        Quantile *quantile = &recipe.quantiles[i];
        quantile->below = key_number(&recipe, quantile->below);
        quantile->above = key_number(&recipe, quantile->above);
    }
    return recipe;
}
