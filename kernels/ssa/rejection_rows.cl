// The rows of the rejection method's tables. Compiled as C too. A list is a place in the tables,
// where it ends with -1. An empty one is 0.

typedef struct {
    int cell, amount;
} CountChange;

typedef struct {
    int begin, end; // among the routine's slices
    int levels;     // a list of where its levels end, if assistants are to share it; or 0
} Work;

// A channel. The tables start with the first exit of each group, in the order of the groups.
typedef struct {
    CountChange first, second;
    int rivals;  // where its group's exits are listed as Rivals, if there are several; or 0
    int effects; // the place of its Effects, or 0 if there is nothing more to it
    int unused[2];
} __attribute__((aligned(16))) Exit;

// A list of these ends with an exit of -1.
typedef struct {
    int hazard; // a cell
    int exit;
} Rival;

typedef struct {
    Work exact;  // of model_exact that gives its true rate; empty if the weight is that
    Work stale;  // of model_rates
    int changes; // a list of its further CountChanges
    int groups;  // a list of those whose hazards are in that
    int limits;  // a list of the places of those whose counts it changes
    int unused[3];
} __attribute__((aligned(16))) Effects;

// One end of a loose count's interval.
typedef struct {
    int count, end; // cells
    Work stale;     // when the end moves
    int groups;     // likewise
    int direction;  // 1 for an upper end, and -1 for a lower one
    int unused;
} __attribute__((aligned(16))) Limit;
