// What makes HDF5 safe to call: one lock, errors in words, and checks of what a damaged file
// claims.
#include "result/hdf.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/words.h"
#include "result/staged.h"

// Fixed-length strings are read in one piece, and a damaged file may claim any size.
enum { MAX_STRING_BYTES = 1 << 28, MAX_CAUSE_BYTES = 1024 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local const HdfLock *outermost; // of those that this thread holds

static void release(void *held) {
    const HdfLock *lock = held;
    if (lock == outermost) {
        if (lock->has_printer) {
            H5Eset_auto2(H5E_DEFAULT, lock->printer, lock->printer_data);
        }
        outermost = NULL;
        pthread_mutex_unlock(&mutex);
    }
}

static void lock_for_fork(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock_after_fork(void) {
    pthread_mutex_unlock(&mutex);
}

// Otherwise a child would wait for ever for a lock that another thread of its parent held.
static void watch_forks(void) {
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

void hdf_lock(HdfLock *lock) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!outermost) {
        pthread_once(&once, watch_forks);
        pthread_mutex_lock(&mutex);
        outermost = lock;
        // HDF5's exit handler would try to close a file that a full disk has stranded, and crash.
        H5dont_atexit();
        lock->has_printer = H5Eget_auto2(H5E_DEFAULT, &lock->printer, &lock->printer_data) >= 0;
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    }
    cleanup_push(&lock->cleanup, release, lock);
}

void hdf_unlock(HdfLock *lock) {
    cleanup_pop(&lock->cleanup);
    release(lock);
}

herr_t hdf_close(hid_t id) {
    return id > 0 ? H5Idec_ref(id) : 0;
}

herr_t hdf_close_file(hid_t file) {
    const unsigned kinds = H5F_OBJ_LOCAL | H5F_OBJ_DATASET | H5F_OBJ_GROUP | H5F_OBJ_ATTR;
    hid_t object = H5I_INVALID_HID;
    while (file > 0 && H5Fget_obj_ids(file, kinds, 1, &object) > 0) {
        if (hdf_close(object) < 0) {
            return -1;
        }
    }
    return hdf_close(file);
}

void hdf_cleanup_file(void *file) {
    hdf_close_file(*(hid_t *)file);
}

// The system's reason, wherever it is in the stack, says more than HDF5's innermost one.
static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *cause) {
    static const char mark[] = "errno = ";
    const char *number = entry->desc ? strstr(entry->desc, mark) : NULL;
    if (number || (depth == 0 && entry->desc)) {
        snprintf(cause, MAX_CAUSE_BYTES, "%s",
                 number ? strerror((int)strtol(number + strlen(mark), NULL, 10)) : entry->desc);
    }
    return 0;
}

const char *hdf_cause(Arena *arena) {
    char cause[MAX_CAUSE_BYTES] = "HDF5 gave no reason";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, cause);
    return text_format(arena, "%s", cause);
}

typedef struct {
    H5L_iterate_t function;
    void *context;
    hid_t group;
    const char *name;
    const H5L_info_t *link;
    herr_t outcome;
    bool is_abandoned;
} Visit;

static void make_visit(void *context) {
    Visit *visit = context;
    visit->outcome = visit->function(visit->group, visit->name, visit->link, visit->context);
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    Visit *visit = context;
    visit->group = group;
    visit->name = name;
    visit->link = link;
    visit->is_abandoned = !unwind_catch(make_visit, visit);
    return visit->is_abandoned ? -1 : visit->outcome;
}

static herr_t pass_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)group, (void)name, (void)link, (void)context;
    return 0;
}

herr_t hdf_iterate(hid_t group, H5_index_t order, H5L_iterate_t function, void *context) {
    // To sort links, HDF5 1.10 fills a table, and if it meets damage it frees what it has not
    // filled. So a first pass, in no order, looks for damage.
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, pass_link, NULL) < 0) {
        return -1;
    }
    Visit visit = {.function = function, .context = context};
    const herr_t outcome = H5Literate(group, order, H5_ITER_INC, NULL, visit_link, &visit);
    if (visit.is_abandoned) {
        unwind();
    }
    return outcome;
}

