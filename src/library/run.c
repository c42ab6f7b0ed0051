// A model's handle keeps the job of its last run, with its devices, kernels and buffers. The next
// run compares its options with that one's. If only the seed and numbers given to --set differ, and
// no file has changed, it binds the new numbers and goes straight to simulating. Otherwise it loads
// the model again, and still finds the device open. Threads that run one model each take a job of
// their own.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/number.h"
#include "base/unwind.h"
#include "job/inference.h"
#include "library/call.h"

// A file system's clock may be this coarse, so a file that is as new could change again unseen.
enum { SETTLED_SECONDS = 2 };

struct KeptJob {
    Arena arena; // it lives in this
    Job job;
    Arena words_arena;
    Words words;    // the options and the environment of its last run
    uint64_t files; // a hash of their status when the model was loaded, or 0 if one was too new
    KeptJob *next;
};

static void kept_job_free(KeptJob *kept) {
    job_close(&kept->job);
    arena_free(&kept->words_arena);
    arena_free(&kept->arena);
}

// A forked child must leave its parent's devices alone.
void kept_jobs_free(KeptJobs *jobs) {
    while (jobs->first && device_check_process(&(Error){0})) {
        KeptJob *kept = jobs->first;
        jobs->first = kept->next;
        kept_job_free(kept);
    }
}

static uint64_t hash_files(const Model *model) {
    const Words paths = model->files.paths;
    uint64_t hash = 1;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (stat(paths.items[i], &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_ctime + SETTLED_SECONDS >= time(NULL)) {
            return 0;
        }
        const int64_t facts[] = {(int64_t)status.st_dev, (int64_t)status.st_ino, status.st_size,
                                 status.st_ctime};
        hash = hash_bytes(hash, facts, sizeof facts);
    }
    return hash;
}

// All that decides the job, less the options that a kept one takes anew in each run.
static Words deciding_words(const EpisimModel *model, Arena *arena) {
    static const char *const variables[] = {"EPISIM_DEVICE", "EPISIM_FORM",  "EPISIM_WIDTH",
                                            "EPISIM_GROUP",  "EPISIM_TEAMS", "EPISIM_ALWAYS_LEAP"};
    Words words = {0};
    VECTOR_PUSH(arena, words, command_names[model->command]);
    for (size_t i = 0; i < model->stand_ins.all.count; i++) {
        const StandIn *next = &model->stand_ins.all.items[i];
        VECTOR_PUSH(arena, words, text_format(arena, "%" PRIx64 " %s", next->identity, next->name));
    }
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        VECTOR_PUSH(arena, words, value ? value : "");
    }
    for (size_t i = 0; i < model->words.count; i++) {
        const char *word = model->words.items[i];
        const char *name = text_copy(arena, word, strcspn(word, "="));
        if (!word_is_among(name, YAML_WORDS("--seed", "--first-replica", "--output"))) {
            VECTOR_PUSH(arena, words, word);
        }
    }
    return words;
}

// Whether `word` is --set=NAME=NUMBER, and `old` sets the same name.
static bool read_new_value(const char *word, const char *old, Arena *arena, NamedValues *change) {
    static const char PREFIX[] = "--set=";
    const char *name = strncmp(word, PREFIX, strlen(PREFIX)) == 0 ? word + strlen(PREFIX) : NULL;
    const char *equals = name ? strchr(name, '=') : NULL;
    if (!equals || strncmp(word, old, (size_t)(equals + 1 - word)) != 0) {
        return false;
    }
    double *value = ARENA_NEW(arena, double, 1);
    *change = (NamedValues){text_copy(arena, name, strcspn(name, "= ")), value, 1};
    return number_parse(equals + 1, value);
}

static bool rebind(KeptJob *kept, Words words, Arena *arena) {
    Job *job = &kept->job;
    if (!job->simulation.plan || words.count != kept->words.count || kept->files == 0 ||
        hash_files(job->model) != kept->files) {
        return false;
    }
    NamedValues *changes = ARENA_NEW(arena, NamedValues, words.count);
    size_t count = 0;
    for (size_t i = 0; i < words.count; i++) {
        if (!text_equal(words.items[i], kept->words.items[i]) &&
            !read_new_value(words.items[i], kept->words.items[i], arena, &changes[count++])) {
            return false;
        }
    }
    return simulation_bind(&job->simulation, changes, count);
}

typedef struct {
    const EpisimModel *model;
    const EpisimOptions *options; // or NULL
    KeptJob *kept;                // or NULL
    EpisimResult **result;
} Running;

