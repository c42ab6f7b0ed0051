// Reads HDF5 datasets by the conventions of netCDF.
#include "result/dataset.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/unwind.h"
#include "base/words.h"
#include "result/hdf.h"

// netCDF's conventions for missing and packed values.
//
// A number is missing if it is the fill value, is listed in `missing_value`, or lies outside the
// valid range. All of these speak of the number as it is stored, so `scale_factor` and `add_offset`
// come last (CF conventions, sections 2.5.1 and 8.1).

enum { MOST_MISSING_VALUES = 256 };

typedef struct {
    hid_t dataset;
    Arena *arena;
    bool is_float, is_signed;
    int bits;
    double wrap;        // what `_Unsigned` adds to a negative number
    const char *faulty; // the first attribute that could not be read
} Stored;

typedef struct {
    size_t count;
    bool is_float;
    double items[MOST_MISSING_VALUES];
} Numbers;

// An attribute that is absent has none. Some programs write a number as text.
static Numbers read_numbers(Stored *stored, const char *name, size_t fewest, size_t most) {
    Numbers numbers = {0};
    if (H5Aexists(stored->dataset, name) <= 0) {
        return numbers;
    }
    const char *text = hdf_read_text(stored->dataset, name, stored->arena);
    const hid_t attribute = H5Aopen(stored->dataset, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const hid_t type = H5Aget_type(attribute);
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    numbers.is_float = H5Tget_class(type) == H5T_FLOAT;
    if (count >= fewest && count <= most &&
        (text ? number_parse(text, numbers.items)
              : H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.items) >= 0)) {
        numbers.count = count;
    } else if (!stored->faulty) {
        stored->faulty = name;
    }
    hdf_close(type);
    hdf_close(space);
    hdf_close(attribute);
    return numbers;
}

static double read_number(Stored *stored, const char *name, double fallback) {
    const Numbers numbers = read_numbers(stored, name, 1, 1);
    return numbers.count ? numbers.items[0] : fallback;
}

// So that the double -999.9 in an attribute matches the float that the data hold.
static double as_stored(const Stored *stored, double number) {
    if (stored->is_float) {
        return stored->bits == 32 ? (double)(float)number : number;
    }
    return number < 0 ? number + stored->wrap : number;
}

// What netCDF leaves where nothing was written. An integer like it may be a true value in a file
// that is not netCDF, and bytes have too few values to spare one.
static double default_fill(const Stored *stored) {
    if (stored->is_float) {
        return 0x1.ep122;
    }
    const double fill =
        stored->is_signed ? 1 - ldexp(1, stored->bits - 1) : ldexp(1, stored->bits) - 1;
    double own = 0;
    const hid_t creation = H5Dget_create_plist(stored->dataset);
    H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &own);
    hdf_close(creation);
    const bool is_netcdf =
        H5Aexists_by_name(stored->dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
    return (own == fill || is_netcdf) && stored->bits > 8 ? fill : NAN;
}

typedef struct {
    double value;
    bool is_unpacked; // as in NCEP's files, which give a float's range for packed integers
} Limit;

static Limit read_limit(Stored *stored, const char *name, size_t end, bool is_packed) {
    const Numbers range = read_numbers(stored, "valid_range", 2, 2);
    const Numbers numbers = range.count ? range : read_numbers(stored, name, 1, 1);
    const double value = numbers.count ? numbers.items[range.count ? end : 0] : NAN;
    const bool is_unpacked = is_packed && numbers.is_float && !stored->is_float;
    return (Limit){is_unpacked ? value : as_stored(stored, value), is_unpacked};
}

static Stored describe(hid_t dataset, Arena *arena) {
    const hid_t type = H5Dget_type(dataset);
    Stored stored = {dataset, arena, H5Tget_class(type) == H5T_FLOAT,
                     H5Tget_sign(type) == H5T_SGN_2, .bits = 8 * (int)H5Tget_size(type)};
    hdf_close(type);
    const char *is_unsigned = hdf_read_text(dataset, "_Unsigned", arena);
    stored.wrap = is_unsigned && strcasecmp(is_unsigned, "true") == 0 ? ldexp(1, stored.bits) : 0;
    return stored;
}

