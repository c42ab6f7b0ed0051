// Probes and totals.

// The pressure from pressure / density^2, by fixed-point iteration on Tait's equation.
INLINE Scalar pressure_from_term(Scalar term) {
    Scalar pressure = term;
    for (int round = 0; round < 8; round++) {
        pressure = term * pow(fmax(1 + 7 * pressure, (Scalar)0), (Scalar)2 / 7);
    }
    return pressure;
}

typedef struct {
    Pack weight, pressure_term, velocity[DIMENSIONS];
} ProbeSums;

INLINE void probe_add(constant CellGrid *grid, Cloud cloud, int velocity_field, Vector point,
                      ProbeSums *sums) {
    Pairs pairs;
    EACH_PAIRS(pairs, grid, cloud, point) {
        Pack weight = pairs_load(&pairs, FIELD_MASS) * wendland_shape(pairs_closeness(&pairs));
        sums->weight += weight;
        sums->pressure_term += weight * pairs_load(&pairs, FIELD_PRESSURE_TERM);
        EACH_AXIS(k) sums->velocity[k] += weight * pairs_load(&pairs, velocity_field + k);
    }
}

// The kernel-weighted mean around each point. Walls count with their mirrored values, so a point
// near one is not biased. Where there is next to no fluid, the pressure is 0 and the velocity NaN.
kernel void fluid_probe(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), CLOUD_PARAMETERS(walls),
                        global const Scalar *points, uint count, global Reading *readings) {
    uint i = get_global_id(0);
    if (i >= count) {
        return;
    }
    Vector point;
    EACH_AXIS(k) point.along[k] = points[3 * i + k];
    ProbeSums sums = {0};
    probe_add(grid, CLOUD(fluid), FIELD_VELOCITY, point, &sums);
    bool wet = pack_sum(sums.weight) > DRY_WEIGHT;
    probe_add(grid, CLOUD(walls), FIELD_VISCOUS_VELOCITY, point, &sums);
    Scalar weight = pack_sum(sums.weight);
    Reading reading = {0};
    EACH_AXIS(k) reading.velocity[k] = wet ? pack_sum(sums.velocity[k]) / weight : NAN;
    reading.pressure = wet ? pressure_from_term(pack_sum(sums.pressure_term) / weight) : 0;
    readings[i] = reading;
}

// The host adds the blocks up in double precision. Mass is summed as its excess over 1 a particle.
kernel void fluid_total(constant CellGrid *grid, constant Physics *physics, CLOUD_PARAMETERS(fluid),
                        uint block, uint blocks, global Totals *results) {
    Cloud fluid = CLOUD(fluid);
    uint b = get_global_id(0);
    if (b >= blocks) {
        return;
    }
    Totals totals = {0};
    EACH_AXIS(k) {
        totals.extent_min[k] = INFINITY;
        totals.extent_max[k] = -INFINITY;
    }
    for (uint i = b * block; i < min((b + 1) * block, cloud_count(grid, fluid)); i++) {
        Vector position = vector_load(fluid, FIELD_POSITION, i);
        if (!is_in_domain(physics, position)) {
            continue;
        }
        Vector velocity = vector_load(fluid, FIELD_VELOCITY, i);
        Scalar mass = field(fluid.fields, FIELD_MASS)[i], square = vector_dot(velocity, velocity);
        totals.count += 1;
        totals.mass += mass - 1;
        totals.kinetic_energy += mass * square / 2;
        totals.top_speed = fmax(totals.top_speed, sqrt(square));
        EACH_AXIS(k) {
            totals.momentum[k] += mass * velocity.along[k];
            totals.extent_min[k] = fmin(totals.extent_min[k], position.along[k]);
            totals.extent_max[k] = fmax(totals.extent_max[k], position.along[k]);
        }
    }
    results[b] = totals;
}
