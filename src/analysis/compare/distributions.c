// The tests of whole distributions. They all count how many values of each side lie at or below a
// cut, which under one law is hypergeometric whatever that law is. An outcome has all its values
// stored, so cuts can be put anywhere. A series has only its quantiles, which then serve as cuts.
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/significance.h"
#include "analysis/given.h"
#include "base/number.h"
#include "base/size.h"

// What counts as large in a fluid. In a still tank every velocity is rounding noise, and so is the
// pressure in a shear flow, so a variable's own peak is not enough of a yardstick.

// The least that a fluid variable's peak is taken to be.
static double compare_fluid_scale(ResultReader *reader, const ResultVariable *variable) {
    const double speed = result_reader_number(reader, "max_speed");
    const double mass = result_reader_number(reader, "mass");
    const struct {
        const char *name;
        double scale;
    } scales[] = {{"velocity", speed},
                  {"top_speed", speed},
                  {"pressure", result_reader_number(reader, "density") * speed * speed},
                  {"momentum", mass * speed},
                  {"kinetic_energy", mass * speed * speed / 200}, // at a tenth of the speed
                  {"extent_min", result_reader_number(reader, "size")},
                  {"extent_max", result_reader_number(reader, "size")}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        if (text_equal(variable->name, scales[i].name)) {
            return fmax(scales[i].scale, 0);
        }
    }
    return 0;
}

// A block has a row for each of these groups, and the order statistics ("ranks") from the minimum
// through the shared quantiles to the maximum.
enum { MEAN, SD, MAX, MIN, MOMENT_ROWS, MAX_QUANTILES = 14, MAX_RANKS = MAX_QUANTILES + 2 };
static const char *const GROUPS[MOMENT_ROWS] = {"mean", "sd", "max", "min"};

typedef struct {
    ResultReader *reader;
    const ResultVariable *moments[MOMENT_ROWS]; // only the mean if the result is exact
    const ResultVariable *quantiles;
    size_t quantile_indices[MAX_RANKS];
    double *rows[MOMENT_ROWS];
    double *ranks[MAX_RANKS];
    size_t point;       // of the last cell that was judged, or SIZE_MAX
    double replicas;    // that its statistics cover
    size_t point_cells; // under --given, those of a point; otherwise 0
} Side;

typedef struct {
    Tester tester;
    Cells cells;
    Side sides[SIDES];
    size_t *positions;
    size_t rank_count;
    double levels[MAX_RANKS];
    // [side][i][j]: that this side's rank i lies below the other's rank j.
    double log_p[SIDES][MAX_RANKS][MAX_RANKS];
} Series;

static bool find_moments(Side *side, const ResultVariable *mean, bool is_exact, Error *error) {
    side->moments[MEAN] = mean;
    side->point = SIZE_MAX;
    const int time = result_variable_axis(mean, "time");
    if (time >= 0 && given_is_used(side->reader)) {
        side->point_cells =
            mean->dimensions[time].size * result_variable_stride(mean, (size_t)time);
    }
    for (size_t row = SD; row < MOMENT_ROWS && !is_exact; row++) {
        if (!result_reader_find(side->reader, GROUPS[row], mean->name, &side->moments[row],
                                error)) {
            return false;
        }
        if (!side->moments[row] || side->moments[row]->count != mean->count) {
            return result_reader_damaged(side->reader, GROUPS[row], error);
        }
    }
    return is_exact ||
           result_reader_find(side->reader, "quantiles", mean->name, &side->quantiles, error);
}

// The place of the quantile dimension, if the quantiles are there and fit the means; or -1.
static int quantile_axis(const Side *side) {
    const int axis = side->quantiles ? result_variable_axis(side->quantiles, "quantile") : -1;
    const ResultDimension *levels = axis < 0 ? NULL : &side->quantiles->dimensions[axis];
    return levels && levels->values &&
                   side->quantiles->count == levels->size * side->moments[MEAN]->count
               ? axis
               : -1;
}

