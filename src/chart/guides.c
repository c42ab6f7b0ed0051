#include "chart/guides.h"

#define SLANT_SINE 0.87
enum { TICK_LENGTH = 4, LABEL_GAP = 7, SLANT = -60, HALF_DIGIT = 4 };
enum { BAR_GAP = 14, BAR_WIDTH = 12, BAR_TALLEST = 260, BAR_STEPS = 64 };
enum { KEY_WIDTH = 22, KEY_HEIGHT = 10, KEY_GAP = 16, KEY_ROOM = 260, LEGEND_ROW = 18 };

static Lettering tick_lettering(const Ruler *ruler, const char *role, Anchor anchor) {
    return (Lettering){role,
                       FONT_SMALL,
                       COLOUR_MUTED,
                       .anchor = anchor,
                       .angle = ruler->slanted ? SLANT : 0,
                       .room = ruler->label_width + 0.01};
}

static void draw_title(const char *title, const char *role, double x, double y, int angle,
                       double room, Text *out) {
    if (title) {
        svg_text(out, x, y, title,
                 (Lettering){role, FONT_SMALL, COLOUR_INK, .anchor = ANCHOR_MIDDLE, .angle = angle,
                             .room = room});
    }
}

double guides_left_room(const Ruler *ruler, const char *title) {
    return LABEL_GAP + ruler->label_width + (title ? LINE_HEIGHT + 2 : 0);
}

double guides_bottom_room(const Ruler *ruler, const char *title) {
    return LINE_HEIGHT + 3 + (ruler->slanted ? SLANT_SINE * ruler->label_width : 0) +
           (title ? LINE_HEIGHT : 0);
}

void guides_draw_grid(const Canvas *canvas, Text *out) {
    text_printf(out, "<path class=\"grid\" stroke=\"#%06x\" d=\"", COLOUR_GRID);
    for (size_t i = 0; i < canvas->y.ticks.count; i++) {
        svg_point(out, 'M', canvas->box.x, canvas_y(canvas, canvas->y.ticks.items[i].value));
        text_printf(out, "h%.1f", canvas->box.width);
    }
    text_add(out, "\"/>\n");
}

static void draw_spines(const Canvas *canvas, Text *out) {
    const Rectangle box = canvas->box;
    text_printf(out, "<path class=\"axes\" stroke=\"#%06x\" stroke-width=\".8\" d=\"",
                COLOUR_MUTED);
    svg_point(out, 'M', box.x, box.y);
    svg_point(out, 'L', box.x, box.y + box.height);
    svg_point(out, 'L', box.x + box.width, box.y + box.height);
    for (size_t i = 0; i < canvas->x.ticks.count; i++) {
        svg_point(out, 'M', canvas_x(canvas, canvas->x.ticks.items[i].value), box.y + box.height);
        text_printf(out, "v%d", TICK_LENGTH);
    }
    for (size_t i = 0; i < canvas->y.ticks.count; i++) {
        svg_point(out, 'M', box.x, canvas_y(canvas, canvas->y.ticks.items[i].value));
        text_printf(out, "h-%d", TICK_LENGTH);
    }
    text_add(out, "\"/>\n");
}

void guides_draw_axes(const Canvas *canvas, const char *x_title, const char *y_title, Text *out) {
    const Rectangle box = canvas->box;
    const Ruler *x = &canvas->x;
    const Ruler *y = &canvas->y;
    const double bottom = box.y + box.height;
    draw_spines(canvas, out);
    for (const Tick *tick = x->ticks.items; tick < x->ticks.items + x->ticks.count; tick++) {
        svg_text(out, canvas_x(canvas, tick->value), bottom + (x->slanted ? 11 : 16), tick->label,
                 tick_lettering(x, "x-tick", x->slanted ? ANCHOR_END : ANCHOR_MIDDLE));
    }
    for (const Tick *tick = y->ticks.items; tick < y->ticks.items + y->ticks.count; tick++) {
        svg_text(out, box.x - LABEL_GAP, canvas_y(canvas, tick->value) + HALF_DIGIT, tick->label,
                 tick_lettering(y, "y-tick", ANCHOR_END));
    }
    draw_title(x_title, "x-title", box.x + box.width / 2,
               bottom + guides_bottom_room(x, x_title) - 2, 0, box.width + 30, out);
    draw_title(y_title, "y-title", box.x - guides_left_room(y, y_title) + FONT_SMALL,
               box.y + box.height / 2, -90, box.height + 30, out);
}

