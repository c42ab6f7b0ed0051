// Input text and positions in it.
#ifndef EPISIM_BASE_SOURCE_H
#define EPISIM_BASE_SOURCE_H

#include <stddef.h>

// A file, or a command-line argument, as NUL-terminated UTF-8 without a byte-order mark.
typedef struct {
    const char *name; // the path as the user gave it, or an option such as "--set"
    const char *text;
    size_t length;
} Source;

// A byte in a source. A zeroed Place is nowhere.
typedef struct {
    const Source *source;
    size_t offset;
} Place;

typedef struct {
    size_t line, column; // from 1; the column counts characters
    size_t start, end;   // the line's bytes, without its ending
} Position;

Position place_position(Place place);

// `text` was read from `start` on, perhaps less its quotes and with its lines folded. Returns the
// place that text[offset] came from.
Place place_within(Place start, const char *text, size_t offset);

#endif
