// A result in memory must read exactly as its file would. So values are kept in their stored
// type, and dimensions are given as dataset.c finds them in a file.
//
// A variable takes its memory when it is first written. The reader is complete once it is made, and
// never changes, so threads share it without a lock.
#include "result/memory_store.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "result/file_store.h"

// Below this there is no need to ask the system.
#define SMALL_BYTES 0x1p24

// The other half is for the simulation, for the caller's copy of the values, and for the system.
bool memory_store_check_room(const Contents *contents, Error *error) {
    const double bytes = contents->expected_bytes;
    if (bytes < SMALL_BYTES) {
        return true;
    }
    const double half = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 2;
    const ShortText needed = text_size((uint64_t)fmin(bytes, 0x1p63));
    if (bytes > half) {
        error_record(error, STATUS_FAILURE, (Place){0},
                     "the result needs %s of memory, but may take only %s, half of this machine's",
                     needed.text, text_size((uint64_t)half).text);
    } else if (!arena_has_room((size_t)bytes)) {
        error_record(error, STATUS_FAILURE, (Place){0},
                     "the result needs %s of memory, which is more than this process can get",
                     needed.text);
    } else {
        return true;
    }
    return error_hint(error, "name a file for it with the option 'output', or store less: fewer "
                             "trajectories, replicas, output times or snapshots");
}

static size_t count_values(size_t rank, const size_t *sizes) {
    size_t count = 1;
    for (size_t i = 0; i < rank; i++) {
        count *= sizes[i];
    }
    return count;
}

// A block as runs of consecutive values, all of one length.
typedef struct {
    size_t count, length;
    size_t axis; // the first that a run spans, wholly or in part
} Runs;

static Runs find_runs(const Node *node, Block block) {
    if (!block.start || node->rank == 0) {
        const size_t length = count_values(node->rank, node->sizes);
        return (Runs){.count = length > 0, .length = length};
    }
    size_t axis = node->rank - 1;
    while (axis > 0 && block.count[axis] == node->sizes[axis]) {
        axis--;
    }
    const size_t length = count_values(node->rank - axis, block.count + axis);
    return (Runs){length > 0 ? count_values(axis, block.count) : 0, length, axis};
}

static size_t run_position(const Node *node, Block block, Runs runs, size_t run) {
    size_t position = 0;
    size_t stride = 1;
    for (size_t i = block.start ? node->rank : 0; i-- > 0; stride *= node->sizes[i]) {
        position += block.start[i] * stride;
        if (i < runs.axis) {
            position += run % block.count[i] * stride;
            run /= block.count[i];
        }
    }
    return position;
}

void memory_store_write(Contents *contents, ResultNode number, Block block, const double *values) {
    Node *node = &contents->nodes.items[number];
    if (!node->values) {
        node->values = arena_alloc(&contents->arena, count_values(node->rank, node->sizes),
                                   result_type_size(node->type));
    }
    const Runs runs = find_runs(node, block);
    for (size_t run = 0; run < runs.count; run++, values += runs.length) {
        values_encode(node->type, node->values, run_position(node, block, runs, run), runs.length,
                      values);
    }
}

void memory_store_write_sparse(Contents *contents, ResultNode number, NonZero *non_zeros,
                               size_t count) {
    qsort(non_zeros, count, sizeof *non_zeros, number_compare_uint64);
    contents->nodes.items[number].non_zeros = non_zeros;
    contents->nodes.items[number].non_zero_count = count;
}

void memory_store_append(Contents *contents, ResultNode number, size_t rows, const void *values) {
    Node *node = &contents->nodes.items[number];
    const size_t row = count_values(node->rank - 1, node->sizes + 1) * result_type_size(node->type);
    const size_t bytes = node->sizes[0] * row;
    node->values = arena_grow(&contents->arena, node->values, bytes, &node->capacity, 1);
    memcpy((char *)node->values + bytes - rows * row, values, rows * row);
}

typedef struct {
    ResultReader reader;
    Contents *contents;
    Listing *listings; // one for each node; only a group's holds anything
} MemoryReader;

static const Node *find_node(ResultReader *reader, const char *path) {
    const Contents *contents = ((MemoryReader *)reader)->contents;
    const int number = map_get_name(&contents->paths, path);
    return number == MAP_ABSENT ? NULL : &contents->nodes.items[number];
}

static AttributeValue find_attribute(const Node *node, const char *name) {
    for (size_t i = node ? node->attributes.count : 0; i-- > 0;) {
        if (text_equal(node->attributes.items[i].name, name)) {
            return node->attributes.items[i].value;
        }
    }
    return (AttributeValue){.number = NAN};
}

static AttributeValue read_attribute(ResultReader *reader, const char *path, const char *name) {
    return find_attribute(find_node(reader, path), name);
}

static bool list_group(ResultReader *reader, const char *path, Listing *listing, Error *error) {
    (void)error;
    const MemoryReader *memory = (MemoryReader *)reader;
    const int number = map_get_name(&memory->contents->paths, path);
    *listing = number == MAP_ABSENT ? (Listing){0} : memory->listings[number];
    return true;
}

