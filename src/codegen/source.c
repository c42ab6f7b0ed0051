// A kernel's source is the prelude, the plan's macros, its routines, and then the method's
// hand-written files. A routine is written in one of three forms, which make the same operations on
// the same numbers. An unrolled one is straight code. A tabled one is a small interpreter: a loop
// with one `case` for each shape of statement, whose operands come from the tables. The third form
// is for the rates of the exact method's strata.
#include "codegen/source.h"

#include <string.h>

#include "base/embedded.h"
#include "base/size.h"
#include "codegen/prelude.h"
#include "plan/levels.h"

#include "model/bundle.cl"

enum { MOST_INLINED_ATOMS = 100 };

// The parts of the prelude that it calls.
static unsigned routine_prelude_parts(const Routine *routine) {
    unsigned parts = 0;
    for (size_t i = 0; i < routine->atoms.count; i++) {
        const Atom *atom = &routine->atoms.items[i];
        const Op op = atom->kind == ATOM_OPERATION ? atom->op : OP_LITERAL;
        parts |= op == OP_MOD || (op >= OP_FLOOR && op <= OP_LINEAR_FLOW) || op == OP_ROOT
                     ? PRELUDE_MATHS
                     : 0;
        parts |= op_is_draw(op) ? PRELUDE_SAMPLERS : 0;
        parts |= op_info(op)->log_density ? PRELUDE_DENSITIES : 0;
    }
    return parts;
}

// Beside a step's draws a call costs nothing, and a leap calls some routines three times.
static const char *qualifiers(const Plan *plan, const Routine *routine) {
    if (plan->vector_draws && routine->atoms.count > MOST_INLINED_ATOMS) {
        return "OUTLINED";
    }
    return routine->vector || routine->incremental ? "inline INLINED" : "inline";
}

// Opens model_<name><suffix>, whose parameters end with `more`.
static void routine_write_heading(const Plan *plan, const Routine *routine, const char *suffix,
                                  const char *more, Text *out) {
    text_printf(out, "\nstatic %s void model_%s%s(%s *r, %sreal t%s) {\n",
                qualifiers(plan, routine), routine->name, suffix,
                routine->vector ? "Lanes" : "Replica", routine->vector ? "v" : "", more);
    text_add(out,
             routine_prelude_parts(routine) & PRELUDE_SAMPLERS ? "    RandomStream stream;\n" : "");
}

// As straight code.
static void routine_write_unrolled(const Plan *plan, const Routine *routine, Text *out) {
    routine_write_heading(plan, routine, "", "", out);
    for (size_t i = 0; i < routine->statements.count; i++) {
        text_add(out, "    ");
        statement_write(plan, routine, &routine->statements.items[i], out, NULL);
        text_add(out, "\n");
    }
    text_add(out, "}\n");
}

static int copied_slot(const Plan *plan, const Routine *routine, size_t index) {
    if (index >= routine->statements.count) {
        return -1;
    }
    const Statement *statement = &routine->statements.items[index];
    const Atom *value = &routine->atoms.items[statement->first];
    const bool is_copy = statement->target.kind == ATOM_OUTPUT && !statement->target.guarded &&
                         value->kind == ATOM_CELL;
    return is_copy ? plan->slots[value->index] : -1;
}

// Writes a statement, or as one all those from it on that copy evenly spaced cells out. Returns how
// many it took.
static size_t write_form(const Plan *plan, const Routine *routine, size_t index, Text *form,
                         Integers *tables) {
    const int first = copied_slot(plan, routine, index);
    const int second = copied_slot(plan, routine, index + 1);
    if (first < 0 || second < first) {
        statement_write(plan, routine, &routine->statements.items[index], form, tables);
        return 1;
    }
    int count = 2;
    while (copied_slot(plan, routine, index + (size_t)count) == first + count * (second - first)) {
        count++;
    }
    const int32_t operands[] = {routine->statements.items[index].target.index, first,
                                second - first, count};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        VECTOR_PUSH(plan->arena, *tables, operands[i]);
    }
    text_add(form, "copy_out(r, A(1), A(2), A(3), A(4));");
    return (size_t)count;
}

