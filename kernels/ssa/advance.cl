// The exact method's kernel. A lane leaves the hot loop only for the slow path, and takes the next
// waiting replica when its own is through.

// What the slow path takes from the budget, in rounds of the hot loop.
#define RECORD_COST (1 + SERIES / 16)
#define START_COST (1 + CELLS / 16)
// The rounds that a lane may take before its neighbours can use the slow path.
#if QUICK_OUTPUTS
#define BURST (THINNED || HAS_TRIGGERS ? 8 : 32)
#elif BY_REJECTION
#define BURST (BLOCKS_IN_A_ROUND < 16 ? 4 : 1)
#else
#define BURST (TABLED && !THINNED && !HAS_TRIGGERS ? 8 : 1)
#endif

// A CPU's work-items claim replicas in runs. Its cores would otherwise share lines of the cache at
// every output, and wait for their writes to land before each claim.
#define LONGEST_RUN (LANE_COUNT > 1 ? 64 : 1)

// What a work-item keeps between launches, as model/launch.cl describes it.
typedef struct {
    int slots[LANE_COUNT];
    int next, end; // of the run that it has claimed
} HeldSlots;

typedef struct {
    __global real *states;
    Counters counters;
    int budget;
    uint run;       // slots to claim at a time
    uint next, end; // of those claimed, and not yet taken
    uint failed;    // the lowest failed slot that it has heard of
    ulong events, fired;
} Worker;

static inline INLINED __global real *worker_state(const Worker *worker, int slot) {
    return worker->states + (ulong)slot * SAVED_CELLS;
}

static inline INLINED void worker_read_failures(Worker *worker) {
    worker->failed = WEIGHED ? UINT_MAX : atomic_or(&worker->counters->failed, 0);
}

static inline INLINED int worker_claim(Worker *worker, const Job *job) {
    if (worker->budget <= 0) {
        return NO_REPLICA;
    }
    if (LONGEST_RUN == 1 || worker->next == worker->end) {
        worker->next = min(atomic_add(&worker->counters->claimed, worker->run), job->count);
        worker->end = min(worker->next + worker->run, job->count);
        worker_read_failures(worker);
    }
    if (worker->next > worker->failed) {
        worker->next = worker->end;
    }
    return worker->next < worker->end ? (int)worker->next++ : NO_REPLICA;
}

