// A result's handle lists every variable when it opens. From then on shapes and coordinates need
// neither HDF5 nor memory.
#include <math.h>
#include <stdatomic.h>

#include "base/map.h"
#include "base/unwind.h"
#include "library/call.h"
#include "result/reader.h"

struct EpisimResult {
    Arena arena; // the handle lives in it
    ResultReader *reader;
    VECTOR(const ResultVariable *) variables;
    Map paths;
    uint64_t identity;
};

ResultReader *result_handle_reader(const EpisimResult *result) {
    return result->reader;
}

uint64_t result_handle_identity(const EpisimResult *result) {
    return result->identity;
}

static bool list_variables(EpisimResult *result, Error *error) {
    Arena *arena = &result->arena;
    Words groups = {0};
    VECTOR_PUSH(arena, groups, "");
    for (size_t next = 0; next < groups.count; next++) {
        ResultGroup group;
        if (!result_reader_group(result->reader, groups.items[next], &group, error)) {
            return false;
        }
        for (size_t i = 0; i < group.variable_count; i++) {
            map_put_name(&result->paths, group.variables[i].path, (int)result->variables.count);
            VECTOR_PUSH(arena, result->variables, &group.variables[i]);
        }
        for (size_t i = 0; i < group.group_count; i++) {
            VECTOR_PUSH(arena, groups, group.groups[i]);
        }
    }
    return true;
}

static void close_result(void *handle) {
    EpisimResult *result = handle;
    result_reader_close(result->reader);
    arena_free(&result->arena);
}

static void close_reader(void *reader) {
    result_reader_close(reader);
}

EpisimResult *result_handle_adopt(ResultReader *reader, Error *error) {
    Cleanup cleanup;
    cleanup_push(&cleanup, close_reader, reader);
    Arena arena = {0};
    EpisimResult *result = ARENA_NEW(&arena, EpisimResult, 1);
    *result = (EpisimResult){.arena = arena, .reader = reader, .paths.arena = &result->arena};
    static atomic_uint_least64_t handles;
    result->identity = ++handles;
    const bool ok = list_variables(result, error);
    cleanup_pop(&cleanup);
    if (!ok) {
        close_result(result);
        return NULL;
    }
    return result;
}

// The arguments of any call.
typedef struct {
    const EpisimResult *result;
    const char *name; // of a file, an attribute or a variable
    void *wanted;
    size_t first, count;
    const char *attribute; // of the variable
} Query;

static bool open_stored(Call *call, Error *error) {
    const Query *query = call->arguments;
    ResultReader *reader = result_reader_open(query->name, error);
    return reader && (*(EpisimResult **)query->wanted = result_handle_adopt(reader, error));
}

int episim_result_open(const char *path, EpisimResult **result) {
    if (result) {
        *result = NULL;
    }
    return path && result
               ? call_make((Call){.work = open_stored,
                                  .arguments = &(Query){.name = path, .wanted = (void *)result}})
               : call_refuse_null(__func__);
}

void episim_result_free(EpisimResult *result) {
    if (result) {
        close_result(result);
    }
}

static bool save(Call *call, Error *error) {
    const Query *query = call->arguments;
    return result_save(query->result->reader, query->name, error);
}

int episim_result_save(const EpisimResult *result, const char *path) {
    return result && path ? call_make((Call){.work = save,
                                             .arguments = &(Query){.result = result, .name = path}})
                          : call_refuse_null(__func__);
}

static bool spell_attribute(Call *call, Error *error) {
    (void)error;
    const Query *query = call->arguments;
    const char **value = query->wanted;
    FILL(value, result_reader_spell(query->result->reader, query->name));
    return true;
}

int episim_result_attribute(const EpisimResult *result, const char *name, const char **value) {
    Query query = {result, name, .wanted = (void *)value};
    return result && name ? call_make((Call){.work = spell_attribute, .arguments = &query})
                          : call_refuse_null(__func__);
}

const char *episim_result_list(const EpisimResult *result, size_t index) {
    return result && index < result->variables.count ? result->variables.items[index]->path : NULL;
}

static const ResultVariable *find_variable(const EpisimResult *result, const char *path,
                                           Error *error) {
    if (!result || !path) {
        error_record(error, STATUS_INPUT, (Place){0}, "the result or the variable is NULL");
        return NULL;
    }
    const int index = map_get_name(&result->paths, path);
    if (index != MAP_ABSENT) {
        return result->variables.items[index];
    }
    Suggestion suggestion = {.typed = path};
    for (size_t i = 0; i < result->variables.count; i++) {
        suggestion_offer(&suggestion, result->variables.items[i]->path);
    }
    error_record(error, STATUS_INPUT, (Place){0}, "the result has no variable '%s'", path);
    error_record_hint(
        error,
        "episim_result_list gives the names of the variables, each with its group, as in 'mean/I'");
    error_suggest(error, &suggestion);
    return NULL;
}

