// Which order statistics a reduction has to find, and how its work is cut up. None of the sizes
// changes a result.
#ifndef EPISIM_REDUCE_SIZES_H
#define EPISIM_REDUCE_SIZES_H

#include "device/device.h"
#include "reduce/shape.h"

#include "reduce/state.cl"

// Which order statistics the quantiles need.

typedef struct {
    // The device's targets, ascending. The first and last ranks are left out: they are min and max.
    uint32_t *ranks;
    size_t rank_count;
    struct Quantile *quantiles; // see kernels/reduce/finish.cl
} RankList;

RankList rank_list_create(Arena *arena, const ReduceShape *shape);
// No list for the shape, or for fewer replicas, has more ranks than this.
size_t most_ranks(const ReduceShape *shape);

enum { MOST_SLOTS = 256 };

// Each has a file of its name in kernels/reduce.
typedef enum {
    SCHEME_SORT,    // a team sorts several cells
    SCHEME_COMPACT, // a team makes every pass over a cell
    SCHEME_SPREAD,  // a cell's replicas go to many teams, and its state stays in device memory
} Scheme;

typedef struct {
    Scheme scheme;
    size_t team;
    uint32_t sorters;     // members that sort one cell
    uint32_t bundle;      // cells that a team of the compact scheme takes
    uint32_t bins, slots; // of each cell
    size_t piece;         // cells that are finished at once
    size_t stored;        // cells whose summaries and targets the device holds
} Sizes;

Sizes sizes_choose(const ReduceShape *shape, const DeviceInfo *device);

static inline uint64_t tally_bytes(uint32_t bins) {
    return tally_words(bins) * sizeof(uint32_t);
}

// What a team needs besides its Shared.
static inline uint64_t local_bytes(const Sizes *sizes, const ReduceShape *shape) {
    const uint64_t copies = sizes->bundle > 1 ? sizes->bundle : 0;
    return tally_bytes(sizes->bins) +
           copies * copy_length(shape->replicas) * precision_bytes(shape->precision);
}

#endif
