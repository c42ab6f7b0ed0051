// Changes to counts that the exact method's solver has not made itself: the arrivals of the last
// firing, the ends of stays, and the rows of events. A small model then works all its rates out
// again. A large one brings up to date only what reads the cells that changed.
//
// The trackers of outcomes must not see a move that is half made, so they are held until all the
// sums are current.

#ifdef CELL_CHANGED
static inline void touches_follow(Replica *r, bool is_last) {
    for (int cell = (int)M(CELL_CHANGED) - 1; cell >= 0;) {
        const int next = (int)M(CELL_LINKS + cell) - 2;
        solver_touch(r, cell);
        if (is_last) {
            M(CELL_LINKS + cell) = 0;
        }
        cell = next;
    }
}

// The solver's routines take the time from the clock.
static inline void touches_finish(Replica *r, real t) {
    const real clock = M(CELL_CLOCK), now = M(CELL_NOW);
    M(CELL_CLOCK) = M(CELL_NOW) = t;
    for (int pass = !HOLDS_TRACKERS; pass < 2; pass++) {
        M(CELL_HOLDING) = ep_flag(pass == 0);
        touches_follow(r, pass == 1);
    }
    M(CELL_CHANGED) = 0;
#ifdef CELL_BEHIND
    smooth_catch_up(r, t);
#endif
    M(CELL_NOW) = now;
    solver_finish(r);
    M(CELL_CLOCK) = clock;
}

// Returns whether there were any.
static inline bool touches_fire_rows(Replica *r, real t) {
    bool fired = false;
    M(CELL_STOP) = M(CELL_OTHER_STOP);
#if ROW_EVENTS
    for (int i = 0; i < ROW_EVENTS; i++) {
        if (M(CELL_NEXT_ROWS + i) <= M(CELL_NOW)) {
            rows_fire(r, t, i);
            fired = true;
        }
        M(CELL_STOP) = ep_lesser(M(CELL_NEXT_ROWS + i), M(CELL_STOP));
    }
#endif
    return fired;
}
#endif

#if STAYS
// Returns whether a cell has changed. The end of a stay counts as an event, and takes a draw.
static inline INLINED bool touches_follow_stays(Replica *r, real t) {
    const bool has_notice = M(CELL_STAY_NOTICE) != 0;
    uint ended = 0;
    WITH_TABLES(ended = stays_settle(r, t));
    if (ended > 0) {
        M(CELL_CLOCK) = t;
        M(CELL_CLOCK_REST) = 0;
        ADD_TO_COUNTER(DRAWS, ended);
    }
    return has_notice || ended > 0;
}
#endif

// Returns whether nothing else is left to do at `t`, and the solver is up to date.
static inline INLINED bool touches_settle(Replica *r, real t) {
    bool changed = false;
#ifdef CELL_CHANGED
    const bool is_alone = M(CELL_OTHER_STOP) > t + time_slack(t);
    M(CELL_HOLDING) = ep_flag(is_alone);
#endif
#if ARRIVALS
    changed = M(CELL_ARRIVAL_DUE) != 0;
    if (changed) {
        const ulong draws = COUNTER(DRAWS);
        WITH_TABLES(arrivals_deliver(r, t, draws));
    }
#endif
#if STAYS
    changed |= touches_follow_stays(r, t);
#endif
#ifdef CELL_CHANGED
    if (is_alone) {
        M(CELL_NOW) = t + time_slack(t);
        changed |= touches_fire_rows(r, t);
        M(CELL_HOLDING) = 0;
        if (changed) {
            touches_finish(r, t);
            return M(CELL_TRIGGERED) == 0;
        }
    }
#endif
    return false;
}
