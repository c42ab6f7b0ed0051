// A result's file is HDF5 that is also netCDF-4. It is written as a staged file (staged.h), and so
// appears whole or not at all.
//
// Dimensions are HDF5 dimension scales. The attributes of that convention are written here and not
// by H5DSattach_scale, which rewrites a scale's list of users each time it gains one.
//
// A close that fails leaves a dangling identifier, on which HDF5 1.10 and 1.14 later crash. So
// everything is flushed before it is closed, and after a failure it stays open for good.
#include "result/file_store.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/number.h"
#include "base/size.h"
#include "result/chunks.h"
#include "result/consistency.h"
#include "result/hdf.h"
#include "result/staged.h"
#include "result/trailer.h"

enum { GROWING_CHUNK_ROWS = 1 << 12, NUMBERS_AT_ONCE = 1 << 16 };

// An entry of a dimension scale's REFERENCE_LIST.
typedef struct {
    hobj_ref_t dataset;
    int dimension, padding; // named, so that it is zero in the file
} ScaleUse;

// A node's group or dataset.
typedef struct {
    hobj_ref_t reference;
    bool is_chunked;
    size_t attributes;     // how many of the node's are written
    VECTOR(ScaleUse) uses; // of a scale
} Object;

typedef struct {
    ResultNode node;
    hid_t id;
    bool has_data; // in HDF5's chunk cache
} OpenObject;

struct FileStore {
    Arena arena; // the store lives in it
    const Contents *contents;
    StagedFile staged;
    hid_t file, text_type;
    VECTOR(Object) objects;
    // An open dataset holds buffers, so only the one in use stays open, with its group.
    OpenObject open_group, open_object;
    void *converted; // a piece of values in their stored type
    size_t converted_bytes;
    ResultReader *reader; // during the commit
    bool failed;
    Error failure;
};

// Returns `outcome`, an HDF5 call's, and remembers the failure if it is negative.
static hid_t check(FileStore *store, hid_t outcome) {
    if (outcome < 0 && !store->failed) {
        store->failed = true;
        staged_fail(&store->staged, hdf_cause(&store->arena), &store->failure);
    }
    return outcome;
}

static bool report(const FileStore *store, Error *error) {
    if (store->failed) {
        *error = store->failure;
    }
    return !store->failed;
}

static const Node *node_of(const FileStore *store, ResultNode number) {
    return &store->contents->nodes.items[number];
}

static void close_object(FileStore *store, OpenObject *open) {
    if (open->has_data && !store->failed) {
        check(store, H5Dflush(open->id));
    }
    if (!store->failed) {
        check(store, hdf_close(open->id));
    }
    *open = (OpenObject){.id = H5I_INVALID_HID};
}

// The identifier is valid until `open` holds another object, and is invalid after a failure.
static hid_t hold_open(FileStore *store, OpenObject *open, ResultNode node) {
    if (open->id <= 0 || open->node != node || store->failed) {
        close_object(store, open);
        if (!store->failed) {
            open->node = node;
            open->id = check(store, H5Rdereference2(store->file, H5P_DEFAULT, H5R_OBJECT,
                                                    &store->objects.items[node].reference));
        }
    }
    return open->id;
}

// Attributes. These need the lock.

// Closes `space`.
static void put_attribute(FileStore *store, ResultNode node, const char *name, hid_t type,
                          hid_t space, const void *value) {
    const hid_t object = hold_open(store, &store->open_object, node);
    if (H5Aexists(object, name) > 0) {
        check(store, H5Adelete(object, name));
    }
    const hid_t attribute =
        check(store, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(store, H5Awrite(attribute, type, value));
    check(store, hdf_close(attribute));
    hdf_close(space);
}

static void put_fixed_text(FileStore *store, ResultNode node, const char *name, const char *value,
                           H5T_str_t padding) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(value) + (padding == H5T_STR_NULLTERM || !value[0]));
    H5Tset_strpad(type, padding);
    put_attribute(store, node, name, type, hdf_space(0, NULL), value);
    hdf_close(type);
}

