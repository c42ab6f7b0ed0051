// From a routine's assignments to its statements.
//
// Compiling a routine decides where each value is computed. What is known comes from the host, what
// depends only on a replica's draws is left to model_start, and what no transition changes to
// model_refresh: the routine reads those from cells. The rest becomes statements in the order of
// the nodes, with a temporary for each value that is used twice. Every assignment reads the values
// from before the routine. The order of operations is the graph's, in every form of the code.
#include <stdlib.h>

#include "base/number.h"
#include "maths/root.h"
#include "plan/plan.h"

// Larger trees are cut into several statements. Small ones keep a tabled routine's forms few.
enum { LARGEST_UNROLLED = 40, LARGEST_TABLED = 14 };

typedef struct {
    Plan *plan;
    Routine *routine;
    Arena *scratch;
    bool tabled;
    Nodes inner; // the nodes that the routine itself computes, rising
    int temporaries;
} Compiler;

// Scratch cells hold one routine's intermediate values at a time.
static int plan_scratch_cell(Plan *plan, size_t index) {
    while (plan->scratch.count <= index) {
        VECTOR_PUSH(plan->arena, plan->scratch, plan_add_cell(plan, false));
    }
    return plan->scratch.items[index];
}

static int32_t plan_constant(Plan *plan, NodeId id) {
    NodeInfo *info = &plan->node_info.items[id];
    if (info->constant < 0) {
        info->constant = (int32_t)plan->constants.count;
        VECTOR_PUSH(plan->arena, plan->constants, id);
    }
    return info->constant;
}

static NodeInfo *node_info_of(const Compiler *compiler, NodeId id) {
    return &compiler->plan->node_info.items[id];
}

static bool is_list(Op op) {
    return op == OP_SUM || op == OP_DOT;
}

// The list of the routine that is to keep this node current in a cell, or NULL.
static Assignments *owner_of(const Compiler *compiler, NodeId id) {
    Plan *plan = compiler->plan;
    const Reuse reuse = compiler->routine->reuse;
    const bool may_change = plan->options.resumable && graph_node(plan->graph, id)->is_open;
    if (!graph_depends(plan->graph, id, ~(unsigned)DEPENDS_START) && !may_change) {
        return reuse >= REUSE_DRAWS ? &plan->start : NULL;
    }
    return node_is_steady(plan, id) && reuse == REUSE_EPOCH ? &plan->refresh : NULL;
}

static bool is_given(const Compiler *compiler, NodeId id) {
    const Graph *graph = compiler->plan->graph;
    return op_is_leaf(graph_node(graph, id)->op) || graph_is_known(graph, id) ||
           owner_of(compiler, id) || node_info_of(compiler, id)->shared > 0 ||
           (compiler->routine->reuse == REUSE_EPOCH && node_info_of(compiler, id)->home >= 0);
}

static void visit(Compiler *compiler, NodeId id) {
    if (!is_given(compiler, id) && node_info_of(compiler, id)->uses++ == 0) {
        VECTOR_PUSH(compiler->scratch, compiler->inner, id);
    }
}

static void find_inner_nodes(Compiler *compiler) {
    const Graph *graph = compiler->plan->graph;
    const Routine *routine = compiler->routine;
    for (size_t i = 0; i < routine->assignments.count; i++) {
        visit(compiler, routine->assignments.items[i].value);
    }
    for (size_t i = 0; i < routine->outputs.count; i++) {
        visit(compiler, routine->outputs.items[i]);
    }
    // What is used twice gets a statement of its own.
    for (size_t i = 0; i < 2 * routine->kept.count; i++) {
        visit(compiler, routine->kept.items[i / 2]);
        NodeInfo *info = node_info_of(compiler, routine->kept.items[i / 2]);
        info->is_kept = info->uses > 0;
    }
    for (size_t i = 0; i < compiler->inner.count; i++) {
        const NodeId id = compiler->inner.items[i];
        for (int k = 0; k < graph_node(graph, id)->count; k++) {
            const NodeId operand = graph_operand(graph, id, k);
            visit(compiler, operand);
            // A table lists the terms of a sum as plain cells. A headcount on its own lets a
            // transition that leaves it as it was skip all that reads it.
            const bool own_statement =
                is_list(graph_node(graph, id)->op) ||
                (compiler->routine->incremental && graph_has(graph, operand, TRAIT_HEADCOUNT) &&
                 !graph_has(graph, id, TRAIT_HEADCOUNT));
            node_info_of(compiler, operand)->uses +=
                compiler->tabled && own_statement && !is_given(compiler, operand);
        }
    }
    if (compiler->inner.count > 1) {
        qsort(compiler->inner.items, compiler->inner.count, sizeof(NodeId), number_compare_int32);
    }
}

