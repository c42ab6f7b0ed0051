// The part of a result that a user asks for: variables by name, and positions along dimensions.
#ifndef EPISIM_ANALYSIS_SELECTION_H
#define EPISIM_ANALYSIS_SELECTION_H

#include "base/period.h"
#include "base/words.h"
#include "result/reader.h"

typedef struct {
    const char *dimension, *labels;
    bool used;
} Choice;

typedef struct {
    Arena *arena;
    VECTOR(Choice) choices;
    Words seen;        // the dimensions that selection_pick has met
    CalendarStep step; // of the result's outputs
} Selection;

typedef struct {
    size_t first, count;
} PickSpan;

// Positions along a dimension, in the order asked for. There is no repeat.
typedef struct {
    VECTOR(PickSpan) spans;
    size_t count;
    bool chosen; // whether the user named the dimension; if not, these are all its positions
} Picks;

// Each word is DIMENSION=ITEM,ITEM... An item is a label, a number or a date, or a range A..B that
// includes its ends and may leave one out. If the result steps by months or weeks, the name of that
// step chooses times by the labels of their periods.
bool selection_parse(const char *const *words, size_t count, ResultReader *reader, Arena *arena,
                     Selection *selection, Error *error);
bool selection_pick(Selection *selection, const ResultDimension *dimension, Picks *picks,
                    Error *error);
// Fails if the user named a dimension that selection_pick has not met.
bool selection_check_used(const Selection *selection, Error *error);

// The position of pick number `i`, which is below picks->count.
size_t picks_index(const Picks *picks, size_t i);

// The items of lists such as "I,R".
Words selection_split(const char *const *words, size_t count, Arena *arena);
// Whether `name` is the variable's name, its path, or the end of that: "seats/virus".
bool selection_matches(const char *name, const ResultVariable *variable);

typedef VECTOR(const ResultVariable *) ChosenVariables;

// Each word is a list of names, and chooses the candidates that match. No word chooses them all.
bool selection_variables(const char *const *words, size_t count,
                         const ResultVariable *const *candidates, size_t candidate_count,
                         Arena *arena, ChosenVariables *chosen, Error *error);

// Hints at the nearest of the names, or else lists them after `lead`, and is false.
bool selection_hint(const char *typed, const char *lead, const char *const *names, size_t count,
                    Error *error);

#endif
