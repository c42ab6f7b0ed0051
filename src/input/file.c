#include "input/file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/unwind.h"
#include "base/utf8.h"

static bool starts_with(const Text *bytes, const char *prefix) {
    return bytes->length >= strlen(prefix) && memcmp(bytes->bytes, prefix, strlen(prefix)) == 0;
}

static bool check_size(const FileRequest *request, size_t size, Error *error) {
    return size <= request->limit ||
           error_at(error, request->named_at, "'%s' is larger than the limit of %s for such a file",
                    request->path, text_size(request->limit).text);
}

static bool refuse_unreadable(const char *path, Place named_at, Error *error) {
    const int cause = errno;
    error_record(error, STATUS_INPUT, named_at, "cannot read '%s': %s", path, strerror(cause));
    if (cause == ENOENT && named_at.source && path[0] != '/') {
        return error_hint(error, "a path is relative to the file that names it");
    }
    return false;
}

static void close_file(void *file) {
    gzclose(file);
}

// zlib passes on as they are the bytes of a file that is not packed.
static bool read_bytes(const FileRequest *request, Text *bytes, Error *error) {
    struct stat status;
    if (stat(request->path, &status) == 0 && !check_size(request, (size_t)status.st_size, error)) {
        return false;
    }
    gzFile file = gzopen(request->path, "rb");
    if (!file) {
        return refuse_unreadable(request->path, request->named_at, error);
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, close_file, file);
    char chunk[1 << 16];
    int length = 0;
    while (bytes->length <= request->limit && (length = gzread(file, chunk, sizeof chunk)) > 0) {
        text_add_bytes(bytes, chunk, (size_t)length);
    }
    int fault = Z_OK;
    gzerror(file, &fault);
    const bool read =
        fault == Z_OK ? check_size(request, bytes->length, error)
        : fault == Z_ERRNO
            ? refuse_unreadable(request->path, request->named_at, error)
            : error_at(error, request->named_at, "'%s' is a gzip file that is damaged or cut short",
                       request->path);
    cleanup_run(&cleanup);
    return read;
}

static bool refuse_binary(const FileRequest *request, const Text *bytes, Error *error) {
    const char *path = request->path;
    if (starts_with(bytes, "\x89HDF")) {
        return error_at(error, request->named_at, "'%s' is an HDF5 file, not text", path) ||
               error_hint(error,
                          request->named_at.source
                              ? "to use its data in a model, write {file: ..., dataset: ...}"
                              : "to look at a result, use `episim show`, `plot` or `export`");
    }
    if (starts_with(bytes, "PK\3\4") || starts_with(bytes, "\xD0\xCF\x11\xE0")) {
        return error_at(error, request->named_at, "'%s' is a spreadsheet or an archive, not text",
                        path) ||
               error_hint(error, request->is_table
                                     ? "save the sheet as .xlsx or CSV"
                                     : "to use its data in a model, write {file: ...}");
    }
    return error_at(error, request->named_at, "'%s' is not a text file", path) ||
           error_hint(error, "unpack it if it is compressed, or save it as UTF-8 text");
}

// `text` is what came before the byte.
static bool refuse_byte(const FileRequest *request, const char *encoding, const Text *text,
                        unsigned char byte, Error *error) {
    const Source before = {request->path, text_string(text), text->length};
    error_record(error, STATUS_INPUT, (Place){&before, before.length},
                 "the byte 0x%02X that comes here is not valid in %s", byte, encoding);
    return error_hint(error, "save the file as UTF-8%s",
                      request->has_keys ? ", or name its encoding beside 'file', as in "
                                          "'encoding: windows-1252' (Western Europe), "
                                          "windows-1250 (Central Europe) or windows-1251 (Cyrillic)"
                                        : "");
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

static const char *encoding_of(const FileRequest *request, const Text *bytes) {
    if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
        return bytes->length >= 4 && !bytes->bytes[2] && !bytes->bytes[3] ? "UTF-32" : "UTF-16";
    }
    return request->encoding && !starts_with(bytes, "\xEF\xBB\xBF") ? request->encoding : "UTF-8";
}

static bool decode(const FileRequest *request, const Text *bytes, Text *text, Error *error) {
    const char *encoding = encoding_of(request, bytes);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return error_at(error, request->named_at, "the encoding '%s' is not known", encoding) ||
               error_hint(error, "`iconv --list` prints the known encodings, such as windows-1250");
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, close_converter, converter);
    char *in = bytes->bytes;
    size_t in_left = bytes->length;
    for (bool valid = true; valid && in_left > 0;) {
        char chunk[1 << 16];
        char *out = chunk;
        size_t out_left = sizeof chunk;
        valid = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1 || errno == E2BIG;
        text_add_bytes(text, chunk, sizeof chunk - out_left);
    }
    cleanup_run(&cleanup);
    if (strlen(text_string(text)) < text->length || (in_left > 0 && memchr(in, 0, in_left))) {
        return refuse_binary(request, bytes, error);
    }
    return in_left == 0 ? check_size(request, text->length, error)
                        : refuse_byte(request, encoding, text, (unsigned char)*in, error);
}

