// Takes one replica along its mean field, a bounded piece of work at a time.
//
// Steps end at stops and where step_limits.cl cuts them, but never at an output or at the end of
// the run: those are read off the path within a step. Nothing here has a unit of time: the first
// step is shorter than anything that a model could mean, and a few more bring it up to the model's
// pace.

#define FIRST_STEP REAL(1e-18)
// A run is too stiff once it has used up the spare steps, beyond a pace of MOST_STEPS in all.
#define SPARE_STEPS REAL(2e4)
#define MOST_STEPS REAL(1e7)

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
    EACH(i, solver->step.start >= 0 ? COMPONENTS : 0) {
        const real value = blend_value(r, &blend, i);
        // No step could find the moment at which so small a count runs out.
        const bool runs_out = brief && !IS_SIGNED(i) &&
                              value < ep_lesser(4 * step_fall(r, solver->step, i),
                                                TOLERANCE * solver_coarse_size(solver));
        *(i == FLOW ? &ORIGIN(i) : &STATE(i)) = runs_out ? 0 : value;
        if (SINGLE && i != FLOW && (IS_SIGNED(i) ? value != 0 : value > 0) && !runs_out) {
            // Kahan's summation, or a large count would round the same way in each steady step.
            const real change = blend_change(r, &blend, i) + CARRY(i);
            STATE(i) = IS_SIGNED(i) ? ORIGIN(i) + change : ep_greater(ORIGIN(i) + change, 0);
            CARRY(i) = change - (STATE(i) - ORIGIN(i));
        }
    }
    if (CROSSINGS > 0 && solver->settles != 0) {
        // An equality that the path has passed holds now, but not one that an event jumps over.
        SET(CELL_NEXT_EVENT, -1);
        model_mark_due(r, t);
        model_clear_sides(r, t);
    }
    if (solver->settles != 0 && !replica_settle(r, t)) {
        return false;
    }
    real largest = 0;
    EACH(i, FLOW) {
        ORIGIN(i) = STATE(i);
        if (SINGLE && !(fabs(CARRY(i)) <= REAL_EPSILON * fabs(ORIGIN(i)))) {
            CARRY(i) = 0;
        }
        largest = i < HEADCOUNTS ? ep_greater(ORIGIN(i), largest) : largest;
    }
    model_note_origin(r, t);
    solver->step.start = t;
    solver->horizon =
        READS_TIME ? find_horizon(r, t, solver->proposal, &solver->stalls) : REAL_INFINITY;
    solver->largest = team_greatest(r, largest);
    return solver->largest <= REAL(0x1p53) || solver_fail(r, FAULT_OVERFLOW, t);
}

// The first advance will arrive where the replica is, from a step that starts before all time.
static inline bool solver_begin(Replica *r, Solver *solver, const Job *job) {
    replica_begin(r, job);
    if (RESUMABLE && job->first_output > 0) {
        solver->step.start = -1;
        solver->settles = 1;
        return M(CELL_FAULT) == 0;
    }
    *solver = (Solver){.step = {-1, 1},
                       .reach = M(CELL_CLOCK),
                       .settles = 1,
                       .proposal = FIRST_STEP,
                       .trackers = {.followed = M(CELL_CLOCK), .width = REAL_INFINITY}};
    trackers_start(r);
    return M(CELL_FAULT) == 0;
}

// Events can switch a rate back and forth at one threshold, ever faster. Once they have been seen
// to, each switch is left to stand for a little while, as it does between two individuals.
static inline real solver_shortest(const Solver *solver, real t) {
    return ep_greater(solver->chatter < MOST_STALLS ? 0 : SHORT_MOVE * t, shortest_step(t));
}

static inline bool solver_locate_event(Replica *r, Solver *solver) {
    const real t = solver->step.start, end = solver->reach, shortest = solver_shortest(solver, t);
    const bool alerted = locate_event(r, solver->step, shortest, &solver->reach);
    const bool brief = solver->reach - t < 2 * SHORT_MOVE * t;
    const real change = alerted ? (real)brief : brief ? REAL(-0x1p-7) : REAL(-0.25);
    solver->chatter = clamp(solver->chatter + change, (real)0, (real)(MOST_STALLS + 64));
    if (solver->chatter >= MOST_STALLS) {
        solver->reach = ep_greater(solver->reach, ep_lesser(t + shortest, end));
    }
    return alerted;
}

// Tries a step, and chooses the length of the next.
static inline bool solver_attempt(Replica *r, Solver *solver, real duration) {
    const real t = solver->step.start;
    if (M(CELL_NEGATIVE_RATE) != 0) {
        return solver_fail(r, FAULT_RATE, t);
    }
    const real allowed = ep_lesser(solver->proposal, solver->horizon);
    const bool shortest = allowed <= solver_shortest(solver, t);
    const real wanted = shortest ? solver_shortest(solver, t) : allowed;
    const bool stops = HAS_STOPS && M(CELL_STOP) <= t + wanted + 2 * time_slack(t + wanted);
    const real end = stops ? M(CELL_STOP) : t + wanted;
    solver->step.span = end - t;
    const int stage = step_find_slopes(r, solver->step);
    if (stage == 0 || (stage < STAGES && shortest)) {
        return solver_fail(r, FAULT_RATE, step_stage_time(solver->step, stage));
    }
    const real least = shortest ? solver_coarse_size(solver) : NEGLIGIBLE;
    real excess = stage == STAGES ? step_excess(r, solver->step, least) : REAL_INFINITY;
    // A jump in a rate can be placed no better than within the shortest step.
    if (shortest && (THRESHOLDS > 0 || solver->horizon <= wanted) && excess < REAL_INFINITY) {
        excess = ep_lesser(excess, REAL(0.01));
    }
    if ((shortest && excess > 1) || solver->attempts > SPARE_STEPS + MOST_STEPS * (t / duration)) {
        step_interpolate(r, solver->step, t);
        return solver_fail(r, FAULT_STIFF, t);
    }
    const real next = ep_lesser(end - t, wanted) * step_factor(excess);
    const bool held_back = stops || solver->horizon < solver->proposal;
    solver->proposal = excess <= 1 && held_back ? ep_greater(next, solver->proposal) : next;
    if (excess <= 1) {
        solver->reach = end;
        const bool alerted = LOCATES_EVENTS && solver_locate_event(r, solver);
        solver->settles = stops || alerted;
    }
    solver->attempts += (!stops || solver->reach != end) && solver->chatter < MOST_STALLS;
    return true;
}

