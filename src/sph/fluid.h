// A fluid model as its file states it, in the file's units.
#ifndef EPISIM_SPH_FLUID_H
#define EPISIM_SPH_FLUID_H

#include "sph/tracer.h"
#include "sph/vent.h"

typedef struct {
    Shape shape;
    Profile *velocity[3]; // NULL is 0
    Profile *pressure;    // NULL is that of the fluid at rest
} Fill;

typedef struct {
    Model *model;
    Domain domain;
    double spacing, density, viscosity, max_speed, acceleration[3];
    double thickness;            // of a fluid in two dimensions; 1 in three
    double artificial_viscosity; // NaN leaves it to the scheme
    size_t snapshots;            // spread evenly over the output times
    VECTOR(Fill) fills;          // a later one replaces an earlier where they overlap
    VECTOR(Shape) obstacles;
    Vents vents;
    Probes probes;
    Tracers tracers;
    Place spacing_place;
} Fluid;

bool fluid_read(Arena *arena, Model *model, Fluid *fluid, Error *error);

#endif
