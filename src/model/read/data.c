// Joins an entry to the file that it names: a text table, or a dataset of an HDF5 file.
#include <math.h>
#include <string.h>

#include "base/calendar.h"
#include "model/read/read.h"
#include "model/read/timeline.h"
#include "result/dataset.h"
#include "result/reader.h"

static const char UNIT_HINT[] = "give 'time' a 'unit': s, minute, hour, day, week or year";

static JoinAxis dataset_axis(Arena *arena, const ResultDimension *dimension,
                             const JoinAxis *wanted) {
    JoinAxis axis = {dimension->name, dimension->labels, dimension->size};
    // Numbers such as years are labels where the model's dimension has labels to match.
    if (!axis.labels && (dimension->values || dimension->numbered) && wanted && wanted->labels) {
        const char **labels = ARENA_NEW(arena, const char *, axis.count);
        for (size_t i = 0; i < axis.count; i++) {
            labels[i] = result_dimension_label(dimension, i, arena);
        }
        axis.labels = labels;
    }
    return axis;
}

static double unit_seconds(const char *unit) {
    const double seconds = calendar_unit_seconds(unit);
    return isnan(seconds) ? timeline_unit_seconds(unit) : seconds;
}

// Gives day numbers, for CF's "days since 2020-03-01".
static bool convert_dates(const ResultDimension *dimension, Place place, double *times,
                          Error *error) {
    Epoch epoch;
    if (!calendar_read_epoch(dimension->units, dimension->calendar, place, &epoch, error)) {
        return false;
    }
    for (size_t i = 0; i < dimension->size; i++) {
        times[i] = calendar_to_day(&epoch, result_dimension_number(dimension, i));
        if (isnan(times[i])) {
            return error_at(
                error, place,
                "the dataset's time number %zu is missing, or outside the years 1 to 9999", i + 1);
        }
    }
    return true;
}

// Gives times in the model's unit.
static bool convert_times(const Model *model, const ResultDimension *dimension, Place place,
                          double *times, Error *error) {
    const char *unit = dimension->units ? dimension->units : "";
    const char *wanted = model->time.unit ? model->time.unit : "";
    const bool same = !unit[0] || text_equal(unit, wanted);
    const double scale = same ? 1 : unit_seconds(unit) / timeline_unit_seconds(wanted);
    if (!(scale > 0)) {
        error_record(error, STATUS_INPUT, place,
                     "the dataset's times are in '%s', which cannot be put into the model's unit",
                     unit);
        return error_hint(error, "%s", UNIT_HINT);
    }
    for (size_t i = 0; i < dimension->size; i++) {
        times[i] = timeline_as_typed(result_dimension_number(dimension, i) * scale);
    }
    return true;
}

// Values that are times themselves, as a transfer matrix's are, go into the model's unit.
static bool convert_values(const Model *model, Dataset *data, Place place, Error *error) {
    const double seconds = data->units ? unit_seconds(data->units) : NAN;
    if (isnan(seconds)) {
        return true;
    }
    const double scale = seconds / timeline_unit_seconds(model->time.unit ? model->time.unit : "");
    if (isnan(scale)) {
        error_record(error, STATUS_INPUT, place,
                     "the dataset's values are in '%s', which cannot be put into the model's unit",
                     data->units);
        return error_hint(error, "%s", UNIT_HINT);
    }
    for (size_t i = 0; i < data->count; i++) {
        data->values[i] *= scale;
    }
    return true;
}

static bool read_variable(ResultReader *reader, const YamlNode *path, Arena *arena, Dataset *data,
                          Error *error) {
    const char *whole = path->text + (path->text[0] == '/');
    const char *slash = strrchr(whole, '/');
    const ResultVariable *variable = NULL;
    if (!result_reader_find(reader, text_copy(arena, whole, slash ? (size_t)(slash - whole) : 0),
                            slash ? slash + 1 : whole, &variable, error)) {
        return false;
    }
    if (!variable) {
        return error_at(error, path->place, "the result that is given has no variable '%s'", whole);
    }
    *data = (Dataset){variable->rank, variable->dimensions, variable->units, variable->count,
                      ARENA_NEW(arena, double, variable->count)};
    return result_reader_read(reader, variable, NULL, NULL, data->values, error);
}

