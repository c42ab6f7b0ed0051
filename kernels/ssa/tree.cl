// The solver for large models, with one replica to a work-item. Each stratum's total rate is kept
// in a cell, under a tree of sums with four children to a node. An event recomputes only the strata
// that it made stale, and the sums above them, from scratch: nothing drifts.
//
// The tables start with a record for each channel. From STRATUM_STARTS on they give the first
// channel of each stratum.

typedef JOIN(REAL_TYPE, 4) Children;

// A pass over one stratum's rates, which also finds where a draw falls among them.
struct RateScan {
    real draw, lowest;
    real sum, before; // of all the rates so far, and of those that the draw lies beyond
    int passed;       // how many those are
};

// A compiler may leave out the addition of this zero, but not of the other.
#define EMPTY_SUM (-REAL(0.0))

CONSTANT int level_starts[] = {LEVEL_STARTS};

static inline INLINED void scan_rate(RateScan *scan, real rate, bool is_signed) {
    scan->sum += rate;
    scan->lowest = is_signed ? ep_lesser(rate, scan->lowest) : scan->lowest;
    scan->before = scan->draw < scan->sum ? scan->before : scan->sum;
    scan->passed += !(scan->draw < scan->sum);
}

static inline INLINED Children tree_children(Replica *r, int level, int node) {
    return ((__global const Children *)&M(level_starts[level]))[node];
}

static inline INLINED real tree_sum(Replica *r, int level, int node) {
    const Children children = tree_children(r, level, node);
    return children.x + children.y + children.z + children.w;
}

// Adds anew the strata `first` and `second`, and those listed from `more` on.
static inline INLINED void tree_add_strata(Replica *r, int first, int second, int more) {
    real lowest = 0;
    while (first >= 0) {
        // From where their paths meet, the next stratum will do the adding.
        int node = first, next = second;
        first = second;
        second = second < 0 ? -1 : r->tables[more++];
        RateScan scan = {0, lowest, EMPTY_SUM};
        model_weights(r, node, &scan);
        lowest = scan.lowest;
        M(level_starts[0] + node) = scan.sum;
        UNROLLED
        for (int level = 1; level < LEVELS; level++) {
            node >>= 2;
            next >>= 2;
            if (node != next) {
                M(level_starts[level] + node) = tree_sum(r, level - 1, node);
            }
        }
    }
    M(CELL_TOTAL) = tree_sum(r, LEVELS - 1, 0);
    M(CELL_LOWEST) = lowest;
}

static inline void solver_update(Replica *r) {
    model_rates(r, M(CELL_CLOCK));
    tree_add_strata(r, 0, r->tables[EVERY_STRATUM + 1], EVERY_STRATUM + 2);
}

// The lesser, but a negative number counts as too large.
static inline INLINED real least_rest(real a, real b) {
    return real_from_bits(min(real_to_bits(a), real_to_bits(b)));
}

// How many of three rising sums `*draw` has reached. It becomes what is left after the last of
// those.
static inline INLINED int tree_pass(real *draw, real one, real two, real three) {
    const real x = *draw;
#if NVIDIA
    *draw = x - (x < two ? (x < one ? 0 : one) : (x < three ? two : three));
    return x < two ? x >= one : (x < three ? 2 : 3);
#else
    // A CPU's compiler would branch on a choice between reals, and this one cannot be predicted.
    *draw = least_rest(least_rest(x, x - one), least_rest(x - two, x - three));
    return (x >= one) + (x >= two) + (x >= three);
#endif
}

// Starts to read a node's sixteen grandchildren, which lie at this level.
static inline INLINED void tree_prefetch(Replica *r, int level, int node) {
#if NVIDIA
    __asm__ volatile("prefetch.global.L1 [%0]; prefetch.global.L1 [%0 + 64];" ::"l"(
        &M(level_starts[level] + 16 * node)));
#endif
}

// The channel in which `*draw` falls, which becomes what is left of it there. Rounding can take it
// past the end of a node, with a chance like the precision's own: then nothing happens. Nor
// does it for a draw that is not `inside` to begin with; a branch on that would hold up the reads.
static inline INLINED int tree_choose(Replica *r, bool inside, real *draw) {
    int node = 0;
    UNROLLED
    for (int level = LEVELS - 1; level >= 0; level--) {
        // A GPU's caches hold only the top of the tree.
        if (level > 0 && level < LEVELS - 2) {
            tree_prefetch(r, level - 1, node);
        }
        const Children children = tree_children(r, level, node);
        const real one = children.x, two = one + children.y, three = two + children.z;
        inside &= *draw < three + children.w;
        const int child = tree_pass(draw, one, two, three);
        node = inside ? 4 * node + child : 0;
    }
    const int first = r->tables[STRATUM_STARTS + node];
    RateScan scan = {*draw, 0, EMPTY_SUM};
    model_weights(r, node, &scan);
    *draw -= scan.before;
    return (inside & (scan.draw < scan.sum)) ? first + scan.passed : -1;
}

static inline INLINED bool tree_accept(Replica *r, int2 exact, real draw) {
    if (!THINNED || exact.x == exact.y) {
        return true;
    }
    model_exact_slice(r, M(CELL_CLOCK), exact.x, exact.y);
    if (!(M(CELL_EXACT) >= 0)) {
        replica_fail(r, FAULT_RATE);
    }
    M(CELL_REJECTED) += ep_flag(!(draw < M(CELL_EXACT)));
    return draw < M(CELL_EXACT);
}

static inline INLINED void solver_fire(Lanes *lanes, Replica *r, vmask go, real draw) {
    const int channel = tree_choose(r, go, &draw);
    if (channel < 0) {
        return;
    }
    const Record record = ((__global const Record *)r->tables)[channel];
    if (!tree_accept(r, record.exact, draw)) {
        return;
    }
    const real first = M(record.changes.x), second = M(record.changes.z);
    count_change(r, record.changes.x, first, record.changes.y);
    count_change(r, record.changes.z, second, record.changes.w);
#pragma unroll 1
    for (int i = record.more_changes; MOST_CHANGES > 2 && r->tables[i] >= 0; i += 2) {
        count_change(r, r->tables[i], M(r->tables[i]), r->tables[i + 1]);
    }
    model_rates_slice(r, M(CELL_CLOCK), record.stale.x, record.stale.y);
#ifdef CELL_BEHIND
    smooth_catch_up(r, M(CELL_CLOCK));
#endif
    tree_add_strata(r, record.strata.x, record.strata.y, record.more_strata);
}

// The sums are always current.
static inline INLINED void solver_rates(Lanes *r) {
}
