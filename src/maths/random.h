// Random numbers on the host, from the devices' own samplers, so that they are the same everywhere.
#ifndef EPISIM_MATHS_RANDOM_H
#define EPISIM_MATHS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

// Start one with a key, and 0.
typedef struct {
    uint64_t key, draws;
} Random;

double random_uniform(Random *random); // above 0, and below 1
size_t random_index(Random *random, size_t count);
double random_normal(Random *random);
// The logarithm of a gamma variate of scale 1, which is in range however small the shape.
double random_log_gamma(Random *random, double shape);

// Of the gamma function, for a positive x.
double log_gamma(double x);

#endif
