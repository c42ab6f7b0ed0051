// Confidence intervals of 95%, for what an ensemble estimates.
#ifndef EPISIM_MATHS_INTERVALS_H
#define EPISIM_MATHS_INTERVALS_H

typedef struct {
    double lower, upper;
} Interval95;

// Of the mean of `count` values. Its ends are NaN for fewer than two.
Interval95 interval_of_mean(double mean, double sd, double count);

// Of a probability, from the share of `count` trials in which the thing happened.
Interval95 interval_of_share(double share, double count);

#endif
