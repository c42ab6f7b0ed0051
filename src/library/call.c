#include "library/call.h"

#include "base/ledger.h"
#include "base/rescue.h"
#include "base/version.h"
#include "episim.h"

_Static_assert(EPISIM_OK == (int)STATUS_OK && EPISIM_BAD_INPUT == (int)STATUS_INPUT &&
                   EPISIM_FAILED == (int)STATUS_FAILURE &&
                   EPISIM_CANCELLED == (int)STATUS_INTERRUPTED,
               "the public codes are the statuses");

static _Thread_local ErrorReport latest;

const char *episim_version(void) {
    return EPISIM_VERSION;
}

const char *episim_error(void) {
    return latest.text;
}

int call_fail(const Error *error) {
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

static int work_in_turn(Call *call) {
    Attempt attempt = {.call = call};
    Ledger ledger = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    Ledger *outer = ledger_current(); // of a run whose callback has made this call
    ledger_make_current(&ledger);
    const bool finished = rescue_call(try_work, &attempt);
    ledger_make_current(outer);
    arena_free(&call->scratch);
    ledger_close(&ledger, !finished);
    if (!finished) {
        return fail_for_memory();
    }
    return attempt.ok ? EPISIM_OK : call_fail(&attempt.error);
}

int call_make(Call call) {
    call.turn = (Turn){.locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                       .uses_drivers = call.uses_drivers};
    if (!call.turn.locale) {
        return fail_for_memory();
    }
    turn_begin(&call.turn);
    const int status = work_in_turn(&call);
    turn_end(&call.turn);
    freelocale(call.turn.locale);
    return status;
}