static void add_quantile_ranks(Series *series) {
    Side *sides = series->sides;
    const int axis = quantile_axis(&sides[0]);
    Pairing pairing;
    if (axis < 0 || axis != quantile_axis(&sides[1]) ||
        !pairing_make(&series->tester.comparer->matcher, sides[0].quantiles, sides[1].quantiles,
                      &pairing)) {
        return;
    }
    const AxisMatch *match = &pairing.axes[axis];
    const size_t count = size_min(match->count, MAX_QUANTILES);
    for (size_t i = 0; i < count; i++) {
        const size_t shared = count > 1 ? i * (match->count - 1) / (count - 1) : 0;
        const size_t rank = series->rank_count++;
        for (int side = 0; side < SIDES; side++) {
            sides[side].quantile_indices[rank] = axis_match_index(match, side, shared);
        }
        series->levels[rank] =
            sides[0].quantiles->dimensions[axis].values[sides[0].quantile_indices[rank]];
    }
}

static void list_ranks(Series *series) {
    series->rank_count = 1;
    add_quantile_ranks(series);
    series->levels[series->rank_count++] = 1;
}

// If one sample's quantile lies below another's, then some value has at least floor(h) + 1 of the
// first and at most ceil(h') of the second below it, where h is a quantile's place from 0.
static void weigh_ranks(Series *series) {
    for (int side = 0; side < SIDES; side++) {
        const double own = series->sides[side].replicas;
        const double other = series->sides[!side].replicas;
        for (size_t i = 0; i < series->rank_count; i++) {
            for (size_t j = 0; j < series->rank_count; j++) {
                series->log_p[side][i][j] =
                    significance_of_counts(floor((own - 1) * series->levels[i]) + 1, own,
                                           ceil((other - 1) * series->levels[j]), other);
            }
        }
    }
}

static void allocate_rows(Series *series, size_t cells, Arena *scratch) {
    series->positions = ARENA_NEW(scratch, size_t, cells);
    for (Side *side = series->sides; side < series->sides + SIDES; side++) {
        for (size_t row = 0; row < MOMENT_ROWS; row++) {
            side->rows[row] = ARENA_NEW(scratch, double, cells);
        }
        side->ranks[0] = side->rows[MIN];
        for (size_t rank = 1; rank + 1 < series->rank_count; rank++) {
            side->ranks[rank] = ARENA_NEW(scratch, double, cells);
        }
        side->ranks[series->rank_count - 1] = side->rows[MAX];
    }
}

static bool read_row(Series *series, int which, size_t row, Error *error) {
    const Side *side = &series->sides[which];
    return !side->moments[row] ||
           cells_gather(&series->cells, side->reader, side->moments[row],
                        series->cells.positions[which], side->rows[row], error);
}

static bool read_rank(Series *series, int which, size_t rank, Error *error) {
    const Side *side = &series->sides[which];
    const size_t axis = (size_t)quantile_axis(side);
    const size_t stride = result_variable_stride(side->quantiles, axis);
    const size_t levels = side->quantiles->dimensions[axis].size;
    for (size_t i = 0; i < series->cells.count; i++) {
        const size_t position = series->cells.positions[which][i];
        series->positions[i] =
            (position / stride * levels + side->quantile_indices[rank]) * stride +
            position % stride;
    }
    return cells_gather(&series->cells, side->reader, side->quantiles, series->positions,
                        side->ranks[rank], error);
}

static bool read_block(Series *series, Error *error) {
    bool read = true;
    for (int side = 0; side < SIDES; side++) {
        for (size_t row = 0; row < MOMENT_ROWS; row++) {
            read = read && read_row(series, side, row, error);
        }
        for (size_t rank = 1; rank + 1 < series->rank_count; rank++) {
            read = read && read_rank(series, side, rank, error);
        }
    }
    return read;
}

