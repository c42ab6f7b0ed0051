#include "chart/figure.h"

// More than a panel has pixels. Thinning here bounds the memory, and again when drawing the file.
enum { STORED_STRIPS = 2048 };

Section *figure_add_section(Figure *figure, const char *heading) {
    Section *section = ARENA_NEW(figure->arena, Section, 1);
    section->heading = heading;
    VECTOR_PUSH(figure->arena, figure->sections, section);
    return section;
}

void figure_add_footnote(Figure *figure, const char *format, ...) {
    Text note = {.arena = figure->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&note, format, arguments);
    va_end(arguments);
    const char *text = text_string(&note);
    for (size_t i = 0; i < figure->footnotes.count; i++) {
        if (text_equal(figure->footnotes.items[i], text)) {
            return;
        }
    }
    VECTOR_PUSH(figure->arena, figure->footnotes, text);
}

void figure_add_key(Figure *figure, Section *section, Mark key) {
    for (size_t i = 0; i < section->keys.count; i++) {
        const Mark *other = &section->keys.items[i];
        if (other->colour == key.colour && text_equal(other->name, key.name)) {
            return;
        }
    }
    VECTOR_PUSH(figure->arena, section->keys, key);
    Mark *keys = section->keys.items;
    for (size_t i = section->keys.count - 1; !key.is_style && i > 0 && keys[i - 1].is_style; i--) {
        keys[i] = keys[i - 1];
        keys[i - 1] = key;
    }
}

Panel *figure_add_panel(Figure *figure, Section *section, const char *title, Axis *x, Axis *y) {
    Panel *panel = ARENA_NEW(figure->arena, Panel, 1);
    *panel = (Panel){.title = title, .x = x, .y = y};
    VECTOR_PUSH(figure->arena, section->panels, panel);
    return panel;
}

static Points keep_points(Panel *panel, Points points, size_t strips, Keep keep, Arena *arena) {
    for (size_t i = 0; i < points.count; i++) {
        axis_include(panel->x, points.x[i]);
        axis_include(panel->y, points.y[i]);
    }
    return points_thin(points, strips, keep, arena);
}

void figure_add_mark(Figure *figure, Panel *panel, Mark mark) {
    Arena *arena = figure->arena;
    const bool is_curve =
        mark.kind == MARK_BAND || mark.kind == MARK_TRACE || mark.kind == MARK_LINE;
    const size_t strips = is_curve ? STORED_STRIPS : mark.points.count;
    mark.points = keep_points(panel, mark.points, strips,
                              mark.kind == MARK_BAND ? KEEP_HIGH : KEEP_BOTH, arena);
    mark.lower = keep_points(panel, mark.lower, strips, KEEP_LOW, arena);
    if (mark.values) {
        const size_t count =
            mark.kind == MARK_RASTER ? mark.columns * mark.rows : mark.points.count;
        mark.values = arena_copy(arena, mark.values, count, sizeof *mark.values);
        for (size_t i = 0; i < count; i++) {
            axis_include(panel->colours, mark.values[i]);
        }
    }
    VECTOR_PUSH(arena, panel->marks, mark);
}