static void put_new_attributes(FileStore *store, ResultNode node) {
    size_t *written = &store->objects.items[node].attributes;
    for (; *written < node_of(store, node)->attributes.count; ++*written) {
        const Attribute *attribute = &node_of(store, node)->attributes.items[*written];
        const AttributeValue *value = &attribute->value;
        if (attribute->type == ATTRIBUTE_ASCII) {
            put_fixed_text(store, node, attribute->name, value->text, H5T_STR_NULLPAD);
            continue;
        }
        const int small = (int)(value->count & INT32_MAX);
        const struct {
            hid_t type;
            const void *bytes;
        } forms[] = {[ATTRIBUTE_TEXT] = {store->text_type, (const void *)&value->text},
                     [ATTRIBUTE_FLOAT64] = {H5T_NATIVE_DOUBLE, &value->number},
                     [ATTRIBUTE_INT32] = {H5T_NATIVE_INT, &small},
                     [ATTRIBUTE_INT64] = {H5T_NATIVE_INT64, &value->count},
                     [ATTRIBUTE_UINT64] = {H5T_NATIVE_UINT64, &value->count},
                     [ATTRIBUTE_INT64_LIST] = {H5T_NATIVE_INT64, attribute->list}};
        put_attribute(store, node, attribute->name, forms[attribute->type].type,
                      hdf_space(attribute->type == ATTRIBUTE_INT64_LIST, &attribute->list_length),
                      forms[attribute->type].bytes);
    }
}

static hid_t stored_type(ResultType type) {
    const hid_t types[] = {[RESULT_FLOAT64] = H5T_NATIVE_DOUBLE,
                           [RESULT_FLOAT32] = H5T_NATIVE_FLOAT,
                           [RESULT_INT64] = H5T_NATIVE_INT64,
                           [RESULT_UINT8] = H5T_NATIVE_UINT8};
    return types[type];
}

static const ResultDimension *dimension_of(const FileStore *store, ResultNode scale) {
    return &store->contents->dimensions.items[node_of(store, scale)->dimension];
}

// Writing values.

// Needs the lock.
static void put_values(FileStore *store, ResultNode number, Block block, hid_t type,
                       const void *values) {
    const Node *node = node_of(store, number);
    const hid_t dataset = hold_open(store, &store->open_object, number);
    if (node->kind == NODE_GROWING) {
        check(store,
              H5Dset_extent(dataset, (hsize_t[]){node->sizes[0], node->sizes[node->rank - 1]}));
    }
    const HdfBlock spaces = hdf_block(dataset, node->rank, block.start, block.count);
    check(store, H5Dwrite(dataset, type, spaces.memory, spaces.file, H5P_DEFAULT, values));
    hdf_block_close(spaces);
    store->open_object.has_data = store->objects.items[number].is_chunked;
}

// A large block goes in pieces along its first dimension, and lets go of the lock between them.
static void write_values(FileStore *store, ResultNode number, Block block, ResultType type,
                         const void *values) {
    const Node *node = node_of(store, number);
    size_t start[RESULT_MAX_RANK] = {0};
    size_t count[RESULT_MAX_RANK] = {1};
    size_t row = 1;
    for (size_t i = 0; i < node->rank; i++) {
        start[i] = block.start ? block.start[i] : 0;
        count[i] = block.start ? block.count[i] : node->sizes[i];
        row *= i > 0 ? count[i] : 1;
    }
    for (size_t left = row > 0 ? count[0] : 0; left > 0 && !store->failed; left -= count[0]) {
        count[0] = size_min(left, size_divide_up(RESULT_PIECE_VALUES, row));
        const void *stored = values;
        if (type != node->type) {
            stored = store->converted = arena_grow(&store->arena, store->converted,
                                                   count[0] * row * result_type_size(node->type),
                                                   &store->converted_bytes, 1);
            values_encode(node->type, store->converted, 0, count[0] * row, values);
        }
        HdfLock lock;
        hdf_lock(&lock);
        put_values(store, number, (Block){start, count}, stored_type(node->type), stored);
        hdf_unlock(&lock);
        start[0] += count[0];
        values = (const char *)values + count[0] * row * result_type_size(type);
    }
}

