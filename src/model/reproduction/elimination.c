// A matrix with no positive entry off its diagonal is a nonsingular M-matrix just if Gaussian
// elimination, in any order, meets only positive pivots (Berman and Plemmons, Nonnegative Matrices
// in the Mathematical Sciences, chapter 6). By the theorem of Perron and Frobenius, s - A becomes
// one as s passes the leading eigenvalue of A. Unlike the power method, this test does not mind
// cycles, as between hosts and vectors, or parts that do not reach each other, as with two strains.
//
// The elimination is sparse, in Markowitz's order. What does not read s is done in the graph, so
// that the host does all that depends on parameters alone. The rest becomes a program for
// kernels/model/root.cl, in which each entry of the matrix has one register.
#include "model/reproduction/elimination.h"

#include <math.h>

#include "expr/build.h"
#include "maths/root.h"

enum { MOST_UPDATES = SIZE_LIMIT(3000000), NO_REGISTER = -1 };

// A node, or else a register that the program writes. Register 0 is s.
typedef struct {
    NodeId node;
    int work;
} Value;

typedef struct {
    int row, column;
    Value value;   // off the diagonal, the entry's negative
    bool is_owned; // no other value has its register
} Entry;

typedef struct {
    VECTOR(int) in_row, in_column;   // its entries off the diagonal, those of past pivots included
    int64_t row_count, column_count; // less those
    int diagonal;
    bool is_done;
} Line;

typedef struct {
    Graph *graph;
    Arena *arena;
    VECTOR(Entry) entries;
    Map places; // from a row and a column to an entry
    Line *lines;
    // While the program is written, its operands count down from -1.
    Nodes operands;
    Map registers; // by node
    int work;
    VECTOR(int) code;
    Nodes sound; // the pivots that do not read s are positive
} Eliminator;

static int register_of(Eliminator *eliminator, Value value);

// A `target` of NO_REGISTER takes a new one.
static Value emit(Eliminator *eliminator, RootInstruction kind, int target, const Value x[3]) {
    const int sources[] = {register_of(eliminator, x[0]), register_of(eliminator, x[1]),
                           register_of(eliminator, x[2])};
    target = target == NO_REGISTER ? eliminator->work++ : target;
    const int instruction[ROOT_INSTRUCTION] = {(int)kind, target, sources[0], sources[1],
                                               sources[2]};
    for (int i = 0; i < ROOT_INSTRUCTION; i++) {
        VECTOR_PUSH(eliminator->arena, eliminator->code, instruction[i]);
    }
    return (Value){NODE_NONE, target};
}

static Value of_node(NodeId node) {
    return (Value){node, NO_REGISTER};
}

// For the few operations that the diagonal and the transforms of stays make on s.
static Value emit_node(Eliminator *eliminator, NodeId id) {
    const Node node = *graph_node(eliminator->graph, id);
    const Value zero = of_node(NODE_ZERO);
    Value x[4] = {zero, zero, zero, zero};
    for (int i = 0; i < node.count; i++) {
        x[i] = of_node(graph_operand(eliminator->graph, id, i));
    }
    switch (node.op) {
    case OP_CELL:
        return (Value){NODE_NONE, 0};
    case OP_ADD:
        return emit(eliminator, ROOT_ADD_PRODUCT, NO_REGISTER,
                    (Value[]){x[0], x[1], of_node(NODE_ONE)});
    case OP_MULTIPLY:
        return emit(eliminator, ROOT_ADD_PRODUCT, NO_REGISTER, (Value[]){zero, x[0], x[1]});
    case OP_NEGATE:
        return emit(eliminator, ROOT_SUBTRACT, NO_REGISTER, (Value[]){zero, x[0], zero});
    case OP_LINEAR_FLOW:
        return emit(eliminator, ROOT_FLOW, NO_REGISTER, (Value[]){x[2], x[3], zero});
    default:
        return emit(eliminator,
                    node.op == OP_DIVIDE     ? ROOT_DIVIDE
                    : node.op == OP_SUBTRACT ? ROOT_SUBTRACT
                    : node.op == OP_EXP      ? ROOT_EXP
                    : node.op == OP_LOG      ? ROOT_LOG
                                             : ROOT_IF,
                    NO_REGISTER, x);
    }
}

static bool is_fixed(const Eliminator *eliminator, Value value) {
    return value.node != NODE_NONE &&
           !graph_depends(eliminator->graph, value.node, DEPENDS_UNKNOWN);
}

