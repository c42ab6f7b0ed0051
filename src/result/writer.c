// The life of a writer, from the draft to the result.
#include <time.h>

#include "base/rescue.h"
#include "base/version.h"
#include "result/writer_state.h"

hid_t writer_check(ResultWriter *writer, hid_t outcome) {
    if (outcome < 0 && !writer->failed) {
        writer->failed = true;
        draft_fail(&writer->draft, hdf_cause(&writer->arena), &writer->failure);
    }
    return outcome;
}

bool writer_report(const ResultWriter *writer, Error *error) {
    if (writer->failed) {
        *error = writer->failure;
    }
    return !writer->failed;
}

static void create_file(ResultWriter *writer) {
    hdf_start();
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    // The format of 1.8 is the oldest with large attributes, and has checksums on its structure.
    const hid_t access = hdf_file_access();
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    // Without this buffer, only a chunked dataset needs a flush, which is slow, before it closes.
    H5Pset_sieve_buf_size(access, 0);
    writer->file =
        writer_check(writer, H5Fcreate(writer->draft.path, H5F_ACC_TRUNC, creation, access));
    void *descriptor = NULL;
    if (H5Fget_vfd_handle(writer->file, access, &descriptor) >= 0) {
        draft_hide(&writer->draft, *(int *)descriptor);
    }
    hdf_close(access);
    hdf_close(creation);
    writer->text_type = hdf_text_type();
    writer_add_root(writer);
}

static ShortText present_moment(void) {
    const time_t now = time(NULL);
    struct tm parts;
    ShortText moment = {{0}};
    strftime(moment.text, sizeof moment.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return moment;
}

static void write_identity(ResultWriter *writer, const char *kind) {
    const int version = HDF_FORMAT_VERSION;
    result_writer_set_text(writer, RESULT_ROOT, "format", HDF_FORMAT);
    writer_set_attribute(writer, RESULT_ROOT, "format_version", H5T_NATIVE_INT, hdf_space(0, NULL),
                         &version);
    result_writer_set_text(writer, RESULT_ROOT, "kind", kind);
    result_writer_set_text(writer, RESULT_ROOT, "episim_version", EPISIM_VERSION);
    result_writer_set_text(writer, RESULT_ROOT, "created", present_moment().text);
}

static ResultWriter *new_writer(void) {
    Arena arena = {0};
    ResultWriter *writer = ARENA_NEW(&arena, ResultWriter, 1);
    writer->arena = arena;
    const Map empty = {.arena = &writer->arena};
    writer->dimension_names = writer->links = writer->groups = writer->scales = empty;
    return writer;
}

static void free_writer(ResultWriter *writer) {
    Arena arena = writer->arena;
    arena_free(&arena);
}

static void abandon(void *writer) {
    result_writer_abandon(writer);
}

ResultWriter *result_writer_open(const char *path, const char *kind, Error *error) {
    ResultWriter *writer = new_writer();
    if (!draft_create(&writer->draft, path, &draft_result, &writer->arena, error)) {
        free_writer(writer);
        return NULL;
    }
    Cleanup cleanup;
    rescue_push(&cleanup, abandon, writer);
    create_file(writer);
    write_identity(writer, kind);
    // A disk that is full already is found before the work, and not after it.
    writer_check(writer, H5Fflush(writer->file, H5F_SCOPE_LOCAL));
    rescue_pop(&cleanup);
    if (!writer_report(writer, error)) {
        result_writer_abandon(writer);
        return NULL;
    }
    return writer;
}

// A close that fails leaves a dangling identifier, on which HDF5 1.10 and 1.14 later crash. So
// everything is flushed before it is closed, and after a failure it stays open for good.
static void close_file(ResultWriter *writer) {
    writer_close_nodes(writer);
    if (writer->file > 0 && !writer->failed &&
        writer_check(writer, H5Fflush(writer->file, H5F_SCOPE_LOCAL)) >= 0) {
        writer_check(writer, hdf_close_file(writer->file));
    }
    if (writer->failed) {
        draft_strand(&writer->draft);
    }
    hdf_close(writer->text_type);
    writer->file = writer->text_type = H5I_INVALID_HID;
}

bool result_writer_commit(ResultWriter *writer, Error *error) {
    hdf_start();
    Cleanup cleanup;
    rescue_push(&cleanup, abandon, writer);
    writer_finish_scales(writer);
    close_file(writer);
    const bool published = writer_report(writer, error) && draft_publish(&writer->draft, error);
    rescue_pop(&cleanup);
    result_writer_abandon(writer);
    return published;
}

void result_writer_abandon(ResultWriter *writer) {
    if (writer) {
        hdf_start();
        close_file(writer);
        draft_discard(&writer->draft);
        free_writer(writer);
    }
}
