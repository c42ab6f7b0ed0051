// Takes one replica along its mean field, in turns of bounded work.
//
// Steps end at stops and where a `when` changes, but never at an output or at the end of the run:
// those are read off the path within a step.

#define FIRST_STEP REAL(1e-3)
// A run is too stiff once it has used up the spare steps, beyond a pace of MOST_STEPS in all.
#define SPARE_STEPS REAL(2e4)
#define MOST_STEPS REAL(1e7)
#define WATCHED_POINTS 3

// Each member of a team has a copy. Between launches it lies in the cells from CELL_SOLVER on, of
// which src/plan/ode.c sets SOLVER_CELLS aside.
typedef struct {
    Step step;
    real reach;    // how far the step holds; at its start, it is still to be found
    real settles;  // whether events may be due there
    real proposal; // the length of the next attempt
    real attempts; // at steps so far, less those that ended at a stop
    real largest;  // the largest count at the step's start
    Follower follower;
} Solver;

static inline real shortest_step(real t) {
    return time_slack(ep_greater(t, REAL(1e-6)));
}

// A rate that reads the time could be quiet now, and yet have a smooth pulse ahead.
static inline real longest_step(real t) {
    return READS_TIME ? ep_greater(1, t * REAL(1e-3)) : 1 + t;
}

// Where a rate jumps, no length may meet the tolerance, so the shortest steps need only meet it in
// relation to this.
static inline real solver_coarse_size(const Solver *solver) {
    return 10 * (1 + solver->largest);
}

static inline bool solver_fail(Replica *r, int fault, real t) {
    SET(CELL_CLOCK, t);
    return replica_fail(r, fault);
}

// Moves to the end of the step, or to the start of the run, and makes that the next step's origin.
static inline bool solver_arrive(Replica *r, Solver *solver) {
    const real t = solver->reach;
    const Blend blend = blend_at(solver->step, t);
    const bool brief = solver->step.span < 8 * shortest_step(t);
    EACH(i, t > 0 ? COMPONENTS : 0) {
        const real value = blend_value(r, &blend, i);
        // No step could find the moment at which so small a count runs out.
        const bool runs_out = brief && value < ep_lesser(4 * step_fall(r, solver->step, i),
                                                         TOLERANCE * solver_coarse_size(solver));
        *(i == FLOW ? &ORIGIN(i) : &STATE(i)) = runs_out ? 0 : value;
    }
    if (solver->settles != 0 && !replica_settle(r, t)) {
        return false;
    }
    real largest = 0;
    EACH(i, FLOW) {
        ORIGIN(i) = STATE(i);
        largest = i < COUNTS ? ep_greater(ORIGIN(i), largest) : largest;
    }
    model_mark(r, t);
    solver->step.start = t;
    solver->largest = team_greatest(r, largest);
    return solver->largest <= REAL(0x1p53) || solver_fail(r, FAULT_OVERFLOW, t);
}

// The first turn will arrive at time 0.
static inline bool solver_start(Replica *r, Solver *solver) {
    *solver = (Solver){.step = {-1, 1}, .settles = 1, .proposal = FIRST_STEP};
    replica_start(r);
    follow_start(r);
    return M(CELL_FAULT) == 0;
}

// Cuts the step at the first moment at which model_watch raises the alert: it looks at a few
// points, and then bisects.
static inline void solver_watch(Replica *r, Solver *solver) {
    real calm = solver->step.start;
    bool found = false;
    for (int left = WATCHED_POINTS; found ? solver->reach - calm > shortest_step(calm) : left > 0;
         left--) {
        const int parts = found ? 2 : left;
        const real t = parts == 1 ? solver->reach : calm + (solver->reach - calm) / parts;
        step_interpolate(r, solver->step, t);
        model_watch(r, t);
        if (M(CELL_ALERT) != 0) {
            found = true;
            solver->reach = t;
            solver->settles = 1;
        } else {
            calm = t;
        }
    }
}

// Tries a step, and chooses the length of the next.
static inline bool solver_attempt(Replica *r, Solver *solver, real duration) {
    const real t = solver->step.start;
    if (M(CELL_UNSOUND) != 0) {
        return solver_fail(r, FAULT_RATE, t);
    }
    const bool shortest = solver->proposal <= shortest_step(t);
    const real wanted = shortest ? shortest_step(t) : ep_lesser(solver->proposal, longest_step(t));
    const bool stops = HAS_STOPS && M(CELL_STOP) <= t + wanted + 2 * time_slack(t + wanted);
    const real end = stops ? M(CELL_STOP) : t + wanted;
    solver->step.span = end - t;
    const int stage = step_find_slopes(r, solver->step);
    if (stage == 0 || (stage < STAGES && shortest)) {
        return solver_fail(r, FAULT_RATE, step_stage_time(solver->step, stage));
    }
    const real least = shortest ? solver_coarse_size(solver) : NEGLIGIBLE;
    const real excess = stage == STAGES ? step_excess(r, solver->step, least) : REAL_INFINITY;
    if ((shortest && excess > 1) || solver->attempts > SPARE_STEPS + MOST_STEPS * (t / duration)) {
        step_interpolate(r, solver->step, t);
        return solver_fail(r, FAULT_STIFF, t);
    }
    const real next = ep_lesser(end - t, wanted) * step_factor(excess);
    solver->proposal = excess <= 1 && stops ? ep_greater(next, wanted) : next;
    if (excess <= 1) {
        solver->reach = end;
        solver->settles = stops;
        solver->follower.halvings = 0;
        if (WATCHES) {
            solver_watch(r, solver);
        }
    }
    solver->attempts += !stops || solver->reach != end;
    return true;
}

// Returns false if the replica fails.
static inline bool solver_turn(Replica *r, Solver *solver, Job *job, uint slot) {
    const real output = job->times[(uint)M(CELL_OUTPUT)];
    const real duration = job->times[job->outputs - 1];
    const real reach = solver->reach;
    if (reach == solver->step.start) {
        if (output > reach + time_slack(reach)) {
            return solver_attempt(r, solver, duration);
        }
    } else if (PROBES > 0 && solver->follower.followed < ep_lesser(reach, duration)) {
        follow_piece(r, &solver->follower, solver->step, ep_lesser(reach, duration));
        return true;
    } else if (output + time_slack(output) < reach) {
        step_interpolate(r, solver->step, output);
    } else {
        return solver_arrive(r, solver);
    }
    if (PROBES > 0 && output == duration) {
        follow_point(r, output);
    }
    return replica_record(r, job, slot);
}
