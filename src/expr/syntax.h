// Expressions and indexed keys as they were written.
#ifndef EPISIM_EXPR_SYNTAX_H
#define EPISIM_EXPR_SYNTAX_H

#include "base/error.h"
#include "expr/op.h"

enum {
    SYNTAX_MAX_NESTING = 200, // of brackets and prefix operators
    SYNTAX_MAX_DEPTH = 2000,  // of the tree, which a long chain of + makes deep too
};

typedef enum {
    SYNTAX_NUMBER,
    SYNTAX_DATE,
    SYNTAX_LABEL,
    SYNTAX_NAME,     // its operands are its subscripts
    SYNTAX_CALL,     // name(operands)
    SYNTAX_OPERATOR, // op; a > b is b < a, and a != b is not (a == b)
    SYNTAX_SUM,      // a term, perhaps a condition, and binders
} SyntaxKind;

typedef struct Syntax Syntax;

// `name in range`, or `name in (members)`. A bare `age` is `age in age`.
typedef struct {
    const char *name, *range;
    VECTOR(const Syntax *) members;
    bool of_sum; // and not of a key
    Place place;
} Binder;

struct Syntax {
    SyntaxKind kind;
    Op op;
    double number; // a date's is its day number
    const char *name;
    VECTOR(const Syntax *) operands;
    VECTOR(Binder) binders;
    Place place;
    int depth;
    int ordinal;         // which of its expression's calls this is
    const Syntax *count; // of a member of a side, if that is a formula
};

// `text` was read from `start`.
const Syntax *syntax_parse(Arena *arena, const char *text, Place start, Error *error);
// A key such as `S[age, b in patch]`, as a SYNTAX_NAME with binders.
const Syntax *syntax_parse_key(Arena *arena, const char *text, Place start, Error *error);
// One side of a transition, such as `S + 2 I[age]`, as a SYNTAX_SUM of names, each with its
// multiplicity in `number`. That is 0 where a formula gives it, as in `burst P`. `none` has no
// names.
const Syntax *syntax_parse_side(Arena *arena, const char *text, Place start, Error *error);

static inline const Syntax *syntax_operand(const Syntax *syntax, size_t index) {
    return syntax->operands.items[index];
}

static inline bool syntax_is(const Syntax *syntax, Op op) {
    return syntax->kind == SYNTAX_OPERATOR && syntax->op == op;
}

// Whether it is a name without subscripts.
static inline bool syntax_is_bare(const Syntax *syntax) {
    return syntax->kind == SYNTAX_NAME && syntax->operands.count == 0;
}

#endif
