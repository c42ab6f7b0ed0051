// What `episim check` and `episim show` print, with their options. The library offers the same.
#ifndef EPISIM_JOB_REPORTS_H
#define EPISIM_JOB_REPORTS_H

#include "job/job.h"

typedef struct {
    ModelSettings model;
    bool kernel, json, dot;
} CheckSettings;

typedef struct {
    bool json;
} ShowSettings;

extern const Option check_options[]; // fill a CheckSettings
extern const Option show_options[];  // fill a ShowSettings

bool report_model(JobRequest request, const CheckSettings *settings, Text *out, Error *error);
bool report_result(ResultReader *reader, const ShowSettings *settings, Text *out, Error *error);

#endif
