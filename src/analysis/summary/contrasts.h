// How an outcome under one scenario differs from that under the first. Replica k has the same
// random numbers in both, so the differences are taken in pairs.
#ifndef EPISIM_ANALYSIS_SUMMARY_CONTRASTS_H
#define EPISIM_ANALYSIS_SUMMARY_CONTRASTS_H

#include "analysis/column.h"
#include "analysis/text_table.h"
#include "base/json.h"
#include "maths/intervals.h"

typedef struct {
    const char *name;
    Moments moments;     // of the pairs that have no NaN
    Interval95 interval; // of the mean
    double relative;     // the mean over the first scenario's
    double spread[2];    // the 2.5% and 97.5% quantiles
    size_t undefined;
} Contrast;

typedef struct {
    const char *reference; // the first scenario's name
    bool is_given;         // a pair counts only if both met a condition
    VECTOR(Contrast) rows;
    size_t left_out;
} Contrasts;

// Adds the row of a column that has the first scenario's subtracted from it.
bool contrasts_add(Contrasts *contrasts, Column *column, Arena *arena, Error *error);

Grid contrasts_tabulate(const Contrasts *contrasts, Arena *arena);
// Adds the members reference, differences and differences_left_out to the open object.
void contrasts_encode(const Contrasts *contrasts, Json *json);

#endif