hid_t hdf_file_access(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    // Results never change in place, and many cluster file systems have no locks.
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

bool hdf_explain_cause(const char *path, const char *cause, Place place, Error *error) {
    if (!strstr(cause, "version")) {
        return error_at(error, place, "'%s' is damaged: %s", path, cause);
    }
    return error_at(error, place,
                    "'%s' needs a newer HDF5 than episim's %d.%d.%d, unless it is damaged: %s",
                    path, H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, cause) ||
           error_hint(error, "save it again in an older format: with h5py, leave 'libver' out");
}

static bool is_netcdf_3(const char *path) {
    char magic[5];
    return file_peek(path, magic, sizeof magic) == 4 && memcmp(magic, "CDF", 3) == 0 &&
           magic[3] >= 1 && magic[3] <= 5;
}

static void explain_unopened(const char *path, Place place, Error *error) {
    Arena arena = {0};
    const char *cause = hdf_cause(&arena);
    if (H5Fis_hdf5(path) > 0) {
        hdf_explain_cause(path, cause, place, error);
    } else if (is_netcdf_3(path)) {
        error_record(error, STATUS_INPUT, place, "'%s' is netCDF-3, and episim reads only netCDF-4",
                     path);
        error_record_hint(error, "convert it with `nccopy -k nc4 OLD.nc NEW.nc`, or with xarray's "
                                 "to_netcdf(format='NETCDF4')");
    } else {
        error_record(error, STATUS_INPUT, place, "'%s' is not an HDF5 file", path);
        const char *dot = strrchr(path, '.');
        if (!place.source && dot && word_is_among(dot, (const char *[]){".yaml", ".yml", NULL})) {
            error_record_hint(error, "give a result file; `episim run` makes one from a model");
        }
    }
    arena_free(&arena);
}

hid_t hdf_open(const char *path, Place place, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        error_record(error, STATUS_INPUT, place, "cannot read '%s': %s", path, strerror(errno));
        return H5I_INVALID_HID;
    }
    if (!S_ISREG(status.st_mode)) {
        error_record(error, STATUS_INPUT, place, "cannot read '%s': it is %s", path,
                     S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
        return H5I_INVALID_HID;
    }
    const hid_t settings = hdf_file_access();
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, settings);
    if (file < 0) {
        explain_unopened(path, place, error);
    }
    hdf_close(settings);
    return file;
}

hid_t hdf_text_type(void) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static void widen(size_t rank, const size_t *sizes, hsize_t *wide) {
    for (size_t i = 0; i < rank; i++) {
        wide[i] = sizes[i];
    }
}

hid_t hdf_space(size_t rank, const size_t *sizes) {
    hsize_t wide[RESULT_MAX_RANK] = {0};
    widen(rank, sizes, wide);
    return H5Screate_simple((int)rank, wide, NULL);
}

HdfBlock hdf_block(hid_t dataset, size_t rank, const size_t *start, const size_t *count) {
    if (!start || rank == 0) {
        return (HdfBlock){H5S_ALL, H5S_ALL};
    }
    hsize_t offsets[RESULT_MAX_RANK] = {0};
    hsize_t sizes[RESULT_MAX_RANK] = {0};
    widen(rank, start, offsets);
    widen(rank, count, sizes);
    HdfBlock block = {hdf_space(rank, count), H5Dget_space(dataset)};
    if (H5Sselect_hyperslab(block.file, H5S_SELECT_SET, offsets, NULL, sizes, NULL) < 0) {
        hdf_close(block.file);
        block.file = H5I_INVALID_HID;
    }
    return block;
}

void hdf_block_close(HdfBlock block) {
    hdf_close(block.memory);
    hdf_close(block.file);
}

// Strings that HDF5 has allocated.
typedef struct {
    char **items;
    size_t next, count;
} HeldStrings;

static void free_rest(void *context) {
    const HeldStrings *held = context;
    for (size_t i = held->next; i < held->count; i++) {
        H5free_memory(held->items[i]);
    }
}

static const char **read_variable_strings(hid_t holder, hid_t type, size_t count, Arena *arena) {
    HeldStrings held = {.items = ARENA_NEW(arena, char *, count), .count = count};
    if (!heap_read(holder, type, count, (void *)held.items)) {
        return NULL;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, free_rest, &held);
    for (; held.next < count; held.next++) {
        char *string = held.items[held.next];
        held.items[held.next] = text_format(arena, "%s", string ? string : "");
        H5free_memory(string);
    }
    cleanup_pop(&cleanup);
    return (const char **)held.items;
}

static const char **read_fixed_strings(hid_t holder, hid_t type, size_t count, Arena *arena) {
    const size_t width = H5Tget_size(type);
    if (width == 0 || count > MAX_STRING_BYTES / width) {
        return NULL;
    }
    char *bytes = arena_alloc(arena, count, width);
    if (!heap_read(holder, type, count, bytes)) {
        return NULL;
    }
    const bool spaced = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
    const char **strings = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++, bytes += width) {
        size_t length = strnlen(bytes, width);
        while (spaced && length > 0 && bytes[length - 1] == ' ') {
            length--;
        }
        strings[i] = text_copy(arena, bytes, length);
    }
    return strings;
}

