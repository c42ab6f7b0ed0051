// Which order statistics the quantiles need.
#ifndef EPISIM_REDUCE_RECIPE_H
#define EPISIM_REDUCE_RECIPE_H

#include "reduce/reduce.h"

typedef struct {
    // The device's targets, ascending. The first and last ranks are left out: they are min and max.
    uint32_t *ranks;
    size_t rank_count;
    struct Quantile *quantiles; // see kernels/reduce/finish.cl
} Recipe;

// No recipe for the shape has more ranks, or takes more bytes, than these.
size_t recipe_most_ranks(const ReduceShape *shape);
uint64_t recipe_bytes(const ReduceShape *shape);

Recipe recipe_create(Arena *arena, const ReduceShape *shape);

#endif
