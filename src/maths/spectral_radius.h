// The spectral radius of a sparse matrix.
#ifndef EPISIM_MATHS_SPECTRAL_RADIUS_H
#define EPISIM_MATHS_SPECTRAL_RADIUS_H

#include "maths/matrix.h"

// NaN if it cannot be found.
double spectral_radius(const Matrix *matrix);

#endif