// A non-zero, found by the position of its chunk's corner and its own offset in that chunk.
typedef struct {
    uint64_t corner;
    size_t offset;
    double value;
} Entry;

static Entry locate_entry(const Node *node, const hsize_t *chunk, NonZero non_zero) {
    Entry entry = {.value = non_zero.value};
    uint64_t stride = 1;
    size_t chunk_stride = 1;
    for (size_t i = node->rank; i-- > 0;) {
        const size_t index = non_zero.position / stride % node->sizes[i];
        const size_t start = index - index % chunk[i];
        entry.corner += start * stride;
        entry.offset += (index - start) * chunk_stride;
        stride *= node->sizes[i];
        chunk_stride *= size_min(chunk[i], node->sizes[i] - start);
    }
    return entry;
}

static void write_non_zeros(FileStore *store, ResultNode number, const NonZero *non_zeros,
                            size_t total) {
    const Node *node = node_of(store, number);
    hsize_t chunk[RESULT_MAX_RANK];
    chunks_sparse_shape(node, chunk);
    Arena scratch = {0};
    Entry *entries = ARENA_NEW(&scratch, Entry, total);
    for (size_t i = 0; i < total; i++) {
        entries[i] = locate_entry(node, chunk, non_zeros[i]);
    }
    qsort(entries, total, sizeof *entries, number_compare_uint64);
    for (size_t next = 0; next < total && !store->failed;) {
        double dense[SPARSE_CHUNK_VALUES] = {0};
        uint64_t corner = entries[next].corner;
        for (; next < total && entries[next].corner == corner; next++) {
            dense[entries[next].offset] = entries[next].value;
        }
        size_t start[RESULT_MAX_RANK];
        size_t count[RESULT_MAX_RANK];
        for (size_t i = node->rank; i-- > 0; corner /= node->sizes[i]) {
            start[i] = corner % node->sizes[i];
            count[i] = size_min(chunk[i], node->sizes[i] - start[i]);
        }
        write_values(store, number, (Block){start, count}, RESULT_FLOAT64, dense);
    }
    arena_free(&scratch);
}

// Making the nodes' objects. All but `update` need the lock.

static hid_t create_group(FileStore *store, const Node *node, hid_t parent, hid_t link) {
    const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    const hid_t group = check(store, H5Gcreate2(parent, node->name, link, creation, H5P_DEFAULT));
    hdf_close(creation);
    return group;
}

// What a dataset of text holds, or NULL for one of numbers.
static const char *const *texts_of(const FileStore *store, const Node *node) {
    return node->kind == NODE_TEXT    ? (node->labels ? node->labels : &node->text)
           : node->kind == NODE_SCALE ? store->contents->dimensions.items[node->dimension].labels
                                      : NULL;
}

static hid_t create_dataset(FileStore *store, const Node *node, hid_t parent, hid_t link,
                            Object *object) {
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    hid_t space = H5I_INVALID_HID;
    if (node->kind == NODE_GROWING) {
        const hsize_t columns = node->sizes[node->rank - 1];
        H5Pset_chunk(creation, (int)node->rank, (hsize_t[]){GROWING_CHUNK_ROWS, columns});
        if (node->is_compressed) {
            H5Pset_shuffle(creation);
            H5Pset_deflate(creation, 1);
        }
        space = H5Screate_simple((int)node->rank, (hsize_t[]){0, columns},
                                 (hsize_t[]){H5S_UNLIMITED, columns});
    } else {
        space = hdf_space(node->rank, node->sizes);
    }
    if (node->kind == NODE_VARIABLE) {
        chunks_choose(store->contents, node, creation);
    }
    const hid_t type = texts_of(store, node) ? store->text_type : stored_type(node->type);
    const hid_t dataset =
        check(store, H5Dcreate2(parent, node->name, type, space, link, creation, H5P_DEFAULT));
    object->is_chunked = H5Pget_layout(creation) == H5D_CHUNKED;
    hdf_close(space);
    hdf_close(creation);
    return dataset;
}

