// A model file, checked and spelled out element by element as one graph of scalar expressions.
// It knows nothing of devices or methods. Times count from the start of the run.
#ifndef EPISIM_MODEL_MODEL_H
#define EPISIM_MODEL_MODEL_H

#include "base/fuzzing.h"
#include "base/period.h"
#include "base/words.h"
#include "model/observation.h"
#include "model/study/study.h"

enum {
    MODEL_MAX_EXTENDS = 16,
    MODEL_MAX_OUTPUT_TIMES = SIZE_LIMIT(1000000),
    MODEL_MAX_ELEMENTS = SIZE_LIMIT(10000000), // of anything but a sparse table
    MODEL_MAX_CELLS = SIZE_LIMIT(10000000),    // counts, variables and counters in a replica
    MODEL_MAX_CHANNELS = SIZE_LIMIT(10000000),
    MODEL_SAMPLED_AT =
        SIZE_LIMIT(50000), // elements or channels, at which a sample estimates their total
    MODEL_MAX_STAGES = 1000,
    MODEL_MAX_NODES = SIZE_LIMIT(60000000),
    MODEL_MAX_INSTANCES = SIZE_LIMIT(200000000), // of sums and transitions that are looked at
    MODEL_MAX_DEPTH = 4000, // of an expression with the definitions that it reads
};

typedef struct {
    double start;          // the value of t at the start: 0 in a dated model
    bool dated;            // then these two hold:
    double start_day;      // days since 1970-01-01
    double unit_days;      // days in a unit of time
    const char *unit;      // or NULL
    const double *outputs; // values of t, rising
    size_t count;
    double resumed; // the time from the start at which replicas begin: 0, except in a forecast
    // The first part of the run, which nothing records. `start` is where it begins. The file's
    // own start, which is the day `start_day`, is where it ends.
    double burn_in;

    CalendarStep period; // whose ends are the outputs, unless it is STEP_PLAIN
} Timeline;

typedef struct {
    int cell, change;
} Change;

// A transition cannot fire unless `available` is at least `count`.
typedef struct {
    NodeId available;
    int count;
} Need;

// Stops a replica, saying "<subject> is <value><problem>", if `failed` is true.
typedef struct {
    NodeId failed, value;
    Place place;
    const char *subject, *problem, *hint;
} Check;

typedef VECTOR(Check) Checks;

// Individuals that a channel adds to a cell, in a number that a formula gives: see
// read/arrivals.c.
typedef struct {
    int cell;
    NodeId mean;  // for one firing, with each draw's mean in its place
    NodeId count; // for one firing, or if `is_summed` for as many as ArrivalCells.firings says
    bool is_summed;
    Checks checks;
} Arrival;

// These are NODE_ZERO in a model without arrivals.
typedef struct {
    NodeId firings, occasion;
    NodeId due; // under the exact method: which arrivals the last firing has left to be made
} ArrivalCells;

// One way in which the counts can change: an instance of a transition, in one branch and stage.
typedef struct {
    const Symbol *transition;
    int64_t instance;
    int branch;       // -1 for a passage between hidden stages
    NodeId rate;      // where its needs are met
    NodeId share_sum; // of its branches, if that is not a constant; or NODE_NONE
    int source;       // the first cell that it takes from, or -1
    int noise;        // its place in Model.noises, or -1; `rate` is without it
    int64_t stratum;  // the element of its first compartment
    VECTOR(Change) changes;
    VECTOR(Need) needs;
    VECTOR(Arrival) arrivals; // they are not among its changes
} Channel;

// The white noise on one instance of a transition, which all its channels share.
typedef struct {
    NodeId sigma;
    int32_t site; // names its stream of random numbers
} Noise;

// One element of a continuous state: see read/continuous.c.
typedef struct {
    const Symbol *symbol;
    int64_t element;
    NodeId cell, change;
    NodeId noise; // the coefficient of its Brownian term, or NODE_ZERO
    int32_t site; // names the stream of that term
    NodeId path;  // what a plan has put in the place of `cell` in rates and trackers, or NODE_NONE
} ContinuousState;

typedef struct {
    int cell;
    NodeId value;
} Assignment;

// Made all at once, from the values before.
typedef VECTOR(Assignment) Assignments;

// Whether an event's time is the same in every replica, at every point and all through a fit.
static inline bool time_is_fixed(const Graph *graph, NodeId time) {
    return graph_is_constant(graph, time) && !graph_node(graph, time)->is_open;
}

