// The exact method's kernel: Gillespie's direct method. A work-item runs WIDTH replicas side by
// side, each at its own time. A lane leaves the hot loop only to be attended to, and takes the next
// waiting replica when its own is through.

#define NO_REPLICA (-1)
#define PURPOSE_TRANSITIONS 0
// What the slow path takes from the budget, in turns of the hot loop.
#define RECORD_COST (1 + SERIES / 16)
#define START_COST (1 + CELLS / 16)

static inline INLINED vword lanes_draws(Lanes *r) {
    return vreal_to_bits(V(CELL_DRAWS));
}

// Whether the last transition calls for the slow path.
static inline INLINED vmask lanes_alerted(Lanes *r) {
    vmask alerted = 0;
    if (FIRE_FAULTS) {
        alerted |= V(CELL_FAULT) != 0;
    }
    if (HAS_TRIGGERS) {
        alerted |= V(CELL_TRIGGERED) != 0;
    }
    if (THINNED) {
        alerted |= V(CELL_REJECTED) >= MOST_REJECTIONS;
    }
    return alerted;
}

// Fires a transition in each live lane whose next one comes by its limit, and returns those lanes.
static inline INLINED vmask ssa_step(Lanes *r, Replica *alone, vword a, vword b, vmask live) {
    solver_rates(r);
    const vreal clock = V(CELL_CLOCK), total = V(CELL_TOTAL);
    vreal wait = vep_wait(a, b) / fabs(total);
#if SINGLE
    wait += V(CELL_CLOCK_REST); // what the clock's own digits have left out so far
#endif
    const vreal next = clock + wait;
    const vmask go =
        live & (next <= V(CELL_LIMIT)) & (total < REAL_INFINITY) & (V(CELL_LOWEST) >= 0);
#if SINGLE
    V(CELL_CLOCK_REST) = go ? wait - (next - clock) : V(CELL_CLOCK_REST);
#endif
    V(CELL_NEXT) = live ? next : V(CELL_NEXT);
    V(CELL_CLOCK) = go ? next : clock;
    V(CELL_DRAWS) = vreal_from_bits(lanes_draws(r) - (go ? ~(vword)0 : (vword)0));
    solver_fire(r, alone, go, vep_choice(a, b) * total);
    return go;
}

// One block of random bits serves two draws. Returns the lanes that need attention.
static inline INLINED vmask ssa_turn(Lanes *r, Replica *alone, vword replicas) {
    const vRandomBlock block = vep_philox(alone->seed, replicas, lanes_draws(r) >> 1,
                                          vreal_to_bits(V(CELL_DRAWS_HIGH)), PURPOSE_TRANSITIONS);
    vmask went = 0;
#if UNROLL_STEPS
    UNROLLED
#else
#pragma unroll 1
#endif
    for (int second = 0; second < 2; second++) {
        const vmask live = ((lanes_draws(r) & 1) == (word)second) & !lanes_alerted(r);
        went = ssa_step(r, alone, second ? block.w[2] : block.w[0],
                        second ? block.w[3] : block.w[1], live);
    }
    return (!went) | lanes_alerted(r) | (lanes_draws(r) == COUNTER_PERIOD);
}

// The lanes of a mask, as bits.
static inline INLINED uint lanes_bits(vmask lanes) {
#if WIDTH == 1
    return lanes;
#else
    word flags[WIDTH];
    vstore_word(vreal_to_bits(lanes), flags);
    word bits = 0;
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++) {
        bits |= flags[lane] & (word)1 << lane;
    }
    return (uint)bits;
#endif
}

typedef struct {
    __global real *states;
    volatile __global uint *board;
    uint first_replica;
    int budget;
    ulong events, fired;
} Worker;

static inline INLINED __global real *worker_state(const Worker *worker, int slot) {
    return worker->states + (ulong)slot * SAVED_CELLS;
}

static inline INLINED int worker_claim(Worker *worker, const Job *job) {
    const uint slot = worker->budget > 0 ? atomic_inc(&worker->board[BOARD_CLAIMED]) : job->count;
    return slot < job->count ? (int)slot : NO_REPLICA;
}

