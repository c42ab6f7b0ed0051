#include "simulation/subset.h"

#include "base/size.h"

Subset *subset_create(Arena *arena, size_t points, uint64_t replicas) {
    const size_t words = size_divide_up(points * replicas, 32);
    Subset *subset = ARENA_NEW(arena, Subset, 1);
    *subset = (Subset){points, replicas, ARENA_NEW(arena, uint32_t, words), words};
    return subset;
}

uint64_t subset_count(const Subset *subset, size_t point, uint64_t end) {
    uint64_t count = subset ? 0 : end;
    for (uint64_t replica = 0; subset && replica < end; replica++) {
        count += subset_has(subset, point, replica);
    }
    return count;
}

ReplicaList subset_first(const Subset *subset, uint64_t most, Arena *arena) {
    ReplicaList list = {0};
    for (uint64_t replica = 0; replica < subset->replicas && list.count < most; replica++) {
        size_t point = 0;
        while (point < subset->points && !subset_has(subset, point, replica)) {
            point++;
        }
        if (point < subset->points) {
            VECTOR_PUSH(arena, list, replica);
        }
    }
    return list;
}
