// The spelling that was probably meant.
#ifndef EPISIM_BASE_SUGGESTION_H
#define EPISIM_BASE_SUGGESTION_H

#include <stddef.h>

// Finds the valid spelling nearest to a mistaken one: offer each, then read `best`, which stays
// NULL if none is near. Start with `Suggestion suggestion = {.typed = word};`.
typedef struct {
    const char *typed, *best;
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

#endif
