#include "input/option_value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// digits * 10^exponent. Counts avoid floating point, which would change a seed above 2^53.
typedef struct {
    uint64_t digits;
    long exponent;
    bool too_large;
} Decimal;

static bool is_digit(char character) {
    return isdigit((unsigned char)character) != 0;
}

static void append_digit(Decimal *number, unsigned digit) {
    if (number->digits <= (UINT64_MAX - digit) / 10) {
        number->digits = number->digits * 10 + digit;
    } else if (digit == 0) {
        number->exponent++;
    } else {
        number->too_large = true;
    }
}

// digits = digit ("_"? digit)*; `scale` is what each adds to the exponent. NULL if there is none.
static const char *scan_digits(const char *text, long scale, Decimal *number) {
    if (!is_digit(*text)) {
        return NULL;
    }
    while (is_digit(*text)) {
        append_digit(number, (unsigned)(*text - '0'));
        number->exponent += scale;
        text += text[1] == '_' && is_digit(text[2]) ? 2 : 1;
    }
    return text;
}

// count = digits ("." digits)? ([eE] "+"? digit+)?
static bool scan_count(const char *text, Decimal *number) {
    text = scan_digits(text, 0, number);
    if (text && *text == '.') {
        text = scan_digits(text + 1, -1, number);
    }
    if (text && (*text == 'e' || *text == 'E') && is_digit(text[1 + (text[1] == '+')])) {
        const long beyond_any_count = 1000000;
        char *end = NULL;
        const long power = strtol(text + 1, &end, 10);
        number->exponent += power < beyond_any_count ? power : beyond_any_count;
        text = end;
    }
    return text && *text == '\0';
}

// Brings the exponent to 0. False if that leaves a fraction.
static bool make_whole(Decimal *number) {
    for (; number->exponent < 0; number->exponent++) {
        if (number->digits % 10 != 0) {
            return false;
        }
        number->digits /= 10;
    }
    for (; number->exponent > 0 && !number->too_large; number->exponent--) {
        number->too_large = number->digits > UINT64_MAX / 10;
        number->digits *= 10;
    }
    return true;
}

bool options_read_count(const Option *option, const char *text, uint64_t *count, Error *error) {
    Decimal number = {0};
    if (!scan_count(text, &number) || !make_whole(&number)) {
        error_record(error, STATUS_INPUT, (Place){0}, "--%s needs a whole number, not '%s'",
                     option->name, text);
        return error_hint(error, "write it like 1000, 1e6 or 1_000_000");
    }
    const uint64_t max = option->max ? option->max : UINT64_MAX;
    if (number.too_large || number.digits > max) {
        return error_set(error, STATUS_INPUT, "--%s must be at most %s, not %s", option->name,
                         text_count(max).text, text);
    }
    if (number.digits < option->min) {
        return error_set(error, STATUS_INPUT, "--%s must be at least %s, not %s", option->name,
                         text_count(option->min).text, text);
    }
    *count = number.digits;
    return true;
}

// unit = ([KMGT] "i"?)? "B"?, in any case, as powers of 1024. NaN for anything else.
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        unit += unit[1] == 'i' ? 2 : 1;
    }
    unit += *unit == 'B' || *unit == 'b';
    return *unit ? NAN : ldexp(1, prefix ? 10 * (int)(prefix - prefixes + 1) : 0);
}

static bool read_size(const Option *option, const char *text, uint64_t *size, Error *error) {
    char *unit = NULL;
    const double amount = strtod(text, &unit);
    const double bytes = amount * unit_bytes(unit + (*unit == ' '));
    if (!(bytes >= 1 && bytes < 0x1p63)) {
        error_record(error, STATUS_INPUT, (Place){0}, "--%s needs a size, not '%s'", option->name,
                     text);
        return error_hint(error, "write it like 512M or 1.5G");
    }
    *size = (uint64_t)ceil(bytes);
    return true;
}

// A number, or a ratio such as 1/24.
static bool read_positive(const Option *option, const char *text, double *value, Error *error) {
    char *end = NULL;
    *value = strtod(text, &end);
    if (*end == '/') {
        *value /= strtod(end + 1, &end);
    }
    if (*end || !isfinite(*value) || *value <= 0) {
        return error_set(error, STATUS_INPUT, "--%s needs a number above 0, not '%s'", option->name,
                         text);
    }
    return true;
}

const char *option_value_choices(Arena *arena, const Option *option, const char *separator) {
    Text text = {.arena = arena};
    for (size_t i = 0; option->choices[i]; i++) {
        text_printf(&text, "%s%s", i ? separator : "", option->choices[i]);
    }
    return text_string(&text);
}

static bool read_choice(Arena *arena, const Option *option, const char *text, int *position,
                        Error *error) {
    Suggestion suggestion = {.typed = text};
    for (int i = 0; option->choices[i]; i++) {
        if (text_equal(option->choices[i], text)) {
            *position = i;
            return true;
        }
        suggestion_offer(&suggestion, option->choices[i]);
    }
    error_record(error, STATUS_INPUT, (Place){0}, "--%s must be one of %s, not '%s'", option->name,
                 option_value_choices(arena, option, ", "), text);
    error_suggest(error, &suggestion);
    return false;
}

bool option_value_read(Arena *arena, const Option *option, const char *text, void *field,
                       Error *error) {
    if (option->kind == OPTION_FLAG) {
        *(bool *)field = true;
        return true;
    }
    if (!text[0]) {
        return error_set(error, STATUS_INPUT, "--%s needs a value", option->name);
    }
    switch (option->kind) {
    case OPTION_COUNT:
        return options_read_count(option, text, field, error);
    case OPTION_SIZE:
        return read_size(option, text, field, error);
    case OPTION_POSITIVE:
        return read_positive(option, text, field, error);
    case OPTION_CHOICE:
        return read_choice(arena, option, text, field, error);
    case OPTION_LIST:
        VECTOR_PUSH(arena, *(Words *)field, text);
        return true;
    default:
        *(const char **)field = text;
        return true;
    }
}
