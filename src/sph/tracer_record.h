// A tracer's concentrations, amounts and transfer matrix in a result file.
#ifndef EPISIM_SPH_TRACER_RECORD_H
#define EPISIM_SPH_TRACER_RECORD_H

#include "base/observer.h"
#include "result/writer.h"
#include "sph/gauges.h"

typedef struct {
    const Fluid *fluid;
    size_t number; // among the fluid's tracers
    ResultWriter *writer;
    ResultNode held, ledger[LEDGER_ENTRIES], transfer, *probes;
    double *halves[2]; // the transfer matrix's mean over each half of its window
} TracerRecord;

// `time` and `points`, one for each probe, are dimensions.
TracerRecord tracer_record_begin(Arena *arena, const Fluid *fluid, size_t number,
                                 ResultWriter *writer, int time, const int *points);
bool tracer_record_output(Arena *scratch, TracerRecord *record, const Gauges *gauges, size_t output,
                          Error *error);
// Writes the transfer matrix, if there is one, with a note if it has not settled.
bool tracer_record_end(Arena *scratch, const TracerRecord *record, const Observer *observer,
                       Error *error);

#endif
