// Each person who is in a stay has a deadline, at which it ends. They lie in the last level of a
// tree whose nodes hold their children's earliest, and the cell DEADLINE has the earliest of all.

#if DEADLINES
typedef JOIN(REAL_TYPE, 16) NodeTimes;

static inline INLINED __global real *deadline_node(const Population *n, uint level, uint node) {
    const ulong place = n->layout->deadlines.level_starts[level] + node;
    return PEOPLE_PART(real, n->layout->at_deadlines) + place * NODE_WIDTH;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))

static inline INLINED real node_earliest(__global const real *node) {
    const NodeTimes all = vload16(0, node);
    const JOIN(REAL_TYPE, 8) eight = LESSER(all.lo, all.hi);
    const JOIN(REAL_TYPE, 4) four = LESSER(eight.lo, eight.hi);
    const JOIN(REAL_TYPE, 2) two = LESSER(four.lo, four.hi);
    return LESSER(two.x, two.y);
}

static inline INLINED void deadline_set(Population *n, uint at, real time) {
    for (uint level = n->layout->deadlines.levels; level-- > 0; at /= NODE_WIDTH) {
        __global real *node = deadline_node(n, level, at / NODE_WIDTH);
        if (node[at % NODE_WIDTH] == time) {
            return;
        }
        node[at % NODE_WIDTH] = time;
        time = node_earliest(node);
    }
    N(DEADLINE) = time;
}

// The first person whose deadline is the earliest.
static inline INLINED uint deadline_person(const Population *n) {
    uint at = 0;
    for (uint level = 0; level < n->layout->deadlines.levels; level++) {
        const int16 is_earliest =
            convert_int16(vload16(0, deadline_node(n, level, at)) == N(DEADLINE));
        const uint bits = vector_total(as_uint16(is_earliest & ((int16)0x8000 >> POSITIONS)));
        at = at * NODE_WIDTH + clz(bits) - NODE_WIDTH;
    }
    return at;
}

static inline void deadlines_clear(Population *n) {
    for (uint node = 0; node < n->layout->deadlines.nodes; node++) {
        vstore16((NodeTimes)REAL_INFINITY, 0, deadline_node(n, 0, node));
    }
    N(DEADLINE) = REAL_INFINITY;
}

// Writes the laws' arguments where stay_draw can read them.
static inline INLINED void laws_write(Population *n) {
    n->replica.out = PEOPLE_PART(real, n->layout->at_laws);
    model_laws(&n->replica, 0);
}

// The length of a stay in a cohort, or what `is_rest` of one.
static inline real person_draw_stay(Population *n, int cohort, bool is_rest) {
    const CohortRow row = COHORT(cohort);
    const StayArguments x = PEOPLE_PART(real, n->layout->at_laws) + row.first_argument;
    const uint purpose = PURPOSE_STAY + (uint)(n->draws >> 32);
    RandomStream stream = ep_stream(n->replica.seed, n->replica.id, purpose, (uint)n->draws++);
    const real length = is_rest ? stay_draw_rest(&stream, row.law, x, row.arguments)
                                : stay_draw(&stream, row.law, x, row.arguments);
    return length >= 0 ? length : REAL_INFINITY;
}

// One who arrives in another stratum of the same compartment goes on with a stay that is not over.
static inline INLINED void deadline_move(Population *n, Happening what, int from, int to, real t) {
    const bool had_stay = COHORT(from).law != ABSENT, has_stay = COHORT(to).law != ABSENT;
    const bool has_ended =
        what.channel >= COHORT(from).first_ending && what.channel < COHORT(from).end_ending;
    const bool goes_on =
        had_stay && has_stay && !has_ended && COHORT(from).compartment == COHORT(to).compartment;
    if ((had_stay || has_stay) && !goes_on) {
        deadline_set(n, (uint)what.person,
                     has_stay ? t + person_draw_stay(n, to, false) : REAL_INFINITY);
    }
}
#endif
