#include "base/rescue.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local Cleanup *innermost;

void rescue_push(Cleanup *cleanup, void (*undo)(void *subject), void *subject) {
    *cleanup = (Cleanup){undo, subject, innermost};
    innermost = cleanup;
}

void rescue_pop(const Cleanup *cleanup) {
    innermost = cleanup->outer;
}

void rescue_close_stream(void *stream) {
    fclose(stream);
}

void rescue_abandon(void) {
    while (innermost) {
        const Cleanup *cleanup = innermost;
        rescue_pop(cleanup);
        cleanup->undo(cleanup->subject);
    }
    abort();
}

static void jump(void *landing) {
    longjmp(*(jmp_buf *)landing, 1);
}

bool rescue_call(void (*work)(void *context), void *context) {
    jmp_buf landing;
    if (setjmp(landing) != 0) {
        return false;
    }
    Cleanup cleanup;
    rescue_push(&cleanup, jump, &landing);
    work(context);
    rescue_pop(&cleanup);
    return true;
}
