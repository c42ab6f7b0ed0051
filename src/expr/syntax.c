// From an expression's text to its syntax tree. The lexer makes all the tokens first. The parser
// then works by recursive descent, with one function for each rule of the grammar, which stands
// above it. Every node keeps its place in the file, for messages. Nesting and depth are limited
// here, so later stages can recurse over a tree without running out of stack.
#include "expr/syntax.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/error.h"
#include "base/number.h"
#include "base/utf8.h"

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_DATE, TOKEN_NAME, TOKEN_LABEL, TOKEN_MARK } TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; // a label's is without its quotes
    double number;    // a date's is its day number
    Place place;
} Token;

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

// The tokens, of which the last is TOKEN_END. `text` was read from `start`.
static const Token *lex(Arena *arena, const char *text, Place start, Error *error) {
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

// The parser.

typedef struct {
    Arena *arena;
    const Token *token;
    int nesting, calls;
    Error *error;
} Parser;

typedef Syntax *(*Rule)(Parser *);

typedef struct {
    const char *mark;
    Op op;
} Operator;

static Syntax *expression(Parser *parser);
static Syntax *negation(Parser *parser);
static Syntax *signed_power(Parser *parser);

static bool at(const Parser *parser, const char *text) {
    return parser->token->kind != TOKEN_LABEL && text_equal(parser->token->text, text);
}

static bool accept(Parser *parser, const char *text) {
    const bool found = at(parser, text);
    parser->token += found;
    return found;
}

static bool at_name(const Parser *parser) {
    return parser->token->kind == TOKEN_NAME && !at(parser, "and") && !at(parser, "or") &&
           !at(parser, "not") && !at(parser, "for") && !at(parser, "in");
}

static bool unexpected(Parser *parser, const char *wanted) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_END) {
        return error_at(parser->error, token->place, "expected %s, but nothing follows", wanted);
    }
    return error_at(parser->error, token->place, "expected %s, but found '%s'", wanted,
                    token->text);
}

// Ends a construct. What stands there in place of `close` most often lacks an operator.
static bool finish(Parser *parser, const char *close) {
    if (close ? accept(parser, close) : parser->token->kind == TOKEN_END) {
        return true;
    }
    unexpected(parser, close ? text_format(parser->arena, "'%s'", close) : "an operator");
    if (at(parser, ",") && parser->token[-1].kind == TOKEN_NUMBER) {
        return error_hint(parser->error, "write numbers as 0.25 and 10000 (or 10_000)");
    }
    if (at(parser, "if")) {
        return error_hint(parser->error, "a choice is written if(condition, a, b)");
    }
    if (at_name(parser) || at(parser, "(") || parser->token->kind == TOKEN_NUMBER) {
        return error_hint(parser->error, "to multiply, write '*'");
    }
    return false;
}

static Syntax *make(Parser *parser, SyntaxKind kind, const Token *token) {
    Syntax *syntax = ARENA_NEW(parser->arena, Syntax, 1);
    *syntax =
        (Syntax){.kind = kind, .number = token->number, .name = token->text, .place = token->place};
    return syntax;
}

static bool adopt(Parser *parser, Syntax *parent, const Syntax *child) {
    if (!child) {
        return false;
    }
    VECTOR_PUSH(parser->arena, parent->operands, child);
    parent->depth = child->depth >= parent->depth ? child->depth + 1 : parent->depth;
    if (parent->depth > SYNTAX_MAX_DEPTH) {
        error_record(parser->error, STATUS_INPUT, parent->place,
                     "this expression is more than %d operations deep", SYNTAX_MAX_DEPTH);
        return error_hint(parser->error,
                          "use sum(...), or split the expression into parts under 'define'");
    }
    return true;
}

static Syntax *unary(Parser *parser, const Token *token, Op op, const Syntax *operand) {
    Syntax *syntax = make(parser, SYNTAX_OPERATOR, token);
    syntax->op = op;
    return adopt(parser, syntax, operand) ? syntax : NULL;
}

static Syntax *binary(Parser *parser, const Token *token, Op op, const Syntax *a, const Syntax *b) {
    Syntax *syntax = unary(parser, token, op, a);
    return syntax && adopt(parser, syntax, b) ? syntax : NULL;
}

static Syntax *nested(Parser *parser, Rule rule) {
    if (parser->nesting == SYNTAX_MAX_NESTING) {
        error_record(parser->error, STATUS_INPUT, parser->token->place,
                     "this expression is nested more than %d deep", SYNTAX_MAX_NESTING);
        return NULL;
    }
    parser->nesting++;
    Syntax *syntax = rule(parser);
    parser->nesting--;
    return syntax;
}

// list = expression ("," expression)*
static bool list(Parser *parser, Syntax *parent) {
    do {
        if (!adopt(parser, parent, expression(parser))) {
            return false;
        }
    } while (accept(parser, ","));
    return true;
}

