// Numbers, times, places and tables as reports show them.
#ifndef EPISIM_ANALYSIS_WORDING_H
#define EPISIM_ANALYSIS_WORDING_H

#include "result/reader.h"

// Four significant digits, or all those before the point: 0.01234, 12.34, 1,234,568. NaN is "-".
const char *wording_number(double value, Arena *arena);
// "1 to 2", or "-" if an end is NaN.
const char *wording_interval(double low, double high, Arena *arena);
// "3 NaN skipped", or "" for none.
const char *wording_skipped(size_t count, Arena *arena);
// The date if the dimension has dates, or else the number.
const char *wording_time(const ResultDimension *time, size_t index, Arena *arena);
// The same, but a number has its unit before it: "day 20".
const char *wording_moment(const ResultDimension *time, size_t index, Arena *arena);
// A root attribute on one line, fit for a terminal.
const char *wording_attribute(ResultReader *reader, const char *name, Arena *arena);

// Such as "I[20-24, north]": the name, with the labels at `position` along all dimensions but time
// and replica. Those before them, which tell runs apart, come as "beta=0.3".
const char *wording_element(const ResultVariable *variable, size_t position, Arena *arena);

// Eight heights of bar, from the least value or 0 up to the greatest, in at most `width`
// characters.
const char *wording_sparkline(const double *values, size_t count, size_t width, Arena *arena);

// Start one with `Grid grid = {.arena = arena, .alignment = "lrr"};`, a letter for each column.
typedef struct {
    Arena *arena;
    const char *alignment;
    VECTOR(const char *) cells;
} Grid;

// Takes a text for each column. The texts must last as long as the grid.
void grid_add_row(Grid *grid, const char *const *cells);
void grid_describe(const Grid *grid, Text *out);

#endif
