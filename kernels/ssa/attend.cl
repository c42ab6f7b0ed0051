// What the exact method does for one replica between bursts of transitions: outputs, events, breaks
// in time, the windows of thinned rates, and faults.
//
// Draw n of a replica gives the wait from its clock, and the channel. The clock moves only when a
// draw is used, so stopping for an output, or for an event that changes no rate, leaves the next
// transition exactly where it was.

// A counter is two cells of bits: 31 low ones, which the hot loop adds to, and the rest.
#define COUNTER_PERIOD 0x80000000U
// A window is halved after this many rejections, and doubled if it ends with a quarter as many.
#define MOST_REJECTIONS 12

static inline ulong counter_value(real low, real high) {
    return (ulong)real_to_bits(high) * COUNTER_PERIOD + real_to_bits(low);
}

#define COUNTER(name) counter_value(M(CELL_##name), M(CELL_##name##_HIGH))
#define ADD_TO_COUNTER(name, amount)                                                               \
    do {                                                                                           \
        const ulong sum = COUNTER(name) + (amount);                                                \
        M(CELL_##name) = real_from_bits((word)(sum % COUNTER_PERIOD));                             \
        M(CELL_##name##_HIGH) = real_from_bits((word)(sum / COUNTER_PERIOD));                      \
    } while (0)

static inline ulong ssa_events(Replica *r) {
    return COUNTER(DRAWS) - (HAS_STOPS ? COUNTER(IDLE) : 0) -
           (THINNED ? (ulong)M(CELL_REJECTED) : 0);
}

static inline real window_width(Replica *r) {
    return M(CELL_WINDOW_END) - M(CELL_WINDOW_START);
}

// A rate with no bound in a window this short is taken to have none.
static inline real narrowest_window(real t) {
    return ep_greater(t * REAL(1e-6), REAL(1e-30));
}

static inline void window_open(Replica *r, real t, real width) {
    ADD_TO_COUNTER(IDLE, (ulong)M(CELL_REJECTED));
    M(CELL_REJECTED) = 0;
    M(CELL_WINDOW_START) = t;
    M(CELL_WINDOW_END) = t + ep_greater(width, narrowest_window(t));
    model_refresh(r, t);
}

static inline bool ssa_start(Replica *r) {
    model_start(r, 0);
    M(CELL_WINDOW_END) = 1;
    if (M(CELL_FAULT) != 0 || !replica_settle(r, 0)) {
        return false;
    }
    solver_update(r);
    return true;
}

// Passes the time `stop`, before which no transition comes.
static inline bool ssa_cross(Replica *r, real stop) {
    const real total = M(CELL_TOTAL);
    const bool renewed = THINNED && stop == M(CELL_WINDOW_END);
    if (renewed) {
        window_open(r, stop, window_width(r) * (M(CELL_REJECTED) <= MOST_REJECTIONS / 4 ? 2 : 1));
    }
    if (stop == M(CELL_STOP) && !replica_settle(r, stop)) {
        return false;
    }
    solver_update(r);
    // Waits have no memory, so under another total rate a new one can start here.
    if (renewed || M(CELL_TOTAL) != total || M(CELL_LOWEST) < 0) {
        M(CELL_CLOCK) = stop;
        M(CELL_CLOCK_REST) = 0;
        ADD_TO_COUNTER(DRAWS, 1);
        ADD_TO_COUNTER(IDLE, 1);
    }
    M(CELL_NEXT) = stop;
    return true;
}

// Deals with whatever the last transition brought about.
static inline bool ssa_respond(Replica *r, const Job *job) {
    ADD_TO_COUNTER(DRAWS, 0);
    if (ssa_events(r) > job->max_events) {
        return replica_fail(r, FAULT_EVENTS);
    }
    if (M(CELL_FAULT) != 0) {
        return false;
    }
    const real t = M(CELL_CLOCK);
    if (HAS_TRIGGERS && M(CELL_TRIGGERED) != 0) {
        M(CELL_TRIGGERED) = 0;
        if (!replica_settle(r, t)) {
            return false;
        }
        solver_update(r);
    }
    const bool unbounded = !(M(CELL_TOTAL) < REAL_INFINITY);
    const bool narrowest = !THINNED || window_width(r) < 2 * narrowest_window(t);
    if (M(CELL_LOWEST) < 0 || (unbounded && narrowest)) {
        return replica_fail(r, FAULT_RATE);
    }
    if (THINNED && (unbounded || M(CELL_REJECTED) >= MOST_REJECTIONS)) {
        window_open(r, t, window_width(r) / 2);
        solver_update(r);
        M(CELL_NEXT) = t;
    }
    return true;
}

// The next transition is known to come no sooner than CELL_NEXT. Does all that comes before that,
// and returns whether the replica is to run on, up to CELL_LIMIT.
static inline INLINED bool ssa_attend(Replica *r, Job *job, uint slot) {
    if (!ssa_respond(r, job)) {
        return false;
    }
    while ((uint)M(CELL_OUTPUT) < job->last_output) {
        const real output = job->times[(uint)M(CELL_OUTPUT)];
        const real stop = THINNED ? ep_lesser(M(CELL_STOP), M(CELL_WINDOW_END)) : M(CELL_STOP);
        const bool stops = HAS_STOPS && stop <= output + time_slack(output);
        M(CELL_LIMIT) = stops ? stop : output;
        if (!(M(CELL_NEXT) > M(CELL_LIMIT))) {
            return true;
        }
        if (!(stops ? ssa_cross(r, stop) : replica_record(r, job, slot))) {
            return false;
        }
    }
    return false;
}