// As a loop over statements, which it adds to the tables.
// In the tables, a statement is the number of its form and then its operands. The routine's slices
// follow, as the places of their statements.
static void routine_write_tabled(const Plan *plan, const Routine *routine, Text *out,
                                 Integers *tables) {
    Arena scratch = {0};
    Map forms = {.arena = &scratch};
    Text form = {.arena = &scratch};
    Text cases = {.arena = &scratch};
    // Each is one more than the place, and 0 for a statement that an earlier one has taken in.
    int32_t *places = ARENA_NEW(&scratch, int32_t, routine->statements.count);
    size_t written = 0;
    for (size_t i = 0; i < routine->statements.count; written++) {
        const size_t place = tables->count;
        places[i] = (int32_t)place + 1;
        VECTOR_PUSH(plan->arena, *tables, 0);
        form.length = 0;
        i += write_form(plan, routine, i, &form, tables);
        if (map_get_name(&forms, form.bytes) == MAP_ABSENT) {
            text_printf(&cases, "        case %zu: %s break;\n", forms.count, form.bytes);
            map_put_name(&forms, form.bytes, (int)forms.count);
        }
        tables->items[place] = map_get_name(&forms, form.bytes);
    }
    routine_write_heading(plan, routine, "_slice", ", int begin, int end", out);
    text_printf(out,
                "    enum { SPACING = 1 };\n"
                "    for (int i = begin; i < end; i++) {\n"
                "        __global const int *a = r->tables + r->tables[%zu + i];\n"
                "        switch (a[0]) {\n%s        }\n    }\n}\n",
                tables->count, text_string(&cases));
    for (size_t i = 0; i < routine->slices.count; i++) {
        if (places[routine->slices.items[i]] > 0) {
            VECTOR_PUSH(plan->arena, *tables, places[routine->slices.items[i]] - 1);
        }
    }
    if (!routine->in_parts) {
        routine_write_heading(plan, routine, "", "", out);
        text_printf(out, "    model_%s_slice(r, t, 0, %zu);\n}\n", routine->name, written);
    }
    arena_free(&scratch);
}

// Where a team may share a routine, its statements are made in bundles, with a loop for each form.

// Returns the statements in the order of their bundles, and adds a `case` for each form.
static Rank *sort_into_bundles(const Plan *plan, const Routine *routine, Integers *operands,
                               Text *cases) {
    Map forms = {.arena = cases->arena};
    Text form = {.arena = cases->arena};
    Rank *ranks = levels_rank(plan, routine, cases->arena);
    Integers row = {0};
    for (size_t i = 0; i < routine->statements.count; i++) {
        form.length = row.count = 0;
        VECTOR_PUSH(plan->arena, row, 0);
        statement_write(plan, routine, &routine->statements.items[i], &form, &row);
        if (map_get_name(&forms, form.bytes) == MAP_ABSENT) {
            text_printf(cases, "        case %zu: FOR_BUNDLE(%s) break;\n", forms.count,
                        form.bytes);
            map_put_name(&forms, form.bytes, (int)forms.count);
        }
        operands[i].count = row.count - 1;
        operands[i].items = arena_copy(cases->arena, row.items + 1, row.count - 1, sizeof(int32_t));
        ranks[i].shape = (uint64_t)map_get_name(&forms, form.bytes) << 32 | operands[i].count;
    }
    levels_sort(ranks, routine->statements.count);
    return ranks;
}

// The operands of `spacing` statements alternate, so that neighbours on a GPU read neighbouring
// words.
static Bundle add_bundle(const Plan *plan, const Rank *ranks, size_t count,
                         const Integers *operands, size_t spacing, Integers *tables) {
    while (tables->count % spacing != 0) {
        VECTOR_PUSH(plan->arena, *tables, 0);
    }
    const Bundle bundle = {.form = (int)(ranks->shape >> 32),
                           .count = (int)count,
                           .place = (int)tables->count - (int)spacing,
                           .length = (int)operands[ranks->statement].count};
    for (size_t first = 0; first < count; first += spacing) {
        for (int k = 0; k < bundle.length; k++) {
            for (size_t i = first; i < first + spacing; i++) {
                VECTOR_PUSH(plan->arena, *tables,
                            i < count ? operands[ranks[i].statement].items[k] : 0);
            }
        }
    }
    return bundle;
}

