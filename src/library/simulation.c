// The verbs of simulation/simulation.h for other programs. A handle remembers the values that it
// was given, so that until the first advance it can load the model again when they cannot just be
// bound.
#include <math.h>
#include <string.h>

#include "base/unwind.h"
#include "library/call.h"
#include "library/options.h"
#include "model/read/timeline.h"
#include "simulation/state_access.h"

typedef VECTOR(NamedValues) Values;

struct EpisimSimulation {
    Arena arena; // the handle lives in it
    EpisimModel *model;
    Job job;
    const char *device; // the choice, in the job's memory
    uint64_t replicas;  // at each point of the model's own study
    bool needs_start;
    // A change makes these anew, so that memory does not grow with the number of changes.
    Arena values_arena;
    Values values;
};

// The arguments of any verb.
typedef struct {
    EpisimSimulation *handle;
    bool (*work)(Call *call, Error *error);
    const char *name;
    const void *given;
    void *wanted;
    size_t count;
    double time;
    const EpisimOptions *options;
} Verb;

static Words without_setting(Arena *arena, Words settings, const char *name) {
    Words others = {0};
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        if (!text_equal(text_copy(arena, setting, strcspn(setting, "= ")), name)) {
            VECTOR_PUSH(arena, others, setting);
        }
    }
    return others;
}

// A value for each replica is a column of samples, each of whose rows has one replica.
static bool load(Call *call, EpisimSimulation *handle, Values values, Job *job, Error *error) {
    Arena *arena = &call->scratch;
    RunSettings run = {0};
    JobRequest request;
    if (!model_handle_request(handle->model, call, &run, &request, error)) {
        return false;
    }
    Words *settings = &run.job.model.settings;
    Values columns = {0};
    for (const NamedValues *next = values.items; next < values.items + values.count; next++) {
        *settings = without_setting(arena, *settings, next->name);
        if (next->count > 1) {
            VECTOR_PUSH(arena, columns, *next);
            run.job.replicas = 1;
        } else {
            VECTOR_PUSH(arena, *settings,
                        text_format(arena, "%s=%s", next->name, text_number(*next->values).text));
        }
    }
    request.resumable = true;
    request.columns = columns.items;
    request.column_count = columns.count;
    const bool ok =
        job_prepare(request, &run.job, job, error) &&
        model_handle_check_read(handle->model, &request, job->model, error) &&
        (!job->scheme || error_set(error, STATUS_INPUT, "a fluid can only be run as a whole"));
    if (!ok) {
        job_unload(job);
    } else if (job == &handle->job) {
        handle->device =
            run.job.device ? text_format(job->model->arena, "%s", run.job.device) : NULL;
        handle->replicas = columns.count > 0 ? handle->replicas : job->simulation.options.replicas;
        handle->needs_start = true;
    }
    return ok;
}

static void close_job(void *job) {
    job_close(job);
}

// If memory runs out the states are lost, and the next call loads the model again.
static bool perform(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    EpisimSimulation *handle = verb->handle;
    if (!device_check_process(error)) {
        return false;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, close_job, &handle->job);
    const bool was_lost = !handle->job.model && !handle->needs_start;
    bool ok = handle->job.model || load(call, handle, handle->values, &handle->job, error);
    handle->needs_start &= !was_lost;
    ok = ok && (!verb->work || verb->work(call, error));
    cleanup_pop(&cleanup);
    return ok;
}

static int call_verb(const char *function, bool is_given, Verb verb) {
    return verb.handle && is_given ? call_make((Call){.work = perform, .arguments = &verb})
                                   : call_refuse_null(function);
}

static Simulation *simulation_of(const Call *call) {
    return &((const Verb *)call->arguments)->handle->job.simulation;
}

