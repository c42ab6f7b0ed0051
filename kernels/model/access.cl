// How the generated routines reach a replica's state and the model's data.
//
// A replica's state is plain data: CELLS reals, in which a few counters are kept as bits. A tabled
// model works on it where it lies in global memory. An unrolled one works on a private copy, where
// the lanes of a work-item lie side by side.
//
// A replica that has a warp to itself is copied to local memory, if about ten fit there and leave
// enough of the cache for the constants.
#define LOCAL_CELLS (ASSISTED && CELLS * BY_PRECISION(8, 4) <= 18000 && CONSTANTS <= 1500)
#if LOCAL_CELLS
#define CELL_SPACE __local
#elif TABLED
#define CELL_SPACE __global
#else
#define CELL_SPACE __private
#endif

// A large step of the exact method reads its constants from a copy. A GPU's is in local memory. A
// CPU's has them spread over the lanes already, which only AVX-512 would do for free.
#define LOCAL_CONSTANTS (LARGE_STEP && WIDTH == 1 && CONSTANTS <= 2048)
#define SPREAD_CONSTANTS (LARGE_STEP && WIDTH > 1 && !__AVX512F__ && CONSTANTS <= 512)
#if LOCAL_CONSTANTS
typedef __local const real *LaneConstants;
#elif SPREAD_CONSTANTS
typedef const vreal *LaneConstants;
#else
typedef CONSTANT_SPACE real *LaneConstants;
#endif

typedef struct {
    CELL_SPACE real *cells;
    CONSTANT_SPACE real *constants;
    __global const real *series;
    __global const int *tables;
    __global real *out; // where model_observe and model_finish write
    ulong seed;
    uint id;
    __global const real *point; // the constants that are its point's own
#ifdef ORIGIN_ROWS
    uint row; // of the state that a forecast starts from
#endif
#ifdef POOL_ROWS
    uint pool_row;
#endif
#if STAYS
    __global real *queues; // see stays/layout.cl
    ulong queue_cells;
    volatile __global uint *wanted;
#endif
#if ASSISTED
    __local struct Orders *orders; // see ssa/assistants.cl
#endif
#ifdef PEOPLE_MOVE
    struct Population *population; // of which it, or what it is a copy of, is part
#endif
} Replica;

// All the lanes of a work-item together.
typedef struct {
    CELL_SPACE vreal *cells;
    LaneConstants constants;
    __global const int *tables;
    ulong seed; // where a compiler can see that it never changes
} Lanes;

#define M(i) r->cells[(i)*WIDTH]
#define V(i) r->cells[i]
#define K(i) r->constants[i]
#define VK(i) (vreal)(r->constants[i])
#define POINT(i) r->point[i]
#define OUT(i) r->out[i]

// Reads several cells before it writes any, so that a GPU waits for them all at once.
static inline void copy_out(Replica *r, int out, int cell, int step, int count) {
    enum { BATCH = 8 };
    for (int i = 0; i < count; i += BATCH) {
        real values[BATCH];
        UNROLLED
        for (int k = 0; k < BATCH; k++) {
            values[k] = M(cell + min(i + k, count - 1) * step);
        }
        UNROLLED
        for (int k = 0; k < BATCH; k++) {
            OUT(out + min(i + k, count - 1)) = values[k];
        }
    }
}

// A team is a work-group that shares its lanes. All its members take the same way through the
// kernel, and split the long loops between them. Without one, each work-item is a team of its own.
#if TEAMED
#define TEAM_MEMBER (int)get_local_id(0)
#define TEAM_SIZE (int)get_local_size(0)
#define TEAM_NUMBER get_group_id(0)
#define team_sync() barrier(CLK_GLOBAL_MEM_FENCE)
#else
#define TEAM_MEMBER 0
#define TEAM_SIZE 1
#define TEAM_NUMBER get_global_id(0)
#define team_sync()
#endif

// One member acts for all, while no other reads.
#define FOR_TEAM(action)                                                                           \
    do {                                                                                           \
        team_sync();                                                                               \
        if (TEAM_MEMBER == 0) {                                                                    \
            action;                                                                                \
        }                                                                                          \
        team_sync();                                                                               \
    } while (0)
#define SET(cell, value) FOR_TEAM(M(cell) = (value))
#define VSET(cell, value) FOR_TEAM(V(cell) = (value))

// An operand of the tabled statement at `a`. Each routine says how far apart they lie.
#define A(k) a[(k)*SPACING]

// Makes the statements of a bundle, which may come in any order: see codegen/source.c. Unrolling
// so many loops would only take the compiler longer.
#define FOR_BUNDLE(statement)                                                                      \
    _Pragma("unroll 1") for (uint i = (uint)(TEAM_MEMBER + bundle.shift) % TEAM_SIZE;              \
                             i < bundle.count; i += TEAM_SIZE) {                                   \
        __global const int *a =                                                                    \
            r->tables + bundle.place + (i / SPACING * SPACING * bundle.length + i % SPACING);      \
        statement                                                                                  \
    }

// The terms of a tabled sum.
#define CELL_TERM(i) M(i)
#define CONSTANT_TERM(i) K(~(i))
#define EITHER_TERM(i) ((i) < 0 ? K(~(i)) : M(i))
#define V_CELL_TERM(i) V(i)
#define V_CONSTANT_TERM(i) VK(~(i))
#define V_EITHER_TERM(i) ((i) < 0 ? VK(~(i)) : V(i))

// The first argument of a sampler. The stream is a variable of the routine's own, so that nothing
// keeps the replica out of registers.
#define STREAM(site, occasion) (stream = ep_stream(r->seed, r->id, site, (uint)(occasion)), &stream)

// Devices differ in the NaN that arithmetic makes, and a stored -0 would only confuse.
static inline real ep_stored(real x) {
    return x != x ? REAL_NAN : x + REAL(0.0);
}

// Times that are this close were equal as the user typed them.
static inline real time_slack(real t) {
    return 4 * REAL_EPSILON * t + START_SLACK;
}

// A table of a series is the length of a row, and then the items of its rows.
static inline real ep_search(real x, real lag, real first, __global const real *table) {
    int low = (int)first;
    for (int high = low + (int)table[0]; low < high;) {
        const int middle = (low + high) / 2;
        if (table[1 + middle] + lag <= x + time_slack(x)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (real)low;
}

static inline real ep_lookup(real index, __global const real *table) {
    return table[1 + (int)index];
}
