// What every method does with one replica: start it, run its events, and record it.

typedef volatile __global LaunchCounters *Counters;

// Every method's kernel is `advance(ADVANCE_PARAMETERS)`, which takes `count` slots through the
// outputs from first_output up to last_output. A launch returns when it has spent its budget, and
// the host launches again until the counters show that every replica is through. The slots hold
// `replicas` replicas of one point of the study, then the same replicas of the next, and so on.
#define ADVANCE_PARAMETERS                                                                         \
    __global real *states, __global int *held, Counters counters, CONSTANT_SPACE real *constants,  \
        __global const real *series, __global const int *tables, __global const real *times,       \
        __global real *values, __global real *finals, ulong seed, ulong max_events,                \
        uint first_replica, uint count, uint first_output, uint last_output, uint outputs,         \
        int budget, __global const real *points, uint first_point, uint replicas,                  \
        __global const uint *streams, __global real *workspace, __global real *queues,             \
        ulong queue_cells

typedef struct {
    __global const real *times;
    __global real *values, *finals;
    ulong max_events;
    uint count, first_output, last_output, outputs;
    uint recorded; // by this work-item
    __global const real *points;
    uint first_point, first_replica, replicas;
    __global const uint *streams; // by point: see shard_stream in src/simulation/shard.h
    __global real *queues;
    ulong queue_cells;
    Counters counters;
} Job;

#define ADVANCE_JOB                                                                                \
    {                                                                                              \
        times, values, finals, max_events, count, first_output, last_output, outputs, 0, points,   \
            first_point, first_replica, replicas, streams, queues, queue_cells, counters           \
    }

// Gives `r` the identity of a slot. Its id chooses its random numbers.
static inline void replica_select(Replica *r, const Job *job, uint slot) {
    const uint point = slot < job->replicas ? 0 : slot / job->replicas;
    r->id = (job->first_replica + slot - point * job->replicas) |
            job->streams[job->first_point + point];
#ifdef ORIGIN_ROWS
    r->row = (job->first_replica + slot - point * job->replicas) % ORIGIN_ROWS;
#endif
#ifdef POOL_ROWS
    r->pool_row = (job->first_replica + slot - point * job->replicas) % POOL_ROWS;
#endif
    r->point = job->points + (ulong)(job->first_point + point) * VARYING;
#if STAYS
    r->queues = job->queues + slot * job->queue_cells;
    r->queue_cells = job->queue_cells;
    r->wanted = &job->counters->wanted;
#endif
}

// Whether a replica that a lane has just claimed needs replica_begin, and then its events fired.
static inline INLINED bool job_begins(const Job *job) {
    return RESUMABLE || job->first_output == 0;
}

// Gives a selected replica, whose cells are all 0, its initial values. In a resumable plan it also
// takes up one that has been advanced before, whose state and parameters may have changed since.
static inline INLINED void replica_begin(Replica *r, const Job *job) {
    model_point(r, 0);
    if (RESUMABLE && job->first_output > 0) {
        SET(CELL_CLOCK, job->times[job->first_output - 1]);
    } else {
#ifdef ORIGIN_ROWS
        SET(CELL_ORIGIN_ROW, (real)r->row);
#endif
#ifdef POOL_ROWS
        SET(CELL_POOL_ROW, (real)r->pool_row);
#endif
        model_start(r, 0);
#if AGENDA && TIMERS
        WITH_TABLES(agenda_start(r, 0));
#endif
    }
#if STAYS
    r->out = r->queues + STAY_ARGUMENTS;
    model_stays(r, 0);
    if (M(CELL_FAULT) == 0) {
        WITH_TABLES(stays_begin(r, M(CELL_CLOCK), job->first_output == 0));
    }
#endif
#ifdef CELL_HORIZON
    SET(CELL_HORIZON, job->times[job->last_output - 1]);
#endif
}

// Events at one instant that go on for longer than this are taken to be a loop.
#define MOST_FIRINGS (1000 + 10 * EVENTS)

static inline bool replica_fail(Replica *r, int fault) {
    SET(CELL_FAULT, (real)fault);
    return false;
}

// If it has, its clock is set to `t`, which the message will give as the time.
static inline INLINED bool replica_has_failed(Replica *r, real t) {
    if (M(CELL_FAULT) == 0) {
        return false;
    }
    SET(CELL_CLOCK, t);
    return true;
}

// Moves CELL_NEXT_EVENT on to the next event that is due, and returns whether there is one. The
// rows of events that come before it are fired on the way.
static inline INLINED bool replica_find_event(Replica *r, real t) {
    for (;;) {
        model_mark_due(r, t);
#if AGENDA
        WITH_TABLES(agenda_choose(r, t));
#endif
#if ROW_EVENTS
        const int due = rows_due(r);
        if (due >= 0) {
            WITH_TABLES(rows_fire(r, t, due));
            if (M(CELL_FAULT) != 0) {
                return false;
            }
            continue;
        }
#endif
        return M(CELL_NEXT_EVENT) >= 0;
    }
}

#ifdef CONTINUOUS_STATES
// Lets the continuous states go on from `t`: see src/plan/continuous/continuous.c.
static inline INLINED void replica_renew_paths(Replica *r, real t) {
    model_continuous_renew(r, t);
#ifdef CELL_PIECE_FAILED
    do {
        model_continuous_piece(r, t);
    } while (M(CELL_PIECE_FAILED) != 0);
#endif
}
#endif