// A checkpoint must suit a model that is loaded afresh, which a bound one need not be to the
// letter. A fit leaves values of its own in the model.
static bool prepare(Call *call, const EpisimModel *view, const InferenceSettings *settings,
                    JobRequest request, Error *error) {
    const Running *running = call->arguments;
    KeptJob *kept = running->kept;
    const Words words = deciding_words(view, &call->scratch);
    const bool is_bound = settings->run.checkpoint <= 0 && !settings->run.resume &&
                          view->command != COMMAND_FIT && rebind(kept, words, &call->scratch);
    if (!is_bound) {
        job_unload(&kept->job);
    }
    arena_free(&kept->words_arena);
    kept->words = words_copy(&kept->words_arena, words);
    const bool is_prepared = view->command == COMMAND_RUN
                                 ? job_prepare(request, &settings->run.job, &kept->job, error)
                                 : job_prepare_inference(request, settings, &kept->job, error);
    if (!is_prepared ||
        !(is_bound || model_handle_check_read(view, &request, kept->job.model, error))) {
        job_unload(&kept->job);
        return false;
    }
    kept->files = is_bound ? kept->files : hash_files(kept->job.model);
    return true;
}

static void warn_unless_converged(Call *call, ResultReader *reader) {
    const char *advice = result_reader_text(reader, "advice");
    if (advice[0]) {
        Error warning;
        error_record(&warning, STATUS_INCONCLUSIVE, (Place){0}, "the fit has not converged");
        error_record_hint(&warning, "%s", advice);
        call->observer.note(call, error_report(&warning, "warning").text);
    }
}

static bool simulate(Call *call, Error *error) {
    const Running *running = call->arguments;
    Job *job = &running->kept->job;
    EpisimModel view;
    InferenceSettings all = {0};
    JobRequest request;
    if (!model_handle_view(running->model, running->options, call, &view, error) ||
        !model_handle_request(&view, call, view.command == COMMAND_RUN ? (void *)&all.run : &all,
                              &request, error)) {
        return false;
    }
    const RunSettings settings = all.run;
    if ((settings.checkpoint > 0 || settings.resume) && !settings.job.output) {
        return error_set(error, STATUS_INPUT, "a checkpoint is kept beside the result's file") ||
               error_hint(error, "name that file with the option 'output'");
    }
    if (!prepare(call, &view, &all, request, error)) {
        return false;
    }
    if (!call->observer.progress(call, 0)) {
        return error_set(error, STATUS_INTERRUPTED, "interrupted");
    }
    ResultReader *reader = NULL;
    if (!job_run_as_set(job, &settings, settings.job.output, &call->observer,
                        running->result ? &reader : NULL, error)) {
        job_unload(job); // explaining a failure adds to the model's memory
        return false;
    }
    if (running->result && !(*running->result = result_handle_adopt(reader, error))) {
        return false;
    }
    call->observer.progress(call, 1);
    if (reader && view.command == COMMAND_FIT) {
        warn_unless_converged(call, reader);
    }
    return true;
}

static void forget_job(void *context) {
    Running *running = context;
    kept_job_free(running->kept);
    running->kept = NULL;
}

static bool run(Call *call, Error *error) {
    Running *running = call->arguments;
    if (!running->kept) {
        Arena arena = {0};
        running->kept = ARENA_NEW(&arena, KeptJob, 1);
        running->kept->arena = arena;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, forget_job, running);
    const bool ok = simulate(call, error);
    cleanup_pop(&cleanup);
    return ok;
}

static int perform(const EpisimModel *model, const EpisimOptions *options, EpisimProgress progress,
                   void *context, EpisimResult **result) {
    Error error;
    if (!device_check_process(&error) ||
        (options && !options_check_command(options, COMMAND_RUN, COMMAND_FIT,
                                           "episim_model_perform", &error))) {
        return call_fail(&error);
    }
    KeptJobs *jobs = model->jobs;
    pthread_mutex_lock(&jobs->mutex);
    Running running = {model, options, jobs->first, result};
    jobs->first = jobs->first ? jobs->first->next : NULL;
    pthread_mutex_unlock(&jobs->mutex);
    const int status = call_make(
        (Call){.work = run, .arguments = &running, .progress = progress, .context = context});
    if (running.kept) {
        pthread_mutex_lock(&jobs->mutex);
        running.kept->next = jobs->first;
        jobs->first = running.kept;
        pthread_mutex_unlock(&jobs->mutex);
    }
    return status;
}

int episim_run(const EpisimModel *model, EpisimProgress progress, void *context,
               EpisimResult **result) {
    FILL(result, NULL);
    return model ? perform(model, NULL, progress, context, result) : call_refuse_null(__func__);
}

int episim_model_perform(const EpisimModel *model, const EpisimOptions *options,
                         EpisimProgress progress, void *context, EpisimResult **result) {
    FILL(result, NULL);
    return model && options ? perform(model, options, progress, context, result)
                            : call_refuse_null(__func__);
}
