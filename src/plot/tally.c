// The smallest box that holds all the picks is read a block at a time, in the order of the file,
// and each value is added to the cell of the grid that it falls in.
#include "plot/tally.h"

#include "analysis/given.h"
#include "base/size.h"

enum { BLOCK_VALUES = 1 << 18 };
#define UNPICKED SIZE_MAX

Tally tally_create(size_t columns, size_t rows, Arena *arena) {
    const size_t cells = columns * rows;
    return (Tally){columns, rows, .sums = ARENA_NEW(arena, double, cells),
                   .weights = ARENA_NEW(arena, double, cells)};
}

void tally_add(Tally *tally, size_t column, size_t row, double value, double weight) {
    tally->has_nan |= isnan(value) != 0;
    if (isnan(value)) {
        return;
    }
    const size_t cell = row * tally->columns + column;
    if (tally->least) {
        tally->least[cell] = fmin(tally->least[cell], value);
        tally->greatest[cell] = fmax(tally->greatest[cell], value);
    }
    tally->sums[cell] += weight * value;
    tally->weights[cell] += weight;
}

double *tally_means(Tally *tally) {
    for (size_t i = 0; i < tally->columns * tally->rows; i++) {
        tally->sums[i] = tally->weights[i] > 0 ? tally->sums[i] / tally->weights[i] : NAN;
    }
    return tally->sums;
}

// Positions from `first` up to `end` along each axis, in steps.
typedef struct {
    size_t rank;
    size_t first[RESULT_MAX_RANK], end[RESULT_MAX_RANK], step[RESULT_MAX_RANK];
} Range;

// The box that holds all the picks, in steps of a block, and where each position in it belongs.
typedef struct {
    const View *view;
    TallyAxes axes;
    Range box;
    // The number of the pick at each position of the box. NULL if they are in order, with no gap.
    size_t *picks[RESULT_MAX_RANK];
    double column_scale, row_scale;
} Scan;

static bool advance(const Range *range, size_t *at) {
    for (size_t axis = range->rank; axis-- > 0;) {
        at[axis] += range->step[axis];
        if (at[axis] < range->end[axis]) {
            return true;
        }
        at[axis] = range->first[axis];
    }
    return false;
}

static void enclose_picks(Scan *scan, size_t axis, Arena *arena) {
    const Picks *picks = &scan->view->picks[axis];
    const PickSpan *spans = picks->spans.items;
    size_t first = SIZE_MAX;
    size_t end = 0;
    for (size_t i = 0; i < picks->spans.count; i++) {
        first = size_min(first, spans[i].first);
        end = size_max(end, spans[i].first + spans[i].count);
    }
    scan->box.first[axis] = first;
    scan->box.end[axis] = end;
    if (picks->spans.count > 1) {
        size_t *numbers = scan->picks[axis] = ARENA_NEW(arena, size_t, end - first);
        for (size_t i = 0; i < end - first; i++) {
            numbers[i] = UNPICKED;
        }
        for (size_t i = 0; i < picks->count; i++) {
            numbers[picks_index(picks, i) - first] = i;
        }
    }
}

// Returns the number of values in a block.
static size_t plan_scan(Scan *scan, const Spot *spot, Arena *arena) {
    const AxisSet spanned = scan->axes.across | scan->axes.down | scan->axes.merged;
    Range *box = &scan->box;
    size_t values = 1;
    box->rank = scan->view->variable->rank;
    for (size_t axis = box->rank; axis-- > 0;) {
        box->first[axis] = spot->at[axis];
        box->end[axis] = spot->at[axis] + 1;
        if (spanned & axis_bit((int)axis)) {
            enclose_picks(scan, axis, arena);
        }
        box->step[axis] = size_min(box->end[axis] - box->first[axis], BLOCK_VALUES / values);
        values *= size_max(box->step[axis], 1);
    }
    return values;
}

static void add_value(const Scan *scan, const size_t *at, double value, Tally *tally) {
    size_t across = 0;
    size_t down = 0;
    for (size_t axis = 0; axis < scan->box.rank; axis++) {
        const size_t offset = at[axis] - scan->box.first[axis];
        const size_t pick = scan->picks[axis] ? scan->picks[axis][offset] : offset;
        if (pick == UNPICKED) {
            return;
        }
        const size_t count = scan->view->picks[axis].count;
        across = scan->axes.across >> axis & 1 ? across * count + pick : across;
        down = scan->axes.down >> axis & 1 ? down * count + pick : down;
    }
    tally_add(
        tally, size_min((size_t)(((double)across + 0.5) * scan->column_scale), tally->columns - 1),
        size_min((size_t)(((double)down + 0.5) * scan->row_scale), tally->rows - 1), value, 1);
}

static bool add_block(Sheet *sheet, const Scan *scan, Spot corner, double *values, Tally *tally) {
    Range block = {.rank = scan->box.rank};
    size_t count[RESULT_MAX_RANK] = {0};
    for (size_t axis = 0; axis < block.rank; axis++) {
        count[axis] = size_min(scan->box.step[axis], scan->box.end[axis] - corner.at[axis]);
        block.first[axis] = corner.at[axis];
        block.end[axis] = corner.at[axis] + count[axis];
        block.step[axis] = 1;
    }
    if (!result_reader_read(sheet->reader, scan->view->variable, block.first, count, values,
                            sheet->error)) {
        return false;
    }
    do {
        add_value(scan, corner.at, *values++, tally);
    } while (advance(&block, corner.at));
    return true;
}

bool tally_gather(Sheet *sheet, const View *view, TallyAxes axes, const Spot *spot, Tally *tally) {
    Arena scratch = {0};
    Scan scan = {view, axes,
                 .column_scale = (double)tally->columns / (double)view_count(view, axes.across),
                 .row_scale = (double)tally->rows / (double)view_count(view, axes.down)};
    double *values = ARENA_NEW(&scratch, double, plan_scan(&scan, spot, &scratch));
    Spot corner = {0};
    for (size_t axis = 0; axis < scan.box.rank; axis++) {
        corner.at[axis] = scan.box.first[axis];
    }
    bool read = true;
    do {
        read = add_block(sheet, &scan, corner, values, tally);
    } while (read && advance(&scan.box, corner.at));
    arena_free(&scratch);
    if (tally->has_nan && (axes.merged & axis_bit(view_axis(view, "replica")))) {
        figure_add_footnote(
            &sheet->figure, "Means of %s leave out the replicas in which it is NaN (%s).",
            view->variable->name,
            given_is_used(sheet->reader) ? "never, or the condition is not met" : "never");
    }
    return read;
}

double *tally_along(Sheet *sheet, const View *view, int axis, AxisSet merged, const Spot *spot,
                    Arena *arena) {
    Tally tally = tally_create(view->picks[axis].count, 1, arena);
    const TallyAxes axes = {.across = axis_bit(axis), .merged = merged};
    return tally_gather(sheet, view, axes, spot, &tally) ? tally_means(&tally) : NULL;
}
