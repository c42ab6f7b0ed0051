// Adaptive tau-leaping (Cao, Gillespie and Petzold, 2006). A step is of one of three kinds:
//
// - Exact, where a leap would hold only a few firings: one transition, by the direct method.
// - Mixed: the critical channels, which change a small count, wait for one exact firing while the
//   others leap.
// - Whole, where many small counts are busy at once, as in a thousand patches: the critical
//   channels leap too, for a time in which each small count changes by 1 at most on average.
//
// A leap uses the rates at its estimated midpoint (Gillespie, 2001), and draws those who leave from
// those who are there (Tian and Burrage, 2004), so none is ever taken back. Two kinds of channel
// are kept out of every leap, and wait for an exact firing: those that could soon reach a threshold
// (src/plan/stepped/thresholds.c), and those whose rate is uneven in the window of time that holds
// the step. Exact firings are thinned, so the window's width decides only the cost.

// Picks the channel of an exact firing, among those that fire one at a time.

#define CRITICALITY(exit) V(CELL_CRITICALITY + (exit))
#define BLOCK_RATE(block) V(CELL_BLOCK_RATES + (block))
#define NO_EXIT ((vreal)(-1))

// A choice for each lane, and what is left of the draw inside it.
typedef struct {
    vreal exit, draw;
} Pick;

// The channels whose CRITICALITY is at least the step's `kind` fire one at a time.
static inline INLINED vreal pick_weight(Lanes *r, int exit, vreal kind) {
    return CRITICALITY(exit) >= kind ? RATE(exit) : (vreal)0;
}

static inline INLINED void pick_add_blocks(Lanes *r, vreal kind) {
    __global const int *starts = r->tables + FIRST_BLOCK;
    team_sync();
    for (int block = TEAM_MEMBER; block < BLOCKS; block += TEAM_SIZE) {
        vreal sum = 0;
        for (int exit = starts[block]; exit < starts[block + 1]; exit++) {
            sum += pick_weight(r, exit, kind);
        }
        BLOCK_RATE(block) = sum;
    }
    team_sync();
}

// Looks for the draw among the exits from `begin` up to `end`. A negative one is not found.
static inline INLINED void pick_among(Lanes *r, int begin, int end, vreal kind, vreal draw,
                                      Pick *pick) {
    for (int exit = begin; exit < end; exit++) {
        const vreal weight = pick_weight(r, exit, kind);
        const vmask found = (draw >= 0) & (draw < weight);
        pick->exit = found ? (vreal)((real)exit) : pick->exit;
        pick->draw = found ? draw : pick->draw;
        draw -= weight;
    }
}

// Rounding can take a draw past the end, with a chance like the precision's own: then nothing
// fires.
static inline INLINED Pick pick_exit(Lanes *r, vreal kind, vreal draw) {
    __global const int *starts = r->tables + FIRST_BLOCK;
    Pick pick = {NO_EXIT, 0};
    if (BLOCKS == 1) {
        pick_among(r, 0, EXITS, kind, draw, &pick);
        return pick;
    }
    pick_add_blocks(r, kind);
    for (int block = 0; block < BLOCKS && vany(draw >= 0); block++) {
        if (vany((draw >= 0) & (draw < BLOCK_RATE(block)))) {
            pick_among(r, starts[block], starts[block + 1], kind,
                       draw < BLOCK_RATE(block) ? draw : NO_EXIT, &pick);
        }
        draw -= BLOCK_RATE(block);
    }
    return pick;
}

// The rate of each lane's own exit, or 0.
static inline INLINED vreal pick_rate(Lanes *r, vreal exit) {
    real lanes[WIDTH];
    vstore_real(exit, lanes);
    for (int lane = 0; lane < WIDTH; lane++) {
        lanes[lane] = lanes[lane] < 0 ? 0 : ((CELL_SPACE real *)&RATE((int)lanes[lane]))[lane];
    }
    return vload_real(lanes);
}

// 1 in the lanes that picked this exit.
static inline INLINED vreal pick_is(vreal picked, int exit) {
    return vep_flag(picked == (real)exit);
}

// The state inside a leap. Its firings fall evenly in time, so each is in the first half with the
// chance 1/2, and so on down. Every interval of that tree has random numbers of its own: all the
// outputs in one leap lie on one path, and it is the same whichever of them are asked for.
//
// No leap takes more from a cell than it had at the start, so no part of one makes a count
// negative.

#define BRIDGE_DEPTH 16
// Above every group's number.
#define PURPOSE_BRIDGE (1 << 25)

// The step's rates and flags are no longer needed.
#define WHOLE(exit) CRITICALITY(exit) // the firings of the whole step
#define UNPLACED(exit) RATE(exit)     // those in the interval at hand

