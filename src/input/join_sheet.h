// The table that a mapping names, and the rows of it that count. Private to the join.
#ifndef EPISIM_INPUT_JOIN_SHEET_H
#define EPISIM_INPUT_JOIN_SHEET_H

#include "input/join_axis.h"
#include "input/table.h"

typedef struct {
    Arena *scratch;
    const YamlNode *spec;
    const char *origin; // the file's name, in quotes
    Table table;
    bool headed;
    bool *wanted; // for each row; never the header
    size_t wanted_count;
    bool *taken; // for each column: it has its part
    Error *error;
} Sheet;

// Reads the file. The caller has set `scratch`, `spec` and `error`.
bool sheet_open(Sheet *sheet, Files *files);
// Applies `where`, and leaves out a last row of totals unless one of the axes has that label.
bool sheet_pick_rows(Sheet *sheet, bool headed, const Axis *axes, size_t rank);
// Finds the column that a scalar names, and marks it as taken.
bool sheet_take(Sheet *sheet, const YamlNode *name, const char *what, size_t *column);

const char *sheet_header(const Sheet *sheet, size_t column);
// The share of the column's cells that are labels of `axis`, or numbers if that is NULL.
double sheet_share(const Sheet *sheet, size_t column, const Axis *axis);
bool sheet_is_free_number(const Sheet *sheet, size_t column);
size_t sheet_count_free_numbers(const Sheet *sheet);
// Whether the cells only count, as the 0, 1, ... of pandas and the 1, 2, ... or V1, V2, ... of R
// do, and say nothing that the labels of `axis` could contradict.
bool sheet_is_numbering(const Sheet *sheet, TableRange range, const Axis *axis);
bool sheet_has_header(const Sheet *sheet, const Axis *axes, size_t rank);

#endif
