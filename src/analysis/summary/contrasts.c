#include "analysis/summary/contrasts.h"

#include <math.h>

#include "analysis/wording.h"

static const double LEVELS[] = {0.025, 0.975};

bool contrasts_add(Contrasts *contrasts, Column *column, Arena *arena, Error *error) {
    Contrast row = {.name = wording_element(column->variable, column_position(column), arena)};
    Moments reference;
    if (!column_moments(column->subtracted, &reference, error) ||
        !column_moments(column, &row.moments, error) ||
        !column_quantiles(column, &row.moments, LEVELS, COUNT_OF(LEVELS), row.spread, error)) {
        return false;
    }
    row.interval = interval_of_mean(row.moments.mean, row.moments.sd, row.moments.count);
    row.undefined = column->replicas - (size_t)row.moments.count;
    // With pairs left out, the two means are of different replicas.
    row.relative = row.undefined ? NAN : row.moments.mean / fabs(reference.mean);
    contrasts->reference = result_dimension_label(&column->variable->dimensions[0], 0, arena);
    VECTOR_PUSH(arena, contrasts->rows, row);
    return true;
}

Grid contrasts_tabulate(const Contrasts *contrasts, Arena *arena) {
    Grid grid = {.arena = arena, .alignment = "lrrlll"};
    const char *title = text_format(arena, "change from %s", contrasts->reference);
    grid_add_row(&grid, (const char *[]){title, "mean", "", "95% interval of the mean",
                                         "95% of replicas", ""});
    for (size_t i = 0; i < contrasts->rows.count; i++) {
        const Contrast *row = &contrasts->rows.items[i];
        const double mean = row->moments.mean;
        const char *share = text_format(arena, "%+.1f%%", 100 * row->relative);
        const uint64_t count = (uint64_t)row->moments.count;
        const char *pairs =
            text_format(arena, "%s pair%s", text_count(count).text, text_plural(count));
        grid_add_row(
            &grid, (const char *[]){
                       row->name, wording_number(mean, arena), isfinite(row->relative) ? share : "",
                       wording_interval(row->interval.lower, row->interval.upper, arena),
                       wording_interval(row->spread[0], row->spread[1], arena),
                       contrasts->is_given ? pairs : wording_skipped(row->undefined, arena)});
    }
    return grid;
}

void contrasts_encode(const Contrasts *contrasts, Json *json) {
    json_string(json, "reference", contrasts->reference);
    json_begin_object(json, "differences");
    for (size_t i = 0; i < contrasts->rows.count; i++) {
        const Contrast *row = &contrasts->rows.items[i];
        json_begin_object(json, row->name);
        json_number(json, "mean", row->moments.mean);
        json_number(json, "mean_lower", row->interval.lower);
        json_number(json, "mean_upper", row->interval.upper);
        json_number(json, "relative", row->relative);
        json_number(json, "sd", row->moments.sd);
        json_number(json, "lower", row->spread[0]);
        json_number(json, "upper", row->spread[1]);
        json_count(json, "nan", row->undefined);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "differences_left_out", contrasts->left_out);
}