// Turns a dataset's stored numbers into its values, with NaN for those that are missing. Returns
// NULL, or else the name of an attribute that does not hold the numbers that it should.
static const char *packing_undo(hid_t dataset, double *values, size_t count, Arena *arena) {
    Stored stored = describe(dataset, arena);
    const double scale = read_number(&stored, "scale_factor", 1);
    const double offset = read_number(&stored, "add_offset", 0);
    const Limit low = read_limit(&stored, "valid_min", 0, scale != 1 || offset != 0);
    const Limit high = read_limit(&stored, "valid_max", 1, scale != 1 || offset != 0);
    Numbers marks = read_numbers(&stored, "missing_value", 0, MOST_MISSING_VALUES - 1);
    marks.items[marks.count++] = read_number(&stored, "_FillValue", default_fill(&stored));
    for (size_t k = 0; k < marks.count; k++) {
        marks.items[k] = as_stored(&stored, marks.items[k]);
    }
    const double step = fabs(scale) / 2; // by which packing may have moved a value past its limit
    for (size_t i = 0; i < count; i++) {
        const double number = as_stored(&stored, values[i]);
        const double value = number * scale + offset;
        bool is_missing = (low.is_unpacked ? value + step : number) < low.value ||
                          (high.is_unpacked ? value - step : number) > high.value;
        for (size_t k = 0; k < marks.count; k++) {
            is_missing |= number == marks.items[k];
        }
        values[i] = is_missing ? NAN : value;
    }
    return stored.faulty;
}

// The shapes of datasets, which the reader of results needs too.

Scales scales_begin(Arena *arena, bool numbers_replicas) {
    return (Scales){
        .arena = arena, .by_reference = {.arena = arena}, .numbers_replicas = numbers_replicas};
}

static const char *link_name(hid_t object, Arena *arena) {
    char path[1024] = "";
    H5Iget_name(object, path, sizeof path);
    const char *slash = strrchr(path, '/');
    return text_format(arena, "%s", slash ? slash + 1 : path);
}

static bool read_first_number(hid_t scale, ResultDimension *dimension) {
    const HdfBlock block = hdf_block(scale, 1, (size_t[]){0}, (size_t[]){1});
    dimension->numbered = H5Dread(scale, H5T_NATIVE_INT64, block.memory, block.file, H5P_DEFAULT,
                                  &dimension->first) >= 0;
    hdf_block_close(block);
    return dimension->numbered;
}

// Replicas that a condition chose are not consecutive, and their numbers are stored as reals.
static bool is_real(hid_t scale) {
    const hid_t type = H5Dget_type(scale);
    const bool real = H5Tget_class(type) == H5T_FLOAT;
    hdf_close(type);
    return real;
}

static bool read_coordinates(const Scales *scales, hid_t scale, ResultDimension *dimension) {
    if (scales->numbers_replicas && text_equal(dimension->name, "replica") && !is_real(scale)) {
        return read_first_number(scale, dimension);
    }
    if (dimension->size > RESULT_MAX_COORDINATES) {
        return true;
    }
    if (!hdf_is_numeric(scale)) {
        dimension->labels = hdf_read_strings(scale, dimension->size, scales->arena);
        return dimension->labels;
    }
    double *values = ARENA_NEW(scales->arena, double, dimension->size);
    dimension->values = values;
    return H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
           !packing_undo(scale, values, dimension->size, scales->arena);
}

static bool read_scale(const Scales *scales, hid_t scale, ResultDimension *dimension) {
    const char *name = hdf_read_text(scale, "NAME", scales->arena);
    const bool bare = name && strncmp(name, HDF_BARE_SCALE, strlen(HDF_BARE_SCALE)) == 0;
    dimension->name = name && name[0] && !bare ? name : link_name(scale, scales->arena);
    const hid_t space = H5Dget_space(scale);
    const bool listed = H5Sget_simple_extent_ndims(space) == 1 && !bare;
    dimension->size = listed ? (size_t)H5Sget_simple_extent_npoints(space) : 0;
    hdf_close(space);
    return space >= 0 && hdf_find_text(scale, "units", scales->arena, &dimension->units) &&
           hdf_find_text(scale, "calendar", scales->arena, &dimension->calendar) &&
           (dimension->size == 0 || read_coordinates(scales, scale, dimension));
}

