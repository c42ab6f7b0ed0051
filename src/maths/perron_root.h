// The spectral radius of a sparse matrix without negative entries, by elimination.
#ifndef EPISIM_MATHS_PERRON_ROOT_H
#define EPISIM_MATHS_PERRON_ROOT_H

#include <stdbool.h>

#include "maths/matrix.h"

// False if elimination would fill in too much of the matrix. The root is NaN if it overflows.
bool perron_root(const Matrix *matrix, double *root);

#endif
