#include "ensemble/store/variable.h"

#include <string.h>

#include "model/model.h"

enum { MOST_SPANS = STUDY_MAX_AXES + MOST_LEADING, MOST_DIMENSIONS = MOST_SPANS + MAX_RANK };

// A rectangular part of a variable.
typedef struct {
    Span spans[MOST_SPANS];
    size_t rank, width;
} Box;

Frame frame_create(const Model *model, ResultWriter *writer, Arena *arena) {
    Frame frame = {model, writer, arena, {0}, ARENA_NEW(arena, int, model->symbols.count)};
    for (size_t i = 0; i < model->study.rank; i++) {
        const StudyAxis *axis = &model->study.axes[i];
        const ResultDimension dimension = {.name = axis->name,
                                           .size = axis->count,
                                           .labels = axis->labels,
                                           .values = axis->values,
                                           .numbered = !axis->labels && !axis->values};
        frame.axes[i] = result_writer_dimension(writer, &dimension);
    }
    for (size_t i = 0; i < model->symbols.count; i++) {
        const JoinAxis *axis = &model->symbols.items[i]->dimension.axis;
        if (model->symbols.items[i]->kind == SYMBOL_DIMENSION) {
            const ResultDimension dimension = {.name = axis->name,
                                               .size = axis->count,
                                               .labels = axis->labels,
                                               .numbered = !axis->labels,
                                               .first = 1};
            frame.strata[i] = result_writer_dimension(writer, &dimension);
        }
    }
    return frame;
}

ResultNode frame_group(const Frame *frame, const char *path) {
    const size_t top = strcspn(path, "/");
    const ResultNode group =
        result_writer_group(frame->writer, RESULT_ROOT, text_copy(frame->arena, path, top));
    return path[top] ? result_writer_group(frame->writer, group, path + top + 1) : group;
}

// An index that runs over compartments has no dimension in the model, so it gets one of its own.
int frame_stratum(const Frame *frame, const Symbol *symbol, size_t axis) {
    if (symbol->axes[axis]) {
        const char *name = symbol->axes[axis]->axis.name;
        return frame->strata[model_find(frame->model, SYMBOL_DIMENSION, name)->id];
    }
    const ResultDimension members = {
        .name =
            text_format(frame->arena, "%s of %s", symbol->binders.items[axis].name, symbol->name),
        .size = (size_t)symbol->extents[axis],
        .numbered = true,
        .first = 1};
    return result_writer_dimension(frame->writer, &members);
}

static bool has_axis(const Variable *variable, size_t axis) {
    return (variable->axes >> axis & 1) != 0;
}

void variable_declare(const Frame *frame, Variable *variable, const char *group,
                      const int leading[MOST_LEADING], ResultType type) {
    const Symbol *symbol = variable->quantity->symbol;
    int dimensions[MOST_DIMENSIONS];
    size_t rank = 0;
    for (size_t axis = 0; axis < frame->model->study.rank; axis++) {
        dimensions[rank] = frame->axes[axis];
        rank += has_axis(variable, axis);
    }
    for (size_t i = 0; i < MOST_LEADING; i++) {
        dimensions[rank] = leading[i];
        rank += leading[i] != NO_DIMENSION;
    }
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        dimensions[rank++] = frame_stratum(frame, symbol, axis);
    }
    const bool sparse = (int64_t)variable->quantity->count < symbol->elements;
    const ResultDeclaration declaration = {symbol->name, type, rank, dimensions, NULL, sparse};
    variable->node = result_writer_variable(frame->writer, frame_group(frame, group), &declaration);
    if (text_equal(group, "mean") && symbol_rank(symbol) > 0) {
        result_writer_set_text(frame->writer, variable->node, "additive",
                               quantity_is_additive(frame->model, variable->quantity) ? "true"
                                                                                      : "false");
    }
}

bool variable_has_point(const Frame *frame, const Variable *variable, size_t point) {
    const Study *study = &frame->model->study;
    for (size_t axis = 0; axis < study->rank; axis++) {
        if (!has_axis(variable, axis) && study_position(study, point, axis) > 0) {
            return false;
        }
    }
    return true;
}

// Adds the spans of the largest box of points that begins `points`, and returns how many it holds.
static size_t add_points(const Study *study, const Variable *variable, Span points, Box *box) {
    size_t starts[STUDY_MAX_AXES], counts[STUDY_MAX_AXES];
    const size_t held = study_box(study, points.start, points.count, starts, counts);
    for (size_t axis = 0; axis < study->rank; axis++) {
        box->spans[box->rank] =
            (Span){starts[axis], counts[axis], study_stride(study, axis) * points.stride};
        box->rank += has_axis(variable, axis);
    }
    return held;
}

// Returns the end of what it has packed.
static double *pack(const Box *box, size_t level, const double *values, double *packed) {
    if (level == box->rank) {
        memcpy(packed, values, box->width * sizeof *packed);
        return packed + box->width;
    }
    const Span span = box->spans[level];
    const bool one_by_one = level + 1 == box->rank && box->width == 1; // too few for a call each
    for (size_t i = 0; i < span.count; i++) {
        if (one_by_one) {
            *packed++ = values[i * span.stride];
        } else {
            packed = pack(box, level + 1, values + i * span.stride, packed);
        }
    }
    return packed;
}

static bool write_box(const Frame *frame, const Variable *variable, const Box *box,
                      const double *packed, Error *error) {
    const Symbol *symbol = variable->quantity->symbol;
    size_t start[MOST_DIMENSIONS];
    size_t count[MOST_DIMENSIONS];
    for (size_t i = 0; i < box->rank + symbol_rank(symbol); i++) {
        start[i] = i < box->rank ? box->spans[i].start : 0;
        count[i] = i < box->rank ? box->spans[i].count : (size_t)symbol->extents[i - box->rank];
    }
    return result_writer_write(frame->writer, variable->node, start, count, packed, error);
}

bool variable_write(const Frame *frame, const Variable *variable, const View *view, double *spare,
                    Error *error) {
    const Span all = view->points;
    bool ok = true;
    for (size_t done = 0; ok && done < all.count;) {
        const Span rest = {all.start + done, all.count - done, all.stride};
        const double *values = view->values + done * all.stride + variable->offset;
        Box box = {.width = variable->quantity->count};
        done += add_points(&frame->model->study, variable, rest, &box);
        for (size_t i = 0; i < MOST_LEADING && view->leading[i].count > 0; i++) {
            box.spans[box.rank++] = view->leading[i];
        }
        if (variable_has_point(frame, variable, rest.start)) {
            pack(&box, 0, values, spare);
            ok = write_box(frame, variable, &box, spare, error);
        }
    }
    return ok;
}
