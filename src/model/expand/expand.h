// Expansion turns an expression, for one element of its entry, into a node of the model's graph. A
// failure is NODE_NONE, with its cause in the scope's error.
//
// Entries may stand in any order, so each is read when something first names it. Reading it expands
// its own expressions, which may name others. The files that take part therefore call each other,
// and this one header declares what they share.
#ifndef EPISIM_MODEL_EXPAND_EXPAND_H
#define EPISIM_MODEL_EXPAND_EXPAND_H

#include "model/model.h"

typedef enum {
    CONTEXT_PARAMETER, // reads parameters only
    CONTEXT_INITIAL,   // reads initial values, and series at the start
    CONTEXT_CURRENT,   // reads the state and the time
    CONTEXT_RATE,      // likewise, as a factor of a rate, whose last bit does not matter
    CONTEXT_OUTPUT,    // reads counters and outputs too
    CONTEXT_OUTCOME,   // reads the run through final(), peak() and the like
} Context;

enum { POSITION_UNBOUND = -1 };

// An index and its position, from 0. Without a binder, it is a name for the node `value`.
typedef struct Binding {
    const char *name;
    const Binder *binder;
    const Dimension *dimension; // NULL if it runs over compartments
    int64_t position;
    bool stratum; // added by `stratify`
    NodeId value;
    const struct Binding *outer;
} Binding;

// A condition under which an expression is reached.
typedef struct Guard {
    NodeId condition;
    const struct Guard *outer;
} Guard;

// Where an expression stands: what it may read, and which element it is being expanded for.
typedef struct {
    Model *model;
    const Symbol *owner; // whose entry this is, or NULL
    Context context;
    const Binding *bindings; // innermost first
    const Guard *guard;
    Checks *checks;  // where checks on the run go
    NodeId occasion; // numbers its draws; NODE_NONE where there can be none
    uint64_t salt;   // tells an entry's expressions apart, for their draws
    Error *error;
} Scope;

// Without bindings. What may be drawn, and when, follows from the owner's kind.
Scope scope_outermost(Model *model, const Symbol *owner, Context context, Error *error);
// Binds the owner's indices, in `storage`, to an element or to POSITION_UNBOUND.
Scope scope_of_element(Scope scope, int64_t element, Binding storage[MAX_RANK]);
// The element of its owner that the scope is bound to.
int64_t scope_element(const Scope *scope);
Scope scope_within(const Scope *scope, Context context);
// The same, but no longer as a factor of a rate.
Scope scope_exact(const Scope *scope);

// Starts an unbound binding, checking that its binder names a dimension or compartments.
bool binding_open(Model *model, const Binder *binder, Binding *binding, Error *error);
int64_t binding_extent(const Binding *binding);

const Binding *scope_binding(const Scope *scope, const char *name);
// The symbol that a name stands for, directly or as an index over compartments. It may be NULL,
// and need not be prepared.
Symbol *scope_symbol(const Scope *scope, const char *name);

// The index that a bare name takes along one of its axes, or NULL if there is no single one.
// `rivals`, if not NULL, gets the number of indices over that dimension.
const Binding *scope_implied(const Scope *scope, const Symbol *symbol, size_t axis, int *rivals);
// The index by which `stratify` fixes this axis, so that subscripts and totals leave it out; or
// NULL.
const Binding *scope_stratum(const Scope *scope, const Symbol *symbol, size_t axis);
// For each axis of the symbol, the subscript that `reference` gives it, or NULL if it is implied.
bool scope_subscripts(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                      const Syntax *subscripts[MAX_RANK]);

// scope.c also parses expressions and checks their names, whether or not any element reaches them.

// Parses a scalar once, however often it is asked for. `what` names it in messages.
const Syntax *names_parse(const Scope *scope, const YamlNode *yaml, const char *what);
// Likewise, for a `from` or a `to`.
const Syntax *names_parse_side(const Scope *scope, const YamlNode *yaml, const char *what);

// Whether the expression, as written, reads compartments or counters.
bool names_read_state(const Scope *scope, const Syntax *syntax);

// Checks the names in the arguments of a call that is not one of a function.
bool names_check_operands(const Scope *scope, const Syntax *call);

// expand.c

NodeId expand(const Scope *scope, const Syntax *syntax);
// Expands an operand whose exact value matters even inside a rate.
NodeId expand_exactly(const Scope *scope, const Syntax *syntax);
// Expands what matters only where `taken` is true. What is wrong in a branch that the parameters
// rule out is no error.
NodeId expand_branch(const Scope *scope, NodeId taken, const Syntax *syntax);

