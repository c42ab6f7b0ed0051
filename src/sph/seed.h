// The particles' starting states, in the model's units.
#ifndef EPISIM_SPH_SEED_H
#define EPISIM_SPH_SEED_H

#include "sph/sites.h"

typedef struct {
    double position[3], velocity[3], pressure;
} Seed;

// Each fills as many seeds as the lattice has counted. The ducts' follow the fluid's.
bool seed_fluid(const Lattice *lattice, Seed *seeds, Error *error);
void seed_walls(const Lattice *lattice, Seed *seeds);

Seed seed_in_duct(const Sites *site);

#endif
