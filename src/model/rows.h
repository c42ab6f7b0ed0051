// An event that takes its times and sizes from a table. The rows stay data: what the event does is
// spelled out once for each combination of the indices that a part of it reads, and a row only
// chooses among those. read/rows.c reads such an event, and plan/rows.c lowers it.
#ifndef EPISIM_MODEL_ROWS_H
#define EPISIM_MODEL_ROWS_H

#include "model/model.h"

enum { MODEL_MAX_ROWS = SIZE_LIMIT(50000000), NO_CHOICE = -1 };

typedef struct {
    NodeId node;
    Checks checks;
} RowFormula;

// A number that is worked out, into `cell`, before a row changes anything.
typedef struct {
    NodeId cell;
    VECTOR(RowFormula) formulas;
    int32_t *chosen; // by row: a formula, or NO_CHOICE
} RowValue;

// The compartments at one end of a move, or the compartment or variable that is set.
typedef struct {
    size_t members;
    VECTOR(StageChain) chains; // [choice][member]
    int32_t *chosen;           // by row; NO_CHOICE if a member lies outside a dimension
} RowSide;

typedef enum { ITEM_COUNT, ITEM_FRACTION, ITEM_SET_COUNT, ITEM_SET_VARIABLE } RowItemKind;

// One item of `set` or `move`. What is set is both `from` and `to`.
typedef struct {
    RowItemKind kind;
    NodeId amount; // a cell
    RowSide from, to;
    uint32_t keeps_stage; // a bit for each member of `from` that arrives in the same compartment
} RowItem;

// Adds the individuals that a row moves, times a weight, to a cell.
typedef struct {
    int32_t *cells;     // by row, or NO_CHOICE
    RowValue *weight;   // NULL for 1
    const Syntax *call; // the accrued() that asked for the weight
    uint32_t bound;     // and the axes that its reader had bound
} RowTally;

// The rows by their position on some of the axes.
typedef struct {
    uint32_t bound;
    Map first;     // from an instance to its first row
    int32_t *next; // by row: the next one like it, or MAP_ABSENT
} RowChains;

struct RowEvent {
    const Symbol *symbol;
    const Symbol *whole; // stands for all its instances together, without indices
    size_t position;     // how many of the model's other events come before it
    // The rows that fall within the run, by time and then as in the file. Times are from the start.
    JoinRow *rows;
    size_t count;
    size_t skipped; // those before them, which number the draws of these
    // Cells: the value of the row at hand; how many moves have found too few individuals; and the
    // occasion of its draws, which stays 0, as each row has a key of its own for random numbers.
    NodeId value, too_few, occasion;
    int32_t site;              // names the stream that chooses who moves
    VECTOR(RowValue *) values; // in the order in which they are worked out
    VECTOR(RowItem) items;
    VECTOR(RowTally) tallies;
    VECTOR(RowChains) chains;
};

// The event of this symbol, or NULL if it has no rows.
RowEvent *rows_find(const Model *model, const Symbol *symbol);

// Adds the outcomes that count the moves which found too few individuals.
void rows_add_outcomes(Model *model);

// Whether it has a `set`, on which anything in the model may depend.
bool rows_set_values(const RowEvent *event);

// Sets `changed` for each count and variable that some row changes.
void rows_mark_changed(const RowEvent *event, bool *changed);

#endif
