// Reads a result's file, which may be damaged or edited. A group is listed when it is first asked
// for. HDF5's lock also guards the reader's own lists and arena.
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"
#include "result/back_end.h"
#include "result/hdf.h"
#include "result/reader.h"
#include "result/staged.h"
#include "result/trailer.h"

// Far more than any disk holds. Positions below it are exact as doubles, and safe to add.
#define MAX_VALUES ((size_t)1 << 53)
// HDF5 lets a group hold itself, and these end a walk through such a file.
enum { MAX_GROUPS = 100000, MAX_PATH_BYTES = 4096 };
enum { FIRST_VERSION_WITH_TRAILER = 2, COPY_BYTES = 1 << 15 };

typedef struct {
    ResultReader reader;
    Arena arena;
    hid_t file;
    Scales scales;
    Map listed;
    VECTOR(Listing) listings;
    const char *open_path; // of the variable last read, whose chunks are still cached
    hid_t open_dataset;
} FileReader;

static AttributeValue read_attribute(ResultReader *reader, const char *path, const char *name) {
    FileReader *self = (FileReader *)reader;
    HdfLock lock;
    hdf_lock(&lock);
    const hid_t object = H5Oopen(self->file, path[0] ? path : "/", H5P_DEFAULT);
    AttributeValue value = {.number = NAN};
    Arena scratch = {0};
    const char *text = hdf_read_text(object, name, &scratch);
    if (text) {
        value = (AttributeValue){true, text_copy(&self->arena, text, strlen(text)), NAN, 0};
    } else if (hdf_read_number(object, name, H5T_NATIVE_DOUBLE, &value.number)) {
        hdf_read_number(object, name, H5T_NATIVE_UINT64, &value.count);
        value = attribute_from_number(value.number, value.count, &scratch);
        value.text = value.text ? text_copy(&self->arena, value.text, strlen(value.text)) : NULL;
    }
    arena_free(&scratch);
    hdf_close(object);
    hdf_unlock(&lock);
    return value;
}

typedef struct {
    FileReader *reader;
    const char *group;
    const char *reached; // the path to blame if the walk fails
    Listing listing;
} Walk;

static bool list_variable(Walk *walk, hid_t dataset, const char *name) {
    Arena *arena = &walk->reader->arena;
    Shape shape;
    if (!scales_read_shape(&walk->reader->scales, dataset, &shape) || shape.count > MAX_VALUES) {
        return false;
    }
    const ResultVariable variable = {.name = text_format(arena, "%s", name),
                                     .path = walk->reached,
                                     .rank = shape.rank,
                                     .dimensions = shape.dimensions,
                                     .count = shape.count,
                                     .units = shape.units};
    listing_add(&walk->listing, variable, arena);
    return true;
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    if (link->type != H5L_TYPE_HARD) {
        return 0;
    }
    Walk *walk = context;
    Arena *arena = &walk->reader->arena;
    walk->reached = text_format(arena, "%s%s%s", walk->group, walk->group[0] ? "/" : "", name);
    const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    const H5I_type_t type = H5Iget_type(object);
    bool sound = object >= 0;
    if (type == H5I_GROUP) {
        VECTOR_PUSH(arena, walk->listing.groups, walk->reached);
    } else if (type == H5I_DATASET && hdf_is_numeric(object) && !hdf_is_scale(object) &&
               !text_equal(walk->reached, RESULT_TIME_BOUNDS)) {
        sound = list_variable(walk, object, name);
    }
    hdf_close(object);
    return sound ? 0 : -1;
}