static bool create(Call *call, Error *error) {
    Verb *verb = call->arguments;
    EpisimModel view;
    if ((verb->options && !options_check_command(verb->options, COMMAND_RUN, COMMAND_RUN,
                                                 "episim_simulation_open", error)) ||
        !model_handle_view(verb->given, verb->options, call, &view, error)) {
        return false;
    }
    Arena arena = {0};
    verb->handle = ARENA_NEW(&arena, EpisimSimulation, 1);
    *verb->handle =
        (EpisimSimulation){.arena = arena, .model = model_handle_copy(&view), .needs_start = true};
    if (!perform(call, error)) {
        episim_simulation_free(verb->handle);
        return false;
    }
    *(EpisimSimulation **)verb->wanted = verb->handle;
    return true;
}

int episim_simulation_create(const EpisimModel *model, EpisimSimulation **simulation) {
    if (simulation) {
        *simulation = NULL;
    }
    Verb verb = {.given = model, .wanted = (void *)simulation};
    return model && simulation ? call_make((Call){.work = create, .arguments = &verb})
                               : call_refuse_null(__func__);
}

int episim_simulation_open(const EpisimModel *model, const EpisimOptions *options,
                           EpisimProgress progress, void *context, EpisimSimulation **simulation) {
    FILL(simulation, NULL);
    Verb verb = {.given = model, .wanted = (void *)simulation, .options = options};
    return model && options && simulation
               ? call_make((Call){create, &verb, .progress = progress, .context = context})
               : call_refuse_null(__func__);
}

// A forked child must leave its parent's devices alone.
void episim_simulation_free(EpisimSimulation *simulation) {
    if (simulation && device_check_process(&(Error){0})) {
        job_close(&simulation->job);
        episim_model_free(simulation->model);
        arena_free(&simulation->values_arena);
        arena_free(&simulation->arena);
    }
}

// A copy with the change made, which comes last. What has had a value for each replica keeps that
// form.
static Values with_change(Arena *arena, Values old, NamedValues change) {
    Values all = {0};
    size_t count = change.count;
    for (const NamedValues *next = old.items; next < old.items + old.count; next++) {
        if (text_equal(next->name, change.name)) {
            count = next->count > count ? next->count : count;
        } else {
            VECTOR_PUSH(arena, all,
                        (NamedValues){text_format(arena, "%s", next->name),
                                      arena_copy(arena, next->values, next->count, sizeof(double)),
                                      next->count});
        }
    }
    double *values = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = change.values[i % change.count];
    }
    VECTOR_PUSH(arena, all, (NamedValues){text_format(arena, "%s", change.name), values, count});
    return all;
}

static bool check_change(const EpisimSimulation *handle, NamedValues change, Error *error) {
    if (change.count != 1 && change.count != handle->replicas) {
        return error_set(error, STATUS_INPUT, "'%s' is given %zu values, but takes 1 or %s",
                         change.name, change.count, text_count(handle->replicas).text);
    }
    for (size_t i = 0; i < change.count; i++) {
        if (!isfinite(change.values[i])) {
            return error_set(error, STATUS_INPUT, "'%s' must be a finite number, not %s",
                             change.name, text_number(change.values[i]).text);
        }
    }
    return true;
}

// If the model does not load with these values either, that says more.
static bool refuse_change(Call *call, EpisimSimulation *handle, Values values, Error *error) {
    Job other = {0};
    if (load(call, handle, values, &other, error)) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "'%s' cannot be changed in this way while the simulation is under way",
                     values.items[values.count - 1].name);
        error_record_hint(
            error,
            "to vary it between replicas, give it a value for each before the first advance; "
            "initial values, sizes, series and the times of events cannot change after that");
    }
    job_close(&other);
    return false;
}

static bool has_begun(const EpisimSimulation *handle) {
    const Simulation *simulation = &handle->job.simulation;
    return !handle->needs_start && simulation->is_started && simulation->advances > 0;
}

