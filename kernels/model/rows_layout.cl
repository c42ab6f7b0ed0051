// The tables of the events that have rows. Compiled as C too.
//
// A row is `width` numbers: for each of its formulas, the place of two bounds of a slice of
// model_rows; for each item, the places of its two sides; and for each tally, a cell. Any of these
// is -1 if the row has none. A side is where each member's cells begin in its list and where the
// last end, and then that list.

typedef struct {
    int position; // how many other events come before it
    int first_row, width, formulas, items, tallies;
    int first_item;    // a RowsItem for each
    int weights;       // for each tally, the cell of its weight, or -1
    int times, values; // in `series`; the times end with infinity
    int skipped, site;
    int value, too_few, cursor, next; // cells
} RowsEvent;

enum { ROWS_COUNT, ROWS_FRACTION, ROWS_SET_COUNT, ROWS_SET_VARIABLE };

typedef struct {
    int kind;
    int amount, taken; // cells; the second is the first of one for each cell of `from`
    int from_members, to_members, keeps_stage;
} RowsItem;
