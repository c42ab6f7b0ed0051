// One step of velocity Verlet: drift, then the sort, then compress, mirror and kick. The density is
// a coordinate like the position: it moves with the velocities of the middle of the step.

#define SHIFT_OVER_STIRRING 25
#define FASTEST_SHIFT ((Scalar)0.05f) // half of max_speed

INLINE int fluid_check(Vector velocity, Scalar excess) {
    if (!(vector_dot(velocity, velocity) < 1)) {
        return FAULT_SPEED;
    }
    return fabs(excess) < (Scalar)0.5f ? FAULT_NONE : FAULT_DENSITY;
}

INLINE Scalar lattice_centre(constant Physics *physics, int axis, Scalar x) {
    return (floor(x / physics->pitch[axis]) + (Scalar)0.5f) * physics->pitch[axis];
}

// Whether a move along an axis would bring a particle within a tenth of a spacing of a cell of the
// lattice that a wall particle fills. Pressure holds the fluid off a wall, but has no grip on a
// film one particle thick, or in the suction behind a sliding lid.
INLINE bool wall_blocks(constant CellGrid *grid, constant Physics *physics, Cloud walls,
                        Vector position, int axis, Scalar move) {
    Scalar ahead = position.along[axis] + move + copysign((Scalar)0.1f, move);
    Vector site;
    EACH_AXIS(k) site.along[k] = lattice_centre(physics, k, k == axis ? ahead : position.along[k]);
    if (site.along[axis] == lattice_centre(physics, axis, position.along[axis])) {
        return false;
    }
    site.along[axis] = grid_wrap(grid, axis, site.along[axis]);
    for (Search search = search_start(grid, walls.starts, site.along, (Scalar)0.1f);
         search_next(&search);) {
        for (uint j = search.begin; j < search.end; j++) {
            Vector offset = vector_load(walls, FIELD_POSITION, j);
            EACH_AXIS(k) offset.along[k] -= search.from[k];
            if (vector_dot(offset, offset) < (Scalar)0.01f) {
                return true;
            }
        }
    }
    return false;
}

// Through an open side, or the back of a duct.
INLINE bool fluid_has_left(constant CellGrid *grid, Vector position) {
    bool left = false;
    EACH_AXIS(k) left |= position.along[k] < 0 || position.along[k] > grid->size[k];
    return left;
}

// The first half kick, and the move. A particle that fails is dropped, so that the rest of the
// queue runs safely, and `fault` keeps the least of (the step's number in its batch, the kind).
kernel void fluid_drift(constant CellGrid *grid, constant Physics *physics, CLOUD_PARAMETERS(fluid),
                        CLOUD_PARAMETERS(walls), global uint *ids, Scalar step, uint step_number,
                        global uint *fault) {
    Cloud fluid = CLOUD(fluid);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Vector position = vector_load(fluid, FIELD_POSITION, i), predicted;
    Vector velocity = vector_load(fluid, FIELD_VELOCITY, i);
    EACH_AXIS(k) {
        Scalar half_kick = step / 2 * field(fluid.fields, FIELD_ACCELERATION + k)[i];
        velocity.along[k] += half_kick;
        predicted.along[k] = velocity.along[k] + half_kick;
    }
    int failure = fluid_check(velocity, field(fluid.fields, FIELD_EXCESS)[i]);
    if (failure != FAULT_NONE) {
        atomic_min(fault, step_number * FAULT_KINDS + failure);
        ids[i] = NO_PARTICLE;
        return;
    }
    bool near_wall = field(fluid.fields, FIELD_NEAR_WALL)[i] != 0;
    EACH_AXIS(k) {
        Scalar move = step * (velocity.along[k] + field(fluid.fields, FIELD_SHIFT + k)[i]);
        if (near_wall && wall_blocks(grid, physics, CLOUD(walls), position, k, move)) {
            velocity.along[k] = predicted.along[k] = 0;
        } else {
            position.along[k] = grid_wrap(grid, k, position.along[k] + move);
        }
    }
    if (fluid_has_left(grid, position)) {
        ids[i] = NO_PARTICLE;
    }
    vector_store(fluid, FIELD_POSITION, i, position);
    vector_store(fluid, FIELD_VELOCITY, i, velocity);
    vector_store(fluid, FIELD_VISCOUS_VELOCITY, i, predicted);
}