static bool set(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    EpisimSimulation *handle = verb->handle;
    const NamedValues change = {verb->name, verb->given, verb->count};
    if (!check_change(handle, change, error)) {
        return false;
    }
    Arena arena = {0};
    const Values values = with_change(&arena, handle->values, change);
    const Symbol *symbol = model_find(handle->job.model, SYMBOL_PARAMETER, change.name);
    const bool is_under_way = has_begun(handle);
    bool ok = (!is_under_way || (symbol && symbol->kind == SYMBOL_PARAMETER)) &&
              simulation_bind(simulation_of(call), &change, 1);
    if (!ok && is_under_way) {
        refuse_change(call, handle, values, error);
    } else if (!ok) {
        job_unload(&handle->job);
        handle->needs_start = true;
        ok = load(call, handle, values, &handle->job, error);
    }
    arena_free(ok ? &handle->values_arena : &arena);
    if (ok) {
        handle->values_arena = arena;
        handle->values = values;
    }
    return ok;
}

int episim_simulation_set(EpisimSimulation *simulation, const char *name, const double *values,
                          size_t count) {
    return call_verb(__func__, name && values,
                     (Verb){simulation, set, name, values, .count = count});
}

// The names that the view sets beyond the handle's own, which come first among its words.
static bool changed_names(const EpisimSimulation *handle, const EpisimModel *view, Arena *arena,
                          Words *names, Error *error) {
    static const char PREFIX[] = "--set=";
    for (size_t i = handle->model->words.count; i < view->words.count; i++) {
        const char *word = view->words.items[i];
        if (strncmp(word, PREFIX, strlen(PREFIX)) != 0) {
            return error_set(error, STATUS_INPUT, "a simulation takes no new %.*s, but only --set",
                             (int)strcspn(word, "="), word);
        }
        word += strlen(PREFIX);
        VECTOR_PUSH(arena, *names, text_copy(arena, word, strcspn(word, "= ")));
    }
    return true;
}

// Drops the earlier settings of those names, so that memory does not grow with the changes.
static Words without_earlier(Arena *arena, Words words, size_t earlier, Words names) {
    Words kept = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const char *name =
            strncmp(word, "--set=", strlen("--set=")) == 0 ? word + strlen("--set=") : "";
        if (i >= earlier || !words_contain(names, text_copy(arena, name, strcspn(name, "= ")))) {
            VECTOR_PUSH(arena, kept, word);
        }
    }
    return kept;
}

// The model is loaded again with the new settings. One that is under way takes their values from
// it.
static bool change(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    EpisimSimulation *handle = verb->handle;
    EpisimModel view;
    Words names = {0};
    if (!options_check_command(verb->options, COMMAND_RUN, COMMAND_RUN, "episim_simulation_change",
                               error) ||
        !model_handle_view(handle->model, verb->options, call, &view, error) ||
        !changed_names(handle, &view, &call->scratch, &names, error)) {
        return false;
    }
    view.words = without_earlier(&call->scratch, view.words, handle->model->words.count, names);
    view.own_stand_ins = view.stand_ins.all.count;
    Values others = {0};
    for (size_t i = 0; i < handle->values.count; i++) {
        if (!words_contain(names, handle->values.items[i].name)) {
            VECTOR_PUSH(&call->scratch, others, handle->values.items[i]);
        }
    }
    EpisimSimulation trial = {.model = &view};
    Job other = {0};
    const bool ok = load(call, &trial, others, &other, error) &&
                    (!has_begun(handle) ||
                     simulation_take_parameters(simulation_of(call), other.model, names, error));
    job_close(&other);
    if (!ok) {
        return false;
    }
    EpisimModel *changed = model_handle_copy(&view);
    episim_model_free(handle->model);
    handle->model = changed;
    for (handle->values.count = 0; handle->values.count < others.count; handle->values.count++) {
        handle->values.items[handle->values.count] = others.items[handle->values.count];
    }
    if (!has_begun(handle)) {
        job_unload(&handle->job);
        handle->needs_start = true;
    }
    return true;
}

int episim_simulation_change(EpisimSimulation *simulation, const EpisimOptions *options) {
    return call_verb(__func__, options, (Verb){simulation, change, .options = options});
}

static bool open_device(Call *call, Error *error) {
    EpisimSimulation *handle = ((const Verb *)call->arguments)->handle;
    return simulation_open(simulation_of(call), handle->device, handle->job.precision,
                           &(Link){.count = 1}, &call->observer, error);
}

