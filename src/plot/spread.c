#include "plot/spread.h"

#include <string.h>

#include "analysis/given.h"
#include "analysis/wording.h"
#include "plot/draws.h"
#include "plot/labels.h"
#include "plot/tally.h"

// The spread of an outcome, from its replicas' values.

static const double LEVELS[] = {0.025, 0.25, 0.75, 0.975};
enum { LEVEL_COUNT = COUNT_OF(LEVELS) };

size_t spread_element(const View *view, const Spot *spot) {
    size_t element = 0;
    for (int axis = 0; axis < (int)view->variable->rank; axis++) {
        if (view_axes(view) & axis_bit(axis)) {
            element = element * view->variable->dimensions[axis].size + spot->at[axis];
        }
    }
    return element;
}

bool spread_of_outcome(Sheet *sheet, const View *view, const Track *track, Arena *arena,
                       Spread *spread) {
    Column column;
    if (!column_open(&column, sheet->reader, view->variable, arena, sheet->error)) {
        return false;
    }
    const size_t count = view->picks[track->along].count;
    double *means = ARENA_NEW(arena, double, (1 + LEVEL_COUNT) * count);
    double *edges = means + count;
    double most_missing = 0;
    bool is_risk = true;
    Spot spot = track->spot;
    for (size_t i = 0; i < count; i++) {
        Moments moments;
        double quantiles[LEVEL_COUNT];
        view_locate(view, axis_bit(track->along), i, &spot);
        column.element = spread_element(view, &spot);
        if (!column_moments(&column, &moments, sheet->error) ||
            !column_quantiles(&column, &moments, LEVELS, LEVEL_COUNT, quantiles, sheet->error)) {
            return false;
        }
        means[i] = moments.mean;
        for (size_t level = 0; level < LEVEL_COUNT; level++) {
            edges[level * count + i] = quantiles[level];
        }
        most_missing = fmax(most_missing, 1 - moments.count / (double)column.replicas);
        is_risk = is_risk && moments_are_yes_or_no(&moments);
    }

    *spread = (Spread){.name = column.replicas > 1 ? "mean" : NULL,
                       .centre = means,
                       .band_count = column.replicas > 1 && !is_risk ? 2 : 0,
                       .bands = {{"95% of replicas", edges, edges + 3 * count},
                                 {"50% of replicas", edges + count, edges + 2 * count}},
                       .is_risk = is_risk};
    if (most_missing > 0) {
        spread->note =
            text_format(sheet->arena, "%s in up to %s, left out", wording_missing(sheet->reader),
                        labels_share(most_missing, sheet->arena));
    }
    return true;
}

// The spread of a series, from the statistics that the run stored.

// Quantiles and trajectories have one more axis than the mean, just before time.
static size_t extra_axis(const View *mean) {
    return (size_t)view_axis(mean, "time");
}

static bool open_sibling(Sheet *sheet, const View *mean, const char *group, bool has_extra,
                         View *view) {
    const ResultVariable *own = mean->variable;
    if (!result_reader_find(sheet->reader, group, own->name, &view->variable, sheet->error)) {
        return false;
    }
    const ResultVariable *other = view->variable;
    if (!other) {
        return true;
    }
    bool fits = other->rank == own->rank + has_extra && other->count > 0;
    for (size_t axis = 0; fits && axis < own->rank; axis++) {
        const size_t there = axis + (has_extra && axis >= extra_axis(mean));
        fits = other->dimensions[there].size == own->dimensions[axis].size;
        view->picks[there] = mean->picks[axis];
    }
    if (!fits) {
        return result_reader_damaged(sheet->reader, other->path, sheet->error);
    }
    return !has_extra || selection_pick(&sheet->selection, &other->dimensions[extra_axis(mean)],
                                        &view->picks[extra_axis(mean)], sheet->error);
}

static bool open_data(Sheet *sheet, const View *mean, Statistics *statistics) {
    const ResultVariable *own = mean->variable;
    if (!result_reader_find(sheet->reader, sheet->is_inferred ? "observed_data" : "observed",
                            own->name, &statistics->data, sheet->error)) {
        return false;
    }
    const ResultVariable *data = statistics->data;
    statistics->has_own_times = result_reader_variable_text(sheet->reader, own, "own_times")[0] ||
                                (sheet->is_inferred && data);
    bool fits = !data || data->rank == own->rank - extra_axis(mean);
    for (size_t axis = 0; data && fits && axis < data->rank; axis++) {
        fits = data->dimensions[axis].size == own->dimensions[extra_axis(mean) + axis].size;
    }
    return fits || result_reader_damaged(sheet->reader, data->path, sheet->error);
}

