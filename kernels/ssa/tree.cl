// The solver for large models, with one replica to a work-item. The rates are kept in cells, in the
// order of their strata, under a tree of sums with four children to a node. An event recomputes
// only the rates that it made stale, and the sums above them, from scratch: nothing drifts.
//
// The tables start with where each stratum's rates begin. From RECORDS on they give the place of
// each channel's record:
enum {
    RECORD_EXACT = 0,  // a slice of model_exact that gives its rate; empty if it is not thinned
    RECORD_STALE = 2,  // a slice of model_rates
    RECORD_STRATA = 4, // a run of the tables that lists the strata to add anew, rising
    RECORD_CHANGES = 6 // how many; then the cell and the amount of each
};

CONSTANT int level_starts[] = {LEVEL_STARTS};

static inline INLINED real tree_sum(Replica *r, int first) {
    return M(first) + M(first + 1) + M(first + 2) + M(first + 3);
}

static inline INLINED void tree_add_strata(Replica *r, int begin, int end) {
    real lowest = 0;
    for (int i = begin; i < end; i++) {
        int node = r->tables[i];
        real sum = 0;
        for (int k = r->tables[node]; k < r->tables[node + 1]; k++) {
            sum += M(FIRST_RATE + k);
            lowest = ep_lesser(M(FIRST_RATE + k), lowest);
        }
        M(level_starts[0] + node) = sum;
        // From where their paths meet, the next stratum will do the adding.
        int next = i + 1 < end ? r->tables[i + 1] : -1;
        UNROLLED
        for (int level = 1; level < LEVELS; level++) {
            node >>= 2;
            next >>= 2;
            if (node != next) {
                M(level_starts[level] + node) = tree_sum(r, level_starts[level - 1] + 4 * node);
            }
        }
    }
    M(CELL_TOTAL) = tree_sum(r, level_starts[LEVELS - 1]);
    M(CELL_LOWEST) = lowest;
}

static inline void solver_update(Replica *r) {
    model_rates(r, M(CELL_CLOCK));
    tree_add_strata(r, EVERY_STRATUM, EVERY_STRATUM + STRATA);
}

// The channel in which `*draw` falls, which becomes what is left of it there. Rounding can take it
// past the end of a node, with a chance like the precision's own: then nothing happens.
static inline INLINED int tree_choose(Replica *r, real *draw) {
    int node = 0;
    UNROLLED
    for (int level = LEVELS - 1; level >= 0; level--) {
        const int first = level_starts[level] + 4 * node;
        const real one = M(first), two = one + M(first + 1), three = two + M(first + 2);
        if (!(*draw < three + M(first + 3))) {
            return -1;
        }
        node = 4 * node + (*draw >= one) + (*draw >= two) + (*draw >= three);
        *draw -= ep_greater(ep_greater(*draw >= one ? one : 0, *draw >= two ? two : 0),
                            *draw >= three ? three : 0);
    }
    real sum = 0;
    for (int k = r->tables[node]; k < r->tables[node + 1]; k++) {
        const real before = sum;
        sum += M(FIRST_RATE + k);
        if (*draw < sum) {
            *draw -= before;
            return k;
        }
    }
    return -1;
}

static inline INLINED bool tree_accept(Replica *r, __global const int *record, real draw) {
    if (!THINNED || record[RECORD_EXACT] == record[RECORD_EXACT + 1]) {
        return true;
    }
    model_exact_slice(r, M(CELL_CLOCK), record[RECORD_EXACT], record[RECORD_EXACT + 1]);
    if (!(M(CELL_EXACT) >= 0)) {
        replica_fail(r, FAULT_RATE);
    }
    M(CELL_REJECTED) += ep_flag(!(draw < M(CELL_EXACT)));
    return draw < M(CELL_EXACT);
}

static inline INLINED void solver_fire(Lanes *lanes, Replica *r, vmask go, real draw) {
    const int channel = go ? tree_choose(r, &draw) : -1;
    if (channel < 0) {
        return;
    }
    __global const int *record = r->tables + r->tables[RECORDS + channel];
    if (!tree_accept(r, record, draw)) {
        return;
    }
    for (int i = 0; i < record[RECORD_CHANGES]; i++) {
        const int cell = record[RECORD_CHANGES + 1 + 2 * i];
        const real change = (real)record[RECORD_CHANGES + 2 + 2 * i];
        if (M(cell) > COUNT_LIMIT - change) {
            replica_fail(r, FAULT_OVERFLOW);
        }
        M(cell) += change;
    }
    model_rates_slice(r, M(CELL_CLOCK), record[RECORD_STALE], record[RECORD_STALE + 1]);
    tree_add_strata(r, record[RECORD_STRATA], record[RECORD_STRATA + 1]);
}

// The state stays where it is, and the rates are always current.
static inline INLINED void solver_rates(Lanes *r) {
}

static inline INLINED void solver_load(Replica *r, __global real *state, bool fresh) {
    r->cells = state;
    for (int i = 0; fresh && i < CELLS; i++) {
        M(i) = 0;
    }
}

static inline INLINED void solver_save(Replica *r, __global real *state) {
}
