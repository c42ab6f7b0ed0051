// Tracers. A particle holds its volume times its concentration. Each kernel serves the channels
// `first` to `first + channels - 1`, which are one tracer's.

enum { CHANNELS_AT_ONCE = 8 };

// Adds to a sum that is held as two parts, so that a change far below its last digit is not lost.
INLINE void accumulate(global Scalar *sum, global Scalar *residue, Scalar change) {
    Scalar old = *sum, step = change + *residue, rounded = old + step;
    *residue = step - (rounded - old);
    *sum = rounded;
}

// The ledger is by slot, not by particle: only its totals matter.
INLINE void ledger_add(Fields ledger, int entry, uint slot, Scalar amount) {
    accumulate(field(ledger, 2 * entry) + slot, field(ledger, 2 * entry + 1) + slot, amount);
}

// Follows the drift. A particle outside the domain gives up what it holds and has no volume, so
// nothing diffuses through a vent.
kernel void tracer_depart(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), int first, int channels,
                          global Scalar *ledger, constant Physics *physics) {
    Cloud fluid = CLOUD(fluid);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Scalar mass = field(fluid.fields, FIELD_MASS)[i];
    bool inside = is_in_domain(physics, vector_load(fluid, FIELD_POSITION, i));
    field(fluid.fields, FIELD_VOLUME)[i] = inside ? mass : 0;
    if (inside) {
        return;
    }
    Scalar held = 0;
    for (int c = first; c < first + channels; c++) {
        held += field(fluid.fields, FIELD_CONCENTRATION(c))[i];
        field(fluid.fields, FIELD_CONCENTRATION(c))[i] = 0;
        field(fluid.fields, FIELD_CONCENTRATION(c) + 1)[i] = 0;
    }
    ledger_add((Fields){ledger, fluid_stride}, LEDGER_VENTED, i, mass * held);
}

// Mirrors a position in the sides that `image` names. False unless each is a wall within reach.
INLINE bool mirror_in_sides(constant Physics *physics, int image, Vector *position) {
    EACH_AXIS(k) {
        int end = image % 3 - 1;
        image /= 3;
        if (end < 0) {
            continue;
        }
        Scalar gap = physics->bounds[k][end] - position->along[k];
        if (physics->sides[k][end] > SIDE_SLIP || fabs(gap) >= TRACER_RADIUS) {
            return false;
        }
        position->along[k] += 2 * gap;
    }
    return true;
}

// Adds what particle i, seen at `position`, gains of `count` channels from `first` on.
INLINE void diffusion_gather(constant CellGrid *grid, Cloud fluid, uint i, Vector position,
                             int first, int count, Pack *gains) {
    Pairs pairs;
    EACH_PAIRS_WITHIN(pairs, grid, fluid, position, TRACER_RADIUS) {
        Pack weight =
            pairs_load(&pairs, FIELD_VOLUME) * wendland_slope_shape(pairs_closeness(&pairs));
#pragma unroll
        for (int n = 0; n < CHANNELS_AT_ONCE; n++) {
            if (n < count) {
                gains[n] += weight * (pairs_load(&pairs, FIELD_CONCENTRATION(first + n)) -
                                      field(fluid.fields, FIELD_CONCENTRATION(first + n))[i]);
            }
        }
    }
}

// Sets the changes to what diffusion brings (Cleary and Monaghan 1999): what one particle of a pair
// gains, the other loses. The domain's walls are mirrors, or diffusion along them would be too
// slow. `spread` is the diffusivity times the step.
kernel void tracer_diffuse(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), int first,
                           int channels, constant Physics *physics, global Scalar *changes,
                           Scalar spread) {
    Cloud fluid = CLOUD(fluid);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Vector position = vector_load(fluid, FIELD_POSITION, i);
    bool diffuses = spread > 0 && field(fluid.fields, FIELD_VOLUME)[i] > 0;
    bool near_side = false;
    EACH_AXIS(k) {
        near_side |= fmin(position.along[k] - physics->bounds[k][0],
                          physics->bounds[k][1] - position.along[k]) < TRACER_RADIUS;
    }
    int images = !diffuses ? 0 : near_side ? MIRROR_IMAGES : 1;
    for (int c = first; c < first + channels; c += CHANNELS_AT_ONCE) {
        int count = min(first + channels - c, (int)CHANNELS_AT_ONCE);
        Pack gains[CHANNELS_AT_ONCE] = {0};
        for (int image = 0; image < images; image++) {
            Vector seen = position;
            if (mirror_in_sides(physics, image, &seen)) {
                diffusion_gather(grid, fluid, i, seen, c, count, gains);
            }
        }
#pragma unroll
        for (int n = 0; n < CHANNELS_AT_ONCE; n++) {
            if (n < count) {
                changes[(c + n) * fluid.fields.stride + i] =
                    2 * spread * WENDLAND_SLOPE(TRACER_RADIUS) * pack_sum(gains[n]);
            }
        }
    }
}

