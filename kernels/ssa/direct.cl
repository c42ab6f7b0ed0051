// The solver for small models: a work-item keeps a private copy of its replicas, and recomputes
// every rate at each event.

static inline void solver_update(Replica *r) {
    model_total(r, M(CELL_CLOCK));
}

// Multiplies a matrix of constants by the cells from `terms` on, a few rows in each pass.
static inline INLINED void lanes_multiply(Lanes *r, int weights, int terms, int length, int sums,
                                          int passes, int rows) {
#pragma unroll 1
    for (int row = 0; row < passes * rows; row += rows) {
        vreal row_sums[MOST_ROWS_AT_ONCE] = {0};
#pragma unroll 4
        for (int k = 0; k < length; k++) {
            UNROLLED
            for (int i = 0; i < rows; i++) {
                row_sums[i] = fma(VK(weights + (row + i) * length + k), V(terms + k), row_sums[i]);
            }
        }
        UNROLLED
        for (int i = 0; i < rows; i++) {
            V(sums + row + i) = row_sums[i];
        }
    }
}

// See src/plan/ssa/matrices.c. A GPU keeps cells in registers only if no loop picks them.
static inline INLINED void solver_rates(Lanes *r) {
#if WIDTH == 1
    model_sums(r, V(CELL_CLOCK));
#else
    model_terms(r, V(CELL_CLOCK));
    MATRICES
#endif
    model_rates(r, V(CELL_CLOCK));
}

// With many counts, it is quicker to change a few in each lane than to add to all of them. Then
// solver_fire only chooses, and solver_scatter follows it.
#define SCATTERS (LARGE_STEP && WIDTH > 1 && WIDTH * (3 + 4 * MOST_CHANGES) < 2 * CHANGED_CELLS)

static inline INLINED void solver_fire(Lanes *r, Replica *alone, vmask go, vreal choice) {
    const vreal before[] = {V(CELL_CHOICE), V(CELL_GO)};
    V(CELL_CHOICE) = choice;
    V(CELL_GO) = vep_flag(go);
#if THINNED
    model_squeeze(r, V(CELL_CLOCK));
    if (vany(V(CELL_SQUEEZE_FAILED) != 0)) {
        model_exact(r, V(CELL_CLOCK));
    }
#endif
#if SCATTERS
    model_choose(r, V(CELL_CLOCK));
#else
    model_fire(r, V(CELL_CLOCK));
    model_after(r, V(CELL_CLOCK));
#endif
    // Nothing reads these again, and so the compiler need not store them at all.
    V(CELL_CHOICE) = before[0];
    V(CELL_GO) = before[1];
}

#if SCATTERS
// The tables have MOST_CHANGES cells and amounts for each position that model_choose can give.
static inline INLINED void solver_scatter(Lanes *lanes) {
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++) {
        Replica replica = {(real *)lanes->cells + lane}, *r = &replica;
        __global const int *changes = lanes->tables + 2 * MOST_CHANGES * (int)M(CELL_POSITION);
        UNROLLED
        for (int i = 0; i < 2 * MOST_CHANGES; i += 2) {
            count_change(r, changes[i], M(changes[i]), changes[i + 1]);
        }
    }
    model_after(lanes, lanes->cells[CELL_CLOCK]);
}
#endif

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
