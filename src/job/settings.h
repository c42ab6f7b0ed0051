// The options of a job, which the command line and the library both take.
#ifndef EPISIM_JOB_SETTINGS_H
#define EPISIM_JOB_SETTINGS_H

#include "input/options.h"

// What decides the kernel.
typedef struct {
    Words settings, sweeps;
    const char *samples;
    const char *pool, *given;
    bool common_numbers;
    const char *from;
    bool keep_state;
    int method;
    double dt;             // 0 for the method's default
    const char *precision; // NULL for the model's default
} ModelSettings;

typedef struct {
    ModelSettings model;
    uint64_t replicas, seed, first_replica, max_events, memory;
    const char *device, *trajectories, *quantiles, *output;
} JobSettings;

typedef struct {
    JobSettings job;
    double checkpoint;
    bool resume;
} RunSettings;

extern const Option model_options[]; // fill a ModelSettings
extern const Option job_options[];   // fill a JobSettings
extern const Option run_options[];   // fill a RunSettings

#endif
