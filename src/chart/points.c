#include "chart/points.h"

#include "base/size.h"
#include "chart/axis.h"

// Marks the points to keep from `first` up to `end`. If none has a value, one stays as a break.
static void mark_extremes(Points points, size_t first, size_t end, Keep keep, bool *kept) {
    size_t low = first;
    size_t high = first;
    for (size_t i = first; i < end; i++) {
        if (axis_accepts(points.y[i])) {
            low = axis_accepts(points.y[low]) && points.y[low] <= points.y[i] ? low : i;
            high = axis_accepts(points.y[high]) && points.y[high] >= points.y[i] ? high : i;
        }
    }
    kept[low] |= (keep & KEEP_LOW) != 0;
    kept[high] |= (keep & KEEP_HIGH) != 0;
}

static void mark_strips(Points points, size_t strips, Keep keep, bool *kept) {
    const double width = (points.x[points.count - 1] - points.x[0]) / (double)strips;
    kept[0] = kept[points.count - 1] = true;
    size_t first = 0;
    for (size_t strip = 1; first < points.count; strip++) {
        const double edge = points.x[0] + (double)strip * width;
        size_t end = first;
        while (end < points.count && (strip == strips || points.x[end] < edge)) {
            end++;
        }
        if (end > first) {
            mark_extremes(points, first, end, keep, kept);
        }
        first = end;
    }
}

Points points_thin(Points points, size_t strips, Keep keep, Arena *arena) {
    Arena scratch = {0};
    const size_t most = 2 * strips + 2;
    bool *kept = points.count > most ? ARENA_NEW(&scratch, bool, points.count) : NULL;
    if (kept) {
        mark_strips(points, strips, keep, kept);
    }
    double *x = ARENA_NEW(arena, double, size_min(points.count, most));
    double *y = ARENA_NEW(arena, double, size_min(points.count, most));
    size_t count = 0;
    for (size_t i = 0; i < points.count; i++) {
        if (!kept || kept[i]) {
            x[count] = points.x[i];
            y[count++] = points.y[i];
        }
    }
    arena_free(&scratch);
    return (Points){x, y, count};
}
