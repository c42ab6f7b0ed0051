// OpenCL drivers install signal handlers over ours (PoCL's LLVM does whenever it compiles). So the
// signals are blocked in every thread, where no handler can run, and one thread waits for them.
#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

// Signals belong to the process, so this state does too.
static atomic_bool is_deferred, is_interrupted;

static sigset_t interrupt_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

static void *await_interrupts(void *unused) {
    // timeout(1) signals the process and then its group: that is one request, not two.
    const double echo_seconds = 0.1;
    const sigset_t set = interrupt_signals();
    double first = 0;
    int number = 0;
    while (sigwait(&set, &number) == 0) {
        if (!is_interrupted) {
            first = clock_seconds();
            is_interrupted = true;
        }
        if (!is_deferred || clock_seconds() - first > echo_seconds) {
            _exit(STATUS_INTERRUPTED);
        }
    }
    return unused;
}

void signals_start(void) {
    const sigset_t interrupts = interrupt_signals();
    sigset_t blocked = interrupts;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_interrupts, NULL) == 0) {
        pthread_detach(thread);
    } else {
        pthread_sigmask(SIG_UNBLOCK, &interrupts, NULL);
    }
}

void signals_defer(bool deferred) {
    is_deferred = deferred;
}

bool signals_interrupted(void) {
    return is_interrupted;
}

bool signals_pipe_closed(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}
