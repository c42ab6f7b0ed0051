// The rows of an ensemble's summary, read from its result: a few numbers for each outcome and
// series.
#ifndef EPISIM_ANALYSIS_SUMMARY_ENSEMBLE_ROWS_H
#define EPISIM_ANALYSIS_SUMMARY_ENSEMBLE_ROWS_H

#include "analysis/given.h"
#include "analysis/summary/contrasts.h"

// A variable with more than `whole` rows shows only the first `part` of each scenario, and a table
// ends at `total`.
typedef struct {
    size_t whole, part, total;
} RowLimits;

typedef struct {
    const char *name;
    Moments moments;
    double lower, median, upper; // the 2.5%, 50% and 97.5% quantiles
    size_t undefined;            // replicas in which it is NaN
    bool is_probability;
} OutcomeRow;

typedef VECTOR(OutcomeRow) OutcomeRows;

// Counts are added up over their strata. Of any other series, a few strata are shown apart, and
// more by the least and the greatest at each time.
typedef enum { OVER_NOTHING, OVER_SUM, OVER_LEAST, OVER_GREATEST } OverStrata;

// Of the mean.
typedef struct {
    const char *name, *sparkline;
    OverStrata over;
    size_t strata, peak_index;
    double first, peak, last;
} SeriesRow;

// Start one with its first three members.
typedef struct {
    ResultReader *reader;
    Arena *arena;
    RowLimits limits;

    OutcomeRows outcomes;
    OutcomeRows shares; // of the replicas that met the condition of --given, by point
    GivenTotal given;
    VECTOR(SeriesRow) series;
    size_t outcomes_left_out, shares_left_out, series_left_out;
    Contrasts contrasts;
    const ResultDimension *axes; // of the study
    size_t axis_count;
    const ResultDimension *time; // NULL if no series is recorded
} Summary;

bool summarise_result(Summary *summary, Error *error);

#endif
