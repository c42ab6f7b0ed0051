// Splits an expression's text into tokens.
#ifndef EPISIM_EXPR_LEXER_H
#define EPISIM_EXPR_LEXER_H

#include "base/error.h"

typedef enum { TOKEN_END, TOKEN_NUMBER, TOKEN_DATE, TOKEN_NAME, TOKEN_LABEL, TOKEN_MARK } TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; // a label's is without its quotes
    double number;    // a date's is its day number
    Place place;
} Token;

// The tokens, of which the last is TOKEN_END. `text` was read from `start`.
const Token *lex(Arena *arena, const char *text, Place start, Error *error);

#endif