static Syntax *name(Parser *parser, const char *wanted) {
    if (!at_name(parser)) {
        unexpected(parser, wanted);
        return NULL;
    }
    return make(parser, SYNTAX_NAME, parser->token++);
}

// reference = name ("[" list "]")?
static Syntax *reference(Parser *parser, const char *wanted) {
    Syntax *syntax = name(parser, wanted);
    if (syntax && accept(parser, "[") && !(list(parser, syntax) && finish(parser, "]"))) {
        return NULL;
    }
    return syntax;
}

// range = name | "(" name ("," name)* ")"
static bool range(Parser *parser, Binder *binder) {
    if (!accept(parser, "(")) {
        const Syntax *dimension = name(parser, "a dimension");
        binder->range = dimension ? dimension->name : NULL;
        return dimension != NULL;
    }
    binder->range = NULL;
    do {
        const Syntax *member = name(parser, "a compartment");
        if (!member) {
            return false;
        }
        VECTOR_PUSH(parser->arena, binder->members, member);
    } while (accept(parser, ","));
    return finish(parser, ")");
}

// binders = name ("in" range)? (("," | "for") name ("in" range)?)*
static bool binders(Parser *parser, Syntax *parent) {
    do {
        const Syntax *index = name(parser, "the name of a dimension or an index");
        if (!index) {
            return false;
        }
        Binder binder = {.name = index->name,
                         .range = index->name,
                         .of_sum = parent->kind == SYNTAX_SUM,
                         .place = index->place};
        if (accept(parser, "in") && !range(parser, &binder)) {
            return false;
        }
        VECTOR_PUSH(parser->arena, parent->binders, binder);
    } while (accept(parser, ",") || accept(parser, "for"));
    return true;
}

// call = name "(" list? ")" | "sum" "(" expression "for" binders ("if" expression)? ")"
static Syntax *call(Parser *parser) {
    Syntax *syntax = make(parser, SYNTAX_CALL, parser->token);
    syntax->ordinal = parser->calls++;
    parser->token += 2;
    if (!at(parser, ")") && !list(parser, syntax)) {
        return NULL;
    }
    if (text_equal(syntax->name, "sum") && syntax->operands.count == 1 && accept(parser, "for")) {
        syntax->kind = SYNTAX_SUM;
        if (!binders(parser, syntax) ||
            (accept(parser, "if") && !adopt(parser, syntax, expression(parser)))) {
            return NULL;
        }
    }
    return finish(parser, ")") ? syntax : NULL;
}

// primary = number | date | label | "(" expression ")" | call | reference
static Syntax *primary(Parser *parser) {
    const TokenKind kind = parser->token->kind;
    if (kind == TOKEN_NUMBER || kind == TOKEN_DATE || kind == TOKEN_LABEL) {
        const SyntaxKind literal = kind == TOKEN_DATE ? SYNTAX_DATE : SYNTAX_NUMBER;
        return make(parser, kind == TOKEN_LABEL ? SYNTAX_LABEL : literal, parser->token++);
    }
    if (accept(parser, "(")) {
        Syntax *inner = expression(parser);
        return inner && finish(parser, ")") ? inner : NULL;
    }
    if (at_name(parser) && parser->token[1].kind == TOKEN_MARK && parser->token[1].text[0] == '(') {
        return call(parser);
    }
    return reference(parser, "a number, a name or '('");
}

// signed_power = ("-" | "+") signed_power | primary (("^" | "**") signed_power)?
static Syntax *signed_power(Parser *parser) {
    const Token *token = parser->token;
    if (accept(parser, "-")) {
        return unary(parser, token, OP_NEGATE, nested(parser, signed_power));
    }
    if (accept(parser, "+")) {
        return nested(parser, signed_power);
    }
    Syntax *base = primary(parser);
    token = parser->token;
    if (base && (accept(parser, "^") || accept(parser, "**"))) {
        return binary(parser, token, OP_POW, base, nested(parser, signed_power));
    }
    return base;
}

// chain = rule (operator rule)*
static Syntax *chain(Parser *parser, Rule rule, const Operator *operators) {
    Syntax *left = rule(parser);
    for (const Operator *next = operators; left && next->mark;) {
        const Token *token = parser->token;
        if (accept(parser, next->mark)) {
            left = binary(parser, token, next->op, left, rule(parser));
            next = operators;
        } else {
            next++;
        }
    }
    return left;
}

static Syntax *product(Parser *parser) {
    static const Operator operators[] = {{"*", OP_MULTIPLY}, {"/", OP_DIVIDE}, {"%", OP_MOD}, {0}};
    return chain(parser, signed_power, operators);
}

static Syntax *sum(Parser *parser) {
    static const Operator operators[] = {{"+", OP_ADD}, {"-", OP_SUBTRACT}, {0}};
    return chain(parser, product, operators);
}

