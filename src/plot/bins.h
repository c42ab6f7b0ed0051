// Bins for a histogram, with round edges. Each holds equally many whole numbers if the values are
// whole.
#ifndef EPISIM_PLOT_BINS_H
#define EPISIM_PLOT_BINS_H

#include "analysis/column.h"

// What the bins must hold. Start with bins_no_extent.
typedef struct {
    double low, high;           // of the finite values
    double bulk_low, bulk_high; // without the outer 0.5% at each end
    double count;               // of the values in all the columns
    bool whole;
} Extent;

Extent bins_no_extent(void);
bool bins_survey(Column *column, Extent *extent, Error *error);

typedef struct {
    double first, width; // bin i starts at first + i * width
    size_t count;
} Bins;

// Gives at most `wanted` bins, or a fitting number for 0. With `trimmed`, they leave out a few far
// values that would squeeze all the rest into a corner.
Bins bins_choose(const Extent *extent, size_t wanted, bool trimmed);

typedef struct {
    double *inside; // for each bin, and a spare
    size_t below, above, missing;
} BinCounts;

bool bins_count(Column *column, const Bins *bins, BinCounts *counts, Arena *arena, Error *error);

#endif
