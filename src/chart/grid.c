#include "chart/grid.h"

#include "base/size.h"

enum {
    COLUMN_GAP = 20,
    ROW_GAP = 10,
    TITLE_LINES = 2,
    NOTE_LINES = 3,
    HEADING_LINE = 13,
    HEADING_GAP = 7
};
enum {
    NARROWEST = 190,
    LOWEST = 84,
    HIGHEST = 340,
    HIGHEST_SHARED = 200,
    HIGHEST_TO_SCALE = 460,
    USUAL_MARGIN = 48
};

// All panels of a section are one size, and have the same room at their sides.
typedef struct {
    const Section *section;
    size_t columns;
    const Axis *shared_colours; // or NULL, if each panel has its own bar or none
    double pitch;               // from one column to the next
    double left, right;
    double width, height;
    double natural_height;
} Layout;

// Height over width.
static double true_shape(const Section *section) {
    const Ruler x = ruler_span(section->panels.items[0]->x);
    const Ruler y = ruler_span(section->panels.items[0]->y);
    return fmin(fmax((y.high - y.low) / (x.high - x.low), 0.02), 50);
}

static size_t choose_columns(const Section *section, const Page *page) {
    const size_t count = section->panels.count;
    if (section->columns) {
        return size_min(section->columns, count);
    }
    const double shape = section->to_scale ? true_shape(section) : 0.6;
    const double most = fmax(floor(page->width / NARROWEST), 1);
    if (section->period > 1 && section->period < count && count % section->period == 0 &&
        (double)section->period <= most + 1) {
        return section->period;
    }
    // A block about so many times as wide as it is high, and then no wider than its rows need.
    const double block = page->is_shared ? 5 : 2;
    const double wanted = section->to_scale ? round(sqrt(block * shape * (double)count))
                          : count == 3      ? 3
                                            : ceil(sqrt((double)count));
    const size_t columns = (size_t)fmin(fmax(wanted, 1), most);
    const size_t rows = (count + columns - 1) / columns;
    return (count + rows - 1) / rows;
}

static const Axis *shared_colours(const Section *section) {
    const Axis *shared = NULL;
    for (size_t i = 0; i < section->panels.count; i++) {
        const Axis *colours = section->panels.items[i]->colours;
        if (shared && colours && colours != shared) {
            return NULL;
        }
        shared = colours ? colours : shared;
    }
    return shared;
}

static void size_panels(Layout *layout, const Page *page) {
    const double bar = layout->shared_colours
                           ? guides_bar_room(layout->shared_colours, HIGHEST, page->out->arena)
                           : 0;
    layout->pitch = (page->width - bar + COLUMN_GAP) / (double)layout->columns;
    layout->width = fmax(layout->pitch - COLUMN_GAP - layout->left - layout->right, 1);
    const bool to_scale = layout->section->to_scale;
    const double shape = to_scale ? true_shape(layout->section) : 0.56;
    layout->natural_height =
        to_scale ? fmin(shape * layout->width, HIGHEST_TO_SCALE)
                 : fmin(fmax(shape * layout->width, LOWEST),
                        page->is_shared && !layout->shared_colours ? HIGHEST_SHARED : HIGHEST);
    layout->height = fmax(page->stretch * layout->natural_height, 1);
    if (to_scale) {
        layout->height = fmin(layout->height, shape * layout->width);
        layout->pitch -= layout->width - layout->height / shape;
        layout->width = layout->height / shape;
    }
}

// The margins depend on the ticks, and those on the size, so a guess comes first.
static Layout lay_out(const Section *section, const Page *page) {
    Layout layout = {section, choose_columns(section, page), shared_colours(section),
                     .left = USUAL_MARGIN};
    Arena *arena = page->out->arena;
    for (int round = 0; round < 2; round++) {
        size_panels(&layout, page);
        layout.left = round == 0 ? 0 : layout.left;
        for (size_t i = 0; i < section->panels.count; i++) {
            const Panel *panel = section->panels.items[i];
            const Ruler y = ruler_create(panel->y, layout.height, true, arena);
            layout.left = fmax(layout.left, guides_left_room(&y, panel->y->title));
            if (panel->colours && !layout.shared_colours) {
                layout.right =
                    fmax(layout.right, guides_bar_room(panel->colours, layout.height, arena));
            }
        }
    }
    size_panels(&layout, page);
    return layout;
}

typedef struct {
    Words title, note;
} Heading;

