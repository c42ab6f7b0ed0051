#include "chart/axis.h"

Axis *axis_create(const char *title, Arena *arena) {
    Axis *axis = ARENA_NEW(arena, Axis, 1);
    *axis = (Axis){.title = title, .low = INFINITY, .high = -INFINITY, .least_positive = INFINITY};
    return axis;
}

void axis_include(Axis *axis, double value) {
    if (axis_accepts(value)) {
        axis->low = fmin(axis->low, value);
        axis->high = fmax(axis->high, value);
        axis->least_positive = value > 0 ? fmin(axis->least_positive, value) : axis->least_positive;
    }
}