// When one instance of an event fires: on a condition, at listed times, or periodically.
typedef struct {
    NodeId pending, firings; // cells: whether it is to fire now, and how often it has
    NodeId condition;        // or NODE_NONE
    Nodes times;
    NodeId first, period, last_firing; // firing k is at first + k * period; or NODE_NONE
    NodeId moved;                      // the individuals that it moves now
    NodeId held;                       // a cell: the condition's last value
    NodeId held_before, fired_before;  // in a forecast's origin
} Trigger;

// What one item of `set` or `move` does for one instance, where events are on an agenda.
typedef struct {
    Assignments effects; // they read and change working copies
    Checks checks;
    NodeId moved;
    Assignments tallies; // they add to the cells themselves
} Action;

typedef struct {
    const Symbol *symbol;
    bool once;
    Trigger *triggers;   // by element
    Assignments effects; // of all the pending instances together
    Checks checks;
    // On an agenda, these take the place of `effects`, `checks` and each trigger's `moved`.
    Action *actions; // [instance][item]
    size_t items;
} Event;

typedef struct RowEvent RowEvent; // see model/rows.h
typedef struct History History;   // see expand/recent.c

// A model with many events, or many instances that fire apart, keeps them on an agenda, where a
// firing costs only its own instance: see plan/agenda.c. While an event fires, it changes working
// copies of cells, so that its expressions can still read the values from before it.
typedef struct {
    bool used;
    Map copies;                  // from a cell to the leaf of its working copy
    NodeId never_fired;          // a cell that stays 0: `firings`, for what fires only once
    NodeId first_node, end_node; // of those that were made for the actions
    size_t timers;               // periods, and listed times that are not fixed
} Agenda;

typedef enum {
    TRACK_FINAL,
    TRACK_PEAK,
    TRACK_PEAK_TIME,
    TRACK_INTEGRAL,
    TRACK_AT,
    TRACK_FIRST_TIME,
    TRACK_ACCRUED, // the sum of x over the firings in `counter`, which outputs can read too
} TrackKind;

// A call such as peak(x), which an outcome reads from the cell `result`.
typedef struct {
    TrackKind kind;
    NodeId x, time, counter, result;
} Tracker;

// The cell behind density(X), where X is the counts in the cells from `first` up to `end`.
typedef struct {
    int first, end;
    NodeId leaf;
} Density;

// Events count in the cell `tally` the hosts that they have moved between two cells, so that the
// engine of hosts can choose which. `to` is NOBODY if they leave the model.
typedef struct {
    int from, to, tally;
} Transfer;

enum { NOBODY = -1 };

// In a fit, each continuous draw under `parameters` is a free parameter, and its law is the prior.
// No replica draws it. It is a cell that is loaded, like a swept value, at every advance.
typedef struct {
    const Symbol *symbol;
    int64_t element;
    NodeId draw; // has the law and its arguments, which read only the priors before this one
    NodeId cell;
} Prior;

// A symbol's values. Those that `elements` leaves out are 0; if it is NULL, none is left out.
typedef struct {
    const Symbol *symbol;
    size_t count;
    const int64_t *elements;
    const NodeId *nodes;
    unsigned depends; // of any value
    bool whole;       // every value is a count
    // These are [output][element], and NaN where there is nothing; or NULL.
    const double *data;          // that were observed
    const double *period_starts; // of counts that do not all start at the output before
} Quantity;

typedef VECTOR(Quantity) Quantities;

// Whether a parameter has a value of its own in each replica. A series has none, even if its lag
// has.
static inline bool quantity_is_drawn(const Quantity *quantity) {
    return (quantity->depends & DEPENDS_REPLICA) && !quantity->symbol->series;
}

// A part of the state that the result keeps (model/state.h), or the condition of --given, which
// comes last.
typedef struct {
    const char *group;
    Quantity quantity;
} Kept;

// The result that a forecast starts from: see read/origin.c.
typedef struct OriginTable OriginTable;

// A datum from before a forecast starts, which its result keeps for plots.
typedef struct {
    const Symbol *symbol;
    int64_t element;
    double time, value;
} PastDatum;