// `what` names the scalar in messages.
NodeId expand_yaml(const Scope *scope, const YamlNode *yaml, const char *what);
// A finite value that is the same in every replica and at all times.
NodeId expand_known(const Scope *scope, const YamlNode *yaml, const char *what);
// What shapes the model is shared by all the points of a study. Reports a value that is not.
bool expand_is_fixed(const Scope *scope, NodeId node, Place place, const char *what);
// A known value that is also the same at every point.
bool expand_constant(const Scope *scope, const YamlNode *yaml, const char *what, double *value);
// A constant whole number from 1 to `limit`.
bool expand_whole(const Scope *scope, const YamlNode *yaml, const char *what, int limit,
                  int *value);

// The value of t.
NodeId expand_time(const Scope *scope);
// A value of t as a time since the start.
NodeId expand_elapsed(const Scope *scope, NodeId t);
// Reports an error at `place` and is NODE_NONE.
NodeId expand_fail(const Scope *scope, Place place, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Requirements on values. One that the parameters settle is checked at once; any other is left for
// the replicas to check, in the scope's list. Each returns the value to use, or NODE_NONE.

// What a message calls the value: "<title> <element>", as in "the initial value of S".
typedef struct {
    const char *title;
    const Symbol *symbol;
    int64_t element;
    Place place;
} Subject;

// Whether the parameters break a requirement, at the points where the scope is reached.
typedef struct {
    bool found;
    bool everywhere; // the study has no bearing on it
    size_t point;    // the first at which it is broken
} Violation;

// None is found if `holds` is not known.
Violation checks_examine(const Scope *scope, NodeId holds);
// Names the point in the scope's error, and is NODE_NONE.
NodeId checks_blame(const Scope *scope, Violation violation);

// The message is "<subject> is <value><problem>".
NodeId checks_require(const Scope *scope, const Subject *subject, NodeId value, NodeId holds,
                      const char *problem, const char *hint);

NodeId checks_defined(const Scope *scope, const Subject *subject, NodeId value);
NodeId checks_finite(const Scope *scope, const Subject *subject, NodeId value);
// A number of individuals. If it must be `whole`, one within rounding of that is rounded.
NodeId checks_count(const Scope *scope, const Subject *subject, NodeId value, bool whole);

// elements.c

enum { ELEMENT_ERROR = -1, ELEMENT_OUTSIDE = -2 };

// The position that a subscript gives on an axis, or that is implied if it is NULL. Both this and
// the next are ELEMENT_OUTSIDE, with no error, beyond the end of a dimension.
int64_t elements_position(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                          size_t axis, const Syntax *subscript);
int64_t elements_locate(const Scope *scope, const Syntax *reference, Symbol *symbol);

// The value of the element that `reference` names.
NodeId elements_expand(const Scope *scope, const Syntax *reference);
// The value of an element of a prepared symbol, as the scope sees it. Errors point at `reference`.
NodeId elements_read(const Scope *scope, const Syntax *reference, Symbol *symbol, int64_t element);
// An element as its own entry defines it: for a compartment or a variable, its initial value.
NodeId elements_define(Model *model, Symbol *symbol, int64_t element, Error *error);

// Whether the scope can read what changes during a run. If not, it reports `reference`.
bool elements_may_read_time(const Scope *scope, const Syntax *reference);

// Compartments and variables give their current values. Only a parameter or a definition may be
// sparse.
bool quantity_read(Model *model, Symbol *symbol, Quantity *quantity, Error *error);
// The same, with no element left out.
Quantity quantity_dense(Model *model, Quantity quantity);

// functions.c and draws.c

// Checks a call's name and number of arguments.
bool functions_check(const Scope *scope, const Syntax *call);
NodeId functions_expand(const Scope *scope, const Syntax *call);
// Adds the cells of a sum of compartments, once for each time that it names them. False if that
// takes `visits` past its limit.
bool expand_list_cells(Model *model, NodeId headcount, int *visits, Nodes *cells);

// Whether this is count(), cumulative(), accrued() or recent(), which name a transition or an
// event.
bool functions_counts(const Syntax *syntax);

NodeId draws_expand(const Scope *scope, const Syntax *call, Op law, const NodeId *arguments);
// A draw that the compiler itself asks for. `ordinal` tells apart those of one scope.
NodeId draws_make(const Scope *scope, Op law, int ordinal, const NodeId *arguments);
// The site that names the stream of such a draw.
int32_t draws_site(const Scope *scope, int ordinal);

NodeId density_expand(const Scope *scope, const Syntax *call);
// Whether the scope can read a value that differs between hosts, and the error if it cannot.
bool density_is_readable(const Scope *scope);
NodeId density_refuse(const Scope *scope, Place place);

// neighbours.c

NodeId neighbours_expand(const Scope *scope, const Syntax *call);
// Whether the scope is that of a trait.
bool people_is_trait(const Scope *scope);

// sums.c: sum(... for ...), total(...), and the instances of indices.

NodeId sums_expand(const Scope *scope, const Syntax *syntax);
NodeId sums_total(const Scope *scope, const Syntax *call);

// The symbol that a call's only argument names, prepared. Otherwise it reports that.
Symbol *sums_named_symbol(const Scope *scope, const Syntax *call);

// `instance` is the combination's flat row-major position. False ends the visits.
typedef bool (*InstanceVisitor)(const Scope *scope, int64_t instance, void *context);

// Visits the instances of the owner of a scope that has no bindings yet, in rising order, less
// those at which a sparse table makes `gate` 0.
bool instances_of_owner(Scope scope, const Syntax *gate, InstanceVisitor visit, void *context);

// How many things one instance comes to. Whatever fails counts as none.
typedef size_t (*InstanceYield)(const Scope *scope, int64_t instance, void *context);

// What the instances of the scope's owner all but surely exceed together, judging by a sample; 0 if
// they are too few to sample. It lets a model that is far too large be refused before it is built.
double instances_least_yield(Scope scope, const Syntax *gate, InstanceYield yield, void *context);

// Puts positions or elements in rising order.
void instances_sort(int64_t *numbers, size_t count);

// counters.c: count() and cumulative().

NodeId counters_count(const Scope *scope, const Syntax *call);
NodeId counters_cumulative(const Scope *scope, const Syntax *call);
// accrued() adds up a value for each of them.
NodeId counters_accrued(const Scope *scope, const Syntax *call);

// Whether the node is one that counters_count gives.
bool counters_is_count(const Graph *graph, NodeId id);
// Whether one of the expressions has such a node in it.
bool counters_reads_count(Graph *graph, const NodeId *nodes, size_t count);

// read/contacts.c

// Sets model->contacts, if the model has a `network` section.
bool model_read_contacts(Model *model, Error *error);
// Whether a call is size(network), and its value.
bool contacts_is_size(const Scope *scope, const Syntax *call);
NodeId contacts_expand_size(const Scope *scope, const Syntax *call);

// read/outputs.c

// The value of a tracker, whose `result` need not be set. Equal ones share a cell.
NodeId outcomes_track(Model *model, Tracker tracker);

// The same value, but NaN where its last operation is 0/0.
NodeId outcomes_finish(Model *model, NodeId value);

// read/values.c and read/series.c

// Reads a symbol's dimensions and its values, once.
bool symbol_prepare(Model *model, Symbol *symbol, Error *error);

// What the entry's expressions may read.
Context values_context(const Symbol *symbol);

// The item that gives an element its value, or NULL.
const Item *values_find(const Symbol *symbol, int64_t element);

// These make the scope's owner a series: of a file's curves, or of its `{times, values}`.
bool series_create(const Scope *scope, Symbol *symbol, const JoinSeries *curves);
bool series_create_inline(const Scope *scope, Symbol *symbol);

// For `episim check`: how the times of its first element were understood.
void series_describe(const Model *model, const SeriesData *series, Text *out);

// An element's value at a time since the start, which is NODE_TIME or a constant.
NodeId series_read(Model *model, const Symbol *symbol, int64_t element, NodeId time);

// study/versions.c and study/scenarios.c

// The symbol that the study may vary under this name, or NULL after reporting it.
Symbol *versions_find(const Model *model, const char *name, Place place, Error *error);

// The version that holds wherever no scenario sets the symbol.
Symbol *versions_base(Model *model, Symbol *symbol);
// Adds a version that holds where `elsewhere` is false.
void versions_add(Model *model, Symbol *symbol, const YamlNode *value, NodeId elsewhere);

bool versions_prepare(Model *model, Symbol *symbol, Error *error);

// What a symbol's name means in an entry, which may be NULL. In a scenario it is the scenario's own
// version, except that in that version itself it is the model's, as in `beta: 0.5 * beta`.
Symbol *versions_seen_by(Symbol *symbol, const Symbol *entry);

// Whether a version holds at any point.
bool versions_is_used(const Model *model, const Symbol *version);

// One version's value of an element, which holds wherever it is not overruled.
typedef struct {
    NodeId overruled, value;
} VersionValue;

typedef VECTOR(VersionValue) VersionValues;

// The element's value at every point. A later version wins.
NodeId versions_merge(Graph *graph, VersionValues values);

// Works out a version's `swept`. A swept value may be a date, so this waits for the timeline.
bool sweeps_prepare(Model *model, Symbol *version, Error *error);

#endif
