#include "base/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/size.h"

enum { LONGEST_WORD = 63 };

// Insertions, deletions, substitutions and swaps of neighbours cost one each; case is free.
static size_t edit_distance(const char *a, size_t n, const char *b, size_t m) {
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                const bool same =
                    tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                best = size_min(size_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + !same);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = size_min(best, cost[i - 2][j - 2] + 1U);
            }
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[n][m];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    const size_t typed = strlen(suggestion->typed);
    const size_t length = strlen(candidate);
    if (typed > LONGEST_WORD || length > LONGEST_WORD) {
        return;
    }
    const size_t distance = edit_distance(suggestion->typed, typed, candidate, length);
    const bool near = distance <= (typed + 2) / 3 && distance < typed;
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
