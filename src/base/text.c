#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *reserve(Text *text, size_t more) {
    text->bytes = arena_grow(text->arena, text->bytes, text->length + more, &text->capacity, 1);
    return text->bytes + text->length;
}

void text_add_bytes(Text *text, const char *bytes, size_t length) {
    char *end = reserve(text, length);
    memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length > 0) {
        vsnprintf(reserve(text, (size_t)length), (size_t)length + 1, format, arguments);
        text->length += (size_t)length;
    }
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->length ? text->bytes : "";
}

char *text_copy(Arena *arena, const char *bytes, size_t length) {
    return memcpy(arena_alloc(arena, length + 1, 1), bytes, length);
}

char *text_format(Arena *arena, const char *format, ...) {
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.bytes ? text.bytes : arena_alloc(arena, 1, 1);
}

bool text_equal(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

const char *text_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

size_t text_width(const char *bytes, size_t length) {
    size_t width = 0;
    for (size_t i = 0; i < length; i++) {
        width += !utf8_is_continuation(bytes[i]);
    }
    return width;
}

ShortText text_number(double value) {
    ShortText out;
    if (fabs(value) < 1e16 && value == floor(value)) {
        snprintf(out.text, sizeof out.text, "%.0f", value + 0.0);
        return out;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, isnan(value) ? fabs(value) : value);
        if (strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}

ShortText text_count(uint64_t value) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, value);
    ShortText out = {{0}};
    char *end = out.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *end++ = ',';
        }
        *end++ = digits[i];
    }
    return out;
}

ShortText text_size(uint64_t bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T", "P", "E"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++) {
        amount /= 1024;
    }
    ShortText out;
    snprintf(out.text, sizeof out.text, "%g%s", ceil(amount * 10) / 10, units[unit]);
    return out;
}

ShortText text_duration(double seconds) {
    ShortText out;
    const double whole = round(seconds);
    const double minutes = round(seconds / 60);
    if (whole < 60) {
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    } else if (minutes < 60) {
        snprintf(out.text, sizeof out.text, "%g min %g s", floor(whole / 60), fmod(whole, 60));
    } else if (minutes < 48 * 60) {
        snprintf(out.text, sizeof out.text, "%g h %g min", floor(minutes / 60), fmod(minutes, 60));
    } else {
        snprintf(out.text, sizeof out.text, "%.3g days", seconds / 86400);
    }
    return out;
}