static bool advance_to(Call *call, double time, Error *error) {
    const Verb *verb = call->arguments;
    Simulation *simulation = simulation_of(call);
    if (verb->handle->needs_start &&
        !(open_device(call, error) && simulation_start(simulation, error))) {
        return false;
    }
    verb->handle->needs_start = false;
    return simulation_advance(simulation, time, &call->observer, error);
}

static bool advance(Call *call, Error *error) {
    return advance_to(call, ((const Verb *)call->arguments)->time, error);
}

int episim_simulation_advance(EpisimSimulation *simulation, double time, EpisimProgress progress,
                              void *context) {
    Verb verb = {simulation, advance, .time = time};
    return simulation ? call_make((Call){perform, &verb, .progress = progress, .context = context})
                      : call_refuse_null(__func__);
}

int episim_simulation_restart(EpisimSimulation *simulation) {
    if (!simulation) {
        return call_refuse_null(__func__);
    }
    simulation->needs_start = true;
    simulation->job.simulation.is_started = false;
    return EPISIM_OK;
}

static const Symbol *find_quantity(const Simulation *simulation, const char *name, Error *error) {
    const Symbol *state = state_find(simulation, name, error);
    Observable found;
    return state                                              ? state
           : simulation_find(simulation, name, &found, error) ? found.quantity->symbol
                                                              : NULL;
}

typedef struct {
    double time;
    size_t replicas, elements;
} Measures;

static bool measure(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    const Simulation *simulation = simulation_of(call);
    const Symbol *symbol = verb->name ? find_quantity(simulation, verb->name, error) : NULL;
    if (verb->name && !symbol) {
        return false;
    }
    *(Measures *)verb->wanted =
        (Measures){has_begun(verb->handle) ? simulation_time(simulation)
                                           : timeline_begins_at(&simulation->plan->model->time),
                   simulation_size(simulation), symbol ? (size_t)symbol->elements : 0};
    return true;
}

int episim_simulation_shape(EpisimSimulation *simulation, const char *name, double *time,
                            size_t *replicas, size_t *elements) {
    Measures shape = {0};
    const int status =
        call_verb(__func__, true, (Verb){simulation, measure, name, .wanted = &shape});
    FILL(time, shape.time);
    FILL(replicas, shape.replicas);
    FILL(elements, shape.elements);
    return status;
}

static bool list(Call *call, Error *error) {
    (void)error;
    const Verb *verb = call->arguments;
    const Simulation *simulation = simulation_of(call);
    const Model *model = simulation->plan->model;
    Map seen = {.arena = &call->scratch};
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        if (find_quantity(simulation, symbol->name, &(Error){0}) == symbol) {
            map_put_name(&seen, symbol->name, 0);
        }
        if (seen.count > verb->count) {
            *(const Symbol **)verb->wanted = symbol;
            break;
        }
    }
    return true;
}

const char *episim_simulation_list(EpisimSimulation *simulation, size_t index, int *is_state) {
    const Symbol *symbol = NULL;
    call_verb(__func__, true, (Verb){simulation, list, .wanted = (void *)&symbol, .count = index});
    FILL(is_state,
         symbol && (symbol->kind == SYMBOL_COMPARTMENT || symbol->kind == SYMBOL_VARIABLE));
    return symbol ? symbol->name : NULL;
}

static bool find_axis(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    const Symbol *symbol = find_quantity(simulation_of(call), verb->name, error);
    EpisimAxis *found = verb->wanted;
    *found = (EpisimAxis){.day_zero = NAN};
    if (symbol && verb->count < symbol_rank(symbol)) {
        const JoinAxis *axis = &symbol->axes[verb->count]->axis;
        *found = (EpisimAxis){axis->name, axis->count, axis->labels, .first = 1, .day_zero = NAN};
    }
    return symbol != NULL;
}

int episim_simulation_axis(EpisimSimulation *simulation, const char *name, size_t axis,
                           EpisimAxis *found) {
    return call_verb(__func__, name && found,
                     (Verb){simulation, find_axis, name, .wanted = found, .count = axis});
}