static int register_of(Eliminator *eliminator, Value value) {
    if (value.node == NODE_NONE) {
        return value.work;
    }
    int number = map_get(&eliminator->registers, &value.node, sizeof value.node);
    if (number == MAP_ABSENT) {
        if (is_fixed(eliminator, value)) {
            VECTOR_PUSH(eliminator->arena, eliminator->operands, value.node);
        }
        number = is_fixed(eliminator, value) ? (int)eliminator->operands.count
                                             : emit_node(eliminator, value.node).work;
        map_put(&eliminator->registers, &value.node, sizeof value.node, number);
    }
    return is_fixed(eliminator, value) ? -number : number;
}

static Entry *entry_at(Eliminator *eliminator, int row, int column) {
    const int key[] = {row, column};
    int place = map_get(&eliminator->places, key, sizeof key);
    if (place == MAP_ABSENT) {
        place = (int)eliminator->entries.count;
        map_put(&eliminator->places, key, sizeof key, place);
        VECTOR_PUSH(eliminator->arena, eliminator->entries,
                    (Entry){row, column, of_node(NODE_ZERO), false});
        if (row == column) {
            eliminator->lines[row].diagonal = place;
        } else {
            VECTOR_PUSH(eliminator->arena, eliminator->lines[row].in_row, place);
            VECTOR_PUSH(eliminator->arena, eliminator->lines[column].in_column, place);
            eliminator->lines[row].row_count++;
            eliminator->lines[column].column_count++;
        }
    }
    return &eliminator->entries.items[place];
}

static void add_product(Eliminator *eliminator, Entry *entry, Value a, Value b) {
    Graph *graph = eliminator->graph;
    if (entry->value.node != NODE_NONE && is_fixed(eliminator, a) && is_fixed(eliminator, b)) {
        entry->value.node = ADD(entry->value.node, MULTIPLY(a.node, b.node));
        return;
    }
    entry->value =
        emit(eliminator, ROOT_ADD_PRODUCT, entry->is_owned ? entry->value.work : NO_REGISTER,
             (Value[]){entry->value, a, b});
    entry->is_owned = true;
}

// Divides or subtracts, into one of the two registers that follow s.
static Value combine(Eliminator *eliminator, Op op, Value a, Value b) {
    return is_fixed(eliminator, a) && is_fixed(eliminator, b)
               ? of_node(graph_binary(eliminator->graph, op, a.node, b.node))
               : emit(eliminator, op == OP_DIVIDE ? ROOT_DIVIDE : ROOT_SUBTRACT,
                      op == OP_DIVIDE ? 1 : 2, (Value[]){a, b, b});
}

static void test_pivot(Eliminator *eliminator, Value pivot) {
    Graph *graph = eliminator->graph;
    if (is_fixed(eliminator, pivot)) {
        VECTOR_PUSH(eliminator->arena, eliminator->sound, LESS(NODE_ZERO, pivot.node));
    } else {
        emit(eliminator, ROOT_PIVOT, 0, (Value[]){pivot, pivot, pivot});
    }
}

static void eliminate(Eliminator *eliminator, int index) {
    Line *lines = eliminator->lines;
    const Line *line = &lines[index];
    const Value pivot = eliminator->entries.items[line->diagonal].value;
    test_pivot(eliminator, pivot);
    lines[index].is_done = true;
    for (size_t k = 0; k < line->in_row.count; k++) {
        lines[eliminator->entries.items[line->in_row.items[k]].column].column_count--;
    }
    for (size_t i = 0; i < line->in_column.count; i++) {
        const Entry below = eliminator->entries.items[line->in_column.items[i]];
        lines[below.row].row_count--;
        if (lines[below.row].is_done || line->row_count == 0) {
            continue;
        }
        const Value ratio = combine(eliminator, OP_DIVIDE, below.value, pivot);
        for (size_t k = 0; k < line->in_row.count; k++) {
            const Entry beside = eliminator->entries.items[line->in_row.items[k]];
            if (!lines[beside.column].is_done) {
                const Value factor = below.row == beside.column ? combine(eliminator, OP_SUBTRACT,
                                                                          of_node(NODE_ZERO), ratio)
                                                                : ratio;
                add_product(eliminator, entry_at(eliminator, below.row, beside.column), factor,
                            beside.value);
            }
        }
    }
}

