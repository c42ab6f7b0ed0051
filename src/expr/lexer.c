#include "expr/lexer.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/number.h"
#include "base/utf8.h"

// The code point at the start of valid UTF-8.
static uint32_t decode(const char *text, size_t *length) {
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t wanted = bytes[0] < 0xC0 ? 1 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t code = wanted == 1 ? bytes[0] : bytes[0] & (0x7FU >> wanted);
    for (*length = 1; *length < wanted && utf8_is_continuation(text[*length]); ++*length) {
        code = code << 6 | (bytes[*length] & 0x3FU);
    }
    return code;
}

// Beyond ASCII, everything is a letter but the blocks of punctuation, symbols and pictures. So a
// pasted minus sign or no-break space is reported, and does not join two names into one.
static bool is_letter(uint32_t code) {
    static const uint32_t symbols[][2] = {
        {0x80, 0xB4},     {0xB6, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},
        {0x2000, 0x207F}, {0x20A0, 0x20FF}, {0x2190, 0x2BFF}, {0x3000, 0x3004},
        {0x3008, 0x3020}, {0xFE00, 0xFE6F}, {0xFEFF, 0xFF20}, {0x1F000, 0x1FAFF},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (code >= symbols[i][0] && code <= symbols[i][1]) {
            return false;
        }
    }
    return code >= 0x80 || code == '_' || isalpha((int)code);
}

static size_t name_length(const char *text) {
    size_t length = 0;
    size_t step = 0;
    while (is_letter(decode(text + length, &step)) ||
           (length > 0 && isdigit((unsigned char)text[length]))) {
        length += step;
    }
    return length;
}

static size_t mark_length(const char *text) {
    static const char *const pairs[] = {"**", "<=", ">=", "==", "!="};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strncmp(text, pairs[i], 2) == 0) {
            return 2;
        }
    }
    return strchr("+-*/%^<>()[],", text[0]) ? 1 : 0;
}

static bool reject_character(const char *text, Place place, Error *error) {
    static const struct {
        uint32_t code;
        const char *instead;
    } mends[] = {{'=', "'=='"},
                 {'&', "'and'"},
                 {'|', "'or'"},
                 {'!', "'not'"},
                 {'?', "if(condition, a, b)"},
                 {0x2212, "'-'"},
                 {0x2013, "'-'"},
                 {0xD7, "'*'"},
                 {0xB7, "'*'"},
                 {0xF7, "'/'"},
                 {0x2264, "'<='"},
                 {0x2265, "'>='"},
                 {0xB2, "'^2'"},
                 {0xA0, "a plain space"},
                 {0x201C, "a straight quote"},
                 {0x2018, "a straight quote"}};
    size_t length = 0;
    const uint32_t code = decode(text, &length);
    error_record(error, STATUS_INPUT, place, "'%.*s' (U+%04X) has no meaning in an expression",
                 (int)length, text, (unsigned)code);
    for (size_t i = 0; i < COUNT_OF(mends); i++) {
        if (mends[i].code == code) {
            error_record_hint(error, "write %s", mends[i].instead);
        }
    }
    return false;
}

static bool scan_date(const char *text, size_t length, Date date, Token *token, Error *error) {
    if (!date_is_valid(date)) {
        error_record(error, STATUS_INPUT, token->place, "%.*s is not a date in the calendar",
                     (int)length, text);
        return error_hint(error, "write year-month-day; to subtract, put spaces around '-'");
    }
    token->kind = TOKEN_DATE;
    token->number = (double)date_to_day(date);
    return true;
}

// Fills in the token at the start of `text`, apart from its own text.
static bool scan(const char *text, Token *token, size_t *length, Error *error) {
    Date date;
    if ((*length = date_scan(text, &date)) > 0) {
        return scan_date(text, *length, date, token, error);
    }
    if ((*length = number_scan(text, &token->number)) > 0) {
        token->kind = TOKEN_NUMBER;
        return isfinite(token->number) || error_at(error, token->place, "this number is too large");
    }
    if (text[0] == '"' || text[0] == '\'') {
        const char *close = strchr(text + 1, text[0]);
        token->kind = TOKEN_LABEL;
        *length = close ? (size_t)(close - text) + 1 : 0;
        return close || error_at(error, token->place, "this label has no closing quote");
    }
    token->kind = name_length(text) ? TOKEN_NAME : TOKEN_MARK;
    *length = token->kind == TOKEN_NAME ? name_length(text) : mark_length(text);
    return *length > 0 || reject_character(text, token->place, error);
}

const Token *lex(Arena *arena, const char *text, Place start, Error *error) {
    VECTOR(Token) tokens = {0};
    size_t length = 0; // of the token that `text` and `start` are at
    for (;;) {
        const size_t skip = length + strspn(text + length, " \t\r\n");
        start = place_within(start, text, skip);
        text += skip;
        Token token = {.kind = TOKEN_END, .text = "", .place = start};
        if (text[0] == '\0') {
            VECTOR_PUSH(arena, tokens, token);
            return tokens.items;
        }
        if (!scan(text, &token, &length, error)) {
            return NULL;
        }
        const size_t quote = token.kind == TOKEN_LABEL;
        token.text = text_copy(arena, text + quote, length - 2 * quote);
        VECTOR_PUSH(arena, tokens, token);
    }
}