int episim_simulation_times(EpisimSimulation *simulation, EpisimAxis *found, double *unit_days) {
    const int status = call_verb(__func__, true, (Verb){.handle = simulation});
    if (status == EPISIM_OK) {
        const Timeline *time = &simulation->job.model->time;
        FILL(found,
             ((EpisimAxis){"time", time->count, .numbers = time->outputs, .units = time->unit,
                           .day_zero = time->dated ? time->start_day : NAN}));
        FILL(unit_days, time->dated ? time->unit_days : NAN);
    }
    return status;
}

static bool check_count(const char *what, size_t given, uint64_t wanted, Error *error) {
    return given == wanted || error_set(error, STATUS_INPUT, "this takes %s %s, and not %zu",
                                        text_count(wanted).text, what, given);
}

static bool observe(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    const Simulation *simulation = simulation_of(call);
    Observable found;
    return simulation_find(simulation, verb->name, &found, error) &&
           check_count("values", verb->count, simulation_size(simulation) * found.quantity->count,
                       error) &&
           simulation_observe(simulation, found, verb->wanted, error);
}

int episim_simulation_observe(EpisimSimulation *simulation, const char *name, double *values,
                              size_t count) {
    return call_verb(__func__, name && values,
                     (Verb){simulation, observe, name, .wanted = values, .count = count});
}

// A look at the start leaves the simulation as it was, so it changes no later random number.
static bool access_state(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    Simulation *simulation = simulation_of(call);
    const Symbol *symbol = state_find(simulation, verb->name, error);
    const bool is_at_start = verb->handle->needs_start;
    const bool ok = symbol &&
                    check_count("values", verb->count,
                                simulation_size(simulation) * (size_t)symbol->elements, error) &&
                    (!is_at_start ||
                     advance_to(call, timeline_begins_at(&simulation->plan->model->time), error)) &&
                    (verb->given ? state_write_values(simulation, symbol, verb->given, error)
                                 : state_read_values(simulation, symbol, verb->wanted, error));
    if (is_at_start && !(ok && verb->given)) {
        episim_simulation_restart(verb->handle);
    }
    return ok;
}

int episim_simulation_read(EpisimSimulation *simulation, const char *name, double *values,
                           size_t count) {
    return call_verb(__func__, name && values,
                     (Verb){simulation, access_state, name, .wanted = values, .count = count});
}

int episim_simulation_write(EpisimSimulation *simulation, const char *name, const double *values,
                            size_t count) {
    return call_verb(__func__, name && values,
                     (Verb){simulation, access_state, name, values, .count = count});
}

static bool copy(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    return check_count("sources", verb->count, simulation_size(simulation_of(call)), error) &&
           simulation_copy(simulation_of(call), verb->given, error);
}

int episim_simulation_copy(EpisimSimulation *simulation, const uint32_t *sources, size_t count) {
    return call_verb(__func__, sources, (Verb){simulation, copy, .given = sources, .count = count});
}

static bool export_states(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    const size_t size = simulation_export_size(simulation_of(call));
    return !verb->wanted ||
           ((verb->count >= size || check_count("bytes", verb->count, size, error)) &&
            simulation_export(simulation_of(call), verb->wanted, error));
}

int episim_simulation_export(EpisimSimulation *simulation, void *bytes, size_t *size) {
    const Verb verb = {simulation, export_states, .wanted = bytes,
                       .count = size && bytes ? *size : 0};
    const int status = call_verb(__func__, size, verb);
    if (status == EPISIM_OK && size) {
        *size = simulation_export_size(&simulation->job.simulation);
    }
    return status;
}

static bool import_states(Call *call, Error *error) {
    const Verb *verb = call->arguments;
    const bool ok = open_device(call, error) &&
                    simulation_import(simulation_of(call), verb->given, verb->count, error);
    verb->handle->needs_start &= !ok;
    return ok;
}

int episim_simulation_import(EpisimSimulation *simulation, const void *bytes, size_t size) {
    return call_verb(__func__, bytes,
                     (Verb){simulation, import_states, .given = bytes, .count = size});
}