static double heading_room(const Layout *layout) {
    return layout->width + layout->right + COLUMN_GAP / 2.0;
}

static Heading wrap_heading(const Layout *layout, const Panel *panel, Arena *arena) {
    const double room = heading_room(layout);
    return (Heading){svg_wrap(panel->title, FONT_NORMAL, room / BOLD_WIDENING, TITLE_LINES, arena),
                     svg_wrap(panel->note, FONT_SMALL, room, NOTE_LINES, arena)};
}

// An axis's title is left out where the panel below has the same.
static const char *x_title(const Layout *layout, size_t index) {
    const Section *section = layout->section;
    const char *title = section->panels.items[index]->x->title;
    const size_t below = index + layout->columns;
    const char *next =
        below < section->panels.count ? section->panels.items[below]->x->title : NULL;
    return title && next && text_equal(title, next) ? NULL : title;
}

static void draw_heading(const Layout *layout, const Panel *panel, double x, double top,
                         Text *out) {
    const Heading heading = wrap_heading(layout, panel, out->arena);
    const double room = heading_room(layout);
    for (size_t i = 0; i < heading.title.count; i++) {
        svg_text(out, x, top += HEADING_LINE, heading.title.items[i],
                 (Lettering){"panel-title", FONT_NORMAL, COLOUR_INK, .bold = true, .room = room});
    }
    for (size_t i = 0; i < heading.note.count; i++) {
        svg_text(out, x, top += HEADING_LINE, heading.note.items[i],
                 (Lettering){"note", FONT_SMALL, COLOUR_MUTED, .room = room});
    }
}

// Returns the room that it took below the box.
static double draw_panel(const Layout *layout, size_t index, Rectangle box, double top, Text *out) {
    const Panel *panel = layout->section->panels.items[index];
    const Canvas canvas = {box, ruler_create(panel->x, box.width, false, out->arena),
                           ruler_create(panel->y, box.height, true, out->arena), panel->colours};
    text_add(out, "<g class=\"panel\">\n");
    draw_heading(layout, panel, box.x, top, out);
    if (!layout->section->to_scale && !panel->y->labels) {
        guides_draw_grid(&canvas, out);
    }
    guides_draw_axes(&canvas, x_title(layout, index), panel->y->title, out);
    for (MarkKind kind = 0; kind < MARK_KINDS; kind++) {
        for (size_t i = 0; i < panel->marks.count; i++) {
            if (panel->marks.items[i].kind == kind) {
                marks_draw(&panel->marks.items[i], &canvas, out);
            }
        }
    }
    if (panel->colours && !layout->shared_colours) {
        guides_draw_bar(panel->colours, box, out);
    }
    text_add(out, "</g>\n");
    return guides_bottom_room(&canvas.x, x_title(layout, index));
}

// Returns the box that holds the row's data.
static Rectangle draw_row(const Layout *layout, size_t first, Page *page) {
    const size_t end = size_min(first + layout->columns, layout->section->panels.count);
    size_t lines = 0;
    for (size_t i = first; i < end; i++) {
        const Heading heading =
            wrap_heading(layout, layout->section->panels.items[i], page->out->arena);
        lines = size_max(lines, heading.title.count + heading.note.count);
    }
    const Rectangle row = {
        page->x + layout->left, page->y + HEADING_GAP + HEADING_LINE * (double)lines,
        layout->pitch * (double)(layout->columns - 1) + layout->width, layout->height};
    double below = 0;
    for (size_t i = first; i < end; i++) {
        const Rectangle box = {row.x + layout->pitch * (double)(i - first), row.y, layout->width,
                               row.height};
        below = fmax(below, draw_panel(layout, i, box, page->y, page->out));
    }
    page->y = row.y + row.height + below + ROW_GAP;
    page->stretchable += layout->natural_height;
    return row;
}

void grid_draw(const Section *section, Page *page) {
    const Layout layout = lay_out(section, page);
    Rectangle all = draw_row(&layout, 0, page);
    for (size_t first = layout.columns; first < section->panels.count; first += layout.columns) {
        const Rectangle row = draw_row(&layout, first, page);
        all.height = row.y + row.height - all.y;
    }
    if (layout.shared_colours) {
        guides_draw_bar(layout.shared_colours, all, page->out);
    }
    const double side =
        section->to_scale ? fmax(layout.width, layout.height) : fmin(layout.width, layout.height);
    page->least_side = fmin(page->least_side, side);
}
