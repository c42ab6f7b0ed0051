// What the host and the kernels both know of stays. Compiled as C too, where `uint` is 32 bits.
//
// Who is due to leave when is in a replica's *queues*: a run of reals beside its state. It starts
// with a StayHeader, and the plan says where the rest lies.

enum { QUEUE_LEVELS = 31 };
// A kept state gives the shape of a stay's queue at this many times, after the longest of them.
enum { KEPT_TIMES = 65 };

typedef struct {
    uint used;                // the cells that hold anything, which are all that a copy needs
    uint draws, draws_high;   // the streams of random numbers that it has taken
    uint spare[QUEUE_LEVELS]; // by level, the first of a list of runs that are free; or 0
} StayHeader;

// Under the exact method: see stays/heaps.cl.
typedef struct {
    uint size;
    uint levels[QUEUE_LEVELS + 2]; // where each lies, less the number of its first place
} StayHeap;

// Under the others, a stay's cohorts follow these cells: see stays/cohorts.cl.
enum { COHORT_TOTAL, COHORT_FRESH, COHORT_LATE, COHORT_EXTENT, COHORT_HAZARD, COHORT_NET, COHORTS };

// The rows of the tables. The cells that they mean are in tables of their own.

typedef struct {
    int kind, arguments, count; // where its arguments lie, and how many they are
    int cohorts, ticks;         // in the ring, and in the width of one
    int weights;                // where they lie; the arguments that they are for come before them
} StayLawRow;

typedef struct {
    int law, compartment;
    int first_exit, end_exit;
    int first_share, end_share; // the statements of model_stay_shares that are its own
    int cohorts;                // where they lie
    int origin;                 // where the kept state lies that a forecast starts from; or 0
    int kept;                   // its place among the finals, or -1
    int is_spread;              // its initial count is part of the way through it
} StayRow;

// One way for a stay to end. Its changes are pairs of a cell and an amount.
typedef struct {
    int first_change, end_change, first_arrival, end_arrival;
} StayExitRow;

// See StayTally in model/stay.h.
typedef struct {
    int cell, from, to;
} StayTallyRow;
