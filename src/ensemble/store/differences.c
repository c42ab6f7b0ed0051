// Replica k has the same random numbers under every scenario, so the differences are taken in
// pairs. The outcomes are read back from the result, a block at a time, and summed in the order of
// the replicas. So no division of the run changes a bit, and memory does not grow with the
// replicas.
#include "ensemble/store/differences.h"

#include <math.h>
#include <string.h>

#include "base/size.h"
#include "maths/intervals.h"

enum { BLOCK_VALUES = 1 << 18 };

static const char *const STATISTICS[] = {"mean", "mean_lower", "mean_upper", "sd", "pairs"};

struct Differences {
    Frame frame; // its scenarios are those after the first
    Variable *paired, *means;
};

Differences *differences_declare(const Frame *frame, int replica) {
    const Model *model = frame->model;
    const StudyAxis *axis = &model->study.axes[0];
    if (!axis->labels || axis->count < 2 || model->outcomes.count == 0) {
        return NULL;
    }
    Differences *differences = ARENA_NEW(frame->arena, Differences, 1);
    *differences = (Differences){*frame, ARENA_NEW(frame->arena, Variable, model->outcomes.count),
                                 ARENA_NEW(frame->arena, Variable, model->outcomes.count)};
    differences->frame.axes[0] = result_writer_dimension(
        frame->writer, &(ResultDimension){axis->name, axis->count - 1, .labels = axis->labels + 1});
    const int statistic = result_writer_dimension(
        frame->writer, &(ResultDimension){"statistic", COUNT_OF(STATISTICS), .labels = STATISTICS});
    for (size_t i = 0; i < 2 * model->outcomes.count; i++) {
        const bool is_mean = i >= model->outcomes.count;
        const size_t k = i % model->outcomes.count;
        Variable *variable = &(is_mean ? differences->means : differences->paired)[k];
        *variable = (Variable){.quantity = &model->outcomes.items[k], .axes = EVERY_AXIS};
        variable_declare(&differences->frame, variable,
                         is_mean ? "mean_differences" : "differences",
                         (int[]){is_mean ? statistic : replica, NO_DIMENSION}, RESULT_FLOAT64);
        result_writer_set_text(frame->writer, variable->node, "reference", axis->labels[0]);
    }
    return differences;
}

// Of distances from the first value, which keeps the variance from cancelling.
typedef struct {
    double count, origin, sum, squares;
} Sums;

static void add(Sums *sums, double value) {
    if (!isnan(value)) {
        sums->origin = sums->count++ == 0 && isfinite(value) ? value : sums->origin;
        sums->sum += value - sums->origin;
        sums->squares += (value - sums->origin) * (value - sums->origin);
    }
}

// Processors differ in the NaN that they make.
static double canonical(double value) {
    return isnan(value) ? NAN : value;
}

// In the order of STATISTICS, `stride` apart.
static void finish(Sums sums, double *out, size_t stride) {
    const double shift = sums.sum / sums.count, mean = sums.origin + shift;
    const double sd = sqrt(fabs(sums.squares - shift * sums.sum) / (sums.count - 1));
    const Interval95 interval = interval_of_mean(mean, sd, sums.count);
    const double values[] = {mean, interval.lower, interval.upper, sd, sums.count};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        out[i * stride] = canonical(values[i]);
    }
}

// One outcome, and a box of one scenario's points.
typedef struct {
    ResultWriter *writer;
    ResultNode outcome, paired, means;
    size_t axis; // of the replicas
    size_t replicas, strata, points;
    size_t start[RESULT_MAX_RANK], count[RESULT_MAX_RANK];
    double *values, *reference;
    Sums *sums; // [point][stratum]
} Box;

static bool write_box(Box *box, size_t scenario, Error *error) {
    const size_t strata = box->strata;
    const size_t most = size_max(BLOCK_VALUES / size_max(box->points * strata, 1), 1);
    memset(box->sums, 0, box->points * strata * sizeof *box->sums);
    for (size_t first = 0; first < box->replicas; first += most) {
        const size_t count = box->count[box->axis] = size_min(most, box->replicas - first);
        box->start[box->axis] = first;
        bool ok = true;
        for (size_t side = 0; ok && side < 2; side++) {
            box->start[0] = side * scenario;
            ok = result_writer_read(box->writer, box->outcome, box->start, box->count,
                                    side ? box->values : box->reference, error);
        }
        for (size_t point = 0, at = 0; ok && point < box->points; point++) {
            for (size_t replica = 0; replica < count; replica++) {
                for (size_t i = 0; i < strata; i++, at++) {
                    box->values[at] = canonical(box->values[at] - box->reference[at]);
                    add(&box->sums[point * strata + i], box->values[at]);
                }
            }
        }
        box->start[0] = scenario - 1;
        if (!ok || !result_writer_write(box->writer, box->paired, box->start, box->count,
                                        box->values, error)) {
            return false;
        }
    }
    for (size_t point = 0; point < box->points; point++) {
        for (size_t i = 0; i < strata; i++) {
            finish(box->sums[point * strata + i],
                   box->values + point * COUNT_OF(STATISTICS) * strata + i, strata);
        }
    }
    box->start[box->axis] = 0;
    box->count[box->axis] = COUNT_OF(STATISTICS);
    return result_writer_write(box->writer, box->means, box->start, box->count, box->values, error);
}

static bool write_outcome(const Study *study, const Symbol *symbol, Box box, Arena *scratch,
                          Error *error) {
    const size_t points = study_stride(study, 0);
    const size_t each = size_max(box.replicas, COUNT_OF(STATISTICS)) * box.strata;
    const size_t most_points = size_min(size_max(BLOCK_VALUES / each, 1), points);
    const size_t room =
        size_min(most_points * each, size_max(BLOCK_VALUES, COUNT_OF(STATISTICS) * box.strata));
    box.values = ARENA_NEW(scratch, double, room);
    box.reference = ARENA_NEW(scratch, double, room);
    box.sums = ARENA_NEW(scratch, Sums, (most_points * box.strata));
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        box.count[box.axis + 1 + i] = (size_t)symbol->extents[i];
    }
    bool ok = true;
    for (size_t first = 0; ok && first < points; first += box.points) {
        box.points =
            study_box(study, first, size_min(most_points, points - first), box.start, box.count);
        for (size_t scenario = 1; ok && scenario < study->axes[0].count; scenario++) {
            ok = write_box(&box, scenario, error);
        }
    }
    return ok;
}

bool differences_write(const Differences *differences, const Variable *outcomes, size_t replicas,
                       Error *error) {
    const Model *model = differences->frame.model;
    bool ok = true;
    for (size_t i = 0; ok && i < model->outcomes.count; i++) {
        const Box box = {differences->frame.writer,
                         outcomes[i].node,
                         differences->paired[i].node,
                         differences->means[i].node,
                         model->study.rank,
                         replicas,
                         .strata = outcomes[i].quantity->count};
        Arena scratch = {0};
        ok = write_outcome(&model->study, outcomes[i].quantity->symbol, box, &scratch, error);
        arena_free(&scratch);
    }
    return ok;
}
