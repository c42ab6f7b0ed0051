// How many replicas a result's statistics cover: all of them, or those that met its --given.
#ifndef EPISIM_ANALYSIS_GIVEN_H
#define EPISIM_ANALYSIS_GIVEN_H

#include "result/reader.h"

static inline bool given_is_used(ResultReader *reader) {
    return result_reader_text(reader, "given")[0] != '\0';
}

// At one point of the study.
bool given_count(ResultReader *reader, size_t point, double *count, Error *error);

// Over all the points, of a result that has a condition.
typedef struct {
    size_t points;
    double met, all;
} GivenTotal;

bool given_total(ResultReader *reader, GivenTotal *total, Error *error);
// Fails if the result has a condition that no replica met. `work` is what cannot be done: "draw".
bool given_require_some(ResultReader *reader, const char *work, Error *error);

#endif
