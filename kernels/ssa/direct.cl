// The solver for small models: a work-item keeps a private copy of its replicas, and recomputes
// every rate at each event.

static inline void solver_update(Replica *r) {
    model_total(r, M(CELL_CLOCK));
}

static inline INLINED void solver_rates(Lanes *r) {
    model_rates(r, V(CELL_CLOCK));
}

static inline INLINED void solver_fire(Lanes *r, Replica *alone, vmask go, vreal choice) {
    V(CELL_CHOICE) = choice;
    V(CELL_GO) = vep_flag(go);
#if THINNED
    model_doubt(r, V(CELL_CLOCK));
    if (vany(V(CELL_DOUBT) != 0)) {
        model_exact(r, V(CELL_CLOCK));
    }
#endif
    model_fire(r, V(CELL_CLOCK));
    model_after(r, V(CELL_CLOCK));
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