static bool open_past(Sheet *sheet, const View *mean, Statistics *statistics) {
    const ResultVariable *own = mean->variable;
    if (!result_reader_find(sheet->reader, "observed_before", own->name, &statistics->past,
                            sheet->error)) {
        return false;
    }
    const ResultVariable *past = statistics->past;
    bool fits = !past || (past->rank == own->rank - extra_axis(mean) && past->rank > 0 &&
                          past->dimensions->values);
    for (size_t axis = 1; past && fits && axis < past->rank; axis++) {
        fits = past->dimensions[axis].size == own->dimensions[extra_axis(mean) + axis].size;
    }
    return fits || result_reader_damaged(sheet->reader, past->path, sheet->error);
}

bool statistics_open(Sheet *sheet, const View *mean, Statistics *statistics) {
    *statistics = (Statistics){.mean = mean};
    if ((view_is_under(mean, "mean/") || view_is_under(mean, "posterior_predictive/")) &&
        !(open_data(sheet, mean, statistics) && open_past(sheet, mean, statistics))) {
        return false;
    }
    if (!view_is_under(mean, "mean/") ||
        result_reader_count(sheet->reader, sheet->is_inferred ? "particles" : "replicas") < 2) {
        return true;
    }
    if (!open_sibling(sheet, mean, "sd", false, &statistics->sd) ||
        !open_sibling(sheet, mean, "min", false, &statistics->min) ||
        !open_sibling(sheet, mean, "max", false, &statistics->max) ||
        !open_sibling(sheet, mean, "quantiles", true, &statistics->quantiles) ||
        !open_sibling(sheet, mean, "trajectories", true, &statistics->paths)) {
        return false;
    }
    const ResultVariable *quantiles = statistics->quantiles.variable;
    return !quantiles || quantiles->dimensions[extra_axis(mean)].values ||
           result_reader_damaged(sheet->reader, quantiles->path, sheet->error);
}

size_t statistics_path_count(const Statistics *statistics) {
    const View *paths = &statistics->paths;
    if (view_draws(statistics->mean)) {
        return view_count(statistics->mean, view_draws(statistics->mean));
    }
    return paths->variable ? paths->picks[extra_axis(statistics->mean)].count : 0;
}

// A total that lacks a term is NaN.
static double *read_track(Sheet *sheet, const View *view, const Track *track, Arena *arena) {
    Tally tally = tally_create(view->picks[track->along].count, 1, arena);
    const TallyAxes axes = {.across = axis_bit(track->along), .merged = track->summed};
    if (!tally_gather(sheet, view, axes, &track->spot, &tally)) {
        return NULL;
    }
    const double terms = (double)view_count(view, track->summed);
    for (size_t i = 0; i < tally.columns; i++) {
        tally.sums[i] = tally.weights[i] == terms ? tally.sums[i] : NAN;
    }
    return tally.sums;
}

// Reads quantiles or trajectories at an index along their extra axis.
static double *read_member(Sheet *sheet, const Statistics *statistics, const View *view,
                           size_t index, const Track *track, Arena *arena) {
    const size_t extra = extra_axis(statistics->mean);
    Track shifted = {track->along + (track->along >= (int)extra), track->summed << 1,
                     track->is_range, track->spot};
    memmove(&shifted.spot.at[extra + 1], &shifted.spot.at[extra],
            (RESULT_MAX_RANK - 1 - extra) * sizeof *shifted.spot.at);
    shifted.spot.at[extra] = index;
    return read_track(sheet, view, &shifted, arena);
}

const double *spread_path(Sheet *sheet, const Statistics *statistics, const Track *track,
                          size_t number, Arena *arena) {
    if (view_draws(statistics->mean)) {
        return draws_path(sheet, statistics->mean, track, number, arena);
    }
    const View *paths = &statistics->paths;
    const size_t index = picks_index(&paths->picks[extra_axis(statistics->mean)], number);
    return read_member(sheet, statistics, paths, index, track, arena);
}