static const Operator *at_comparison(const Parser *parser) {
    static const Operator operators[] = {{"<", OP_LESS},   {"<=", OP_LESS_EQUAL},
                                         {">", OP_LESS},   {">=", OP_LESS_EQUAL},
                                         {"==", OP_EQUAL}, {"!=", OP_EQUAL}};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (at(parser, operators[i].mark)) {
            return &operators[i];
        }
    }
    return NULL;
}

// comparison = sum (("<" | "<=" | ">" | ">=" | "==" | "!=") sum)?
static Syntax *comparison(Parser *parser) {
    Syntax *left = sum(parser);
    const Operator *found = left ? at_comparison(parser) : NULL;
    if (!found) {
        return left;
    }
    const Token *token = parser->token++;
    const Syntax *right = sum(parser);
    if (right && at_comparison(parser)) {
        error_record(parser->error, STATUS_INPUT, parser->token->place,
                     "comparisons cannot be chained");
        error_record_hint(parser->error, "write 'a < x and x < b', or between(x, a, b)");
        return NULL;
    }
    const bool reversed = found->mark[0] == '>';
    Syntax *result =
        binary(parser, token, found->op, reversed ? right : left, reversed ? left : right);
    return found->mark[0] == '!' ? unary(parser, token, OP_NOT, result) : result;
}

// negation = "not" negation | comparison
static Syntax *negation(Parser *parser) {
    const Token *token = parser->token;
    return accept(parser, "not") ? unary(parser, token, OP_NOT, nested(parser, negation))
                                 : comparison(parser);
}

static Syntax *conjunction(Parser *parser) {
    return chain(parser, negation, (const Operator[]){{"and", OP_AND}, {0}});
}

static Syntax *disjunction(Parser *parser) {
    return chain(parser, conjunction, (const Operator[]){{"or", OP_OR}, {0}});
}

static Syntax *expression(Parser *parser) {
    return nested(parser, disjunction);
}

// key = name ("[" binders "]")?
static Syntax *key(Parser *parser) {
    Syntax *syntax = parser->token->kind == TOKEN_NAME ? make(parser, SYNTAX_NAME, parser->token++)
                                                       : name(parser, "a name");
    if (syntax && accept(parser, "[") && !(binders(parser, syntax) && finish(parser, "]"))) {
        return NULL;
    }
    if (syntax && parser->token->kind != TOKEN_END) {
        unexpected(parser, "the end of the name");
        error_record_hint(parser->error, "a name holds only letters, digits and '_'");
        return NULL;
    }
    return syntax;
}

// member = ((number | primary) "*"?)? reference
static Syntax *member(Parser *parser) {
    const Token *start = parser->token;
    double multiplicity = 1;
    if (parser->token->kind == TOKEN_NUMBER) {
        multiplicity = parser->token->number;
        if (multiplicity < 1 || multiplicity > 1e6 || multiplicity != floor(multiplicity)) {
            unexpected(parser, "a whole number of individuals from 1 to 1,000,000");
            return NULL;
        }
        parser->token++;
        accept(parser, "*");
    }
    const bool is_open = parser->token == start && (at_name(parser) || at(parser, "("));
    Syntax *syntax = is_open ? primary(parser) : reference(parser, "a compartment");
    if (syntax && is_open &&
        (accept(parser, "*") || at_name(parser) || syntax->kind != SYNTAX_NAME)) {
        const Syntax *count = syntax;
        if ((syntax = reference(parser, "a compartment"))) {
            syntax->count = count;
        }
        multiplicity = 0;
    }
    if (syntax) {
        syntax->number = multiplicity;
    }
    return syntax;
}

// side = "none" | member ("+" member)*
static Syntax *side(Parser *parser) {
    Syntax *syntax = make(parser, SYNTAX_SUM, parser->token);
    if (accept(parser, "none")) {
        return syntax;
    }
    do {
        if (!adopt(parser, syntax, member(parser))) {
            return NULL;
        }
    } while (accept(parser, "+"));
    return parser->token->kind == TOKEN_END || unexpected(parser, "'+'") ? syntax : NULL;
}

static const Syntax *parse(Arena *arena, const char *text, Place start, Rule rule, Error *error) {
    Parser parser = {.arena = arena, .token = lex(arena, text, start, error), .error = error};
    const Syntax *syntax = parser.token ? rule(&parser) : NULL;
    return syntax && finish(&parser, NULL) ? syntax : NULL;
}

const Syntax *syntax_parse(Arena *arena, const char *text, Place start, Error *error) {
    return parse(arena, text, start, expression, error);
}

const Syntax *syntax_parse_key(Arena *arena, const char *text, Place start, Error *error) {
    return parse(arena, text, start, key, error);
}

const Syntax *syntax_parse_side(Arena *arena, const char *text, Place start, Error *error) {
    return parse(arena, text, start, side, error);
}