// Fires the events that are due at `t`, one by one, and then updates the outcomes' trackers.
static inline bool replica_fire_events(Replica *r, real t) {
    SET(CELL_NOW, t + time_slack(t));
#ifdef CONTINUOUS_STATES
    if (M(CELL_FAULT) == 0) {
        model_continuous_arrive(r, t);
    }
    if (replica_has_failed(r, t)) {
        return false;
    }
#endif
#ifdef CELL_STAY_NEXT
    WITH_TABLES(stays_before_events(r, t));
    if (replica_has_failed(r, t)) {
        return false;
    }
#endif
#ifdef CELL_NEXT_WHOLE_TIME
    if (M(CELL_NEXT_WHOLE_TIME) <= M(CELL_NOW)) {
        model_pass_whole_time(r, t);
    }
#endif
#ifdef CELL_BURN_IN_END
    if (M(CELL_BURN_IN_END) <= M(CELL_NOW)) {
        model_end_burn_in(r, t);
    }
#endif
#if EVENTS || ROW_EVENTS
    SET(CELL_NEXT_EVENT, -1);
    for (int firings = 0; replica_find_event(r, t); firings++) {
        if (firings == MOST_FIRINGS) {
            SET(CELL_FAULT_VALUE, M(CELL_NEXT_EVENT));
            replica_fail(r, FAULT_LOOP);
        } else {
#if AGENDA
            WITH_TABLES(agenda_fire(r, t));
#else
            switch ((int)M(CELL_NEXT_EVENT)) { EVENT_CASES }
#endif
#if STAYS
            WITH_TABLES(stays_after_event(r, t));
#endif
        }
        if (replica_has_failed(r, t)) {
            return false;
        }
    }
#endif
#if ROW_EVENTS
    if (replica_has_failed(r, t)) {
        return false;
    }
#endif
#ifdef CONTINUOUS_STATES
    replica_renew_paths(r, t);
#endif
#if STAYS && !STAYS_WHOLE
    WITH_TABLES(stays_set_flows(r, t));
#endif
    model_track(r, t);
    return true;
}

// Likewise, and then what no transition changes.
static inline bool replica_settle(Replica *r, real t) {
    if (!replica_fire_events(r, t)) {
        return false;
    }
    model_refresh(r, t);
    return true;
}

// Records the next output.
static inline bool replica_observe(Replica *r, Job *job, uint slot) {
    const uint output = (uint)M(CELL_OUTPUT);
    const real t = job->times[output];
    r->out = job->values + ((ulong)(output - job->first_output) * job->count + slot) * SERIES;
#if (__x86_64__ || __aarch64__) && !WEIGHED
    // A processor does not foresee writes to so many rows. Later slots are written soon.
    __builtin_prefetch((const void *)(ulong)(r->out + 4 * SERIES), 1);
#endif
#ifdef CONTINUOUS_STATES
    model_continuous_show(r, t);
    if (replica_has_failed(r, t)) {
        return false;
    }
#endif
#if WEIGHED
    if (job->values) {
        model_show(r, t);
    }
#endif
    model_observe(r, t);
    if (replica_has_failed(r, t)) {
        return false;
    }
    SET(CELL_OUTPUT, (real)(output + 1));
    job->recorded++;
    return true;
}

// Likewise, and after the last one the finals.
static inline bool replica_record(Replica *r, Job *job, uint slot) {
    if (!replica_observe(r, job, slot)) {
        return false;
    }
    if ((uint)M(CELL_OUTPUT) == job->outputs) {
        const real t = job->times[job->outputs - 1];
        model_conclude(r, t);
#if WEIGHED
        model_judge(r, t);
#endif
        r->out = job->finals + (ulong)slot * FINALS;
        if (!WEIGHED || job->values) {
            model_finish(r, t);
#if KEEPS_STAYS
            r->queues = job->queues + slot * job->queue_cells;
            WITH_TABLES(stays_keep(r, t));
#endif
        }
    }
    return true;
}

// Whether this work-item, or one that the hardware runs in step with it, wants to go on. A loop
// that ends on this keeps them in step. NVIDIA's would otherwise drift apart for good after a
// branch that holds an atomic operation, and run one at a time.
static inline INLINED bool neighbours_go_on(bool wanted) {
#if NVIDIA && !ASSISTED
    uint any;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.any.pred p, p, -1; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(any)
                     : "r"((uint)wanted));
    return any != 0;
#else
    return wanted;
#endif
}

// A replica that fails ends a run. A particle that does only loses its weight.
static inline void counter_fail(Counters counters, uint slot) {
    if (!WEIGHED) {
        atomic_min(&counters->failed, slot);
    }
}

static inline void counter_add(volatile __global uint *counter, uint amount) {
    if (amount != 0) {
        atomic_add(counter, amount);
    }
}

static inline void counter_add_wide(volatile __global uint *words, ulong amount) {
    if (amount != 0) {
        const uint before = atomic_add(words, (uint)amount);
        counter_add(words + 1, (uint)(amount >> 32) + (before + (uint)amount < before));
    }
}
