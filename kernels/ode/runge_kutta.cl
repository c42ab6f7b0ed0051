// One step of Dormand and Prince's Runge-Kutta pair of orders 5 and 4, and the path within it, to
// order 4 (Hairer, Norsett and Wanner, Solving Ordinary Differential Equations I, II.5 and II.6).
//
// The components are the counts, the counters, and last the flow: the integral of all the rates.
// Steps are chosen for the counts and the flow, so that asking for a counter changes no path. The
// counts end with the continuous states, which may be negative.

#define FLOW (COMPONENTS - 1)
#define IS_SIGNED(i) ((i) >= HEADCOUNTS && (i) < COUNTS)
#define STATE(i) M(r->tables[i])
#define ORIGIN(i) M(CELL_ORIGINS + (i))
#define CARRY(i) M(CELL_CARRIES + (i)) // what rounding has left out of it, in single precision
// model_slopes writes the last stage's.
#define SLOPE(stage, i) M(CELL_SLOPES + (stage)*COMPONENTS + (i))

// Not every device has the numbers below REAL_MIN, and the others are slow with them.
#define VANISHED BY_PRECISION(1e-150, 1e-20f)

// A member of a team always has the same components, so these loops need no barrier between them.
#define EACH(i, count) for (int i = TEAM_MEMBER; i < (count); i += TEAM_SIZE)

// The greatest of the members' values, none of which is NaN.
static inline real team_greatest(Replica *r, real value) {
#if TEAMED
    team_sync();
    M(CELL_TEAM_VALUES + TEAM_MEMBER) = value;
    team_sync();
    for (int member = 0; member < TEAM_SIZE; member++) {
        value = ep_greater(M(CELL_TEAM_VALUES + member), value);
    }
#endif
    return value;
}

// A search in time can be held up without end, by rounding noise or by bounds that are too wide. So
// its moves are counted: much for one that fails its test but can be no shorter, and a little for a
// sound one that is shorter than this share of the time. Longer ones take some off the count. While
// the count is high, no move is so short.
#define SHORT_MOVE BY_PRECISION(1e-6, 1e-4f)
#define MOST_STALLS 1000

static inline real count_stalls(real stalls, bool sound, bool is_short) {
    return ep_greater(stalls + (!sound ? 16 : is_short ? REAL(0.0625) : -64), 0);
}

// How much of each of the first `stages` slopes to add to the origin.
typedef struct {
    real weights[STAGES];
    int stages;
} Blend;

static inline INLINED Blend blend_scaled(CONSTANT real *weights, int stages, real span) {
    Blend blend = {.stages = stages};
    UNROLLED
    for (int stage = 0; stage < STAGES; stage++) {
        blend.weights[stage] = weights[stage] * span;
    }
    return blend;
}

// The path at the time `t`.
static inline INLINED Blend blend_at(Step step, real t) {
    const real x = (t - step.start) / step.span;
    Blend blend = {.stages = STAGES};
    UNROLLED
    for (int stage = 0; stage < STAGES; stage++) {
        const real b = stage_weights[STAGES - 1][stage];
        const real first = stage == 0, last = stage == STAGES - 1;
        const real bend = 2 * b - first - last + (1 - x) * path_weights[stage];
        blend.weights[stage] = x * (b + (1 - x) * (first - b + x * bend)) * step.span;
    }
    return blend;
}

// The slope of that path.
static inline INLINED Blend blend_slope_at(Step step, real t) {
    const real x = (t - step.start) / step.span;
    Blend blend = {.stages = STAGES};
    UNROLLED
    for (int stage = 0; stage < STAGES; stage++) {
        const real b = stage_weights[STAGES - 1][stage];
        const real first = stage == 0, last = stage == STAGES - 1;
        blend.weights[stage] = b +
                               (1 - 2 * x) * (first - b + 2 * x * (1 - x) * path_weights[stage]) +
                               x * (2 - 3 * x) * (2 * b - first - last);
    }
    return blend;
}