static void read_non_zeros(const Node *node, size_t first, size_t count, double *values) {
    memset(values, 0, count * sizeof *values);
    size_t at = 0;
    for (size_t end = node->non_zero_count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (node->non_zeros[middle].position < first) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; at < node->non_zero_count && node->non_zeros[at].position < first + count; at++) {
        union {
            double float64;
            float float32;
            int64_t int64;
        } stored;
        values_encode(node->type, &stored, 0, 1, &node->non_zeros[at].value);
        values_decode(node->type, &stored, 0, 1, &values[node->non_zeros[at].position - first]);
    }
}

void memory_store_read(const Node *node, Block block, double *values) {
    const Runs runs = find_runs(node, block);
    for (size_t run = 0; run < runs.count; run++, values += runs.length) {
        const size_t first = run_position(node, block, runs, run);
        if (node->values) {
            values_decode(node->type, node->values, first, runs.length, values);
        } else {
            read_non_zeros(node, first, runs.length, values);
        }
    }
}

static bool read_block(ResultReader *reader, const ResultVariable *variable, const size_t *start,
                       const size_t *count, double *values) {
    const Node *node = find_node(reader, variable->path);
    const Block block = {start, count};
    if (!node || node->rank != variable->rank || !block_is_inside(block, node)) {
        return false;
    }
    memory_store_read(node, block, values);
    return true;
}

static ResultInputs read_inputs(ResultReader *reader, Arena *arena) {
    const Contents *contents = ((MemoryReader *)reader)->contents;
    ResultInputs inputs = {0};
    for (size_t i = 0; i < contents->nodes.count; i++) {
        const Node *node = &contents->nodes.items[i];
        if (node->text) {
            const size_t length = strlen(node->text);
            VECTOR_PUSH(arena, inputs,
                        (Source){text_format(arena, "%s", find_attribute(node, "path").text),
                                 text_copy(arena, node->text, length), length});
        }
    }
    return inputs;
}

static bool save(ResultReader *reader, const char *path, Error *error) {
    FileStore *file = file_store_open(((MemoryReader *)reader)->contents, path, error);
    return file && file_store_commit(file, NULL, NULL, error);
}

static void close_reader(ResultReader *reader) {
    arena_free(&((MemoryReader *)reader)->contents->arena);
}

static ResultDimension describe_scale(Contents *contents, const Node *scale) {
    const ResultDimension *declared = &contents->dimensions.items[scale->dimension];
    ResultDimension dimension = {.name = scale->name, .size = declared->size};
    if (!declared->labels && !declared->values && !declared->numbered) {
        return dimension;
    }
    dimension.units = find_attribute(scale, "units").text;
    if (dimension.size > 0 && declared->numbered && text_equal(scale->name, "replica")) {
        dimension.numbered = true;
        dimension.first = declared->first;
    } else if (dimension.size > 0 && dimension.size <= RESULT_MAX_COORDINATES) {
        double *values = scale->values;
        if (declared->numbered) {
            values = ARENA_NEW(&contents->arena, double, dimension.size);
            for (size_t i = 0; i < dimension.size; i++) {
                values[i] = result_dimension_number(declared, i);
            }
        }
        dimension.labels = declared->labels;
        dimension.values = values;
    }
    return dimension;
}

static ResultVariable describe_variable(const Node *node, const ResultDimension *scales,
                                        Arena *arena) {
    ResultDimension *dimensions = ARENA_NEW(arena, ResultDimension, node->rank);
    for (size_t i = 0; i < node->rank; i++) {
        dimensions[i] = node->scales ? scales[node->scales[i]]
                                     : (ResultDimension){.name = "", .size = node->sizes[i]};
    }
    return (ResultVariable){.name = node->name,
                            .path = node->path,
                            .rank = node->rank,
                            .dimensions = dimensions,
                            .count = count_values(node->rank, node->sizes),
                            .units = find_attribute(node, "units").text};
}

ResultReader *memory_store_reader(Contents *contents) {
    static const BackEnd memory = {read_attribute, list_group, read_block,
                                   read_inputs,    save,       close_reader};
    Arena *arena = &contents->arena;
    const size_t count = contents->nodes.count;
    ResultDimension *scales = ARENA_NEW(arena, ResultDimension, count);
    Listing *listings = ARENA_NEW(arena, Listing, count);
    for (size_t i = 1; i < count; i++) {
        const Node *node = &contents->nodes.items[i];
        if (node->kind == NODE_SCALE) {
            scales[i] = describe_scale(contents, node);
        } else if (node->kind == NODE_GROUP) {
            VECTOR_PUSH(arena, listings[node->parent].groups, node->path);
        } else if (node->kind != NODE_TEXT && !text_equal(node->path, RESULT_TIME_BOUNDS)) {
            listing_add(&listings[node->parent], describe_variable(node, scales, arena), arena);
        }
    }
    MemoryReader *reader = ARENA_NEW(arena, MemoryReader, 1);
    *reader = (MemoryReader){{&memory, .path = "(memory)"}, contents, listings};
    return &reader->reader;
}