typedef struct {
    const char *path, *command, *clock;
    bool is_fit;
    double time;           // the value of t
    Words settings;        // what --set gave it
    VECTOR(JoinAxis) axes; // of its study
    size_t points, rows;   // it has a row for each replica or draw, at each point
    size_t first_row;      // the number of its first replica
    size_t step;           // between the rows that neighbouring replicas take
    size_t values;
    VECTOR(OriginTable *) tables;
    Map names;    // from a table's path to its place among them
    NodeId row;   // a cell: the replica's number, modulo the rows
    NodeId index; // where the replica's values lie in each table of the graph
    VECTOR(PastDatum) past;
} Origin;

// A parameter or an initial value, with one number for the whole study or one for each of its
// samples.
typedef struct {
    const char *name;
    const double *values;
    size_t count;
} NamedValues;

// A run draws each observation, at output times that include those of its rows. For the other
// purposes the rows' times are the only output times, unless no observation has a law.
typedef enum { PURPOSE_RUN, PURPOSE_FILTER, PURPOSE_FIT } Purpose;

typedef struct {
    Purpose purpose;
    double dt;                   // takes the place of the model's own, unless it is 0
    const char *const *settings; // name=value, as --set gives them
    size_t setting_count;
    bool continuous; // the model's counts are made real, and draws in events take their means
    const char *const *sweeps; // name=values, as --sweep gives them
    size_t sweep_count;
    const char *samples;        // a file, or NULL
    const char *pool;           // likewise
    const char *given;          // a condition on the outcomes, or NULL
    const NamedValues *columns; // samples from memory, in place of that file
    size_t column_count;
    bool is_open;     // parameters will change during a run, so assume nothing of their signs
    const char *text; // stands in for the model's own file, unless it is NULL
    const char *from; // the result that a forecast starts from, or NULL
    bool keeps_state, common_numbers;
    StandIns *stand_ins; // for other files, or NULL
} ModelOptions;

// Values are what expressions read, and processes are transitions and events.
typedef enum { NAMES_OF_VALUES, NAMES_OF_OUTCOMES, NAMES_OF_PROCESSES, NAMESPACES } Namespace;

// What the files in src/model/ share while they expand a model.
typedef struct {
    Map names[NAMESPACES]; // to a symbol's id
    Map formulas;          // from a scalar of the file to its place in `parsed`
    VECTOR(const Syntax *) parsed;
    Map elements;          // to the node of an element, a total or a spectral radius
    Map sites, used_sites; // the streams of draws: by where they stand, and as a set
    Map tallies, trackers; // to the cells behind count() and peak() and their like
    Map totals;            // from a counter to its value with that of a forecast's origin
    VECTOR(struct Reading {
        const Symbol *symbol;
        int64_t element;
    })
    reading;           // the elements being spelled out, outermost first
    int depth;         // of the expression at hand
    int64_t instances; // visited so far
    size_t versions;   // made so far
    size_t probed;     // the graph's bytes when memory was last looked at
} Expansion;

struct Model {
    Arena *arena;
    Graph *graph;
    ModelOptions options;
    Files files; // the model's own file is the first
    const char *name, *description;
    const YamlNode *root;      // with `extends` and --set applied to `time`, `record` and the fluid
    bool fluid;                // then only the time, dimensions and parameters are read here
    const YamlNode *particles; // the section, or NULL; whoever reads it calls warnings_add
    const struct Contacts *contacts; // the network, or NULL: see network/contacts.h
    struct People *people;           // on a network, or NULL: see people.h
    Timeline time;
    double dt; // from the options or else the file; 0 if neither gives one
    Study study;
    VECTOR(Symbol *) symbols; // in file order, a base file's first
    Words warnings;

    Nodes cells;    // the leaf of each number in a replica's state
    Nodes counters; // the cells behind count() and cumulative()
    Assignments start;
    Checks start_checks;
    VECTOR(Channel) channels;
    struct Stays *stays;       // see model/stay.h
    Assignments after_burn_in; // made at its end, so that all that counts starts again

