// The groups' rates as whole numbers, under a tree of sums with four children to a node. A weight
// is a rate times a power of two, rounded up. Whole numbers add exactly, so a change is added to
// each sum above it and nothing drifts, and the shape of the tree has no part in any result.

// The scale is chosen anew, to bring the total near the middle one of these, when it leaves the
// other two.
#define LIGHTEST_BITS 34
#define USUAL_BITS 48
#define HEAVIEST_BITS 61
#define HEAVIEST BY_PRECISION(0x1p61, 0x1p61f)
#define MOST_SCALE_BITS BY_PRECISION(960, 100)

CONSTANT int level_starts[] = {LEVEL_STARTS};

typedef struct {
    __global ulong *sums;
    ulong total;
    real scale;
    // Every total so far, joined by `or`. It reaches HEAVIEST_BITS if one was too large for the
    // scale, or a rate made no sense.
    ulong seen;
} Weights;

static inline INLINED Weights weights_of(Replica *r) {
    __global ulong *sums = (__global ulong *)&M(CELL_SUMS);
    return (Weights){sums, sums[level_starts[LEVELS]], M(CELL_SCALE), 0};
}

static inline INLINED void weights_put_away(const Weights *weights) {
    weights->sums[level_starts[LEVELS]] = weights->total;
}

static inline INLINED real group_rate(Replica *r, int group, real count) {
    const real hazard = M(CELL_HAZARDS + group);
    return count == 0 ? count : count * hazard;
}

static inline INLINED ulong weight_of(Replica *r, const Weights *weights, int group, real count) {
    const real scaled = count * (M(CELL_HAZARDS + group) * weights->scale);
    // As bits, a negative number and NaN are larger still.
    if (real_to_bits(scaled) >= real_to_bits(HEAVIEST)) {
        return group_rate(r, group, count) == 0 ? 0 : 1UL << HEAVIEST_BITS;
    }
    return (ulong) - (long)real_floor(-scaled);
}

static inline INLINED void weights_add(Weights *weights, ulong change) {
    weights->total += change;
    weights->seen |= weights->total;
}

static inline INLINED void weights_set(Replica *r, Weights *weights, int group, real count) {
    const ulong weight = weight_of(r, weights, group, count);
    const ulong change = weight - weights->sums[group];
    // A GPU then waits for all the reads at once.
    ulong above[LEVELS];
    UNROLLED
    for (int level = 1; level < LEVELS; level++) {
        above[level] = weights->sums[level_starts[level] + (group >> 2 * level)];
    }
    weights->sums[group] = weight;
    UNROLLED
    for (int level = 1; level < LEVELS; level++) {
        weights->sums[level_starts[level] + (group >> 2 * level)] = above[level] + change;
    }
    weights_add(weights, change);
}

static inline INLINED bool weights_are_broken(const Weights *weights) {
    return weights->seen >> HEAVIEST_BITS != 0;
}

// Whether the total is 0, or the scale has to be chosen anew.
static inline INLINED bool weights_are_off_scale(const Weights *weights) {
    return weights_are_broken(weights) | (weights->total >> LIGHTEST_BITS == 0);
}

// The group in which `*draw` falls, which is less than the total and becomes what is left of it.
static inline INLINED int weights_choose(const Weights *weights, ulong *draw) {
    int node = 0;
    ulong x = *draw;
    UNROLLED
    for (int level = LEVELS - 1; level >= 0; level--) {
        __global const ulong *children = weights->sums + level_starts[level] + 4 * node;
        ulong sum = 0, rest = x;
        node *= 4;
        UNROLLED
        for (int i = 0; i < (level == LEVELS - 1 ? ROOT_CHILDREN : 4) - 1; i++) {
            sum += children[i];
            node += x >= sum;
            // A difference below 0 wraps round, and so is not the least.
            rest = min(rest, x - sum);
        }
        x = rest;
    }
    *draw = x;
    return node;
}

static inline INLINED real group_count(Replica *r, int group) {
    return M(r->tables[GROUP_COUNTS + group]);
}

static inline void weights_choose_scale(Replica *r, real total) {
    const int exponent = (int)(real_to_bits(total) >> FRACTION_BITS) - EXPONENT_BIAS;
    const int bits = min(USUAL_BITS - exponent, MOST_SCALE_BITS);
    M(CELL_SCALE) = real_from_bits((word)(EXPONENT_BIAS + bits) << FRACTION_BITS);
    M(CELL_UNIT) = real_from_bits((word)(EXPONENT_BIAS - bits) << FRACTION_BITS);
}

static inline INLINED void weights_add_up(const Weights *weights) {
    for (int level = 1; level < LEVELS; level++) {
        __global const ulong *below = weights->sums + level_starts[level - 1];
        for (int i = 0; i < level_starts[level] - level_starts[level - 1]; i += 4) {
            weights->sums[level_starts[level] + i / 4] =
                below[i] + below[i + 1] + below[i + 2] + below[i + 3];
        }
    }
    weights_put_away(weights);
}

// Weighs every group, and returns whether the rates make sense. The scale stays if it will do, so
// that weighing the same rates again changes no path.
static inline bool weights_build(Replica *r) {
    for (bool is_rescaled = false;; is_rescaled = true) {
        Weights weights = weights_of(r);
        weights.total = 0;
        real total = 0, lowest = 0;
        for (int group = 0; group < GROUPS; group++) {
            const real count = group_count(r, group), rate = group_rate(r, group, count);
            const ulong weight = weight_of(r, &weights, group, count);
            weights.sums[group] = weight;
            weights_add(&weights, weight);
            total += rate;
            lowest = ep_lesser(rate, lowest);
        }
        M(CELL_LOWEST) = lowest;
        if (!(total < TOTAL_LIMIT) || lowest < 0) {
            M(CELL_TOTAL) = total;
            return false;
        }
        if (is_rescaled || total == 0 || !weights_are_off_scale(&weights)) {
            weights_add_up(&weights);
            M(CELL_TOTAL) = (real)(long)weights.total * M(CELL_UNIT);
            return true;
        }
        weights_choose_scale(r, total);
    }
}