// `view` has its variable, and the picks along the axes before `first`.
static const double *read_observed(Sheet *sheet, const Statistics *statistics, View view,
                                   size_t first, const Track *track, Arena *arena) {
    const size_t study = extra_axis(statistics->mean);
    Track shifted = {.along = track->along - (int)study, .summed = track->summed >> study};
    for (size_t axis = first; axis < view.variable->rank; axis++) {
        view.picks[axis] = statistics->mean->picks[study + axis];
        shifted.spot.at[axis] = track->spot.at[study + axis];
    }
    return read_track(sheet, &view, &shifted, arena);
}

const double *spread_data(Sheet *sheet, const Statistics *statistics, const Track *track,
                          Arena *arena) {
    return read_observed(sheet, statistics, (View){.variable = statistics->data}, 0, track, arena);
}

const double *spread_past(Sheet *sheet, const Statistics *statistics, const Track *track,
                          Arena *arena) {
    View view = {.variable = statistics->past};
    return selection_pick(&sheet->selection, view.variable->dimensions, view.picks, sheet->error)
               ? read_observed(sheet, statistics, view, 1, track, arena)
               : NULL;
}

// The chosen quantiles, as indices.
typedef struct {
    const double *levels;
    const Picks *picks;
} Levels;

// The level nearest to `goal` that is strictly between `low` and `high`.
static bool find_level(Levels levels, double low, double high, double goal, size_t *index) {
    double best = INFINITY;
    for (size_t i = 0; i < levels.picks->count; i++) {
        const double level = levels.levels[picks_index(levels.picks, i)];
        if (level > low && level < high && fabs(level - goal) < best) {
            best = fabs(level - goal);
            *index = picks_index(levels.picks, i);
        }
    }
    return best < INFINITY;
}

static const char *band_name(double low, double high, const char *members, Arena *arena) {
    return fabs(low + high - 1) < 1e-9
               ? text_format(arena, "%.6g%% of %s", 100 * (high - low), members)
               : text_format(arena, "quantiles %.6g to %.6g", low, high);
}

// The levels are paired from the outside in.
static bool add_quantiles(Sheet *sheet, const Statistics *statistics, const Track *track,
                          Arena *arena, Spread *spread) {
    const View *view = &statistics->quantiles;
    const size_t extra = extra_axis(statistics->mean);
    const Levels levels = {view->variable->dimensions[extra].values, &view->picks[extra]};
    size_t below = 0;
    size_t above = 0;
    for (double low = -1, high = 2; spread->band_count < SPREAD_MOST_BANDS &&
                                    find_level(levels, low, 0.5, 0, &below) &&
                                    find_level(levels, 0.5, high, 1, &above);) {
        low = levels.levels[below];
        high = levels.levels[above];
        Band *band = &spread->bands[spread->band_count++];
        band->name =
            band_name(low, high, sheet->is_inferred ? "particles" : "replicas", sheet->arena);
        if (!(band->low = read_member(sheet, statistics, view, below, track, arena)) ||
            !(band->high = read_member(sheet, statistics, view, above, track, arena))) {
            return false;
        }
    }
    size_t middle = 0;
    if ((spread->band_count > 0 || levels.picks->chosen) &&
        find_level(levels, 0.5 - 1e-9, 0.5 + 1e-9, 0.5, &middle)) {
        spread->name = "median";
        spread->centre = read_member(sheet, statistics, view, middle, track, arena);
    }
    return spread->centre;
}

// The sd, and the least and the greatest replica.
typedef struct {
    double *sd, *min, *max;
    size_t count;
} Dispersion;

// A series that never varies is no risk, even if it is 0 or 1.
static bool is_risk(const Dispersion *dispersion, const double *mean, double replicas) {
    bool varies = false;
    for (size_t i = 0; i < dispersion->count; i++) {
        if (!moments_are_yes_or_no(&(Moments){replicas, mean[i], dispersion->sd[i],
                                              dispersion->min[i], dispersion->max[i]})) {
            return false;
        }
        varies = varies || dispersion->sd[i] > 0;
    }
    return varies;
}

// The band stops at the least and the greatest replica, so a count's never goes below 0.
static void add_deviation(const Dispersion *dispersion, Spread *spread) {
    for (size_t i = 0; i < dispersion->count; i++) {
        dispersion->min[i] = fmax(dispersion->min[i], spread->centre[i] - dispersion->sd[i]);
        dispersion->max[i] = fmin(dispersion->max[i], spread->centre[i] + dispersion->sd[i]);
    }
    spread->bands[spread->band_count++] = (Band){"mean ± sd", dispersion->min, dispersion->max};
}

