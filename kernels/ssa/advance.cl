// The exact method's kernel. A lane leaves the hot loop only to be attended to, and takes the next
// waiting replica when its own is through.

#define NO_REPLICA (-1)
// What the slow path takes from the budget, in turns of the hot loop.
#define RECORD_COST (1 + SERIES / 16)
#define START_COST (1 + CELLS / 16)

typedef struct {
    __global real *states;
    volatile __global uint *board;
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
        replica_select(r, job, (uint)slot);
        if (!loaded) {
            solver_load(r, worker_state(worker, slot), fresh);
            worker->budget -= START_COST;
            worker->fired -= ssa_events(r);
        }
        const uint recorded = job->recorded;
        if (fresh) {
            replica_start(r);
        }
        const bool runs = ssa_attend(r, job, (uint)slot, fresh);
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

// Points `r` at a lane's private cells. A tabled replica's are found when it is loaded.
static inline INLINED void lane_select(Replica *r, vreal *private_cells, uint lane) {
#if !TABLED && LANE_COUNT == 1
    r->cells = private_cells;
#elif !TABLED
    r->cells = (real *)(private_cells + lane / WIDTH * CELLS) + lane % WIDTH;
#endif
}

__kernel void advance(ADVANCE_PARAMETERS) {
    Job job = ADVANCE_JOB;
    Worker worker = {states, board, budget, 0, 0};
    Replica replica = {0, constants, series, tables, 0, seed, 0};
    Replica *r = &replica;
    vreal cells[TABLED ? 1 : PACKS * CELLS] = {0};
    vword ids[PACKS] = {0};
    int slots[LANE_COUNT];
    held += get_global_id(0) * LANE_COUNT;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        slots[lane] = held[lane];
    }
    // With few replicas, each work-item takes only its share of them.
    const uint share = (count - 1) / (uint)get_global_size(0) / WIDTH + 1;
    const int packs = (int)min(share, (uint)PACKS);

    // One loop, and not two nested ones: on a GPU, a work-item that left an inner loop would wait
    // for all its neighbours to leave it too.
    uint busy = 0;
    for (uint waiting = ~0U >> (32 - packs * WIDTH);; worker.budget--) {
        while (waiting != 0) {
            const uint lane = LANE_COUNT == 1 ? 0 : 31 - clz(waiting), bit = 1U << lane;
            lane_select(r, cells, lane);
            slots[lane] = worker_serve(&worker, r, &job, slots[lane], (busy & bit) != 0);
            ((word *)ids)[lane] = r->id;
            busy = slots[lane] == NO_REPLICA ? busy & ~bit : busy | bit;
            if (!TABLED && slots[lane] == NO_REPLICA) {
                M(CELL_LIMIT) = -1;
            }
            waiting = LANE_COUNT == 1 ? 0 : waiting & ~bit;
        }
        const bool running = busy != 0 && worker.budget >= 0;
        if (!neighbours_go_on(running)) {
            break;
        }
#if TABLED
        const Lanes all = {r->cells, constants, tables};
#else
        const Lanes all = {cells, constants, tables};
#endif
        waiting = running ? ssa_turn(all, r, ids, packs) & busy : 0;
    }

    for (int lane = 0; lane < LANE_COUNT; lane++) {
        held[lane] = slots[lane];
        lane_select(r, cells, lane);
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
