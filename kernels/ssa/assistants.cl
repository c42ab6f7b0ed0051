// The work of the rejection solver that can be shared: batches of random numbers, long slices, and
// the proposals themselves (speculation.cl).
//
// A replica belongs to one work-item. Where a GPU would
// otherwise have idle lanes, that work-item has a warp to itself, and the other 31 are its
// *assistants*. They wait at the warp's barrier for an order, and it waits there until they are
// through. The two sides meet from different places in the code, which NVIDIA's GPUs allow since
// Volta. Nothing but the time depends on who does the work.

// The hot loop makes this many blocks of random bits at once, and returns when it has used them.
#define ASSISTANTS 31
#if ASSISTED
#define BLOCKS_IN_A_ROUND ASSISTANTS
#define DRAW_SPACE __local
#else
#define BLOCKS_IN_A_ROUND (NVIDIA ? 4 : 16)
#define DRAW_SPACE __private
#endif
#define DRAWS_IN_A_ROUND (2 * BLOCKS_IN_A_ROUND)

typedef struct {
    real waits[DRAWS_IN_A_ROUND], choices[DRAWS_IN_A_ROUND];
    // Where each choice falls: on a place among the tokens, and at a share of the rate that its
    // group holds. The share is infinite for the overflows.
    real shares[DRAWS_IN_A_ROUND];
    int places[DRAWS_IN_A_ROUND];
#if SINGLE
    real seconds[DRAWS_IN_A_ROUND]; // a choice has too few digits to give the share as well
#endif
} Draws;

static inline INLINED void draws_make(Replica *r, DRAW_SPACE Draws *draws, int i, uint number,
                                      word period) {
    const RandomBlock block = ep_philox(r->seed, r->id, number, period, PURPOSE_TRANSITIONS);
    real waits[2];
    ep_waits(&block, 1, waits);
    draws->waits[i] = waits[0];
    draws->waits[i + 1] = waits[1];
    draws->choices[i] = ep_choice(block.w[0], block.w[1]);
    draws->choices[i + 1] = ep_choice(block.w[2], block.w[3]);
#if SINGLE
    const RandomBlock more =
        ep_philox(r->seed, r->id, number | COUNTER_PERIOD, period, PURPOSE_TRANSITIONS);
    draws->seconds[i] = ep_choice(more.w[0], more.w[1]);
    draws->seconds[i + 1] = ep_choice(more.w[2], more.w[3]);
#endif
}

static inline INLINED void draws_place(DRAW_SPACE Draws *draws, int i, const Tokens *tokens,
                                       real per_unit) {
    const real beyond = draws->choices[i] * tokens_total(tokens) - tokens->overflows;
    const real position = (beyond >= 0 ? beyond : 0) * per_unit;
    const int place = min((int)position, max(tokens->places - 1, 0));
#if SINGLE
    const real share = draws->seconds[i];
#else
    const real share = position - (real)place;
#endif
    draws->places[i] = place;
    draws->shares[i] = beyond >= 0 ? share : REAL_INFINITY;
}

typedef struct {
    real time;
#if SINGLE
    real rest; // that rounding has kept out of it
#endif
} Clock;

// The clock after a wait, which is in units of the mean wait.
static inline INLINED Clock clock_after(Clock clock, real wait, real total, real mean_wait) {
#if SINGLE
    const real step = wait / total + clock.rest, time = clock.time + step;
    return (Clock){time, step - (time - clock.time)};
#else
    return (Clock){fma(wait, mean_wait, clock.time)};
#endif
}

enum {
    TASK_DRAWS,
    TASK_PLACES,
    TASK_SPECULATE,
    TASK_RATES,
    TASK_EXACT,
    TASK_LOAD,
    TASK_SAVE,
    TASK_LEAVE
};

static inline INLINED void run_slice(Replica *r, int task, real t, int begin, int end) {
    if (task == TASK_RATES) {
        model_rates_slice(r, t, begin, end);
    } else {
        model_exact_slice(r, t, begin, end);
    }
}

// Trackers of smooth functions have to follow every event.
#if ASSISTED && MOSTLY_SIMPLE && !defined(CELL_BEHIND)
#define SPECULATES 1
#else
#define SPECULATES 0
#endif
#define CLOCK_BATCH 16
#define WRITERS 512

// How far the hot loop has come, while speculation.cl takes it on.
typedef struct {
    Tokens tokens;
    Clock clocks[DRAWS_IN_A_ROUND + CLOCK_BATCH]; // before each draw
    uint used, end, rejected;                     // draws
    // By the low bits of a cell: the first assistant that would change it. UINT_MAX between tries.
    uint writers[WRITERS];
} Speculation;

#if ASSISTED
struct Orders {
    Draws draws;
#if SPECULATES
    Speculation speculation;
#endif
#if LOCAL_CELLS
    real cells[CELLS];
#endif
    __global real *state;
    real t;
    int task, begin, levels;
    uint id;
};

#define WHOLE_WARP 0xFFFFFFFFU
#define ONLY_ASSISTANTS 0xFFFFFFFEU

static inline INLINED void warp_meet(uint lanes) {
    __asm__ volatile("bar.warp.sync %0;" ::"r"(lanes) : "memory");
}

// Bit i says whether it holds for member i.
static inline INLINED uint assistants_vote(bool holds) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                     : "=r"(lanes)
                     : "r"((uint)holds), "r"(ONLY_ASSISTANTS));
    return lanes >> 1;
}

