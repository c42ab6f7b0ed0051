#include "reduce/sizes.h"

#include <stdlib.h>

#include "base/size.h"
#include "reduce/pool.h"

#include "reduce/finish.cl"

size_t most_ranks(const ReduceShape *shape) {
    uint64_t inner = shape->replicas > 2 ? shape->replicas - 2 : 0;
    return inner < 2 * shape->quantiles ? inner : 2 * shape->quantiles;
}

static uint64_t rank_list_bytes(const ReduceShape *shape) {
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
static uint32_t key_number(const RankList *wanted, uint32_t rank) {
    const uint32_t *found =
        bsearch(&rank, wanted->ranks, wanted->rank_count, sizeof rank, rank_compare);
    if (found) {
        return (uint32_t)(found - wanted->ranks) + 1;
    }
    return rank == 0 ? 0 : (uint32_t)wanted->rank_count + 1;
}

RankList rank_list_create(Arena *arena, const ReduceShape *shape) {
    RankList wanted = {
        .ranks = ARENA_NEW(arena, uint32_t, 2 * shape->quantiles),
        .quantiles = ARENA_NEW(arena, Quantile, shape->quantiles),
    };
    for (size_t i = 0; i < shape->quantiles; i++) {
        wanted.quantiles[i] = quantile_locate(shape->probabilities[i], (uint32_t)shape->replicas);
        wanted.ranks[2 * i] = wanted.quantiles[i].below;
        wanted.ranks[2 * i + 1] = wanted.quantiles[i].above;
    }
    wanted.rank_count = ranks_tidy(wanted.ranks, 2 * shape->quantiles, shape->replicas);
    for (size_t i = 0; i < shape->quantiles; i++) {
        Quantile *quantile = &wanted.quantiles[i];
        quantile->below = key_number(&wanted, quantile->below);
        quantile->above = key_number(&wanted, quantile->above);
    }
    return wanted;
}

enum {
    LEAST_BINS = 256,
    MOST_BINS = 8192,
    LEAST_TEAM = 32,
    MOST_TEAM = 256,
    SORTING_TEAM = 128,
    MOST_SORTED = 512,      // replicas; beyond, a histogram is quicker
    MOST_BUNDLED = 8,       // the doubles in a cache line
    LEAST_COPIED = 1 << 18, // bytes in a row; a smaller one stays in the cache anyway
    // A piece that the host finishes should stay in its cache, and a GPU's must fill the GPU.
    HOST_PIECE_BYTES = 4 << 20,
    DEVICE_PIECE_BYTES = 32 << 20,
    FIXED_BYTES = 1 << 12,
};

static uint64_t found_bytes(const ReduceShape *shape) {
    return sizeof(Summary) + most_ranks(shape) * sizeof(Target);
}

// What the shape alone decides. A device can only lower the memory that it takes.
static Sizes sizes_of_shape(const ReduceShape *shape) {
    const size_t cells = shape->rows * shape->series;
    const bool is_spread = shape->streamed || shape->workers || shape->replicas > CHUNK;
    const size_t piece_bytes = shape->device_finishes ? DEVICE_PIECE_BYTES : HOST_PIECE_BYTES;
    Sizes sizes = {
        .scheme = is_spread ? SCHEME_SPREAD : SCHEME_COMPACT,
        .bundle = 1,
        .bins = most_ranks(shape) > 0 ? LEAST_BINS : 0,
        .slots = (uint32_t)size_min(size_divide_up(shape->replicas, CHUNK), MOST_SLOTS),
        .piece = size_min(cells, size_divide_up(piece_bytes, found_bytes(shape))),
    };
    while (sizes.bins > 0 && sizes.bins < size_min(shape->replicas, MOST_BINS)) {
        sizes.bins *= 2;
    }
    sizes.stored = is_spread ? cells : sizes.piece;
    return sizes;
}

uint64_t reduce_bytes(const ReduceShape *shape) {
    const Sizes sizes = sizes_of_shape(shape);
    const uint64_t cells = shape->rows * shape->series;
    const uint64_t results = cells * reduce_statistics(shape);
    const uint64_t state =
        sizes.scheme == SCHEME_SPREAD ? sizes.slots * sizeof(Summary) + tally_bytes(sizes.bins) : 0;
    const uint64_t on_their_way =
        shape->device_finishes ? size_min(results, size_max(cells, REDUCE_PORTION)) * sizeof(double)
                               : sizes.piece * found_bytes(shape);
    return sizes.stored * (found_bytes(shape) + state) + results * sizeof(double) + on_their_way +
           2 * rank_list_bytes(shape) + FIXED_BYTES + (shape->workers ? POOL_BYTES : 0);
}

// A power of two, which is at least `wanted` unless the device has no such groups.
static size_t team_for(const DeviceInfo *device, size_t wanted) {
    size_t team = 1;
    while (device->type != DEVICE_CPU && team < wanted && 2 * team <= device->max_group) {
        team *= 2;
    }
    return team;
}

// Leaves the sizes as they are if sorting does not suit.
static void try_sorting(Sizes *sizes, uint64_t replicas, const DeviceInfo *device) {
    const size_t team = team_for(device, SORTING_TEAM);
    uint32_t sorters = 1;
    while (sorters * SORTED_BLOCK < size_min(replicas, MOST_SORTED)) {
        sorters *= 2;
    }
    if (replicas <= MOST_SORTED && team > 1 && sorters <= team &&
        tile_words(team) * sizeof(uint64_t) <= device->local_memory) {
        sizes->scheme = SCHEME_SORT;
        sizes->team = team;
        sizes->sorters = sorters;
    }
}

static void try_bundling(Sizes *sizes, const ReduceShape *shape, const DeviceInfo *device) {
    const uint64_t row_bytes = shape->replicas * shape->series * precision_bytes(shape->precision);
    const bool pays =
        sizes->team == 1 && shape->series >= MOST_BUNDLED && row_bytes >= LEAST_COPIED;
    sizes->bundle = pays ? MOST_BUNDLED : 1;
    while (sizes->bundle > 1 && local_bytes(sizes, shape) + SHARED_BYTES > device->local_memory) {
        sizes->bundle /= 2;
    }
}

Sizes sizes_choose(const ReduceShape *shape, const DeviceInfo *device) {
    Sizes sizes = sizes_of_shape(shape);
    while (sizes.bins > LEAST_BINS &&
           tally_bytes(sizes.bins) + SHARED_BYTES > device->local_memory) {
        sizes.bins /= 2;
    }
    // One warp for a small cell, and more as each member gets enough to do.
    sizes.team = team_for(device, size_max(LEAST_TEAM, size_min(shape->replicas / 32, MOST_TEAM)));
    if (sizes.scheme == SCHEME_COMPACT) {
        try_bundling(&sizes, shape, device);
    }
    if (sizes.scheme == SCHEME_COMPACT && sizes.bins > 0) {
        try_sorting(&sizes, shape->replicas, device);
    }
    return sizes;
}
