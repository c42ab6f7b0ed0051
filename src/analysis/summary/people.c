#include "analysis/summary/people.h"

#include <math.h>

#include "analysis/wording.h"
#include "base/size.h"
#include "base/utf8.h"

enum { BLOCK_VALUES = 1 << 16, MOST_TEXT_ROWS = 16, MOST_JSON_ROWS = 1000 };

// One compartment at one point of the study.
typedef struct {
    const char *name, *highest_person;
    double mean, lowest, highest;
} ChanceRow;

typedef struct {
    VECTOR(ChanceRow) rows;
    size_t left_out;
} Chances;

static bool read_row(ResultReader *reader, const ResultVariable *variable, size_t point,
                     double *block, Arena *arena, ChanceRow *row, Error *error) {
    const ResultDimension *people = &variable->dimensions[variable->rank - 1];
    ResultVariable of_points = *variable;
    of_points.rank--;
    *row = (ChanceRow){wording_element(&of_points, point, arena), .lowest = INFINITY};
    size_t highest = 0;
    for (size_t done = 0; done < people->size; done += BLOCK_VALUES) {
        const size_t count = size_min(people->size - done, BLOCK_VALUES);
        if (!result_reader_read_range(reader, variable, point * people->size + done, count, block,
                                      error)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            highest = block[i] > row->highest ? done + i : highest;
            row->highest = fmax(row->highest, block[i]);
            row->lowest = fmin(row->lowest, block[i]);
            row->mean += block[i];
        }
    }
    row->mean /= (double)people->size;
    row->highest_person = result_dimension_label(people, highest, arena);
    return true;
}

static bool read_chances(ResultReader *reader, size_t most, Arena *arena, Chances *chances,
                         Error *error) {
    ResultGroup group;
    if (!result_reader_group(reader, "ever", &group, error)) {
        return false;
    }
    double *block = ARENA_NEW(arena, double, group.variable_count ? BLOCK_VALUES : 0);
    for (size_t i = 0; i < group.variable_count; i++) {
        const ResultVariable *variable = &group.variables[i];
        if (variable->rank == 0 || variable->count == 0) {
            return result_reader_damaged(reader, variable->path, error);
        }
        const size_t points = variable->count / variable->dimensions[variable->rank - 1].size;
        const size_t shown = size_min(points, 1 + (most - 1) / group.variable_count);
        chances->left_out += points - shown;
        for (size_t point = 0; point < shown; point++) {
            ChanceRow row;
            if (!read_row(reader, variable, point, block, arena, &row, error)) {
                return false;
            }
            VECTOR_PUSH(arena, chances->rows, row);
        }
    }
    return true;
}

bool summary_describe_people(ResultReader *reader, Text *out, Error *error) {
    Arena *arena = out->arena;
    Chances chances = {0};
    if (!read_chances(reader, MOST_TEXT_ROWS, arena, &chances, error)) {
        return false;
    }
    Grid grid = {.arena = arena, .alignment = "lrrrl"};
    grid_add_row(&grid, (const char *[]){"a person's chance of ever being in", "mean", "lowest",
                                         "highest", ""});
    for (size_t i = 0; i < chances.rows.count; i++) {
        const ChanceRow *row = &chances.rows.items[i];
        const char *who =
            text_format(arena, "person %s", utf8_printable(arena, row->highest_person));
        grid_add_row(&grid,
                     (const char *[]){row->name, wording_number(row->mean, arena),
                                      wording_number(row->lowest, arena),
                                      wording_number(row->highest, arena),
                                      row->lowest < row->highest && row->highest < 1 ? who : ""});
    }
    if (chances.rows.count > 0) {
        summary_describe_table(&grid, chances.left_out, out);
    }
    return true;
}

bool summary_encode_people(ResultReader *reader, Json *json, Error *error) {
    Chances chances = {0};
    const bool read = read_chances(reader, MOST_JSON_ROWS, json->text->arena, &chances, error);
    if (!read || chances.rows.count == 0) {
        return read;
    }
    json_begin_object(json, "ever");
    for (size_t i = 0; i < chances.rows.count; i++) {
        const ChanceRow *row = &chances.rows.items[i];
        json_begin_object(json, row->name);
        json_number(json, "mean", row->mean);
        json_number(json, "lowest", row->lowest);
        json_number(json, "highest", row->highest);
        json_string(json, "highest_person", row->highest_person);
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "ever_left_out", chances.left_out);
    return true;
}
