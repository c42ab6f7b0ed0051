// What the exact method's hot loops and its slow path share.
//
// A work-item has PACKS vectors of WIDTH replicas, each replica at its own time. On a GPU both
// numbers are 1.
// The lanes of a large step must fit the nearest cache.
#if LARGE_STEP
#define PACKS (WIDTH > 1 ? 2 : 1)
#else
#define PACKS (WIDTH > 1 && MOST_LANES > WIDTH ? MOST_LANES / WIDTH : 1)
#endif
#define LANE_COUNT (PACKS * WIDTH)

#define PURPOSE_TRANSITIONS 0
// A counter is two cells of bits: 31 low ones, which the hot loop adds to, and the rest.
#define COUNTER_PERIOD 0x80000000U
// A window is halved after this many rejections, and doubled if it ends with a quarter as many.
#define MOST_REJECTIONS 12

// A total rate from this on counts as infinite.
#define TOTAL_LIMIT BY_PRECISION(0x1p1022, REAL_INFINITY)

// A GPU takes two operations for one on 64 bits.
#if WIDTH == 1
typedef uint vcounter;
#define lanes_all_ones(holds) ((holds) ? ~0U : 0U)
#else
typedef vword vcounter;
#define lanes_all_ones(holds) vreal_to_bits(holds)
#endif

static inline INLINED vcounter lanes_draws(Lanes *r) {
#if HALVES
    return halves_split(vreal_to_bits(V(CELL_DRAWS))).x;
#else
    return (vcounter)vreal_to_bits(V(CELL_DRAWS));
#endif
}

// Whether the last transition calls for the slow path.
static inline INLINED vmask lanes_alerted(Lanes *r) {
    vmask alerted = 0;
    if (CAN_OVERFLOW || THINNED) {
        alerted |= V(CELL_FAULT) != 0;
    }
    if (HAS_TRIGGERS) {
        alerted |= V(CELL_TRIGGERED) != 0;
    }
    if (THINNED) {
        alerted |= V(CELL_REJECTED) >= MOST_REJECTIONS;
    }
    return alerted;
}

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

#if TABLED && !LOCAL_CELLS
// The state stays where it is.
static inline INLINED void solver_load(Replica *r, __global real *state, bool fresh) {
    r->cells = state;
    for (int i = 0; fresh && i < CELLS; i++) {
        M(i) = 0;
    }
}

static inline INLINED void solver_save(Replica *r, __global real *state) {
}
#endif
