// The kernel of the methods that take steps. A team moves WIDTH replicas in lockstep, each with its
// own clock, and a lane takes the next waiting replica when its own is through. A method gives:
//
//     Step            with the step's `end`, and whether the rates at its start are `valid`
//     method_propose  chooses and draws a step, and changes no saved cell
//     method_peek     shows the state at a time inside the step; true if method_unpeek must follow
//     method_commit   changes the counts
//
// Outputs come between a step's proposal and its commitment. A replica may be put away there, for
// it will propose the same step again. So nothing that only records can change a path.

#if WIDTH == 1
#define lanes_bits(lanes) (uint)(lanes)
#else
// The lanes of a mask, as bits.
static inline INLINED uint lanes_bits(vmask lanes) {
    word flags[WIDTH];
    vstore_word(vreal_to_bits(lanes), flags);
    word bits = 0;
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++) {
        bits |= flags[lane] & (word)1 << lane;
    }
    return (uint)bits;
}
#endif

// What a step and an output take from the budget.
#define STEP_COST (1 + CELLS / (64 * TEAM_SIZE))
#define RECORD_COST (1 + SERIES / (256 * TEAM_SIZE))

// The next time at which an output or the break of an outcome is due.
static inline void stepped_set_due(Replica *r, const Job *job) {
    SET(CELL_DUE, ep_lesser(job->times[(uint)M(CELL_OUTPUT)], M(CELL_OUTCOME_BREAK)));
}

// Passes the break of an outcome or the output that is due. Returns whether the replica runs on.
static inline INLINED bool stepped_record(Worker *worker, Replica *r, Job *job, int slot) {
    const real watch = M(CELL_OUTCOME_BREAK), output = job->times[(uint)M(CELL_OUTPUT)];
    if (HAS_OUTCOME_BREAKS && watch <= output + time_slack(output)) {
        stepped_pass_break(r);
    } else if (!replica_record(r, job, (uint)slot)) {
        return false;
    } else if ((uint)M(CELL_OUTPUT) == job->last_output) {
        worker->events += job->last_output == job->outputs ? stepped_firings(r) : 0;
        return false;
    }
    stepped_set_due(r, job);
    return true;
}

// Settles a lane's replica after a step, or finds the lane one. `slot` is not `loaded` at the start
// of a launch. Returns the replica that the lane is left with.
static inline INLINED int stepped_prepare(Worker *worker, Replica *r, Job *job, int slot,
                                          bool loaded) {
    for (;; slot = NO_REPLICA, loaded = false) {
        const bool begins = slot == NO_REPLICA && job_begins(job);
        slot = slot == NO_REPLICA ? worker_claim(worker, r, job) : slot;
        if (slot == NO_REPLICA) {
            SET(CELL_DUE, REAL_INFINITY);
            return NO_REPLICA;
        }
        replica_select(r, job, (uint)slot);
        if (!loaded) {
            worker_load(worker, r, slot, begins && job->first_output == 0);
        }
        if (begins) {
            replica_begin(r, job);
        }
        if ((!(begins || loaded) || stepped_settle(r)) && (uint)M(CELL_OUTPUT) < job->last_output) {
            stepped_set_due(r, job);
            // An advance ends where a step does, so its output need not wait for another proposal.
            const bool is_due =
                RESUMABLE && loaded && M(CELL_DUE) <= M(CELL_CLOCK) + time_slack(M(CELL_CLOCK));
            if (!is_due || stepped_record(worker, r, job, slot)) {
                return slot;
            }
        }
        worker_save(worker, r, slot);
    }
}

// The lanes in which something is due before the step's end. What is due at its end waits for it.
static inline INLINED vmask stepped_due(Lanes *r, vreal end) {
    const vreal due = V(CELL_DUE), clock = V(CELL_CLOCK);
    return (due < REAL_INFINITY) &
           ((due <= clock + grid_slack(clock)) | (due + grid_slack(due) < end));
}

// The lanes that a step has left in need of stepped_prepare.
static inline INLINED vmask stepped_alerted(Lanes *r) {
    const vreal now = V(CELL_CLOCK) + grid_slack(V(CELL_CLOCK));
    return (V(CELL_FAULT) != 0) | (V(CELL_TRIGGERED) != 0) | (V(CELL_STOP) <= now);
}

typedef struct {
    Worker worker;
    Job job;
    Replica replica; // one of the lanes at a time
    Lanes lanes;
    int slots[WIDTH];
    word ids[WIDTH];
    uint busy; // a bit for each lane that has a replica
} Lockstep;

// Takes a lane out of the set, and selects its replica.
static inline INLINED int lockstep_next(Lockstep *lockstep, uint *lanes) {
    const int lane = WIDTH == 1 ? 0 : 31 - clz(*lanes);
    *lanes &= ~(1U << lane);
    lockstep->replica.cells = (CELL_SPACE real *)lockstep->lanes.cells + lane;
    lockstep->replica.id = (uint)lockstep->ids[lane];
    return lane;
}

static inline INLINED void lockstep_prepare(Lockstep *lockstep, uint waiting) {
    while (waiting != 0) {
        const int lane = lockstep_next(lockstep, &waiting);
        const uint bit = 1U << lane;
        lockstep->slots[lane] =
            stepped_prepare(&lockstep->worker, &lockstep->replica, &lockstep->job,
                            lockstep->slots[lane], (lockstep->busy & bit) != 0);
        lockstep->ids[lane] = lockstep->replica.id;
        lockstep->busy =
            lockstep->slots[lane] == NO_REPLICA ? lockstep->busy & ~bit : lockstep->busy | bit;
    }
}