static void mark_scale(FileStore *store, ResultNode scale) {
    const ResultDimension *dimension = dimension_of(store, scale);
    const char *name = dimension->labels || dimension->values || dimension->numbered
                           ? node_of(store, scale)->name
                           : text_format(&store->arena, HDF_BARE_SCALE "%10zu", dimension->size);
    put_fixed_text(store, scale, "CLASS", "DIMENSION_SCALE", H5T_STR_NULLTERM);
    put_fixed_text(store, scale, "NAME", name, H5T_STR_NULLTERM);
}

static void attach_scales(FileStore *store, ResultNode variable) {
    const Node *node = node_of(store, variable);
    hvl_t lists[RESULT_MAX_RANK];
    for (size_t i = 0; i < node->rank; i++) {
        Object *scale = &store->objects.items[node->scales[i]];
        lists[i] = (hvl_t){.len = 1, .p = &scale->reference};
        VECTOR_PUSH(&store->arena, scale->uses,
                    (ScaleUse){store->objects.items[variable].reference, (int)i, 0});
    }
    const hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    put_attribute(store, variable, "DIMENSION_LIST", type, hdf_space(1, &node->rank), lists);
    hdf_close(type);
}

// Takes over `id`, which stays open as the object in use.
static void add_object(FileStore *store, ResultNode number, hid_t id, Object object) {
    check(store, H5Rcreate(&object.reference, id, ".", H5R_OBJECT, H5I_INVALID_HID));
    close_object(store, &store->open_object);
    store->open_object = (OpenObject){.node = number, .id = id};
    VECTOR_PUSH(&store->arena, store->objects, object);
}

static void create_object(FileStore *store, ResultNode number) {
    const Node *node = node_of(store, number);
    const hid_t parent = hold_open(store, &store->open_group, node->parent);
    const hid_t link = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(link, H5T_CSET_UTF8);
    Object object = {0};
    const hid_t id = node->kind == NODE_GROUP ? create_group(store, node, parent, link)
                                              : create_dataset(store, node, parent, link, &object);
    hdf_close(link);
    add_object(store, number, id, object);
    if (texts_of(store, node)) {
        put_values(store, number, (Block){0}, store->text_type,
                   (const void *)texts_of(store, node));
    }
    if (node->kind == NODE_SCALE) {
        mark_scale(store, number);
    }
    put_new_attributes(store, number);
    if (node->scales && node->rank > 0) {
        attach_scales(store, number);
    }
}

static bool update(FileStore *store) {
    while (store->objects.count < store->contents->nodes.count && !store->failed) {
        const ResultNode number = (ResultNode)store->objects.count;
        const Node *node = node_of(store, number);
        HdfLock lock;
        hdf_lock(&lock);
        create_object(store, number);
        hdf_unlock(&lock);
        if (node->values) {
            write_values(store, number, (Block){0}, node->type, node->values);
        } else if (node->non_zeros) {
            write_non_zeros(store, number, node->non_zeros, node->non_zero_count);
        }
    }
    return !store->failed;
}

bool file_store_write(FileStore *store, ResultNode number, Block block, ResultType type,
                      const void *values, Error *error) {
    if (update(store)) {
        write_values(store, number, block, type, values);
    }
    return report(store, error);
}

