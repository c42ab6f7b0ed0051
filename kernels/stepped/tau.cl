// Adaptive tau-leaping (Cao, Gillespie and Petzold, 2006). A step is of one of three kinds:
//
// - Exact, where a leap would hold only a few firings: one transition, by the direct method.
// - Mixed: the critical channels, which change a small count, wait for one exact firing while the
//   others leap.
// - Whole, where many small counts are busy at once, as in a thousand patches: every channel leaps,
//   for a time in which each small count changes by about 1 at most.
//
// A leap uses the rates at its estimated midpoint (Gillespie, 2001), and draws those who leave from
// those who are there (Tian and Burrage, 2004), so none is ever taken back. Where a rate changes
// with time, a step keeps within a window in which it changes little, and exact firings are
// thinned.

// Group 0 would take from the cell that counts outputs, so its stream is free.
#define PURPOSE_EXACT 0
// A leap is worth its cost with this many firings, and a whole one with this many critical ones.
#define WORTH_A_LEAP 10
#define WORTH_A_WHOLE_LEAP 4
#define WINDOW_GROWTH REAL(1.1)

typedef struct {
    vreal end;
    vmask sound;
    vmask exact, whole;       // its kind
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
    const vmask retry = (V(CELL_SMOOTH) == 0) & (width > narrowest);
    step->window = retry ? vep_lesser(width, end - clock) * REAL(0.5) : width * WINDOW_GROWTH;
    return retry ? clock : end;
}

// Chooses the step's kind and end, and returns the draw for its exact firing, or -1.
static inline INLINED vreal tau_time(Lanes *r, const Turn *turn, Step *step, vmask go,
                                     vreal limit) {
    const vreal clock = V(CELL_CLOCK), total = V(CELL_TOTAL), critical = V(CELL_CRITICAL);
    const vreal least = 1 / grid_dt(r);
    const vreal of_all = vep_greater(V(CELL_URGENCY), least);
    const vreal of_large = vep_greater(V(CELL_LARGE_URGENCY), least);
    step->whole = critical >= WORTH_A_WHOLE_LEAP * of_all;
    step->exact = (!step->whole) & (total < WORTH_A_LEAP * vep_greater(of_large, critical));
    const vreal leap = step->exact ? (vreal)REAL_INFINITY : 1 / (step->whole ? of_all : of_large);
    const vreal rate = step->whole ? (vreal)0 : step->exact ? total : critical;

    vRandomStream stream = turn_stream(r, turn, PURPOSE_EXACT);
    const vRandomBlock block = vep_next_block(&stream, go);
    const vreal wait = vep_wait(block.w[0], block.w[1]) / fabs(rate);
    // The rest is what the clock's own digits have left out so far.
    const vreal room = vep_greater((limit - clock) - V(CELL_CLOCK_REST), 0);
    const vreal length = go ? vep_lesser(vep_lesser(wait, leap), room) : (vreal)0;
    const vreal ahead = vep_greater(length + V(CELL_CLOCK_REST), 0);
    const vmask arrives = go & (length == room);
    step->end = arrives ? limit : go ? vep_lesser(clock + ahead, limit) : clock;
    step->clock_rest = arrives ? (vreal)0 : (length + V(CELL_CLOCK_REST)) - (step->end - clock);
    step->length = step->exact ? (vreal)0 : length;
    return (go & (wait == length)) ? vep_choice(block.w[2], block.w[3]) * rate : NO_EXIT;
}

static inline INLINED vreal tau_pick(Lanes *r, const Step *step, vreal draw) {
    if (!vany(draw >= 0)) {
        return NO_EXIT;
    }
    const Pick pick = pick_exit(r, step->exact, draw);
    if (!TIMED) {
        return pick.exit;
    }
    model_rates(r, step->end);
    return pick.draw < pick_rate(r, pick.exit) ? pick.exit : NO_EXIT;
}

static inline INLINED void tau_rate_halfway(Lanes *r, const Step *step) {
    const vreal ahead = step->length * REAL(0.5);
    FOR_TEAM(V(CELL_LARGE_AHEAD) = ahead; V(CELL_SMALL_AHEAD) = step->whole ? ahead : (vreal)0);
    model_halfway(r, V(CELL_CLOCK));
    model_rates(r, V(CELL_CLOCK) + ahead);
    model_back(r, V(CELL_CLOCK));
}

// The midpoint is only an estimate, so a rate that makes no sense there is 0 and no fault.
static inline INLINED void tau_ready_group(Lanes *r, const Step *step, Group group) {
    for (int exit = group.begin; exit < group.end; exit++) {
        const vmask leaps = step->whole | (ALONE(exit) == 0);
        const vmask sound = (RATE(exit) > 0) & (RATE(exit) < REAL_INFINITY);
        RATE(exit) = (leaps & sound) ? RATE(exit) : (vreal)0;
    }
    group_ready(r, group, step->length);
}

static inline INLINED void tau_draw_group(Lanes *r, const Turn *turn, const Step *step,
                                          Group group) {
    const vmask picked = (step->picked >= (real)group.begin) & (step->picked < (real)group.end);
    group_draw(r, turn, group, vep_flag(picked));
    for (int exit = group.begin; exit < group.end; exit++) {
        FIRED(exit) += pick_is(step->picked, exit);
    }
}

static inline INLINED void tau_draw(Lanes *r, const Turn *turn, const Step *step) {
    if (vany(step->length > 0)) {
        tau_rate_halfway(r, step);
        team_sync();
        for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
            tau_ready_group(r, step, group_at(r, i));
        }
        for (int i = TEAM_MEMBER; i < GROUPS; i += TEAM_SIZE) {
            tau_draw_group(r, turn, step, group_at(r, i));
        }
    } else {
        for (int exit = TEAM_MEMBER; exit < EXITS; exit += TEAM_SIZE) {
            FIRED(exit) = pick_is(step->picked, exit);
        }
    }
    team_sync();
    model_share(r, step->end);
}

static inline INLINED Step method_propose(Lanes *r, const Turn *turn) {
    Step step;
    step.sound = exits_rate(r);
    step.window = 0;
    const vreal limit = TIMED ? tau_bound(r, &step, grid_limit(r)) : grid_limit(r);
    model_survey(r, V(CELL_CLOCK));
    const vmask ready = limit > V(CELL_CLOCK);
    step.sound &= (!ready) | (V(CELL_TOTAL) < REAL_INFINITY);
    const vreal draw = tau_time(r, turn, &step, turn->live & step.sound & ready, limit);
    step.picked = tau_pick(r, &step, draw);
    tau_draw(r, turn, &step);
    return step;
}

static inline INLINED bool method_peek(Lanes *r, const Turn *turn, const Step *step, vreal t) {
    const vreal clock = V(CELL_CLOCK);
    const vmask inside = (step->length > 0) & (t > clock + grid_slack(clock));
    if (!vany(inside)) {
        return false;
    }
    bridge_enter(r, turn, step->picked, inside ? (t - clock) / (step->end - clock) : (vreal)0);
    return true;
}

static inline INLINED void method_unpeek(Lanes *r) {
    bridge_leave(r);
}

static inline INLINED void method_commit(Lanes *r, const Step *step) {
    model_apply(r, step->end);
    FOR_TEAM(V(CELL_CLOCK_REST) = step->clock_rest; V(CELL_WINDOW) = step->window);
}