// Does all that is due during the step, and returns the lanes that are through or have failed.
static inline INLINED uint lockstep_record(Lockstep *lockstep, const StepContext *context,
                                           const Step *step, vreal end) {
    Lanes *lanes = &lockstep->lanes;
    Replica *r = &lockstep->replica;
    uint through = 0;
    for (vmask due = stepped_due(lanes, end); vany(due); due = stepped_due(lanes, end)) {
        const bool peeked = method_peek(lanes, context, step,
                                        due ? lanes->cells[CELL_DUE] : lanes->cells[CELL_CLOCK]);
        for (uint waiting = lanes_bits(due); waiting != 0;) {
            const int lane = lockstep_next(lockstep, &waiting);
            if (!stepped_record(&lockstep->worker, r, &lockstep->job, lockstep->slots[lane])) {
                SET(CELL_DUE, REAL_INFINITY);
                through |= 1U << lane;
            }
        }
        if (peeked) {
            method_unpeek(lanes);
        }
        lockstep->worker.budget -= lockstep->worker.budget > 0 ? RECORD_COST : 0;
    }
    return through;
}

// Where an outcome has a break at the end of a step, it is to see the break and the step as one.
static inline INLINED void lockstep_pass_end(Lockstep *lockstep, vreal end) {
    Replica *r = &lockstep->replica;
    const vmask reached = lockstep->lanes.cells[CELL_OUTCOME_BREAK] <= end + grid_slack(end);
    for (uint waiting = lanes_bits(reached) & lockstep->busy; waiting != 0;) {
        lockstep_next(lockstep, &waiting);
#ifdef CELL_LEAP
        SET(CELL_LEAP, 0);
#endif
        SET(CELL_OUTCOME_NOW, M(CELL_CLOCK) + time_slack(M(CELL_CLOCK)));
        model_refresh(r, M(CELL_CLOCK));
        stepped_set_due(r, &lockstep->job);
    }
}

// Takes a step in every lane, and returns those that need lockstep_prepare.
static inline INLINED uint lockstep_step(Lockstep *lockstep) {
    Lanes *r = &lockstep->lanes;
    const StepContext context = {V(CELL_DUE) < REAL_INFINITY, vload_word(lockstep->ids),
                                 lockstep->replica.seed};
    const Step step = method_propose(r, &context);
#if ARRIVALS
#ifdef CELL_LEAP
    arrivals_draw(r, lockstep->replica, lockstep->ids, step.end - step.length * REAL(0.5));
#else
    arrivals_draw(r, lockstep->replica, lockstep->ids, V(CELL_CLOCK));
#endif
#endif
    const vword steps = vreal_to_bits(V(CELL_STEPS));
    const vmask able = step.valid & (steps < (word)min(lockstep->job.max_events, MOST_STEPS));
    uint through = lockstep_record(lockstep, &context, &step, able ? step.end : V(CELL_CLOCK));
    const vmask failed = (V(CELL_DUE) < REAL_INFINITY) & !able;
    if (vany(failed)) {
        const vreal fault = step.valid ? (vreal)FAULT_EVENTS : (vreal)FAULT_RATE;
        VSET(CELL_FAULT, failed ? fault : V(CELL_FAULT));
        through |= lanes_bits(failed);
    }
    for (uint waiting = through; waiting != 0;) {
        const int lane = lockstep_next(lockstep, &waiting);
        worker_save(&lockstep->worker, &lockstep->replica, lockstep->slots[lane]);
        lockstep->slots[lane] = NO_REPLICA;
    }
    lockstep->busy &= ~through;

    method_commit(r, &step);
#if ARRIVALS
    arrivals_commit(r);
#endif
    FOR_TEAM(V(CELL_CLOCK) = step.end; V(CELL_STEPS) = vreal_from_bits(steps + 1));
    if (HAS_OUTCOME_BREAKS) {
        lockstep_pass_end(lockstep, step.end);
    }
    model_after(r, step.end);
    return through | (lanes_bits(stepped_alerted(r)) & lockstep->busy);
}

KERNEL_BODY void lockstep_run(Lockstep lockstep, __global int *held, __global vreal *workspace) {
#if TABLED
    __global vreal *cells = workspace;
#else
    vreal cells[CELLS];
#endif
    lockstep.lanes.cells = cells;
    for (int lane = 0; lane < WIDTH; lane++) {
        lockstep.slots[lane] = held[lane];
    }
    for (int i = TEAM_MEMBER; i < CELLS; i += TEAM_SIZE) {
        cells[i] = 0;
    }

    for (uint waiting = (1U << WIDTH) - 1;; lockstep.worker.budget -= STEP_COST) {
        lockstep_prepare(&lockstep, waiting);
        const bool runs = lockstep.busy != 0 && lockstep.worker.budget > 0;
        if (!(TEAMED ? runs : neighbours_go_on(runs))) {
            break;
        }
        waiting = runs ? lockstep_step(&lockstep) : 0;
    }

    for (uint waiting = lockstep.busy; waiting != 0;) {
        const int lane = lockstep_next(&lockstep, &waiting);
        worker_save(&lockstep.worker, &lockstep.replica, lockstep.slots[lane]);
    }
    for (int lane = TEAM_MEMBER; lane < WIDTH; lane += TEAM_SIZE) {
        held[lane] = lockstep.slots[lane];
    }
    worker_finish(&lockstep.worker, &lockstep.job, popcount(lockstep.busy));
}

__kernel void advance(ADVANCE_PARAMETERS) {
    const Lockstep lockstep = {{states, counters, budget, 0},
                               ADVANCE_JOB,
                               {0, constants, series, tables, 0, seed, 0},
                               {0, constants, tables}};
    lockstep_run(lockstep, held + TEAM_NUMBER * WIDTH,
                 (__global vreal *)workspace + (TABLED ? TEAM_NUMBER * CELLS : 0));
}
