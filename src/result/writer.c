// Everything about a result but its values is decided here, once for both back ends: the stored
// names, which groups hold which coordinates, and the attributes. It goes into a tree (contents.h).
// Values go to the file if there is one, and otherwise into that tree.
#include "result/writer.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/unwind.h"
#include "base/utf8.h"
#include "base/version.h"
#include "result/consistency.h"
#include "result/file_store.h"
#include "result/memory_store.h"

// netCDF refuses a whole file for one name of more than 256 bytes. This leaves room for suffixes.
enum { MAX_NAME_BYTES = 200 };
// From this size on, a result that may go to a file does.
#define OVERFLOW_BYTES 0x1p28

struct ResultWriter {
    Contents contents; // the writer lives in their arena
    Arena *arena;
    FileStore *file; // or NULL
    Map dimension_names;
    Map groups;               // "parent/given name" to the node
    Map scales;               // group, dimension and repeat to the node
    const Observer *observer; // hears of an earlier result that is kept, or NULL to replace it
    const char *overflow;
    Error failure; // of a declaration
};

static bool report(const ResultWriter *writer, Error *error) {
    if (writer->failure.status != STATUS_OK) {
        *error = writer->failure;
    }
    return writer->failure.status == STATUS_OK;
}

static Node *node_of(ResultWriter *writer, ResultNode number) {
    return &writer->contents.nodes.items[number];
}

static const char *copy_text(ResultWriter *writer, const char *text) {
    return text_copy(writer->arena, text, strlen(text));
}

static const char *copy_as_utf8(ResultWriter *writer, const char *text) {
    return utf8_repair(writer->arena, copy_text(writer, text));
}

// Attributes.

static void set_attribute(ResultWriter *writer, ResultNode node, const char *name,
                          Attribute attribute) {
    attribute.name = copy_text(writer, name);
    VECTOR_PUSH(writer->arena, node_of(writer, node)->attributes, attribute);
}

void result_writer_set_text(ResultWriter *writer, ResultNode node, const char *name,
                            const char *value) {
    const AttributeValue text = {true, copy_as_utf8(writer, value), NAN, 0};
    set_attribute(writer, node, name, (Attribute){.type = ATTRIBUTE_TEXT, .value = text});
}

void result_writer_set_ascii(ResultWriter *writer, ResultNode node, const char *name,
                             const char *value) {
    const AttributeValue text = {true, copy_text(writer, value), NAN, 0};
    set_attribute(writer, node, name, (Attribute){.type = ATTRIBUTE_ASCII, .value = text});
}

void result_writer_set_number(ResultWriter *writer, ResultNode node, const char *name,
                              double value) {
    const uint64_t count = value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)value : 0;
    const AttributeValue number = attribute_from_number(value, count, writer->arena);
    set_attribute(writer, node, name, (Attribute){.type = ATTRIBUTE_FLOAT64, .value = number});
}

static void set_whole(ResultWriter *writer, ResultNode node, const char *name, AttributeType type,
                      uint64_t value) {
    const AttributeValue number = attribute_from_number((double)value, value, writer->arena);
    set_attribute(writer, node, name, (Attribute){.type = type, .value = number});
}

void result_writer_set_count(ResultWriter *writer, ResultNode node, const char *name,
                             uint64_t value) {
    // Signed where it fits, because unsigned numbers surprise in NumPy's arithmetic and in R.
    set_whole(writer, node, name, value > INT64_MAX ? ATTRIBUTE_UINT64 : ATTRIBUTE_INT64, value);
}

void result_writer_set_integers(ResultWriter *writer, ResultNode node, const char *name,
                                const int64_t *values, size_t count) {
    Attribute attribute = {.type = ATTRIBUTE_INT64_LIST,
                           .value.number = NAN,
                           .list = arena_copy(writer->arena, values, count, sizeof *values),
                           .list_length = count};
    if (count == 1) {
        attribute.value = attribute_from_number(
            (double)values[0], values[0] > 0 ? (uint64_t)values[0] : 0, writer->arena);
    }
    set_attribute(writer, node, name, attribute);
}

// Names and groups.

