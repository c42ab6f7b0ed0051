// Reads a result, from a file or from memory (see writer.h). Failures to read are STATUS_INPUT. All
// that is returned lives until the reader closes. Several threads may use one reader at once.
#ifndef EPISIM_RESULT_READER_H
#define EPISIM_RESULT_READER_H

#include "base/error.h"
#include "result/variable.h"

typedef struct ResultReader ResultReader;

// What a group holds, in the order of its making. Coordinates and texts are not among the
// variables.
typedef struct {
    const ResultVariable *variables;
    size_t variable_count;
    const char *const *groups; // paths
    size_t group_count;
} ResultGroup;

// Refuses a file that is damaged, is not a result, or has a later format.
ResultReader *result_reader_open(const char *path, Error *error);
void result_reader_close(ResultReader *reader); // takes NULL too
// Gives the reader one more holder, who must close it too.
ResultReader *result_reader_share(ResultReader *reader);
// For messages. It is "(memory)" for a result that has no file.
const char *result_reader_path(const ResultReader *reader);
// Writes the file that the run would have written, or a copy of the one that it did write. It
// refuses the targets that result_writer_open refuses.
bool result_save(ResultReader *reader, const char *path, Error *error);
// Whether another program has written to the result, which takes its checksum away.
bool result_was_edited(const char *path);

// Where the interval of the first output time begins. NaN in format 1, which does not say.
double result_reader_start(ResultReader *reader);

// Root attributes. One that is absent, or of another type, gives "", NaN or 0.
const char *result_reader_text(ResultReader *reader, const char *name);
double result_reader_number(ResultReader *reader, const char *name);
uint64_t result_reader_count(ResultReader *reader, const char *name);

// A root attribute of any of those types, as text, or else NULL. Only its last allocation is the
// reader's.
const char *result_reader_spell(ResultReader *reader, const char *name);
// A variable's attribute, or "".
const char *result_reader_variable_text(ResultReader *reader, const ResultVariable *variable,
                                        const char *name);

// The files that the run read, in order, each named by the path that it had. One that is damaged is
// left out. They live in the arena.
ResultInputs result_reader_inputs(ResultReader *reader, Arena *arena);

// The root's path is "". An absent group is empty.
bool result_reader_group(ResultReader *reader, const char *path, ResultGroup *group, Error *error);
// Sets `variable` to NULL if the group has none of that name.
bool result_reader_find(ResultReader *reader, const char *group, const char *name,
                        const ResultVariable **variable, Error *error);

// Reads the block that has count[i] positions from start[i] on along each dimension, or the whole
// variable if both are NULL, into `values`: packed, last dimension fastest.
bool result_reader_read(ResultReader *reader, const ResultVariable *variable, const size_t *start,
                        const size_t *count, double *values, Error *error);

// Reads `count` consecutive values, from the position `first` on. It lets a variable of any shape
// pass through a buffer of any size.
bool result_reader_read_range(ResultReader *reader, const ResultVariable *variable, size_t first,
                              size_t count, double *values, Error *error);

// Reports that the file contradicts its format at `path`, and is false.
bool result_reader_damaged(const ResultReader *reader, const char *path, Error *error);

#endif