static bool read_dataset(Model *model, const YamlNode *file, const YamlNode *path, Dataset *data,
                         Error *error) {
    Arena *arena = model->arena;
    const char *resolved = file_resolve(arena, file->text, file->place);
    const StandIn *stand_in = stand_in_find(model->files.stand_ins, resolved, file->place);
    if (stand_in) {
        return stand_in->result
                   ? read_variable(stand_in->result, path, arena, data, error)
                   : error_at(error, path->place, "a table is given for '%s', and has no datasets",
                              file->text) ||
                         error_hint(error, "give a result, or remove 'dataset' to read the table");
    }
    VECTOR_PUSH(arena, model->files.paths, resolved);
    return dataset_read(resolved, path->text, 10 * (size_t)MODEL_MAX_ELEMENTS, path->place, arena,
                        data, error);
}

static bool join_dataset(Model *model, const Join *join, JoinValues *values, JoinSeries *series,
                         Error *error) {
    Arena *arena = model->arena;
    const YamlNode *file = yaml_get(join->spec, "file");
    const YamlNode *path = yaml_get(join->spec, "dataset");
    Dataset data;
    if (!yaml_expect(file, YAML_SCALAR, "'file'", error) ||
        !yaml_expect(path, YAML_SCALAR, "'dataset'", error)) {
        return false;
    }
    if (!read_dataset(model, file, path, &data, error) ||
        !convert_values(model, &data, path->place, error)) {
        return false;
    }
    const ResultDimension *first = data.dimensions;
    const bool timed = data.rank == join->rank + 1 && (first->values || first->numbered) &&
                       (text_equal(first->name, "time") || yaml_get(join->spec, "time"));
    JoinAxis *axes = ARENA_NEW(arena, JoinAxis, data.rank);
    for (size_t i = 0; i < data.rank; i++) {
        const bool joined = i >= timed && i - timed < join->rank;
        axes[i] = dataset_axis(arena, &data.dimensions[i], joined ? &join->axes[i - timed] : NULL);
    }
    const JoinArray array = {text_format(arena, "'%s' in %s", path->text, file->text), axes,
                             data.rank, data.values};
    if (!timed) {
        return join_array(join, &array, values, error);
    }
    double *times = ARENA_NEW(arena, double, first->size);
    const bool dated = first->units && calendar_has_epoch(first->units);
    const bool ok = (dated ? convert_dates(first, path->place, times, error)
                           : convert_times(model, first, path->place, times, error)) &&
                    join_array_series(join, &array, times, series, error);
    series->dated = dated;
    return ok;
}

static Join join_of(Model *model, const Symbol *symbol, const YamlNode *spec) {
    JoinAxis *axes = ARENA_NEW(model->arena, JoinAxis, symbol->own_rank);
    for (size_t i = 0; i < symbol->own_rank; i++) {
        axes[i] = symbol->axes[i]->axis;
    }
    return (Join){&model->files, spec, axes, symbol->own_rank,
                  .has_default = yaml_get(spec, "default") != NULL};
}

bool data_join(Model *model, const Symbol *symbol, JoinValues *values, JoinSeries *series,
               Error *error) {
    const Join join = join_of(model, symbol, symbol->yaml);
    if (yaml_get(symbol->yaml, "dataset")) {
        return join_dataset(model, &join, values, series, error);
    }
    return yaml_get(symbol->yaml, "time") ? join_series(&join, series, error)
                                          : join_values(&join, values, error);
}

bool data_join_rows(Model *model, const Symbol *symbol, const YamlNode *spec, JoinSeries *series,
                    Error *error) {
    Join join = join_of(model, symbol, spec);
    join.has_default = join.has_gaps = true;
    if (!yaml_get(spec, "dataset")) {
        return yaml_require(spec, "time", "'data'", error) && join_series(&join, series, error);
    }
    return join_dataset(model, &join, &(JoinValues){0}, series, error) &&
           (series->count > 0 || error_at(error, spec->place, "this dataset has no times"));
}