// A name that HDF5 and netCDF accept.
static const char *legal_name(ResultWriter *writer, const char *name) {
    char *legal = text_copy(writer->arena, name, strnlen(name, MAX_NAME_BYTES));
    for (char *slash = strchr(legal, '/'); slash; slash = strchr(slash, '/')) {
        *slash = '_';
    }
    return !legal[0] || text_equal(legal, ".") ? "_" : utf8_repair(writer->arena, legal);
}

static const char *path_in(ResultWriter *writer, ResultNode group, const char *name) {
    return group == RESULT_ROOT
               ? name
               : text_format(writer->arena, "%s/%s", node_of(writer, group)->path, name);
}

static bool is_taken(ResultWriter *writer, ResultNode group, const char *name) {
    return map_get_name(&writer->contents.paths, path_in(writer, group, name)) != MAP_ABSENT;
}

// The legal name, lengthened until it is neither taken in the group nor a dimension's.
static const char *free_name(ResultWriter *writer, ResultNode group, const char *name) {
    const char *legal = legal_name(writer, name);
    const char *free = legal;
    for (int tries = 1; is_taken(writer, group, free) ||
                        map_get_name(&writer->dimension_names, free) != MAP_ABSENT;
         tries++) {
        free = tries == 1 ? text_format(writer->arena, "%s_", legal)
                          : text_format(writer->arena, "%s_%d", legal, tries);
    }
    return free;
}

// The node's name must be free, and in the arena. Its sizes are copied.
static ResultNode add_node(ResultWriter *writer, Node node) {
    const ResultNode number = (ResultNode)writer->contents.nodes.count;
    node.path = path_in(writer, node.parent, node.name);
    node.sizes = arena_copy(writer->arena, node.sizes, node.rank, sizeof *node.sizes);
    VECTOR_PUSH(writer->arena, writer->contents.nodes, node);
    map_put_name(&writer->contents.paths, node.path, number);
    return number;
}

ResultNode result_writer_group(ResultWriter *writer, ResultNode parent, const char *name) {
    const char *key = text_format(writer->arena, "%d/%s", parent, name);
    ResultNode group = map_get_name(&writer->groups, key);
    if (group == MAP_ABSENT) {
        // A group may have the name of a dimension that its parent does not use.
        const char *legal = legal_name(writer, name);
        legal = is_taken(writer, parent, legal) ? free_name(writer, parent, name) : legal;
        group = add_node(writer, (Node){.kind = NODE_GROUP, .parent = parent, .name = legal});
        map_put_name(&writer->groups, key, group);
    }
    return group;
}

void result_writer_input(ResultWriter *writer, const Source *source) {
    const ResultNode group = result_writer_group(writer, RESULT_ROOT, "inputs");
    result_writer_identify(writer, source->text, strlen(source->text));
    const char *slash = strrchr(source->name, '/');
    const Node text = {.kind = NODE_TEXT,
                       .parent = group,
                       .name = free_name(writer, group, slash ? slash + 1 : source->name),
                       .text = copy_text(writer, source->text)};
    result_writer_set_text(writer, add_node(writer, text), "path", source->name);
}

// Dimensions.

static ResultNode add_scale(ResultWriter *writer, ResultNode group, int number, int repeat) {
    ResultDimension dimension = writer->contents.dimensions.items[number];
    const char *name = dimension.name;
    if (repeat > 0 || is_taken(writer, group, name)) {
        // A numbered name must not be that of another dimension, which this group may yet need.
        name = free_name(writer, group,
                         text_format(writer->arena, "%s_%d", name, repeat ? repeat + 1 : 2));
    }
    const ResultNode scale =
        add_node(writer, (Node){.kind = NODE_SCALE,
                                .parent = group,
                                .name = name,
                                .type = dimension.numbered ? RESULT_INT64 : RESULT_FLOAT64,
                                .rank = 1,
                                .sizes = &dimension.size,
                                .dimension = number});
    if (dimension.values) {
        memory_store_write(&writer->contents, scale, (Block){0}, dimension.values);
    }
    if (dimension.numbered) {
        result_writer_announce(writer, (double)dimension.size * sizeof(int64_t));
    }
    if (dimension.units) {
        result_writer_set_text(writer, scale, "units", dimension.units);
    }
    return scale;
}