static bool find_peak(Series *series, const Pairing *means, Error *error) {
    while (cells_advance(&series->cells, means)) {
        for (int side = 0; side < SIDES; side++) {
            if (!read_row(series, side, MEAN, error)) {
                return false;
            }
            for (size_t i = 0; i < series->cells.count; i++) {
                tester_raise_peak(&series->tester, series->sides[side].rows[MEAN][i]);
            }
        }
    }
    return true;
}

static Moments moments_at(const Side *side, size_t cell) {
    const double mean = side->rows[MEAN][cell];
    if (!side->moments[SD]) {
        return (Moments){1, mean, NAN, mean, mean};
    }
    return (Moments){side->replicas, mean, side->rows[SD][cell], side->rows[MIN][cell],
                     side->rows[MAX][cell]};
}

// For one rank the events are nested, so each rank of each side is one test.
static void judge_ranks(Series *series, size_t cell) {
    const Side *sides = series->sides;
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < series->rank_count; i++) {
            const double reach = sides[side].ranks[i][cell] + series->tester.slack;
            double log_p = 0;
            for (size_t j = 0; j < series->rank_count; j++) {
                if (reach < sides[!side].ranks[j][cell] && series->log_p[side][i][j] < log_p) {
                    log_p = series->log_p[side][i][j];
                }
            }
            tester_offer(&series->tester, log_p, SIDES * (double)series->rank_count,
                         (Spot){.statistic = "quantile",
                                .parameter = series->levels[i],
                                .values = {sides[0].ranks[i][cell], sides[1].ranks[i][cell]}});
        }
    }
}

// Under --given, each point has its own number of replicas.
static bool follow_points(Series *series, size_t cell, Error *error) {
    bool has_changed = false;
    for (int which = 0; which < SIDES; which++) {
        Side *side = &series->sides[which];
        const size_t point =
            side->point_cells ? series->cells.positions[which][cell] / side->point_cells : 0;
        if (point != side->point) {
            side->point = point;
            side->replicas = series->tester.comparer->replicas[which];
            has_changed = true;
            if (side->point_cells && !given_count(side->reader, point, &side->replicas, error)) {
                return false;
            }
        }
    }
    if (has_changed && series->sides[0].replicas > 0 && series->sides[1].replicas > 0) {
        weigh_ranks(series);
    }
    return true;
}

static bool judge_block(Series *series, Error *error) {
    for (size_t i = 0; i < series->cells.count; i++) {
        if (!follow_points(series, i, error)) {
            return false;
        }
        const Moments moments[] = {moments_at(&series->sides[0], i),
                                   moments_at(&series->sides[1], i)};
        if (tester_judge(&series->tester, series->cells.positions[0][i], moments)) {
            judge_ranks(series, i);
        }
    }
    return true;
}

bool compare_series(Comparer *comparer, const Pairing *means, Arena *scratch, Error *error) {
    Series series = {.tester = {.comparer = comparer,
                                .family = &comparer->series_family,
                                .variable = means->variables[0]},
                     .cells = cells_begin(means, scratch)};
    for (int side = 0; side < SIDES; side++) {
        series.sides[side].reader = comparer->readers[side];
        if (!find_moments(&series.sides[side], means->variables[side], comparer->is_exact[side],
                          error)) {
            return false;
        }
    }
    if (!comparer->result->is_ensemble) {
        tester_raise_peak(&series.tester,
                          compare_fluid_scale(comparer->readers[0], means->variables[0]));
    }
    list_ranks(&series);
    allocate_rows(&series, size_min(means->count, PAIRING_BLOCK), scratch);
    if (!find_peak(&series, means, error)) {
        return false;
    }
    while (cells_advance(&series.cells, means)) {
        if (!read_block(&series, error) || !judge_block(&series, error)) {
            return false;
        }
    }
    tester_finish(&series.tester);
    return true;
}

// Tests an outcome, of which every replica's value is stored, by its whole distribution.

// The distributions are compared at values drawn from the pooled replicas, and at the extremes.
enum { DRAWN_CUTS = 128, MAX_CUTS = DRAWN_CUTS + SIDES * 3 };

