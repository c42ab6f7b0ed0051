#include "model/study/study.h"

#include <math.h>

#include "base/size.h"

size_t study_samples(const Study *study) {
    const StudyAxis *last = &study->axes[study->rank > 0 ? study->rank - 1 : 0];
    return last->is_samples ? last->count : 0;
}

size_t study_stride(const Study *study, size_t axis) {
    size_t stride = 1;
    for (size_t later = axis + 1; later < study->rank; later++) {
        stride *= study->axes[later].count;
    }
    return stride;
}

size_t study_position(const Study *study, size_t point, size_t axis) {
    return point / study_stride(study, axis) % study->axes[axis].count;
}

size_t study_box(const Study *study, size_t first, size_t count, size_t *starts, size_t *lengths) {
    size_t held = 1;
    for (size_t axis = 0; axis < study->rank; axis++) {
        const size_t stride = study_stride(study, axis);
        const size_t room = first % stride == 0 ? count / stride : 0;
        starts[axis] = study_position(study, first, axis);
        lengths[axis] = size_max(1, size_min(room, study->axes[axis].count - starts[axis]));
        held *= lengths[axis];
    }
    return held;
}

NodeId study_parameter(const Study *study, size_t axis, const double *values, Graph *graph) {
    Arena scratch = {0};
    double *by_point = ARENA_NEW(&scratch, double, graph->points);
    for (size_t point = 0; point < graph->points; point++) {
        by_point[point] = values[study_position(study, point, axis)] + 0.0; // no -0
    }
    const NodeId leaf = graph_parameter_by_point(graph, by_point);
    arena_free(&scratch);
    return leaf;
}

NodeId study_look_up(Graph *graph, const double *column, size_t count, NodeId index,
                     bool may_be_whole) {
    unsigned traits = TRAIT_FINITE | TRAIT_NONNEGATIVE | (may_be_whole ? TRAIT_WHOLE : 0);
    for (size_t i = 0; i < count; i++) {
        traits &= (fabs(column[i]) < 1e30 ? TRAIT_FINITE : 0) |
                  (column[i] >= 0 ? TRAIT_NONNEGATIVE : 0) |
                  (column[i] >= 0 && column[i] == floor(column[i]) ? TRAIT_WHOLE : 0);
    }
    const NodeId id = graph_apply(graph, OP_LOOKUP, graph_table(graph, column, count), &index, 1);
    graph->nodes.items[id].traits |= traits;
    return id;
}

static bool varies_along(const Study *study, const Graph *graph, NodeId id, size_t axis) {
    const size_t stride = study_stride(study, axis);
    const size_t period = stride * study->axes[axis].count;
    for (size_t first = 0; first < graph->points; first += period) {
        for (size_t point = first + stride; point < first + period; point++) {
            if (!graph_values_match(graph_value_at(graph, id, point),
                                    graph_value_at(graph, id, point - stride))) {
                return true;
            }
        }
    }
    return false;
}

unsigned *study_variation(const Study *study, const Graph *graph, Arena *arena) {
    unsigned *axes = ARENA_NEW(arena, unsigned, graph->nodes.count);
    for (NodeId id = 0; id < (NodeId)graph->nodes.count; id++) {
        if (!graph_is_known(graph, id)) {
            for (int i = 0; i < graph_node(graph, id)->count; i++) {
                axes[id] |= axes[graph_operand(graph, id, i)];
            }
        } else if (!graph_is_constant(graph, id)) {
            for (size_t axis = 0; axis < study->rank; axis++) {
                axes[id] |= (unsigned)varies_along(study, graph, id, axis) << axis;
            }
        }
    }
    return axes;
}

bool study_blame(const Study *study, size_t point, Error *error) {
    Arena arena = {0};
    Text name = {.arena = &arena};
    for (size_t i = 0; i < study->rank; i++) {
        const StudyAxis *axis = &study->axes[i];
        const size_t at = study_position(study, point, i);
        text_printf(&name, "%s %s ", i ? "," : "with", axis->name);
        if (axis->labels) {
            text_printf(&name, "'%s'", axis->labels[at]);
        } else if (axis->values) {
            text_printf(&name, "= %s", text_number(axis->values[at]).text);
        } else {
            text_printf(&name, "%zu", at);
        }
    }
    if (study->rank > 0) {
        error_prefix(error, text_string(&name));
    }
    arena_free(&arena);
    return false;
}
