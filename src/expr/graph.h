// Scalar expressions as one shared graph. Equal expressions are the same node, and a node's
// operands always have lower numbers than it has.
//
// Construction simplifies only in ways that change no bit of a result, so a term that a table makes
// zero can vanish without a trace.
//
// A node that reads only parameters is *known*, and holds its value. graph_bind gives parameters
// new values afterwards. That is right only while all that was built from the old values still
// holds, so the graph notes what was relied on: a node's traits, and whether its value was read.
#ifndef EPISIM_EXPR_GRAPH_H
#define EPISIM_EXPR_GRAPH_H

#include <stdint.h>

#include "base/map.h"
#include "expr/op.h"

typedef int32_t NodeId;

// NODE_NONE reports a failure. Given as an operand, it is the result too.
enum { NODE_NONE = -1, NODE_ZERO = 0, NODE_ONE = 1, NODE_TIME = 2 };

// What makes a value change. With none of these it is a literal.
enum {
    DEPENDS_PARAMETER = 1,
    DEPENDS_REPLICA = 2, // drawn when the replica starts
    DEPENDS_EPOCH = 4,   // changes only at events of the model's `events` and at breaks in time
    DEPENDS_STATE = 8,   // changes with transitions
    DEPENDS_TIME = 16,
    DEPENDS_GRID = 32,    // has a meaning at output times only
    DEPENDS_SCRATCH = 64, // the method's own working values
    DEPENDS_HOST = 128,   // differs between hosts that are particles
    DEPENDS_POINT = 256,  // a parameter that differs between scenarios, swept values or samples

    DEPENDS_REAL = 512,           // with DEPENDS_STATE: it reads a count that may be a fraction
    DEPENDS_CONTINUOUS = 1024,    // with DEPENDS_STATE: it reads a continuous state
    DEPENDS_NEIGHBOURS = 1 << 15, // with DEPENDS_HOST: it reads neighbours()
    DEPENDS_KNOWN = DEPENDS_PARAMETER | DEPENDS_POINT, // with only these, the host evaluates it
    DEPENDS_START = DEPENDS_KNOWN | DEPENDS_REPLICA,   // with only these, a replica keeps it as is
};

typedef struct {
    double value;  // if it is known: at the first point
    int32_t tag;   // a cell, a table's offset, or the site that names a draw's stream
    int32_t first; // of its operands, in Graph.operands
    int32_t count;
    int32_t column; // of its values in Graph.columns, if it is known but not constant
    uint16_t depth, depends;
    uint8_t op, traits;
    bool is_pinned; // its value has shaped something, such as a table, a size or a check
    bool is_open;   // it reads a parameter that is expected to change: see graph_open
} Node;

typedef VECTOR(NodeId) Nodes;

typedef struct {
    Arena *arena;
    VECTOR(Node) nodes;
    Nodes operands;
    VECTOR(double) tables; // for OP_SEARCH and OP_LOOKUP: each is a row's length, then its items
    Map table_offsets;
    size_t points;
    VECTOR(double *) columns; // each has a value for every point
    bool is_built;            // from then on, reading a value does not pin it
    NodeId *buckets;
    size_t bucket_count;
} Graph;

Graph *graph_create(Arena *arena);

// Those of its nodes and their values.
static inline size_t graph_bytes(const Graph *graph) {
    return graph->nodes.count * sizeof(Node) + graph->operands.count * sizeof(NodeId) +
           graph->columns.count * graph->points * sizeof(double);
}

NodeId graph_literal(Graph *graph, double value);
// Each of these three calls makes a new leaf.
NodeId graph_parameter(Graph *graph, double value);
// `values` has one for each point, and is copied.
NodeId graph_parameter_by_point(Graph *graph, const double *values);
NodeId graph_cell(Graph *graph, int cell, unsigned depends, unsigned traits);
// Says of a parameter that nothing has read yet that its value will change. What is built on it
// then assumes only `traits` of it. With `by_point`, it keeps a value for each point even while
// they are all the same.
void graph_open(Graph *graph, NodeId leaf, unsigned traits, bool by_point);

