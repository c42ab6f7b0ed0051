// Joins data to a model's dimensions by label.
#ifndef EPISIM_INPUT_TABLE_JOIN_H
#define EPISIM_INPUT_TABLE_JOIN_H

#include "input/file.h"
#include "input/yaml/yaml.h"

enum { JOIN_MAX_RANK = 8 };

typedef struct {
    const char *name;
    const char *const *labels; // distinct; NULL stands for "1", "2", ...
    size_t count;
} JoinAxis;

// What to read, and what for. Results live in the arena of `files`.
typedef struct {
    Files *files;
    // A mapping. The join reads `file`, `sheet`, `encoding`, `index`, `value`, `where`, `totals`,
    // `repeats` and `time`; the caller checks for unknown keys and reads the rest.
    const YamlNode *spec;
    const JoinAxis *axes; // at most JOIN_MAX_RANK, with fewer than 2^63 elements in all
    size_t rank;
    bool has_default; // elements may be missing
    bool has_gaps;    // a series keeps the rows whose value is missing, as NaN
} Join;

// An element is a flat row-major position in the axes; 0 where there are none.
typedef struct {
    int64_t element;
    double value; // finite
} JoinValue;

// Sorted by element. Without a default every element is there, so items[i].element is i.
typedef struct {
    JoinValue *items;
    size_t count;
} JoinValues;

typedef struct {
    int64_t element;
    size_t count;                 // at least 1
    const double *times, *values; // finite; the times increase strictly
    const size_t *offsets;        // of the values, in JoinSeries.source
} JoinCurve;

// Sorted by element, and complete in the same way.
typedef struct {
    JoinCurve *items;
    size_t count;
    bool dated;           // the times are days since 1970-01-01
    TablePeriod period;   // that each time stands for
    const Source *source; // NULL if they are not from text
} JoinSeries;

// The distinct labels of `{file, column, where}`, in order of first appearance. Sets the labels and
// count of `axis`, whose name, if set, is the column to try where `column` is left out.
bool join_labels(Files *files, const YamlNode *spec, JoinAxis *axis, Error *error);

// Reads a long table, a matrix, or a single row or column.
bool join_values(const Join *join, JoinValues *values, Error *error);

// Reads a long table with a `time` column, a wide one with a column for each label of one axis,
// or with `time: header`, one with a column for each time.
bool join_series(const Join *join, JoinSeries *series, Error *error);

typedef struct {
    int64_t element;
    double time, value; // finite
    size_t offset;      // in JoinRows.source
} JoinRow;

typedef struct {
    JoinRow *items; // in the order of the file
    size_t count;
    bool dated; // the times are days since 1970-01-01
    const Source *source;
    TablePeriod period; // that each time stands for
} JoinRows;

// Reads a long table whose rows may repeat. Without the key `value`, each has the value 1.
bool join_rows(const Join *join, JoinRows *rows, Error *error);

// Reads a table for a caller that has its own use for the columns. Rows of totals are left out.
bool join_records(Files *files, const char *path, Place named_at, Table *table, Error *error);

// Row-major numbers from elsewhere, in which NaN is a missing value. An axis with labels is joined
// by them, and one without by position.
typedef struct {
    const char *name; // for messages, such as "'probes/seats/virus' in room.h5"
    const JoinAxis *axes;
    size_t rank;
    const double *values;
} JoinArray;

// These read nothing from `spec`, but their errors point at it.
bool join_array(const Join *join, const JoinArray *array, JoinValues *values, Error *error);
// The array's first axis is time, and `times` are its coordinates. `dated` is left false.
bool join_array_series(const Join *join, const JoinArray *array, const double *times,
                       JoinSeries *series, Error *error);

#endif