// The scale in `group` of a dimension that the variable has used `repeat` times before.
static ResultNode find_scale(ResultWriter *writer, ResultNode group, int dimension, int repeat) {
    const int key[] = {group, dimension, repeat};
    ResultNode scale = map_get(&writer->scales, key, sizeof key);
    if (scale == MAP_ABSENT) {
        scale = add_scale(writer, group, dimension, repeat);
        map_put(&writer->scales, key, sizeof key, scale);
    }
    return scale;
}

int result_writer_dimension(ResultWriter *writer, const ResultDimension *dimension) {
    Arena *arena = writer->arena;
    ResultDimension copy = *dimension;
    copy.name = legal_name(writer, dimension->name);
    copy.units = dimension->units ? copy_as_utf8(writer, dimension->units) : NULL;
    if (dimension->values) {
        copy.values = arena_copy(arena, dimension->values, copy.size, sizeof *copy.values);
    }
    if (dimension->labels) {
        const char **labels = ARENA_NEW(arena, const char *, copy.size);
        for (size_t i = 0; i < copy.size; i++) {
            labels[i] = copy_as_utf8(writer, dimension->labels[i]);
        }
        copy.labels = labels;
    }
    const int number = (int)writer->contents.dimensions.count;
    VECTOR_PUSH(arena, writer->contents.dimensions, copy);
    map_put_name(&writer->dimension_names, copy.name, number);
    if (text_equal(copy.name, "time")) {
        find_scale(writer, RESULT_ROOT, number, 0);
    }
    return number;
}

void result_writer_time_bounds(ResultWriter *writer, int time, double start) {
    const int ends = result_writer_dimension(writer, &(ResultDimension){.name = "bnds", .size = 2});
    const ResultDimension *times = &writer->contents.dimensions.items[time];
    double *bounds = ARENA_NEW(writer->arena, double, 2 * times->size);
    for (size_t i = 0; i < times->size; i++) {
        bounds[2 * i] = i > 0 ? times->values[i - 1] : start;
        bounds[2 * i + 1] = times->values[i];
    }
    const ResultDeclaration declaration = {
        .name = RESULT_TIME_BOUNDS, .rank = 2, .dimensions = (const int[]){time, ends}};
    node_of(writer, result_writer_variable(writer, RESULT_ROOT, &declaration))->values = bounds;
    result_writer_set_text(writer, find_scale(writer, RESULT_ROOT, time, 0), "bounds",
                           RESULT_TIME_BOUNDS);
}

void result_writer_labels(ResultWriter *writer, const char *name, int dimension,
                          const char *const *labels) {
    const ResultNode scale = find_scale(writer, RESULT_ROOT, dimension, 0);
    size_t size = writer->contents.dimensions.items[dimension].size;
    const char **texts = ARENA_NEW(writer->arena, const char *, size);
    for (size_t i = 0; i < size; i++) {
        texts[i] = copy_as_utf8(writer, labels[i]);
    }
    add_node(writer, (Node){.kind = NODE_TEXT,
                            .name = free_name(writer, RESULT_ROOT, name),
                            .rank = 1,
                            .sizes = &size,
                            .scales = arena_copy(writer->arena, &scale, 1, sizeof scale),
                            .labels = texts});
}

// Variables.

static bool is_coordinate(const ResultWriter *writer, const ResultDeclaration *declaration) {
    if (declaration->rank != 1 || declaration->sparse) {
        return false;
    }
    const ResultDimension *only = &writer->contents.dimensions.items[declaration->dimensions[0]];
    return only->values && text_equal(only->name, declaration->name);
}