// Runs the slow path for a lane's replica, and its successors, until one is ready for the hot loop.
// `slot` is not `loaded` at the start of a launch. Returns the replica that the lane is left with.
static inline INLINED int worker_prepare_lane(Worker *worker, Replica *r, Job *job, int slot,
                                              bool loaded) {
    for (;; slot = NO_REPLICA, loaded = false) {
        const bool begins = slot == NO_REPLICA && job_begins(job);
        slot = slot == NO_REPLICA ? worker_claim(worker, job) : slot;
        if (slot == NO_REPLICA || (!loaded && (uint)slot > worker->failed)) {
            return NO_REPLICA;
        }
        replica_select(r, job, (uint)slot);
        if (!loaded) {
            solver_load(r, worker_state(worker, slot), begins && job->first_output == 0);
            worker->budget -= START_COST;
            worker->fired -= ssa_events(r);
        }
        const uint recorded = job->recorded;
        if (begins) {
            replica_begin(r, job);
            M(CELL_CLOCK_REST) = 0;
        }
        const bool runs = ssa_slow_path(r, job, (uint)slot, begins);
        worker->budget -= (int)min((job->recorded - recorded) * (ulong)RECORD_COST, 1UL << 20);
        if (runs) {
            return slot;
        }
        solver_save(r, worker_state(worker, slot));
        worker->fired += ssa_events(r);
        if (M(CELL_FAULT) != 0) {
            counter_fail(worker->counters, (uint)slot);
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

// PoCL 3 loses local memory that is passed to a function.
#if LOCAL_CONSTANTS
#define RUN_LINKAGE static inline INLINED
#else
#define RUN_LINKAGE KERNEL_BODY
#endif

RUN_LINKAGE void worker_run(Worker worker, Job job, Replica replica, LaneConstants constants,
                            __global HeldSlots *held, int packs) {
    Replica *r = &replica;
    const ulong seed = replica.seed;
    vreal cells[TABLED ? 1 : PACKS * CELLS] = {0};
    vword ids[PACKS] = {0};
    int slots[LANE_COUNT];
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        slots[lane] = held->slots[lane];
    }
    worker.next = (uint)held->next;
    worker.end = (uint)held->end;
    worker_read_failures(&worker);

    // On a GPU, a work-item that leaves the inner loop waits for all its neighbours to leave it
    // too, so that loop is short.
    uint busy = 0;
    for (uint waiting = ~0U >> (32 - packs * WIDTH);; worker.budget -= BURST) {
        while (waiting != 0) {
            const uint lane = LANE_COUNT == 1 ? 0 : 31 - clz(waiting), bit = 1U << lane;
            lane_select(r, cells, lane);
            slots[lane] = worker_prepare_lane(&worker, r, &job, slots[lane], (busy & bit) != 0);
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
        Lanes all = {r->cells, constants, r->tables, seed};
#else
        Lanes all = {cells, constants, r->tables, seed};
#endif
#pragma unroll 1
        for (int burst = running ? 0 : BURST; burst < BURST && waiting == 0; burst++) {
            waiting = ssa_hot_loop(all, r, ids, packs) & busy;
            if (QUICK_OUTPUTS && waiting != 0) {
                lane_select(r, cells, 0);
                waiting = !ssa_pass_output(&all, r, &job, (uint)slots[0]);
            }
        }
    }

    for (int lane = 0; lane < LANE_COUNT; lane++) {
        held->slots[lane] = slots[lane];
        lane_select(r, cells, lane);
        if (slots[lane] != NO_REPLICA) {
            solver_save(r, worker_state(&worker, slots[lane]));
            worker.fired += ssa_events(r);
        }
    }
    const uint untaken = LONGEST_RUN > 1 ? worker.end - worker.next : 0;
    if (LONGEST_RUN > 1) {
        held->next = (int)worker.next;
        held->end = (int)worker.end;
    }
    counter_add(&worker.counters->held, popcount(busy) + untaken);
    counter_add(&worker.counters->recorded, job.recorded);
    counter_add_wide(worker.counters->events, worker.events);
    counter_add_wide(worker.counters->fired, worker.fired);
}

__kernel void advance(ADVANCE_PARAMETERS) {
#if LOCAL_CONSTANTS
    __local real lane_constants[CONSTANTS + 1] __attribute__((aligned(16)));
    for (int i = get_local_id(0); i < CONSTANTS; i += get_local_size(0)) {
        lane_constants[i] = constants[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#elif SPREAD_CONSTANTS
    vreal lane_constants[CONSTANTS + 1];
    for (int i = 0; i < CONSTANTS; i++) {
        lane_constants[i] = constants[i];
    }
#else
    const LaneConstants lane_constants = constants;
#endif
    // With few replicas, each work-item takes only its share of them.
    const uint share = (count - 1) / (uint)get_global_size(0) / WIDTH + 1;
    const Worker worker = {states, counters, budget,
                           clamp(share / PACKS / 4, 1U, (uint)LONGEST_RUN)};
    const Job job = ADVANCE_JOB;
    Replica replica = {0, constants, series, tables, 0, seed, 0};
#if ASSISTED
    __local struct Orders orders;
    replica.orders = &orders;
    if (get_local_id(0) > 0) {
        assistants_serve(&replica, (int)get_local_id(0) - 1);
        return;
    }
#endif
    worker_run(worker, job, replica, lane_constants, (__global HeldSlots *)held + get_global_id(0),
               (int)min(share, (uint)PACKS));
#if ASSISTED
    assistants_order(&replica, TASK_LEAVE, 0, 0, 0);
#endif
}
