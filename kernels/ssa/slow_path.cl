// What the exact method does for one replica between bursts of transitions: outputs, events, breaks
// in time, the windows of thinned rates, and faults.
//
// Draw n of a replica gives the wait from its clock, and the channel. The clock moves only when a
// draw is used, so stopping for an output, or for an event that changes no rate, leaves the next
// transition exactly where it was.

static inline ulong ssa_events(Replica *r) {
    return COUNTER(DRAWS) - (HAS_STOPS ? COUNTER(IDLE) : 0) -
           (THINNED ? (ulong)M(CELL_REJECTED) : 0);
}

static inline real window_width(Replica *r) {
    return M(CELL_WINDOW_END) - M(CELL_WINDOW_START);
}

// A rate with no bound in a window this short is taken to have none.
static inline real pole_window(real t) {
    return ep_greater(t * REAL(1e-6), REAL(1e-30));
}

static inline real narrowest_window(real t) {
    return ep_greater(4 * REAL_EPSILON * t, REAL(1e-30));
}

// What has to be done at the time `t` before a replica can go on.
typedef struct {
    real t;
    bool settle;   // events may be due
    real width;    // of a new window; or 0
    bool crossing; // `t` lies between transitions
    real narrower; // a width to take instead, if the new window proves to hold no pole; or 0
} Pending;

static inline INLINED bool ssa_do_pending(Replica *r, Pending pending) {
    const real total = M(CELL_TOTAL);
    if (THINNED && pending.width > 0) {
        ADD_TO_COUNTER(IDLE, (ulong)M(CELL_REJECTED));
        M(CELL_REJECTED) = 0;
        M(CELL_WINDOW_START) = pending.t;
        M(CELL_WINDOW_END) = pending.t + ep_greater(pending.width, narrowest_window(pending.t));
    }
#if HAS_TOUCHES
    const bool is_current = pending.settle && touches_settle(r, pending.t) && pending.width == 0;
    if (M(CELL_FAULT) != 0) {
        M(CELL_CLOCK) = pending.t;
        return false;
    }
#else
    const bool is_current = false;
#endif
    if (!is_current) {
        if (pending.settle && !replica_fire_events(r, pending.t)) {
            return false;
        }
        model_refresh(r, pending.t);
        solver_update(r);
    }
    // Waits have no memory, so under another total rate a new one can start here.
    if (pending.crossing && (pending.width > 0 || M(CELL_TOTAL) != total || M(CELL_LOWEST) < 0)) {
        M(CELL_CLOCK) = pending.t;
        M(CELL_CLOCK_REST) = 0;
        ADD_TO_COUNTER(DRAWS, 1);
        ADD_TO_COUNTER(IDLE, 1);
    }
    M(CELL_NEXT) = pending.t;
    return true;
}

// Finds what the last transition brought about.
static inline INLINED bool ssa_review(Replica *r, const Job *job, Pending *pending) {
    ADD_TO_COUNTER(DRAWS, 0);
    if (ssa_events(r) > job->max_events) {
        return replica_fail(r, FAULT_EVENTS);
    }
    if (M(CELL_FAULT) != 0) {
        return false;
    }
    if (HAS_TRIGGERS && M(CELL_TRIGGERED) != 0) {
        M(CELL_TRIGGERED) = 0;
        pending->settle = true;
        return true;
    }
    const bool unbounded = !(M(CELL_TOTAL) < TOTAL_LIMIT);
    const real pole = pole_window(pending->t), halved = window_width(r) / 2;
    if (!pending->settle && (M(CELL_LOWEST) < 0 || (unbounded && (!THINNED || halved < pole)))) {
        return replica_fail(r, FAULT_RATE);
    }
    if (THINNED && (unbounded || M(CELL_REJECTED) >= MOST_REJECTIONS)) {
        // Windows that only ever shrank would creep up to a pole, and never take it in.
        pending->width = ep_greater(halved, pole);
        pending->narrower = halved < pole ? halved : 0;
    }
    return true;
}