static inline INLINED real blend_change(Replica *r, const Blend *blend, int i) {
    real change = 0;
    UNROLLED
    for (int stage = 0; stage < STAGES; stage++) {
        change =
            stage < blend->stages ? fma(blend->weights[stage], SLOPE(stage, i), change) : change;
    }
    return change;
}

// Rates never read a negative count. A step that would end at one is too long.
static inline INLINED real blend_value(Replica *r, const Blend *blend, int i) {
    const real value = ORIGIN(i) + blend_change(r, blend, i);
    return (IS_SIGNED(i) ? fabs(value) < NEGLIGIBLE_STATE : value < VANISHED) ? 0 : value;
}

static inline INLINED void blend_apply(Replica *r, const Blend *blend) {
    EACH(i, FLOW) {
        STATE(i) = blend_value(r, blend, i);
    }
}

static inline void step_interpolate(Replica *r, Step step, real t) {
    const Blend blend = blend_at(step, t);
    blend_apply(r, &blend);
}

static inline real step_stage_time(Step step, int stage) {
    return step.start + stage_times[stage] * step.span;
}

// Finds the weights of the thresholds that the step slides along: see src/plan/ode/sliding.c. One
// correction is enough unless they affect each other, and then full ones can overshoot.
static inline void step_slide(Replica *r, Step step, real t) {
    enum { FULL_CORRECTIONS = 4, MOST_CORRECTIONS = 64 };
    for (int i = 0; i < MOST_CORRECTIONS; i++) {
        FOR_TEAM(M(CELL_SPAN) = step.span; M(CELL_DAMPING) = i < FULL_CORRECTIONS ? 1 : REAL(0.5));
        model_slide(r, t);
        if (M(CELL_CORRECTION) <= 8 * REAL_EPSILON) {
            break;
        }
    }
}

// Returns STAGES, or the stage at which a rate is not finite, and then leaves its state.
static inline int step_find_slopes(Replica *r, Step step) {
    for (int stage = 0; stage < STAGES; stage++) {
        const Blend blend = blend_scaled(stage_weights[stage], stage, step.span);
        blend_apply(r, &blend);
        if (THRESHOLDS > 0 && M(CELL_SLIDES) != 0) {
            step_slide(r, step, step_stage_time(step, stage));
        }
        model_slopes(r, step_stage_time(step, stage));
        if (!(fabs(SLOPE(STAGES - 1, FLOW)) < REAL_INFINITY)) {
            return stage;
        }
        EACH(i, stage < STAGES - 1 ? COMPONENTS : 0) {
            SLOPE(stage, i) = SLOPE(STAGES - 1, i);
        }
    }
    return STAGES;
}

// The most that a component would fall in a step at any of its stages' slopes.
static inline real step_fall(Replica *r, Step step, int i) {
    real steepest = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        steepest = ep_greater(-SLOPE(stage, i), steepest);
    }
    return steepest * step.span;
}

// The worst error of a step, over what is allowed. To each count's size it adds `least`.
static inline real step_excess(Replica *r, Step step, real least) {
    const Blend result = blend_scaled(stage_weights[STAGES - 1], STAGES, step.span);
    const Blend doubt = blend_scaled(error_weights, STAGES, step.span);
    real excess = 0;
    EACH(i, COMPONENTS) {
        const real value = ORIGIN(i) + blend_change(r, &result, i);
        const real error = ep_max(fabs(blend_change(r, &doubt, i)), IS_SIGNED(i) ? 0 : -value);
        const real size = least + (IS_SIGNED(i) ? ep_greater(fabs(ORIGIN(i)), fabs(value))
                                                : ep_greater(ORIGIN(i), value));
        excess = i < COUNTS || i == FLOW ? ep_max(excess, error / (TOLERANCE * size)) : excess;
    }
    return team_greatest(r, excess == excess ? excess : REAL_INFINITY);
}

// By how much to scale the step. The power is -3/16, near the ideal -1/5, because square roots are
// the same on every device.
static inline real step_factor(real excess) {
    const real root = sqrt(sqrt(sqrt(ep_greater(excess, REAL(1e-12)))));
    return ep_greater(REAL(0.85) / (root * sqrt(root)), REAL(0.2));
}
