// What a job holds. job.h has the verbs.
#ifndef EPISIM_JOB_STATE_H
#define EPISIM_JOB_STATE_H

#include "ensemble/ensemble.h"
#include "inference/options.h"
#include "job/method.h"
#include "job/settings.h"
#include "sph/scheme.h"

// Who wants a job, and of which model.
typedef struct {
    Arena *arena; // lasts as long as the request is in use
    const char *path;
    const char *text;    // stands in for the file at `path`, unless it is NULL
    StandIns *stand_ins; // for other files, or NULL
    Words given;         // the names of the options that are not defaults
    const char *line;    // the command to record in the result
    Workers *world;
    Purpose purpose;
    // For the verbs of simulation.h: a resumable plan, and parameters with a value for each
    // replica.
    bool resumable;
    const NamedValues *columns;
    size_t column_count;
    // These hear what loading has to say, unless they are NULL. A report ends in a newline.
    void (*warn)(void *context, const char *report);
    void (*note)(void *context, const char *message);
    void *context;
} JobRequest;

// A zeroed one has nothing loaded. It must stay where it is until job_close.
typedef struct {
    JobRequest request;
    Simulation simulation; // a fluid uses only its arena and its devices
    Model *model;
    Precision precision;
    MethodChoice method;
    Scheme *scheme; // of a fluid, or NULL
    EnsembleOptions ensemble;
    InferenceOptions *inference; // of a filter or a fit, or NULL
    // Without -o, another run's result is kept. The words of --set help to tell runs apart.
    bool keeps_previous;
    Words settings;
    const char *overflow; // the file for a result that is too large for memory, or NULL
} Job;

#endif