    VECTOR(Noise) noises; // none in a continuous model
    bool has_noise;       // some transition or continuous state has `noise`
    VECTOR(ContinuousState) continuous_states;
    struct Infected *infected; // what `infected` lists, or NULL: see reproduction/linear.h
    ArrivalCells arrival_cells;
    VECTOR(Event) events; // but for those that have rows
    VECTOR(RowEvent *) row_events;
    VECTOR(History *) histories;
    Assignments at_whole_times; // made after each unit of time from the start, before its events
    Agenda agenda;
    NodeId output_index; // a cell: how many outputs have been recorded
    // Whether this output is one that `time` asks for. Those that are there only for an observation
    // leave count(), and the outcomes that read it, as they would be without them.
    NodeId is_own_output;
    const bool *own_outputs; // the same, by output; NULL if they all are
    Assignments at_outputs;  // made as each is recorded
    Checks output_checks;
    VECTOR(Tracker) trackers;
    VECTOR(Density) densities;
    VECTOR(Transfer) transfers; // only in a model of individuals
    Quantities parameters, recorded, outcomes;
    VECTOR(Kept) kept;
    Origin *origin;       // of a forecast, or NULL
    VECTOR(Prior) priors; // under PURPOSE_FIT
    VECTOR(Observation) observations;
    // The sum of all their log densities, at an output: finite, or minus infinity. Where a law has
    // impossible arguments, one of `output_checks` fails. It is NODE_ZERO under PURPOSE_RUN.
    NodeId log_weight;

    Expansion expansion;
};

// Everything lives in `arena`.
Model *model_load(Arena *arena, const char *path, const ModelOptions *options, Error *error);
// The same in two steps. Between them, the caller can look at `root` for the model's own `method`,
// and set `options.continuous` to suit it.
Model *model_open(Arena *arena, const char *path, const ModelOptions *options, Error *error);
bool model_expand(Model *model, Error *error);
// Reads only as far as to know that the options' settings name things that the model has.
bool model_check_settings(Arena *arena, const char *path, const ModelOptions *options,
                          Error *error);

// Gives every element of each named symbol a new value, and works out again all that is derived
// from it. False, with nothing changed, if the model would have to be loaded again with these
// values: they change its structure or break one of its checks, or the symbol was a formula.
bool model_bind(Model *model, const NamedValues *values, size_t count);

// Adds a number to the state, 0 at first, and returns its leaf. Its tag is the cell's index.
NodeId model_add_cell(Model *model, unsigned depends, unsigned traits);

// Likewise, for a number of individuals or firings, which transitions change.
NodeId model_add_count(Model *model, bool whole, unsigned traits);

static inline int model_cell_index(const Model *model, NodeId cell) {
    return graph_node(model->graph, cell)->tag;
}

// Whether the cell counts individuals: it is a compartment, or one stage or stratum of one.
static inline bool model_is_headcount(const Model *model, int cell) {
    return graph_has(model->graph, model->cells.items[cell], TRAIT_HEADCOUNT);
}

// How many cells do.
size_t model_headcounts(const Model *model);

// Whether the cell holds a whole number of individuals or firings, and not a real one.
static inline bool model_cell_is_whole(const Model *model, int cell) {
    return graph_has(model->graph, model->cells.items[cell], TRAIT_WHOLE);
}

// The section that makes it a model of individuals, each in one compartment; or NULL.
static inline const char *model_individuals(const Model *model) {
    return model->particles ? "particles" : yaml_get(model->root, "network") ? "network" : NULL;
}

// The time from the start to the last output.
static inline double model_duration(const Model *model) {
    return model->time.outputs[model->time.count - 1] - model->time.start;
}

bool quantity_is_additive(const Model *model, const Quantity *quantity);
// Whether an outcome can only be 0 or 1, as a comparison can.
bool quantity_is_indicator(const Model *model, const Quantity *quantity);

// The test that `gap` has passed through 0. The solver keeps in the cell `side` the sign that the
// gap had a moment ago, or 0 while events may make it jump.
typedef struct {
    NodeId side, gap;
} Crossing;

bool crossing_of(const Graph *graph, NodeId comparison, Crossing *crossing);

// Whether an expression reads a random draw.
bool priors_reads_draw(Graph *graph, NodeId id);

// The symbol that has this name among those that one of `kind` must differ from, or NULL.
Symbol *model_find(const Model *model, SymbolKind kind, const char *name);
// Reads each symbol of a kind in file order, until one fails.
typedef bool (*SymbolReader)(Model *model, Symbol *symbol, Error *error);
bool model_each_symbol(Model *model, SymbolKind kind, SymbolReader read, Error *error);
// Offers the name of each symbol whose kind is from `first` to `last`.
void model_offer_names(const Model *model, SymbolKind first, SymbolKind last,
                       Suggestion *suggestion);
// Adds a symbol, in the place of any that has its name.
void model_declare(Model *model, Symbol *symbol);

void model_warn(Model *model, Place place, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif
