// Reads the shape of a dataset, with the names and coordinates that its dimension scales give.
#ifndef EPISIM_RESULT_SCALES_H
#define EPISIM_RESULT_SCALES_H

#include "base/map.h"
#include "result/hdf.h"

// Many datasets share a scale, so each is read once. Start with scales_begin.
typedef struct {
    Arena *arena;
    Map by_reference;
    VECTOR(ResultDimension) known;
    bool numbers_replicas; // whether "replica" is known to count upwards, and need not be read
} Scales;

typedef struct {
    size_t rank, count; // `count` is SIZE_MAX if it would be more
    const ResultDimension *dimensions;
    const char *units; // or NULL
} Shape;

Scales scales_begin(Arena *arena, bool numbers_replicas);
// False if the file is damaged.
bool scales_read_shape(Scales *scales, hid_t dataset, Shape *shape);

#endif