static inline INLINED int assistants_read(int value, int member) {
    int theirs;
    __asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                     : "=r"(theirs)
                     : "r"(value), "r"(member + 1), "r"(ONLY_ASSISTANTS));
    return theirs;
}

// Gives the sum of all their values to the member `taker`.
static inline INLINED real assistants_add(real value, int member, int taker) {
    const int rank = member - taker + (member < taker ? ASSISTANTS : 0);
    UNROLLED
    for (int gap = 16; gap > 0; gap /= 2) {
        const int other = member + gap - (member + gap < ASSISTANTS ? 0 : ASSISTANTS);
#if SINGLE
        const real theirs = as_float(assistants_read(as_int(value), other));
#else
        const int2 halves = as_int2(value);
        const real theirs =
            as_double((int2)(assistants_read(halves.x, other), assistants_read(halves.y, other)));
#endif
        value += rank + gap < ASSISTANTS ? theirs : 0;
    }
    return value;
}

static inline INLINED void speculate(Replica *r, __local Speculation *shared,
                                     __local const Draws *draws, int member);

static inline INLINED void assistants_order(Replica *r, int task, real t, int begin, int levels) {
#if !LOCAL_CELLS
    r->orders->state = r->cells;
#endif
    r->orders->t = t;
    r->orders->task = task;
    r->orders->begin = begin;
    r->orders->levels = levels;
    r->orders->id = r->id;
    warp_meet(WHOLE_WARP);
    warp_meet(WHOLE_WARP);
}

static inline INLINED void assistants_serve(Replica *r, int member) {
#if SPECULATES
    for (int i = member; i < WRITERS; i += ASSISTANTS) {
        r->orders->speculation.writers[i] = UINT_MAX;
    }
#endif
    for (int task = TASK_DRAWS; task != TASK_LEAVE; warp_meet(WHOLE_WARP)) {
        warp_meet(WHOLE_WARP);
        task = r->orders->task;
#if LOCAL_CELLS
        r->cells = r->orders->cells;
#else
        r->cells = r->orders->state;
#endif
        r->id = r->orders->id;
        int begin = r->orders->begin;
        if (task == TASK_DRAWS) {
            draws_make(r, &r->orders->draws, 2 * member, (uint)(begin + member),
                       real_to_bits(M(CELL_DRAWS_HIGH)));
        }
        if (task <= TASK_PLACES) {
            const Tokens tokens = tokens_of(r);
            draws_place(&r->orders->draws, 2 * member, &tokens, M(CELL_PER_UNIT));
            draws_place(&r->orders->draws, 2 * member + 1, &tokens, M(CELL_PER_UNIT));
#if SPECULATES
        } else if (task == TASK_SPECULATE) {
            speculate(r, &r->orders->speculation, &r->orders->draws, member);
#endif
#if LOCAL_CELLS
        } else if (task == TASK_LOAD) {
            for (int i = member; i < CELLS; i += ASSISTANTS) {
                M(i) = i < begin ? r->orders->state[i] : 0;
            }
        } else if (task == TASK_SAVE) {
            for (int i = member; i < CELLS; i += ASSISTANTS) {
                r->orders->state[i] = M(i);
            }
#endif
        } else if (task != TASK_LEAVE) {
            const real t = r->orders->t;
            for (__global const int *end = r->tables + r->orders->levels; *end >= 0;
                 begin = *end++) {
#pragma unroll 1
                for (int i = begin + member; i < *end; i += ASSISTANTS) {
                    run_slice(r, task, t, i, i + 1);
                }
                warp_meet(ONLY_ASSISTANTS);
            }
        }
    }
}
#endif

#if LOCAL_CELLS
// The assistants copy the state in, or fill it with zeros, and copy it out again.
static inline INLINED void solver_load(Replica *r, __global real *state, bool fresh) {
    r->cells = r->orders->cells;
    r->orders->state = state;
    assistants_order(r, TASK_LOAD, 0, fresh ? 0 : CELLS, 0);
}

static inline INLINED void solver_save(Replica *r, __global real *state) {
    r->orders->state = state;
    assistants_order(r, TASK_SAVE, 0, 0, 0);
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

// Finds where the draws fall, after the number of places or the overflows have changed.
static inline INLINED void draws_place_all(Replica *r, DRAW_SPACE Draws *draws,
                                           const Tokens *tokens) {
#if ASSISTED
    tokens_put_away(r, tokens);
    assistants_order(r, TASK_PLACES, 0, 0, 0);
#else
    const real per_unit = M(CELL_PER_UNIT);
    for (int i = 0; i < DRAWS_IN_A_ROUND; i++) {
        draws_place(draws, i, tokens, per_unit);
    }
#endif
}

// Makes the draws from the block `first` on. Returns whether it has placed them too.
static inline INLINED bool draws_fill(Replica *r, DRAW_SPACE Draws *draws, uint first) {
#if ASSISTED
    assistants_order(r, TASK_DRAWS, 0, (int)first, 0);
#else
    // A CPU's compiler makes this loop a vector's work.
    const word period = real_to_bits(M(CELL_DRAWS_HIGH));
    for (int i = 0; i < BLOCKS_IN_A_ROUND; i++) {
        draws_make(r, draws, 2 * i, first + (uint)i, period);
    }
#endif
    return ASSISTED;
}