// The kernel's sum over the volume around a source. Also adds `share` times the kernel to
// `changes`.
INLINE Scalar source_spread(constant CellGrid *grid, Cloud fluid, global const Emitter *source,
                            Scalar share, global Scalar *changes) {
    Vector at;
    EACH_AXIS(k) at.along[k] = source->at[k];
    Scalar sum = 0;
    for (Search search = search_start(grid, fluid.starts, at.along, source->radius);
         search_next(&search);) {
        for (uint j = search.begin; j < search.end; j++) {
            Vector offset = vector_load(fluid, FIELD_POSITION, j);
            EACH_AXIS(k) offset.along[k] -= search.from[k];
            Scalar volume = field(fluid.fields, FIELD_VOLUME)[j];
            Scalar closeness = 1 - sqrt(vector_dot(offset, offset)) / source->radius;
            if (closeness > 0 && volume > 0) {
                sum += volume * WENDLAND_SHAPE(closeness);
                if (share != 0) {
                    changes[j] += share * WENDLAND_SHAPE(closeness);
                }
            }
        }
    }
    return sum;
}

// A work-item serves one channel, whose sources may overlap. The particles near a source share
// exactly its amount, which is that of this step in `amounts`; with none near, nothing is emitted.
kernel void tracer_emit(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), int first, int channels,
                        global Scalar *ledger, global Scalar *changes,
                        global const Emitter *sources, uint source_count,
                        global const Scalar *amounts, uint step_number) {
    Cloud fluid = CLOUD(fluid);
    uint c = get_global_id(0), each = source_count / channels;
    if (c >= channels) {
        return;
    }
    changes += (first + c) * fluid.fields.stride;
    for (uint s = c * each; s < (c + 1) * each; s++) {
        Scalar amount = amounts[step_number * source_count + s];
        Scalar volume = source_spread(grid, fluid, &sources[s], 0, changes);
        if (volume > (Scalar)1e-12f) {
            source_spread(grid, fluid, &sources[s], amount / volume, changes);
            ledger_add((Fields){ledger, fluid_stride}, LEDGER_EMITTED, c, amount);
        }
    }
}

// Applies the changes and the decay, exactly for changes that come evenly through the step: `loss`
// is the share of the old that decays, and `fresh_loss` that of the new.
kernel void tracer_react(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), int first, int channels,
                         global Scalar *ledger, global const Scalar *changes, Scalar loss,
                         Scalar fresh_loss) {
    Cloud fluid = CLOUD(fluid);
    uint i = get_global_id(0);
    if (i >= cloud_count(grid, fluid)) {
        return;
    }
    Scalar decayed = 0;
    for (int c = first; c < first + channels; c++) {
        global Scalar *value = field(fluid.fields, FIELD_CONCENTRATION(c)) + i;
        Scalar change = changes[c * fluid.fields.stride + i];
        Scalar lost = loss * *value + fresh_loss * change;
        // Far from a source the values would sink among the denormals, on which CPUs are slow.
        if (fabs(*value) + fabs(change) > (Scalar)1e-25f) {
            accumulate(value, value + fluid.fields.stride, change - lost);
            decayed += lost;
        }
    }
    ledger_add((Fields){ledger, fluid_stride}, LEDGER_DECAYED, i,
               field(fluid.fields, FIELD_VOLUME)[i] * decayed);
}

// The concentration of every channel at every point; 0 where there is no fluid.
kernel void tracer_probe(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), uint channels,
                         global const Scalar *points, uint count, global Scalar *readings) {
    uint i = get_global_id(0), c = i % channels;
    if (i >= count * channels) {
        return;
    }
    Vector point;
    EACH_AXIS(k) point.along[k] = points[3 * (i / channels) + k];
    Pairs pairs;
    Pack volumes = 0, amounts = 0;
    EACH_PAIRS_WITHIN(pairs, grid, CLOUD(fluid), point, TRACER_RADIUS) {
        Pack volume = pairs_load(&pairs, FIELD_VOLUME) * wendland_shape(pairs_closeness(&pairs));
        volumes += volume;
        amounts += volume * pairs_load(&pairs, FIELD_CONCENTRATION(c));
    }
    readings[i] = pack_sum(volumes) > DRY_WEIGHT ? pack_sum(amounts) / pack_sum(volumes) : 0;
}

kernel void tracer_total(constant CellGrid *grid, CLOUD_PARAMETERS(fluid), int first, int channels,
                         global Scalar *ledger, uint block, uint blocks, global Balance *results) {
    Cloud fluid = CLOUD(fluid);
    uint b = get_global_id(0), count = cloud_count(grid, fluid);
    if (b >= blocks) {
        return;
    }
    Balance balance = {0};
    for (uint i = b * block; i < min((b + 1) * block, fluid_stride); i++) {
        Scalar sum = 0;
        for (int c = first; c < first + channels && i < count; c++) {
            sum += field(fluid.fields, FIELD_CONCENTRATION(c))[i];
        }
        balance.held += field(fluid.fields, FIELD_VOLUME)[i] * sum;
        for (int entry = 0; entry < LEDGER_ENTRIES; entry++) {
            balance.ledger[entry] += field((Fields){ledger, fluid_stride}, 2 * entry)[i];
        }
    }
    results[b] = balance;
}
