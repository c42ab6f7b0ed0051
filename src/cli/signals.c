// OpenCL drivers install signal handlers over ours (PoCL's LLVM does whenever it compiles). So the
// interrupts are blocked in every thread, where no handler can run, and one thread waits for them.
// A crash cannot be blocked, but LLVM passes it on to the handler that it found.
#include "cli/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/temporary.h"
#include "device/cache.h"
#include "device/device.h"

// timeout(1) signals the process and then its group: that is one request, not two.
static const double ECHO_SECONDS = 0.1;
// The time that a job has to stop by itself.
static const double GRACE_SECONDS = 0.6;

// Signals belong to the process, so this state does too.
static atomic_bool is_deferred, is_saving, is_interrupted;
static CacheFolders caches;

static sigset_t interrupt_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

// Safe in a signal handler.
static void say(const char *text) {
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

// Starts below any progress bar.
static void say_error(const char *text) {
    say(isatty(STDERR_FILENO) ? "\nepisim: error: " : "episim: error: ");
    say(text);
}

static _Noreturn void exit_at_once(Status status) {
    temporary_remove_all();
    _exit((int)status);
}

// Whether an interrupt has come by the end of a short sleep. macOS has no sigtimedwait.
static bool take_interrupt(const sigset_t *set) {
    sigset_t pending;
    int number = 0;
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1) &&
           sigwait(set, &number) == 0;
}

// Every kernel is compiled before anything is simulated, so until then there is nothing to save.
static void *await_interrupts(void *unused) {
    const sigset_t set = interrupt_signals();
    int number = 0;
    if (sigwait(&set, &number) != 0) {
        return unused;
    }
    const double first = clock_seconds();
    is_interrupted = true;
    if (!is_deferred) {
        exit_at_once(STATUS_INTERRUPTED);
    }
    for (;;) {
        const bool again = take_interrupt(&set);
        const double waited = clock_seconds() - first;
        if ((again && waited > ECHO_SECONDS) ||
            (waited > GRACE_SECONDS && is_deferred && (!is_saving || driver_is_busy()))) {
            say_error("interrupted\n");
            exit_at_once(STATUS_INTERRUPTED);
        }
    }
}

static void report_crash(int number) {
    if (!device_drivers_are_loaded()) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    say_error("a crash (");
    say(number == SIGBUS    ? "bus error"
        : number == SIGSEGV ? "segmentation fault"
        : number == SIGILL  ? "illegal instruction"
                            : "abort");
    say("), probably inside the OpenCL driver\n  hint: a damaged cache can cause this");
    const char *joint = "; delete the compiled kernels in '";
    for (size_t i = 0; i < COUNT_OF(caches.paths); i++) {
        if (access(caches.paths[i], F_OK) == 0) {
            say(joint);
            say(caches.paths[i]);
            say("'");
            joint = " and '";
        }
    }
    say(". If it happens again, please report it\n");
    exit_at_once(STATUS_FAILURE);
}

// A sanitizer's handlers are left in place.
static void catch_crashes(void) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};
    caches = cache_folders();
    for (size_t i = 0; i < COUNT_OF(crashes); i++) {
        struct sigaction found;
        if (sigaction(crashes[i], NULL, &found) == 0 && found.sa_handler == SIG_DFL) {
            sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash}, NULL);
        }
    }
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
    catch_crashes();
}

void signals_defer(bool deferred) {
    is_deferred = deferred;
}

void signals_await_checkpoint(bool awaited) {
    is_saving = awaited;
}

bool signals_interrupted(void) {
    return is_interrupted;
}

bool signals_pipe_closed(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}