static int choose_pivot(const Eliminator *eliminator, int end) {
    int best = -1;
    int64_t least = INT64_MAX;
    for (int i = 0; i < end && least > 0; i++) {
        const Line *line = &eliminator->lines[i];
        if (!line->is_done && line->row_count * line->column_count < least) {
            least = line->row_count * line->column_count;
            best = i;
        }
    }
    return best;
}

static NodeId finish_program(Eliminator *eliminator) {
    const int *code = eliminator->code.items;
    if (!code || code[eliminator->code.count - ROOT_INSTRUCTION] != ROOT_PIVOT) {
        const Value one = of_node(NODE_ONE);
        emit(eliminator, ROOT_PIVOT, 0, (Value[]){one, one, one});
    }
    const int operands = (int)eliminator->operands.count;
    const size_t length = ROOT_HEADER + eliminator->code.count;
    double *program = ARENA_NEW(eliminator->arena, double, length);
    program[ROOT_OPERANDS] = operands;
    program[ROOT_REGISTERS] = operands + eliminator->work;
    program[ROOT_LENGTH] = (double)eliminator->code.count / ROOT_INSTRUCTION;
    for (size_t i = 0; i < eliminator->code.count; i++) {
        const int number = eliminator->code.items[i];
        program[ROOT_HEADER + i] = i % ROOT_INSTRUCTION == 0 ? number
                                   : number < 0              ? -number - 1
                                                             : operands + number;
    }
    return graph_apply(eliminator->graph, OP_ROOT, graph_table(eliminator->graph, program, length),
                       eliminator->operands.items, eliminator->operands.count);
}

// What a value adds to s, if it is s with other things added and taken away; or NODE_NONE.
static NodeId offset_of(Graph *graph, NodeId id) {
    if (id == NODE_NONE || graph_node(graph, id)->op == OP_CELL) {
        return id == NODE_NONE ? id : NODE_ZERO;
    }
    const Op op = graph_node(graph, id)->op;
    if ((op != OP_ADD && op != OP_SUBTRACT) ||
        graph_depends(graph, graph_operand(graph, id, 1), DEPENDS_UNKNOWN)) {
        return NODE_NONE;
    }
    const NodeId last = graph_operand(graph, id, 1);
    return graph_binary(graph, op, offset_of(graph, graph_operand(graph, id, 0)), last);
}

static NodeId solve(Eliminator *eliminator, const ZMatrix *matrix) {
    Graph *graph = eliminator->graph;
    NodeId root = NODE_NONE;
    int64_t updates = 0;
    for (int done = 0; done < matrix->size; done++) {
        const int index =
            choose_pivot(eliminator, done < matrix->first_late ? matrix->first_late : matrix->size);
        const Line *line = &eliminator->lines[index];
        updates += line->row_count * line->column_count + matrix->size / 256;
        if (updates > MOST_UPDATES) {
            return NODE_NONE;
        }
        // Where only the last pivot reads s, the root has a closed form.
        if (done + 1 == matrix->size && eliminator->code.count == 0) {
            root = NEGATE(offset_of(graph, eliminator->entries.items[line->diagonal].value.node));
        }
        if (root == NODE_NONE) {
            eliminate(eliminator, index);
        }
    }
    root = root == NODE_NONE ? finish_program(eliminator) : root;
    return IF(graph_fold(graph, OP_AND, eliminator->sound.items, eliminator->sound.count, NODE_ONE),
              root, NUMBER(INFINITY));
}

NodeId elimination_find_root(Graph *graph, const ZMatrix *matrix) {
    Arena arena = {0};
    Eliminator eliminator = {graph,
                             &arena,
                             .places = {.arena = &arena},
                             .lines = ARENA_NEW(&arena, Line, matrix->size),
                             .registers = {.arena = &arena},
                             .work = 3};
    for (int i = 0; i < matrix->size; i++) {
        entry_at(&eliminator, i, i)->value.node = matrix->diagonal[i];
    }
    for (size_t i = 0; i < matrix->entries.count; i++) {
        const Flux flux = matrix->entries.items[i];
        NodeId *value = &entry_at(&eliminator, flux.row, flux.column)->value.node;
        *value = flux.row == flux.column ? SUBTRACT(*value, flux.value) : ADD(*value, flux.value);
    }
    const NodeId root = solve(&eliminator, matrix);
    arena_free(&arena);
    return root;
}