// A result that another program has rewritten may have lost its creation order.
static H5_index_t best_order(hid_t group) {
    const hid_t creation = H5Gget_create_plist(group);
    unsigned flags = 0;
    H5Pget_link_creation_order(creation, &flags);
    hdf_close(creation);
    return flags & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

// H5Lexists fails, and does not say no, if a group on the way is absent.
static htri_t path_exists(FileReader *reader, const char *path) {
    htri_t exists = 1;
    for (const char *slash = strchr(path + 1, '/'); exists > 0 && slash;
         slash = strchr(slash + 1, '/')) {
        const char *parent = text_copy(&reader->arena, path, (size_t)(slash - path));
        exists = H5Lexists(reader->file, parent, H5P_DEFAULT);
    }
    return exists > 0 ? H5Lexists(reader->file, path, H5P_DEFAULT) : exists;
}

static bool walk_group(Walk *walk) {
    const char *path = walk->group[0] ? walk->group : "/";
    const htri_t exists = path_exists(walk->reader, path);
    if (exists <= 0) {
        return exists == 0;
    }
    const hid_t group = H5Gopen2(walk->reader->file, path, H5P_DEFAULT);
    const bool sound = hdf_iterate(group, best_order(group), list_link, walk) >= 0;
    hdf_close(group);
    return sound;
}

static bool list_group(ResultReader *reader, const char *path, Listing *listing, Error *error) {
    FileReader *self = (FileReader *)reader;
    HdfLock lock;
    hdf_lock(&lock);
    int index = map_get_name(&self->listed, path);
    Walk walk = {.reader = self, .group = path, .reached = path};
    if (index == MAP_ABSENT && self->listings.count < MAX_GROUPS &&
        strlen(path) <= MAX_PATH_BYTES && walk_group(&walk)) {
        index = (int)self->listings.count;
        VECTOR_PUSH(&self->arena, self->listings, walk.listing);
        map_put_name(&self->listed, path, index);
    }
    if (index != MAP_ABSENT) {
        *listing = self->listings.items[index];
    }
    hdf_unlock(&lock);
    return index != MAP_ABSENT || result_reader_damaged(reader, walk.reached, error);
}

static bool read_block(ResultReader *reader, const ResultVariable *variable, const size_t *start,
                       const size_t *count, double *values) {
    FileReader *self = (FileReader *)reader;
    HdfLock lock;
    hdf_lock(&lock);
    if (self->open_path != variable->path) {
        hdf_close(self->open_dataset);
        self->open_dataset = H5Dopen2(self->file, variable->path, H5P_DEFAULT);
        self->open_path = variable->path;
    }
    const HdfBlock block = hdf_block(self->open_dataset, variable->rank, start, count);
    const bool read = H5Dread(self->open_dataset, H5T_NATIVE_DOUBLE, block.memory, block.file,
                              H5P_DEFAULT, values) >= 0;
    hdf_block_close(block);
    hdf_unlock(&lock);
    return read;
}

typedef struct {
    Arena *arena;
    ResultInputs inputs;
} InputWalk;

static herr_t read_input(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    InputWalk *walk = context;
    const hid_t dataset =
        link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const hid_t space = H5Dget_space(dataset);
    const char *path = hdf_read_text(dataset, "path", walk->arena);
    const char **text =
        H5Sget_simple_extent_npoints(space) == 1 ? hdf_read_strings(dataset, 1, walk->arena) : NULL;
    hdf_close(space);
    hdf_close(dataset);
    if (text) {
        VECTOR_PUSH(walk->arena, walk->inputs, (Source){path ? path : "", *text, strlen(*text)});
    }
    return 0;
}

static ResultInputs read_inputs(ResultReader *reader, Arena *arena) {
    InputWalk walk = {.arena = arena};
    HdfLock lock;
    hdf_lock(&lock);
    const hid_t group = H5Gopen2(((FileReader *)reader)->file, "inputs", H5P_DEFAULT);
    hdf_iterate(group, best_order(group), read_input, &walk);
    hdf_close(group);
    hdf_unlock(&lock);
    return walk.inputs;
}

static void cleanup_staged(void *staged) {
    staged_discard(staged);
}

// It copies the file that is open, whatever has since become of its name.
static bool save(ResultReader *reader, const char *path, Error *error) {
    void *handle = NULL;
    HdfLock lock;
    hdf_lock(&lock);
    H5Fget_vfd_handle(((FileReader *)reader)->file, H5P_DEFAULT, &handle);
    const int descriptor = handle ? *(int *)handle : -1;
    hdf_unlock(&lock);
    Arena arena = {0};
    StagedFile staged;
    bool ok = staged_create(&staged, path, &result_file_kind, &arena, error);
    if (ok) {
        Cleanup cleanup;
        cleanup_push(&cleanup, cleanup_staged, &staged);
        char bytes[COPY_BYTES];
        for (ssize_t at = 0, got = 1; ok && got > 0; at += got) {
            got = pread(descriptor, bytes, sizeof bytes, at);
            ok = got >= 0 ? staged_append(&staged, bytes, (size_t)got, error)
                          : error_set(error, STATUS_INPUT, "cannot read '%s': %s", reader->path,
                                      strerror(errno));
        }
        ok = ok && staged_publish(&staged, error);
        cleanup_run(&cleanup);
    }
    arena_free(&arena);
    return ok;
}

static void close_reader(ResultReader *reader) {
    FileReader *self = (FileReader *)reader;
    HdfLock lock;
    hdf_lock(&lock);
    hdf_close(self->open_dataset);
    hdf_close_file(self->file);
    hdf_unlock(&lock);
    arena_free(&self->arena);
}

static FileReader *new_reader(const char *shown) {
    static const BackEnd file = {read_attribute, list_group, read_block,
                                 read_inputs,    save,       close_reader};
    Arena arena = {0};
    FileReader *self = ARENA_NEW(&arena, FileReader, 1);
    self->arena = arena;
    self->reader = (ResultReader){&file, .path = text_format(&self->arena, "%s", shown)};
    self->scales = scales_begin(&self->arena, true);
    self->listed.arena = &self->arena;
    return self;
}

ResultReader *hdf_reader(hid_t file, const char *shown) {
    FileReader *self = new_reader(shown);
    self->file = H5Freopen(file);
    return &self->reader;
}

ResultReader *hdf_open_reader(const char *path, const char *shown, Error *error) {
    FileReader *self = new_reader(shown);
    HdfLock lock;
    hdf_lock(&lock);
    self->file = hdf_open(path, (Place){0}, error);
    hdf_unlock(&lock);
    if (self->file < 0) {
        close_reader(&self->reader);
        return NULL;
    }
    return &self->reader;
}

static void cleanup_reader(void *reader) {
    result_reader_close(reader);
}

// A damaged one would otherwise pass for absent.
static bool root_texts_are_sound(FileReader *reader) {
    static const char *const names[] = {"format", "kind",        "episim_version", "created",
                                        "model",  "description", "method",         "precision",
                                        "device", "command"};
    const hid_t root = H5Gopen2(reader->file, "/", H5P_DEFAULT);
    const char *text = NULL;
    bool sound = root >= 0;
    for (size_t i = 0; sound && i < COUNT_OF(names); i++) {
        sound =
            H5Aexists(root, names[i]) >= 0 && hdf_find_text(root, names[i], &reader->arena, &text);
    }
    hdf_close(root);
    return sound;
}

static bool check_format(ResultReader *reader, Error *error) {
    if (!root_texts_are_sound((FileReader *)reader)) {
        return result_reader_damaged(reader, "/", error);
    }
    if (!text_equal(result_reader_text(reader, "format"), RESULT_FORMAT)) {
        return error_set(error, STATUS_INPUT, "'%s' is an HDF5 file, but not an episim result",
                         reader->path);
    }
    const uint64_t version = result_reader_count(reader, "format_version");
    if (version > RESULT_FORMAT_VERSION) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "'%s' has format version %s, but episim " EPISIM_VERSION
                     " reads only up to %d",
                     reader->path, text_count(version).text, RESULT_FORMAT_VERSION);
        return error_hint(error, "use episim %s or later",
                          result_reader_text(reader, "episim_version"));
    }
    return version > 0 || result_reader_damaged(reader, "format_version", error);
}

