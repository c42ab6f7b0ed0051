#include "input/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/rescue.h"

static bool starts_with(const Text *bytes, const char *prefix) {
    return bytes->length >= strlen(prefix) && memcmp(bytes->bytes, prefix, strlen(prefix)) == 0;
}

static bool refuse_size(const char *path, size_t limit, Place named_at, Error *error) {
    return error_at(error, named_at, "'%s' is larger than the limit of %s for such a file", path,
                    text_size(limit).text);
}

static bool refuse_unreadable(const char *path, Place named_at, Error *error) {
    const int cause = errno;
    error_record(error, STATUS_INPUT, named_at, "cannot read '%s': %s", path, strerror(cause));
    if (cause == ENOENT && named_at.source && path[0] != '/') {
        return error_hint(error, "a path is relative to the file that names it");
    }
    return false;
}

// Counts as it goes, because a pipe has no size to check beforehand.
static bool read_stream(FILE *file, const char *path, size_t limit, Place named_at, Text *bytes,
                        Error *error) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit) {
        return refuse_size(path, limit, named_at, error);
    }
    char chunk[1 << 16];
    while (!feof(file) && !ferror(file)) {
        text_add_bytes(bytes, chunk, fread(chunk, 1, sizeof chunk, file));
        if (bytes->length > limit) {
            return refuse_size(path, limit, named_at, error);
        }
    }
    return !ferror(file) || refuse_unreadable(path, named_at, error);
}

static bool read_bytes(const char *path, size_t limit, Place named_at, Text *bytes, Error *error) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        return refuse_unreadable(path, named_at, error);
    }
    Cleanup cleanup;
    rescue_push(&cleanup, rescue_close_stream, file);
    const bool read = read_stream(file, path, limit, named_at, bytes, error);
    rescue_pop(&cleanup);
    fclose(file);
    return read;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

static bool decode(const Text *bytes, const char *encoding, Text *text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return false;
    }
    Cleanup cleanup;
    rescue_push(&cleanup, close_converter, converter);
    char *in = bytes->bytes;
    size_t in_left = bytes->length;
    bool valid = true;
    text->length = 0;
    while (valid && in_left > 0) {
        char chunk[1 << 16];
        char *out = chunk;
        size_t out_left = sizeof chunk;
        valid = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == E2BIG;
        text_add_bytes(text, chunk, sizeof chunk - out_left);
    }
    rescue_pop(&cleanup);
    iconv_close(converter);
    return valid;
}

static bool decode_text(const Text *bytes, Text *text) {
    const bool utf16 = starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");
    const bool decoded = utf16 ? decode(bytes, "UTF-16", text)
                               : decode(bytes, "UTF-8", text) || decode(bytes, "CP1252", text);
    return decoded && strlen(text_string(text)) == text->length;
}

static bool refuse_binary(const Text *bytes, const char *path, Place named_at, Error *error) {
    if (starts_with(bytes, "PK\3\4") || starts_with(bytes, "\xD0\xCF\x11\xE0")) {
        return error_at(error, named_at, "'%s' is a spreadsheet or an archive, not text", path) ||
               error_hint(error, "save the sheet as CSV");
    }
    if (starts_with(bytes, "\x89HDF")) {
        return error_at(error, named_at, "'%s' is an HDF5 file, not text", path) ||
               error_hint(error, named_at.source
                                     ? "a model reads one with {file: ..., dataset: ...}"
                                     : "a result goes to `episim show`, `plot` or `export`");
    }
    return error_at(error, named_at, "'%s' is not a text file", path) ||
           error_hint(error, "unpack it if it is compressed, or save it as UTF-8 text");
}

static const Source *new_source(Arena *arena, const char *name, const char *text) {
    const Source source = {text_copy(arena, name, strlen(name)), text, strlen(text)};
    return arena_copy(arena, &source, 1, sizeof source);
}

const Source *file_read(Files *files, const char *path, Place named_at, Error *error) {
    return file_read_up_to(files, path, FILE_MAX_BYTES, named_at, error);
}

const Source *file_read_up_to(Files *files, const char *path, size_t limit, Place named_at,
                              Error *error) {
    for (size_t i = 0; i < files->sources.count; i++) {
        if (text_equal(files->sources.items[i]->name, path)) {
            return files->sources.items[i];
        }
    }
    Arena scratch = {0};
    Text bytes = {.arena = &scratch};
    Text text = {.arena = files->arena};
    const bool read = read_bytes(path, limit, named_at, &bytes, error) &&
                      (decode_text(&bytes, &text) || refuse_binary(&bytes, path, named_at, error));
    arena_free(&scratch);
    if (!read) {
        return NULL;
    }
    const size_t mark = starts_with(&text, "\xEF\xBB\xBF") ? 3 : 0;
    const Source *source = new_source(files->arena, path, text_string(&text) + mark);
    VECTOR_PUSH(files->arena, files->sources, source);
    return source;
}

const char *file_resolve(Arena *arena, const char *path, Place named_at) {
    const char *origin = named_at.source && path[0] != '/' ? named_at.source->name : "";
    const char *slash = strrchr(origin, '/');
    return text_format(arena, "%.*s%s", slash ? (int)(slash + 1 - origin) : 0, origin, path);
}

const char *file_make_scratch_folder(Arena *arena, Error *error) {
    const char *parent = getenv("TMPDIR");
    char *folder = text_format(arena, "%s/episim-XXXXXX", parent && parent[0] ? parent : "/tmp");
    if (!mkdtemp(folder)) {
        error_record(error, STATUS_FAILURE, (Place){0}, "cannot make the folder %s: %s", folder,
                     strerror(errno));
        return NULL;
    }
    return folder;
}

const Source *source_from_string(Arena *arena, const char *name, const char *text) {
    return new_source(arena, name, text_copy(arena, text, strlen(text)));
}

const char *file_stem(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return text_copy(arena, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}
