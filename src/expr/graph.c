// The graph is built by hash-consing: a new node is looked up by its operation and operands, so
// comparing two expressions is comparing two numbers. An operation on known nodes is evaluated as
// it is made, by the same code that evaluates expressions for reports. That code must round exactly
// as a device does in double precision, since either may compute a given value.
#include "expr/graph.h"

#include <math.h>
#include <string.h>

#include "maths/root.h"
#include "maths/spectral_radius.h"

typedef double (*NodeReader)(const void *context, NodeId id);

static double search(const double *table, double x, double lag, double first) {
    size_t low = (size_t)first;
    for (size_t high = low + (size_t)table[0]; low < high;) {
        const size_t middle = (low + high) / 2;
        if (table[1 + middle] + lag <= x) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (double)low;
}

static double radius_of(const Graph *graph, const Node *node, const NodeId *operands,
                        NodeReader read, const void *context) {
    const double *table = &graph->tables.items[node->tag + 1];
    Arena scratch = {0};
    MatrixEntry *entries = ARENA_NEW(&scratch, MatrixEntry, node->count);
    for (int i = 0; i < node->count; i++) {
        entries[i] = (MatrixEntry){(size_t)table[1 + i], read(context, operands[i])};
    }
    const double radius =
        spectral_radius(&(Matrix){(size_t)table[0], (size_t)node->count, entries});
    arena_free(&scratch);
    return radius;
}

static double root_of(const Graph *graph, const Node *node, const NodeId *operands, NodeReader read,
                      const void *context) {
    const double *program = &graph->tables.items[node->tag + 1];
    Arena scratch = {0};
    double *registers = ARENA_NEW(&scratch, double, (size_t)program[ROOT_REGISTERS]);
    for (int i = 0; i < node->count; i++) {
        registers[i] = read(context, operands[i]);
    }
    const double root = maths_root(registers, program);
    arena_free(&scratch);
    return root;
}

// One operation, given a way to read its operands. A draw is NaN: only devices draw.
static double evaluate_operation(const Graph *graph, const Node *node, const NodeId *operands,
                                 NodeReader read, const void *context) {
    const OpInfo *info = op_info(node->op);
    if (op_is_draw(node->op) || node->count == 0) {
        return NAN;
    }
    double result = read(context, operands[0]);
    if (info->unary) {
        return info->unary(result);
    }
    if (info->binary) {
        return info->binary(result, read(context, operands[1]));
    }
    if (info->log_density || info->of_many) {
        double x[4];
        for (int i = 0; i < node->count; i++) {
            x[i] = read(context, operands[i]);
        }
        return (info->of_many ? info->of_many : info->log_density)(x);
    }
    switch (node->op) {
    case OP_IF:
        return read(context, operands[result != 0 ? 1 : 2]);
    case OP_FMA:
        return fma(result, read(context, operands[1]), read(context, operands[2]));
    case OP_SEARCH:
        return search(&graph->tables.items[node->tag], result, read(context, operands[1]),
                      read(context, operands[2]));
    case OP_LOOKUP:
        return graph->tables.items[node->tag + 1 + (int)result];
    case OP_SPECTRAL_RADIUS:
        return radius_of(graph, node, operands, read, context);
    case OP_ROOT:
        return root_of(graph, node, operands, read, context);
    case OP_SUM:
        for (int i = 1; i < node->count; i++) {
            result += read(context, operands[i]);
        }
        return result;
    default: // OP_DOT
        result = 0;
        for (int i = 0; i < node->count; i += 2) {
            const double a = read(context, operands[i]);
            const double b = read(context, operands[i + 1]);
            result = a == 0 || b == 0 ? result : fma(a, b, result);
        }
        return result;
    }
}

Evaluator evaluator_create(Arena *arena, const Graph *graph) {
    return (Evaluator){.graph = graph,
                       .values = ARENA_NEW(arena, double, graph->nodes.count),
                       .stamps = ARENA_NEW(arena, uint64_t, graph->nodes.count),
                       .round = 1};
}

void evaluator_reset(Evaluator *evaluator) {
    evaluator->round++;
}

void evaluator_set(Evaluator *evaluator, NodeId id, double value) {
    evaluator->values[id] = value;
    evaluator->stamps[id] = evaluator->round;
}

static double read_node(const void *evaluator, NodeId id) {
    return evaluator_get(evaluator, id);
}

double evaluator_get(const Evaluator *evaluator, NodeId id) {
    const Graph *graph = evaluator->graph;
    if (evaluator->stamps[id] != evaluator->round) {
        const Node *node = graph_node(graph, id);
        evaluator->values[id] =
            graph_is_known(graph, id)
                ? graph_value_at(graph, id, evaluator->point)
                : evaluate_operation(graph, node, &graph->operands.items[node->first], read_node,
                                     evaluator);
        evaluator->stamps[id] = evaluator->round;
    }
    return evaluator->values[id];
}

// Building nodes.

// The traits that a number has. They are judged so that they hold in single precision too.
static unsigned graph_traits_of(double value) {
    return (fabs(value) < 1e30 ? TRAIT_FINITE : 0) | (value >= 0 ? TRAIT_NONNEGATIVE : 0) |
           (fabs(value) > 1e-30 ? TRAIT_NONZERO : 0);
}

static uint64_t node_hash(const Node *node, const NodeId *operands) {
    const uint64_t seed = (uint64_t)node->op << 32 | (uint32_t)node->tag;
    return node->op == OP_LITERAL
               ? hash_bytes(seed, &node->value, sizeof node->value)
               : hash_bytes(seed, operands, (size_t)node->count * sizeof *operands);
}

static bool node_matches(const Graph *graph, NodeId id, const Node *node, const NodeId *operands) {
    const Node *known = graph_node(graph, id);
    if (known->op != node->op || known->tag != node->tag || known->count != node->count) {
        return false;
    }
    if (node->op == OP_LITERAL) {
        return known->value == node->value || (isnan(known->value) && isnan(node->value));
    }
    int same = 0;
    while (same < node->count && graph_operand(graph, id, same) == operands[same]) {
        same++;
    }
    return same == node->count;
}

// A bucket holds a node's number plus one.
static NodeId *bucket_for(const Graph *graph, const Node *node, const NodeId *operands) {
    for (size_t at = node_hash(node, operands);; at++) {
        NodeId *bucket = &graph->buckets[at & (graph->bucket_count - 1)];
        if (*bucket == 0 || node_matches(graph, *bucket - 1, node, operands)) {
            return bucket;
        }
    }
}

static void grow_buckets(Graph *graph) {
    while (graph->bucket_count < 3 * graph->nodes.count) {
        graph->bucket_count *= 2;
    }
    graph->buckets = ARENA_NEW(graph->arena, NodeId, graph->bucket_count);
    for (NodeId id = 0; id < (NodeId)graph->nodes.count; id++) {
        const Node *node = graph_node(graph, id);
        if (node->op == OP_LITERAL || !op_is_leaf(node->op)) {
            *bucket_for(graph, node, &graph->operands.items[node->first]) = id + 1;
        }
    }
}

static NodeId append(Graph *graph, Node node) {
    VECTOR_PUSH(graph->arena, graph->nodes, node);
    return (NodeId)graph->nodes.count - 1;
}

static NodeId intern(Graph *graph, Node node, const NodeId *operands) {
    if (3 * graph->nodes.count > 2 * graph->bucket_count) {
        grow_buckets(graph);
    }
    NodeId *bucket = bucket_for(graph, &node, operands);
    if (*bucket == 0) {
        node.first = (int32_t)graph->operands.count;
        for (int i = 0; i < node.count; i++) {
            VECTOR_PUSH(graph->arena, graph->operands, operands[i]);
        }
        *bucket = append(graph, node) + 1;
    }
    return *bucket - 1;
}

Graph *graph_create(Arena *arena) {
    Graph *graph = ARENA_NEW(arena, Graph, 1);
    *graph = (Graph){
        .arena = arena, .table_offsets = {.arena = arena}, .points = 1, .bucket_count = 1024};
    graph->buckets = ARENA_NEW(arena, NodeId, graph->bucket_count);
    VECTOR_PUSH(arena, graph->operands, NODE_NONE);
    graph_literal(graph, 0);
    graph_literal(graph, 1);
    append(graph,
           (Node){.op = OP_TIME, .traits = op_info(OP_TIME)->gives, .depends = DEPENDS_TIME});
    return graph;
}

NodeId graph_literal(Graph *graph, double value) {
    Node node = {.op = OP_LITERAL, .value = isnan(value) ? NAN : value + 0.0};
    node.traits = graph_traits_of(value);
    if (value == 0 || value == 1) {
        node.traits |= TRAIT_WHOLE | TRAIT_BOOLEAN;
    }
    return intern(graph, node, NULL);
}

NodeId graph_parameter(Graph *graph, double value) {
    return append(graph, (Node){.op = OP_PARAMETER,
                                .value = value,
                                .traits = graph_traits_of(value),
                                .depends = DEPENDS_PARAMETER});
}

bool graph_values_match(double a, double b) {
    return a == b ? !signbit(a) == !signbit(b) : isnan(a) && isnan(b);
}

// A known node has the traits of its values. An open one has only those that it would also have
// with other values, which its operation has given it already.
static unsigned known_traits(const Node *node, unsigned of_values) {
    const unsigned kept = node->traits & (TRAIT_WHOLE | TRAIT_BOOLEAN);
    return kept | (node->is_open ? of_values & node->traits : of_values);
}

static void add_column(Graph *graph, Node *node, const double *values) {
    node->depends = DEPENDS_KNOWN;
    node->column = (int32_t)graph->columns.count;
    VECTOR_PUSH(graph->arena, graph->columns,
                arena_copy(graph->arena, values, graph->points, sizeof *values));
}

// A node whose values turn out the same at every point is a plain constant, unless it is open.
static void set_values(Graph *graph, NodeId id, const double *values) {
    Node *node = &graph->nodes.items[id];
    unsigned traits = ~0U;
    bool varies = node->is_open;
    for (size_t point = 0; point < graph->points; point++) {
        traits &= graph_traits_of(values[point]);
        varies |= !graph_values_match(values[point], values[0]);
    }
    node->value = values[0];
    node->traits = known_traits(node, traits);
    node->depends = DEPENDS_PARAMETER;
    if (varies) {
        add_column(graph, node, values);
    }
}

void graph_open(Graph *graph, NodeId leaf, unsigned traits, bool by_point) {
    Node *node = &graph->nodes.items[leaf];
    node->is_open = true;
    node->traits &= traits;
    if (by_point && graph_is_constant(graph, leaf)) {
        Arena scratch = {0};
        double *values = ARENA_NEW(&scratch, double, graph->points);
        for (size_t point = 0; point < graph->points; point++) {
            values[point] = node->value;
        }
        add_column(graph, node, values);
        arena_free(&scratch);
    }
}

bool graph_assume(Graph *graph, NodeId id, unsigned traits) {
    if (graph_node(graph, id)->is_open && graph_is_known(graph, id)) {
        unsigned present = traits;
        for (size_t point = 0; point < graph->points; point++) {
            present &= graph_traits_of(graph_current_value(graph, id, point));
        }
        graph->nodes.items[id].traits |= present == traits ? traits : 0;
    }
    return graph_has(graph, id, traits);
}

NodeId graph_parameter_by_point(Graph *graph, const double *values) {
    const NodeId id = append(graph, (Node){.op = OP_PARAMETER});
    set_values(graph, id, values);
    return id;
}

NodeId graph_cell(Graph *graph, int cell, unsigned depends, unsigned traits) {
    return append(graph, (Node){.op = OP_CELL, .tag = cell, .traits = traits, .depends = depends});
}

static NodeId simplify_logic(Graph *graph, Op op, NodeId a, NodeId b) {
    for (int swap = 0; swap < 2; swap++) {
        const NodeId known = swap ? b : a;
        if (graph_node(graph, known)->op == OP_LITERAL) {
            const bool truth = known != NODE_ZERO;
            if (truth == (op == OP_OR)) {
                return truth ? NODE_ONE : NODE_ZERO;
            }
            return graph_truth(graph, swap ? a : b);
        }
    }
    return NODE_NONE;
}

// The operand or literal that an operation comes down to, or NODE_NONE.
static NodeId simplify(Graph *graph, Op op, const NodeId *x) {
    switch (op) {
    case OP_ADD:
        return x[0] == NODE_ZERO ? x[1] : x[1] == NODE_ZERO ? x[0] : NODE_NONE;
    case OP_SUBTRACT:
        return x[1] == NODE_ZERO ? x[0] : NODE_NONE;
    case OP_MULTIPLY:
        if (x[0] == NODE_ZERO || x[1] == NODE_ONE) {
            return x[0];
        }
        return x[1] == NODE_ZERO || x[0] == NODE_ONE ? x[1] : NODE_NONE;
    case OP_DIVIDE:
        return x[0] == NODE_ZERO || x[1] == NODE_ONE ? x[0] : NODE_NONE;
    case OP_AND:
    case OP_OR:
        return simplify_logic(graph, op, x[0], x[1]);
    case OP_IF:
        if (x[0] == NODE_ZERO || x[1] == x[2]) {
            return x[2];
        }
        return graph_node(graph, x[0])->op == OP_LITERAL ? x[1] : NODE_NONE;
    case OP_MIN:
    case OP_MAX:
        return x[0] == x[1] ? x[0] : NODE_NONE;
    case OP_ABS:
        return graph_has(graph, x[0], TRAIT_NONNEGATIVE) ? x[0] : NODE_NONE;
    case OP_DIVISOR:
        return graph_has(graph, x[0], TRAIT_NONZERO) ? x[0] : NODE_NONE;
    default:
        return NODE_NONE;
    }
}

static unsigned derive_traits(const Graph *graph, Op op, const NodeId *operands, size_t count) {
    unsigned kept = op_info(op)->keeps;
    for (size_t i = op == OP_IF ? 1 : 0; i < count; i++) {
        kept &= graph_node(graph, operands[i])->traits;
    }
    if (op == OP_DIVIDE && !graph_has(graph, operands[1], TRAIT_NONZERO)) {
        kept &= ~(unsigned)TRAIT_FINITE;
    }
    return op_info(op)->gives | kept;
}

typedef struct {
    const Graph *graph;
    size_t point;
} Point;

static double known_operand(const void *context, NodeId id) {
    const Point *at = context;
    return graph_current_value(at->graph, id, at->point);
}

// The first point, up to `point`, at which the operands are as they are at that one.
static size_t first_alike(const Graph *graph, NodeId id, size_t point, double *key, Map *seen) {
    const size_t count = (size_t)graph_node(graph, id)->count;
    for (size_t i = 0; i < count; i++) {
        key[i] = graph_current_value(graph, graph_operand(graph, id, (int)i), point);
    }
    if (map_get(seen, key, count * sizeof *key) == MAP_ABSENT) {
        map_put(seen, key, count * sizeof *key, (int)point);
    }
    return (size_t)map_get(seen, key, count * sizeof *key);
}

// Works out an operation on known nodes at the first `count` points.
// A spectral radius is costly, so a matrix that several points share is solved once.
static void graph_evaluate_points(const Graph *graph, NodeId id, size_t count, double *values) {
    const Node *node = graph_node(graph, id);
    const bool is_costly = node->op == OP_SPECTRAL_RADIUS;
    Arena scratch = {0};
    Map seen = {.arena = &scratch};
    double *key = is_costly ? ARENA_NEW(&scratch, double, node->count) : NULL;
    for (Point at = {graph, 0}; at.point < count; at.point++) {
        const size_t alike = is_costly ? first_alike(graph, id, at.point, key, &seen) : at.point;
        values[at.point] =
            alike < at.point ? values[alike]
                             : evaluate_operation(graph, node, &graph->operands.items[node->first],
                                                  known_operand, &at);
    }
    arena_free(&scratch);
}

static void evaluate_points(Graph *graph, NodeId id) {
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, graph->points);
    graph_evaluate_points(graph, id, graph->points, values);
    set_values(graph, id, values);
    arena_free(&scratch);
}

