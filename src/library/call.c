#include "library/call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/unwind.h"
#include "base/version.h"

_Static_assert(EPISIM_OK == (int)STATUS_OK && EPISIM_BAD_INPUT == (int)STATUS_INPUT &&
                   EPISIM_FAILED == (int)STATUS_FAILURE &&
                   EPISIM_CANCELLED == (int)STATUS_INTERRUPTED,
               "the public codes are the statuses");

static _Thread_local ErrorReport latest;
static _Thread_local Error latest_parts; // its `where` is cut down to the file
static _Thread_local Position latest_position;

const char *episim_version(void) {
    return EPISIM_VERSION;
}

const char *episim_error(void) {
    return latest.text;
}

void episim_error_parts(EpisimError *parts) {
    FILL(parts, ((EpisimError){latest_parts.where, latest_position.line, latest_position.column,
                               latest_parts.message, latest_parts.hint}));
}

// Cuts the last number off "file:line:column".
static size_t take_number(char *where) {
    char *colon = strrchr(where, ':');
    if (!colon) {
        return 0;
    }
    *colon = '\0';
    return strtoul(colon + 1, NULL, 10);
}

int call_fail(const Error *error) {
    latest_parts = *error;
    latest_position.column = take_number(latest_parts.where);
    latest_position.line = take_number(latest_parts.where);
    latest = error_report(error, "error");
    return (int)error->status;
}

int call_refuse_null(const char *function) {
    Error error;
    error_record(&error, STATUS_INPUT, (Place){0}, "%s was given NULL", function);
    return call_fail(&error);
}

static int fail_for_memory(void) {
    return call_fail(&(Error){.status = STATUS_FAILURE, .message = "out of memory"});
}

typedef struct {
    Call *call;
    bool ok;
    Error error;
} Attempt;

static void try_work(void *context) {
    Attempt *attempt = context;
    attempt->ok = attempt->call->work(attempt->call, &attempt->error);
}

static int work_or_unwind(Call *call) {
    Attempt attempt = {.call = call};
    Allocations allocations = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    Allocations *outer = allocations_current(); // of a run whose callback has made this call
    allocations_make_current(&allocations);
    const bool finished = unwind_catch(try_work, &attempt);
    allocations_make_current(outer);
    arena_free(&call->scratch);
    allocations_close(&allocations, !finished);
    if (!finished) {
        return fail_for_memory();
    }
    return attempt.ok ? EPISIM_OK : call_fail(&attempt.error);
}

static void enter(Call *call) {
    call->callers_locale = uselocale(call->locale);
    // Another rounding mode, or flushing to zero, would change the bits.
    fegetenv(&call->callers_arithmetic);
    fesetenv(FE_DFL_ENV);
}

static void leave(const Call *call) {
    fesetenv(&call->callers_arithmetic);
    uselocale(call->callers_locale);
}

// The callback runs in the caller's own surroundings, and may call the library.
static void on_note(void *context, const char *note) {
    Call *call = context;
    if (call->progress) {
        leave(call);
        call->is_cancelled |= call->progress(call->context, call->done, note) != 0;
        enter(call);
    }
}

// An estimate may fall, but what the caller hears does not.
static bool on_progress(void *context, double done) {
    Call *call = context;
    call->done = fmin(fmax(done, call->done), 1);
    on_note(call, NULL);
    return !call->is_cancelled;
}

int call_make(Call call) {
    call.locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!call.locale) {
        return fail_for_memory();
    }
    call.observer = (Observer){on_progress, on_note, &call};
    enter(&call);
    const int status = work_or_unwind(&call);
    leave(&call);
    freelocale(call.locale);
    return status;
}
