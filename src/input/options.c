#include "input/options.h"

#include <string.h>

#include "input/option_value.h"

enum { HELP_COLUMN = 26, HELP_WIDTH = 80 };

typedef VECTOR(Option) Options;

// Included tables are spliced in, with offsets from the start of the outer settings.
static void flatten(Arena *arena, const Option *table, size_t base, Options *options) {
    for (; table && table->kind; table++) {
        Option option = *table;
        option.offset += base;
        if (option.kind == OPTION_INCLUDE) {
            flatten(arena, option.table, option.offset, options);
        } else {
            VECTOR_PUSH(arena, *options, option);
        }
    }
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
    if (option->value) {
        text_printf(out, " %s", option->value);
    } else if (option->kind == OPTION_CHOICE) {
        text_printf(out, " %s", option_value_choices(out->arena, option, "|"));
    }
    const char *help = option->help;
    if (option->fallback) {
        help = text_format(out->arena, "%s (default %s)", help, option->fallback);
    }
    add_wrapped(out, out->length - start, help);
}

void options_describe(const Option *table, Text *out) {
    Options options = {0};
    flatten(out->arena, table, 0, &options);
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