const char **hdf_read_strings(hid_t holder, size_t count, Arena *arena) {
    const hid_t type = H5Iget_type(holder) == H5I_ATTR ? H5Aget_type(holder) : H5Dget_type(holder);
    const char **strings = NULL;
    if (H5Tget_class(type) == H5T_STRING) {
        strings = H5Tis_variable_str(type) > 0 ? read_variable_strings(holder, type, count, arena)
                                               : read_fixed_strings(holder, type, count, arena);
    }
    hdf_close(type);
    return strings;
}

static hid_t open_single(hid_t object, const char *name) {
    if (H5Aexists(object, name) <= 0) {
        return H5I_INVALID_HID;
    }
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const bool single = H5Sget_simple_extent_npoints(space) == 1;
    hdf_close(space);
    if (!single) {
        hdf_close(attribute);
    }
    return single ? attribute : H5I_INVALID_HID;
}

bool hdf_find_text(hid_t object, const char *name, Arena *arena, const char **text) {
    const hid_t attribute = open_single(object, name);
    const hid_t type = attribute < 0 ? H5I_INVALID_HID : H5Aget_type(attribute);
    const bool is_text = type >= 0 && H5Tget_class(type) == H5T_STRING;
    const char **strings = is_text ? hdf_read_strings(attribute, 1, arena) : NULL;
    *text = strings ? strings[0] : NULL;
    hdf_close(type);
    hdf_close(attribute);
    return strings || !is_text;
}

const char *hdf_read_text(hid_t object, const char *name, Arena *arena) {
    const char *text = NULL;
    hdf_find_text(object, name, arena, &text);
    return text;
}

bool hdf_read_number(hid_t object, const char *name, hid_t type, void *value) {
    const hid_t attribute = open_single(object, name);
    const bool read = attribute >= 0 && H5Aread(attribute, type, value) >= 0;
    hdf_close(attribute);
    return read;
}

bool hdf_is_numeric(hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t class = H5Tget_class(type);
    hdf_close(type);
    return class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
}

bool hdf_is_scale(hid_t dataset) {
    return H5Aexists(dataset, "CLASS") > 0;
}

// Text and lists of any length lie in HDF5's global heap, which has no checksum. HDF5 trusts the
// sizes and indices there, and crashes or hangs if they are damaged. The checksum of a result keeps
// damage from getting so far, but netCDF inputs, results of format 1 and edited results have none.
// So the heap is checked before HDF5 reads from it.
//
// The heap is in collections of objects. A collection's header is "GCOL", 4 more bytes and its
// size. An object's is its index in 2 bytes, 6 more and its size, and its data are padded to 8
// bytes. A file whose addresses and sizes do not take the usual 8 bytes is left unchecked.

#define NO_OBJECT UINT64_MAX
#define POINTER_TAG "episim heap pointer"
enum { POINTER_BYTES = 16, HEADER_BYTES = 16, LEAST_COLLECTION_BYTES = 4096 };

typedef struct {
    int descriptor;
    uint64_t base, bytes;   // where the file's addresses count from, and what follows that
    uint64_t collection;    // the address of the one that was last read, or 0
    VECTOR(uint64_t) sizes; // of its objects, by index
    Arena arena;
} Heap;

static uint64_t little_endian(const unsigned char *bytes, size_t length) {
    uint64_t value = 0;
    while (length-- > 0) {
        value = value << 8 | bytes[length];
    }
    return value;
}

// Index 0 is the free space, whose size includes its header.
static bool list_objects(Heap *heap, const unsigned char *collection, uint64_t bytes) {
    heap->sizes.count = 0;
    for (uint64_t at = HEADER_BYTES; at + HEADER_BYTES <= bytes;) {
        const uint64_t index = little_endian(collection + at, 2);
        const uint64_t size = little_endian(collection + at + 8, 8);
        const uint64_t span = index ? HEADER_BYTES + (size + 7) / 8 * 8 : size;
        if (size > bytes || span < HEADER_BYTES || span > bytes - at) {
            return false;
        }
        while (heap->sizes.count <= index) {
            VECTOR_PUSH(&heap->arena, heap->sizes, NO_OBJECT);
        }
        heap->sizes.items[index] = index ? size : NO_OBJECT;
        at += span;
    }
    return true;
}

static bool heap_read_at(const Heap *heap, uint64_t address, size_t bytes, void *data) {
    return pread(heap->descriptor, data, bytes, (off_t)(heap->base + address)) == (ssize_t)bytes;
}