NodeId graph_apply(Graph *graph, Op op, int32_t tag, const NodeId *operands, size_t count) {
    Node node = {.op = op, .tag = tag, .count = (int32_t)count};
    for (size_t i = 0; i < count; i++) {
        if (operands[i] == NODE_NONE) {
            return NODE_NONE;
        }
        const Node *operand = graph_node(graph, operands[i]);
        node.depends |= operand->depends;
        node.is_open |= operand->is_open && !op_is_draw(op);
        node.depth = operand->depth > node.depth ? operand->depth : node.depth;
    }
    const NodeId simpler = simplify(graph, op, operands);
    if (simpler != NODE_NONE) {
        return simpler;
    }
    node.depth += node.depth < UINT16_MAX;
    node.traits = derive_traits(graph, op, operands, count);
    node.depends |= op_is_draw(op) ? DEPENDS_REPLICA : op == OP_LIMIT ? DEPENDS_SCRATCH : 0;
    if ((node.depends & ~(unsigned)DEPENDS_PARAMETER) == 0) {
        node.value = evaluate_operation(graph, &node, operands, known_operand, &(Point){graph, 0});
        if (node.depends == 0) {
            return graph_literal(graph, node.value);
        }
        node.traits = known_traits(&node, graph_traits_of(node.value));
    }
    const NodeId next = (NodeId)graph->nodes.count;
    const NodeId id = intern(graph, node, operands);
    if (id == next && node.depends == DEPENDS_KNOWN) {
        evaluate_points(graph, id);
    }
    return id;
}

