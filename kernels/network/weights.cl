// What people weigh in their pools. A stored weight is a whole number of the pool's units, rounded
// up, and a proposal is thinned by what the rounding added. The unit is a power of 2. A weight that
// does not fit makes its pool *stale*: nothing is kept of it until it is weighed anew.

// In the cell of a pool's unit.
#define STALE REAL(-1.0)

// Of a person whose values and sums are in the cells.
static inline real factor_evaluate(Population *n, int factor, real t) {
    Replica *r = &n->replica;
    switch (factor) { FACTOR_CASES }
    return N(VALUE);
}

// Of a factor that reads no neighbours.
static inline INLINED real factor_own(Population *n, int factor, uint person, real t) {
    if (FACTORS == 1 || factor == 0) {
        return 1;
    }
    person_load(n, person, FACTOR(factor).values);
    return factor_evaluate(n, factor, t);
}

typedef struct {
    real total, size; // of the terms, and of their absolute values
} Gathered;

// Adds a person's neighbours to `so_far`. The one within whose term `share` falls goes into
// `blame`.
static inline Gathered sum_gather(Population *n, int sum, uint person, real t, Gathered so_far,
                                  real share, Happening *blame) {
    const SumRow row = SUM(sum);
    const Entries entries = entries_of(n, row.layer, IN_SIDE, person);
    const uint moment = layer_moment(n, row.layer, t);
    for (uint entry = entries.first; entry < entries.end; entry++) {
        const uint other = entry_other(n, row.layer, IN_SIDE, entry);
        const int cohort = people_cohorts(n)[other];
        if (cohort < row.first_cohort || cohort >= row.end_cohort) {
            continue;
        }
        const real weight = ep_times(entry_weight(n, row.layer, IN_SIDE, entry, moment),
                                     factor_own(n, row.factor, other, t));
        if (weight != 0 && so_far.size <= share) {
            blame->source = (int)other;
            blame->layer = row.layer;
        }
        so_far = (Gathered){so_far.total + weight, so_far.size + fabs(weight)};
    }
    n->work += (entries.end - entries.first) / 16;
    return so_far;
}

static inline Gathered sum_value(Population *n, int sum, uint person, real t) {
    Happening nobody;
    return sum_gather(n, sum, person, t, (Gathered){0, 0}, -1, &nobody);
}

static inline real factor_value(Population *n, int factor, uint person, real t) {
    for (int i = FACTOR(factor).first_sum; WATCHED && i < FACTOR(factor).end_sum; i++) {
        const real value = sum_value(n, LISTED(i), person, t).total;
        PUT(MODEL, SUM(LISTED(i)).cell, value);
    }
    return factor_own(n, factor, person, t);
}

// With `factor` as the pool's own, or its ceiling.
static inline INLINED real pool_weight(Population *n, int pool, int factor, uint person, real t) {
    const int layer = POOL(pool).layer;
    const real strength =
        layer == ABSENT ? 1 : entries_strength(n, layer, entries_of(n, layer, OUT_SIDE, person));
    return FACTORS == 1 || strength == 0 ? strength
                                         : strength * fabs(factor_value(n, factor, person, t));
}

static inline INLINED real pool_ceiling(Population *n, int pool, uint person, real t) {
    return pool_weight(n, pool, FACTOR(POOL(pool).factor).ceiling, person, t);
}

static inline INLINED void pool_make_stale(Population *n, int pool) {
    PUT(UNIT, pool, STALE);
    n->has_stale_pool = true;
}

static inline INLINED uint whole_weight(real weight, real unit) {
    return weight == 0 ? 0 : max((uint)ep_ceil(weight / unit), 1U);
}

// Gives a member, who has weighed `before`, their present weight.
static inline INLINED void pool_weigh(Population *n, int pool, uint person, uint before, real t) {
    const real unit = GET(UNIT, pool);
    if (unit == STALE) {
        return;
    }
    const real weight = pool_ceiling(n, pool, person, t);
    if (!(weight <= unit * (real)n->layout->most_weight)) {
        pool_make_stale(n, pool);
        return;
    }
    const uint whole = whole_weight(weight, unit);
    people_weights(n, POOL(pool).slot)[person] = (ushort)whole;
    if (whole != before) {
        pool_add(n, pool, person, whole - before);
    }
}

// The unit leaves room for weights twice as large as any so far.
static inline real unit_for(const Population *n, real heaviest) {
    const real least = ep_greater(4 * heaviest / (real)n->layout->most_weight, REAL_MIN);
    return heaviest == 0 ? 0 : real_from_bits(real_to_bits(least) & EXPONENT_FIELD);
}