// Leaves the group's firings up to `share` of the leap, a multiple of 2^-BRIDGE_DEPTH, in FIRED.
static inline INLINED void bridge_group(Lanes *r, const StepContext *context, Group group,
                                        vreal picked, vreal share) {
    for (int exit = group.begin; exit < group.end; exit++) {
        WHOLE(exit) = FIRED(exit);
        UNPLACED(exit) = vep_greater(FIRED(exit) - pick_is(picked, exit), 0);
        FIRED(exit) = 0;
    }
    for (vreal interval = 1; vany(share > 0);) {
        vRandomStream stream = step_stream(r, context, PURPOSE_BRIDGE + group.number);
        stream.block =
            vword_from_real(interval) << (32 - BRIDGE_DEPTH) | 0xFFFFFFFFU >> BRIDGE_DEPTH;
        const vmask late = share >= REAL(0.5);
        vreal unplaced = 0;
        for (int exit = group.begin; exit < group.end; exit++) {
            const vreal count = share > 0 ? UNPLACED(exit) : (vreal)0;
            const vreal early = vep_binomial(&stream, count, (vreal)REAL(0.5));
            FIRED(exit) += late ? early : (vreal)0;
            UNPLACED(exit) = late ? count - early : early;
            unplaced += UNPLACED(exit);
        }
        interval = 2 * interval + vep_flag(late);
        share = unplaced > 0 ? 2 * share - vep_flag(late) : (vreal)0;
    }
}

// Moves the counts through `share` of the leap, which is less than 1. The exact firing that is
// `picked` comes at its very end.
static inline void bridge_enter(Lanes *r, const StepContext *context, vreal picked, vreal share) {
    const real parts = 1 << BRIDGE_DEPTH;
    share = vep_lesser(vreal_floor(share * parts + REAL(0.5)), (vreal)(parts - 1)) * (1 / parts);
    team_sync();
    for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
        bridge_group(r, context, group_at(r, i), picked, share);
    }
    team_sync();
    model_apply(r, V(CELL_CLOCK));
}

// Counts are whole, so this restores them exactly.
static inline void bridge_leave(Lanes *r) {
    team_sync();
    for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
        FIRED(exit) = -FIRED(exit);
    }
    team_sync();
    model_apply(r, V(CELL_CLOCK));
    for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
        FIRED(exit) = WHOLE(exit);
    }
    team_sync();
}

// The step.

// Group 0 would take from the cell that counts outputs, so its stream is free.
#define PURPOSE_EXACT 0
// A window is narrowed if its uneven rates would propose this many firings.
#define MOST_PROPOSALS 2
#define WINDOW_GROWTH REAL(1.1)
// After its first firings, a replica may take leaps of a few, however young it is.
#define FIRST_FIRINGS 48
#define SMALL_LEAP 16

#define KIND_EXACT ((vreal)0)
#define KIND_MIXED ((vreal)1)
#define KIND_WHOLE ((vreal)2)

typedef struct {
    vreal end;
    vmask valid;
    vreal kind;
    vreal length;             // of the leap, or 0
    vreal picked;             // the exit that fires at its end, or NO_EXIT
    vreal clock_rest, window; // for the next step
} Step;

static inline INLINED vreal method_chance(vreal hazard) {
    return vep_lesser(hazard, 1);
}

// Bounds the rates up to the returned time, or returns the clock where the window must be narrower.
static inline INLINED vreal tau_bound(Lanes *r, Step *step, vreal limit) {
    const vreal clock = V(CELL_CLOCK);
    // A rate with no bound in a window this short is taken to have none.
    const vreal narrowest = vep_greater(clock * REAL(1e-6), (vreal)REAL(1e-30));
    const vreal width = vep_greater(vep_lesser(V(CELL_WINDOW), grid_dt(r)), narrowest);
    const vreal end = clock + width + grid_slack(limit) < limit ? clock + width : limit;
    VSET(CELL_WINDOW_END, end);
    model_bounds(r, clock);
    const vreal span = end - clock;
    const vmask retry = (!(V(CELL_UNEVEN) * span < MOST_PROPOSALS)) & (width > narrowest);
    // The first window is as wide as can be, so that no unit of time is favoured.
    const vreal shrink = span > 1000 * clock ? (vreal)REAL(0x1p-6) : (vreal)REAL(0.5);
    step->window = retry ? vep_lesser(width, span) * shrink : width * WINDOW_GROWTH;
    return retry ? clock : end;
}

