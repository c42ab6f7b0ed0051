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
    M(CELL_WASTED) = 0;
    limits_tighten(r);
}

// A copy of the replica keeps the caller's in registers.
static OUTLINED void solver_rebuild(Replica replica) {
    Replica *r = &replica;
    if (LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED) {
        solver_tighten(r);
    }
    for (bool is_exact = LIMITS == 0;; is_exact = true) {
        do {
            work_do(r, TASK_RATES, M(CELL_CLOCK), ALL_RATES);
        } while (limits_follow(r));
        if (tokens_cover_all(r) || is_exact) {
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

// The first item of a list, which becomes the rest.
static inline INLINED int list_take(Replica *r, int *list) {
    const int item = r->tables[*list];
    *list = r->tables[*list + 1] < 0 ? 0 : *list + 1;
    return item;
}

// Works out a slice of model_rates, and covers the groups that are listed.
static inline INLINED void solver_refresh(Replica *r, Tokens *tokens, real t, Work stale,
                                          int groups) {
    work_do(r, TASK_RATES, t, stale);
#pragma unroll 1
    while (groups != 0) {
        const int group = list_take(r, &groups);
        tokens_cover(r, tokens, group, group_count(r, group));
    }
}

static inline INLINED void solver_follow(Replica *r, Tokens *tokens, real t, Effects effects) {
#pragma unroll 1
    for (bool is_stale = true; is_stale;) {
        solver_refresh(r, tokens, t, effects.stale, effects.groups);
        is_stale = false;
#pragma unroll 1
        while (LIMITS > 0 && !is_stale && effects.limits != 0) {
            const Limit limit = ROW(Limit, list_take(r, &effects.limits));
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
    Tokens tokens = tokens_of(r);
    solver_follow(r, &tokens, M(CELL_CLOCK), ROW(Effects, r->tables[TOUCHES + cell]));
    tokens_put_away(r, &tokens);
#endif
}

static inline INLINED void solver_finish(Replica *r) {
    const Tokens tokens = tokens_of(r);
    if (tokens_need_a_deal(&tokens)) {
        solver_update(r);
    }
}

// The exit in which `*rest` falls, as a rate, which becomes what is left of it there. What rounding
// leaves beyond them all goes to the last that can fire.
static inline INLINED int choose_rival(Replica *r, int rivals, real count, real *rest) {
    int chosen = 0;
    real sum = 0, before = 0;
#pragma unroll 1
    for (__global const Rival *rival = &ROW(Rival, rivals); rival->exit >= 0; rival++) {
        const real hazard = M(rival->hazard);
        const bool reached = (*rest >= sum) & (hazard > 0);
        chosen = reached ? rival->exit : chosen;
        before = reached ? sum : before;
        sum = fma(count, hazard, sum);
    }
    *rest -= before;
    return chosen;
}

// A rejection counts against the intervals or against the window of time, whichever bound it owes.
// The slow path counts the second kind among the idle draws.
static inline INLINED bool accept(Replica *r, real t, Work exact, real rest, uint *idle) {
    M(CELL_AT_COUNTS) = REAL_INFINITY;
    M(CELL_EXACT) = REAL_INFINITY;
    work_do(r, TASK_EXACT, t, exact);
    const real at_counts = M(CELL_AT_COUNTS), rate = M(CELL_EXACT);
    if (!(at_counts >= 0 && rate >= 0)) {
        return replica_fail(r, FAULT_RATE);
    }
    if (!(rest < at_counts)) {
        M(CELL_WASTED) += 1;
        ++*idle;
        return false;
    }
    if (THINNED && !(rest < rate)) {
        M(CELL_REJECTED) += 1;
        return false;
    }
    return true;
}

// A count that falls needs no more tokens. One that is no group's is covered in the empty group.
static inline INLINED void change_count(Replica *r, Tokens *tokens, CountChange change) {
    const real count = M(change.cell);
    count_change(r, change.cell, count, change.amount);
    if (change.amount > 0) {
        tokens_cover(r, tokens, min(change.cell, COUNTED), count + (real)change.amount);
    }
}

// Fires one of a group's exits, unless its true rate rejects it. `rest` is less than the group's
// rate.
static inline INLINED void fire_in_full(Replica *r, Tokens *tokens, real t, Exit exit, real count,
                                        real rest, uint *idle) {
    if (HAS_RIVALS && exit.rivals != 0) {
        exit = (&ROW(Exit, 0))[choose_rival(r, exit.rivals, count, &rest)];
    }
    const Effects effects = ROW(Effects, exit.effects ? exit.effects : NO_EFFECTS);
    if (HAS_BOUNDS && effects.exact.begin != effects.exact.end &&
        !accept(r, t, effects.exact, rest, idle)) {
        return;
    }
    change_count(r, tokens, exit.first);
    change_count(r, tokens, exit.second);
#pragma unroll 1
    for (int place = effects.changes; place != 0;) {
        const CountChange more = ROW(CountChange, place);
        place = r->tables[place + 2] < 0 ? 0 : place + 2;
        const real before = M(more.cell);
        count_change(r, more.cell, before, more.amount);
        if (more.cell < COUNTED) {
            tokens_cover(r, tokens, more.cell, before + (real)more.amount);
        }
    }
    solver_follow(r, tokens, t, effects);
#ifdef CELL_BEHIND
    smooth_catch_up(r, t);
#endif
}

// A draw as it falls among the tokens.
typedef struct {
    int token; // or -1, if it falls among the overflows
    int group;
    real count, held, rate; // the group's
    real rest;              // it fires if this is less than the rate
} Proposal;

static inline INLINED Proposal proposal_of(Replica *r, int token, int group) {
    const real count = group_count(r, group);
    return (Proposal){token, group, count, HELD(group), count * HAZARD(group)};
}

// If the draw is for the overflows, this gives some group, and the token -1.
static inline INLINED Proposal propose_token(Replica *r, const Tokens *tokens, Draw draw,
                                             real per_unit) {
    const real beyond = draw.choice * tokens_total(tokens) - tokens->overflows;
    const real position = (beyond >= 0 ? beyond : 0) * per_unit;
    const int token = min((int)position, max(tokens->count - 1, 0));
    Proposal proposal = proposal_of(r, beyond >= 0 ? token : -1, *token_at(r, token));
#if SINGLE
    proposal.rest = draw.share * proposal.held;
#else
    proposal.rest = (position - (real)token) * proposal.held;
#endif
    return proposal;
}

// Makes any proposal.
static inline INLINED void propose_in_full(Replica *r, Tokens *tokens, real t, Draw draw,
                                           Proposal proposal, uint *idle) {
    if (proposal.token < 0) {
        real rest = draw.choice * tokens_total(tokens);
        proposal = proposal_of(r, -1, overflow_choose(r, &rest));
        proposal.rest = proposal.held + rest;
    }
    if (proposal.rest < proposal.rate) {
        fire_in_full(r, tokens, t, (&ROW(Exit, 0))[proposal.group], proposal.count, proposal.rest,
                     idle);
    } else {
        ++*idle;
        tokens_trim(r, tokens, proposal.group, proposal.token,
                    proposal.count == 0 ? 0 : proposal.rate);
    }
}

// A CPU's compiler would branch on a plain choice.
static inline INLINED int pick(bool condition, int a, int b) {
    return NVIDIA ? (condition ? a : b) : b ^ ((a ^ b) & -(int)condition);
}

// Most proposals are rejected, or move one individual to the group's target, and add or remove one
// token at most. Which of those it is cannot be foreseen, so this does any of them without a
// branch, and stores what is not wanted in CELL_GO. It returns false, with nothing done, for
// others.
static inline INLINED bool propose_quickly(Replica *r, Tokens *tokens, Proposal proposal,
                                           bool is_due, uint *idle) {
    const int target = r->tables[TARGETS + proposal.group], gainer = min(target, COUNTED);
    const int last = *token_at(r, max(tokens->count - 1, 0));
    const real after = M(target) + 1, held = HELD(gainer), rate = after * HAZARD(gainer);
    const bool fires = proposal.rest < proposal.rate;
    const bool fits = (target != CELL_GO) & (rate >= 0) & (rate <= held + tokens->unit) &
                      (tokens->count < MOST_TOKENS - 1) & (!CAN_OVERFLOW | (after < COUNT_LIMIT));
    if (!(is_due & (proposal.token >= 0) & (proposal.rate >= 0) & (fits | !fires))) {
        return false;
    }
    const bool takes = fires & (rate > held);
    const bool gives = !fires & (proposal.held - tokens->unit >= proposal.rate);
    const int change = (int)takes - (int)gives;
    const int holder = pick(fires, gainer, proposal.group);
    M(pick(fires, proposal.group, CELL_GO)) = proposal.count - 1;
    M(pick(fires, target, CELL_GO)) = after;
    HELD(holder) =
        fma((real)change, tokens->unit, NVIDIA ? (fires ? held : proposal.held) : HELD(holder));
    *token_at(r, pick(gives, proposal.token, MOST_TOKENS - 1)) = (TOKEN_TYPE)last;
    *token_at(r, pick(takes, tokens->count, MOST_TOKENS - 1)) = (TOKEN_TYPE)gainer;
    tokens->count += change;
    tokens->spent += !fires;
    *idle += !fires;
    return true;
}

// Returns whether the replica needs the slow path. Its draws are used as in ssa/hot_loop.cl.
static inline INLINED uint ssa_hot_loop(Lanes lanes, Replica *r, const vword *replicas, int packs) {
    if (lanes_alerted(&lanes) || !(M(CELL_TOTAL) < TOTAL_LIMIT) || M(CELL_LOWEST) < 0) {
        return 1;
    }
    const uint first = lanes_draws(&lanes) >> 1;
    Draw room[2 * BLOCKS_IN_A_ROUND];
    DRAW_SPACE const Draw *draws = draws_fill(r, room, first);
    Tokens tokens = tokens_of(r);
    const real limit = M(CELL_LIMIT), per_unit = M(CELL_PER_UNIT);
    real clock = M(CELL_CLOCK), clock_rest = M(CELL_CLOCK_REST), next = clock;
    uint end = min(2U * BLOCKS_IN_A_ROUND, COUNTER_PERIOD - 2 * first);
    uint used = lanes_draws(&lanes) & 1, idle = 0;
    bool pauses = false, is_stale = false;
#pragma unroll 1
    while (used < end && tokens.spent < COST_OF_A_DEAL) {
        const Draw draw = draws[used];
#if SINGLE
        const real wait = draw.wait / tokens_total(&tokens) + clock_rest;
        next = clock + wait;
#else
        next = fma(draw.wait, ep_mean_wait(tokens_total(&tokens)), clock);
#endif
        const Proposal proposal = propose_token(r, &tokens, draw, per_unit);
        if (!propose_quickly(r, &tokens, proposal, next <= limit, &idle)) {
            if (!(next <= limit)) {
                pauses = true;
                break;
            }
            propose_in_full(r, &tokens, next, draw, proposal, &idle);
            pauses = lanes_alerted(&lanes);
            is_stale =
                (LIMITS > 0 && M(CELL_WASTED) >= MOST_WASTED) || !(tokens.overflows < TOTAL_LIMIT);
            end = pauses || is_stale ? 0 : end;
        }
#if SINGLE
        clock_rest = wait - (next - clock);
#endif
        clock = next;
        used++;
    }
    M(CELL_CLOCK) = clock;
    M(CELL_CLOCK_REST) = clock_rest;
    M(CELL_NEXT) = next < REAL_INFINITY ? next : REAL_INFINITY;
    M(CELL_DRAWS) = real_from_bits((word)(2 * first + used));
    ADD_TO_COUNTER(IDLE, idle);
    tokens_put_away(r, &tokens);
    if (is_stale || tokens_need_a_deal(&tokens)) {
        solver_update(r);
    }
    return pauses || 2 * first + used == COUNTER_PERIOD;
}
