// The steps of model_load, in order, and then what they share.
#ifndef EPISIM_MODEL_READ_READ_H
#define EPISIM_MODEL_READ_READ_H

#include "model/expand/expand.h"

// Reads the file and its bases, declares the symbols, and applies --set.
bool document_read(Model *model, const char *path, Error *error);
// Sets out the study, with its sweeps and samples.
bool scenarios_read(Model *model, Error *error);
// Refuses a column of posterior draws that would hide a change to what it is calculated from.
bool samples_check_derived(Model *model, Error *error);
bool timeline_read(Model *model, Error *error);
// Gives the compartments their stages.
bool stages_read(Model *model, Error *error);
// Spells the transitions out.
bool channels_read(Model *model, Error *error);
bool events_read(Model *model, Error *error);
// Adds the times of their rows to the output times.
bool observations_read(Model *model, Error *error);
bool outputs_read(Model *model, Error *error);
// Gives conditions a meaning where counts are real.
void crossings_rewrite(Model *model);
void warnings_add(Model *model);

// Prepares the compartments and variables, and counts their cells, with the stages known so far.
bool state_check_size(Model *model, Error *error);

enum { MAX_ENDPOINTS = 32 };

// A compartment that a `from` or a `to` names.
typedef struct {
    const Symbol *symbol;
    int64_t element;
    StageChain *chain;
    int count;
} Endpoint;

// Each element appears once.
typedef struct {
    Endpoint members[MAX_ENDPOINTS];
    size_t count;
    bool outside; // one of them lies beyond the end of a dimension
} Endpoints;

// Parses a side. One that is left out, so that `yaml` is NULL, has no members.
const Syntax *endpoints_parse(const Scope *scope, const YamlNode *yaml, const char *what);
bool endpoints_locate(const Scope *scope, const Syntax *syntax, Endpoints *side);

// Whether it names one individual of one compartment.
bool endpoints_is_single(const Syntax *syntax);

typedef enum { SPEED_RATE, SPEED_PER_CAPITA, SPEED_DURATION, SPEED_STAY } SpeedKind;

typedef struct {
    const Syntax *to;
    const Syntax *share; // NULL if the transition does not branch
} Branch;

// A transition's entry, parsed.
typedef struct {
    const Syntax *from;
    VECTOR(Branch) branches;
    SpeedKind kind;
    const YamlNode *speed_yaml;
    const Syntax *speed;
    const YamlNode *stages; // or NULL
    const Syntax *noise;    // or NULL
} Transition;

bool transition_parse(Model *model, Symbol *symbol, Transition *transition, Error *error);

// arrivals.c: counts in `to` that are formulas.

// Refuses such a count where it cannot stand, or where it is more likely a '+' that is missing.
bool arrivals_check(const Scope *scope, const Syntax *side, bool are_allowed);
// Gives a channel, whose branch is set, those of a `to` that lies within its dimensions.
bool arrivals_add(const Scope *scope, const Syntax *to, Channel *channel);

// Makes an instance of an event on an agenda add `weight` to a cell for each individual it moves.
void effects_count_moved(Model *model, Event *event, int64_t instance, int cell, NodeId weight);

// Applies one name=value.
bool settings_apply_one(Model *model, const char *setting, Error *error);
// Whether --set gives a value to `name`.
bool settings_include(const Model *model, const char *name);
// A parameter, compartment or variable; or NULL, after an error with `hint` or a suggestion.
Symbol *settings_find_symbol(const Model *model, const char *name, Place place, const char *hint,
                             Suggestion suggestion, Error *error);

// Joins a `{file: ...}` entry's data, text or HDF5, to the symbol's own dimensions. Gives `series`
// if the data has times, and `values` otherwise.
bool data_join(Model *model, const Symbol *symbol, JoinValues *values, JoinSeries *series,
               Error *error);
// Likewise, for the `data` of an observation: values and whole elements may be missing.
bool data_join_rows(Model *model, const Symbol *symbol, const YamlNode *spec, JoinSeries *series,
                    Error *error);

#endif
