// Colours that readers with any common kind of colour blindness can tell apart.
#ifndef EPISIM_CHART_COLOUR_H
#define EPISIM_CHART_COLOUR_H

#include <stddef.h>

typedef unsigned Colour; // 0xRRGGBB

enum {
    COLOUR_INK = 0x222222,
    COLOUR_MUTED = 0x666666,
    COLOUR_FAINT = 0xBBBBBB,
    COLOUR_GRID = 0xE6E6E6
};
enum { COLOUR_CATEGORIES = 8 };

typedef enum {
    RAMP_RISING, // dark to light
    RAMP_LINES,  // the same without its lightest part, which is lost on white
    RAMP_SIGNED, // blue to red, pale in the middle
} Ramp;

// `index` is below COLOUR_CATEGORIES.
Colour colour_category(size_t index);
// `share` runs from 0 to 1.
Colour colour_ramp(Ramp ramp, double share);

#endif