static void routine_write_bundles(const Plan *plan, const Routine *routine, size_t spacing,
                                  Text *out, Integers *tables) {
    Arena scratch = {0};
    Text cases = {.arena = &scratch};
    const size_t count = routine->statements.count;
    Integers *operands = ARENA_NEW(&scratch, Integers, count);
    const Rank *ranks = sort_into_bundles(plan, routine, operands, &cases);
    Integers bundles = {0};
    for (size_t first = 0, end = 0, shift = 0; first < count; first = end) {
        const Rank *rank = &ranks[first];
        while (end < count && ranks[end].level == rank->level && ranks[end].shape == rank->shape) {
            end++;
        }
        Bundle bundle = add_bundle(plan, rank, end - first, operands, spacing, tables);
        shift += size_round_up(end - first, spacing);
        bundle.shift = (int)shift;
        bundle.ends_level = end == count || ranks[end].level != rank->level;
        plan_add_row(plan, &bundles, &bundle, sizeof bundle);
    }
    routine_write_heading(plan, routine, "", "", out);
    if (count > 0) {
        // A compiler can keep a copy's pointers in registers while cells are written.
        text_printf(
            out,
            "    enum { SPACING = %zu };\n    %s copy = *r;\n    r = &copy;\n"
            "    team_sync();\n"
            "    for (int at = %zu; at < %zu; at += sizeof(Bundle) / sizeof(int)) {\n"
            "        const Bundle bundle = *(__global const Bundle *)(r->tables + at);\n"
            "        switch (bundle.form) {\n%s        }\n"
            "        if (bundle.ends_level) {\n            team_sync();\n        }\n    }\n",
            spacing, routine->vector ? "Lanes" : "Replica", tables->count,
            tables->count + bundles.count, text_string(&cases));
    }
    text_add(out, "}\n");
    VECTOR_APPEND(plan->arena, *tables, bundles);
    arena_free(&scratch);
}

// A stratum's rates are cut into blocks of straight code. Blocks that differ only in their operands
// share one `case`. In the tables, a stratum is a row for each block: its case, and those operands
// that do not follow from the number of the stratum.

// Shorter blocks have fewer shapes, which keeps the code within MOST_TEXT bytes if anything does.
enum { LONGEST_BLOCK = 16, MOST_TEXT = 12000 };

// Numbers that have all been `start` + `step` * stratum so far, unless it is broken.
typedef struct {
    int64_t start, step;
    int32_t first_stratum;
    bool begun, has_step, broken;
} Progression;

typedef struct {
    const char *text;
    Progression *operands;
    size_t count;
    bool is_last; // in its stratum
} Shape;

typedef struct {
    int32_t shape, stratum;
    const int32_t *operands;
} Block;

typedef struct {
    Arena *arena;
    const Plan *plan;
    const Routine *routine;
    Map numbers; // of the shapes, by their text
    VECTOR(Shape) shapes;
    VECTOR(Block) blocks;
    size_t text_bytes;
} Blocks;

// The strata come in order.
static void progression_add(Progression *progression, int32_t stratum, int64_t value) {
    if (!progression->begun) {
        *progression = (Progression){.start = value, .first_stratum = stratum, .begun = true};
    } else if (!progression->has_step && stratum != progression->first_stratum) {
        progression->has_step = true;
        progression->step = (value - progression->start) / (stratum - progression->first_stratum);
        progression->start -= progression->step * progression->first_stratum;
    }
    // The kernel works in 32 bits.
    progression->broken |= progression->start + progression->step * stratum != value ||
                           progression->step * stratum > 1 << 30 ||
                           progression->step * stratum < -(1 << 30);
}

static void progression_write(const Progression *progression, Text *out) {
    text_printf(out, "%d", (int)progression->start);
    if (progression->step != 0) {
        text_printf(out, " + %d * stratum", (int)progression->step);
    }
}

static Shape *find_shape(Blocks *blocks, const char *text, size_t operands, bool is_last) {
    const int known = map_get_name(&blocks->numbers, text);
    if (known != MAP_ABSENT) {
        return &blocks->shapes.items[known];
    }
    map_put_name(&blocks->numbers, text, (int)blocks->shapes.count);
    const Shape shape = {text_format(blocks->arena, "%s", text),
                         ARENA_NEW(blocks->arena, Progression, operands), operands, is_last};
    VECTOR_PUSH(blocks->arena, blocks->shapes, shape);
    blocks->text_bytes += strlen(text);
    return &blocks->shapes.items[blocks->shapes.count - 1];
}

static void add_block(Blocks *blocks, int32_t stratum, size_t first, size_t end) {
    Arena scratch = {0};
    Text text = {.arena = &scratch};
    Integers operands = {0};
    for (size_t i = first; i < end; i++) {
        const Statement *statement = &blocks->routine->statements.items[i];
        text_add(&text, "            scan_rate(scan, ");
        statement_write_value(blocks->plan, blocks->routine, statement, &text, &operands);
        text_printf(&text, ", %d);\n",
                    !graph_has(blocks->plan->graph, statement->node, TRAIT_NONNEGATIVE));
    }
    const bool is_last = end == blocks->routine->strata[stratum + 1];
    text_add(&text, is_last ? "            return;\n" : "");
    const Shape *shape = find_shape(blocks, text_string(&text), operands.count, is_last);
    for (size_t i = 0; i < operands.count; i++) {
        progression_add(&shape->operands[i], stratum, operands.items[i]);
    }
    const Block block = {
        (int32_t)(shape - blocks->shapes.items), stratum,
        arena_copy(blocks->arena, operands.items, operands.count, sizeof(int32_t))};
    VECTOR_PUSH(blocks->arena, blocks->blocks, block);
    arena_free(&scratch);
}