static bool add_bands(Sheet *sheet, const Statistics *statistics, const Track *track, Arena *arena,
                      Spread *spread) {
    if (sheet->is_inferred) { // a filter stores no extremes
        spread->name = "mean";
        return add_quantiles(sheet, statistics, track, arena, spread);
    }
    Dispersion dispersion = {.count = statistics->mean->picks[track->along].count};
    if (!(dispersion.sd = read_track(sheet, &statistics->sd, track, arena)) ||
        !(dispersion.min = read_track(sheet, &statistics->min, track, arena)) ||
        !(dispersion.max = read_track(sheet, &statistics->max, track, arena))) {
        return false;
    }
    const View *quantiles = &statistics->quantiles;
    const bool are_chosen =
        quantiles->variable && quantiles->picks[extra_axis(statistics->mean)].chosen;
    spread->name = "mean";
    size_t point = 0;
    for (size_t axis = 0; axis < extra_axis(statistics->mean); axis++) {
        point = point * statistics->mean->variable->dimensions[axis].size + track->spot.at[axis];
    }
    double replicas = 0;
    if (!given_count(sheet->reader, point, &replicas, sheet->error)) {
        return false;
    }
    if (!are_chosen && is_risk(&dispersion, spread->centre, replicas)) {
        *spread =
            (Spread){.centre = spread->centre, .note = "share of replicas at 1", .is_risk = true};
        return true;
    }
    if (quantiles->variable && !add_quantiles(sheet, statistics, track, arena, spread)) {
        return false;
    }
    if (spread->band_count == 0 && !are_chosen) {
        add_deviation(&dispersion, spread);
    }
    return true;
}

// Such as "mean total over age", or "range over age (3 of 16)".
static const char *describe_sum(const View *view, const Track *track, bool has_spread,
                                Arena *arena) {
    size_t all = 1;
    for (int axis = 0; axis < (int)view->variable->rank; axis++) {
        all *= track->summed & axis_bit(axis) ? view->variable->dimensions[axis].size : 1;
    }
    const size_t chosen = view_count(view, track->summed);
    const char *total = has_spread ? "mean total" : "total";
    const char *range = has_spread ? "range of the means" : "range";
    return text_format(arena, "%s over %s%s", track->is_range ? range : total,
                       labels_dimensions(view, track->summed, arena),
                       chosen < all ? text_format(arena, " (%zu of %zu)", chosen, all) : "");
}

static bool read_range(Sheet *sheet, const View *view, const Track *track, Arena *arena,
                       Spread *spread) {
    Tally tally = tally_create(view->picks[track->along].count, 1, arena);
    tally.least = ARENA_NEW(arena, double, 2 * tally.columns);
    tally.greatest = tally.least + tally.columns;
    for (size_t i = 0; i < 2 * tally.columns; i++) {
        tally.least[i] = NAN;
    }
    spread->centre = tally.greatest;
    spread->lower_centre = tally.least;
    spread->bands[spread->band_count++] = (Band){"range over strata", tally.least, tally.greatest};
    const TallyAxes axes = {.across = axis_bit(track->along), .merged = track->summed};
    return tally_gather(sheet, view, axes, &track->spot, &tally);
}

bool spread_of_series(Sheet *sheet, const Statistics *statistics, const Track *track, Arena *arena,
                      Spread *spread) {
    const View *mean = statistics->mean;
    if (view_draws(mean)) {
        return draws_spread(sheet, mean, track, arena, spread);
    }
    const bool has_spread =
        sheet->is_inferred
            ? statistics->quantiles.variable != NULL
            : statistics->sd.variable && statistics->min.variable && statistics->max.variable;
    *spread = (Spread){0};
    if (track->summed) { // of which no quantile or sd was stored
        spread->note = describe_sum(mean, track, has_spread, sheet->arena);
    }
    if (track->is_range) {
        return read_range(sheet, mean, track, arena, spread);
    }
    spread->centre = read_track(sheet, mean, track, arena);
    return spread->centre &&
           (track->summed || !has_spread || add_bands(sheet, statistics, track, arena, spread));
}
