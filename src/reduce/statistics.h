// The host's arithmetic: which order statistics the quantiles need, and how a cell's exact integers
// become its statistics.
#ifndef EPISIM_REDUCE_STATISTICS_H
#define EPISIM_REDUCE_STATISTICS_H

#include "reduce/reduce.h"
#include "reduce/state.cl"

typedef struct Quantile Quantile;

typedef struct {
    ReduceShape shape;
    // The device's targets, ascending. The first and last ranks are left out: they are min and max.
    uint32_t *ranks;
    size_t rank_count;
    Quantile *quantiles;
    double *ordered; // room for one cell's min, targets and max
} Recipe;

// No recipe for the shape has more ranks, or takes more bytes, than these.
size_t recipe_most_ranks(const ReduceShape *shape);
uint64_t recipe_bytes(const ReduceShape *shape);

Recipe recipe_create(Arena *arena, const ReduceShape *shape);

// Writes the statistics of `count` cells of a slab, from cell `first` on.
void recipe_apply(Recipe *recipe, size_t first, size_t count, const Summary *summaries,
                  const Target *targets, const Statistics *out);

#endif
