// The parts of a job that are particular to a fluid.
#ifndef EPISIM_CLI_RUN_FLUID_H
#define EPISIM_CLI_RUN_FLUID_H

#include "cli/job.h"

// Reads the fluid of the job's model, and plans its scheme.
bool fluid_job_load(Arena *arena, const ModelSettings *settings, Job *job, Error *error);
// Refuses the options that mean nothing for a fluid.
bool fluid_job_check_options(const Invocation *invocation, Error *error);
// What `episim check` prints.
void fluid_job_describe(const Job *job, bool kernel, Text *out);
bool fluid_job_run(const Job *job, Device *device, const Observer *observer, ResultWriter *writer,
                   Error *error);

#endif