// Attends to a lane's replica, and to its successors, until one is ready for the hot loop. `slot`
// is not `loaded` at the start of a launch. Returns the replica that the lane is left with.
static inline INLINED int worker_serve(Worker *worker, Replica *r, Job *job, int slot,
                                       bool loaded) {
    for (;; slot = NO_REPLICA, loaded = false) {
        const bool fresh = slot == NO_REPLICA && job->first_output == 0;
        slot = slot == NO_REPLICA ? worker_claim(worker, job) : slot;
        if (slot == NO_REPLICA ||
            (!loaded && (uint)slot > atomic_or(&worker->board[BOARD_FAILED], 0))) {
            return NO_REPLICA;
        }
        r->id = worker->first_replica + (uint)slot;
        if (!loaded) {
            solver_load(r, worker_state(worker, slot), fresh);
            worker->budget -= START_COST;
            worker->fired -= ssa_events(r);
        }
        const uint recorded = job->recorded;
        const bool runs = (!fresh || ssa_start(r)) && ssa_attend(r, job, (uint)slot);
        worker->budget -= (int)min((job->recorded - recorded) * (ulong)RECORD_COST, 1UL << 20);
        if (runs) {
            return slot;
        }
        solver_save(r, worker_state(worker, slot));
        worker->fired += ssa_events(r);
        if (M(CELL_FAULT) != 0) {
            atomic_min(&worker->board[BOARD_FAILED], (uint)slot);
        } else if (job->last_output == job->outputs) {
            worker->events += ssa_events(r);
        }
    }
}

__kernel void advance(ADVANCE_PARAMETERS) {
    Job job = {times, values, finals, max_events, count, first_output, last_output, outputs, 0};
    Worker worker = {states, board, first_replica, budget, 0, 0};
    Replica replica = {0, constants, series, tables, 0, seed, 0};
    Replica *r = &replica;
    Lanes hot = {0, constants, tables};
#if !TABLED
    vreal registers[CELLS], memory[CELLS];
    real *lanes = (real *)memory;
    hot.cells = registers;
    UNROLLED
    for (int i = 0; i < CELLS; i++) {
        registers[i] = memory[i] = 0;
    }
#endif
    int slots[WIDTH];
    word ids[WIDTH];
    held += get_global_id(0) * WIDTH;
    for (int lane = 0; lane < WIDTH; lane++) {
        slots[lane] = held[lane];
        ids[lane] = 0;
    }

    // One loop, and not two nested ones: on a GPU, a work-item that left an inner loop would wait
    // for all its neighbours to leave it too.
    uint busy = 0;
    vword replicas = 0;
    for (uint waiting = (1U << WIDTH) - 1;; worker.budget--) {
        if (waiting != 0) {
#if !TABLED
            solver_keep(&hot, lanes);
#endif
            do {
                const int lane = WIDTH == 1 ? 0 : 31 - clz(waiting);
                const uint bit = 1U << lane;
#if !TABLED
                r->cells = lanes + lane;
#endif
                slots[lane] = worker_serve(&worker, r, &job, slots[lane], (busy & bit) != 0);
                ids[lane] = r->id;
                busy = slots[lane] == NO_REPLICA ? busy & ~bit : busy | bit;
                if (!TABLED && slots[lane] == NO_REPLICA) {
                    M(CELL_LIMIT) = -1;
                }
                waiting &= ~bit;
            } while (waiting != 0);
            replicas = vload_word(ids);
#if TABLED
            hot.cells = r->cells;
#else
            solver_take(&hot, lanes);
#endif
        }
        if (busy == 0 || worker.budget < 0) {
            break;
        }
        const vmask attention = ssa_turn(&hot, r, replicas);
        waiting = lanes_bits(attention) & busy;
    }

#if !TABLED
    solver_keep(&hot, lanes);
#endif
    for (int lane = 0; lane < WIDTH; lane++) {
        held[lane] = slots[lane];
#if !TABLED
        r->cells = lanes + lane;
#endif
        if (slots[lane] != NO_REPLICA) {
            solver_save(r, worker_state(&worker, slots[lane]));
            worker.fired += ssa_events(r);
        }
    }
    board_add(board, BOARD_HELD, popcount(busy));
    board_add(board, BOARD_RECORDED, job.recorded);
    board_add_events(board, worker.events);
    board_add_wide(board, BOARD_FIRED, worker.fired);
}
