// The solver for models with many counts, with one replica to a work-item: the rejection method of
// Thanh, Priami and Zunino (2014), for the rates that couple strata.
//
// A *group* is the channels that take from one count at a rate in proportion to it. Its rate is
// that count times a hazard, which a cell keeps. So a passage between stages changes two counts and
// their two weights, and nothing else. Any other channel is in a group whose count is always 1.
//
// A hazard that reads loose counts (src/plan/ssa/ceilings.c) holds a bound over their intervals. A
// firing is proposed at that bound, and accepted in proportion to the true rate. An end of an
// interval moves out as soon as its count passes it. Ends move in only when the rejections have
// cost about as much as moving them all will. So the bounds always hold, and the law is exact.

// The hot loop makes this many blocks of random bits at once, and returns when it has used them.
#define BLOCKS_IN_A_ROUND 16
// After this many rejections the intervals are tightened.
#define MOST_WASTED (32 + GROUPS)

#define ROW(type, place) (*(__global const type *)(r->tables + (place)))

// Where an end is put: a few standard deviations of a Poisson count away, and a share of the count.
// An interval holds 0 only if the count is 0, so that it can be a divisor.
static inline INLINED real limit_for(Replica *r, real count, int direction) {
    const real width = 1 - M(CELL_NARROWING);
    const real margin = real_floor(width * fma(count, REAL(0.0625), 2 * sqrt(count)));
    return direction > 0 ? count + margin : ep_greater(count - margin, ep_lesser(count, 1));
}

// Moves the end if its count has passed it, and returns whether it has.
static inline INLINED bool limit_follow(Replica *r, const Limit *limit) {
    const real count = M(limit->count), end = M(limit->end);
    const bool passed = limit->direction > 0 ? count > end : count < end;
    if (passed) {
        M(limit->end) = limit_for(r, count, limit->direction);
    }
    return passed;
}

static inline bool limits_follow(Replica *r) {
    bool moved = false;
    for (int i = 0; i < LIMITS; i++) {
        const Limit limit = (&ROW(Limit, FIRST_LIMIT))[i];
        moved |= limit_follow(r, &limit);
    }
    return moved;
}

static inline void limits_tighten(Replica *r) {
    for (int i = 0; i < LIMITS; i++) {
        const Limit limit = (&ROW(Limit, FIRST_LIMIT))[i];
        const real near = limit_for(r, M(limit.count), limit.direction), end = M(limit.end);
        M(limit.end) = limit.direction > 0 ? ep_lesser(near, end) : ep_greater(near, end);
    }
}

// Where a rate is steep in a count, most proposals are wasted, and intervals are made narrower.
// Each end that is passed widens them again a little.
static inline void solver_tighten(Replica *r) {
    const uint draws = (uint)real_to_bits(M(CELL_DRAWS));
    const uint since = (draws - (uint)real_to_bits(M(CELL_TIGHTENED))) % COUNTER_PERIOD;
    if (since < MOST_WASTED + MOST_WASTED / 4) {
        M(CELL_NARROWING) = (1 + M(CELL_NARROWING)) * REAL(0.5);
    }
    M(CELL_TIGHTENED) = M(CELL_DRAWS);
    ADD_TO_COUNTER(IDLE, (ulong)M(CELL_WASTED));
    M(CELL_WASTED) = 0;
    limits_tighten(r);
}

// A copy of the replica keeps the caller's in registers.
static OUTLINED void solver_rebuild(Replica replica) {
    Replica *r = &replica;
    if (LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED) {
        solver_tighten(r);
    }
    M(CELL_ONE) = 1;
    for (bool is_exact = LIMITS == 0;; is_exact = true) {
        do {
            model_rates(r, M(CELL_CLOCK));
        } while (limits_follow(r));
        if (weights_build(r) || is_exact) {
            return;
        }
        // A rate may have no bound over the intervals, and yet be finite.
        M(CELL_NARROWING) = 1;
        limits_tighten(r);
    }
}

static inline INLINED void solver_update(Replica *r) {
    solver_rebuild(*r);
}

// Works out a slice of model_rates, and weighs the groups that are listed.
static inline INLINED void solver_refresh(Replica *r, Weights *weights, real t, int2 stale,
                                          int groups) {
    model_rates_slice(r, t, stale.x, stale.y);
#pragma unroll 1
    for (int group; (group = r->tables[groups]) >= 0; groups++) {
        weights_set(r, weights, group, group_count(r, group));
    }
}