// The continuity equation. Density diffuses only where it departs from the hydrostatic profile
// (Fourtakas et al. 2019), and not into walls. A wall particle weighs as much as the one it meets.
kernel void fluid_compress(constant CellGrid *grid, constant Physics *physics,
                           CLOUD_PARAMETERS(fluid), CLOUD_PARAMETERS(walls), Scalar step) {
    Cloud fluid = CLOUD(fluid), walls = CLOUD(walls);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Vector position = vector_load(fluid, FIELD_POSITION, i);
    Vector velocity = vector_load(fluid, FIELD_VELOCITY, i);
    Scalar mass = field(fluid.fields, FIELD_MASS)[i], excess = field(fluid.fields, FIELD_EXCESS)[i];
    Scalar diffusivity = 2 * physics->density_diffusion * SMOOTHING_LENGTH;
    Pairs pairs;
    Pack rate = 0, slope;
    EACH_PAIRS(pairs, grid, fluid, position) {
        Pack other_excess = pairs_load(&pairs, FIELD_EXCESS);
        // Density over the square of the speed of sound, to first order, midway between the two.
        Pack softness = 1 - (Scalar)2.5f * (excess + other_excess);
        Pack unevenness = other_excess - excess + softness * pairs_head(&pairs, physics);
        Pack compression = pairs_compression(&pairs, velocity, step, false, &slope);
        rate += pairs_load(&pairs, FIELD_MASS) * (compression + diffusivity * slope * unevenness);
    }
    bool near_wall = false;
    EACH_PAIRS(pairs, grid, walls, position) {
        rate += mass * pairs_compression(&pairs, velocity, step, true, &slope);
        near_wall = true;
    }
    excess += step * WENDLAND_SLOPE(RADIUS) * pack_sum(rate);
    field(fluid.fields, FIELD_NEXT_EXCESS)[i] = excess;
    field(fluid.fields, FIELD_PRESSURE_TERM)[i] =
        tait_pressure(excess) / ((1 + excess) * (1 + excess));
    field(fluid.fields, FIELD_NEAR_WALL)[i] = near_wall;
}

// Whether fluid slides freely along an axis past a wall particle: it is part of slip sides only,
// and none of them lies across that axis.
INLINE bool wall_slips_along(constant Physics *physics, Vector position, int axis) {
    bool slips = false, holds = false;
    EACH_AXIS(k) {
        bool above = position.along[k] > physics->bounds[k][1];
        if (above || position.along[k] < physics->bounds[k][0]) {
            slips = true;
            holds |= k == axis || physics->sides[k][above] != SIDE_SLIP;
        }
    }
    return slips && !holds;
}

// Gives wall particles the pressure and the mirrored velocity of the fluid beside them (Adami et
// al. 2012). A dry one gets no mass, which tells the probes to pass it over.
kernel void fluid_mirror(constant CellGrid *grid, constant Physics *physics,
                         CLOUD_PARAMETERS(fluid), CLOUD_PARAMETERS(walls)) {
    Cloud fluid = CLOUD(fluid), walls = CLOUD(walls);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, walls)) {
        return;
    }
    Vector position = vector_load(walls, FIELD_POSITION, i);
    Pairs pairs;
    Pack weights = 0, pressure_terms = 0, velocities[DIMENSIONS] = {0};
    EACH_PAIRS(pairs, grid, fluid, position) {
        Pack weight = wendland_shape(pairs_closeness(&pairs));
        weights += weight;
        pressure_terms +=
            weight * (pairs_load(&pairs, FIELD_PRESSURE_TERM) + pairs_head(&pairs, physics));
        EACH_AXIS(k) velocities[k] += weight * pairs_load(&pairs, FIELD_VISCOUS_VELOCITY + k);
    }
    Scalar weight = pack_sum(weights);
    bool wet = weight > (Scalar)1e-20f;
    field(walls.fields, FIELD_MASS)[i] = wet;
    if (!wet) {
        return;
    }
    field(walls.fields, FIELD_PRESSURE_TERM)[i] =
        fmax(pack_sum(pressure_terms) / weight, physics->least_wall_pressure);
    EACH_AXIS(k) {
        Scalar mean = pack_sum(velocities[k]) / weight;
        Scalar own = field(walls.fields, FIELD_VELOCITY + k)[i];
        field(walls.fields, FIELD_VISCOUS_VELOCITY + k)[i] =
            wall_slips_along(physics, position, k) ? mean : 2 * own - mean;
    }
}