typedef struct {
    size_t count;
    double at[MAX_CUTS];
    // How many of a side's values are at or below each cut, without and with the slack.
    double tight[SIDES][MAX_CUTS + 1], loose[SIDES][MAX_CUTS + 1];
} Cuts;

static bool draw_cuts(Column *column, const Moments *moments, double share, Cuts *cuts,
                      Error *error) {
    ColumnBlock block;
    if (!column_read(column, 0, &block, error)) {
        return false;
    }
    cuts->at[cuts->count++] = moments->min;
    cuts->at[cuts->count++] = moments->max;
    const size_t end = cuts->count + (size_t)ceil(DRAWN_CUTS * share);
    for (size_t i = 0; i < block.count && cuts->count < end; i++) {
        if (!isnan(block.values[i * block.stride])) {
            cuts->at[cuts->count++] = block.values[i * block.stride];
        }
    }
    return true;
}

static void sort_cuts(Cuts *cuts) {
    qsort(cuts->at, cuts->count, sizeof *cuts->at, number_compare);
    size_t kept = 1;
    for (size_t i = 1; i < cuts->count; i++) {
        if (cuts->at[i] != cuts->at[kept - 1]) {
            cuts->at[kept++] = cuts->at[i];
        }
    }
    cuts->count = kept;
}

// The first cut that is not below the value; cuts->count for NaN.
static size_t first_cut_reaching(const Cuts *cuts, double value) {
    size_t low = 0;
    for (size_t span = cuts->count; span > 1; span -= span / 2) {
        low += value <= cuts->at[low + span / 2 - 1] ? 0 : span / 2;
    }
    return low + !(value <= cuts->at[low]);
}

static bool count_below_cuts(Column *column, int side, double slack, Cuts *cuts, Error *error) {
    ColumnBlock block;
    for (size_t first = 0; first < column->replicas; first += block.count) {
        if (!column_read(column, first, &block, error)) {
            return false;
        }
        for (size_t i = 0; i < block.count; i++) {
            const double value = block.values[i * block.stride];
            size_t cut = first_cut_reaching(cuts, value);
            cuts->tight[side][cut]++;
            while (cut > 0 && value <= cuts->at[cut - 1] + slack) {
                cut--;
            }
            cuts->loose[side][cut]++;
        }
    }
    for (size_t cut = 1; cut < cuts->count; cut++) {
        cuts->tight[side][cut] += cuts->tight[side][cut - 1];
        cuts->loose[side][cut] += cuts->loose[side][cut - 1];
    }
    return true;
}

// The cuts get one half of what a cell's distributions may spend, and the share of NaN the other.
static void judge_cuts(Tester *tester, const Cuts *cuts, const Moments *moments) {
    for (size_t cut = 0; cut < cuts->count; cut++) {
        const Spot spot = {.statistic = "share at or below",
                           .parameter = cuts->at[cut],
                           .values = {cuts->tight[0][cut] / moments[0].count,
                                      cuts->tight[1][cut] / moments[1].count}};
        for (int side = 0; side < SIDES; side++) {
            tester_offer(tester,
                         significance_of_counts(cuts->tight[side][cut], moments[side].count,
                                                cuts->loose[!side][cut], moments[!side].count),
                         2 * SIDES * (double)cuts->count, spot);
        }
    }
}

static bool judge_distributions(Tester *tester, Column *columns, const Moments *moments,
                                Error *error) {
    Cuts cuts = {0};
    const double total = moments[0].count + moments[1].count;
    if (!draw_cuts(&columns[0], &moments[0], moments[0].count / total, &cuts, error) ||
        !draw_cuts(&columns[1], &moments[1], moments[1].count / total, &cuts, error)) {
        return false;
    }
    sort_cuts(&cuts);
    if (!count_below_cuts(&columns[0], 0, tester->slack, &cuts, error) ||
        !count_below_cuts(&columns[1], 1, tester->slack, &cuts, error)) {
        return false;
    }
    judge_cuts(tester, &cuts, moments);
    return true;
}

