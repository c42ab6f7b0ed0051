// The solver for models with many counts, with one replica to a work-item: the rejection method of
// Thanh, Priami and Zunino (2014), for the rates that couple strata.
//
// A *group* is the channels that take from one count at a rate in proportion to it. Its rate is
// that count times a hazard, which a cell keeps. So a passage between stages changes two counts,
// and mostly nothing else. Any other channel is in a group whose count is always 1. tokens.cl
// proposes the groups.
//
// A hazard that reads loose counts (src/plan/ssa/ceilings.c) holds a bound over their intervals. A
// firing is proposed at that bound, and accepted in proportion to the true rate. An end of an
// interval moves out as soon as its count passes it. Ends move in only when the rejections have
// cost about as much as moving them all will. So the bounds always hold, and the law is exact.

// After this many rejections the intervals are tightened.
#define MOST_WASTED (32 + GROUPS)

#define ROW(type, place) (*(__global const type *)(r->tables + (place)))

// Where an end is put: a few standard deviations of a Poisson count away, and a share of the count.
// An interval holds 0 only if the count is 0, so that it can be a divisor.
static inline INLINED real limit_for(Replica *r, real count, int direction) {
    const real width = 1 - M(CELL_NARROWING);
    const real margin = real_floor(width * fma(count, REAL(0.0625), REAL(1.5) * sqrt(count)));
    return direction > 0 ? count + margin : ep_greater(count - margin, ep_lesser(count, 1));
}

static inline INLINED bool limit_is_passed(Replica *r, const Limit *limit) {
    const real count = M(limit->count), end = M(limit->end);
    return limit->direction > 0 ? count > end : count < end;
}

// Whether its count is 0 and it is not, or the other way round.
static inline INLINED bool limit_differs_in_zero(Replica *r, const Limit *limit) {
    return (M(limit->count) == 0) != (M(limit->end) == 0);
}

// Moves the end if its count has passed it, and returns whether it has. One that `closes` moves
// only inwards, to 0 or away from it.
static inline INLINED bool limit_follow(Replica *r, const Limit *limit, bool closes) {
    const bool is_passed = limit_is_passed(r, limit);
    const bool moves = closes ? !is_passed && limit_differs_in_zero(r, limit) : is_passed;
    if (moves) {
        M(limit->end) = limit_for(r, M(limit->count), limit->direction);
    }
    return moves;
}

