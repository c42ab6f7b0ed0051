// The work of the rejection solver that can be shared: batches of random numbers, and long slices.
//
// A replica's events come one after another, so one work-item makes them. Where a GPU would
// otherwise have idle lanes, that work-item has a warp to itself, and the other 31 are its
// *assistants*. They wait at the warp's barrier for an order, and it waits there until they are
// through. The two sides meet from different places in the code, which NVIDIA's GPUs allow since
// Volta. Nothing but the time depends on who does the work.

typedef struct {
    real wait, choice;
#if SINGLE
    real share; // a choice has too few digits to be used within a token as well
#endif
} Draw;

// The hot loop makes this many blocks of random bits at once, and returns when it has used them.
#if ASSISTED
#define BLOCKS_IN_A_ROUND 31
#define DRAW_SPACE __local
#else
#define BLOCKS_IN_A_ROUND (NVIDIA ? 4 : 16)
#define DRAW_SPACE __private
#endif

static inline INLINED void draws_make(Replica *r, DRAW_SPACE Draw *pair, uint number, word period) {
    const RandomBlock block = ep_philox(r->seed, r->id, number, period, PURPOSE_TRANSITIONS);
    real waits[2];
    ep_waits(block, waits);
    pair[0] = (Draw){waits[0], ep_choice(block.w[0], block.w[1])};
    pair[1] = (Draw){waits[1], ep_choice(block.w[2], block.w[3])};
#if SINGLE
    const RandomBlock more =
        ep_philox(r->seed, r->id, number | COUNTER_PERIOD, period, PURPOSE_TRANSITIONS);
    pair[0].share = ep_choice(more.w[0], more.w[1]);
    pair[1].share = ep_choice(more.w[2], more.w[3]);
#endif
}

enum { TASK_DRAWS, TASK_RATES, TASK_EXACT, TASK_LEAVE };

static inline INLINED void run_slice(Replica *r, int task, real t, int begin, int end) {
    if (task == TASK_RATES) {
        model_rates_slice(r, t, begin, end);
    } else {
        model_exact_slice(r, t, begin, end);
    }
}

#if ASSISTED
struct Orders {
    Draw draws[2 * BLOCKS_IN_A_ROUND];
    __global real *cells;
    real t;
    int task, begin, levels;
    uint id;
};

#define WHOLE_WARP 0xFFFFFFFFU
#define ONLY_ASSISTANTS 0xFFFFFFFEU

static inline INLINED void warp_meet(uint lanes) {
    __asm__ volatile("bar.warp.sync %0;" ::"r"(lanes) : "memory");
}

static inline INLINED void assistants_order(Replica *r, int task, real t, int begin, int levels) {
    r->orders->cells = r->cells;
    r->orders->t = t;
    r->orders->task = task;
    r->orders->begin = begin;
    r->orders->levels = levels;
    r->orders->id = r->id;
    warp_meet(WHOLE_WARP);
    warp_meet(WHOLE_WARP);
}

static inline INLINED void assistants_serve(Replica *r, int member) {
    for (int task = TASK_DRAWS; task != TASK_LEAVE; warp_meet(WHOLE_WARP)) {
        warp_meet(WHOLE_WARP);
        task = r->orders->task;
        r->cells = r->orders->cells;
        r->id = r->orders->id;
        int begin = r->orders->begin;
        if (task == TASK_DRAWS) {
            draws_make(r, r->orders->draws + 2 * member, (uint)(begin + member),
                       real_to_bits(M(CELL_DRAWS_HIGH)));
        } else if (task != TASK_LEAVE) {
            const real t = r->orders->t;
            for (__global const int *end = r->tables + r->orders->levels; *end >= 0;
                 begin = *end++) {
#pragma unroll 1
                for (int i = begin + member; i < *end; i += BLOCKS_IN_A_ROUND) {
                    run_slice(r, task, t, i, i + 1);
                }
                warp_meet(ONLY_ASSISTANTS);
            }
        }
    }
}
#endif

static inline INLINED void work_do(Replica *r, int task, real t, Work work) {
#if ASSISTED
    if (work.levels != 0) {
        assistants_order(r, task, t, work.begin, work.levels);
        return;
    }
#endif
    run_slice(r, task, t, work.begin, work.end);
}

// Returns the draws from the block `first` on, which it puts in `room` unless it has assistants.
static inline INLINED DRAW_SPACE const Draw *draws_fill(Replica *r, Draw *room, uint first) {
#if ASSISTED
    assistants_order(r, TASK_DRAWS, 0, (int)first, 0);
    return r->orders->draws;
#else
    // A CPU's compiler makes this loop a vector's work.
    const word period = real_to_bits(M(CELL_DRAWS_HIGH));
    for (uint i = 0; i < BLOCKS_IN_A_ROUND; i++) {
        draws_make(r, room + 2 * i, first + i, period);
    }
    return room;
#endif
}