// Returns false if the replica fails.
static inline bool solver_advance(Replica *r, Solver *solver, Job *job, uint slot) {
    const real output = job->times[(uint)M(CELL_OUTPUT)];
    const real duration = job->times[job->outputs - 1];
    const real reach = solver->reach;
    // An output may read an accrual, which must not have gone further.
    const real until = ep_lesser(reach, ACCRUALS > 0 ? output : duration);
    if (reach == solver->step.start) {
        if (output > reach + time_slack(reach)) {
            return solver_attempt(r, solver, duration);
        }
    } else if (PROBES > 0 && solver->trackers.followed < until) {
        trackers_try_piece(r, &solver->trackers, solver->step, until, duration);
        return true;
    } else if (output + time_slack(output) < reach) {
        step_interpolate(r, solver->step, output);
    } else {
        return solver_arrive(r, solver);
    }
    if (PROBES > 0 && output == duration) {
        trackers_sample_state(r, output);
    }
    return replica_record(r, job, slot);
}

// The kernel of the mean field. A team solves one replica at a time.

// What solver_advance takes from the budget.
#define ADVANCE_COST (1 + CELLS / (64 * TEAM_SIZE))

typedef union {
    Solver solver;
    real cells[SOLVER_CELLS];
} StoredSolver;

static inline Solver solver_load(Replica *r) {
    StoredSolver stored;
    for (int i = 0; i < SOLVER_CELLS; i++) {
        stored.cells[i] = M(CELL_SOLVER + i);
    }
    return stored.solver;
}

static inline void solver_store(Replica *r, Solver solver) {
    const StoredSolver stored = {solver};
    FOR_TEAM(for (int i = 0; i < SOLVER_CELLS; i++) M(CELL_SOLVER + i) = stored.cells[i]);
}

typedef struct {
    Worker worker;
    Job job;
    Replica replica;
    Solver solver;
    int slot;
    bool runs; // the replica in `slot` is loaded, and has further to go
} Team;

static inline bool team_has_outputs_left(Team *team) {
    Replica *r = &team->replica;
    return (uint)M(CELL_OUTPUT) < team->job.last_output;
}

// Loads the replica that the team holds from the last launch, or else the next, if there is one.
static inline bool team_take(Team *team) {
    Replica *r = &team->replica;
    const bool begins = team->slot == NO_REPLICA && job_begins(&team->job);
    team->slot = team->slot == NO_REPLICA ? worker_claim(&team->worker, r, &team->job) : team->slot;
    if (team->slot == NO_REPLICA) {
        return false;
    }
    replica_select(r, &team->job, (uint)team->slot);
    worker_load(&team->worker, r, team->slot, begins && team->job.first_output == 0);
    team->solver = solver_load(r);
    team->runs =
        (!begins || solver_begin(r, &team->solver, &team->job)) && team_has_outputs_left(team);
    return true;
}

// Returns whether the team has more to do in this launch.
static inline bool team_advance(Team *team) {
    Replica *r = &team->replica;
    if (!team->runs && !team_take(team)) {
        return false;
    }
    team->runs = team->runs && solver_advance(r, &team->solver, &team->job, (uint)team->slot) &&
                 team_has_outputs_left(team);
    team->worker.budget -= ADVANCE_COST;
    if (team->runs && team->worker.budget > 0) {
        return true;
    }
    solver_store(r, team->solver);
    worker_save(&team->worker, r, team->slot);
    team->slot = team->runs ? team->slot : NO_REPLICA;
    return !team->runs;
}

KERNEL_BODY void team_work(Team team, __global int *held, __global real *workspace) {
#if TABLED
    team.replica.cells = workspace;
#else
    real cells[CELLS];
    team.replica.cells = cells;
#endif
    for (bool busy = true; neighbours_go_on(busy);) {
        busy = busy && team_advance(&team);
    }
    if (TEAM_MEMBER == 0) {
        *held = team.slot;
    }
    worker_finish(&team.worker, &team.job, team.slot != NO_REPLICA);
}

__kernel void advance(ADVANCE_PARAMETERS) {
    const Team team = {.worker = {states, counters, budget, 0},
                       .job = ADVANCE_JOB,
                       .replica = {0, constants, series, tables, 0, seed, 0},
                       .slot = held[TEAM_NUMBER]};
    team_work(team, held + TEAM_NUMBER, workspace + (TABLED ? TEAM_NUMBER * CELLS : 0));
}
