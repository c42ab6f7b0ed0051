#include "base/source.h"

#include <ctype.h>
#include <string.h>

#include "base/size.h"
#include "base/text.h"

Position place_position(Place place) {
    const char *text = place.source->text;
    const size_t offset = size_min(place.offset, place.source->length);
    Position position = {.line = 1};
    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            position.line++;
            position.start = i + 1;
        }
    }
    position.end = position.start + strcspn(text + position.start, "\r\n");
    position.column = text_width(text + position.start, offset - position.start) + 1;
    return position;
}

Place place_within(Place start, const char *text, size_t offset) {
    if (!start.source || start.offset >= start.source->length) {
        return start;
    }
    const char *at = start.source->text + start.offset;
    for (size_t i = 0; i <= offset && text[i]; i++) {
        if (isspace((unsigned char)text[i])) {
            continue;
        }
        at = strchr(at, text[i]);
        if (!at) {
            return start;
        }
        at += i < offset;
    }
    return (Place){start.source, (size_t)(at - start.source->text)};
}
