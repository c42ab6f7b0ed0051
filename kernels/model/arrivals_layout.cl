// A count in a transition's `to` that is a formula. A channel's follow each other. Compiled as C
// too.
typedef struct {
    int begin, end; // a slice of model_arrivals, which leaves the count in CELL_ARRIVING
    int is_summed;  // that count is for all the firings together, and not for one
    int occasion;   // tells its draws from those of the transition's other channels
    int is_last;    // of its channel
    int cell;       // that they arrive in
    int arrived;    // a cell for their number; the next one is for the firings behind it
    int fired;      // under a method that takes steps, the cell that has those firings
} ArrivalRow;