// A tabled sum has no room for literals among its terms.
static Atom given_atom(Compiler *compiler, NodeId id, bool is_term) {
    Plan *plan = compiler->plan;
    const Node node = *graph_node(plan->graph, id);
    if (node.op == OP_TIME || node.op == OP_CELL) {
        return (Atom){.kind = node.op == OP_TIME ? ATOM_TIME : ATOM_CELL, .index = node.tag};
    }
    if (node.op == OP_LITERAL && (!compiler->tabled || (id <= NODE_ONE && !is_term))) {
        return (Atom){.kind = ATOM_LITERAL, .index = id};
    }
    if (graph_is_constant(plan->graph, id)) {
        return (Atom){.kind = ATOM_CONSTANT, .index = plan_constant(plan, id)};
    }
    if (node_info_of(compiler, id)->shared > 0) {
        return (Atom){.kind = ATOM_CELL, .index = node_info_of(compiler, id)->shared - 1};
    }
    if (node_info_of(compiler, id)->home < 0) {
        const int cell = plan_add_cell(plan, true);
        node_info_of(compiler, id)->home = cell;
        Assignments *owner =
            graph_is_known(plan->graph, id) ? &plan->varying : owner_of(compiler, id);
        VECTOR_PUSH(plan->arena, *owner, (Assignment){cell, id});
    }
    return (Atom){.kind = ATOM_CELL, .index = node_info_of(compiler, id)->home};
}

static bool product_needs_guard(const Graph *graph, NodeId a, NodeId b) {
    return (!graph_has(graph, a, TRAIT_FINITE) && !graph_has(graph, b, TRAIT_NONZERO)) ||
           (!graph_has(graph, b, TRAIT_FINITE) && !graph_has(graph, a, TRAIT_NONZERO));
}

static bool needs_guard(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    const NodeId *x = &graph->operands.items[node->first];
    bool guarded = false;
    switch (node->op) {
    case OP_MULTIPLY:
    case OP_DOT:
        for (int i = 0; i < node->count; i += 2) {
            guarded |= product_needs_guard(graph, x[i], x[i + 1]);
        }
        return guarded;
    case OP_DIVIDE:
        return !graph_has(graph, x[0], TRAIT_NONZERO) &&
               !graph_has(graph, x[1], TRAIT_NONZERO | TRAIT_FINITE);
    case OP_MIN:
    case OP_MAX:
        return !graph_has(graph, x[0], TRAIT_FINITE);
    default:
        return false;
    }
}

// Puts a sum's constant weights side by side, in a copy if others share them. A kernel then needs
// no list of their places.
static void line_up_weights(Plan *plan, Atom *terms, int count) {
    bool in_line = true;
    for (int i = 0; i < count; i += 2) {
        if (terms[i].kind != ATOM_CONSTANT) {
            return;
        }
        in_line &= terms[i].index == terms[0].index + i / 2;
    }
    for (int i = 0; !in_line && i < count; i += 2) {
        const NodeId weight = plan->constants.items[terms[i].index];
        terms[i].index = plan->node_info.items[weight].constant = (int32_t)plan->constants.count;
        VECTOR_PUSH(plan->arena, plan->constants, weight);
    }
}

static void add_atoms(Compiler *compiler, NodeId id, bool is_term) {
    const Graph *graph = compiler->plan->graph;
    Atom atom = node_info_of(compiler, id)->holder;
    const bool computed = node_info_of(compiler, id)->uses > 0 && atom.kind == ATOM_OPERATION;
    if (computed) {
        const Node *node = graph_node(graph, id);
        atom = (Atom){ATOM_OPERATION, node->op, needs_guard(graph, id), node->count, node->tag};
    } else if (node_info_of(compiler, id)->uses == 0) {
        atom = given_atom(compiler, id, is_term);
    }
    VECTOR_PUSH(compiler->plan->arena, compiler->routine->atoms, atom);
    for (int i = 0; computed && i < atom.count; i++) {
        add_atoms(compiler, graph_operand(graph, id, i), is_list(atom.op));
    }
    if (computed && compiler->tabled && atom.op == OP_DOT) {
        const Routine *routine = compiler->routine;
        line_up_weights(compiler->plan, routine->atoms.items + routine->atoms.count - atom.count,
                        atom.count);
    }
}

