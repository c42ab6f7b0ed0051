// Some of the replicas of each point: those that met the condition of --given. They count from the
// run's first.
#ifndef EPISIM_SIMULATION_SUBSET_H
#define EPISIM_SIMULATION_SUBSET_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    size_t points;
    uint64_t replicas; // of a point, in the subset or not
    uint32_t *bits;    // [point][replica]; two subsets merge by `or`
    size_t words;
} Subset;

// It is empty.
Subset *subset_create(Arena *arena, size_t points, uint64_t replicas);

static inline void subset_add(Subset *subset, size_t point, uint64_t replica) {
    const uint64_t bit = point * subset->replicas + replica;
    subset->bits[bit / 32] |= UINT32_C(1) << bit % 32;
}

// A NULL subset has every replica.
static inline bool subset_has(const Subset *subset, size_t point, uint64_t replica) {
    const uint64_t bit = subset ? point * subset->replicas + replica : 0;
    return !subset || (subset->bits[bit / 32] >> bit % 32 & 1) != 0;
}

// How many of a point's replicas below `end` it has.
uint64_t subset_count(const Subset *subset, size_t point, uint64_t end);

typedef VECTOR(uint64_t) ReplicaList;

// The first replicas that it has at any point, in order: `most` of them, if there are so many.
ReplicaList subset_first(const Subset *subset, uint64_t most, Arena *arena);

#endif