static bool read_text(const FileRequest *request, Text *bytes, Text *text, Error *error) {
    if (!read_bytes(request, bytes, error)) {
        return false;
    }
    if (request->is_table && starts_with(bytes, "PK\3\4")) {
        return workbook_to_csv(request, text, error) && check_size(request, text->length, error);
    }
    return decode(request, bytes, text, error) &&
           (!request->sheet ||
            error_at(error, request->named_at, "'%s' is text, so it has no sheets",
                     request->path) ||
            error_hint(error, "remove 'sheet'"));
}

static const Source *new_source(Arena *arena, const char *name, const char *text) {
    const Source source = {text_copy(arena, name, strlen(name)), text, strlen(text)};
    return arena_copy(arena, &source, 1, sizeof source);
}

const char *file_given(Files *files, const char *path, Place named_at) {
    const StandIn *stand_in = stand_in_find(files->stand_ins, path, named_at);
    return stand_in ? stand_in->text : NULL;
}

// A stand-in is UTF-8, and one table, whatever the model says of its file.
static bool read_stand_in(FileRequest request, const StandIn *stand_in, Text *text, Error *error) {
    if (!stand_in->text) {
        return error_at(error, request.named_at,
                        "a result is given for '%s', which is read as text", request.path) ||
               error_hint(error, "give a table, or name a 'dataset' of the result");
    }
    request.encoding = NULL;
    const Text bytes = {.bytes = (char *)stand_in->text, .length = strlen(stand_in->text)};
    return decode(&request, &bytes, text, error);
}

const Source *file_read(Files *files, const char *path, Place named_at, Error *error) {
    return file_read_up_to(files, path, FILE_MAX_BYTES, named_at, error);
}

const Source *file_read_up_to(Files *files, const char *path, size_t limit, Place named_at,
                              Error *error) {
    return file_read_as(files, (FileRequest){path, named_at, .limit = limit}, error);
}

const Source *file_read_as(Files *files, FileRequest request, Error *error) {
    const char *name = request.sheet
                           ? text_format(files->arena, "%s[%s]", request.path, request.sheet)
                           : request.path;
    for (size_t i = 0; i < files->sources.count; i++) {
        if (text_equal(files->sources.items[i]->name, name)) {
            return files->sources.items[i];
        }
    }
    Arena scratch = {0};
    Text bytes = {.arena = &scratch};
    Text text = {.arena = files->arena};
    const StandIn *stand_in = stand_in_find(files->stand_ins, request.path, request.named_at);
    const bool read = stand_in ? read_stand_in(request, stand_in, &text, error)
                               : read_text(&request, &bytes, &text, error);
    arena_free(&scratch);
    if (!read) {
        return NULL;
    }
    const size_t mark = starts_with(&text, "\xEF\xBB\xBF") ? 3 : 0;
    const Source *source = new_source(files->arena, name, text_string(&text) + mark);
    VECTOR_PUSH(files->arena, files->sources, source);
    if (!stand_in) {
        VECTOR_PUSH(files->arena, files->paths, text_format(files->arena, "%s", request.path));
    }
    return source;
}

enum { MOST_STORED_BYTES = 1 << 20 };

void file_abridge(Files *files, Parsing *parsing) {
    const Source *source = parsing->source;
    if (source->length > MOST_STORED_BYTES && !parsing->abridged) {
        const unsigned long checksum = crc32_z(0, (const Bytef *)source->text, source->length);
        parsing->abridged =
            new_source(files->arena, source->name,
                       text_format(files->arena, "# not stored: %zu bytes with the CRC-32 %08lx\n",
                                   source->length, checksum));
    }
}

const Source *file_stored(const Files *files, size_t index) {
    const Source *source = files->sources.items[index];
    for (size_t i = 0; i < files->parsings.count; i++) {
        if (files->parsings.items[i].source == source && files->parsings.items[i].abridged) {
            return files->parsings.items[i].abridged;
        }
    }
    return source;
}

void file_omit(Files *files, bool notable, const char *format, ...) {
    Text text = {.arena = files->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    files->omitted.arena = files->arena;
    const char *line = utf8_printable(files->arena, text_string(&text));
    if (map_get_name(&files->omitted, line) != MAP_ABSENT) {
        return;
    }
    map_put_name(&files->omitted, line, 0);
    VECTOR_PUSH(files->arena, files->omissions, line);
    if (notable && files->notes) {
        VECTOR_PUSH(files->arena, *files->notes,
                    text_format(files->arena, "episim: note: %s\n", line));
    }
}

void file_describe_omissions(const Files *files, Text *out) {
    Text list = {.arena = out->arena};
    for (size_t i = 0; i < files->omissions.count; i++) {
        text_printf(&list, "  %s\n", files->omissions.items[i]);
    }
    for (size_t i = 0; i < files->parsings.count; i++) {
        const Parsing *parsing = &files->parsings.items[i];
        Text names = {.arena = out->arena};
        for (size_t column = 0; column < parsing->columns; column++) {
            if (parsing->unread[column]) {
                text_printf(&names, "%s%s", names.length ? ", " : "", parsing->unread[column]);
            }
        }
        if (names.length) {
            const char *line = text_format(out->arena, "%s: nothing in the model reads %s",
                                           parsing->source->name, text_string(&names));
            text_printf(&list, "  %s\n", utf8_printable(out->arena, line));
        }
    }
    text_printf(out, "%s%s", list.length ? "\nLeft out of tables\n" : "", text_string(&list));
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
