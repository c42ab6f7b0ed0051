// The table that a mapping names, and the rows of it that count. For the join, and for networks.
#ifndef EPISIM_INPUT_TABLE_JOIN_SHEET_H
#define EPISIM_INPUT_TABLE_JOIN_SHEET_H

#include "input/table/join_axis.h"

// What a column is used for, as a set. A free column has no use yet.
enum { USE_CONDITION = 1, USE_LABELS = 2, USE_VALUES = 4, USE_NONE = 8 };

typedef struct {
    Arena *scratch;
    Files *files;
    const YamlNode *spec; // NULL if the file is named without keys, as by an option
    const char *origin;   // the file's name, in quotes
    Table table;
    bool headed;
    bool *wanted; // for each row; never the header
    size_t wanted_count;
    unsigned char *uses; // for each column
    bool is_network;     // so a result need not hold its text
    Error *error;
} Sheet;

// Reads the file. The caller has set `scratch`, `files`, `spec` and `error`.
bool sheet_open(Sheet *sheet);
// Applies `where`.
bool sheet_pick_rows(Sheet *sheet, bool headed);
// Finds the column that a scalar names, and gives it a use.
bool sheet_take(Sheet *sheet, const YamlNode *name, const char *what, unsigned use, size_t *column);
// Tells `files` which columns have been read.
void sheet_close(const Sheet *sheet);

const char *sheet_header(const Sheet *sheet, size_t column);
// The share of the column's cells that are labels of `axis`, or numbers if that is NULL.
double sheet_share(const Sheet *sheet, size_t column, const Axis *axis);
bool sheet_is_free_number(const Sheet *sheet, size_t column);
size_t sheet_count_free_numbers(const Sheet *sheet);
// Whether the cells only count, as the 0, 1, ... of pandas and the 1, 2, ... or V1, V2, ... of R
// do.
bool sheet_is_numbering(const Sheet *sheet, TableRange range);
bool sheet_has_header(const Sheet *sheet, const Axis *axes, size_t rank);

// Whether the text of a cell is neither a number nor missing.
bool sheet_is_word(const char *text);
// Whether the text could head a row or a column of totals.
bool totals_is_name(const char *text);
// Leaves out the rows of totals, unless one of the axes has their label.
bool totals_drop(Sheet *sheet, const Axis *axes, size_t rank);

#endif
