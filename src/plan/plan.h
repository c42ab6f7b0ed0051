// A model lowered for one method: the layout of a replica's state, the routines that work on it,
// and the hand-written kernel files that call them. It knows no device API.
#ifndef EPISIM_PLAN_PLAN_H
#define EPISIM_PLAN_PLAN_H

#include "base/precision.h"
#include "expr/algebra.h"
#include "expr/piecewise.h"
#include "model/model.h"
#include "plan/engine.h"

typedef uint32_t uint;
#include "model/launch.cl"

typedef VECTOR(int32_t) Integers;

typedef enum {
    ATOM_OPERATION, // its `count` operands follow; `index` is the node's tag
    ATOM_CELL,
    ATOM_TEMPORARY, // a local variable; tabled routines use cells instead
    ATOM_CONSTANT,  // in the plan's constants
    ATOM_POINT,     // in the plan's `varying`; only model_point reads these
    ATOM_LITERAL,   // `index` is a node
    ATOM_TIME,
    ATOM_OUTPUT, // a target only: a place in what the routine writes out
} AtomKind;

typedef struct {
    uint8_t kind;
    uint8_t op;   // also of the operation that gave a temporary its value
    bool guarded; // it must allow for 0 * infinity, 0 / 0 or NaN
    int32_t count, index;
} Atom;

typedef struct {
    Atom target;
    size_t first, count; // of the routine's atoms, in prefix order
    NodeId node;
    bool intermediate; // later statements read it
} Statement;

// What a routine may take from cells that other routines keep current.
typedef enum {
    REUSE_NOTHING,
    REUSE_DRAWS, // what depends on a replica's own draws alone
    REUSE_EPOCH, // also what no transition changes, which model_refresh computes
} Reuse;

// A table for the kernel file that runs a routine's parts. The macro `name` says where it begins.
typedef struct {
    const char *name;
    const int32_t *items;
    size_t count;
    size_t cell_stride; // unless it is 0, every item that far apart is a cell, and becomes its slot
} PartTable;

// A set of assignments that a device makes all at once, put in order as statements.
typedef struct {
    const char *name; // the function is model_<name>
    bool vector;      // it works on all the lanes together
    Reuse reuse;
    bool incremental; // tabled, and its intermediate values last, so that slices can update them
    // Its parts are added by routine_append, and one member of a team runs each by itself. It is
    // tabled in either form of the plan.
    bool in_parts;
    VECTOR(PartTable) tables;
    Assignments assignments;
    Nodes outputs; // written out in this order
    // Values that it keeps in cells, for later routines to read. If it is unrolled, they are
    // shared.
    Nodes kept;
    // If this is set, the outputs are rates, and each is one statement. It says where each
    // stratum's begin, and then where the last one's end.
    const size_t *strata;
    size_t stratum_count;

    VECTOR(Statement) statements;
    VECTOR(Atom) atoms;
    // Runs of statements' numbers, in a tabled routine. The first run is the whole routine.
    Integers slices;
} Routine;

// What the plan knows of a node of the graph.
typedef struct {
    bool moves;         // some transition changes it; S + I + R, in a closed population, does not
    uint64_t signature; // of a count or a sum of counts: see sign_cells
    int32_t home;       // the cell that keeps it current, or -1
    int32_t shared;     // the cell, plus 1, that holds it during the event or step at hand; or 0
    int32_t constant;   // its place among the constants, or -1

    // Only while a routine is compiled:
    bool is_kept;
    int32_t uses, size;
    Atom holder;
} NodeInfo;

typedef enum { FORM_AUTO, FORM_UNROLLED, FORM_TABLED } Form;

typedef struct {
    const Engine *engine;
    const char *method; // as a result names it
    Precision precision;
    Form form; // changes no bit of a result
    double dt; // 0 if the method takes none
    // Each advance ends with a state that is complete at its time, and may then be copied or be
    // given other parameters. A run through fixed outputs has no need of that.
    bool resumable;
} PlanOptions;

// A macro for the kernel files.
typedef struct {
    const char *name;
    const char *text; // or NULL: then it is the place of `cell` in the state
    int cell;
} Macro;

typedef struct RowsPlan RowsPlan;
typedef struct ArrivalsPlan ArrivalsPlan;

// The cells of a replica's queues, which lie beside its state if it has stays: see plan/stays/.
typedef struct {
    size_t cells, expected; // that it needs at least, and will probably need
    bool grow;              // it may need more, and then asks for them
    bool may_start_again;   // whoever runs it will do that, expecting more, if cells are refused
    _Atomic size_t refused; // a number of cells that a device had no room for; or 0
} QueueSizes;

struct Plan {
    Arena *arena;
    Model *model;
    Graph *graph;
    PlanOptions options;
    const void *section; // what the engine read of its own section, or NULL

    // A small model's routines are unrolled, with its state in registers. A large one's are loops
    // over tables, so that the code does not grow with its dimensions.
    bool tabled;
    bool needs_tables; // the engine has no other form for this model
    int widest;        // the widest vectors that the method's kernel can use
    int most_lanes;    // above the width, a work-item interleaves several vectors of replicas
    // Between any two launches, the states are all that it takes to go on with a slab that is not
    // the first.
    bool pausable;
    bool takes_assistants;     // the rest of a warp can help the work-item that has a replica
    const double *point_steps; // if each point has a `dt` of its own; options.dt is the shortest
    double step_tolerance;     // the share by which a count may change in an adaptive step; or 0
    bool vector_draws;         // the kernel files call the samplers
    bool scalar_draws;         // likewise, for one replica at a time
    VECTOR(Routine *) routines;
    VECTOR(Macro) macros;
    VECTOR(const char *) files; // which come after the routines
    Nodes constants;
    Assignments varying; // constants that differ between points: a replica keeps its own in cells
    Integers tables;     // the method's own

