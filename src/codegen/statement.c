// A statement's atoms are in prefix order, and are written by one recursive pass. Every operation
// gets brackets, so the compiler has no freedom to regroup. Comparisons stay masks until a number
// is needed. An operation that is `guarded` calls the form in kernels/model/operations.cl that
// allows for 0 * infinity, 0 / 0 or NaN; the others are plain C.
#include "codegen/statement.h"

#include <math.h>
#include <string.h>

typedef struct {
    const Plan *plan;
    const char *v; // "v" before the names of vector types and functions, or ""
    const Atom *atom;
    Text *out;
    Integers *operands;
    size_t first_operand;
    bool shares_cells;
} Writer;

static void write_real(Writer *writer);

static void write_shared_index(Writer *writer, int32_t index, bool is_cell) {
    Integers *operands = writer->operands;
    size_t place = is_cell ? 0 : operands->count;
    while (place < operands->count && operands->items[place] != index) {
        place++;
    }
    if (place == operands->count) {
        VECTOR_PUSH(writer->out->arena, *operands, is_cell ? index : ~index);
    }
    text_printf(writer->out, "%sa[%zu]", is_cell ? "" : "~", place + 1);
}

static void write_index(Writer *writer, int32_t index, bool is_cell) {
    if (!writer->operands) {
        text_printf(writer->out, "%d", index);
    } else if (writer->shares_cells) {
        write_shared_index(writer, index, is_cell);
    } else {
        VECTOR_PUSH(writer->plan->arena, *writer->operands, index);
        text_printf(writer->out, "A(%zu)", writer->operands->count - writer->first_operand);
    }
}

static void write_literal(const Writer *writer, double value) {
    const bool single = plan_is_single(writer->plan);
    value = single ? precision_narrow(value) : value;
    text_printf(writer->out, "(%sreal)(", writer->v);
    if (!isfinite(value)) {
        text_add(writer->out, isnan(value) ? "REAL_NAN"
                              : value > 0  ? "REAL_INFINITY"
                                           : "-REAL_INFINITY");
    } else {
        const bool plain = fabs(value) < 1e15 && 4 * value == floor(4 * value);
        text_printf(writer->out, plain ? "%.2f%s" : "%a%s", value, single ? "f" : "");
    }
    text_add(writer->out, ")");
}

static void write_place(Writer *writer, const Atom *atom) {
    if (atom->kind == ATOM_TEMPORARY) {
        text_printf(writer->out, "x%d", atom->index);
        return;
    }
    const char *macro = atom->kind == ATOM_OUTPUT     ? "OUT"
                        : atom->kind == ATOM_POINT    ? "POINT"
                        : atom->kind == ATOM_CONSTANT ? (*writer->v ? "VK" : "K")
                                                      : (*writer->v ? "V" : "M");
    text_printf(writer->out, "%s(", macro);
    const bool is_cell = atom->kind == ATOM_CELL;
    write_index(writer, is_cell ? writer->plan->slots[atom->index] : atom->index, is_cell);
    text_add(writer->out, ")");
}

static bool is_mask(const Atom *atom) {
    return (atom->kind == ATOM_OPERATION || atom->kind == ATOM_TEMPORARY) &&
           op_is_logical(atom->op);
}

static void write_infix(Writer *writer, const Atom *atom, void (*write_operand)(Writer *)) {
    const char *code = op_info(atom->op)->code;
    text_printf(writer->out, "(%s", atom->count == 1 ? code : "");
    for (int i = 0; i < atom->count; i++) {
        if (i > 0) {
            text_printf(writer->out, " %s ", code);
        }
        write_operand(writer);
    }
    text_add(writer->out, ")");
}

static void write_mask(Writer *writer) {
    if (!is_mask(writer->atom)) {
        text_add(writer->out, "(");
        write_real(writer);
        text_add(writer->out, " != 0)");
        return;
    }
    const Atom *atom = writer->atom++;
    if (atom->kind == ATOM_TEMPORARY) {
        write_place(writer, atom);
    } else {
        write_infix(writer, atom, atom->op >= OP_NOT ? write_mask : write_real);
    }
}

static const char *function_name(const Atom *atom) {
    switch (atom->op) {
    case OP_MULTIPLY:
        return "ep_times";
    case OP_DIVIDE:
        return "ep_over";
    case OP_MIN:
        return atom->guarded ? "ep_min" : "ep_lesser";
    case OP_MAX:
        return atom->guarded ? "ep_max" : "ep_greater";
    case OP_DOT:
        return atom->guarded ? "ep_fma" : "fma";
    default:
        return op_info(atom->op)->code;
    }
}

