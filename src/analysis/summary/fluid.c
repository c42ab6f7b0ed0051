// The summary of a fluid: its totals over time, its probes at the end, and its transfer matrices.
#include <math.h>
#include <string.h>

#include "analysis/column.h"
#include "analysis/summary/summary.h"
#include "analysis/wording.h"
#include "base/size.h"

enum { POINTS_SHOWN = 8, MAX_TIMES = 1 << 24 };

typedef struct {
    const char *name;
    const double *values;
    const ResultDimension *time;
    double peak;
} Total;

typedef VECTOR(Total) Totals;

// The dimensions after the scenarios' start here.
static size_t first_axis(const ResultVariable *variable) {
    return result_variable_axis(variable, "scenario") == 0;
}

static const char *name_in(const char *name, const ResultVariable *variable, size_t scenario,
                           Arena *arena) {
    return first_axis(variable) == 0
               ? name
               : text_format(arena, "%s[%s]", name,
                             result_dimension_label(variable->dimensions, scenario, arena));
}

static bool read_total(ResultReader *reader, const ResultVariable *variable, Arena *arena,
                       Totals *totals, Error *error) {
    const ResultDimension *time = &variable->dimensions[first_axis(variable)];
    if (variable->count == 0 || variable->count > MAX_TIMES || !time->values) {
        return result_reader_damaged(reader, variable->path, error);
    }
    double *values = ARENA_NEW(arena, double, variable->count);
    if (!result_reader_read(reader, variable, NULL, NULL, values, error)) {
        return false;
    }
    for (size_t k = 0; k < variable_scenarios(variable); k++) {
        Total total = {name_in(variable->name, variable, k, arena), values + k * time->size, time,
                       NAN};
        for (size_t i = 0; i < time->size; i++) {
            total.peak = fmax(total.peak, total.values[i]);
        }
        VECTOR_PUSH(arena, *totals, total);
    }
    return true;
}

static bool read_totals(ResultReader *reader, Arena *arena, Totals *totals, Error *error) {
    ResultGroup group;
    if (!result_reader_group(reader, "totals", &group, error)) {
        return false;
    }
    for (size_t k = 0; k < group.variable_count; k++) {
        const ResultVariable *variable = &group.variables[k];
        if (variable->rank == first_axis(variable) + 1 &&
            !read_total(reader, variable, arena, totals, error)) {
            return false;
        }
    }
    return totals->count > 0 || result_reader_damaged(reader, "totals", error);
}

// The mean of a transfer matrix off its diagonal, to which the expected infections of one source
// are proportional while they are few.
typedef struct {
    const char *name;
    double mean, change; // the second as a share of the first scenario's; NaN for that one
} Transfer;

typedef VECTOR(Transfer) Transfers;

static bool read_transfer(ResultReader *reader, const ResultVariable *variable, Arena *arena,
                          Transfers *transfers, Error *error) {
    const size_t points = variable->dimensions[variable->rank - 1].size;
    if (variable->count > MAX_TIMES || variable->dimensions[variable->rank - 2].size != points) {
        return result_reader_damaged(reader, variable->path, error);
    }
    double *values = ARENA_NEW(arena, double, variable->count), first = 0;
    if (!result_reader_read(reader, variable, NULL, NULL, values, error)) {
        return false;
    }
    for (size_t k = 0; points > 1 && k < variable_scenarios(variable); k++) {
        double mean = 0;
        for (size_t i = 0; i < points * points; i++) {
            mean += i % (points + 1) ? values[k * points * points + i] : 0;
        }
        mean /= (double)(points * (points - 1));
        first = k == 0 ? mean : first;
        VECTOR_PUSH(arena, *transfers,
                    (Transfer){name_in(variable->name, variable, k, arena), mean,
                               k > 0 ? mean / first - 1 : NAN});
    }
    return true;
}

static bool read_transfers(ResultReader *reader, Arena *arena, Transfers *transfers, Error *error) {
    ResultGroup group;
    bool read = result_reader_group(reader, "transfer", &group, error);
    for (size_t k = 0; read && k < group.variable_count; k++) {
        const ResultVariable *variable = &group.variables[k];
        read = variable->rank != first_axis(variable) + 2 ||
               read_transfer(reader, variable, arena, transfers, error);
    }
    return read;
}

static void describe_transfers(const Transfers *transfers, Text *out) {
    Arena *arena = out->arena;
    Grid grid = {.arena = arena, .alignment = "lrr"};
    const bool compares = transfers->count > 1 && !isnan(transfers->items[1].change);
    grid_add_row(&grid,
                 (const char *[]){"transfer", "mean between two points", compares ? "change" : ""});
    for (size_t i = 0; i < transfers->count; i++) {
        const Transfer *transfer = &transfers->items[i];
        const char *change =
            isnan(transfer->change) ? "" : text_format(arena, "%+.1f%%", 100 * transfer->change);
        grid_add_row(
            &grid, (const char *[]){transfer->name, wording_number(transfer->mean, arena), change});
    }
    if (transfers->count > 0) {
        summary_describe_table(&grid, 0, out);
    }
}

static void describe_heading(ResultReader *reader, Text *out) {
    const uint64_t particles = result_reader_count(reader, "particles");
    const uint64_t steps = result_reader_count(reader, "steps");
    summary_describe_title(reader, out);
    text_printf(out, "%s particles in %gD, spacing %s, %s steps, %s precision\n",
                text_count(particles).text, result_reader_number(reader, "dimensions"),
                wording_number(result_reader_number(reader, "spacing"), out->arena),
                text_count(steps).text, wording_attribute(reader, "precision", out->arena));
    text_printf(out, "%s particle-steps", text_count(particles * steps).text);
    summary_describe_pace(reader, particles * steps, out);
}

