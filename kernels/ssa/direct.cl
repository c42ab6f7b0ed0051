// The solver for small models: the hot loop keeps a copy of its lanes in registers, and recomputes
// every rate at each event.

static inline void solver_update(Replica *r) {
    model_total(r, M(CELL_CLOCK));
}

static inline INLINED void solver_rates(Lanes *r) {
    model_rates(r, V(CELL_CLOCK));
}

static inline INLINED void solver_fire(Lanes *r, Replica *alone, vmask go, vreal choice) {
    V(CELL_CHOICE) = go ? choice : (vreal)REAL_INFINITY;
    model_fire(r, V(CELL_CLOCK));
    model_after(r, V(CELL_CLOCK));
}

#if WIDTH == 1
#define COPY_IN(i) V(i) = lanes[i];
#define COPY_OUT(i) lanes[i] = V(i);
#else
#define COPY_IN(i) V(i) = ((vreal *)lanes)[i];
#define COPY_OUT(i) ((vreal *)lanes)[i] = V(i);
#endif

static inline INLINED void solver_take(Lanes *r, real *lanes) {
    UNROLLED
    for (int i = 0; i < CELLS; i++) {
        COPY_IN(i)
    }
}

static inline INLINED void solver_keep(Lanes *r, real *lanes) {
    EACH_CHANGED_CELL(COPY_OUT)
    COPY_OUT(CELL_CLOCK)
    COPY_OUT(CELL_NEXT)
    COPY_OUT(CELL_DRAWS)
    COPY_OUT(CELL_TOTAL)
    COPY_OUT(CELL_LOWEST)
#if SINGLE
    COPY_OUT(CELL_CLOCK_REST)
#endif
}

static inline INLINED void solver_load(Replica *r, __global real *state, bool fresh) {
    UNROLLED
    for (int i = 0; i < CELLS; i++) {
        M(i) = i < SAVED_CELLS && !fresh ? state[i] : 0;
    }
}

static inline INLINED void solver_save(Replica *r, __global real *state) {
    UNROLLED
    for (int i = 0; i < SAVED_CELLS; i++) {
        state[i] = M(i);
    }
}