static Statement make_statement(Compiler *compiler, Atom target, NodeId id) {
    Statement statement = {.target = target, .first = compiler->routine->atoms.count, .node = id};
    add_atoms(compiler, id, false);
    statement.count = compiler->routine->atoms.count - statement.first;
    return statement;
}

static Atom new_holder(Compiler *compiler, NodeId id) {
    Plan *plan = compiler->plan;
    if (!compiler->tabled && node_info_of(compiler, id)->is_kept) {
        return (Atom){.kind = ATOM_CELL, .index = plan_add_cell(plan, false)};
    }
    if (!compiler->tabled) {
        return (Atom){.kind = ATOM_TEMPORARY,
                      .op = graph_node(plan->graph, id)->op,
                      .index = compiler->temporaries++};
    }
    return (Atom){.kind = ATOM_CELL,
                  .index = compiler->routine->incremental
                               ? plan_add_cell(plan, true)
                               : plan_scratch_cell(plan, (size_t)compiler->temporaries++)};
}

// OP_ROOT works on registers, which are cells of its own. Statements put its operands there first.
static Statement make_root_statement(Compiler *compiler, NodeId id) {
    Plan *plan = compiler->plan;
    Routine *routine = compiler->routine;
    const Node node = *graph_node(plan->graph, id);
    const int first = (int)plan->saved.count;
    for (int i = 0; i < (int)plan->graph->tables.items[node.tag + 1 + ROOT_REGISTERS]; i++) {
        plan_add_cell(plan, false);
    }
    for (int i = 0; i < node.count; i++) {
        Statement copy = make_statement(compiler, (Atom){.kind = ATOM_CELL, .index = first + i},
                                        graph_operand(plan->graph, id, i));
        copy.intermediate = true;
        VECTOR_PUSH(plan->arena, routine->statements, copy);
    }
    const Statement statement = {new_holder(compiler, id), routine->atoms.count,
                                 1 + (size_t)node.count, id, true};
    VECTOR_PUSH(plan->arena, routine->atoms,
                (Atom){ATOM_OPERATION, OP_ROOT, false, node.count, node.tag});
    for (int i = 0; i < node.count; i++) {
        VECTOR_PUSH(plan->arena, routine->atoms, (Atom){.kind = ATOM_CELL, .index = first + i});
    }
    return statement;
}

static void add_intermediates(Compiler *compiler) {
    Plan *plan = compiler->plan;
    Routine *routine = compiler->routine;
    for (size_t i = 0; i < compiler->inner.count; i++) {
        const NodeId id = compiler->inner.items[i];
        const Node node = *graph_node(plan->graph, id);
        int size = 1;
        for (int k = 0; k < node.count; k++) {
            size += 1 + node_info_of(compiler, graph_operand(plan->graph, id, k))->size;
        }
        const bool wanted = node_info_of(compiler, id)->uses > 1 || op_is_draw(node.op) ||
                            size > (compiler->tabled ? 2 * LARGEST_TABLED : 2 * LARGEST_UNROLLED) ||
                            is_list(node.op);
        // No slice would ever update a value that reads only the time or a tracker.
        if (node.op != OP_ROOT && (!wanted || node.count == 0 ||
                                   (routine->incremental && !node_info_of(compiler, id)->moves))) {
            node_info_of(compiler, id)->size = size;
            continue;
        }
        Statement statement = node.op == OP_ROOT
                                  ? make_root_statement(compiler, id)
                                  : make_statement(compiler, new_holder(compiler, id), id);
        statement.intermediate = true;
        node_info_of(compiler, id)->holder = statement.target;
        VECTOR_PUSH(plan->arena, routine->statements, statement);
    }
}

