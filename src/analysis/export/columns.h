// An export as typed columns, from which Python and R make a data frame.
#ifndef EPISIM_ANALYSIS_EXPORT_COLUMNS_H
#define EPISIM_ANALYSIS_EXPORT_COLUMNS_H

#include "analysis/export/export.h"

typedef enum { COLUMN_NUMBERS, COLUMN_INTEGERS, COLUMN_LABELS, COLUMN_DATES } ColumnKind;

typedef struct {
    const char *name;
    ColumnKind kind;
    double *values; // positions in `labels`, or days since 1970-01-01; NaN for an empty cell
    Words labels;   // in the order of their first rows
} TypedColumn;

typedef struct {
    VECTOR(TypedColumn) columns;
    size_t rows;
} TypedTable;

// The table lives in `arena`, and what it takes to make it in `scratch`.
bool export_columns(ResultReader *reader, ExportRequest request, Arena *scratch, Arena *arena,
                    TypedTable *table, Error *error);

// The same table as CSV.
bool export_text(ResultReader *reader, const ExportRequest *request, Text *out, Error *error);

#endif