static bool read_collection(Heap *heap, uint64_t address) {
    unsigned char header[HEADER_BYTES];
    if (address > heap->bytes || !heap_read_at(heap, address, sizeof header, header) ||
        memcmp(header, "GCOL", 4) != 0) {
        return false;
    }
    const uint64_t bytes = little_endian(header + 8, 8);
    if (bytes < LEAST_COLLECTION_BYTES || bytes > heap->bytes - address) {
        return false;
    }
    Arena scratch = {0};
    unsigned char *collection = arena_alloc(&scratch, bytes, 1);
    heap->collection = address;
    const bool sound =
        heap_read_at(heap, address, bytes, collection) && list_objects(heap, collection, bytes);
    arena_free(&scratch);
    return sound;
}

// A pointer is the number of items, the address of a collection, and an index in that.
static bool check_pointer(Heap *heap, const unsigned char *pointer, size_t item_bytes) {
    const uint64_t items = little_endian(pointer, 4);
    const uint64_t address = little_endian(pointer + 4, 8);
    const uint64_t index = little_endian(pointer + 12, 4);
    if (address == 0) {
        return items == 0;
    }
    return (address == heap->collection || read_collection(heap, address)) &&
           index < heap->sizes.count && heap->sizes.items[index] == items * item_bytes;
}

static bool locate_heap(hid_t holder, Heap *heap) {
    const hid_t file = H5Iget_file_id(holder);
    const hid_t creation = H5Fget_create_plist(file);
    size_t address_bytes = 0;
    size_t size_bytes = 0;
    hsize_t base = 0;
    void *handle = NULL;
    struct stat status;
    const bool found =
        H5Pget_sizes(creation, &address_bytes, &size_bytes) >= 0 && address_bytes == 8 &&
        size_bytes == 8 && H5Pget_userblock(creation, &base) >= 0 &&
        H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 && fstat(*(int *)handle, &status) == 0;
    if (found) {
        heap->descriptor = *(int *)handle;
        heap->base = base;
        heap->bytes = (uint64_t)status.st_size - base;
    }
    H5Pclose(creation);
    H5Fclose(file);
    return found;
}

// A "conversion" that leaves the pointers as they are in the file, without following them.
static herr_t keep_pointers(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                            size_t background_stride, void *values, void *background,
                            hid_t transfer) {
    (void)from, (void)count, (void)stride, (void)background_stride;
    (void)values, (void)background, (void)transfer;
    if (state->command != H5T_CONV_INIT) {
        return 0;
    }
    char *tag = H5Tget_tag(to);
    const bool ours = tag && text_equal(tag, POINTER_TAG);
    H5free_memory(tag);
    return ours ? 0 : -1;
}

static bool read_all(hid_t holder, hid_t type, void *values) {
    return (H5Iget_type(holder) == H5I_ATTR
                ? H5Aread(holder, type, values)
                : H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0;
}

static bool read_pointers(hid_t holder, unsigned char *pointers) {
    const hid_t pointer = H5Tcreate(H5T_OPAQUE, POINTER_BYTES);
    const hid_t list = H5Tvlen_create(H5T_NATIVE_UCHAR);
    H5T_cdata_t *state = NULL;
    H5Tset_tag(pointer, POINTER_TAG);
    if (H5Tfind(list, pointer, &state) != keep_pointers) {
        H5Tregister(H5T_PERS_SOFT, POINTER_TAG, list, pointer, keep_pointers);
    }
    const bool read = read_all(holder, pointer, pointers);
    H5Tclose(list);
    H5Tclose(pointer);
    return read;
}

// What cannot be checked is left to HDF5, which then fails by itself if the fault is the file's.
static bool is_sound(hid_t holder, size_t count, size_t item_bytes) {
    Heap heap = {0};
    unsigned char *pointers = arena_alloc(&heap.arena, count, POINTER_BYTES);
    bool sound = true;
    if (locate_heap(holder, &heap) && read_pointers(holder, pointers)) {
        for (size_t i = 0; sound && i < count; i++) {
            sound = check_pointer(&heap, pointers + i * POINTER_BYTES, item_bytes);
        }
    }
    arena_free(&heap.arena);
    return sound;
}

// 0 for a type whose values are not in the heap.
static size_t item_size(hid_t type) {
    if (H5Tget_class(type) != H5T_VLEN) {
        return H5Tis_variable_str(type) > 0;
    }
    const hid_t item = H5Tget_super(type);
    const size_t bytes = H5Tget_size(item);
    H5Tclose(item);
    return bytes;
}

bool heap_read(hid_t holder, hid_t type, size_t count, void *values) {
    const size_t item_bytes = item_size(type);
    return (item_bytes == 0 || is_sound(holder, count, item_bytes)) &&
           read_all(holder, type, values);
}