bool file_store_read(FileStore *store, ResultNode number, Block block, double *values,
                     Error *error) {
    HdfLock lock;
    hdf_lock(&lock);
    const hid_t dataset = hold_open(store, &store->open_object, number);
    const HdfBlock spaces =
        hdf_block(dataset, node_of(store, number)->rank, block.start, block.count);
    check(store,
          H5Dread(dataset, H5T_NATIVE_DOUBLE, spaces.memory, spaces.file, H5P_DEFAULT, values));
    hdf_block_close(spaces);
    hdf_unlock(&lock);
    return report(store, error);
}

bool file_store_write_sparse(FileStore *store, ResultNode number, const NonZero *non_zeros,
                             size_t count, Error *error) {
    if (update(store)) {
        write_non_zeros(store, number, non_zeros, count);
    }
    return report(store, error);
}

// The life of the file.

static void create_file(FileStore *store) {
    HdfLock lock;
    hdf_lock(&lock);
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    // The format of 1.8 is the oldest with large attributes, and has checksums on its structure.
    const hid_t access = hdf_file_access();
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    // Without this buffer, only a chunked dataset needs a flush, which is slow, before it closes.
    H5Pset_sieve_buf_size(access, 0);
    store->file = check(store, H5Fcreate(store->staged.path, H5F_ACC_TRUNC, creation, access));
    void *descriptor = NULL;
    if (H5Fget_vfd_handle(store->file, access, &descriptor) >= 0) {
        staged_hide(&store->staged, *(int *)descriptor);
    }
    hdf_close(access);
    hdf_close(creation);
    store->text_type = hdf_text_type();
    add_object(store, RESULT_ROOT, check(store, H5Gopen2(store->file, "/", H5P_DEFAULT)),
               (Object){0});
    put_new_attributes(store, RESULT_ROOT);
    // A disk that is full already is found before the work, and not after it.
    check(store, H5Fflush(store->file, H5F_SCOPE_LOCAL));
    hdf_unlock(&lock);
}

static void abandon(void *store) {
    file_store_abandon(store);
}

FileStore *file_store_open(const Contents *contents, const char *path, Error *error) {
    Arena arena = {0};
    FileStore *store = ARENA_NEW(&arena, FileStore, 1);
    store->arena = arena;
    store->contents = contents;
    if (!staged_create(&store->staged, path, &result_file_kind, &store->arena, error)) {
        arena_free(&store->arena);
        return NULL;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, abandon, store);
    create_file(store);
    cleanup_pop(&cleanup);
    if (!report(store, error)) {
        file_store_abandon(store);
        return NULL;
    }
    return store;
}

static ShortText spell_bytes(double bytes) {
    return text_size((uint64_t)fmin(bytes, 0x1p63));
}

// An earlier result gives no room, as it stays until the new one is whole. Some file systems do not
// tell their size.
bool file_store_check_room(FileStore *store, double checkpoint_bytes, Error *error) {
    struct statvfs disk;
    struct stat staged;
    const double expected = store->contents->expected_bytes;
    const bool is_known = !store->failed && fstatvfs(store->staged.descriptor, &disk) == 0 &&
                          disk.f_blocks > 0 && fstat(store->staged.descriptor, &staged) == 0;
    const double room = is_known
                            ? (double)disk.f_bavail * (double)disk.f_frsize + (double)staged.st_size
                            : INFINITY;
    if (expected + checkpoint_bytes <= room) {
        return update(store) || report(store, error);
    }
    Text cause = {.arena = &store->arena};
    text_printf(&cause, "it needs %s", spell_bytes(expected).text);
    if (checkpoint_bytes > 0) {
        text_printf(&cause, " and its checkpoints %s", spell_bytes(checkpoint_bytes).text);
    }
    text_printf(&cause, ", but the disk has %s free", spell_bytes(room).text);
    staged_fail(&store->staged, text_string(&cause), error);
    return error_hint(error, "choose another disk with -o, or store less: fewer trajectories, "
                             "replicas, output times or snapshots, or a shorter 'record'");
}