NodeId graph_unary(Graph *graph, Op op, NodeId a) {
    return graph_apply(graph, op, 0, &a, 1);
}

NodeId graph_binary(Graph *graph, Op op, NodeId a, NodeId b) {
    return graph_apply(graph, op, 0, (NodeId[]){a, b}, 2);
}

NodeId graph_if(Graph *graph, NodeId condition, NodeId a, NodeId b) {
    return graph_apply(graph, OP_IF, 0, (NodeId[]){condition, a, b}, 3);
}

NodeId graph_truth(Graph *graph, NodeId a) {
    if (a == NODE_NONE || graph_has(graph, a, TRAIT_BOOLEAN)) {
        return a;
    }
    return graph_unary(graph, OP_NOT, graph_unary(graph, OP_NOT, a));
}

NodeId graph_fold(Graph *graph, Op op, const NodeId *nodes, size_t count, NodeId empty) {
    if (count < 2) {
        return count ? nodes[0] : empty;
    }
    const NodeId left = graph_fold(graph, op, nodes, count / 2, empty);
    const NodeId right = graph_fold(graph, op, nodes + count / 2, count - count / 2, empty);
    return graph_binary(graph, op, left, right);
}

int32_t graph_table_of_rows(Graph *graph, const double *items, size_t rows, size_t length) {
    const size_t count = rows * length;
    int32_t offset = map_get(&graph->table_offsets, items, count * sizeof *items);
    if (offset == MAP_ABSENT || graph->tables.items[offset] != (double)length) {
        offset = (int32_t)graph->tables.count;
        map_put(&graph->table_offsets, items, count * sizeof *items, offset);
        VECTOR_PUSH(graph->arena, graph->tables, (double)length);
        for (size_t i = 0; i < count; i++) {
            VECTOR_PUSH(graph->arena, graph->tables, items[i]);
        }
    }
    return offset;
}

