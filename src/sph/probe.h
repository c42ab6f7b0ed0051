// Named sets of points at which a fluid is read.
#ifndef EPISIM_SPH_PROBE_H
#define EPISIM_SPH_PROBE_H

#include "sph/domain.h"

typedef struct {
    double at[3];
    Place place;
} ProbePoint;

typedef struct {
    const char *name;
    size_t first, count;       // among all the probes' points
    const char *const *labels; // distinct; NULL stands for 1, 2, ...
} Probe;

typedef struct {
    VECTOR(Probe) sets;
    VECTOR(ProbePoint) points;
} Probes;

// `section` may be NULL. Every point lies in the domain.
bool probes_read(const SettingReader *reader, const YamlNode *section, const Domain *domain,
                 Probes *probes);
// Adds one set's points, listed or in a {file:}, and sets its labels.
bool probes_read_points(const SettingReader *reader, const YamlNode *node, Probe *probe,
                        Probes *probes);

#endif
