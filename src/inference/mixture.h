// A mixture of Student t laws that is fitted to weighted points, to propose others like them.
#ifndef EPISIM_INFERENCE_MIXTURE_H
#define EPISIM_INFERENCE_MIXTURE_H

#include "base/arena.h"
#include "maths/random.h"

enum { MOST_COMPONENTS = 10 };

typedef struct {
    double share;
    double *centre;
    double *root;     // the Cholesky factor of the scale: [row][column], lower
    double log_scale; // of its determinant
} Component;

// The last component is a wide one over all the points.
typedef struct {
    size_t size, count;
    Component components[MOST_COMPONENTS + 1];
    double *work;
} Mixture;

typedef struct {
    const double *places;
    double weight;
} Weighted;

// Equal points must share their `places`. There is at least one, of positive weight.
Mixture mixture_fit(Arena *arena, const Weighted *points, size_t count, size_t size,
                    Random *random);
void mixture_draw(const Mixture *mixture, Random *random, double *places);
double mixture_log_density(const Mixture *mixture, const double *places);
// Adds a normal step, whose covariance is that of the points times the square of `scale`.
void mixture_step(const Mixture *mixture, Random *random, double scale, double *places);

#endif