static void describe_totals(const Totals *totals, Text *out) {
    Arena *arena = out->arena;
    const char *span = wording_span(totals->items[0].time, arena);
    Grid grid = {.arena = arena, .alignment = "llrrr"};
    grid_add_row(&grid, (const char *[]){"total", span, "start", "peak", "end"});
    for (const Total *total = totals->items; total < totals->items + totals->count; total++) {
        const size_t count = total->time->size;
        grid_add_row(&grid,
                     (const char *[]){total->name, wording_sparkline(total->values, count, arena),
                                      wording_number(total->values[0], arena),
                                      wording_number(total->peak, arena),
                                      wording_number(total->values[count - 1], arena)});
    }
    summary_describe_table(&grid, 0, out);
}

static bool is_reading(const ResultVariable *variable) {
    const int first = (int)first_axis(variable);
    return result_variable_axis(variable, "time") == first &&
           result_variable_axis(variable, "point") == first + 1 && variable->count > 0 &&
           result_variable_stride(variable, (size_t)first + 1) <= 3;
}

// The last value at a point; a vector's components are separated by commas.
static const char *last_reading(ResultReader *reader, const ResultVariable *variable,
                                size_t scenario, size_t point, Arena *arena, Error *error) {
    const size_t time = first_axis(variable);
    const size_t components = result_variable_stride(variable, time + 1);
    const size_t first = variable->count / variable_scenarios(variable) * (scenario + 1) -
                         result_variable_stride(variable, time) + point * components;
    double values[3];
    if (!result_reader_read_range(reader, variable, first, components, values, error)) {
        return NULL;
    }
    Text text = {.arena = arena};
    for (size_t k = 0; k < components; k++) {
        text_printf(&text, "%s%s", k > 0 ? ", " : "", wording_number(values[k], arena));
    }
    return text_string(&text);
}

static bool describe_probe(ResultReader *reader, const char *path, Text *out, Error *error) {
    Arena *arena = out->arena;
    ResultGroup group;
    if (!result_reader_group(reader, path, &group, error)) {
        return false;
    }
    VECTOR(const ResultVariable *) readings = {0};
    const char **cells = ARENA_NEW(arena, const char *, group.variable_count + 1);
    Text alignment = {.arena = arena};
    text_add(&alignment, "l");
    cells[0] = text_format(arena, "%s at the end", strrchr(path, '/') + 1);
    for (size_t i = 0; i < group.variable_count; i++) {
        if (is_reading(&group.variables[i])) {
            VECTOR_PUSH(arena, readings, &group.variables[i]);
            cells[readings.count] = group.variables[i].name;
            text_add(&alignment, "r");
        }
    }
    if (readings.count == 0) {
        return result_reader_damaged(reader, path, error);
    }
    const ResultVariable *first = readings.items[0];
    const ResultDimension *points = &first->dimensions[first_axis(first) + 1];
    const size_t scenarios = variable_scenarios(first), rows = points->size * scenarios;
    Grid grid = {.arena = arena, .alignment = text_string(&alignment)};
    grid_add_row(&grid, cells);
    const size_t shown = size_min(rows, size_round_up(POINTS_SHOWN, scenarios));
    for (size_t row = 0; row < shown; row++) {
        const size_t point = row / scenarios, scenario = row % scenarios;
        cells[0] = name_in(result_dimension_label(points, point, arena), first, scenario, arena);
        for (size_t i = 0; i < readings.count; i++) {
            cells[i + 1] = last_reading(reader, readings.items[i], scenario, point, arena, error);
            if (!cells[i + 1]) {
                return false;
            }
        }
        grid_add_row(&grid, cells);
    }
    summary_describe_table(&grid, rows - shown, out);
    return true;
}

static bool describe(ResultReader *reader, Text *out, Error *error) {
    Totals totals = {0};
    Transfers transfers = {0};
    ResultGroup probes;
    if (!read_totals(reader, out->arena, &totals, error) ||
        !read_transfers(reader, out->arena, &transfers, error) ||
        !result_reader_group(reader, "probes", &probes, error)) {
        return false;
    }
    describe_heading(reader, out);
    describe_totals(&totals, out);
    for (size_t i = 0; i < probes.group_count; i++) {
        if (!describe_probe(reader, probes.groups[i], out, error)) {
            return false;
        }
    }
    describe_transfers(&transfers, out);
    return true;
}

static bool encode(ResultReader *reader, Json *json, Error *error) {
    static const char *const counts[] = {"dimensions", "particles", "wall_particles", "steps",
                                         "device_bytes"};
    Totals totals = {0};
    Transfers transfers = {0};
    if (!read_totals(reader, json->text->arena, &totals, error) ||
        !read_transfers(reader, json->text->arena, &transfers, error)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        json_count(json, counts[i], result_reader_count(reader, counts[i]));
    }
    json_number(json, "spacing", result_reader_number(reader, "spacing"));
    json_begin_object(json, "totals");
    for (const Total *total = totals.items; total < totals.items + totals.count; total++) {
        json_begin_object(json, total->name);
        json_number(json, "start", total->values[0]);
        json_number(json, "peak", total->peak);
        json_number(json, "end", total->values[total->time->size - 1]);
        json_end_object(json);
    }
    json_end_object(json);
    json_begin_object(json, "transfer");
    for (size_t i = 0; i < transfers.count; i++) {
        json_number(json, transfers.items[i].name, transfers.items[i].mean);
    }
    json_end_object(json);
    return true;
}

const SummaryKind fluid_summary = {"fluid", describe, encode};