double guides_bar_room(const Axis *axis, double height, Arena *arena) {
    const Ruler ruler = ruler_create(axis, fmin(height, BAR_TALLEST), true, arena);
    return BAR_GAP + BAR_WIDTH + guides_left_room(&ruler, axis->title);
}

void guides_draw_bar(const Axis *axis, Rectangle beside, Text *out) {
    const double height = fmin(beside.height, BAR_TALLEST);
    const Canvas bar = {{beside.x + beside.width + BAR_GAP, beside.y, BAR_WIDTH, height},
                        .y = ruler_create(axis, height, true, out->arena)};
    const double right = bar.box.x + BAR_WIDTH;
    text_add(out, "<g class=\"colour-bar\">");
    // Each step reaches the bottom, under those that follow, so that no seam shows.
    for (int step = 0; step < BAR_STEPS; step++) {
        const double top = height * step / BAR_STEPS;
        text_printf(out, "<path fill=\"#%06x\" d=\"M%.1f %.1fh%dV%.1fh-%dz\"/>",
                    colour_ramp(axis->ramp, 1 - step / (BAR_STEPS - 1.0)), bar.box.x,
                    beside.y + top, BAR_WIDTH, beside.y + height, BAR_WIDTH);
    }
    for (size_t i = 0; i < bar.y.ticks.count; i++) {
        const Tick *tick = &bar.y.ticks.items[i];
        const double y = canvas_y(&bar, tick->value);
        text_printf(out, "\n<path stroke=\"#%06x\" d=\"M%.1f %.1fh%d\"/>", COLOUR_MUTED, right, y,
                    TICK_LENGTH);
        svg_text(out, right + LABEL_GAP, y + HALF_DIGIT, tick->label,
                 tick_lettering(&bar.y, "bar-tick", ANCHOR_START));
    }
    draw_title(axis->title, "bar-title", right + guides_left_room(&bar.y, axis->title) - 3,
               beside.y + height / 2, -90, height + 30, out);
    text_add(out, "</g>\n");
}

// A key is its own kind of mark, drawn small.
static void draw_key(Mark key, Rectangle box, Text *out) {
    static const double ends[] = {0, 1};
    static const double tops[] = {1, 1};
    static const double bottoms[] = {0, 0};
    static const double middles[] = {0.5, 0.5};
    const Canvas canvas = {box, .x = {.high = 1}, .y = {.high = 1}};
    const bool is_area = key.kind == MARK_BAND || key.kind == MARK_BARS;
    const bool is_dot = key.kind == MARK_DOTS || key.kind == MARK_PLACES;
    key.points = (Points){is_dot ? middles : ends, is_area ? tops : middles, is_dot ? 1 : 2};
    key.lower = (Points){ends, bottoms, 2};
    if (key.kind == MARK_WHISKERS) {
        key.lower = (Points){bottoms, middles, 1};
        key.points = (Points){tops, middles, 1};
    }
    key.role = "key";
    marks_draw(&key, &canvas, out);
}

double guides_draw_legend(const Section *section, Rectangle box, Text *out) {
    const double room = fmin(KEY_ROOM, box.width - KEY_WIDTH - LABEL_GAP);
    double x = 0;
    double y = 0;
    for (size_t i = 0; i < section->keys.count; i++) {
        const Mark *key = &section->keys.items[i];
        const double width =
            KEY_WIDTH + LABEL_GAP + fmin(svg_text_width(key->name, FONT_SMALL), room);
        if (x > 0 && x + width > box.width) {
            x = 0;
            y += LEGEND_ROW;
        }
        draw_key(*key, (Rectangle){box.x + x, box.y + y + 2, KEY_WIDTH, KEY_HEIGHT}, out);
        svg_text(out, box.x + x + KEY_WIDTH + LABEL_GAP - 1, box.y + y + FONT_SMALL, key->name,
                 (Lettering){"legend", FONT_SMALL, COLOUR_INK, .room = room});
        x += width + KEY_GAP;
    }
    return section->keys.count ? y + LEGEND_ROW + 4 : 0;
}