static const ResultDimension *find_dimension(const EpisimResult *result, const char *path,
                                             size_t axis, Error *error) {
    const ResultVariable *variable = find_variable(result, path, error);
    if (variable && axis >= variable->rank) {
        error_record(error, STATUS_INPUT, (Place){0}, "'%s' has rank %zu, and so no axis %zu", path,
                     variable->rank, axis);
        return NULL;
    }
    return variable ? &variable->dimensions[axis] : NULL;
}

int episim_result_shape(const EpisimResult *result, const char *variable, size_t *rank,
                        size_t *count, const char **units) {
    Error error;
    const ResultVariable *found = find_variable(result, variable, &error);
    if (!found) {
        return call_fail(&error);
    }
    FILL(rank, found->rank);
    FILL(count, found->count);
    FILL(units, found->units);
    return EPISIM_OK;
}

int episim_result_dimension(const EpisimResult *result, const char *variable, size_t axis,
                            const char **name, size_t *size, const char **units) {
    Error error;
    const ResultDimension *dimension = find_dimension(result, variable, axis, &error);
    if (!dimension) {
        return call_fail(&error);
    }
    FILL(name, dimension->name);
    FILL(size, dimension->size);
    FILL(units, dimension->units);
    return EPISIM_OK;
}

int episim_result_coordinate(const EpisimResult *result, const char *variable, size_t axis,
                             size_t index, double *number, const char **label) {
    Error error;
    const ResultDimension *dimension = find_dimension(result, variable, axis, &error);
    if (!dimension) {
        return call_fail(&error);
    }
    if (index >= dimension->size) {
        error_record(&error, STATUS_INPUT, (Place){0}, "'%s' has size %zu, and so no index %zu",
                     dimension->name, dimension->size, index);
        return call_fail(&error);
    }
    FILL(number, dimension->labels ? NAN : result_dimension_number(dimension, index));
    FILL(label, dimension->labels ? dimension->labels[index] : NULL);
    return EPISIM_OK;
}

int episim_result_axis(const EpisimResult *result, const char *variable, size_t axis,
                       EpisimAxis *found) {
    Error error;
    const ResultDimension *dimension = find_dimension(result, variable, axis, &error);
    if (!dimension) {
        return call_fail(&error);
    }
    int64_t day = 0;
    const bool is_dated = dimension->values && result_dimension_origin(dimension, &day);
    const bool is_counted = !dimension->labels && !dimension->values;
    FILL(found,
         ((EpisimAxis){dimension->name, dimension->size, dimension->labels, dimension->values,
                       is_counted ? result_dimension_number(dimension, 0) : 0, dimension->units,
                       is_dated ? (double)day : NAN}));
    return EPISIM_OK;
}

static bool find_attribute(Call *call, Error *error) {
    const Query *query = call->arguments;
    const ResultVariable *variable = find_variable(query->result, query->name, error);
    const char *text =
        variable ? result_reader_variable_text(query->result->reader, variable, query->attribute)
                 : "";
    FILL((const char **)query->wanted, text[0] ? text : NULL);
    return variable != NULL;
}

int episim_result_variable_attribute(const EpisimResult *result, const char *variable,
                                     const char *name, const char **value) {
    Query query = {result, variable, .wanted = (void *)value, .attribute = name};
    return name ? call_make((Call){.work = find_attribute, .arguments = &query})
                : call_refuse_null(__func__);
}

static bool read_values(Call *call, Error *error) {
    const Query *query = call->arguments;
    const ResultVariable *variable = find_variable(query->result, query->name, error);
    if (!variable) {
        return false;
    }
    if (query->first > variable->count || query->count > variable->count - query->first) {
        return error_set(error, STATUS_INPUT, "'%s' has %zu values, and not %zu from position %zu",
                         variable->path, variable->count, query->count, query->first);
    }
    return !query->wanted || result_reader_read_range(query->result->reader, variable, query->first,
                                                      query->count, query->wanted, error);
}

int episim_result_read(const EpisimResult *result, const char *variable, size_t first, size_t count,
                       double *values) {
    Query query = {.result = result, .name = variable, .first = first, .count = count};
    query.wanted = values;
    return call_make((Call){.work = read_values, .arguments = &query});
}
