// Cuts text into rows of cells. Private to the table reader.
#ifndef EPISIM_INPUT_TABLE_SPLIT_H
#define EPISIM_INPUT_TABLE_SPLIT_H

#include "input/table.h"

typedef struct {
    uint32_t first, count; // its cells
    uint32_t filled;       // how many of them are not empty
    bool gap;              // a blank row follows
} SplitRow;

// Rows of any length, less blank ones and comments.
typedef struct {
    Arena *arena;
    const Source *source;
    char separator;
    VECTOR(SplitRow) rows;
    VECTOR(TableCell) cells;
    Text texts;     // starts with an empty string
    size_t comment; // where the text of the last comment above the first row starts, or 0
    Place unclosed; // a quote that is never closed
} Split;

// Reads at most `limit` rows from the byte `start` on.
Split split_rows(Arena *arena, const Source *source, size_t start, char separator, size_t limit);
// Puts the comment above the first row before it, as a row.
void split_uncomment(Split *split);

const char *split_text(const Split *split, const SplitRow *row, size_t column);
size_t split_count_numbers(const Split *split, const SplitRow *row);

typedef struct {
    size_t count, filled; // as in a SplitRow
    size_t rows;          // how many of those looked at have this count
} SplitShape;

// The most usual shape among the first rows that have at least `fewest` cells.
SplitShape split_usual_shape(const Split *split, size_t fewest);

// Finds the separator, and where the rows start.
char split_find_separator(const Source *source, size_t *start);

#endif
