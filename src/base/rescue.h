// Leaving work that cannot go on because memory has run out. All of it is per thread.
#ifndef EPISIM_BASE_RESCUE_H
#define EPISIM_BASE_RESCUE_H

#include <stdbool.h>

// Calls `work`, and is false if that was abandoned.
bool rescue_call(void (*work)(void *context), void *context);

// Runs the cleanups, latest first, and leaves the innermost rescue_call. There must be one.
_Noreturn void rescue_abandon(void);

typedef struct Cleanup {
    void (*undo)(void *subject);
    void *subject;
    struct Cleanup *outer;
} Cleanup;

// For what a function holds apart from arenas, such as a file. Until the matching rescue_pop, which
// must come before it returns, abandoning the work calls `undo`.
void rescue_push(Cleanup *cleanup, void (*undo)(void *subject), void *subject);
void rescue_pop(const Cleanup *cleanup);

// An `undo` for a FILE.
void rescue_close_stream(void *stream);

#endif