// An assignment to a cell that a later one reads goes by way of a temporary.
static void add_assignments(Compiler *compiler) {
    Plan *plan = compiler->plan;
    Routine *routine = compiler->routine;
    const size_t first = routine->statements.count;
    Map last_reader = {.arena = compiler->scratch};
    for (size_t i = 0; i < routine->assignments.count; i++) {
        const Assignment assignment = routine->assignments.items[i];
        const Statement statement = make_statement(
            compiler, (Atom){.kind = ATOM_CELL, .index = assignment.cell}, assignment.value);
        VECTOR_PUSH(plan->arena, routine->statements, statement);
        for (size_t k = statement.first; k < routine->atoms.count; k++) {
            const Atom *atom = &routine->atoms.items[k];
            if (atom->kind == ATOM_CELL) {
                map_put(&last_reader, &atom->index, sizeof atom->index, (int)i);
            }
        }
    }
    for (size_t i = 0; i < routine->assignments.count; i++) {
        Statement *early = &routine->statements.items[first + i];
        const Statement late = {early->target, routine->atoms.count, 1, early->node, false};
        if (map_get(&last_reader, &late.target.index, sizeof late.target.index) > (int)i) {
            early->target = new_holder(compiler, early->node);
            early->intermediate = true;
            VECTOR_PUSH(plan->arena, routine->atoms, early->target);
            VECTOR_PUSH(plan->arena, routine->statements, late);
        }
    }
}

static void add_outputs(Compiler *compiler) {
    Routine *routine = compiler->routine;
    for (size_t i = 0; i < routine->outputs.count; i++) {
        const NodeId id = routine->outputs.items[i];
        const Atom target = {.kind = ATOM_OUTPUT,
                             .guarded = !graph_has(compiler->plan->graph, id, TRAIT_WHOLE),
                             .index = (int32_t)i};
        const Statement statement = make_statement(compiler, target, id);
        VECTOR_PUSH(compiler->plan->arena, routine->statements, statement);
    }
}

static void list_statements(Plan *plan, Routine *routine) {
    while (routine->slices.count < routine->statements.count) {
        VECTOR_PUSH(plan->arena, routine->slices, (int32_t)routine->slices.count);
    }
}

static Routine *add_routine(Plan *plan, Routine *routine) {
    if (plan->tabled) {
        list_statements(plan, routine);
    }
    VECTOR_PUSH(plan->arena, plan->routines, routine);
    return routine;
}

static void add_statements(Plan *plan, Routine *routine) {
    Arena scratch = {0};
    Compiler compiler = {.plan = plan,
                         .routine = routine,
                         .scratch = &scratch,
                         .tabled = plan->tabled || routine->in_parts};
    node_info_update(plan);
    find_inner_nodes(&compiler);
    if (!routine->strata) {
        add_intermediates(&compiler);
    }
    add_outputs(&compiler);
    add_assignments(&compiler);
    for (size_t i = 0; i < compiler.inner.count; i++) {
        NodeInfo *info = node_info_of(&compiler, compiler.inner.items[i]);
        if (routine->incremental && info->holder.kind == ATOM_CELL) {
            info->home = info->holder.index;
        } else if (info->is_kept && info->holder.kind == ATOM_CELL) {
            info->shared = info->holder.index + 1;
        }
        info->is_kept = false;
        info->uses = info->size = 0;
        info->holder = (Atom){0};
    }
    arena_free(&scratch);
}

Routine *routine_compile(Plan *plan, Routine routine) {
    Routine *compiled = arena_copy(plan->arena, &routine, 1, sizeof routine);
    add_statements(plan, compiled);
    return add_routine(plan, compiled);
}

void routine_add(Plan *plan, const char *name, Reuse reuse, Assignments assignments) {
    routine_compile(plan, (Routine){name, false, reuse, .assignments = assignments});
}

void routine_add_vector(Plan *plan, const char *name, Assignments assignments) {
    routine_compile(plan, (Routine){name, true, REUSE_EPOCH, .assignments = assignments});
}

int32_t routine_append(Plan *plan, Routine *routine, Assignments assignments) {
    routine->assignments = assignments;
    add_statements(plan, routine);
    routine->assignments = (Assignments){0};
    list_statements(plan, routine);
    return (int32_t)routine->statements.count;
}

void routine_compile_point(Plan *plan) {
    Routine *routine = ARENA_NEW(plan->arena, Routine, 1);
    routine->name = "point";
    for (size_t i = 0; i < plan->varying.count; i++) {
        const Assignment load = plan->varying.items[i];
        const Atom target = {.kind = ATOM_CELL, .index = load.cell};
        VECTOR_PUSH(plan->arena, routine->atoms, (Atom){.kind = ATOM_POINT, .index = (int32_t)i});
        VECTOR_PUSH(plan->arena, routine->statements, (Statement){target, i, 1, load.value, false});
    }
    add_routine(plan, routine);
}
