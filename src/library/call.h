// How a public function does its work: with the thread set up as the episim command is, and with
// running out of memory as a failure. Afterwards the thread is as the caller had it.
#ifndef EPISIM_LIBRARY_CALL_H
#define EPISIM_LIBRARY_CALL_H

#include <fenv.h>
#include <locale.h>
#include <pthread.h>

#include "base/error.h"
#include "base/observer.h"
#include "episim.h"
#include "job/job.h"
#include "library/commands.h"

typedef struct Call {
    // If memory runs out, all that it has allocated is freed. So it may add to the arena of an
    // existing handle only with its last allocation.
    bool (*work)(struct Call *call, Error *error);
    void *arguments;
    EpisimProgress progress; // or NULL
    void *context;

    Arena scratch;     // freed when the work has returned
    Observer observer; // passes news on to `progress`
    double done;
    bool is_cancelled;
    locale_t locale, callers_locale;
    fenv_t callers_arithmetic;
} Call;

// Sets an output of a public function, unless the caller has no use for it.
#define FILL(output, value) ((output) ? (void)(*(output) = (value)) : (void)0)

// These return the status, and keep the report of a failure for episim_error.
int call_make(Call call);
int call_fail(const Error *error);
int call_refuse_null(const char *function);

// What the public handles need of each other.

// A job that has run, and is kept for the next run of its model: see run.c.
typedef struct KeptJob KeptJob;

typedef struct {
    pthread_mutex_t mutex;
    KeptJob *first; // none of them is in use
} KeptJobs;

void kept_jobs_free(KeptJobs *jobs);

struct EpisimModel {
    Arena arena; // the handle lives in it
    const char *path, *text;
    // A change makes these anew, so that memory does not grow with the number of changes.
    Arena words_arena;
    Words words; // each is --name or --name=value
    KeptJobs *jobs;
    StandIns stand_ins;
    // Of a view.
    CommandKind command;
    size_t own_stand_ins; // those that come after them are the options'
};

// The model with these options added, which may be NULL for none of "run". The view is no handle:
// it lasts only as long as the model, the options and the call's scratch memory.
bool model_handle_view(const EpisimModel *model, const EpisimOptions *options, Call *call,
                       EpisimModel *view, Error *error);

// A new handle with the same text, options and data.
EpisimModel *model_handle_copy(const EpisimModel *model);
// The model's options as its command's settings, which must be zeroed, and a request for its job,
// whose news go to the call's callback. Both live in the call's scratch memory.
bool model_handle_request(const EpisimModel *model, Call *call, void *settings, JobRequest *request,
                          Error *error);
// Once the request has loaded the model, which may be NULL: refuses the options' unread stand-ins.
bool model_handle_check_read(const EpisimModel *view, const JobRequest *request,
                             const Model *loaded, Error *error);

// Refuses options that are for a command outside this range. `function` is for the message.
bool options_check_command(const EpisimOptions *options, CommandKind first, CommandKind last,
                           const char *function, Error *error);

// Takes over the reader, and closes it if it fails.
EpisimResult *result_handle_adopt(ResultReader *reader, Error *error);
ResultReader *result_handle_reader(const EpisimResult *result);
// No other handle has had it.
uint64_t result_handle_identity(const EpisimResult *result);

#endif
