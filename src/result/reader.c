// What readers do in the same way for either back end (back_end.h).
#include "result/reader.h"

#include <inttypes.h>
#include <math.h>

#include "base/size.h"
#include "result/back_end.h"

ResultReader *result_reader_share(ResultReader *reader) {
    reader->sharers++;
    return reader;
}

void result_reader_close(ResultReader *reader) {
    if (reader && atomic_fetch_sub(&reader->sharers, 1) == 0) {
        reader->back_end->close(reader);
    }
}

bool result_save(ResultReader *reader, const char *path, Error *error) {
    return reader->back_end->save(reader, path, error);
}

const char *result_reader_path(const ResultReader *reader) {
    return reader->path;
}

bool result_reader_damaged(const ResultReader *reader, const char *path, Error *error) {
    return error_set(error, STATUS_INPUT, "'%s' is damaged at '%s'", reader->path, path);
}

AttributeValue attribute_from_number(double number, uint64_t count, Arena *arena) {
    if (isnan(number)) {
        return (AttributeValue){.number = NAN};
    }
    const char *text = (double)count == number ? text_format(arena, "%" PRIu64, count)
                                               : text_format(arena, "%s", text_number(number).text);
    return (AttributeValue){.text = text, .number = number, .count = count};
}

static const char *text_of(AttributeValue value) {
    return value.is_text ? value.text : "";
}

const char *result_reader_text(ResultReader *reader, const char *name) {
    return text_of(reader->back_end->attribute(reader, "", name));
}

double result_reader_number(ResultReader *reader, const char *name) {
    return reader->back_end->attribute(reader, "", name).number;
}

uint64_t result_reader_count(ResultReader *reader, const char *name) {
    return reader->back_end->attribute(reader, "", name).count;
}

const char *result_reader_spell(ResultReader *reader, const char *name) {
    return reader->back_end->attribute(reader, "", name).text;
}

const char *result_reader_variable_text(ResultReader *reader, const ResultVariable *variable,
                                        const char *name) {
    return text_of(reader->back_end->attribute(reader, variable->path, name));
}

ResultInputs result_reader_inputs(ResultReader *reader, Arena *arena) {
    return reader->back_end->inputs(reader, arena);
}

double result_reader_start(ResultReader *reader) {
    const ResultVariable bounds = {.path = RESULT_TIME_BOUNDS, .rank = 2};
    double start = NAN;
    reader->back_end->read(reader, &bounds, (size_t[]){0, 0}, (size_t[]){1, 1}, &start);
    return start;
}

void listing_add(Listing *listing, ResultVariable variable, Arena *arena) {
    listing->names.arena = arena;
    map_put_name(&listing->names, variable.name, (int)listing->variables.count);
    VECTOR_PUSH(arena, listing->variables, variable);
}

bool result_reader_group(ResultReader *reader, const char *path, ResultGroup *group, Error *error) {
    Listing listing = {0};
    const bool ok = reader->back_end->list(reader, path, &listing, error);
    *group = (ResultGroup){listing.variables.items, listing.variables.count, listing.groups.items,
                           listing.groups.count};
    return ok;
}

bool result_reader_find(ResultReader *reader, const char *group, const char *name,
                        const ResultVariable **variable, Error *error) {
    Listing listing = {0};
    const bool ok = reader->back_end->list(reader, group, &listing, error);
    const int index = map_get_name(&listing.names, name);
    *variable = index == MAP_ABSENT ? NULL : &listing.variables.items[index];
    return ok;
}

bool result_reader_read(ResultReader *reader, const ResultVariable *variable, const size_t *start,
                        const size_t *count, double *values, Error *error) {
    return reader->back_end->read(reader, variable, start, count, values) ||
           result_reader_damaged(reader, variable->path, error);
}

// Describes the largest block that starts at `first` and has at most `most` values, all
// consecutive. Returns their number.
static size_t leading_block(const ResultVariable *variable, size_t first, size_t most,
                            size_t *start, size_t *count) {
    size_t values = 1;
    bool whole = true; // whether the block spans all the later dimensions
    for (size_t i = variable->rank; i-- > 0;) {
        const size_t size = variable->dimensions[i].size;
        start[i] = first % size;
        first /= size;
        const size_t wanted = whole ? most / values : 1;
        count[i] = size_min(wanted, size - start[i]);
        values *= count[i];
        whole = whole && count[i] == size;
    }
    return values;
}

bool result_reader_read_range(ResultReader *reader, const ResultVariable *variable, size_t first,
                              size_t count, double *values, Error *error) {
    size_t start[RESULT_MAX_RANK];
    size_t sizes[RESULT_MAX_RANK];
    for (size_t done = 0; done < count;) {
        const size_t most = size_min(count - done, RESULT_PIECE_VALUES);
        const size_t block = leading_block(variable, first + done, most, start, sizes);
        if (!result_reader_read(reader, variable, start, sizes, values + done, error)) {
            return false;
        }
        done += block;
    }
    return true;
}
