#include "input/options.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// digits * 10^exponent. Counts avoid floating point, which would change a seed above 2^53.
typedef struct {
    uint64_t digits;
    long exponent;
    bool too_large;
} Count;

static bool is_digit(char character) {
    return isdigit((unsigned char)character) != 0;
}

static void append_digit(Count *number, unsigned digit) {
    if (number->digits <= (UINT64_MAX - digit) / 10) {
        number->digits = number->digits * 10 + digit;
    } else if (digit == 0) {
        number->exponent++;
    } else {
        number->too_large = true;
    }
}

// digits = digit ("_"? digit)*; `scale` is what each adds to the exponent. NULL if there is none.
static const char *scan_digits(const char *text, long scale, Count *number) {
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
static bool scan_count(const char *text, Count *number) {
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
static bool make_whole(Count *number) {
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
    Count number = {0};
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

static const char *option_value_choices(Arena *arena, const Option *option, const char *separator) {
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

// `field` has the type that the option's kind names. `text` is NULL for a flag.
static bool option_value_read(Arena *arena, const Option *option, const char *text, void *field,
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

enum { HELP_COLUMN = 26, HELP_WIDTH = 80 };

// Included tables are spliced in, with offsets from the start of the outer settings.
static void flatten(Arena *arena, const Option *table, size_t base, Options *options) {
    for (; table && table->kind; table++) {
        Option option = *table;
        option.offset += base;
        if (option.kind == OPTION_INCLUDE) {
            Options included = {0};
            flatten(arena, option.table, option.offset, &included);
            for (size_t i = 0; i < included.count; i++) {
                if (!option.choices || word_is_among(included.items[i].name, option.choices)) {
                    VECTOR_PUSH(arena, *options, included.items[i]);
                }
            }
        } else {
            VECTOR_PUSH(arena, *options, option);
        }
    }
}

Options options_list(Arena *arena, const Option *table) {
    Options options = {0};
    flatten(arena, table, 0, &options);
    return options;
}

const char *options_value_name(Arena *arena, const Option *option) {
    return option->value                   ? option->value
           : option->kind == OPTION_CHOICE ? option_value_choices(arena, option, "|")
                                           : "";
}

typedef struct {
    Arena *arena;
    Options options;
    Words words, *given;
    size_t next;
    char *settings;
    const char *dashes; // how the user writes a name
} Parser;

static bool store(Parser *parser, const Option *option, const char *text, Error *error) {
    return option_value_read(parser->arena, option, text, parser->settings + option->offset, error);
}

static bool reject_unknown(const Parser *parser, const char *typed, Error *error) {
    error_record(error, STATUS_INPUT, (Place){0}, "unknown option '%s'", typed);
    const char *name = typed + strspn(typed, "-");
    Suggestion suggestion = {.typed = name};
    const char *completion = NULL;
    for (size_t i = 0; i < parser->options.count; i++) {
        const char *candidate = parser->options.items[i].name;
        suggestion_offer(&suggestion, candidate);
        if (!completion && name[0] && strncmp(candidate, name, strlen(name)) == 0) {
            completion = candidate;
        }
    }
    const char *best = completion ? completion : suggestion.best;
    return best && error_hint(error, "did you mean '%s%s'?", parser->dashes, best);
}

// `attached` is the value that came in the same word, or NULL.
static bool take_value(Parser *parser, const Option *option, const char *attached, Error *error) {
    VECTOR_PUSH(parser->arena, *parser->given, option->name);
    if (option->kind == OPTION_FLAG && attached) {
        return error_set(error, STATUS_INPUT, "--%s takes no value", option->name);
    }
    if (option->kind == OPTION_FLAG || attached) {
        return store(parser, option, attached, error);
    }
    const Words words = parser->words;
    if (parser->next == words.count || strncmp(words.items[parser->next], "--", 2) == 0) {
        return error_set(error, STATUS_INPUT, "--%s needs a value", option->name);
    }
    return store(parser, option, words.items[parser->next++], error);
}

static const Option *find_name(const Parser *parser, const char *name) {
    for (size_t i = 0; i < parser->options.count; i++) {
        if (text_equal(parser->options.items[i].name, name)) {
            return &parser->options.items[i];
        }
    }
    return NULL;
}

static const Option *find_letter(const Parser *parser, char letter) {
    for (size_t i = 0; i < parser->options.count; i++) {
        if (parser->options.items[i].letter == letter) {
            return &parser->options.items[i];
        }
    }
    return NULL;
}

// --name, --name value or --name=value
static bool parse_long(Parser *parser, const char *word, Error *error) {
    const size_t length = strcspn(word, "=");
    const char *typed = text_copy(parser->arena, word, length);
    const Option *option = find_name(parser, typed + 2);
    if (!option) {
        return reject_unknown(parser, typed, error);
    }
    return take_value(parser, option, word[length] ? word + length + 1 : NULL, error);
}

// Any flags, then perhaps an option with a value: -q, -o value, -ovalue, -o=value, -qo value
static bool parse_short(Parser *parser, const char *word, Error *error) {
    if (find_name(parser, word + 1)) {
        return reject_unknown(parser, word, error); // -output is not -o utput
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const Option *option = find_letter(parser, *letter);
        if (!option) {
            return reject_unknown(parser, word, error);
        }
        if (option->kind != OPTION_FLAG) {
            const char *rest = letter + 1;
            return take_value(parser, option, *rest ? rest + (*rest == '=') : NULL, error);
        }
        if (!take_value(parser, option, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool store_fallbacks(Parser *parser, Error *error) {
    for (size_t i = 0; i < parser->options.count; i++) {
        const Option *option = &parser->options.items[i];
        if (option->fallback && !store(parser, option, option->fallback, error)) {
            return false;
        }
    }
    return true;
}

bool options_parse(Arena *arena, const Option *table, Words words, void *settings, Words *operands,
                   Words *given, Error *error) {
    Parser parser = {
        .arena = arena, .words = words, .given = given, .settings = settings, .dashes = "--"};
    flatten(arena, table, 0, &parser.options);
    bool ok = store_fallbacks(&parser, error);
    bool options_ended = false;
    while (ok && parser.next < words.count) {
        const char *word = words.items[parser.next++];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            VECTOR_PUSH(arena, *operands, word);
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else {
            ok = (word[1] == '-' ? parse_long : parse_short)(&parser, word, error);
        }
    }
    return ok;
}

const Option *options_find(Arena *arena, const Option *table, const char *name, Error *error) {
    Parser parser = {.arena = arena, .dashes = ""};
    flatten(arena, table, 0, &parser.options);
    const Option *option = find_name(&parser, name);
    if (!option) {
        reject_unknown(&parser, name, error);
    }
    return option;
}

// Continues a line that has reached `column`, breaking between words.
static void add_wrapped(Text *out, size_t column, const char *words) {
    bool needs_new_line = column + 2 > HELP_COLUMN;
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (needs_new_line || column + 1 + length > HELP_WIDTH) {
            text_add(out, "\n");
            column = 0;
            needs_new_line = false;
        }
        const size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        text_printf(out, "%*s%.*s", (int)gap, "", (int)length, words);
        column += gap + length;
        words += length + strspn(words + length, " ");
    }
    text_add(out, "\n");
}

static void describe_option(const Option *option, Text *out) {
    const size_t start = out->length;
    if (option->letter) {
        text_printf(out, "  -%c, --%s", option->letter, option->name);
    } else {
        text_printf(out, "      --%s", option->name);
    }
    const char *value = options_value_name(out->arena, option);
    text_printf(out, "%s%s", value[0] ? " " : "", value);
    const char *help = option->help;
    if (option->fallback) {
        help = text_format(out->arena, "%s (default %s)", help, option->fallback);
    }
    add_wrapped(out, out->length - start, help);
}

void options_describe(const Option *table, Text *out) {
    const Options options = options_list(out->arena, table);
    for (size_t i = 0; i < options.count; i++) {
        describe_option(&options.items[i], out);
    }
}

static void add_shell_word(Text *line, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    if (word[0] && word[strspn(word, plain)] == '\0') {
        text_printf(line, " %s", word);
        return;
    }
    text_add(line, " '");
    for (; *word; word++) {
        text_printf(line, *word == '\'' ? "'\\%c'" : "%c", *word);
    }
    text_add(line, "'");
}

const char *options_command_line(Arena *arena, const char *command, Words words) {
    Text line = {.arena = arena};
    text_printf(&line, "episim %s", command);
    for (size_t i = 0; i < words.count; i++) {
        add_shell_word(&line, words.items[i]);
    }
    return text_string(&line);
}
