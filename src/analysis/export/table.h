// A table that is being exported.
#ifndef EPISIM_ANALYSIS_EXPORT_TABLE_H
#define EPISIM_ANALYSIS_EXPORT_TABLE_H

#include "analysis/export/csv.h"
#include "analysis/selection.h"
#include "base/map.h"

typedef struct {
    const char *group; // or NULL for the result's main one
    Words variables;   // the words of --var
    Words choices;     // the words of --select
    Words infections;  // the words of --infections
    bool wide;         // a column for each variable, instead of the columns variable and value
    // For a forecast hub's table: the words of --target, --column and --rename.
    bool hub;
    const char *reference_date; // or NULL
    Words targets, constants, renamings;
    // For columns.h: if set, each label and heading is added here, and its cell is # and its
    // position.
    Words *labels;
} ExportRequest;

typedef struct Export Export;

struct Export {
    Arena *arena;
    ResultReader *reader;
    const ExportRequest *request;
    Selection selection;
    Text header;
    Map headings; // those that are taken
    const char *advice;
    // Set by export_arrays or export_particles.
    bool (*write_rows)(Export *export, Csv *csv, Error *error);
    void *layout;
};

// Each adds its headings, and sets `write_rows`. The variables' paths all start with `folder`.
bool export_arrays(Export *export, const ChosenVariables *variables, const char *folder,
                   Error *error);

// A row for each draw of a posterior, and a column for each element of each variable.
bool export_draws(Export *export, const ChosenVariables *variables, Error *error);

// The model output that forecast hubs take.
bool export_hub(Export *export, Error *error);

// Appends "_" until the heading is free, and returns it.
const char *export_add_heading(Export *export, const char *heading);
// csv_label, with advice if the label needs some.
const char *export_label(Export *export, const char *heading, const char *label, Arena *arena);

// Reads a variable at any position, through a window of its values.
typedef struct {
    const ResultVariable *variable;
    double *values;
    size_t capacity, first, count;
} Window;

// `sharers` windows are in use at once.
Window window_create(const ResultVariable *variable, size_t sharers, Arena *arena);
bool window_read(Window *window, ResultReader *reader, size_t position, double *value,
                 Error *error);

#endif
