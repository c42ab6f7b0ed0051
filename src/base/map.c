// Open addressing with linear probing. The capacity is a power of two, and doubles when the table
// is two thirds full. Nothing is ever removed.
#include "base/map.h"

#include <string.h>

#include "base/size.h"

struct MapEntry {
    const void *key;
    uint32_t length;
    int value;
};

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t length) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t hash = (seed ^ length) * golden_ratio + 1;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size_min(length - at, sizeof word));
        hash = (hash ^ word) * golden_ratio;
        hash ^= hash >> 32;
    }
    hash *= golden_ratio;
    return hash ^ hash >> 32;
}

static MapEntry *find(const Map *map, const void *key, size_t length) {
    for (size_t at = hash_bytes(0, key, length);; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->length == length && memcmp(entry->key, key, length) == 0)) {
            return entry;
        }
    }
}

static void grow(Map *map) {
    const Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = ARENA_NEW(map->arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].key) {
            *find(map, old.entries[i].key, old.entries[i].length) = old.entries[i];
        }
    }
}

int map_get(const Map *map, const void *key, size_t length) {
    const MapEntry *entry = map->count ? find(map, key, length) : NULL;
    return entry && entry->key ? entry->value : MAP_ABSENT;
}

void map_put(Map *map, const void *key, size_t length, int value) {
    if (3 * map->count >= 2 * map->capacity) {
        grow(map);
    }
    MapEntry *entry = find(map, key, length);
    if (!entry->key) {
        entry->key = arena_copy(map->arena, key, length, 1);
        entry->length = (uint32_t)length;
        map->count++;
    }
    entry->value = value;
}

int map_get_name(const Map *map, const char *name) {
    return map_get(map, name, strlen(name));
}

void map_prefetch_names(const Map *map, const char *const *names, size_t count) {
    for (int pass = 0; pass < 2 && map->count > 0; pass++) {
        for (size_t i = 0; i < count; i++) {
            const size_t at = hash_bytes(0, names[i], strlen(names[i]));
            const MapEntry *entry = &map->entries[at & (map->capacity - 1)];
            __builtin_prefetch(pass == 0 ? entry : entry->key);
        }
    }
}

void map_put_name(Map *map, const char *name, int value) {
    map_put(map, name, strlen(name), value);
}