// True if there was something to test.
static bool judge_undefined(Tester *tester, const Column *columns, const Moments *moments) {
    const double sizes[] = {(double)columns[0].replicas, (double)columns[1].replicas};
    const double missing[] = {sizes[0] - moments[0].count, sizes[1] - moments[1].count};
    const bool *is_exact = tester->comparer->is_exact;
    if (missing[0] + missing[1] == 0 || (is_exact[0] && is_exact[1])) {
        return false;
    }
    Moments shares[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const double share = missing[side] / sizes[side];
        shares[side] = (Moments){sizes[side], share, sqrt(share * (1 - share)), 0, 1};
    }
    // A solution stands for what most replicas do.
    tester_suspect(tester, shares, is_exact[0] || is_exact[1] ? 0.5 : 0, "share of NaN");
    if (is_exact[0] || is_exact[1]) {
        return false;
    }
    const Spot spot = {.statistic = "share of NaN",
                       .parameter = NAN,
                       .values = {missing[0] / sizes[0], missing[1] / sizes[1]}};
    for (int side = 0; side < SIDES; side++) {
        tester_offer(
            tester,
            significance_of_counts(missing[side], sizes[side], missing[!side], sizes[!side]),
            2 * SIDES, spot);
    }
    return true;
}

static bool judge_element(Tester *tester, Column *columns, const Moments *moments, Error *error) {
    const bool varies = tester_judge(tester, column_position(&columns[0]), moments);
    if (judge_undefined(tester, columns, moments) && !varies) {
        tester->family->cells++;
    }
    return !varies || judge_distributions(tester, columns, moments, error);
}

// Its positions are the column's element numbers.
static const ResultVariable *without_replicas(const Column *column, Arena *arena) {
    ResultVariable *variable = arena_copy(arena, column->variable, 1, sizeof *variable);
    ResultDimension *dimensions =
        arena_copy(arena, variable->dimensions, variable->rank, sizeof *dimensions);
    dimensions[column->axis] = (ResultDimension){.name = "replica", .size = 1};
    variable->dimensions = dimensions;
    variable->count = column->elements;
    return variable;
}

static bool measure(Column *columns, const Cells *cells, size_t cell, Moments *moments,
                    Error *error) {
    for (int side = 0; side < SIDES; side++) {
        columns[side].element = cells->positions[side][cell];
        if (!column_moments(&columns[side], &moments[side], error)) {
            return false;
        }
    }
    return true;
}

static bool judge_elements(Tester *tester, const Pairing *elements, Column *columns, Arena *scratch,
                           Error *error) {
    Cells cells = cells_begin(elements, scratch);
    Moments moments[SIDES];
    while (cells_advance(&cells, elements)) {
        for (size_t i = 0; i < cells.count; i++) {
            if (!measure(columns, &cells, i, moments, error)) {
                return false;
            }
            tester_raise_peak(tester, moments[0].mean);
            tester_raise_peak(tester, moments[1].mean);
        }
    }
    while (cells_advance(&cells, elements)) {
        for (size_t i = 0; i < cells.count; i++) {
            if (!measure(columns, &cells, i, moments, error) ||
                !judge_element(tester, columns, moments, error)) {
                return false;
            }
        }
    }
    return true;
}

bool compare_outcome(Comparer *comparer, const Pairing *outcome, Arena *scratch, Error *error) {
    Column columns[SIDES];
    for (int side = 0; side < SIDES; side++) {
        if (!column_open(&columns[side], comparer->readers[side], outcome->variables[side], scratch,
                         error)) {
            return false;
        }
    }
    Pairing elements;
    pairing_make(&comparer->matcher, without_replicas(&columns[0], scratch),
                 without_replicas(&columns[1], scratch), &elements);
    Tester tester = {.comparer = comparer,
                     .family = &comparer->outcome_family,
                     .variable = outcome->variables[0]};
    if (!judge_elements(&tester, &elements, columns, scratch, error)) {
        return false;
    }
    tester_finish(&tester);
    return true;
}
