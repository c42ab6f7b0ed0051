// A sparse square matrix, as a list of its entries.
#ifndef EPISIM_MATHS_MATRIX_H
#define EPISIM_MATHS_MATRIX_H

#include <stddef.h>

typedef struct {
    size_t position; // row * size + column
    double value;
} MatrixEntry;

typedef struct {
    size_t size;  // rows, and columns
    size_t count; // entries; the others are 0
    const MatrixEntry *entries;
} Matrix;

#endif
