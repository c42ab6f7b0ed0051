// Writes a result to memory, or to a file: HDF5 that is also netCDF-4, and that appears whole or
// not at all. Readers (reader.h) find the same in both.
//
// Declarations and attributes take no Error. The writer remembers its first failure, does nothing
// from then on, and reports it at the next write, append or commit. Every argument is copied.
#ifndef EPISIM_RESULT_WRITER_H
#define EPISIM_RESULT_WRITER_H

#include "base/error.h"
#include "base/observer.h"
#include "result/reader.h"

typedef struct ResultWriter ResultWriter;

// Call it before any work: it refuses a target that cannot or must not be replaced. It sets the
// root attributes format, format_version, kind, episim_version and created. `kind` is "ensemble"
// or "fluid". With a NULL path the result stays in memory. End with exactly one of commit and
// abandon.
ResultWriter *result_writer_open(const char *path, const char *kind, Error *error);
// Checks the statistics (consistency.h). A file gets its checksum (trailer.h) and is put in place.
// Frees the writer, and leaves nothing behind if it fails.
// Unless `reader` is NULL, it is given a reader of the result, which the caller must close.
bool result_writer_commit(ResultWriter *writer, ResultReader **reader, Error *error);
// Frees the writer, which may be NULL, and leaves nothing behind.
void result_writer_abandon(ResultWriter *writer);

// Adds to the fingerprint that tells this run from others. Every input is added by itself.
void result_writer_identify(ResultWriter *writer, const void *bytes, size_t length);
// Has the commit keep another run's result that is at the target (staged.h), and say so.
void result_writer_keep_previous(ResultWriter *writer, const Observer *observer);

// Has result_writer_check_room move a large result from memory to this file, unless it is NULL.
void result_writer_allow_overflow(ResultWriter *writer, const char *path);

// The bytes of the values that are expected: those declared so far, and those that are announced.
double result_writer_expected(const ResultWriter *writer);
void result_writer_announce(ResultWriter *writer, double bytes);
// Fails unless there is room for them: in memory, or on the disk with so many bytes of checkpoints.
bool result_writer_check_room(ResultWriter *writer, double checkpoint_bytes, Error *error);

// Returns the dimension's number. Its coordinates go into each group that uses it, and those of
// one named "time" into the root too. Two may share a name, such as "replica" with two sizes.
// Declare dimensions before variables, which then keep clear of their names.
int result_writer_dimension(ResultWriter *writer, const ResultDimension *dimension);

// Writes the root's `time_bounds`, as the CF conventions have it. The interval of each time begins
// at the time before it, and the first one at `start`.
void result_writer_time_bounds(ResultWriter *writer, int time, double start);

// Writes a text for each position along a dimension, into the root.
void result_writer_labels(ResultWriter *writer, const char *name, int dimension,
                          const char *const *labels);

// Finds or makes a group. Groups and variables are listed in the order of their making.
ResultNode result_writer_group(ResultWriter *writer, ResultNode parent, const char *name);

typedef struct {
    const char *name;
    ResultType type;
    size_t rank;           // 0 for a scalar
    const int *dimensions; // numbers of dimensions; a repeated one is stored as age, age_2
    const char *units;     // or NULL
    bool sparse;           // mostly zeros, and filled by result_writer_write_sparse
} ResultDeclaration;

// What is never written reads as 0. A variable whose only dimension has its name (a swept
// parameter) is that coordinate. Any other whose name is a dimension's, or is taken in its group,
// is stored with "_" appended, and with its own name in the attribute long_name.
ResultNode result_writer_variable(ResultWriter *writer, ResultNode group,
                                  const ResultDeclaration *declaration);

// Writes the block that has count[i] positions from start[i] on along each dimension, or the
// whole variable if both are NULL. `values` is the block, packed, last dimension fastest.
bool result_writer_write(ResultWriter *writer, ResultNode variable, const size_t *start,
                         const size_t *count, const double *values, Error *error);

// Reads such a block back. It must have been written.
bool result_writer_read(ResultWriter *writer, ResultNode variable, const size_t *start,
                        const size_t *count, double *values, Error *error);

// Writes all the non-zeros of a sparse variable, in one call and in any order. A position counts
// elements of the whole variable, last dimension fastest.
bool result_writer_write_sparse(ResultWriter *writer, ResultNode variable, size_t count,
                                const uint64_t *positions, const double *values, Error *error);

// A dataset without dimension scales that grows by rows, as VTKHDF needs. With 0 columns it has
// one dimension. Keep these in groups of their own, so that netCDF readers label the others.
ResultNode result_writer_growing(ResultWriter *writer, ResultNode group, const char *name,
                                 ResultType type, size_t columns);
// Likewise, with one dimension, for integers that are mostly small. A file has them compressed.
ResultNode result_writer_codes(ResultWriter *writer, ResultNode group, const char *name);
// Here `values` has the stored type: double, float, int64_t or uint8_t.
bool result_writer_append(ResultWriter *writer, ResultNode growing, size_t rows, const void *values,
                          Error *error);

// Keeps a file that the run read under /inputs, by its last component; its attribute `path` has
// the name as given.
void result_writer_input(ResultWriter *writer, const Source *source);

// Attributes. Setting one again replaces it.
void result_writer_set_text(ResultWriter *writer, ResultNode node, const char *name,
                            const char *value);
// Of fixed length, as VTKHDF's Type must be. h5py gives these as bytes, so prefer text.
void result_writer_set_ascii(ResultWriter *writer, ResultNode node, const char *name,
                             const char *value);
void result_writer_set_number(ResultWriter *writer, ResultNode node, const char *name,
                              double value);
void result_writer_set_count(ResultWriter *writer, ResultNode node, const char *name,
                             uint64_t value);
void result_writer_set_integers(ResultWriter *writer, ResultNode node, const char *name,
                                const int64_t *values, size_t count);

#endif