NodeId graph_apply(Graph *graph, Op op, int32_t tag, const NodeId *operands, size_t count);
NodeId graph_unary(Graph *graph, Op op, NodeId a);
NodeId graph_binary(Graph *graph, Op op, NodeId a, NodeId b);
NodeId graph_if(Graph *graph, NodeId condition, NodeId a, NodeId b);
// 1 where `a` is not 0.
NodeId graph_truth(Graph *graph, NodeId a);
// Joins the nodes with OP_MIN, OP_MAX, OP_AND or OP_OR in a balanced tree; `empty` if there are
// none.
NodeId graph_fold(Graph *graph, Op op, const NodeId *nodes, size_t count, NodeId empty);

// The tag for OP_SEARCH or OP_LOOKUP in a table of these items.
int32_t graph_table(Graph *graph, const double *items, size_t count);
// Likewise, with several rows that are searched one at a time.
int32_t graph_table_of_rows(Graph *graph, const double *items, size_t rows, size_t length);

// Valid until the next node is made.
static inline const Node *graph_node(const Graph *graph, NodeId id) {
    return &graph->nodes.items[id];
}

static inline NodeId graph_operand(const Graph *graph, NodeId id, int index) {
    return graph->operands.items[graph_node(graph, id)->first + index];
}

static inline bool graph_depends(const Graph *graph, NodeId id, unsigned on) {
    return (graph_node(graph, id)->depends & on) != 0;
}

static inline bool graph_has(const Graph *graph, NodeId id, unsigned traits) {
    return (graph_node(graph, id)->traits & traits) == traits;
}

// Like graph_has, for code that cannot do without the traits. An open node that has them at present
// must keep them from now on.
bool graph_assume(Graph *graph, NodeId id, unsigned traits);

static inline bool graph_is_constant(const Graph *graph, NodeId id) {
    return !graph_depends(graph, id, ~(unsigned)DEPENDS_PARAMETER);
}

// Whether it is a constant at each point.
static inline bool graph_is_known(const Graph *graph, NodeId id) {
    return !graph_depends(graph, id, ~(unsigned)DEPENDS_KNOWN);
}

// Of a known node, for a use that is repeated after each binding, such as a copy to the device.
static inline double graph_current_value(const Graph *graph, NodeId id, size_t point) {
    const Node *node = graph_node(graph, id);
    return node->depends & DEPENDS_POINT ? graph->columns.items[node->column][point] : node->value;
}

// For any other use: these two pin the value.
static inline double graph_value_at(const Graph *graph, NodeId id, size_t point) {
    if (!graph->is_built) {
        graph->nodes.items[id].is_pinned = true;
    }
    return graph_current_value(graph, id, point);
}

static inline double graph_value(const Graph *graph, NodeId id) {
    return graph_value_at(graph, id, 0);
}

// Whether no operation could tell the two apart.
bool graph_values_match(double a, double b);

// Evaluates expressions on the host, with the bits that a device gives in double precision. It
// holds a value for each node that the graph had when it was made.
typedef struct {
    const Graph *graph;
    double *values;
    uint64_t *stamps; // the round in which each value was set
    uint64_t round;
    size_t point; // 0 at first; reset the evaluator after changing it
} Evaluator;

Evaluator evaluator_create(Arena *arena, const Graph *graph);
// Forgets every value.
void evaluator_reset(Evaluator *evaluator);
// Gives a value to a leaf, such as NODE_TIME, or overrides any other node's.
void evaluator_set(Evaluator *evaluator, NodeId id, double value);
// NaN if it reads a cell or a time that was not set.
double evaluator_get(const Evaluator *evaluator, NodeId id);

typedef struct {
    NodeId leaf;
    const double *values;
    size_t count; // 1, or a divisor of the points: point p takes the value p % count
} LeafValues;

// Sets the leaves, and works out every known node again that reads them. If what was built from the
// graph would then be wrong, it changes nothing and is false.
bool graph_bind(Graph *graph, const LeafValues *leaves, size_t count);

#endif
