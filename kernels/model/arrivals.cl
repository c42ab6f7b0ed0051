// Works out the counts in `to` that are formulas. Their random numbers are named by the number of
// the draw or the step that made the firings, so a step that is proposed again gives the same.

#define ARRIVAL(i) ((__global const ArrivalRow *)(r->tables + FIRST_ARRIVAL) + (i))

// The sum of the counts of so many firings.
static inline real arrivals_count(Replica *r, real t, __global const ArrivalRow *arrival,
                                  real firings, ulong occasion) {
    M(CELL_ARRIVAL_FIRINGS) = firings;
    M(CELL_ARRIVAL_OCCASION) = (real)arrival->occasion;
    real sum = 0;
    const ulong repeats = arrival->is_summed ? 1 : (ulong)firings;
    for (ulong i = 0; i < repeats && M(CELL_FAULT) == 0; i++) {
        Replica own = replica_on_occasion(r, occasion + i);
        model_arrivals_slice(&own, t, arrival->begin, arrival->end);
        sum += M(CELL_ARRIVING);
    }
    return M(CELL_FAULT) == 0 ? sum : 0;
}

#ifdef CELL_ARRIVAL_FAULT

static inline void arrivals_draw_one(Replica *r, real t, int index) {
    __global const ArrivalRow *arrival = ARRIVAL(index);
    const real firings = M(arrival->fired), fault = M(CELL_FAULT);
    M(arrival->arrived + 1) = firings;
    M(arrival->arrived) =
        arrivals_count(r, t, arrival, firings, (ulong)real_to_bits(M(CELL_STEPS)) << 32);
    // Outputs come between a step's proposal and its commitment, so a fault has to wait.
    if (M(CELL_FAULT) != fault) {
        M(CELL_ARRIVAL_FAULT) = M(CELL_FAULT);
        M(CELL_ARRIVAL_FAULT_VALUE) = M(CELL_FAULT_VALUE);
        M(CELL_FAULT) = fault;
    }
}

static inline void arrivals_draw_lane(Replica *r, real t) {
    M(CELL_ARRIVAL_FAULT) = 0;
    for (int i = 0; i < ARRIVALS; i++) {
        if (M(ARRIVAL(i)->fired) > 0) {
            arrivals_draw_one(r, t, i);
        }
    }
}

// Draws the arrivals of a step whose firings are known, one lane at a time. model_apply adds them.
static inline INLINED void arrivals_draw(Lanes *lanes, Replica replica, const word *ids, vreal t) {
    Replica *r = &replica;
    real times[WIDTH];
    vstore_real(t, times);
    for (int lane = 0; lane < WIDTH; lane++) {
        r->cells = (CELL_SPACE real *)lanes->cells + lane;
        r->id = (uint)ids[lane];
        WITH_TABLES(arrivals_draw_lane(r, times[lane]));
    }
}

static inline INLINED void arrivals_commit(Lanes *r) {
    const vmask failed = V(CELL_ARRIVAL_FAULT) != 0;
    VSET(CELL_FAULT, failed ? V(CELL_ARRIVAL_FAULT) : V(CELL_FAULT));
    VSET(CELL_FAULT_VALUE, failed ? V(CELL_ARRIVAL_FAULT_VALUE) : V(CELL_FAULT_VALUE));
}

#else

// The exact method's last firing has left 1 more than the number of its first arrival in a cell.
static inline void arrivals_deliver(Replica *r, real t, ulong draws) {
    const int first = (int)M(CELL_ARRIVAL_DUE) - 1;
    int end = first;
    do {
        M(ARRIVAL(end)->arrived) = arrivals_count(r, t, ARRIVAL(end), 1, draws);
    } while (!ARRIVAL(end++)->is_last);
    for (int i = first; i < end; i++) {
        cell_add(r, ARRIVAL(i)->cell, M(ARRIVAL(i)->arrived));
    }
    cell_assign(r, CELL_ARRIVAL_DUE, 0);
}

#endif