static const ResultDimension *find_scale(Scales *scales, hid_t dataset,
                                         const hobj_ref_t *reference) {
    int index = map_get(&scales->by_reference, reference, sizeof *reference);
    if (index == MAP_ABSENT) {
        const hid_t scale = H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, reference);
        ResultDimension dimension = {0};
        const bool read = read_scale(scales, scale, &dimension);
        hdf_close(scale);
        if (!read) {
            return NULL;
        }
        index = (int)scales->known.count;
        VECTOR_PUSH(scales->arena, scales->known, dimension);
        map_put(&scales->by_reference, reference, sizeof *reference, index);
    }
    return &scales->known.items[index];
}

static bool apply_scale(Scales *scales, hid_t dataset, const hvl_t *list,
                        ResultDimension *dimension) {
    if (list->len == 0) {
        return true;
    }
    const ResultDimension *scale = find_scale(scales, dataset, list->p);
    if (scale && scale->size == dimension->size) {
        *dimension = *scale;
    } else if (scale) {
        dimension->name = scale->name;
    }
    return scale;
}

static void free_lists(void *context) {
    const hvl_t *lists = context;
    for (size_t i = 0; i < RESULT_MAX_RANK; i++) {
        H5free_memory(lists[i].p);
    }
}

static bool apply_scales(Scales *scales, hid_t dataset, size_t rank, ResultDimension *dimensions) {
    const htri_t listed = H5Aexists(dataset, "DIMENSION_LIST");
    if (listed <= 0) {
        return listed == 0;
    }
    const hid_t attribute = H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[RESULT_MAX_RANK] = {{0}};
    Cleanup cleanup;
    cleanup_push(&cleanup, free_lists, lists);
    bool sound = H5Sget_simple_extent_npoints(space) == (hssize_t)rank &&
                 heap_read(attribute, type, rank, lists);
    for (size_t i = 0; i < rank; i++) {
        sound = sound && apply_scale(scales, dataset, &lists[i], &dimensions[i]);
    }
    cleanup_run(&cleanup);
    hdf_close(type);
    hdf_close(space);
    hdf_close(attribute);
    return sound;
}

bool scales_read_shape(Scales *scales, hid_t dataset, Shape *shape) {
    const hid_t space = H5Dget_space(dataset);
    hsize_t sizes[RESULT_MAX_RANK];
    const int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    const bool empty = H5Sget_simple_extent_type(space) == H5S_NULL;
    hdf_close(space);
    if (rank < 0) {
        return false;
    }
    ResultDimension *dimensions = ARENA_NEW(scales->arena, ResultDimension, (size_t)rank);
    *shape = (Shape){.rank = (size_t)rank, .count = !empty, .dimensions = dimensions};
    for (int i = 0; i < rank; i++) {
        dimensions[i] = (ResultDimension){.name = "", .size = sizes[i]};
        const bool fits = sizes[i] == 0 || shape->count <= SIZE_MAX / sizes[i];
        shape->count = fits ? shape->count * sizes[i] : SIZE_MAX;
    }
    return hdf_find_text(dataset, "units", scales->arena, &shape->units) &&
           apply_scales(scales, dataset, shape->rank, dimensions);
}

// One dataset of a file that a model names.

enum { MAX_DEPTH = 8, MAX_VISITS = 10000, MAX_LISTED = 6 };

typedef struct {
    const char *file, *path;
    Place place;
    Arena *arena;
} Request;

// Gathers the paths of datasets that the user may have meant.
typedef struct {
    Arena *arena;
    const char *prefix;
    int depth, visits;
    Words paths;
} Survey;

static herr_t survey_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    Survey *survey = context;
    const hid_t object =
        link->type == H5L_TYPE_HARD ? H5Oopen(group, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const char *prefix = survey->prefix;
    const H5I_type_t type = H5Iget_type(object);
    if (type == H5I_GROUP && survey->depth < MAX_DEPTH) {
        survey->prefix = text_format(survey->arena, "%s%s/", prefix, name);
        survey->depth++;
        hdf_iterate(object, H5_INDEX_NAME, survey_link, survey);
        survey->depth--;
        survey->prefix = prefix;
    } else if (type == H5I_DATASET && hdf_is_numeric(object) && !hdf_is_scale(object)) {
        VECTOR_PUSH(survey->arena, survey->paths, text_format(survey->arena, "%s%s", prefix, name));
    }
    hdf_close(object);
    return ++survey->visits > MAX_VISITS;
}