// Chooses a stale pool's unit, and weighs all its members. Returns one who has no finite weight, or
// ABSENT.
static inline int pool_renew(Population *n, int pool, real t) {
    const int cohort = POOL(pool).cohort;
    const bool is_empty = GET(MODEL, cohort) == 0;
    real heaviest = 0, unit = 0;
    for (int pass = 0; pass < 2 && !is_empty; pass++) {
        for (uint chunk = 0; chunk < n->layout->blocks * CHUNKS; chunk++) {
            if (vector_total(chunk_weights(n, cohort, ABSENT, chunk)) == 0) {
                continue;
            }
            for (uint person = chunk * NODE_WIDTH; person < (chunk + 1) * NODE_WIDTH; person++) {
                if (people_cohorts(n)[person] != cohort) {
                    continue;
                }
                const real weight = pool_ceiling(n, pool, person, t);
                if (!(weight < REAL_INFINITY)) {
                    return (int)person;
                }
                heaviest = ep_greater(weight, heaviest);
                people_weights(n, POOL(pool).slot)[person] = pass ? whole_weight(weight, unit) : 0;
            }
            n->work++;
        }
        unit = unit_for(n, heaviest);
    }
    PUT(UNIT, pool, unit);
    pool_build(n, pool, is_empty);
    return ABSENT;
}

// A person who has no finite value is left out, and is at fault only if a proposal reaches them.
// But a ceiling over a span of time may be infinite where the factor is not, until that shrinks.
static inline bool factor_find_peak(Population *n, int factor, real t) {
    real peak = 0;
    bool is_finite = true;
    for (uint person = 0; person < n->layout->people; person++) {
        const real value = fabs(factor_own(n, FACTOR(factor).ceiling, person, t));
        is_finite &= value < REAL_INFINITY;
        peak = value < REAL_INFINITY ? ep_greater(value, peak) : peak;
    }
    const bool is_timed = RANGED_IN_TIME && FACTOR(factor).ceiling != factor;
    PUT(PEAK, factor, is_finite ? peak : is_timed ? REAL_INFINITY : peak > 0 ? peak : 1);
    n->work += n->layout->people / 16;
    return is_finite;
}

// How the ranges of what factors read are set anew: to their present values, around those, or
// around those and the old ranges.
enum { RANGES_KEPT = -1, RANGES_TIGHT, RANGES_WIDE, RANGES_GROWN };

// Weighs the stale pools, or with new ranges all of them. Ranges that hold a pole are made tight.
static inline void pools_renew(Population *n, int ranges, real t) {
    for (bool again = true; again; ranges = RANGES_TIGHT) {
        bool is_bounded = true;
        if (ranges != RANGES_KEPT) {
            N(WIDENING) = ranges;
            N(WASTED) = N(PROPOSED) = 0;
            model_ranges(&n->replica, t);
            for (int factor = 1; factor < FACTORS; factor++) {
                is_bounded &= !FACTOR(factor).has_peak || factor_find_peak(n, factor, t);
            }
        }
        int culprit = ABSENT;
        for (int pool = 0; culprit == ABSENT && pool < POOLS; pool++) {
            if (POOL(pool).slot != ABSENT && (ranges != RANGES_KEPT || GET(UNIT, pool) == STALE)) {
                culprit = pool_renew(n, pool, t);
            }
        }
        again = RANGED && ranges != RANGES_TIGHT && (culprit != ABSENT || !is_bounded);
        if (!again && culprit != ABSENT) {
            population_fail(n, culprit);
        }
    }
    n->has_stale_pool = false;
}

// Brings a person's weights up to date after a change among their neighbours or their edges.
static inline void person_touch(Population *n, uint person, real t) {
    const int cohort = people_cohorts(n)[person];
    for (int pool = COHORT(cohort).first_pool; pool < COHORT(cohort).end_pool; pool++) {
        if (POOL(pool).slot != ABSENT) {
            const uint before = people_weights(n, POOL(pool).slot)[person];
            if (POOL(pool).varies || (before == 0 && POOL(pool).layer != ABSENT)) {
                pool_weigh(n, pool, person, before, t);
            }
        }
    }
}

// Moves a followed layer on to its next moment.
static inline void layer_change(Population *n, int layer, real t) {
    const uint moment = (AS_WHOLE(GET(MOMENT, layer)) + 1) % LAYER(layer).moments;
    PUT(MOMENT, layer, FROM_WHOLE(moment));
    PUT(CYCLE, layer, GET(CYCLE, layer) + (moment == 0));
    __global const uint *first = n->words + LAYER(layer).first_touched + moment;
    for (uint i = first[0]; i < first[1]; i++) {
        person_touch(n, n->words[LAYER(layer).touched + i], t);
    }
    n->work += (first[1] - first[0]) / 4;
}
