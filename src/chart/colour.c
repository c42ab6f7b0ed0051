#include "chart/colour.h"

#include <math.h>

enum { STOPS = 9 };

// Okabe and Ito's palette, with the colours that are strongest on white first.
static const Colour CATEGORIES[COLOUR_CATEGORIES] = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7,
                                                     0xE69F00, 0x56B4E9, 0x000000, 0xF0E442};
// Even samples of viridis, by van der Walt and Smith.
static const Colour RISING[STOPS] = {0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                     0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
static const Colour SIGNED[STOPS] = {0x123F7A, 0x2A6FB0, 0x63A3CF, 0xAACDE3, 0xE8E6E3,
                                     0xF2BE9E, 0xE2845C, 0xBF4630, 0x7D1418};

Colour colour_category(size_t index) {
    return CATEGORIES[index];
}

Colour colour_ramp(Ramp ramp, double share) {
    const Colour *stops = ramp == RAMP_SIGNED ? SIGNED : RISING;
    const double place = fmin(fmax(share, 0), 1) * (ramp == RAMP_LINES ? 0.88 : 1) * (STOPS - 1);
    const size_t below = (size_t)fmin(place, STOPS - 2);
    Colour mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = stops[below] >> shift & 0xFF;
        const double to = stops[below + 1] >> shift & 0xFF;
        mixed |= (Colour)lround(from + (to - from) * (place - (double)below)) << shift;
    }
    return mixed;
}
