// The heap is in collections of objects. A collection's header is "GCOL", 4 more bytes and its
// size. An object's is its index in 2 bytes, 6 more and its size, and its data are padded to 8
// bytes. A file whose addresses and sizes do not take the usual 8 bytes is left unchecked.
#include "result/heap.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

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

static bool read_at(const Heap *heap, uint64_t address, size_t bytes, void *data) {
    return pread(heap->descriptor, data, bytes, (off_t)(heap->base + address)) == (ssize_t)bytes;
}

static bool read_collection(Heap *heap, uint64_t address) {
    unsigned char header[HEADER_BYTES];
    if (address > heap->bytes || !read_at(heap, address, sizeof header, header) ||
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
        read_at(heap, address, bytes, collection) && list_objects(heap, collection, bytes);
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