// They are written last, as there may be too many for the disk.
static void write_numbers(FileStore *store, ResultNode scale) {
    const ResultDimension *dimension = dimension_of(store, scale);
    Arena scratch = {0};
    int64_t *numbers = ARENA_NEW(&scratch, int64_t, size_min(dimension->size, NUMBERS_AT_ONCE));
    for (size_t start = 0; start < dimension->size && !store->failed; start += NUMBERS_AT_ONCE) {
        const size_t count = size_min(dimension->size - start, NUMBERS_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            numbers[i] = (int64_t)((uint64_t)dimension->first + start + i);
        }
        write_values(store, scale, (Block){&start, &count}, RESULT_INT64, numbers);
    }
    arena_free(&scratch);
}

static void finish_object(FileStore *store, ResultNode number) {
    if (node_of(store, number)->kind == NODE_SCALE && dimension_of(store, number)->numbered) {
        write_numbers(store, number);
    }
    HdfLock lock;
    hdf_lock(&lock);
    put_new_attributes(store, number);
    const Object *object = &store->objects.items[number];
    if (object->uses.count > 0) {
        const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse));
        H5Tinsert(type, "dataset", offsetof(ScaleUse, dataset), H5T_STD_REF_OBJ);
        H5Tinsert(type, "dimension", offsetof(ScaleUse, dimension), H5T_NATIVE_INT);
        put_attribute(store, number, "REFERENCE_LIST", type, hdf_space(1, &object->uses.count),
                      object->uses.items);
        hdf_close(type);
    }
    hdf_unlock(&lock);
}

// Needs the lock.
static bool flush(FileStore *store) {
    close_object(store, &store->open_object);
    close_object(store, &store->open_group);
    return store->file > 0 && !store->failed &&
           check(store, H5Fflush(store->file, H5F_SCOPE_LOCAL)) >= 0;
}

static void close_file(FileStore *store) {
    result_reader_close(store->reader);
    store->reader = NULL;
    HdfLock lock;
    hdf_lock(&lock);
    if (flush(store)) {
        check(store, hdf_close_file(store->file));
    }
    hdf_close(store->text_type);
    hdf_unlock(&lock);
    if (store->failed) {
        staged_truncate(&store->staged);
    }
    store->file = store->text_type = H5I_INVALID_HID;
}

static bool finish_file(FileStore *store, Error *error) {
    for (size_t i = 0; update(store) && i < store->objects.count; i++) {
        finish_object(store, (ResultNode)i);
    }
    HdfLock lock;
    hdf_lock(&lock);
    if (flush(store)) {
        store->reader = hdf_reader(store->file, store->staged.shown);
    }
    hdf_unlock(&lock);
    const bool ok = report(store, error) && consistency_check(store->reader, error);
    close_file(store);
    return ok && report(store, error);
}

// The reader opens the staged file, as another run may replace the target as soon as it is in
// place.
static bool publish(FileStore *store, const Observer *observer, bool is_read, Error *error) {
    StagedFile *staged = &store->staged;
    const uint64_t fingerprint = store->contents->fingerprint;
    if (!trailer_write(staged->descriptor, fingerprint)) {
        return staged_fail(staged, strerror(errno), error);
    }
    return staged_finish(staged, error) &&
           (!is_read || (store->reader = hdf_open_reader(staged->path, staged->shown, error))) &&
           (observer ? staged_rename_keeping(staged, fingerprint, observer, &store->arena, error)
                     : staged_rename(staged, error));
}

bool file_store_commit(FileStore *store, const Observer *observer, ResultReader **reader,
                       Error *error) {
    Cleanup cleanup;
    cleanup_push(&cleanup, abandon, store);
    const bool ok = finish_file(store, error) && publish(store, observer, reader != NULL, error);
    cleanup_pop(&cleanup);
    if (ok && reader) {
        *reader = store->reader;
        store->reader = NULL;
    }
    file_store_abandon(store);
    return ok;
}

void file_store_abandon(FileStore *store) {
    if (store) {
        close_file(store);
        staged_discard(&store->staged);
        arena_free(&store->arena);
    }
}