// Returns whether the code is short enough.
static bool cut_blocks(Blocks *blocks, size_t length) {
    const Routine *routine = blocks->routine;
    for (size_t stratum = 0; stratum < routine->stratum_count; stratum++) {
        size_t first = routine->strata[stratum];
        do {
            const size_t end = size_min(first + length, routine->strata[stratum + 1]);
            add_block(blocks, (int32_t)stratum, first, end);
            if (length > 1 && blocks->text_bytes > MOST_TEXT) {
                return false;
            }
            first = end;
        } while (first < routine->strata[stratum + 1]);
    }
    return true;
}

// Adds the rows, after a list of where each stratum's begin. Returns those places as a progression.
static Progression add_rows(const Blocks *blocks, Integers *tables) {
    Arena *arena = blocks->plan->arena;
    const size_t list = tables->count;
    for (size_t i = 0; i < blocks->routine->stratum_count; i++) {
        VECTOR_PUSH(arena, *tables, 0);
    }
    Progression places = {0};
    for (size_t i = 0; i < blocks->blocks.count; i++) {
        const Block *block = &blocks->blocks.items[i];
        if (i == 0 || block[-1].stratum != block->stratum) {
            tables->items[list + (size_t)block->stratum] = (int32_t)tables->count;
            progression_add(&places, block->stratum, (int64_t)tables->count);
        }
        VECTOR_PUSH(arena, *tables, block->shape);
        const Shape *shape = &blocks->shapes.items[block->shape];
        for (size_t k = 0; k < shape->count; k++) {
            if (shape->operands[k].broken) {
                VECTOR_PUSH(arena, *tables, block->operands[k]);
            }
        }
    }
    return places;
}

static void write_case(const Shape *shape, size_t number, Text *out) {
    int row_length = 1;
    text_printf(out, "        case %zu: {\n            const int a[] = {0", number);
    for (size_t i = 0; i < shape->count; i++) {
        text_add(out, ", ");
        if (shape->operands[i].broken) {
            text_printf(out, "row[%d]", row_length++);
        } else {
            progression_write(&shape->operands[i], out);
        }
    }
    text_printf(out, "};\n%s", shape->text);
    if (!shape->is_last) {
        text_printf(out, "            row += %d;\n            break;\n", row_length);
    }
    text_add(out, "        }\n");
}

// One whose outputs are the rates of the strata, for kernels/ssa/tree.cl.
static void routine_write_strata(const Plan *plan, const Routine *routine, Text *out,
                                 Integers *tables) {
    Arena arena = {0};
    Blocks blocks;
    size_t length = (size_t)4 * LONGEST_BLOCK;
    do {
        arena_free(&arena);
        length /= 4;
        blocks = (Blocks){&arena, plan, routine, .numbers = {.arena = &arena}};
    } while (!cut_blocks(&blocks, length));

    const size_t list = tables->count;
    const Progression places = add_rows(&blocks, tables);
    text_printf(out,
                "\ntypedef struct RateScan RateScan;\n"
                "static inline INLINED void scan_rate(RateScan *scan, real rate, bool is_signed);\n"
                "\nstatic inline INLINED void model_%s(Replica *r, int stratum, RateScan *scan) {\n"
                "    for (__global const int *row = r->tables + (",
                routine->name);
    if (places.broken) {
        text_printf(out, "r->tables[%zu + stratum]", list);
    } else {
        progression_write(&places, out);
    }
    text_printf(out, ");;) {\n        switch (%s) {\n", blocks.shapes.count > 1 ? "row[0]" : "0");
    for (size_t i = 0; i < blocks.shapes.count; i++) {
        write_case(&blocks.shapes.items[i], i, out);
    }
    text_add(out, "        }\n    }\n}\n");
    arena_free(&arena);
}

// OpenCL promises 64 KB of constant memory, where a GPU reads fastest, if a whole warp reads one
// number.
enum { MOST_IN_CONSTANT_MEMORY = 4096 };

