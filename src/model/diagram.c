// A model's flow diagram in Graphviz's language, DOT. A compartment is one box, whatever its strata
// and stages. A transition between two compartments is an arrow. One with more ends, or with
// branches, meets at a point, and one that has no source or no destination begins or ends in the
// open. The moves of events are dashed.
#include "base/utf8.h"
#include "model/describe.h"
#include "model/read/read.h"

enum { LONGEST_FORMULA = 48 }; // in bytes

typedef struct {
    Model *model;
    Text *out;
    const Symbol *owner;
    const char *style; // of its arrows
    int points;        // drawn so far
} Diagram;

// For use between quotes, on one line. Graphviz reads HTML's entities even there.
static const char *escape(Arena *arena, const char *text) {
    Text line = {.arena = arena};
    for (const char *at = describe_on_one_line(arena, text); *at; at++) {
        if (*at == '&') {
            text_add(&line, "&amp;");
        } else {
            text_printf(&line, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
    }
    return text_string(&line);
}

static const char *escape_short(Arena *arena, const char *text) {
    size_t length = 0;
    while (text[length] && (length < LONGEST_FORMULA || utf8_is_continuation(text[length]))) {
        length++;
    }
    return escape(arena,
                  text_format(arena, "%.*s%s", (int)length, text, text[length] ? "..." : ""));
}

static void draw_box(const Diagram *diagram, const Symbol *symbol) {
    Arena *arena = diagram->model->arena;
    const char *name = escape(arena, symbol->name);
    text_printf(diagram->out, "    \"%s\" [label=\"%s", name, name);
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        text_printf(diagram->out, "%s%s", i ? ", " : "[",
                    escape(arena, symbol->axes[i] ? symbol->axes[i]->axis.name
                                                  : symbol->binders.items[i].name));
    }
    text_printf(diagram->out, "%s\"];\n", symbol_rank(symbol) ? "]" : "");
}

// Its name has a space, which no compartment's has.
static const char *draw_point(Diagram *diagram, bool is_open) {
    const char *name = text_format(diagram->model->arena, "point %d", ++diagram->points);
    text_printf(diagram->out, "    \"%s\" [shape=point%s];\n", name,
                is_open ? ", style=invis" : "");
    return name;
}

static void draw_arrow(const Diagram *diagram, const char *from, const char *to, const char *label,
                       bool has_head) {
    Arena *arena = diagram->model->arena;
    text_printf(diagram->out, "    \"%s\" -> \"%s\" [label=\"%s\"%s%s];\n", escape(arena, from),
                escape(arena, to), label, diagram->style, has_head ? "" : ", arrowhead=none");
}

// The index over compartments that a name stands for, as X does in `death[X in (S, I)]`; or NULL.
static const Binder *binder_of(const Diagram *diagram, const char *name) {
    for (size_t i = 0; i < symbol_rank(diagram->owner); i++) {
        const Binder *binder = &diagram->owner->binders.items[i];
        if (binder->members.count > 0 && text_equal(binder->name, name)) {
            return binder;
        }
    }
    return NULL;
}

// `element` is one of the owner's, and settles its indices over compartments.
static const char *end_name(const Diagram *diagram, const Syntax *end, int64_t element) {
    const Binder *binder = binder_of(diagram, end->name);
    if (!binder) {
        return end->name;
    }
    const size_t axis = (size_t)(binder - diagram->owner->binders.items);
    return binder->members.items[symbol_position(diagram->owner, element, axis)]->name;
}

static bool is_simple(const Syntax *side) {
    return side->operands.count == 0 ||
           (side->operands.count == 1 && syntax_operand(side, 0)->number == 1);
}

// Of a count that is a formula, only a name or a function is shown.
static const char *count_label(Arena *arena, const Syntax *end) {
    if (!end->count) {
        return end->number > 1 ? text_format(arena, "%s", text_number(end->number).text) : "";
    }
    const SyntaxKind kind = end->count->kind;
    const char *name = kind == SYNTAX_NAME || kind == SYNTAX_CALL ? end->count->name : "";
    return text_format(arena, "%s%s", escape(arena, name), kind == SYNTAX_NAME ? "" : "(...)");
}

// Where the arrow of a side ends. Unless the side is simple, that is a point with more arrows.
static const char *draw_side(Diagram *diagram, const Syntax *side, int64_t element,
                             bool is_source) {
    if (is_simple(side)) {
        return side->operands.count ? end_name(diagram, syntax_operand(side, 0), element)
                                    : draw_point(diagram, true);
    }
    const char *point = draw_point(diagram, false);
    for (size_t i = 0; i < side->operands.count; i++) {
        const Syntax *end = syntax_operand(side, i);
        const char *name = end_name(diagram, end, element);
        draw_arrow(diagram, is_source ? name : point, is_source ? point : name,
                   count_label(diagram->model->arena, end), !is_source);
    }
    return point;
}

static void draw_transition(Diagram *diagram, const Transition *transition, int64_t element) {
    Arena *arena = diagram->model->arena;
    const YamlNode *yaml = diagram->owner->yaml;
    Text label = {.arena = arena};
    text_add(&label, escape(arena, diagram->owner->name));
    for (size_t i = 0; i < yaml->count; i++) {
        if (yaml->items[i] == transition->speed_yaml) {
            text_printf(&label, "\\n%s: %s", escape(arena, yaml->keys[i]->text),
                        yaml->items[i]->text[0] ? escape_short(arena, yaml->items[i]->text)
                                                : "a table");
        }
    }
    const char *from = draw_side(diagram, transition->from, element, true);
    const YamlNode *shares = yaml_get(yaml, "to");
    const bool branches = transition->branches.items[0].share != NULL;
    if (branches) {
        const char *fork = draw_point(diagram, false);
        draw_arrow(diagram, from, fork, text_string(&label), false);
        from = fork;
    }
    for (size_t i = 0; i < transition->branches.count; i++) {
        const Syntax *to = transition->branches.items[i].to;
        draw_arrow(diagram, from, draw_side(diagram, to, element, false),
                   branches ? escape_short(arena, shares->items[i]->text) : text_string(&label),
                   is_simple(to));
    }
}

// Either end of a move may be a list, and the two lists then go together.
static void draw_move(Diagram *diagram, const YamlNode *move, int64_t element) {
    Arena *arena = diagram->model->arena;
    Error ignored = {0}; // the model has been read without one
    const YamlNode *lists[] = {yaml_as_sequence(arena, yaml_get(move, "from")),
                               yaml_as_sequence(arena, yaml_get(move, "to"))};
    for (size_t i = 0; i < lists[0]->count || i < lists[1]->count; i++) {
        const char *ends[2];
        for (size_t k = 0; k < 2; k++) {
            const YamlNode *end = lists[k]->count ? lists[k]->items[i % lists[k]->count] : NULL;
            const Syntax *side = end && !yaml_is_empty(end)
                                     ? syntax_parse_side(arena, end->text, end->place, &ignored)
                                     : NULL;
            ends[k] = side ? draw_side(diagram, side, element, k == 0) : draw_point(diagram, true);
        }
        draw_arrow(diagram, ends[0], ends[1], escape(arena, diagram->owner->name), true);
    }
}

// It is drawn once for each choice of its indices over compartments, from `axis` on.
static void draw_process(Diagram *diagram, Symbol *symbol, size_t axis, int64_t element) {
    Error ignored = {0};
    Transition transition;
    if (axis < symbol_rank(symbol)) {
        for (int64_t i = 0; i < (symbol->axes[axis] ? 1 : symbol->extents[axis]); i++) {
            draw_process(diagram, symbol, axis + 1, element + i * symbol_stride(symbol, axis));
        }
    } else if (symbol->kind == SYMBOL_EVENT) {
        const YamlNode *moves =
            yaml_as_sequence(diagram->model->arena, yaml_get(symbol->yaml, "move"));
        for (size_t i = 0; i < moves->count; i++) {
            draw_move(diagram, moves->items[i], element);
        }
    } else if (transition_parse(diagram->model, symbol, &transition, &ignored)) {
        draw_transition(diagram, &transition, element);
    }
}

void model_draw(Model *model, Text *out) {
    Diagram diagram = {.model = model, .out = out};
    text_printf(out,
                "digraph \"%s\" {\n"
                "    rankdir=LR;\n"
                "    node [shape=box, style=rounded, fontname=\"Helvetica\"];\n"
                "    edge [fontname=\"Helvetica\", fontsize=10];\n",
                escape(model->arena, model->name));
    for (size_t i = 0; i < model->symbols.count; i++) {
        if (model->symbols.items[i]->kind == SYMBOL_COMPARTMENT) {
            draw_box(&diagram, model->symbols.items[i]);
        }
    }
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == SYMBOL_TRANSITION || symbol->kind == SYMBOL_EVENT) {
            diagram.owner = symbol;
            diagram.style = symbol->kind == SYMBOL_EVENT ? ", style=dashed" : "";
            draw_process(&diagram, symbol, 0, 0);
        }
    }
    text_add(out, "}\n");
}