// The next time at which events may be due, or a stay ends.
static inline INLINED real ssa_next_stop(Replica *r) {
#if STAYS
    return ep_lesser(M(CELL_STOP), EARLIEST(1));
#else
    return M(CELL_STOP);
#endif
}

static inline INLINED Pending ssa_pending_at(Replica *r, real stop) {
    const real growth = M(CELL_REJECTED) <= MOST_REJECTIONS / 4 ? 2 : 1;
    const bool renewed = THINNED && stop == M(CELL_WINDOW_END);
    return (Pending){stop, stop == ssa_next_stop(r), renewed ? growth * window_width(r) : 0, true};
}

// Sets the limit to the next output or stop, and returns whether it is a stop.
static inline INLINED bool ssa_set_limit(Replica *r, const Job *job) {
    const real output = job->times[(uint)M(CELL_OUTPUT)];
    const real stop = THINNED ? ep_lesser(ssa_next_stop(r), M(CELL_WINDOW_END)) : ssa_next_stop(r);
    const bool stops = HAS_STOPS && stop <= output + time_slack(output);
    M(CELL_LIMIT) = stops ? stop : output;
    return stops;
}

// The next transition is known to come no sooner than CELL_NEXT; never, if that is NaN. Does all
// that comes before that, and returns whether the replica is to run on, up to CELL_LIMIT. Each
// routine is called from one place, so that all of them can be inlined and a GPU can keep the
// replica in registers.
static inline INLINED bool ssa_slow_path(Replica *r, Job *job, uint slot, bool begins) {
    const real width = RESUMABLE && THINNED && window_width(r) > 0 ? window_width(r) : 1;
    Pending pending = {M(CELL_CLOCK), begins, THINNED && begins ? width : 0, false};
    if (!ssa_review(r, job, &pending)) {
        return false;
    }
    while ((uint)M(CELL_OUTPUT) < job->last_output) {
        if ((pending.settle || pending.width > 0) && !ssa_do_pending(r, pending)) {
            return false;
        }
        if (THINNED && pending.narrower > 0 && M(CELL_TOTAL) < TOTAL_LIMIT) {
            pending = (Pending){pending.t, false, pending.narrower};
            continue;
        }
        const bool stops = ssa_set_limit(r, job);
        if (M(CELL_NEXT) <= M(CELL_LIMIT)) {
            return true;
        }
        pending = stops ? ssa_pending_at(r, M(CELL_LIMIT)) : (Pending){0};
#if HAS_SIGNED_BOUNDS
        if (!stops && !solver_check_signs(r, job)) {
            return false;
        }
#endif
        if (!stops && !replica_record(r, job, slot)) {
            return false;
        }
    }
    return false;
}

// A short way through ssa_slow_path, for a lane that needs only an output recorded, and not its
// last. Returns whether that was so. A GPU's other lanes wait meanwhile, so it takes just one
// output.
static inline INLINED bool ssa_pass_output(Lanes *lanes, Replica *r, Job *job, uint slot) {
    // There are no more events than draws. With these ruled out, it has stopped at its limit.
    const uint most_draws = (uint)min(job->max_events, (ulong)COUNTER_PERIOD);
    const bool is_routine = !vany(lanes_alerted(lanes)) & (M(CELL_TOTAL) < TOTAL_LIMIT) &
                            (M(CELL_LOWEST) >= 0) & (real_to_bits(M(CELL_DRAWS_HIGH)) == 0) &
                            ((uint)real_to_bits(M(CELL_DRAWS)) < most_draws);
    if (!(is_routine & ((uint)M(CELL_OUTPUT) + 1 < job->last_output))) {
        return false;
    }
    // It is 0 already, but the compiler cannot know that.
    M(CELL_FAULT) = 0;
    const bool stops = HAS_STOPS && ssa_set_limit(r, job);
    if (stops || !replica_observe(r, job, slot)) {
        return false;
    }
    ssa_set_limit(r, job);
    return true;
}