static inline bool limits_follow(Replica *r) {
    bool moved = false;
    for (int i = 0; i < LIMITS; i++) {
        const Limit limit = (&ROW(Limit, FIRST_LIMIT))[i];
        moved |= limit_follow(r, &limit, false);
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
    M(CELL_WASTED) = 0;
    limits_tighten(r);
}

// Covers all the groups, and works their hazards out first unless they are `current`. A copy of the
// replica keeps the caller's in registers.
static OUTLINED void solver_rebuild(Replica replica, bool current) {
    Replica *r = &replica;
    if (LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED) {
        solver_tighten(r);
        current = false;
    }
    for (int attempt = 0;; attempt++) {
        for (; !current; current = !limits_follow(r)) {
            work_do(r, TASK_RATES, M(CELL_CLOCK), ALL_RATES);
        }
        if (tokens_cover_all(r) || LIMITS == 0 || attempt == 2) {
            return;
        }
        // A rate may have no bound over the intervals, and yet be finite.
        M(CELL_NARROWING) = attempt == 0 ? M(CELL_NARROWING) : 1;
        limits_tighten(r);
        current = false;
    }
}

static inline INLINED void solver_update(Replica *r) {
    solver_rebuild(*r, false);
}

// The first item of a list, which becomes the rest.
static inline INLINED int list_take(Replica *r, int *list) {
    const int item = r->tables[*list];
    *list = r->tables[*list + 1] < 0 ? 0 : *list + 1;
    return item;
}

// A quotient such as I / N has no bound if N's interval holds 0 and I's holds more. So when a
// divisor reaches 0 or leaves it, every end closes in on 0, or leaves it, before any other moves.
// If the effects are `simple`, only their slice is worked out.
static inline INLINED void solver_follow(Replica *r, Tokens *tokens, real t, Effects effects,
                                         bool is_simple) {
    int unclosed = -1;
#pragma unroll 1
    for (bool is_stale = true; is_stale;) {
        work_do(r, TASK_RATES, t, effects.stale);
        if (is_simple) {
            return;
        }
        tokens->needs_review = true;
#pragma unroll 1
        while (effects.groups != 0) {
            const int group = list_take(r, &effects.groups);
            tokens_cover(r, tokens, group, group_count(r, group));
        }
        is_stale = false;
#pragma unroll 1
        while (LIMITS > 0 && !is_stale && effects.limits < effects.limits_end) {
            const bool closes = HAS_LOOSE_DIVISORS && unclosed > 0;
            const Limit limit =
                ROW(Limit,
                    closes ? FIRST_LIMIT + LIMIT_LENGTH * (LIMITS - unclosed--) : effects.limits);
            if (HAS_LOOSE_DIVISORS && unclosed < 0 && limit.direction == END_OF_DIVISOR &&
                limit_differs_in_zero(r, &limit)) {
                unclosed = LIMITS;
                continue;
            }
            effects.limits += closes ? 0 : LIMIT_LENGTH;
            is_stale = limit_follow(r, &limit, closes);
            if (is_stale) {
                effects.stale = ROW(Effects, limit.effects).stale;
                effects.groups = ROW(Effects, limit.effects).groups;
            }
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
    Tokens tokens = tokens_of(r);
    solver_follow(r, &tokens, M(CELL_CLOCK), ROW(Effects, r->tables[TOUCHES + cell]), false);
    tokens_put_away(r, &tokens);
#endif
}

static inline INLINED void solver_finish(Replica *r) {
    const Tokens tokens = tokens_of(r);
    if (tokens_need_a_deal(&tokens)) {
        solver_rebuild(*r, true);
    }
}

// The exit in which `*rest` falls, as a rate, which becomes what is left of it there. What rounding
// leaves beyond them all goes to the last that can fire.
static inline INLINED __global const Exit *choose_exit(Replica *r, int group, Rivals rivals,
                                                       real count, real *rest) {
    int chosen = group;
    if (HAS_RIVALS && rivals.count > 1) {
        real sum = count * M(rivals.hazards), before = 0;
#pragma unroll 1
        for (int i = 1; i < rivals.count; i++) {
            const real hazard = M(rivals.hazards + i);
            // With only one comparison to choose by, a CPU's compiler makes no branch.
            const real start = hazard > 0 ? sum : REAL_INFINITY;
            chosen = *rest >= start ? rivals.second + i - 1 : chosen;
            before = ep_greater(before, *rest >= start ? start : 0);
            sum = fma(count, hazard, sum);
        }
        *rest -= before;
    }
    return &ROW(Exit, 0) + (uint)chosen;
}

#if HAS_SIGNED_BOUNDS
static OUTLINED bool signs_make_sense(Replica replica, real t) {
    Replica *r = &replica;
    M(CELL_AT_COUNTS) = 0;
    for (int i = 0; i < EXITS && M(CELL_AT_COUNTS) >= 0; i++) {
        work_do(r, TASK_EXACT, t, (&ROW(Exit, 0))[i].exact);
    }
    return M(CELL_AT_COUNTS) >= 0;
}

// A rate that is only just negative has so low a bound that it may never be proposed. So all the
// true rates are looked at before every eighth output, and before the last.
static inline INLINED bool solver_check_signs(Replica *r, const Job *job) {
    const uint output = (uint)M(CELL_OUTPUT);
    if ((output % 8 != 0 && output + 1 < job->outputs) ||
        signs_make_sense(*r, job->times[output])) {
        return true;
    }
    M(CELL_CLOCK) = job->times[output];
    return replica_fail(r, FAULT_RATE);
}
#endif

// One member's part of a LinearSum of a true hazard: see src/plan/ssa/linear.c.
static inline INLINED real linear_part(Replica *r, int place, uint member, uint members) {
    const LinearSum sum = ROW(LinearSum, place);
    CONSTANT_SPACE real *weights = &K(sum.weights);
    CELL_SPACE const real *terms = &M(sum.first);
    const uint last = (uint)((sum.count - 1) * sum.step);
    const real factor = M(sum.factor);
    real parts[4] = {0};
#pragma unroll 1
    for (uint i = 4 * member; i < (uint)sum.count; i += 4 * members) {
        UNROLLED
        for (uint k = 0; k < 4; k++) {
            parts[k] = fma((weights + i)[k], terms[min((i + k) * (uint)sum.step, last)], parts[k]);
        }
    }
    return factor * ((parts[0] + parts[1]) + (parts[2] + parts[3]));
}

typedef enum { VERDICT_REJECTED, VERDICT_ACCEPTED, VERDICT_UNSURE } Verdict;

// `rate` is the true one, but for rounding. Unless that is VERDICT_UNSURE, the formula would agree.
static inline INLINED Verdict linear_verdict(real rate, real rest, real bound) {
    const real slack = bound * REAL(0x1p-10);
    const bool is_sound = ((rate > slack) & (rate < bound + slack)) | (rate == 0);
    return is_sound & (fabs(rate - rest) > slack)
               ? (rest < rate ? VERDICT_ACCEPTED : VERDICT_REJECTED)
               : VERDICT_UNSURE;
}

// Counts a rejection against the intervals, and returns whether they are to be tightened.
static inline INLINED bool count_as_wasted(Replica *r) {
    return ++M(CELL_WASTED) >= MOST_WASTED;
}

// A rejection counts against the intervals or against the window of time, whichever bound it owes.
// The slow path counts the second kind among the idle draws.
static inline INLINED bool accept(Replica *r, Tokens *tokens, real t, __global const Exit *exit,
                                  real count, real bound, real rest, uint *idle) {
    real at_counts = REAL_NAN, rate = REAL_INFINITY;
    if (exit->sums != exit->sums_end && !SPECULATES) {
        real hazard = 0;
#pragma unroll 1
        for (int place = exit->sums; place < exit->sums_end; place += SUM_LENGTH) {
            hazard += linear_part(r, place, 0, 1);
        }
        at_counts = count * hazard;
    }
    if (linear_verdict(at_counts, rest, bound) == VERDICT_UNSURE) {
        M(CELL_AT_COUNTS) = REAL_INFINITY;
        M(CELL_EXACT) = REAL_INFINITY;
        work_do(r, TASK_EXACT, t, exit->exact);
        at_counts = M(CELL_AT_COUNTS);
        rate = M(CELL_EXACT);
        if (!(at_counts >= 0 && rate >= 0)) {
            tokens->needs_review = true;
            return replica_fail(r, FAULT_RATE);
        }
    }
    if (!(rest < at_counts)) {
        tokens->needs_review |= count_as_wasted(r);
        ++*idle;
        return false;
    }
    if (THINNED && !(rest < rate)) {
        M(CELL_REJECTED) += 1;
        tokens->needs_review = true;
        return false;
    }
    return true;
}

// Finds what the counts that an exit changes become, and returns whether one may overflow.
static inline INLINED bool exit_read(Replica *r, const Exit *exit, real *counts) {
    bool is_large = false;
    UNROLLED
    for (int i = 0; i < EXIT_CHANGES; i++) {
        counts[i] = M(exit->changes[i].cell) + (real)exit->changes[i].amount;
        is_large |= CAN_OVERFLOW && counts[i] >= COUNT_LIMIT;
    }
    return is_large;
}

static inline INLINED void exit_write(Replica *r, const Exit *exit, const real *counts) {
    UNROLLED
    for (int i = 0; i < EXIT_CHANGES; i++) {
        M(exit->changes[i].cell) = counts[i];
    }
}

// A count that is no group's is covered in the empty group.
static inline INLINED int exit_gainer(const Exit *exit) {
    return min(exit->changes[0].cell, COUNTED);
}

static inline INLINED bool guard_is_tripped(Replica *r, Guard guard) {
    return M(guard.greater) + (real)guard.rise > M(guard.lesser);
}

// Fires one of a group's exits, unless its true rate rejects it. `rest` is less than the group's
// rate.
static inline INLINED void fire_in_full(Replica *r, Tokens *tokens, real t, int group, real count,
                                        real rate, real rest, uint *idle) {
    __global const Exit *row = choose_exit(r, group, (&ROW(Rivals, RIVALS))[group], count, &rest);
    if (HAS_BOUNDS && row->exact.begin != row->exact.end &&
        !accept(r, tokens, t, row, count, rate, rest, idle)) {
        return;
    }
    const Exit exit = *row;
    real counts[EXIT_CHANGES];
    const bool is_simple = !exit_read(r, &exit, counts) & !guard_is_tripped(r, exit.guard);
    if (is_simple) {
        exit_write(r, &exit, counts);
    } else {
#pragma unroll 1
        for (int i = 0; i < EXIT_CHANGES; i++) {
            count_change(r, row->changes[i].cell, M(row->changes[i].cell), row->changes[i].amount);
        }
#pragma unroll 1
        for (int place = exit.effects.changes; place != 0;) {
            const CountChange more = ROW(CountChange, place);
            place = r->tables[place + 2] < 0 ? 0 : place + 2;
            count_change(r, more.cell, M(more.cell), more.amount);
        }
    }
    solver_follow(r, tokens, t, exit.effects, is_simple);
    // Only now is the hazard of the group that gains current.
    tokens_cover(r, tokens, exit_gainer(&exit), counts[0]);
#ifdef CELL_BEHIND
    smooth_catch_up(r, t);
    tokens->needs_review = true;
#endif
}

// Most proposals are rejected, or move one individual to the group's target, and change no token.
// Which of the two it is cannot be foreseen, so this does either without a branch. It returns
// false, with nothing done, if there is more to do.
static inline INLINED bool pass_quickly(Replica *r, int group, real count, Target target,
                                        bool fires) {
    const real moved = fires ? 1 : 0, after = M(target.cell) + moved;
    if (!group_is_held(r, target.group, after) || (CAN_OVERFLOW && after >= COUNT_LIMIT)) {
        return false;
    }
    M(GROUPS == COUNTED + 1 || group < COUNTED ? group : CELL_CHOICE) = count - moved;
    M(target.cell) = after;
    return true;
}

// Makes the proposal of draw `i`.
static inline INLINED void propose(Replica *r, Tokens *tokens, real t,
                                   DRAW_SPACE const Draws *draws, uint i, uint *idle) {
    int place = draws->places[i], group = *token_at(r, place);
    const Target target = (&ROW(Target, TARGETS))[group];
    real count = group_count(r, group), rate = count * HAZARD(group);
    real rest = draws->shares[i] * HELD(group);
    const bool is_far = is_far_beyond(tokens, rest, rate);
    if (!is_far) {
        const bool fires = rest < rate;
        if (pass_quickly(r, group, count, target, fires)) {
            *idle += !fires;
            return;
        }
    } else if (draws->shares[i] == REAL_INFINITY) {
        rest = draws->choices[i] * tokens_total(tokens);
        place = -1;
        group = overflow_choose(r, &rest);
        rest += HELD(group);
        count = group_count(r, group);
        rate = count * HAZARD(group);
    }
    if (rest < rate) {
        fire_in_full(r, tokens, t, group, count, rate, rest, idle);
        return;
    }
    ++*idle;
    if (is_far) {
        tokens_trim(r, tokens, group, place, count == 0 ? 0 : rate);
    }
}

// Returns whether the replica needs the slow path. Its draws are used as in ssa/hot_loop.cl.
static inline INLINED uint ssa_hot_loop(Lanes lanes, Replica *r, const vword *replicas, int packs) {
    if (lanes_alerted(&lanes) || !(M(CELL_TOTAL) < TOTAL_LIMIT) || M(CELL_LOWEST) < 0) {
        return 1;
    }
#if ASSISTED
    __local Draws *draws = &r->orders->draws;
#else
    Draws room, *draws = &room;
#endif
    const uint first = lanes_draws(&lanes) >> 1, begin = lanes_draws(&lanes) & 1;
    bool is_placed = draws_fill(r, draws, first);
    Tokens tokens = tokens_of(r);
    const real limit = M(CELL_LIMIT);
#if SINGLE
    Clock clock = {M(CELL_CLOCK), M(CELL_CLOCK_REST)}, next = clock;
#else
    Clock clock = {M(CELL_CLOCK)}, next = clock;
#endif
    const uint last = min((uint)DRAWS_IN_A_ROUND, COUNTER_PERIOD - 2 * first);
    uint used = begin, idle = 0;
    bool pauses = false, is_stale = false;
#pragma unroll 1
    while (used < last && !pauses && !is_stale) {
        if (!is_placed) {
            draws_place_all(r, draws, &tokens);
        }
        const Tokens before = tokens;
        const real total = tokens_total(&tokens), mean_wait = SINGLE ? 0 : ep_mean_wait(total);
        const uint end = min(last, used + (uint)max(COST_OF_A_DEAL - tokens.spent, 0));
        uint rejected = 0;
#pragma unroll 1
        for (tokens.needs_review = false; (used < end) & !tokens.needs_review; used++) {
#if SPECULATES
            __local Speculation *shared = &r->orders->speculation;
            shared->tokens = tokens;
            shared->clocks[used] = clock;
            shared->used = used;
            shared->end = end;
            shared->rejected = rejected;
            assistants_order(r, TASK_SPECULATE, 0, 0, 0);
            tokens = shared->tokens;
            next = clock = shared->clocks[shared->used];
            used = shared->used;
            rejected = shared->rejected;
            if ((used == end) | tokens.needs_review) {
                break;
            }
#endif
            next = clock_after(clock, draws->waits[used], total, mean_wait);
            if (!(next.time <= limit)) {
                break;
            }
            clock = next;
            propose(r, &tokens, next.time, draws, used, &rejected);
        }
        idle += rejected;
        tokens.spent += (int)rejected;
        pauses = !(next.time <= limit) || lanes_alerted(&lanes);
        is_stale = (LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED) || tokens_need_a_deal(&tokens);
        is_placed = tokens.places == before.places && tokens.overflows == before.overflows;
    }
    M(CELL_CLOCK) = clock.time;
#if SINGLE
    M(CELL_CLOCK_REST) = clock.rest;
#endif
    M(CELL_NEXT) = next.time < REAL_INFINITY ? next.time : REAL_INFINITY;
    M(CELL_DRAWS) = real_from_bits((word)(2 * first + used));
    ADD_TO_COUNTER(IDLE, idle);
    tokens_put_away(r, &tokens);
    if (is_stale) {
        solver_rebuild(*r, true);
    }
    return pauses || 2 * first + used == COUNTER_PERIOD;
}