static void open_call(const Writer *writer, const Atom *atom) {
    const char *name = function_name(atom);
    const bool ours = strncmp(name, "ep_", 3) == 0 || strncmp(name, "real_", 5) == 0;
    text_printf(writer->out, "%s%s(", ours ? writer->v : "", name);
}

static void write_call(Writer *writer, const Atom *atom) {
    open_call(writer, atom);
    for (int i = 0; i < atom->count; i++) {
        text_add(writer->out, i ? ", " : "");
        write_real(writer);
    }
    if (atom->op == OP_SEARCH || atom->op == OP_LOOKUP) {
        text_add(writer->out, ", r->series + ");
        write_index(writer, atom->index, false);
    }
    text_add(writer->out, ")");
}

// A draw is a statement of its own, and so are the terms of a tabled sum: all can be written out
// of their order by skipping atoms.
static const Atom *skip(const Atom *atom) {
    for (int left = 1; left > 0; atom++) {
        left += (atom->kind == ATOM_OPERATION ? atom->count : 0) - 1;
    }
    return atom;
}

static void write_draw(Writer *writer, const Atom *atom) {
    const Atom *arguments = writer->atom;
    for (int i = 1; i < atom->count; i++) {
        writer->atom = skip(writer->atom);
    }
    open_call(writer, atom);
    text_add(writer->out, "STREAM(");
    write_index(writer, atom->index, false);
    text_add(writer->out, ", ");
    write_real(writer);
    text_add(writer->out, ")");
    const Atom *end = writer->atom;
    writer->atom = arguments;
    for (int i = 1; i < atom->count; i++) {
        text_add(writer->out, ", ");
        write_real(writer);
    }
    text_add(writer->out, ")");
    writer->atom = end;
}

// fma(c, d, fma(a, b, 0))
static void write_dot(Writer *writer, const Atom *atom, int pairs) {
    if (pairs == 0) {
        write_literal(writer, 0);
        return;
    }
    const Atom *first = writer->atom;
    for (int i = 2; i < 2 * pairs; i++) {
        writer->atom = skip(writer->atom);
    }
    open_call(writer, atom);
    for (int i = 0; i < 2; i++) {
        write_real(writer);
        text_add(writer->out, ", ");
    }
    const Atom *end = writer->atom;
    writer->atom = first;
    write_dot(writer, atom, pairs - 1);
    text_add(writer->out, ")");
    writer->atom = end;
}

// Its operands are the first of its registers, which are cells in a row.
static void write_root(Writer *writer, const Atom *atom) {
    text_printf(writer->out, "%sroot_find(&", writer->v);
    write_place(writer, writer->atom);
    text_printf(writer->out, ", r->tables + ROOT_PROGRAM_%d)", atom->index);
    writer->atom += atom->count;
}

static void write_operation(Writer *writer, const Atom *atom) {
    const Op op = atom->op;
    if (op == OP_IF) {
        const bool is_call = *writer->v && !writer->operands;
        text_add(writer->out, is_call ? "vep_if(" : "(");
        write_mask(writer);
        for (int i = 0; i < 2; i++) {
            text_add(writer->out, is_call ? ", " : i ? " : " : " ? ");
            write_real(writer);
        }
        text_add(writer->out, ")");
    } else if (op == OP_LIMIT) {
        text_printf(writer->out, "(%sreal)COUNT_LIMIT", writer->v);
    } else if (op == OP_DOT) {
        write_dot(writer, atom, atom->count / 2);
    } else if (op == OP_ROOT) {
        write_root(writer, atom);
    } else if (op_is_draw(op)) {
        write_draw(writer, atom);
    } else if (op == OP_SUM || (op <= OP_DIVIDE && !atom->guarded)) {
        write_infix(writer, atom, write_real);
    } else {
        write_call(writer, atom);
    }
}

static void write_real(Writer *writer) {
    if (is_mask(writer->atom)) {
        text_printf(writer->out, "%sep_flag(", writer->v);
        write_mask(writer);
        text_add(writer->out, ")");
        return;
    }
    const Atom *atom = writer->atom++;
    if (atom->kind == ATOM_OPERATION) {
        write_operation(writer, atom);
    } else if (atom->kind == ATOM_LITERAL) {
        write_literal(writer, graph_value(writer->plan->graph, atom->index));
    } else if (atom->kind == ATOM_TIME) {
        text_add(writer->out, "t");
    } else {
        write_place(writer, atom);
    }
}

// How a tabled sum reads every `stride`th term from `first` on. Constants are listed as ~index.
static const char *term_reader(const Writer *writer, const Atom *first, int count, int stride) {
    int cells = 0;
    for (int i = 0; i < count; i += stride) {
        cells += first[i].kind == ATOM_CELL;
    }
    const char *kind = cells == 0 ? "CONSTANT" : cells * stride == count ? "CELL" : "EITHER";
    return text_format(writer->plan->arena, "%s%s_TERM", *writer->v ? "V_" : "", kind);
}

