// A fluid's probes, totals and snapshots in a result file.
#ifndef EPISIM_SPH_RECORD_H
#define EPISIM_SPH_RECORD_H

#include "sph/snapshot.h"
#include "sph/tracer_record.h"

typedef struct {
    ResultNode velocity, pressure;
} ProbeNodes;

typedef struct {
    const Scheme *scheme;
    ResultWriter *writer;
    int time, axis; // dimensions
    ProbeNodes *probes;
    TracerRecord *tracers;
    ResultNode particles, mass, kinetic_energy, top_speed, momentum, extent_min, extent_max;
    VtkSeries snapshots;
} Record;

// Declares everything, and writes what is known before the run.
bool record_begin(Arena *arena, const Scheme *scheme, ResultWriter *writer, Record *record,
                  Error *error);
// The gauges are up to date.
bool record_output(Record *record, const Gauges *gauges, size_t output, Error *error);
bool record_end(const Record *record, const Observer *observer, Error *error);

#endif