static inline INLINED void solver_follow(Replica *r, Weights *weights, real t, Effects effects) {
#pragma unroll 1
    for (bool is_stale = true; is_stale;) {
        solver_refresh(r, weights, t, effects.stale, effects.groups);
        is_stale = false;
#pragma unroll 1
        while (LIMITS > 0 && !is_stale && r->tables[effects.limits] >= 0) {
            const Limit limit = ROW(Limit, r->tables[effects.limits++]);
            is_stale = limit_follow(r, &limit);
            effects.stale = limit.stale;
            effects.groups = limit.groups;
        }
        if (is_stale) {
            M(CELL_NARROWING) = ep_greater(M(CELL_NARROWING) - REAL(0.25) / MOST_WASTED, 0);
        }
    }
}

// Brings all up to date that reads a count, which something other than a transition has changed.
// solver_finish follows the last of these.
static inline void solver_touch(Replica *r, int cell) {
#ifdef TOUCHES
    Weights weights = weights_of(r);
    solver_follow(r, &weights, M(CELL_CLOCK), ROW(Effects, r->tables[TOUCHES + cell]));
    weights_put_away(&weights);
    M(CELL_LOWEST) = weights_are_broken(&weights) ? -1 : M(CELL_LOWEST);
#endif
}

static inline INLINED void solver_finish(Replica *r) {
    const Weights weights = weights_of(r);
    const bool is_sound = M(CELL_TOTAL) < TOTAL_LIMIT && M(CELL_LOWEST) >= 0;
    M(CELL_TOTAL) = (real)(long)weights.total * M(CELL_UNIT);
    if (!is_sound || (weights.total != 0 && weights_are_off_scale(&weights))) {
        solver_update(r);
    }
}

// The exit in which `*rest` falls, as a rate, which becomes what is left of it there; or -1.
static inline INLINED int choose_rival(Replica *r, int rivals, real count, real *rest) {
    int chosen = -1;
    real sum = 0, before = 0;
#pragma unroll 1
    for (__global const Rival *rival = &ROW(Rival, rivals); rival->exit >= 0; rival++) {
        const bool reached = *rest >= sum;
        chosen = reached ? rival->exit : chosen;
        before = reached ? sum : before;
        sum = fma(count, M(rival->hazard), sum);
    }
    chosen = *rest < sum ? chosen : -1;
    *rest -= before;
    return chosen;
}

// A rejection counts against the intervals or against the window of time, whichever bound it owes.
static inline INLINED bool accept(Replica *r, real t, int2 exact, real rest) {
    M(CELL_AT_COUNTS) = REAL_INFINITY;
    M(CELL_EXACT) = REAL_INFINITY;
    model_exact_slice(r, t, exact.x, exact.y);
    const real at_counts = M(CELL_AT_COUNTS), rate = M(CELL_EXACT);
    if (!(at_counts >= 0 && rate >= 0)) {
        return replica_fail(r, FAULT_RATE);
    }
    if (!(rest < at_counts)) {
        M(CELL_WASTED) += 1;
        return false;
    }
    if (THINNED && !(rest < rate)) {
        M(CELL_REJECTED) += 1;
        return false;
    }
    return true;
}

// Returns whether a count has overflowed.
static inline INLINED bool change_two(Replica *r, Weights *weights, Exit exit) {
    const real first = M(exit.first.cell), second = M(exit.second.cell);
    const real one = (real)exit.first.amount, two = (real)exit.second.amount;
    M(exit.first.cell) = first + one;
    M(exit.second.cell) = second + two;
    weights_set(r, weights, exit.first.group, first + one);
    weights_set(r, weights, exit.second.group, second + two);
    if (CAN_OVERFLOW && ((first > COUNT_LIMIT - one) | (second > COUNT_LIMIT - two))) {
        return !replica_fail(r, FAULT_OVERFLOW);
    }
    return false;
}

