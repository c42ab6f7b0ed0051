#include "base/thread.h"

#include "base/rescue.h"

static void *begin(void *context) {
    const Thread *thread = context;
    uselocale(thread->locale);
    ledger_make_current(thread->ledger);
    rescue_call(thread->work, thread->context);
    return NULL;
}

bool thread_start(Thread *thread, void (*work)(void *context), void *context) {
    *thread = (Thread){.work = work,
                       .context = context,
                       .locale = uselocale((locale_t)0),
                       .ledger = ledger_current()};
    return pthread_create(&thread->id, NULL, begin, thread) == 0;
}

void thread_join(const Thread *thread) {
    pthread_join(thread->id, NULL);
}