static bool hint_at_datasets(const Request *request, hid_t group, const char *prefix,
                             Error *error) {
    Survey survey = {.arena = request->arena, .prefix = prefix};
    hdf_iterate(group, H5_INDEX_NAME, survey_link, &survey);
    return error_hint_words(error, request->path + (request->path[0] == '/'), "it has",
                            survey.paths, MAX_LISTED);
}

// Call it straight after the read that failed.
static bool explain_unread(const Request *request, hid_t object, Error *error) {
    const char *cause = hdf_cause(request->arena);
    const hid_t creation = H5Dget_create_plist(object);
    bool is_packed = false;
    for (int i = 0; i < H5Pget_nfilters(creation) && !is_packed; i++) {
        char name[32] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        is_packed = H5Zfilter_avail(filter) <= 0;
        if (is_packed) {
            cause = text_format(request->arena,
                                "it is compressed with the filter '%s' (%d), which this HDF5 lacks",
                                name, (int)filter);
        }
    }
    hdf_close(creation);
    return error_at(error, request->place, "cannot read '%s' in '%s': %s", request->path,
                    request->file, cause) ||
           (is_packed &&
            error_hint(error, "save it again with gzip (zlib), or with no compression"));
}

static bool read_values(const Request *request, hid_t object, size_t limit, Dataset *dataset,
                        Error *error) {
    Scales scales = scales_begin(request->arena, false);
    Shape shape;
    if (!scales_read_shape(&scales, object, &shape)) {
        return error_at(error, request->place, "'%s' is damaged at '%s'", request->file,
                        request->path);
    }
    if (shape.count > limit) {
        return error_at(error, request->place, "'%s' in '%s' has more than %s values",
                        request->path, request->file, text_count(limit).text);
    }
    *dataset = (Dataset){.rank = shape.rank,
                         .dimensions = shape.dimensions,
                         .units = shape.units,
                         .count = shape.count,
                         .values = ARENA_NEW(request->arena, double, shape.count)};
    if (H5Dread(object, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, dataset->values) < 0) {
        return explain_unread(request, object, error);
    }
    const char *faulty = packing_undo(object, dataset->values, dataset->count, request->arena);
    return !faulty ||
           error_at(
               error, request->place,
               "the attribute '%s' of '%s' in '%s' does not hold the numbers that netCDF asks for",
               faulty, request->path, request->file);
}

static bool check_object(const Request *request, hid_t file, hid_t object, Error *error) {
    if (object < 0) {
        const char *cause = hdf_cause(request->arena);
        if (H5Lexists(file, request->path, H5P_DEFAULT) > 0) {
            return hdf_explain_cause(request->file, cause, request->place, error);
        }
        error_record(error, STATUS_INPUT, request->place, "'%s' has no dataset '%s'", request->file,
                     request->path);
        return hint_at_datasets(request, file, "", error);
    }
    if (H5Iget_type(object) == H5I_GROUP) {
        error_record(error, STATUS_INPUT, request->place, "'%s' in '%s' is a group, not a dataset",
                     request->path, request->file);
        return hint_at_datasets(request, object, text_format(request->arena, "%s/", request->path),
                                error);
    }
    return hdf_is_numeric(object) ||
           error_at(error, request->place, "'%s' in '%s' does not hold numbers", request->path,
                    request->file);
}

bool dataset_read(const char *file, const char *path, size_t limit, Place place, Arena *arena,
                  Dataset *dataset, Error *error) {
    HdfLock lock;
    hdf_lock(&lock);
    hid_t opened = hdf_open(file, place, error);
    Cleanup cleanup;
    cleanup_push(&cleanup, hdf_cleanup_file, &opened);
    const Request request = {file, path, place, arena};
    const hid_t object = H5Oopen(opened, path, H5P_DEFAULT);
    const bool read = opened >= 0 && check_object(&request, opened, object, error) &&
                      read_values(&request, object, limit, dataset, error);
    cleanup_run(&cleanup);
    hdf_unlock(&lock);
    return read;
}