// Makes the proposal in which `draw` falls. Returns whether it did more than change two counts.
static inline INLINED bool solver_fire(Replica *r, Weights *weights, real t, real unit, real draw) {
    const ulong whole = (ulong)(long)draw;
    ulong left = whole;
    const int group = weights_choose(weights, &left);
    Exit exit = (&ROW(Exit, 0))[group];
    // The last unit of a weight is partly rounding.
    if (((exit.rivals | exit.effects) == 0) & (left + 1 != weights->sums[group])) {
        return change_two(r, weights, exit);
    }
    const real count = group_count(r, group);
    real rest = ((real)(long)left + (draw - (real)(long)whole)) * unit;
    int chosen = rest < count * M(CELL_HAZARDS + group) ? group : -1;
    if (HAS_RIVALS && exit.rivals != 0) {
        chosen = choose_rival(r, exit.rivals, count, &rest);
        exit = (&ROW(Exit, 0))[max(chosen, 0)];
    }
    if (chosen < 0) {
        M(CELL_WASTED) += 1;
        return true;
    }
    const Effects effects = ROW(Effects, exit.effects ? exit.effects : NO_EFFECTS);
    if (HAS_BOUNDS && effects.exact.x != effects.exact.y && !accept(r, t, effects.exact, rest)) {
        return true;
    }
    change_two(r, weights, exit);
#pragma unroll 1
    for (__global const CountChange *more = &ROW(CountChange, effects.changes); more->cell >= 0;
         more++) {
        const real before = M(more->cell);
        count_change(r, more->cell, before, more->amount);
        if (more->group != GROUPS) {
            weights_set(r, weights, more->group, before + (real)more->amount);
        }
    }
    solver_follow(r, weights, t, effects);
#ifdef CELL_BEHIND
    smooth_catch_up(r, t);
#endif
    return true;
}

// Returns whether the replica needs the slow path. Its draws are used as in ssa/hot_loop.cl.
static inline INLINED uint ssa_hot_loop(Lanes lanes, Replica *r, const vword *replicas, int packs) {
    if (lanes_alerted(&lanes) || !(M(CELL_TOTAL) < TOTAL_LIMIT) || M(CELL_LOWEST) < 0) {
        return 1;
    }
    Weights weights = weights_of(r);
    const real limit = M(CELL_LIMIT), unit = M(CELL_UNIT);
    const word period = real_to_bits(M(CELL_DRAWS_HIGH));
    real clock = M(CELL_CLOCK), clock_rest = M(CELL_CLOCK_REST), next = REAL_INFINITY;
    const uint first = lanes_draws(&lanes) >> 1;
    // Compilers make this loop a vector's work.
    real waits[2 * BLOCKS_IN_A_ROUND], choices[2 * BLOCKS_IN_A_ROUND];
    for (uint i = 0; i < BLOCKS_IN_A_ROUND; i++) {
        const RandomBlock block = ep_philox(r->seed, r->id, first + i, period, PURPOSE_TRANSITIONS);
        ep_waits(block, waits + 2 * i);
        choices[2 * i] = ep_choice(block.w[0], block.w[1]);
        choices[2 * i + 1] = ep_choice(block.w[2], block.w[3]);
    }
    const uint end = min(2U * BLOCKS_IN_A_ROUND, COUNTER_PERIOD - 2 * first);
    uint used = lanes_draws(&lanes) & 1;
    bool pauses = weights.total == 0, is_stale = false;
#pragma unroll 1
    while (used < end && !pauses && !is_stale) {
        const real total = (real)(long)weights.total;
#if SINGLE
        const real wait = waits[used] / (total * unit) + clock_rest;
        next = clock + wait;
#else
        next = fma(waits[used], ep_mean_wait(total * unit), clock);
#endif
        if (!(next <= limit)) {
            pauses = true;
            break;
        }
#if SINGLE
        clock_rest = wait - (next - clock);
#endif
        clock = next;
        if (solver_fire(r, &weights, clock, unit, choices[used++] * total)) {
            pauses = lanes_alerted(&lanes);
            is_stale = LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED;
        }
        is_stale |= weights_are_off_scale(&weights);
    }
    const uint draws = 2 * first + used;
    M(CELL_CLOCK) = clock;
    M(CELL_CLOCK_REST) = clock_rest;
    M(CELL_NEXT) = next;
    M(CELL_DRAWS) = real_from_bits((word)draws);
    M(CELL_TOTAL) = (real)(long)weights.total * unit;
    weights_put_away(&weights);
    if (is_stale && (weights.total != 0 || weights_are_broken(&weights))) {
        solver_update(r);
    }
    return pauses || draws == COUNTER_PERIOD;
}