int32_t graph_table(Graph *graph, const double *items, size_t count) {
    return graph_table_of_rows(graph, items, 1, count);
}

// Binding. A node's operands have lower numbers than it has, so one pass upwards brings every known
// node up to date. The pass is undone if a node breaks what was assumed of it while the graph was
// in use: a pinned node must keep its value, a node must keep its traits (it may gain others, which
// only leaves some guards idle), and a constant must stay the same at all points.

typedef struct {
    NodeId id;
    const double *values; // one for each point if it has a column, or else one
} OldValue;

typedef struct {
    Graph *graph;
    Arena arena;
    bool *has_changed; // by node
    double *values;    // by point: those of the node at hand
    VECTOR(OldValue) undo;
} Pass;

static size_t stored_count(const Graph *graph, NodeId id) {
    return graph_is_constant(graph, id) ? 1 : graph->points;
}

static double *stored_values(Graph *graph, NodeId id) {
    Node *node = &graph->nodes.items[id];
    return graph_is_constant(graph, id) ? &node->value : graph->columns.items[node->column];
}

static void store(Graph *graph, NodeId id, const double *values) {
    memcpy(stored_values(graph, id), values, stored_count(graph, id) * sizeof *values);
    graph->nodes.items[id].value = values[0];
}

// Gives the node the first `count` of the pass's values, which repeat beyond that.
static bool update(Pass *pass, NodeId id, size_t count) {
    Graph *graph = pass->graph;
    const Node *node = graph_node(graph, id);
    const size_t stored = stored_count(graph, id);
    const double *old = stored_values(graph, id);
    unsigned traits = ~0U;
    bool differs = false;
    bool varies = false;
    for (size_t point = 0; point < count || point < stored; point++) {
        const double value = pass->values[point] =
            pass->values[point < count ? point : point - count];
        traits &= graph_traits_of(value);
        differs |= !graph_values_match(value, old[stored > 1 ? point : 0]);
        varies |= !graph_values_match(value, pass->values[0]);
    }
    if (!differs) {
        return true;
    }
    const unsigned assumed = node->traits & (TRAIT_FINITE | TRAIT_NONNEGATIVE | TRAIT_NONZERO);
    if (node->is_pinned || (assumed & ~traits) || (varies && stored == 1)) {
        return false;
    }
    VECTOR_PUSH(&pass->arena, pass->undo,
                (OldValue){id, arena_copy(&pass->arena, old, stored, sizeof *old)});
    store(graph, id, pass->values);
    pass->has_changed[id] = true;
    return true;
}

