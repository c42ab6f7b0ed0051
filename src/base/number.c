#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/arena.h"

static bool is_digit(char character) {
    return isdigit((unsigned char)character);
}

// Every thread of episim is in the C locale, whatever a program that calls the library has set.
static double convert(const char *text, size_t length) {
    Arena scratch = {0};
    char small[64];
    char *plain = length < sizeof small ? small : ARENA_NEW(&scratch, char, length + 1);
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        plain[kept] = text[i];
        kept += text[i] != '_';
    }
    plain[kept] = '\0';
    const double value = strtod(plain, NULL);
    arena_free(&scratch);
    return value;
}

// number = (digits ["." [digits]] | "." digits) [("e" | "E") ["+" | "-"] digit { digit }]
// digits = digit { ["_"] digit }
size_t number_scan(const char *text, double *value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (!is_digit(text[*text == '.'])) {
        return 0;
    }
    const char *at = text;
    double digits = 0, exponent = 0;
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
        } else {
            digits = 10 * digits + (*at - '0');
            exponent -= fraction;
            at += at[1] == '_' && is_digit(at[2]);
        }
    }
    if ((*at == 'e' || *at == 'E') && is_digit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        char *end = NULL;
        exponent += (double)strtol(at + 1, &end, 10);
        at = end;
    }
    // Where the digits and the power of ten are both exact, one operation rounds correctly
    // (Clinger 1990). Nearly every number in a table is of this kind.
    if (digits < 0x1p53 && fabs(exponent) <= 22) {
        const double power = powers[(int)fabs(exponent)];
        *value = exponent < 0 ? digits / power : digits * power;
    } else {
        *value = convert(text, (size_t)(at - text));
    }
    return (size_t)(at - text);
}

bool number_parse(const char *text, double *value) {
    const char *digits = text + (*text == '+' || *text == '-');
    const size_t length = number_scan(digits, value);
    if (length == 0 || digits[length]) {
        return false;
    }
    *value = *text == '-' ? 0 - *value : *value;
    return isfinite(*value);
}

int number_compare(const void *a, const void *b) {
    const double left = *(const double *)a;
    const double right = *(const double *)b;
    return (left > right) - (left < right);
}

int number_compare_int32(const void *a, const void *b) {
    const int32_t left = *(const int32_t *)a;
    const int32_t right = *(const int32_t *)b;
    return (left > right) - (left < right);
}

int number_compare_uint64(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

size_t number_rank(const void *key, const void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *)) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare((const char *)items + middle * size, key) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
