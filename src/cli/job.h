// A run of a model as the command line describes it, shared by the commands that load or run one.
#ifndef EPISIM_CLI_JOB_H
#define EPISIM_CLI_JOB_H

#include "cli/command.h"
#include "ensemble/ensemble.h"
#include "hosts/hosts.h"
#include "sph/scheme.h"

// What decides the kernel.
typedef struct {
    Words settings, sweeps;
    const char *samples;
    int method;
    double dt;             // 0 for the method's default
    const char *precision; // NULL for the model's default
} ModelSettings;

typedef struct {
    ModelSettings model;
    uint64_t replicas, seed, first_replica, max_events, memory;
    const char *device, *trajectories, *quantiles, *output;
    bool quiet, json;
} JobSettings;

extern const Option model_options[]; // fill a ModelSettings
extern const Option job_options[];   // fill a JobSettings

typedef struct {
    Model *model;
    Precision precision;
    Plan *plan;     // of a compartment model, or NULL
    Scheme *scheme; // of a fluid, or NULL
    Hosts *hosts;   // of a model with particles, or NULL
    EnsembleOptions options;
} Job;

// Loads and plans the model, and prints its warnings unless `quiet`. It leaves `options` unset.
bool job_load(const Invocation *invocation, const ModelSettings *settings, bool quiet, Job *job,
              Error *error);
// Likewise, with the options.
bool job_prepare(const Invocation *invocation, const JobSettings *settings, Job *job, Error *error);

// Runs on the chosen devices, and puts the result at `output`.
bool job_run(const Invocation *invocation, const Job *job, const char *device_choice,
             const char *output, const Observer *observer, Error *error);

// The parts of a list such as "cpu,gpu".
Words job_split(Arena *arena, const char *list);

#endif
