#include "chart/ruler.h"

#include "base/date.h"
#include "chart/svg.h"

#define PADDING 0.04 // of the range, at each end
// A log axis ends this far below its top, or one value near 0 would flatten all the rest.
#define LOG_DEPTH 1e-12
enum { LEVELS = 128, WIDEST_NAME = 96 };

static Ruler linear_span(const Axis *axis) {
    double low = axis->low <= axis->high ? axis->low : 0;
    double high = axis->low <= axis->high ? axis->high : 0;
    if (axis->from_zero) {
        low = fmin(low, 0);
        high = fmax(high, 0);
    }
    const double size = fmax(fabs(low), fabs(high));
    if (size < 1e-290) {
        return (Ruler){.low = axis->ramp == RAMP_SIGNED ? -1 : 0, .high = 1};
    }
    if (axis->ramp == RAMP_SIGNED) {
        return (Ruler){.low = -size, .high = size};
    }
    if (high - low <= 1e-14 * size) {
        const double margin = axis->dated ? 1 : 0.1 * size;
        return (Ruler){.low = low - margin, .high = high + margin};
    }
    const double margin = axis->padded ? PADDING * (high - low) : 0;
    return (Ruler){.low = low == 0 && axis->from_zero ? 0 : low - margin, .high = high + margin};
}

Ruler ruler_span(const Axis *axis) {
    if (!axis->log || axis->high < 1e-280) {
        return linear_span(axis);
    }
    const double low = fmax(axis->least_positive, axis->high * LOG_DEPTH);
    const double margin = axis->high < low * (1 + 1e-9) ? 2
                          : axis->padded                ? pow(axis->high / low, PADDING)
                                                        : 1;
    return (Ruler){.low = low / margin, .high = axis->high * margin, .log = true};
}

double ruler_share(const Ruler *ruler, double value) {
    value = fmin(fmax(value, ruler->low), ruler->high);
    return ruler->log ? log(value / ruler->low) / log(ruler->high / ruler->low)
                      : (value - ruler->low) / (ruler->high - ruler->low);
}

static bool has_dates(const Axis *axis, const Ruler *ruler) {
    const double origin = (double)axis->origin;
    return axis->dated && ruler->high - ruler->low >= 0.1 &&
           origin + ruler->low >= (double)date_to_day((Date){1, 1, 1}) &&
           origin + ruler->high <= (double)date_to_day((Date){9999, 12, 31});
}

static Ticks ticks_at(const Axis *axis, const Ruler *ruler, int level, Arena *arena) {
    const TickRange range = {axis, ruler->low, ruler->high, arena};
    if (axis->labels) {
        return ticks_named(&range, level);
    }
    if (has_dates(axis, ruler)) {
        return ticks_dated(&range, level);
    }
    return (ruler->log && ruler->high >= 10 * ruler->low ? ticks_log : ticks_linear)(&range, level);
}

// Whether neighbouring labels have `gap` pixels between them.
static bool is_spaced(const Ruler *ruler, double length, bool stacked, double gap) {
    const Tick *ticks = ruler->ticks.items;
    for (size_t i = 1; i < ruler->ticks.count; i++) {
        const double apart =
            length * (ruler_share(ruler, ticks[i].value) - ruler_share(ruler, ticks[i - 1].value));
        const double widths = svg_text_width(ticks[i].label, FONT_SMALL) +
                              svg_text_width(ticks[i - 1].label, FONT_SMALL);
        if (apart < gap + (stacked ? FONT_SMALL : widths / 2)) {
            return false;
        }
    }
    return true;
}

// Numbers are given air. Names are not, since one that is left out cannot be inferred.
static double wanted_gap(const Axis *axis, double length, bool stacked) {
    if (axis->labels) {
        return stacked ? 0.5 : 4;
    }
    return (stacked ? 10 : 14) + length / 25;
}

static void keep_alternate(Ticks *ticks) {
    ticks->count = (ticks->count + 1) / 2;
    for (size_t i = 0; i < ticks->count; i++) {
        ticks->items[i] = ticks->items[2 * i];
    }
}

static bool overhangs(const Ruler *ruler, double length) {
    const Tick *last = &ruler->ticks.items[ruler->ticks.count - 1];
    return svg_text_width(last->label, FONT_SMALL) / 2 >
           length * (1 - ruler_share(ruler, last->value)) + RULER_OVERHANG;
}

static void choose_ticks(Ruler *ruler, const Axis *axis, double length, bool upright,
                         Arena *arena) {
    const bool stacked = upright || ruler->slanted;
    for (int level = 0; level < LEVELS; level++) {
        const Ticks ticks = ticks_at(axis, ruler, level, arena);
        if (ticks.count < 2 && ruler->ticks.count > 0) {
            break;
        }
        ruler->ticks = ticks;
        if (ticks.count > 0 &&
            is_spaced(ruler, length, stacked, wanted_gap(axis, length, stacked))) {
            return;
        }
    }
    while (!is_spaced(ruler, length, stacked, 2)) {
        keep_alternate(&ruler->ticks);
    }
}

Ruler ruler_create(const Axis *axis, double length, bool upright, Arena *arena) {
    Ruler ruler = ruler_span(axis);
    if (axis->labels && !upright) {
        Ruler all = ruler;
        all.ticks = ticks_at(axis, &ruler, 0, arena);
        ruler.slanted = !is_spaced(&all, length, false, wanted_gap(axis, length, false));
    }
    choose_ticks(&ruler, axis, length, upright, arena);
    if (!upright && !ruler.slanted && ruler.ticks.count > 1 && overhangs(&ruler, length)) {
        ruler.ticks.count--;
    }
    for (size_t i = 0; i < ruler.ticks.count; i++) {
        const double width = svg_text_width(ruler.ticks.items[i].label, FONT_SMALL);
        ruler.label_width = fmax(ruler.label_width, width);
    }
    if (axis->labels) {
        const double room = upright ? 1.25 * WIDEST_NAME : ruler.slanted ? WIDEST_NAME : length;
        ruler.label_width = fmin(ruler.label_width, room);
    }
    return ruler;
}
