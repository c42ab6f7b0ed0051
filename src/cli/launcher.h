// What the commands that write a result share.
#ifndef EPISIM_CLI_LAUNCHER_H
#define EPISIM_CLI_LAUNCHER_H

#include "cli/terminal.h"
#include "job/inference.h"

typedef struct {
    JobRequest request;
    const RunSettings *settings;
    const ReportSettings *report;
    const char *output;
    double started;
} Launcher;

// Without -o, the result has the model's name and this ending.
Launcher launcher_create(const Invocation *invocation, const RunSettings *settings,
                         const ReportSettings *report, const char *ending);
// Runs the prepared job, with its progress shown, and prints the summary.
bool launcher_run(const Launcher *launcher, Job *job, Error *error);

typedef struct {
    InferenceSettings inference;
    ReportSettings report;
} InferenceLaunch;

// All of `episim filter` or `episim fit`, whose settings are an InferenceLaunch.
bool launcher_infer(const Invocation *invocation, Purpose purpose, Error *error);

#endif
