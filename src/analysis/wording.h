// Numbers, times, elements and curves as reports show them.
#ifndef EPISIM_ANALYSIS_WORDING_H
#define EPISIM_ANALYSIS_WORDING_H

#include "result/reader.h"

// Four significant digits, or all those before the point: 0.01234, 12.34, 1,234,568. NaN is "-".
const char *wording_number(double value, Arena *arena);
// "1 to 2", or "-" if an end is NaN.
const char *wording_interval(double low, double high, Arena *arena);
// "3 NaN skipped", or "" for none.
const char *wording_skipped(size_t count, Arena *arena);
// Why replicas have no value of an outcome: "never (NaN)", unless a condition left some out.
const char *wording_missing(ResultReader *reader);
// The date if the dimension has dates, or else the number.
const char *wording_time(const ResultDimension *time, size_t index, Arena *arena);
// The same, but a number has its unit before it: "day 20".
const char *wording_moment(const ResultDimension *time, size_t index, Arena *arena);
// From the first time to the last: "day 0 to 160".
const char *wording_span(const ResultDimension *time, Arena *arena);
// A root attribute on one line, fit for a terminal.
const char *wording_attribute(ResultReader *reader, const char *name, Arena *arena);

// Such as "I[20-24, north]": the name, with the labels at `position` along all dimensions but time
// and replica. Those before them, which tell runs apart, come as "beta=0.3".
const char *wording_element(const ResultVariable *variable, size_t position, Arena *arena);

// Eight heights of bar, from the least value or 0 up to the greatest, in at most 32 characters.
const char *wording_sparkline(const double *values, size_t count, Arena *arena);

#endif
