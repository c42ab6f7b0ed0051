#include "analysis/wording.h"

#include <math.h>
#include <string.h>

#include "analysis/given.h"
#include "base/date.h"
#include "base/size.h"
#include "base/utf8.h"

enum { SPARKLINE_WIDTH = 32 };

const char *wording_number(double value, Arena *arena) {
    const double size = fabs(value);
    if (isnan(value)) {
        return "-";
    }
    if (size >= 999.95 && size < 1e15) {
        return text_format(arena, "%s%s", value < 0 ? "-" : "",
                           text_count((uint64_t)round(size)).text);
    }
    return text_format(arena, "%.4g", value + 0.0);
}

const char *wording_interval(double low, double high, Arena *arena) {
    return isnan(low) || isnan(high) ? "-"
                                     : text_format(arena, "%s to %s", wording_number(low, arena),
                                                   wording_number(high, arena));
}

const char *wording_skipped(size_t count, Arena *arena) {
    return count ? text_format(arena, "%s NaN skipped", text_count(count).text) : "";
}

const char *wording_missing(ResultReader *reader) {
    return given_is_used(reader) ? "no value" : "never (NaN)";
}

const char *wording_time(const ResultDimension *time, size_t index, Arena *arena) {
    if (!time->values) {
        return result_dimension_label(time, index, arena);
    }
    int64_t origin = 0;
    if (!result_dimension_origin(time, &origin) || !(fabs(time->values[index]) < 1e6)) {
        return text_format(arena, "%.10g", time->values[index]);
    }
    const double days = floor(time->values[index]);
    const ShortText date = date_format(origin + (int64_t)days);
    const int minutes = (int)((time->values[index] - days) * 24 * 60 + 1e-6);
    return minutes ? text_format(arena, "%s %02d:%02d", date.text, minutes / 60, minutes % 60)
                   : text_format(arena, "%s", date.text);
}

const char *wording_moment(const ResultDimension *time, size_t index, Arena *arena) {
    int64_t origin = 0;
    const char *moment = wording_time(time, index, arena);
    if (result_dimension_origin(time, &origin)) {
        return moment;
    }
    return text_format(arena, "%s %s", time->units && time->units[0] ? time->units : "time",
                       moment);
}

const char *wording_span(const ResultDimension *time, Arena *arena) {
    return text_format(arena, "%s to %s", wording_moment(time, 0, arena),
                       wording_time(time, time->size - 1, arena));
}

const char *wording_attribute(ResultReader *reader, const char *name, Arena *arena) {
    char *text = text_format(arena, "%s", result_reader_text(reader, name));
    for (char *gap = strpbrk(text, "\n\r\t"); gap; gap = strpbrk(gap, "\n\r\t")) {
        *gap = gap[1] ? ' ' : '\0';
    }
    return utf8_printable(arena, text);
}

const char *wording_element(const ResultVariable *variable, size_t position, Arena *arena) {
    const char *labels = NULL;
    bool leading = false;
    for (size_t i = variable->rank; i-- > 0; position /= variable->dimensions[i].size) {
        const ResultDimension *dimension = &variable->dimensions[i];
        if (text_equal(dimension->name, "time") || text_equal(dimension->name, "replica")) {
            leading = true;
            continue;
        }
        const char *label = result_dimension_label(dimension, position % dimension->size, arena);
        if (leading && !dimension->labels) {
            label = text_format(arena, "%s=%s", dimension->name, label);
        }
        labels = labels ? text_format(arena, "%s, %s", label, labels) : label;
    }
    return labels ? text_format(arena, "%s[%s]", variable->name, labels)
                  : text_format(arena, "%s", variable->name);
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

const char *wording_sparkline(const double *values, size_t count, Arena *arena) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t tallest = COUNT_OF(bars) - 1;
    const size_t width = size_min(count, SPARKLINE_WIDTH);
    double *heights = ARENA_NEW(arena, double, width);
    double low = 0;
    double high = 0;
    for (size_t i = 0; i < width; i++) {
        const size_t first = i * count / width;
        heights[i] = mean_of(values + first, (i + 1) * count / width - first);
        if (isfinite(heights[i])) {
            low = fmin(low, heights[i]);
            high = fmax(high, heights[i]);
        }
    }
    Text line = {.arena = arena};
    for (size_t i = 0; i < width; i++) {
        const double share = high > low ? (heights[i] - low) / (high - low) : heights[i];
        text_add(&line, isfinite(share) ? bars[lround(share * (double)tallest)] : " ");
    }
    return text_string(&line);
}
