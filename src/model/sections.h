// The steps of model_load, in order. Each is in a file of its own.
#ifndef EPISIM_MODEL_SECTIONS_H
#define EPISIM_MODEL_SECTIONS_H

#include "model/model.h"

// Reads the file and its bases, applies --set, and declares the symbols.
bool document_read(Model *model, const char *path, Error *error);
// A parameter, compartment or variable; or NULL, after an error with `hint` or a suggestion.
Symbol *document_find_settable(const Model *model, const char *name, Place place, const char *hint,
                               Suggestion suggestion, Error *error);
// Sets out the study, with its sweeps and samples.
bool scenarios_read(Model *model, Error *error);
bool timeline_read(Model *model, Error *error);
bool parameters_read(Model *model, Error *error);
// Gives the compartments their stages.
bool transitions_read_stages(Model *model, Error *error);
// Gives the compartments and variables their cells and initial values.
// Prepares the compartments and variables, and counts their cells, with the stages known so far.
bool state_check_size(Model *model, Error *error);
bool state_read(Model *model, Error *error);
bool transitions_read(Model *model, Error *error);
bool events_read(Model *model, Error *error);
bool outputs_read(Model *model, Error *error);
void warnings_add(Model *model);

#endif
