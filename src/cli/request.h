// What the commands that load or run a model share.
#ifndef EPISIM_CLI_REQUEST_H
#define EPISIM_CLI_REQUEST_H

#include "cli/command.h"
#include "job/job.h"

typedef struct {
    bool quiet, json;
} ReportSettings;

extern const Option report_options[]; // fill a ReportSettings

// Asks for a job of the model that the first operand names. Its warnings are printed unless
// `quiet`.
JobRequest request_job(const Invocation *invocation, bool quiet);

#endif
