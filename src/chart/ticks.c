#include "chart/ticks.h"

#include <stdlib.h>
#include <string.h>

#define MINUS "−"

static int decade_of(int level) {
    return (int)floor(level / 3.0);
}

double ticks_round_step(int level) {
    static const double digits[] = {1, 2, 5};
    return digits[level - 3 * decade_of(level)] * pow(10, decade_of(level));
}

static const char *scientific(double size, int digits, Arena *arena) {
    const char *text = text_format(arena, "%.*e", digits, size);
    const char *exponent = strchr(text, 'e');
    int length = (int)(exponent - text);
    while (length > 1 && text[length - 1] == '0') {
        length--;
    }
    length -= text[length - 1] == '.';
    return text_format(arena, "%.*se%ld", length, text, strtol(exponent + 1, NULL, 10));
}

static const char *positional(double size, int decimals, Arena *arena) {
    const char *text = text_format(arena, "%.*f", decimals, size);
    char *fraction = NULL;
    const uint64_t whole = strtoull(text, &fraction, 10);
    return text_format(arena, "%s%s", text_count(whole).text, fraction);
}

// The label shows the decimal place `last`. All labels of an axis take the form that suits
// `largest`.
static const char *number_label(double value, int last, double largest, Arena *arena) {
    if (value == 0) {
        return "0";
    }
    const int first = (int)floor(log10(largest) + 1e-9);
    const bool is_short = first - last < 4;
    const bool is_long = first >= (is_short ? 7 : 15) || first < (is_short ? -4 : -6);
    return text_format(arena, "%s%s", value < 0 ? MINUS : "",
                       is_long ? scientific(fabs(value), first > last ? first - last : 0, arena)
                               : positional(fabs(value), last < 0 ? -last : 0, arena));
}

Ticks ticks_linear(const TickRange *range, int level) {
    Ticks ticks = {0};
    level += 3 * ((int)floor(log10(range->high - range->low)) - 1) - 2;
    level = range->axis->whole && level < 0 ? 0 : level;
    const double step = ticks_round_step(level);
    const double first = ceil(range->low / step - 1e-9);
    const double last = floor(range->high / step + 1e-9);
    const double largest = fmax(fabs(first), fabs(last)) * step;
    for (int i = 0; last - first < TICKS_MOST && i <= last - first; i++) {
        const double value = (first + i) * step;
        VECTOR_PUSH(range->arena, ticks,
                    (Tick){value, number_label(value, decade_of(level), largest, range->arena)});
    }
    return ticks;
}

Ticks ticks_log(const TickRange *range, int level) {
    Ticks ticks = {0};
    const int stride = level == 0 ? 1 : 3 * level; // in thirds of a decade
    const int last = 3 * (int)ceil(log10(range->high));
    for (int third = 3 * (int)floor(log10(range->low)); third <= last; third++) {
        const double value = ticks_round_step(third);
        if (third % stride == 0 && value >= range->low * (1 - 1e-9) &&
            value <= range->high * (1 + 1e-9)) {
            VECTOR_PUSH(range->arena, ticks,
                        (Tick){value, number_label(value, decade_of(third), value, range->arena)});
        }
    }
    return ticks;
}

Ticks ticks_named(const TickRange *range, int level) {
    const Axis *axis = range->axis;
    Ticks ticks = {0};
    const size_t stride = (size_t)level + 1;
    for (size_t i = 0; i < axis->label_count; i += stride) {
        VECTOR_PUSH(range->arena, ticks, (Tick){(double)(i * axis->label_step), axis->labels[i]});
    }
    return ticks;
}
