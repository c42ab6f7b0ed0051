// A stratum's rates are cut into blocks of straight code. Blocks that differ only in their operands
// share one `case`. In the tables, a stratum is a row for each block: its case, and those operands
// that do not follow from the number of the stratum.
#include <string.h>

#include "base/size.h"
#include "codegen/routines.h"

// Shorter blocks have fewer shapes, which keeps the code within MOST_TEXT bytes if anything does.
enum { LONGEST_BLOCK = 16, MOST_TEXT = 12000 };

// Numbers that have all been `start` + `step` * stratum so far, unless it is broken.
typedef struct {
    int64_t start, step;
    int32_t first_stratum;
    bool begun, has_step, broken;
} Line;

typedef struct {
    const char *text;
    Line *operands;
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
static void line_add(Line *line, int32_t stratum, int64_t value) {
    if (!line->begun) {
        *line = (Line){.start = value, .first_stratum = stratum, .begun = true};
    } else if (!line->has_step && stratum != line->first_stratum) {
        line->has_step = true;
        line->step = (value - line->start) / (stratum - line->first_stratum);
        line->start -= line->step * line->first_stratum;
    }
    // The kernel works in 32 bits.
    line->broken |= line->start + line->step * stratum != value || line->step * stratum > 1 << 30 ||
                    line->step * stratum < -(1 << 30);
}

static void line_write(const Line *line, Text *out) {
    text_printf(out, "%d", (int)line->start);
    if (line->step != 0) {
        text_printf(out, " + %d * stratum", (int)line->step);
    }
}

static Shape *find_shape(Blocks *blocks, const char *text, size_t operands, bool is_last) {
    const int known = map_get_name(&blocks->numbers, text);
    if (known != MAP_ABSENT) {
        return &blocks->shapes.items[known];
    }
    map_put_name(&blocks->numbers, text, (int)blocks->shapes.count);
    const Shape shape = {text_format(blocks->arena, "%s", text),
                         ARENA_NEW(blocks->arena, Line, operands), operands, is_last};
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
        text_add(&text, "            weigh(weighing, ");
        statement_write_value(blocks->plan, blocks->routine, statement, &text, &operands);
        text_printf(&text, ", %d);\n",
                    !graph_has(blocks->plan->graph, statement->node, TRAIT_NONNEGATIVE));
    }
    const bool is_last = end == blocks->routine->strata[stratum + 1];
    text_add(&text, is_last ? "            return;\n" : "");
    const Shape *shape = find_shape(blocks, text_string(&text), operands.count, is_last);
    for (size_t i = 0; i < operands.count; i++) {
        line_add(&shape->operands[i], stratum, operands.items[i]);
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

// Adds the rows, after a list of where each stratum's begin. Returns those places as a line.
static Line add_rows(const Blocks *blocks, Integers *tables) {
    Arena *arena = blocks->plan->arena;
    const size_t list = tables->count;
    for (size_t i = 0; i < blocks->routine->stratum_count; i++) {
        VECTOR_PUSH(arena, *tables, 0);
    }
    Line places = {0};
    for (size_t i = 0; i < blocks->blocks.count; i++) {
        const Block *block = &blocks->blocks.items[i];
        if (i == 0 || block[-1].stratum != block->stratum) {
            tables->items[list + (size_t)block->stratum] = (int32_t)tables->count;
            line_add(&places, block->stratum, (int64_t)tables->count);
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
            line_write(&shape->operands[i], out);
        }
    }
    text_printf(out, "};\n%s", shape->text);
    if (!shape->is_last) {
        text_printf(out, "            row += %d;\n            break;\n", row_length);
    }
    text_add(out, "        }\n");
}

void routine_write_strata(const Plan *plan, const Routine *routine, Text *out, Integers *tables) {
    Arena arena = {0};
    Blocks blocks;
    size_t length = (size_t)4 * LONGEST_BLOCK;
    do {
        arena_free(&arena);
        length /= 4;
        blocks = (Blocks){&arena, plan, routine, .numbers = {.arena = &arena}};
    } while (!cut_blocks(&blocks, length));

    const size_t list = tables->count;
    const Line places = add_rows(&blocks, tables);
    text_printf(
        out,
        "\ntypedef struct Weighing Weighing;\n"
        "static inline INLINED void weigh(Weighing *weighing, real rate, bool is_signed);\n"
        "\nstatic inline INLINED void model_%s(Replica *r, int stratum, Weighing *weighing) {\n"
        "    for (__global const int *row = r->tables + (",
        routine->name);
    if (places.broken) {
        text_printf(out, "r->tables[%zu + stratum]", list);
    } else {
        line_write(&places, out);
    }
    text_printf(out, ");;) {\n        switch (%s) {\n", blocks.shapes.count > 1 ? "row[0]" : "0");
    for (size_t i = 0; i < blocks.shapes.count; i++) {
        write_case(&blocks.shapes.items[i], i, out);
    }
    text_add(out, "        }\n    }\n}\n");
    arena_free(&arena);
}