// The checksum comes first, so that HDF5 never sees damage.
ResultReader *result_reader_open(const char *path, Error *error) {
    if (trailer_verify(path) == TRAILER_BROKEN) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "'%s' is damaged: it does not match its checksum", path);
        error_record_hint(error, "restore a copy or repeat the run; h5py and R may still read it, "
                                 "but any value could be wrong");
        return NULL;
    }
    ResultReader *reader = hdf_open_reader(path, path, error);
    HdfLock lock;
    hdf_lock(&lock);
    Cleanup cleanup;
    cleanup_push(&cleanup, cleanup_reader, reader);
    const bool ok = reader && check_format(reader, error);
    cleanup_pop(&cleanup);
    hdf_unlock(&lock);
    if (!ok) {
        result_reader_close(reader);
    }
    return ok ? reader : NULL;
}

// Whether the file says that it is a result, and its version. Nothing is checked.
static bool read_format(const char *path, uint64_t *version) {
    ResultReader *reader = hdf_open_reader(path, path, &(Error){0});
    Cleanup cleanup;
    cleanup_push(&cleanup, cleanup_reader, reader);
    const bool ours = reader && text_equal(result_reader_text(reader, "format"), RESULT_FORMAT);
    *version = ours ? result_reader_count(reader, "format_version") : 0;
    cleanup_run(&cleanup);
    return ours;
}

static bool is_result(const char *path) {
    return read_format(path, &(uint64_t){0});
}

const FileKind result_file_kind = {.name = "result", .recognise = is_result};

bool result_was_edited(const char *path) {
    uint64_t version = 0;
    return !trailer_is_present(path) && read_format(path, &version) &&
           version >= FIRST_VERSION_WITH_TRAILER;
}
