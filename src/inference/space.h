// The space of a model's free parameters. Each has a *place* on the whole line, from which its
// value follows by its prior's support: as it is, by exp, or by the logistic function. Densities
// are those of places, so they include the Jacobian.
#ifndef EPISIM_INFERENCE_SPACE_H
#define EPISIM_INFERENCE_SPACE_H

#include "expr/graph.h"
#include "maths/random.h"
#include "model/model.h"

typedef struct {
    const Model *model;
    size_t size;         // the number of priors
    Evaluator evaluator; // after each call below, it gives any parameter at those values
} Space;

typedef struct {
    int kind; // a SUPPORT_ of kernels/inference/layout.cl
    double low, high;
} Support;

Space space_create(Arena *arena, const Model *model);

// Fills `values`, and returns the log density of the prior, which may be minus infinity.
double space_locate(Space *space, size_t point, const double *places, double *values);
// Draws from the prior.
void space_draw(Space *space, size_t point, Random *random, double *places);
void space_set(Space *space, size_t point, const double *values);

// At the values last set.
Support space_support(const Space *space, size_t prior);

// As in `beta["0-4"]`.
const char *space_name(const Space *space, size_t prior, Arena *arena);

#endif
