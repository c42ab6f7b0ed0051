// Arithmetic on sizes.
#ifndef EPISIM_BASE_SIZE_H
#define EPISIM_BASE_SIZE_H

#include <stddef.h>

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_divide_up(size_t size, size_t piece) {
    return (size + piece - 1) / piece;
}

static inline size_t size_round_up(size_t size, size_t piece) {
    return size_divide_up(size, piece) * piece;
}

#endif
