// How a public function does its work: in a turn, and with running out of memory as a failure.
#ifndef EPISIM_LIBRARY_CALL_H
#define EPISIM_LIBRARY_CALL_H

#include "base/error.h"
#include "library/turn.h"

typedef struct Call {
    // If memory runs out, all that it has allocated is freed. So it may add to the arena of an
    // existing handle only with its last allocation.
    bool (*work)(struct Call *call, Error *error);
    void *arguments;
    bool uses_drivers;

    Arena scratch; // freed when the work has returned
    Turn turn;
} Call;

// These return the status, and keep the report of a failure for episim_error.
int call_make(Call call);
int call_fail(const Error *error);
int call_refuse_null(const char *function);

#endif
