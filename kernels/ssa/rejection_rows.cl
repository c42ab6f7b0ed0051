// The rows of the rejection method's tables. Compiled as C too. A list is a place in the tables,
// where it ends with -1. An empty one is 0.

typedef struct {
    int cell, amount;
} CountChange;

typedef struct {
    int begin, end; // among the routine's slices
    int levels;     // a list of where its levels end, if assistants are to share it; or 0
} Work;

// What has to follow a change in some counts.
typedef struct {
    Work stale;             // of model_rates
    int groups;             // a list of those whose rates may have risen
    int limits, limits_end; // the run of the tables that has the Limits which may be passed
    int changes;            // a list of an exit's further CountChanges
} Effects;

enum { CHANGES_IN_AN_EXIT = 6 };

// It is tripped if the first cell, and the rise, come to more than the second.
typedef struct {
    int greater, lesser, rise;
} Guard;

// A channel. The tables start with the first exit of each group, in the order of the groups. It is
// *simple* unless its guard is tripped, and then its stale slice is all of its effects.
typedef struct {
    CountChange changes[CHANGES_IN_AN_EXIT]; // a group that gains is first, or else in the effects
    Guard guard;
    int sums, sums_end; // the run of the tables that has its true hazard as LinearSums, if it can
    Work exact;         // of model_exact that gives its true rate; empty if the weight is that
    Effects effects;
    int unused;
} __attribute__((aligned(16))) Exit;

// A factor, times constant weights that lie side by side, times evenly spaced cells. Zeros make the
// weights up to a multiple of four.
typedef struct {
    int factor, weights, first, step, count;
    int unused[3];
} __attribute__((aligned(16))) LinearSum;

// If all that a group's firing does is to move an individual on, this is the count that it joins,
// and the group of that count. Otherwise it is a cell that holds 0, and the number of groups.
typedef struct {
    int cell, group;
} __attribute__((aligned(8))) Target;

// A group's exits. If it has several, their hazards are in a run of cells. The first exit has the
// number of the group, and the others are in a run from `second` on.
typedef struct {
    int count, hazards, second, unused;
} __attribute__((aligned(16))) Rivals;

enum { END_OF_DIVISOR = -2, END_LOWER = -1, END_UPPER = 1 };

// One end of a loose count's interval.
typedef struct {
    int count, end; // cells
    int direction;  // which end it is; a lower end is END_OF_DIVISOR if a rate divides by it
    int effects;    // the place of those that follow when the end moves
} __attribute__((aligned(16))) Limit;

enum {
    EXIT_LENGTH = sizeof(Exit) / sizeof(int),
    LIMIT_LENGTH = sizeof(Limit) / sizeof(int),
    SUM_LENGTH = sizeof(LinearSum) / sizeof(int)
};