static unsigned prelude_parts(const Plan *plan) {
    unsigned parts = plan->vector_draws ? PRELUDE_VECTOR_SAMPLERS : 0;
    parts |= plan->model->stays ? PRELUDE_SAMPLERS | PRELUDE_DENSITIES : 0;
    parts |= plan->scalar_draws ? PRELUDE_SAMPLERS : 0;
    for (size_t i = 0; i < plan->routines.count; i++) {
        parts |= routine_prelude_parts(plan->routines.items[i]);
    }
    return parts;
}

static void write_macros(const Plan *plan, Text *out) {
    for (size_t i = 0; i < plan->macros.count; i++) {
        const Macro *macro = &plan->macros.items[i];
        if (macro->text) {
            text_printf(out, "#define %s %s\n", macro->name, macro->text);
        } else {
            text_printf(out, "#define %s %d\n", macro->name, plan->slots[macro->cell]);
        }
    }
    const bool is_shared = plan->takes_assistants || plan_has_workspace(plan);
    const bool fits = plan->constants.count <= MOST_IN_CONSTANT_MEMORY && !is_shared;
    text_printf(out, "#define CONSTANT_SPACE %s\n", fits ? "__constant" : "__global const");
}

static void write_part_tables(const Plan *plan, const Routine *routine, Text *out,
                              Integers *tables) {
    for (size_t i = 0; i < routine->tables.count; i++) {
        const PartTable *table = &routine->tables.items[i];
        text_printf(out, "#define %s %zu\n", table->name, tables->count);
        for (size_t k = 0; k < table->count; k++) {
            const bool is_cell = table->cell_stride > 0 && k % table->cell_stride == 0;
            VECTOR_PUSH(plan->arena, *tables,
                        is_cell ? plan->slots[table->items[k]] : table->items[k]);
        }
    }
}

// Adds the program of each OP_ROOT to the tables, and the file that runs them to the source.
static void write_roots(const Plan *plan, Text *out, Integers *tables) {
    Map written = {.arena = plan->arena};
    for (size_t i = 0; i < plan->routines.count; i++) {
        const Routine *routine = plan->routines.items[i];
        for (size_t k = 0; k < routine->atoms.count; k++) {
            const Atom *atom = &routine->atoms.items[k];
            if (atom->kind != ATOM_OPERATION || atom->op != OP_ROOT ||
                map_get(&written, &atom->index, sizeof atom->index) != MAP_ABSENT) {
                continue;
            }
            map_put(&written, &atom->index, sizeof atom->index, 1);
            text_printf(out, "#define ROOT_PROGRAM_%d %zu\n", atom->index, tables->count);
            const double *table = &plan->graph->tables.items[atom->index];
            for (size_t at = 1; at <= (size_t)table[0]; at++) {
                VECTOR_PUSH(plan->arena, *tables, (int32_t)table[at]);
            }
        }
    }
    if (written.count > 0) {
        text_add(out, embedded_kernel("model/root_program.cl"));
        text_add(out, embedded_kernel("model/root.cl"));
    }
}

KernelSource codegen_source(const Plan *plan, int width, bool teamed) {
    Text out = {.arena = plan->arena};
    KernelSource source = {0};
    VECTOR_APPEND(plan->arena, source.tables, plan->tables);
    const unsigned parts = prelude_parts(plan);
    prelude_add(&out, plan->options.precision, width, parts);
    prelude_add_both_forms(&out, "model/operations.cl");
    write_macros(plan, &out);
    text_printf(&out, "#define TEAMED %d\n#define ASSISTED %d\n", teamed && !plan->takes_assistants,
                teamed && plan->takes_assistants);
    text_add(&out, embedded_kernel("model/launch.cl"));
    text_add(&out, embedded_kernel("model/bundle.cl"));
    text_add(&out, embedded_kernel("model/access.cl"));
    write_roots(plan, &out, &source.tables);
    for (size_t i = 0; i < plan->routines.count; i++) {
        write_part_tables(plan, plan->routines.items[i], &out, &source.tables);
        if (plan->routines.items[i]->strata) {
            routine_write_strata(plan, plan->routines.items[i], &out, &source.tables);
        } else if (plan_has_workspace(plan) && !plan->routines.items[i]->in_parts) {
            routine_write_bundles(plan, plan->routines.items[i], teamed ? WARP : 1, &out,
                                  &source.tables);
        } else if (plan->tabled || plan->routines.items[i]->in_parts) {
            routine_write_tabled(plan, plan->routines.items[i], &out, &source.tables);
        } else {
            routine_write_unrolled(plan, plan->routines.items[i], &out);
        }
    }
    for (size_t i = 0; i < plan->files.count; i++) {
        text_printf(&out, "\n%s", embedded_kernel(plan->files.items[i]));
    }
    source.text = text_string(&out);
    return source;
}
