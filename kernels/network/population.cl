// A replica on a network: its cells, and its people in the rest of its state.

// The pools' rates are added in bands of consecutive pools.
#define BAND ((POOLS + 15) / 16)
#define BANDS ((POOLS + BAND - 1) / BAND)

typedef struct Population {
    Replica replica;
    __constant NetworkLayout *layout;
    __global const uint *words;
    __global const real *reals;
    volatile __global LogHeader *log;
    __global uchar *people;
    uint slot;
    bool is_logged;
    ulong draws, events;
    real total;  // the rate of proposals
    int work;    // done since the launch began, in proposals
    int culprit; // the person whose hazard is at fault, or ABSENT
    bool has_stale_pool;
    real band_rates[BANDS];
    uint changed_bands; // a bit for each whose rate is out of date
    uint chosen, sent;  // by the event at hand
} Population;

#define ROWS(type, table) ((__global const type##Row *)(n->replica.tables + table##_TABLE))
#define COHORT(i) ROWS(Cohort, COHORT)[i]
#define POOL(i) ROWS(Pool, POOL)[i]
#define FACTOR(i) ROWS(Factor, FACTOR)[i]
#define SUM(i) ROWS(Sum, SUM)[i]
#define PART(i) ROWS(Part, PART)[i]
#define CHANNEL(i) ROWS(Channel, CHANNEL)[i]
#define LISTED(i) n->replica.tables[LIST_TABLE + (i)]
#define LAYER(i) n->layout->layers[i]

// The last word of a Philox counter. The draws of expressions keep clear of these.
enum { PURPOSE_WAIT, PURPOSE_CONTACT, PURPOSE_EXTRA, PURPOSE_PLACE, PURPOSE_STAY };

static inline INLINED RandomBlock population_draw(const Population *n, ulong number, uint purpose) {
    return ep_philox(n->replica.seed, n->replica.id, (uint)number, (uint)(number >> 32), purpose);
}

// A whole number below `count`, from two random words.
static inline INLINED uint choose_below(word high, word low, uint count) {
    return (uint)(((ulong)(uint)high * count + MUL_HI((uint)low, count)) >> 32);
}

// A GPU keeps the cells in registers only if no variable index leads into them.
#define IN_REGISTERS (NVIDIA && !TABLED && !TRANSFERS && CELLS <= 96)

// Item `i` of the run of `count` cells from `first` on.
static inline INLINED real run_get(const Population *n, int first, int count, int i) {
    const Replica *r = &n->replica;
#if IN_REGISTERS
    real value = 0;
    UNROLLED
    for (int k = 0; k < CELLS; k++) {
        const real item = M(k);
        value = k >= first && k < first + count && k - first == i ? item : value;
    }
    return value;
#else
    return M(first + i);
#endif
}

static inline INLINED void run_set(Population *n, int first, int count, int i, real value) {
    Replica *r = &n->replica;
#if IN_REGISTERS
    UNROLLED
    for (int k = 0; k < CELLS; k++) {
        const real item = M(k);
        M(k) = k >= first && k < first + count && k - first == i ? value : item;
    }
#else
    M(first + i) = value;
#endif
}

#define N(name) n->replica.cells[CELL_##name]
#define GET(name, i) run_get(n, CELL_##name, name##_COUNT, i)
#define PUT(name, i, value) run_set(n, CELL_##name, name##_COUNT, i, value)
#define CELL_MODEL 0

// Starts to fetch what will soon be read, so that several waits for memory overlap.
static inline INLINED void fetch_ahead(__global const void *address) {
#if NVIDIA
    __asm__ volatile("prefetch.global.L1 [%0];" ::"l"(address));
#elif __x86_64__ || __aarch64__
    __builtin_prefetch((const void *)(ulong)address);
#endif
}

// Some cells hold a whole number as their bits.
#define AS_WHOLE(x) ((uint)real_to_bits(x))
#define FROM_WHOLE(x) real_from_bits((word)(uint)(x))

#define PEOPLE_PART(type, line) ((__global type *)(n->people + (ulong)(line)*LINE_BYTES))

static inline INLINED __global ushort *people_cohorts(const Population *n) {
    return (__global ushort *)n->people;
}

static inline INLINED __global ushort *people_weights(const Population *n, int slot) {
    return PEOPLE_PART(ushort, n->layout->at_weights + slot * n->layout->cohort_lines);
}

static inline INLINED __global float *people_trait(const Population *n, int trait) {
    return PEOPLE_PART(float, n->layout->at_traits + 2 * trait * n->layout->cohort_lines);
}

// Notes that a person has been in a cohort.
static inline INLINED void person_mark(Population *n, uint person, int cohort) {
    const int bit = EVER_BYTES ? COHORT(cohort).ever : ABSENT;
    if (bit != ABSENT) {
        PEOPLE_PART(uchar, n->layout->at_ever)
        [(ulong)person * EVER_BYTES + bit / 8] |= 1 << bit % 8;
    }
}

// Fills the cells of the attributes and traits that `values` has a bit for.
static inline INLINED void person_load(Population *n, uint person, int values) {
    UNROLLED
    for (int i = 0; i < ATTRIBUTES + TRAITS; i++) {
        if (values >> i & 1) {
            n->replica.cells[CELL_PERSON + 1 + i] =
                i < ATTRIBUTES ? n->reals[n->layout->attributes[i] + person]
                               : people_trait(n, i - ATTRIBUTES)[person];
        }
    }
}

static inline INLINED void population_fail(Population *n, int person) {
    N(FAULT) = FAULT_RATE;
    n->culprit = person;
}

// What happens to one person.
typedef struct {
    int person, channel; // the channel is ABSENT at the start and in an event
    int source, layer;   // the neighbour who brought it about, or ABSENT
} Happening;

static inline INLINED void population_log(Population *n, Happening what, int from, int to, real t) {
    if (!n->is_logged || N(IS_RECORDING) == 0 ||
        (from != GONE && COHORT(from).element == COHORT(to).element)) {
        return;
    }
    const uint at = atomic_inc(&n->log->count);
    if (at < n->log->capacity) {
        const ulong time = real_to_bits(t);
        ((__global LogRow *)n->log)[1 + at] = (LogRow){{(uint)time, (uint)(time >> 32)},
                                                       n->slot,
                                                       what.person,
                                                       what.source,
                                                       what.layer,
                                                       what.channel,
                                                       (ushort)from,
                                                       (ushort)to};
    }
    // The host empties the log between launches.
    if (at >= n->log->capacity / 2) {
        n->work = max(n->work, INT_MAX / 2);
    }
}
