// Text files as Sources.
#ifndef EPISIM_INPUT_FILE_H
#define EPISIM_INPUT_FILE_H

#include "base/error.h"
#include "base/map.h"
#include "base/words.h"
#include "input/stand_in.h"
#include "input/table/table.h"
#include "input/table/workbook.h"

enum { FILE_MAX_BYTES = 1 << 30 };

// What is known of a source that has been read as a table.
typedef struct {
    const Source *source;
    const char *encoding; // that was asked for, or NULL
    int count;            // of the times that it has been parsed
    const Table *table;   // if it was kept
    size_t columns;
    const char **unread;    // for each column: what to call it if nothing has read it, or else NULL
    const Source *abridged; // what a result holds in its place, or NULL
} Parsing;

// Every file that a job has read, each once, in the order of reading. Start one with
// `Files files = {.arena = arena};`. What is made from these files lives in the same arena.
typedef struct {
    Arena *arena;
    VECTOR(const Source *) sources;
    Words paths; // of all that was read from the disk, as text or not
    VECTOR(Parsing) parsings;
    TableClock clock;    // for the times in its tables
    Words omissions;     // what was left out of them, and why
    Map omitted;         // the same, as a set
    Words *notes;        // takes the omissions that a run should print too, unless it is NULL
    StandIns *stand_ins; // or NULL
} Files;

// Reads text, which may be packed by gzip. It is in the encoding that a byte-order mark or the
// request names, and otherwise in UTF-8. The source's name is the path, and then any [sheet]. A
// source of that name that `files` already has is used in place of the file.
const Source *file_read_as(Files *files, FileRequest request, Error *error);

// Likewise, with nothing asked for.
const Source *file_read(Files *files, const char *path, Place named_at, Error *error);
const Source *file_read_up_to(Files *files, const char *path, size_t limit, Place named_at,
                              Error *error);

// The text that stands in for a file, or NULL. Only a caller that reads the disk by itself needs
// it.
const char *file_given(Files *files, const char *path, Place named_at);

// What a result holds of one of the sources: all of it, or a large network's size and checksum.
const Source *file_stored(const Files *files, size_t index);
void file_abridge(Files *files, Parsing *parsing);

// Adds an omission, unless it is known. One that is `notable` could have been taken for data.
void file_omit(Files *files, bool notable, const char *format, ...) PRINTF_LIKE(3, 4);
// Appends a list of the omissions and the unread columns, if there are any.
void file_describe_omissions(const Files *files, Text *out);

// `path` as seen from the working directory, given that it is written at `named_at`.
const char *file_resolve(Arena *arena, const char *path, Place named_at);

// The last part of a path, less its extension.
const char *file_stem(Arena *arena, const char *path);

// Makes a new, private folder in TMPDIR, and gives its path.
const char *file_make_scratch_folder(Arena *arena, Error *error);

// A source that is not a file, such as the value of an option. Both strings are copied.
const Source *source_from_string(Arena *arena, const char *name, const char *text);

#endif