// One over the longest leap, whatever the counts. Outcomes such as first_time see only the ends of
// steps, so those stay short beside the time since the start even where the counts hardly change.
static inline INLINED vreal tau_least_inverse_leap(Lanes *r) {
    const vreal clock = V(CELL_CLOCK), total = V(CELL_TOTAL);
    const vreal of_age = 1 / (LEAP_EPSILON * clock);
    const vreal eased = vep_lesser(of_age, total * (REAL(1.0) / SMALL_LEAP));
    const vreal of_time =
        vep_greater(total * clock > FIRST_FIRINGS ? eased : of_age, 1 / grid_dt(r));
    return vep_greater(V(CELL_THRESHOLD_INVERSE_LEAP), of_time);
}

// The next multiple of the power of two that is from two to four leaps long. Leaps end there, so
// that an output at a round time seldom falls inside one, where it would cost a draw for each level
// of the bridge. This only ever shortens a leap.
static inline INLINED vreal tau_round_time(Lanes *r, vreal leap) {
    const vreal spacing = vreal_from_bits(vreal_to_bits(4 * leap) & EXPONENT_FIELD);
    return (vreal_floor((V(CELL_CLOCK) + grid_slack(V(CELL_CLOCK))) / spacing) + 1) * spacing;
}

// A few leaps that share the room equally have less error than full ones and a remnant.
static inline INLINED vreal tau_even_leap(vreal leap, vreal room) {
    const vreal leaps = vep_ceil(room / leap);
    return ((leaps > 1) & (leaps <= 8)) ? room / leaps : leap;
}

// Chooses the step's kind and end, and returns the draw for its exact firing, or -1.
static inline INLINED vreal tau_time(Lanes *r, const StepContext *context, Step *step, vmask go,
                                     vreal limit) {
    const vreal clock = V(CELL_CLOCK), total = V(CELL_TOTAL), critical = V(CELL_CRITICAL);
    const vreal exact_only = V(CELL_EXACT_ONLY), least = tau_least_inverse_leap(r);
    const vreal of_all = vep_greater(least, V(CELL_PACE) * (1 / LEAP_EPSILON));
    const vreal of_large = vep_greater(V(CELL_LARGE_PACE) * (1 / LEAP_EPSILON), least);
    const vmask whole =
        critical - exact_only >= WORTH_A_WHOLE_LEAP * vep_greater(exact_only, of_all);
    const vmask exact = (!whole) & (total < WORTH_A_LEAP * vep_greater(of_large, critical));
    step->kind = whole ? KIND_WHOLE : exact ? KIND_EXACT : KIND_MIXED;
    const vreal leap = exact ? (vreal)REAL_INFINITY : 1 / (whole ? of_all : of_large);
    // With --dt, the user has chosen where leaps end. Near a threshold they are too short and too
    // many for it to pay.
    const vreal tick = tau_round_time(r, leap);
    const vmask rounds =
        (grid_dt(r) > REAL(1e29)) & (V(CELL_THRESHOLD_INVERSE_LEAP) * leap < REAL(0.5));
    limit = (rounds & (tick + grid_slack(tick) < limit)) ? tick : limit;
    const vreal rate = whole ? exact_only : exact ? total : critical;

    vRandomStream stream = step_stream(r, context, PURPOSE_EXACT);
    const vRandomBlock block = vep_next_block(&stream, go);
    const vreal wait = vep_wait(block.w[0], block.w[1]) / fabs(rate);
    // The rest is what the clock's own digits have left out so far.
    const vreal room = vep_greater((limit - clock) - V(CELL_CLOCK_REST), 0);
    const vreal length =
        go ? vep_lesser(vep_lesser(wait, tau_even_leap(leap, room)), room) : (vreal)0;
    const vreal ahead = vep_greater(length + V(CELL_CLOCK_REST), 0);
    const vmask arrives = go & (length == room);
    step->end = arrives ? limit : go ? vep_lesser(clock + ahead, limit) : clock;
    step->clock_rest = arrives ? (vreal)0 : (length + V(CELL_CLOCK_REST)) - (step->end - clock);
    step->length = exact ? (vreal)0 : length;
    return (go & (wait == length)) ? vep_choice(block.w[2], block.w[3]) * rate : NO_EXIT;
}

// Leaves the rates of the channels that leap. The midpoint is only an estimate, so a rate that
// makes no sense there is 0 and no fault.
static inline INLINED void tau_keep_leaping(Lanes *r, const Step *step, int exit) {
    const vmask valid = (RATE(exit) > 0) & (RATE(exit) < REAL_INFINITY);
    RATE(exit) = ((CRITICALITY(exit) < step->kind) & valid) ? RATE(exit) : (vreal)0;
}

