// Text files as Sources.
#ifndef EPISIM_INPUT_FILE_H
#define EPISIM_INPUT_FILE_H

#include "base/error.h"

enum { FILE_MAX_BYTES = 1 << 30 };

// How often a source has been parsed as a table, and the table if it was kept.
typedef struct {
    const Source *source;
    int count;
    const struct Table *table;
} Parsing;

// Every file that a job has read, each once, in the order of reading. Start one with
// `Files files = {.arena = arena};`. What is made from these files lives in the same arena.
typedef struct {
    Arena *arena;
    VECTOR(const Source *) sources;
    VECTOR(Parsing) parsings;
} Files;

// Reads UTF-8, UTF-16 or Windows-1252 (and so Latin-1). A failure points at `named_at`, which may
// be nowhere. The source's name is `path`.
const Source *file_read(Files *files, const char *path, Place named_at, Error *error);

// Likewise, for a file that may have at most `limit` bytes.
const Source *file_read_up_to(Files *files, const char *path, size_t limit, Place named_at,
                              Error *error);

// `path` as seen from the working directory, given that it is written at `named_at`.
const char *file_resolve(Arena *arena, const char *path, Place named_at);

// The last part of a path, less its extension.
const char *file_stem(Arena *arena, const char *path);

// Makes a new, private folder in TMPDIR, and gives its path.
const char *file_make_scratch_folder(Arena *arena, Error *error);

// A source that is not a file, such as the value of an option. Both strings are copied.
const Source *source_from_string(Arena *arena, const char *name, const char *text);

#endif
