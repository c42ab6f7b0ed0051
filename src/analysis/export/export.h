// A group of a result as one tidy table of CSV.
#ifndef EPISIM_ANALYSIS_EXPORT_EXPORT_H
#define EPISIM_ANALYSIS_EXPORT_EXPORT_H

#include "analysis/export/table.h"
#include "input/options.h"

extern const Option export_options[]; // fill an ExportRequest

// Finds every fault of the request, before anything is written.
Export *export_prepare(ResultReader *reader, const ExportRequest *request, Arena *arena,
                       Error *error);
// Its memory does not grow with the number of rows.
bool export_write(Export *export, CsvSink sink, Error *error);
// Once written: how to read a label that pandas or R would lose, or NULL if there is none.
const char *export_advice(const Export *export);

#endif
