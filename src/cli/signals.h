// Ctrl-C, SIGTERM, and the signals that failed writes raise.
#ifndef EPISIM_CLI_SIGNALS_H
#define EPISIM_CLI_SIGNALS_H

#include <stdbool.h>

// Called once, before any other thread exists. From then on a closed pipe or a file-size limit is
// an ordinary write error, and Ctrl-C or SIGTERM ends the process with STATUS_INTERRUPTED.
void signals_start(void);

// While deferred, the first Ctrl-C or SIGTERM only sets signals_interrupted.
void signals_defer(bool deferred);
bool signals_interrupted(void);

// Whether this thread has written to a pipe that nobody reads.
bool signals_pipe_closed(void);

#endif
