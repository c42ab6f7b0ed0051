// A hash table from byte strings to indices.
#ifndef EPISIM_BASE_MAP_H
#define EPISIM_BASE_MAP_H

#include <stdint.h>

#include "base/arena.h"

typedef struct MapEntry MapEntry;

// Start one with `Map map = {.arena = arena};`. Keys are copied.
typedef struct {
    Arena *arena;
    MapEntry *entries;
    size_t count, capacity;
} Map;

enum { MAP_ABSENT = -1 };

int map_get(const Map *map, const void *key, size_t length);
void map_put(Map *map, const void *key, size_t length, int value);
int map_get_name(const Map *map, const char *name);
void map_put_name(Map *map, const char *name, int value);

// Starts to bring these names' entries into the processor's cache. In a large map, looking up a few
// dozen names is then several times as fast.
void map_prefetch_names(const Map *map, const char *const *names, size_t count);

// Not cryptographic. Pass 0, or an earlier hash to continue from it.
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length);

#endif