static inline INLINED void tau_estimate_midpoint(Lanes *r, const Step *step) {
    const vreal waiting = step->kind == KIND_WHOLE ? V(CELL_EXACT_ONLY) : V(CELL_CRITICAL);
    if (vany(waiting != 0)) {
        team_sync();
        for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
            tau_keep_leaping(r, step, exit);
        }
    }
    model_estimate_midpoint(r, step->length * REAL(0.5));
}

// Returns the exit of the exact firing, unless thinning rejects it.
static inline INLINED vreal tau_accept(Lanes *r, const Step *step, Pick pick) {
    if (!TIMED || !vany(pick.exit >= 0)) {
        return pick.exit;
    }
    model_rates(r, step->end);
    return pick.draw < pick_rate(r, pick.exit) ? pick.exit : NO_EXIT;
}

static inline INLINED void tau_exchange_midpoints(Lanes *r) {
    team_sync();
    for (int i = TEAM_MEMBER; i < MIDPOINTS; i += TEAM_SIZE) {
        const vreal count = V(i);
        V(i) = V(CELL_MIDPOINTS + i);
        V(CELL_MIDPOINTS + i) = count;
    }
    team_sync();
}

static inline INLINED void tau_rate_midpoint(Lanes *r, const Step *step) {
    tau_exchange_midpoints(r);
    model_follow_midpoint(r, V(CELL_CLOCK));
    model_rates(r, V(CELL_CLOCK) + step->length * REAL(0.5));
    model_restore_paths(r, V(CELL_CLOCK));
    tau_exchange_midpoints(r);
}

static inline INLINED void tau_ready_group(Lanes *r, const Step *step, Group group) {
    for (int exit = group.begin; exit < group.end; exit++) {
        tau_keep_leaping(r, step, exit);
    }
    group_ready(r, group, step->length);
}

static inline INLINED void tau_draw_group(Lanes *r, const StepContext *context, const Step *step,
                                          Group group) {
    const vmask picked = (step->picked >= (real)group.begin) & (step->picked < (real)group.end);
    group_draw(r, context, group, vep_flag(picked));
    for (int exit = group.begin; exit < group.end; exit++) {
        FIRED(exit) += pick_is(step->picked, exit);
    }
}

static inline INLINED void tau_draw(Lanes *r, const StepContext *context, const Step *step) {
    if (vany(step->length > 0)) {
        tau_rate_midpoint(r, step);
        for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
            tau_ready_group(r, step, group_at(r, i));
        }
        for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
            tau_draw_group(r, context, step, group_at(r, i));
        }
    } else {
        for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
            FIRED(exit) = pick_is(step->picked, exit);
        }
    }
    team_sync();
    model_share(r, step->end);
}

static inline INLINED Step method_propose(Lanes *r, const StepContext *context) {
    Step step;
    step.valid = exits_rate(r);
    step.window = 0;
    const vreal limit = TIMED ? tau_bound(r, &step, grid_limit(r)) : grid_limit(r);
    model_classify(r, V(CELL_CLOCK));
    model_size_leap(r, V(CELL_CLOCK));
    const vmask ready = limit > V(CELL_CLOCK);
    step.valid &= (!ready) | (V(CELL_TOTAL) < REAL_INFINITY);
    const vreal draw = tau_time(r, context, &step, context->live & step.valid & ready, limit);
    Pick pick = {NO_EXIT, 0};
    if (vany(draw >= 0)) {
        pick = pick_exit(r, step.kind, draw);
    }
    if (vany(step.length > 0)) {
        tau_estimate_midpoint(r, &step);
    }
    step.picked = tau_accept(r, &step, pick);
    tau_draw(r, context, &step);
    return step;
}

static inline INLINED bool method_peek(Lanes *r, const StepContext *context, const Step *step,
                                       vreal t) {
    const vreal clock = V(CELL_CLOCK);
    const vmask inside = (step->length > 0) & (t > clock + grid_slack(clock));
    if (!vany(inside)) {
        return false;
    }
    bridge_enter(r, context, step->picked, inside ? (t - clock) / (step->end - clock) : (vreal)0);
    return true;
}

static inline INLINED void method_unpeek(Lanes *r) {
    bridge_leave(r);
}

static inline INLINED void method_commit(Lanes *r, const Step *step) {
    model_apply(r, step->end);
    FOR_TEAM(V(CELL_CLOCK_REST) = step->clock_rest; V(CELL_WINDOW) = step->window;
             V(CELL_LEAP) = step->picked < 0 ? step->length : (vreal)0);
#ifdef CELL_FIRED_AT_END
    VSET(CELL_FIRED_AT_END, vep_flag(step->length == 0));
#endif
}