static bool follow_operands(Pass *pass, NodeId id) {
    const Graph *graph = pass->graph;
    bool is_stale = false;
    bool by_point = false;
    for (int i = 0; graph_is_known(graph, id) && i < graph_node(graph, id)->count; i++) {
        is_stale |= pass->has_changed[graph_operand(graph, id, i)];
        by_point |= !graph_is_constant(graph, graph_operand(graph, id, i));
    }
    if (!is_stale) {
        return true;
    }
    const size_t count = by_point ? graph->points : 1;
    graph_evaluate_points(graph, id, count, pass->values);
    return update(pass, id, count);
}

bool graph_bind(Graph *graph, const LeafValues *leaves, size_t count) {
    Pass pass = {.graph = graph};
    pass.has_changed = ARENA_NEW(&pass.arena, bool, graph->nodes.count);
    pass.values = ARENA_NEW(&pass.arena, double, graph->points);
    bool ok = true;
    for (const LeafValues *given = leaves; ok && given < leaves + count; given++) {
        for (size_t i = 0; i < given->count; i++) {
            pass.values[i] = given->values[i] + 0.0; // as in a model's text, -0 is 0
        }
        ok = update(&pass, given->leaf, given->count);
    }
    for (NodeId id = 0; ok && pass.undo.count > 0 && id < (NodeId)graph->nodes.count; id++) {
        ok = follow_operands(&pass, id);
    }
    for (size_t i = pass.undo.count; !ok && i-- > 0;) {
        store(graph, pass.undo.items[i].id, pass.undo.items[i].values);
    }
    arena_free(&pass.arena);
    return ok;
}