// Writes a sum of weights that lie side by side, times evenly spaced cells, if it is one. Its terms
// need no list, which saves a GPU a round of reads.
static bool write_evenly_spaced(Writer *writer, const Statement *statement) {
    const Atom *sum = writer->atom, *terms = sum + 1;
    const int *slots = writer->plan->slots;
    bool is_even = sum->op == OP_DOT && sum->count >= 4;
    for (int i = 0; is_even && i < sum->count; i += 2) {
        is_even = terms[i].kind == ATOM_CONSTANT && terms[i + 1].kind == ATOM_CELL &&
                  terms[i].index == terms[0].index + i / 2 &&
                  (i < 4 || slots[terms[i + 1].index] - slots[terms[i - 1].index] ==
                                slots[terms[3].index] - slots[terms[1].index]);
    }
    if (!is_even) {
        return false;
    }
    const bool is_full = sum->count == 2 * ALGEBRA_BLOCK, is_vector = *writer->v;
    text_printf(writer->out, "{ %sreal s = 0; %sfor (int k = 0; k < %s; k++) s = ", writer->v,
                is_full ? "UNROLLED " : "", is_full ? text_count(ALGEBRA_BLOCK).text : "A(5)");
    open_call(writer, sum);
    text_printf(writer->out, "%s(A(2) + k), %s(A(3) + k * A(4)), s); ", is_vector ? "VK" : "K",
                is_vector ? "V" : "M");
    write_place(writer, &statement->target);
    text_add(writer->out, " = s; }");
    const int32_t row[] = {terms[0].index, slots[terms[1].index],
                           slots[terms[3].index] - slots[terms[1].index], sum->count / 2};
    for (size_t i = 0; i < COUNT_OF(row); i++) {
        VECTOR_PUSH(writer->plan->arena, *writer->operands, row[i]);
    }
    return true;
}

// One loop adds up sums of any length.
static void write_listed(Writer *writer, const Statement *statement) {
    const Atom *sum = writer->atom;
    const int stride = sum->op == OP_DOT ? 2 : 1;
    // A GPU makes all the reads of an unrolled loop at once.
    const bool is_full = sum->count == stride * ALGEBRA_BLOCK;
    text_printf(writer->out, "{ %sreal s = 0; %sfor (int k = 3; k < %s; k += %d) s = ", writer->v,
                is_full ? "UNROLLED " : "", is_full ? text_count(3 + sum->count).text : "A(2)",
                stride);
    if (sum->op == OP_DOT) {
        open_call(writer, sum);
        text_printf(writer->out, "%s(A(k)), %s(A(k + 1)), s); ",
                    term_reader(writer, sum + 1, sum->count, 2),
                    term_reader(writer, sum + 2, sum->count, 2));
    } else {
        text_printf(writer->out, "s + %s(A(k)); ", term_reader(writer, sum + 1, sum->count, 1));
    }
    write_place(writer, &statement->target);
    text_add(writer->out, " = s; }");
    VECTOR_PUSH(writer->plan->arena, *writer->operands, 3 + sum->count);
    for (const Atom *term = sum + 1; term <= sum + sum->count; term++) {
        VECTOR_PUSH(writer->plan->arena, *writer->operands,
                    term->kind == ATOM_CELL ? writer->plan->slots[term->index] : ~term->index);
    }
}

void statement_write(const Plan *plan, const Routine *routine, const Statement *statement,
                     Text *out, Integers *operands) {
    const Atom *root = &routine->atoms.items[statement->first];
    const Atom *target = &statement->target;
    Writer writer = {plan,     routine->vector ? "v" : "",     root, out,
                     operands, operands ? operands->count : 0, false};
    if (operands && root->kind == ATOM_OPERATION && (root->op == OP_SUM || root->op == OP_DOT)) {
        if (!write_evenly_spaced(&writer, statement)) {
            write_listed(&writer, statement);
        }
        return;
    }
    if (target->kind == ATOM_TEMPORARY) {
        text_printf(out, "const %s%s ", writer.v, is_mask(target) ? "mask" : "real");
    }
    write_place(&writer, target);
    text_add(out, target->guarded ? " = ep_stored(" : " = ");
    (is_mask(target) ? write_mask : write_real)(&writer);
    text_add(out, target->guarded ? ");" : ";");
}

void statement_write_value(const Plan *plan, const Routine *routine, const Statement *statement,
                           Text *out, Integers *operands) {
    write_real(
        &(Writer){plan, "", &routine->atoms.items[statement->first], out, operands, 0, true});
}
