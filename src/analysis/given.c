#include "analysis/given.h"

static const ResultVariable *find_counts(ResultReader *reader, size_t point, Error *error) {
    const ResultVariable *counts = NULL;
    return result_reader_find(reader, "given", "replicas", &counts, error) &&
                   ((counts && point < counts->count) ||
                    result_reader_damaged(reader, "given/replicas", error))
               ? counts
               : NULL;
}

bool given_count(ResultReader *reader, size_t point, double *count, Error *error) {
    const double all = *count = (double)result_reader_count(reader, "replicas");
    if (!given_is_used(reader)) {
        return true;
    }
    const ResultVariable *counts = find_counts(reader, point, error);
    return counts && result_reader_read_range(reader, counts, point, 1, count, error) &&
           ((*count >= 0 && *count <= all) || result_reader_damaged(reader, counts->path, error));
}

bool given_total(ResultReader *reader, GivenTotal *total, Error *error) {
    const ResultVariable *counts = find_counts(reader, 0, error);
    if (!counts) {
        return false;
    }
    *total = (GivenTotal){counts->count, .all = (double)counts->count *
                                                (double)result_reader_count(reader, "replicas")};
    double block[1024];
    for (size_t i = 0; i < counts->count; i++) {
        const size_t left = counts->count - i, at = i % COUNT_OF(block);
        if (at == 0 && !result_reader_read_range(reader, counts, i,
                                                 left < COUNT_OF(block) ? left : COUNT_OF(block),
                                                 block, error)) {
            return false;
        }
        total->met += block[at];
    }
    return (total->met >= 0 && total->met <= total->all && total->all < 0x1p63) ||
           result_reader_damaged(reader, counts->path, error);
}

bool given_require_some(ResultReader *reader, const char *work, Error *error) {
    GivenTotal total;
    return !given_is_used(reader) ||
           (given_total(reader, &total, error) &&
            (total.met > 0 ||
             error_set(error, STATUS_INPUT,
                       "there is nothing to %s: no replica in '%s' met the condition of --given",
                       work, result_reader_path(reader)) ||
             error_hint(error, "run it again with more replicas, or with a wider condition")));
}