// Shifts the particle towards an even spread, and takes what that does to its density into account
// (Sun et al. 2019). What that misses would add up and raise the mean pressure without end, so the
// density also relaxes towards the kernel's sum, by a factor e for each half spacing of shift.
// Returns the rate at which the density changes.
INLINE Scalar fluid_shift(constant Physics *physics, Cloud fluid, uint i, Scalar excess,
                          const Forces *forces) {
    Vector shift, crowding;
    EACH_AXIS(k) {
        shift.along[k] = RADIUS * WENDLAND_SLOPE(RADIUS) * pack_sum(forces->repulsion[k]);
        crowding.along[k] = WENDLAND_SLOPE(RADIUS) * pack_sum(forces->crowding[k]);
    }
    // In proportion to the stirring (Michel et al. 2022), so a fluid at rest is left alone.
    Scalar speed = fmin(physics->shifting_speed,
                        SHIFT_OVER_STIRRING * sqrt(pack_sum(forces->stirring) / LATTICE_SUM));
    Scalar scale = fmin(speed, FASTEST_SHIFT * rsqrt(vector_dot(shift, shift)));
    EACH_AXIS(k) shift.along[k] *= scale;
    vector_store(fluid, FIELD_SHIFT, i, shift);
    Scalar summed_excess = pack_sum(forces->density) / LATTICE_SUM - 1;
    return 2 * sqrt(vector_dot(shift, shift)) * (summed_excess - excess) -
           2 * vector_dot(shift, crowding);
}

INLINE void fluid_kick(constant CellGrid *grid, constant Physics *physics, Cloud fluid, Cloud walls,
                       Scalar step, bool shifting) {
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Vector position = vector_load(fluid, FIELD_POSITION, i);
    Vector velocity = vector_load(fluid, FIELD_VISCOUS_VELOCITY, i);
    Scalar pressure_term = field(fluid.fields, FIELD_PRESSURE_TERM)[i];
    Scalar mass = field(fluid.fields, FIELD_MASS)[i];
    Pairs pairs;
    Forces forces = {0};
    EACH_PAIRS(pairs, grid, fluid, position) {
        pairs_add_forces(&pairs, physics, velocity, pressure_term, pairs_load(&pairs, FIELD_MASS),
                         shifting, &forces);
    }
    if (field(fluid.fields, FIELD_NEAR_WALL)[i] != 0) {
        EACH_PAIRS(pairs, grid, walls, position) {
            pairs_add_forces(&pairs, physics, velocity, pressure_term, mass, shifting, &forces);
        }
    }
    EACH_AXIS(k) {
        Scalar acceleration =
            physics->gravity[k] + WENDLAND_SLOPE(RADIUS) * pack_sum(forces.acceleration[k]);
        field(fluid.fields, FIELD_ACCELERATION + k)[i] = acceleration;
        field(fluid.fields, FIELD_VELOCITY + k)[i] += step / 2 * acceleration;
    }
    Scalar excess = field(fluid.fields, FIELD_NEXT_EXCESS)[i];
    if (shifting) {
        excess += step * fluid_shift(physics, fluid, i, excess, &forces);
    }
    field(fluid.fields, FIELD_EXCESS)[i] = excess;
}

// The forces, and the second half kick. There are two, so that neither pays for the other's loop.
kernel void fluid_kick_free(constant CellGrid *grid, constant Physics *physics,
                            CLOUD_PARAMETERS(fluid), CLOUD_PARAMETERS(walls), Scalar step) {
    fluid_kick(grid, physics, CLOUD(fluid), CLOUD(walls), step, false);
}

kernel void fluid_kick_enclosed(constant CellGrid *grid, constant Physics *physics,
                                CLOUD_PARAMETERS(fluid), CLOUD_PARAMETERS(walls), Scalar step) {
    fluid_kick(grid, physics, CLOUD(fluid), CLOUD(walls), step, true);
}
