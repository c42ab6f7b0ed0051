// Substances that a fluid carries, such as a pathogen. They do not act on the flow.
#ifndef EPISIM_SPH_TRACER_H
#define EPISIM_SPH_TRACER_H

#include "sph/probe.h"

enum { TRACER_MAX_CHANNELS = 1024 };

typedef struct {
    double at[3];
    double radius; // 0 leaves it to the scheme
    Profile *rate; // of t; NULL is 1
    Place place;
} TracerSource;

// A channel is one concentration for each particle. A tracer has one, unless it has a source at
// each point of a probe: then each source has its own.
typedef struct {
    const char *name;
    Profile *initial; // NULL is 0
    double diffusivity, decay;
    VECTOR(TracerSource) sources;
    const Probe *each; // or NULL
    size_t first_channel, channels;
    size_t window[2]; // the first and last output over which the transfer matrix is averaged
} Tracer;

typedef VECTOR(Tracer) Tracers;

// `section` may be NULL.
bool tracers_read(const SettingReader *reader, const YamlNode *section, const Domain *domain,
                  const Probes *probes, Tracers *tracers);
size_t tracers_channels(const Tracers *tracers);

#endif