ResultNode result_writer_variable(ResultWriter *writer, ResultNode group,
                                  const ResultDeclaration *declaration) {
    const size_t rank = declaration->rank;
    if (rank > RESULT_MAX_RANK) {
        if (writer->failure.status == STATUS_OK) {
            error_record(&writer->failure, STATUS_INPUT, (Place){0},
                         "'%s' has %zu dimensions, but a result can hold at most %d",
                         declaration->name, rank, RESULT_MAX_RANK);
        }
        return RESULT_ROOT;
    }
    ResultNode *scales = ARENA_NEW(writer->arena, ResultNode, rank);
    size_t sizes[RESULT_MAX_RANK] = {0};
    double bytes = declaration->sparse ? 0 : (double)result_type_size(declaration->type);
    for (size_t i = 0; i < rank; i++) {
        int repeat = 0;
        for (size_t j = 0; j < i; j++) {
            repeat += declaration->dimensions[j] == declaration->dimensions[i];
        }
        scales[i] = find_scale(writer, group, declaration->dimensions[i], repeat);
        sizes[i] = node_of(writer, scales[i])->sizes[0];
        bytes *= (double)sizes[i];
    }
    if (is_coordinate(writer, declaration)) {
        return scales[0];
    }
    const Node node = {.kind = NODE_VARIABLE,
                       .parent = group,
                       .name = free_name(writer, group, declaration->name),
                       .type = declaration->type,
                       .is_sparse = declaration->sparse,
                       .rank = rank,
                       .sizes = sizes,
                       .scales = scales};
    const ResultNode variable = add_node(writer, node);
    result_writer_announce(writer, bytes);
    if (!text_equal(node.name, declaration->name)) {
        result_writer_set_text(writer, variable, "long_name", declaration->name);
    }
    if (declaration->units) {
        result_writer_set_text(writer, variable, "units", declaration->units);
    }
    return variable;
}

bool result_writer_write(ResultWriter *writer, ResultNode variable, const size_t *start,
                         const size_t *count, const double *values, Error *error) {
    const Block block = {start, count};
    if (!report(writer, error)) {
        return false;
    }
    if (!block_is_inside(block, node_of(writer, variable))) {
        return error_set(error, STATUS_FAILURE, "a block of values lies outside '%s'",
                         node_of(writer, variable)->path);
    }
    if (writer->file) {
        return file_store_write(writer->file, variable, block, RESULT_FLOAT64, values, error);
    }
    memory_store_write(&writer->contents, variable, block, values);
    return true;
}

bool result_writer_read(ResultWriter *writer, ResultNode variable, const size_t *start,
                        const size_t *count, double *values, Error *error) {
    if (writer->file) {
        return file_store_read(writer->file, variable, (Block){start, count}, values, error);
    }
    memory_store_read(node_of(writer, variable), (Block){start, count}, values);
    return true;
}

bool result_writer_write_sparse(ResultWriter *writer, ResultNode variable, size_t count,
                                const uint64_t *positions, const double *values, Error *error) {
    if (!report(writer, error) || count == 0) {
        return report(writer, error);
    }
    Arena scratch = {0};
    NonZero *non_zeros = ARENA_NEW(writer->file ? &scratch : writer->arena, NonZero, count);
    for (size_t i = 0; i < count; i++) {
        non_zeros[i] = (NonZero){positions[i], values[i]};
    }
    bool ok = true;
    if (writer->file) {
        ok = file_store_write_sparse(writer->file, variable, non_zeros, count, error);
    } else {
        memory_store_write_sparse(&writer->contents, variable, non_zeros, count);
    }
    arena_free(&scratch);
    return ok;
}

// It has no dimension scales, so it may have the name of a dimension.
static ResultNode add_growing(ResultWriter *writer, ResultNode group, const char *name, Node node) {
    const char *legal = legal_name(writer, name);
    node.kind = NODE_GROWING;
    node.parent = group;
    node.name = is_taken(writer, group, legal) ? free_name(writer, group, name) : legal;
    return add_node(writer, node);
}

ResultNode result_writer_growing(ResultWriter *writer, ResultNode group, const char *name,
                                 ResultType type, size_t columns) {
    return add_growing(
        writer, group, name,
        (Node){.type = type, .rank = columns ? 2 : 1, .sizes = (size_t[]){0, columns}});
}

ResultNode result_writer_codes(ResultWriter *writer, ResultNode group, const char *name) {
    return add_growing(
        writer, group, name,
        (Node){.type = RESULT_INT64, .rank = 1, .sizes = (size_t[]){0}, .is_compressed = true});
}

