#include "base/error.h"

#include <stdio.h>
#include <string.h>

#include "base/size.h"
#include "base/utf8.h"

// Bytes of a long line shown on each side of the place.
enum { EXCERPT_REACH = 100 };

// Keeps control characters in users' text away from their terminal.
static void blank_controls(char *text, size_t length) {
    for (size_t i = 0; i < length && text[i]; i++) {
        if (((unsigned char)text[i] < ' ' && text[i] != '\n') || text[i] == '\x7f') {
            text[i] = ' ';
        }
    }
}

static void quote_line(Error *error, Place place) {
    const char *text = place.source->text;
    const Position position = place_position(place);
    const size_t at = size_min(place.offset, position.end);
    size_t start = at - position.start > EXCERPT_REACH ? at - EXCERPT_REACH : position.start;
    size_t end = position.end - at > EXCERPT_REACH ? at + EXCERPT_REACH : position.end;
    while (start < at && utf8_is_continuation(text[start])) {
        start++;
    }
    while (end > at && utf8_is_continuation(text[end])) {
        end--;
    }
    snprintf(error->where, sizeof error->where, "%s:%zu:%zu", place.source->name, position.line,
             position.column);
    snprintf(error->excerpt, sizeof error->excerpt, "%5zu | %.*s\n      | %*s^", position.line,
             (int)(end - start), text + start, (int)text_width(text + start, at - start), "");
    blank_controls(error->excerpt, sizeof error->excerpt);
}

void error_record(Error *error, Status status, Place place, const char *format, ...) {
    // Built apart, because the arguments may point into the error that this one replaces.
    Error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    blank_controls(fresh.message, sizeof fresh.message);
    if (place.source) {
        quote_line(&fresh, place);
    }
    *error = fresh;
}

void error_record_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
    blank_controls(error->hint, sizeof error->hint);
}

void error_prefix(Error *error, const char *prefix) {
    Error joined;
    error_record(&joined, error->status, (Place){0}, "%s: %s", prefix, error->message);
    memcpy(error->message, joined.message, sizeof error->message);
}

void error_suggest(Error *error, const Suggestion *suggestion) {
    if (suggestion->best) {
        error_record_hint(error, "did you mean '%s'?", suggestion->best);
    }
}

ErrorReport error_report(const Error *error, const char *severity) {
    ErrorReport report;
    snprintf(report.text, sizeof report.text, "%s: %s: %s%s%s%s%s",
             error->where[0] ? error->where : "episim", severity, error->message,
             error->excerpt[0] ? "\n" : "", error->excerpt, error->hint[0] ? "\n  hint: " : "",
             error->hint);
    return report;
}

void error_describe(const Error *error, const char *severity, Text *out) {
    text_printf(out, "%s\n", error_report(error, severity).text);
}
