// The part of a summary that tells of each person's chance of ever being in a compartment.
#ifndef EPISIM_ANALYSIS_SUMMARY_PEOPLE_H
#define EPISIM_ANALYSIS_SUMMARY_PEOPLE_H

#include "analysis/summary/summary.h"

// These add nothing for a result that has no such chances.
bool summary_describe_people(ResultReader *reader, Text *out, Error *error);
// Adds the members ever and ever_left_out.
bool summary_encode_people(ResultReader *reader, Json *json, Error *error);

#endif