bool result_writer_append(ResultWriter *writer, ResultNode growing, size_t rows, const void *values,
                          Error *error) {
    if (!report(writer, error) || rows == 0) {
        return report(writer, error);
    }
    const Node *node = node_of(writer, growing);
    const Block block = {(size_t[]){node->sizes[0], 0},
                         (size_t[]){rows, node->sizes[node->rank - 1]}};
    node->sizes[0] += rows;
    if (writer->file) {
        return file_store_write(writer->file, growing, block, node->type, values, error);
    }
    memory_store_append(&writer->contents, growing, rows, values);
    return true;
}

// The life of a writer.

static ShortText present_moment(void) {
    const time_t now = time(NULL);
    struct tm parts;
    ShortText moment = {{0}};
    strftime(moment.text, sizeof moment.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return moment;
}

ResultWriter *result_writer_open(const char *path, const char *kind, Error *error) {
    Arena arena = {0};
    ResultWriter *writer = ARENA_NEW(&arena, ResultWriter, 1);
    writer->contents.arena = arena;
    writer->arena = &writer->contents.arena;
    const Map empty = {.arena = writer->arena};
    writer->contents.paths = writer->dimension_names = writer->groups = writer->scales = empty;
    add_node(writer, (Node){.kind = NODE_GROUP, .name = ""});
    result_writer_identify(writer, EPISIM_VERSION, sizeof EPISIM_VERSION);
    result_writer_set_text(writer, RESULT_ROOT, "format", RESULT_FORMAT);
    set_whole(writer, RESULT_ROOT, "format_version", ATTRIBUTE_INT32, RESULT_FORMAT_VERSION);
    result_writer_set_text(writer, RESULT_ROOT, "kind", kind);
    result_writer_set_text(writer, RESULT_ROOT, "episim_version", EPISIM_VERSION);
    result_writer_set_text(writer, RESULT_ROOT, "created", present_moment().text);
    if (path && !(writer->file = file_store_open(&writer->contents, path, error))) {
        result_writer_abandon(writer);
        return NULL;
    }
    return writer;
}

void result_writer_identify(ResultWriter *writer, const void *bytes, size_t length) {
    writer->contents.fingerprint = hash_bytes(writer->contents.fingerprint, bytes, length);
}

void result_writer_keep_previous(ResultWriter *writer, const Observer *observer) {
    writer->observer = observer;
}

void result_writer_allow_overflow(ResultWriter *writer, const char *path) {
    writer->overflow = path ? copy_text(writer, path) : NULL;
}

double result_writer_expected(const ResultWriter *writer) {
    return writer->contents.expected_bytes;
}

void result_writer_announce(ResultWriter *writer, double bytes) {
    writer->contents.expected_bytes += bytes;
}

bool result_writer_check_room(ResultWriter *writer, double checkpoint_bytes, Error *error) {
    if (!report(writer, error)) {
        return false;
    }
    if (!writer->file && writer->overflow && writer->contents.expected_bytes >= OVERFLOW_BYTES &&
        !(writer->file = file_store_open(&writer->contents, writer->overflow, error))) {
        return false;
    }
    return writer->file ? file_store_check_room(writer->file, checkpoint_bytes, error)
                        : memory_store_check_room(&writer->contents, error);
}

static void abandon(void *writer) {
    result_writer_abandon(writer);
}

bool result_writer_commit(ResultWriter *writer, ResultReader **reader, Error *error) {
    Cleanup cleanup;
    cleanup_push(&cleanup, abandon, writer);
    bool ok = report(writer, error);
    ResultReader *memory = NULL;
    if (ok && writer->file) {
        FileStore *file = writer->file;
        writer->file = NULL;
        ok = file_store_commit(file, writer->observer, reader, error);
    } else if (ok) {
        memory = memory_store_reader(&writer->contents);
        ok = consistency_check(memory, error);
    }
    cleanup_pop(&cleanup);
    if (ok && memory && reader) {
        *reader = memory;
    } else {
        result_writer_abandon(writer);
    }
    return ok;
}

void result_writer_abandon(ResultWriter *writer) {
    if (writer) {
        file_store_abandon(writer->file);
        arena_free(&writer->contents.arena);
    }
}
