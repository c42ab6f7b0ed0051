// The state that a result keeps under /state, and that a forecast starts from.
//
// It is the model's state and not a method's, and it is kept by name. So any method can go on from
// it, and so can a model that has gained an event, an output or a scenario.
#ifndef EPISIM_MODEL_STATE_H
#define EPISIM_MODEL_STATE_H

#include "model/model.h"
#include "result/writer.h"

// The groups. A compartment that has stages is in one group for each, which state_stage names, and
// is NaN there for any element that has fewer.
#define STATE_COMPARTMENTS "state/compartments"
#define STATE_VARIABLES "state/variables"
#define STATE_PARAMETERS "state/parameters" // drawn ones, as they are outside any scenario
#define STATE_SCENARIO_PARAMETERS "state/scenario_parameters" // those that a scenario draws
#define STATE_POOLED_PARAMETERS "state/pooled_parameters"     // those that --pool gave
#define STATE_TOTALS "state/cumulative"
#define STATE_RECENT "state/recent" // for recent(): the firings since each of the last whole times
#define STATE_FIRED "state/fired"   // whether an event with `once` has fired
#define STATE_DUE "state/due"       // whether a condition holds, or an event's time is this one

// Stages count from 0.
const char *state_stage(Arena *arena, int stage);
int state_most_stages(const Symbol *compartment);

// Where time starts, and its unit. A forecast must agree with its origin on these.
const char *state_clock(const Model *model);

// Adds values, one for each element of the symbol, to `model->kept` if the state is to be kept.
void state_keep(Model *model, const char *group, const Symbol *symbol, const NodeId *nodes);
// Adds all but the counters, which add themselves. It is the last step of loading.
bool state_list(Model *model, Error *error);

// Sets the root's attributes that go with a kept state, and those that say where a forecast began.
void state_annotate(const Model *model, ResultWriter *writer);

// Times within this of `time` are that time, but for rounding.
double state_slack(const Model *model, double time);

// origin.c and origin_values.c: the steps of loading a model for a forecast. They do nothing for
// any other.

// Reads the result, and takes over its --set. It comes before the study is set out.
bool origin_open(Model *model, Error *error);
// Drops the output times up to the origin's, and matches the study with the origin's.
bool origin_place(Model *model, Error *error);
// Refuses an origin that has what the model lacks. The compartments must have their stages.
bool origin_check(Model *model, Error *error);

// Whether an entry, or a version of one, gives way to the origin's values. `is_drawn` says that a
// parameter's own expression holds a draw.
bool origin_replaces(const Model *model, const Symbol *symbol, bool is_drawn);
// The origin's value of such an entry: for a compartment, the sum of its stages.
NodeId origin_value(Model *model, const Symbol *symbol, int64_t element, Error *error);
// What a stage starts with, where its element is to start with `total`.
NodeId origin_stage(Model *model, const Symbol *symbol, int64_t element, int stage, NodeId total,
                    Error *error);

bool origin_has(const Model *model, const char *group, const Symbol *symbol);
// An element of a variable that the origin has, as each replica sees it; or else NODE_ZERO.
NodeId origin_read(Model *model, const char *group, const Symbol *symbol, int64_t element,
                   Error *error);

// Moves a trigger's times on past those that the origin has been through.
bool origin_skip_firings(Model *model, const Event *event, int64_t element, Error *error);

#endif