    // The model's cells come first. `slots` says where each lies in a replica's state, in which
    // the `saved_cells` that outlast a launch come first.
    VECTOR(bool) saved;
    VECTOR(int) scratch;
    int *slots;
    int *model_slots; // another order for the model's cells, or NULL
    size_t alignment; // of each replica's state, in cells; or 0
    size_t saved_cells;
    QueueSizes queues;
    size_t trailing_cells; // the last of those: the method's own data, which no routine reaches
    NodeId clock, now, fault, fault_value; // cells that every method has
    NodeId log_weight, is_soft; // cells of a filter and of a fit (weighing.c), or else NODE_ZERO

    // A cell: the length of the step just taken, if its changes were spread over it; or 0.
    NodeId leap;
    struct Paths *paths; // of the continuous states, or NULL: see continuous.h

    RowsPlan *rows;         // or NULL
    ArrivalsPlan *arrivals; // NULL if there are none, or counts are real
    uint64_t *signatures;   // by cell of the model: what those two add to NodeInfo.signature

    NodeId *rates;   // by channel, with their needs and breaks in time worked in
    bool closed;     // no count can overflow
    bool has_stops;  // there are events, or breaks in time
    Piecewise steps; // of the rates
    Piecewise conditions;
    NodeId triggered; // whether a `when` has changed since it was last evaluated
    Checks checks;
    size_t series, finals; // values written at each output, and at the end
    // What the engine adds up on the host as whole numbers. They end with `point_sums` for each
    // point, and those before belong to the first. In a result they take `observed_bytes`.
    size_t sums, point_sums;
    double observed_bytes;

    // Gathered while other routines are compiled, for those that are compiled last.
    Assignments start, refresh, noise_draws;
    Nodes stops; // times of scheduled events
    VECTOR(NodeInfo) node_info;
};

enum { WARP = 32, LARGEST_TEAM = 512 };

// Whether the kernel keeps its copies of states in global memory, where teams can work on them.
static inline bool plan_has_workspace(const Plan *plan) {
    return plan->tabled && plan->options.engine->copies;
}

// Whether each replica chooses its steps as it goes.
static inline bool plan_is_adaptive(const Plan *plan) {
    const Steps steps = plan->options.engine->steps;
    return steps == STEPS_ADAPTIVE || (steps == STEPS_FIXED && plan->options.dt == 0);
}

// Whether it makes one transition at a time, at its exact time.
static inline bool plan_is_exact(const Plan *plan) {
    return plan->options.engine->steps == STEPS_NONE && !plan->options.engine->continuous;
}

static inline bool plan_is_single(const Plan *plan) {
    return plan->options.precision == PRECISION_SINGLE;
}

// Whether a cell must stay whole in single precision, which holds it up to 2^24 and not 2^53.
static inline bool plan_cell_is_narrow(const Plan *plan, int cell) {
    return plan_is_single(plan) && model_cell_is_whole(plan->model, cell);
}

// Where a cell lies in the state, once the plan has been laid out.
static inline int plan_slot(const Plan *plan, NodeId leaf) {
    return plan->slots[graph_node(plan->graph, leaf)->tag];
}

// Whether an expression makes a random draw.
bool plan_has_draws(const Plan *plan);

// For the methods:

int plan_add_cell(Plan *plan, bool saved);
// A new cell's leaf. With a name, the kernel files know it as CELL_<name>.
NodeId plan_add_leaf(Plan *plan, const char *name, unsigned depends, unsigned traits, bool saved);
// Likewise, for a working value of the method, of which nothing is known.
NodeId plan_add_working(Plan *plan, const char *name, bool saved);
void plan_name_cell(Plan *plan, const char *name, int cell);
// A run of `count` cells, and at least one, for a method's own use. The name is that of the first,
// whose leaf is returned; the others' leaves follow it in order.
NodeId plan_add_leaves(Plan *plan, const char *name, size_t count, unsigned traits, bool saved);
void plan_define(Plan *plan, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
// Appends kernel files, whose names end with NULL.
void plan_add_files(Plan *plan, const char *const *files);
// Appends a row that consists of 32-bit integers.
void plan_add_row(const Plan *plan, Integers *table, const void *row, size_t bytes);
void plan_assign(Plan *plan, Assignments *assignments, NodeId leaf, NodeId value);

// Orders the routine's statements, and adds it to the plan.
Routine *routine_compile(Plan *plan, Routine routine);
// The same, for a routine that has only assignments and works on one replica.
void routine_add(Plan *plan, const char *name, Reuse reuse, Assignments assignments);
// Likewise, for one that works on all the lanes together, and may reuse anything.
void routine_add_vector(Plan *plan, const char *name, Assignments assignments);
// Adds a part, whose assignments are made all at once. Returns where its statements end.
int32_t routine_append(Plan *plan, Routine *routine, Assignments assignments);
// Compiles model_point, after every other routine.
void routine_compile_point(Plan *plan);
// Extends `node_info` to the nodes that have been made since the last call.
void node_info_update(Plan *plan);
// Whether only events and breaks in time change it. Its NodeInfo must be up to date.
bool node_is_steady(const Plan *plan, NodeId id);

// Makes the routine set the fault cells if one of the checks fails.
void faults_add_checks(Plan *plan, const Checks *checks, Assignments *assignments);

// How far from 1 the shares may sum on a device, where they may be in single precision.
#define SHARE_SLACK 1e-6
// A channel's rate, but NaN if its shares change during the run and do not sum to 1.
NodeId faults_checked_rate(Plan *plan, size_t channel);

#endif
