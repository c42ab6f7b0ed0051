// A model's handle holds its text, and its options as the words of a command line.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "library/array.h"
#include "library/call.h"

static const char *copy(Arena *arena, const char *string) {
    return text_copy(arena, string, strlen(string));
}

static EpisimModel *create(const char *path, const char *text, const StandIns *stand_ins) {
    Arena arena = {0};
    EpisimModel *model = ARENA_NEW(&arena, EpisimModel, 1);
    model->path = copy(&arena, path);
    model->text = copy(&arena, text);
    model->jobs = ARENA_NEW(&arena, KeptJobs, 1);
    *model->jobs = (KeptJobs){.mutex = PTHREAD_MUTEX_INITIALIZER};
    model->stand_ins = stand_ins_copy(&arena, stand_ins);
    model->own_stand_ins = stand_ins->all.count;
    model->arena = arena;
    return model;
}

// The method is yet to be chosen, and a mean field allows what counts do not, such as half a host.
static const Model *check_model(Arena *arena, const char *path, ModelOptions options,
                                Error *error) {
    const Model *model = model_load(arena, path, &options, error);
    options.continuous = true;
    return model ? model : model_load(arena, path, &options, &(Error){0});
}

// The files that the model has read, less itself, as it would name them.
static Words named_files(const Model *model) {
    Words names = {0};
    const char *own = model ? model->files.sources.items[0]->name : "";
    const size_t folder = strrchr(own, '/') ? (size_t)(strrchr(own, '/') + 1 - own) : 0;
    for (size_t i = 1; model && i < model->files.sources.count; i++) {
        const char *name = model->files.sources.items[i]->name;
        VECTOR_PUSH(model->arena, names, name + (strncmp(name, own, folder) == 0 ? folder : 0));
    }
    return names;
}

typedef struct {
    const char *path, *text;
    const EpisimOptions *data;
    EpisimModel **model;
} Loading;

// Some files, such as a network's edges, are read only when the model is planned. If that fails,
// perhaps for want of an option, the run will say so.
static bool check_data_are_read(Arena *arena, const Loading *loading, StandIns *stand_ins,
                                Error *error) {
    if (stand_ins_check_read(stand_ins, 0, (Words){0}, error)) {
        return true;
    }
    const JobRequest request = {
        .arena = arena, .path = loading->path, .text = loading->text, .stand_ins = stand_ins};
    Job job = {0};
    const bool ok = !job_load(request, &(ModelSettings){0}, &job, error) ||
                    stand_ins_check_read(stand_ins, 0, named_files(job.model), error);
    job_close(&job);
    return ok;
}

static bool load(Call *call, Error *error) {
    const Loading *loading = call->arguments;
    StandIns stand_ins = {.model_path = loading->path};
    options_gather(loading->data, &call->scratch, &(Words){0}, &stand_ins);
    const ModelOptions options = {.text = loading->text, .stand_ins = &stand_ins};
    const Model *checked = check_model(&call->scratch, loading->path, options, error);
    if (!checked || !check_data_are_read(&call->scratch, loading, &stand_ins, error)) {
        return false;
    }
    *loading->model = create(loading->path, checked->files.sources.items[0]->text, &stand_ins);
    return true;
}

static int call_load(const char *function, bool is_given, Loading loading) {
    FILL(loading.model, NULL);
    return is_given && loading.path && loading.model
               ? call_make((Call){.work = load, .arguments = &loading})
               : call_refuse_null(function);
}

int episim_model_load(const char *path, EpisimModel **model) {
    return call_load(__func__, true, (Loading){path, .model = model});
}

int episim_model_parse(const char *text, const char *path, EpisimModel **model) {
    return call_load(__func__, text, (Loading){path, text, .model = model});
}

int episim_model_open(const char *path, const char *text, const EpisimOptions *data,
                      EpisimModel **model) {
    return call_load(__func__, true, (Loading){path, text, data, model});
}

const char *episim_model_text(const EpisimModel *model) {
    return model ? model->text : NULL;
}

void episim_model_free(EpisimModel *model) {
    if (model) {
        kept_jobs_free(model->jobs);
        stand_ins_release(&model->stand_ins);
        arena_free(&model->words_arena);
        arena_free(&model->arena);
    }
}

EpisimModel *model_handle_copy(const EpisimModel *model) {
    Arena arena = {0};
    const Words words = words_copy(&arena, model->words);
    EpisimModel *twin = create(model->path, model->text, &model->stand_ins);
    twin->words_arena = arena;
    twin->words = words;
    twin->own_stand_ins = model->own_stand_ins;
    return twin;
}

// Reading marks the stand-ins, so each load has a list of its own.
static StandIns *stand_ins_of(const EpisimModel *model, Arena *arena) {
    StandIns *stand_ins = ARENA_NEW(arena, StandIns, 1);
    stand_ins->model_path = model->path;
    VECTOR_APPEND(arena, stand_ins->all, model->stand_ins.all);
    return stand_ins;
}

static bool add_arrays(const EpisimOptions *options, Arena *arena, EpisimModel *view,
                       Error *error) {
    Model *opened = NULL;
    for (const Given *given = options ? options->first : NULL; given; given = given->next) {
        const YamlNode *series = given->word ? array_series_in_memory(given->word, arena) : NULL;
        if (!given->array.name && !series) {
            continue;
        }
        const ModelOptions plain = {.text = view->text, .stand_ins = stand_ins_of(view, arena)};
        opened = opened ? opened : model_open(arena, view->path, &plain, error);
        if (opened && series) {
            for (size_t i = 0; i < view->words.count; i++) {
                if (view->words.items[i] == given->word) {
                    view->words.items[i] =
                        array_complete_series(given->word, series, opened, arena);
                }
            }
            continue;
        }
        const char *word =
            opened ? array_spell(&given->array, opened, arena, &view->stand_ins, error) : NULL;
        if (!word) {
            return false;
        }
        VECTOR_PUSH(arena, view->words, word);
    }
    return true;
}

bool model_handle_view(const EpisimModel *model, const EpisimOptions *options, Call *call,
                       EpisimModel *view, Error *error) {
    Arena *arena = &call->scratch;
    *view = (EpisimModel){.path = model->path,
                          .text = model->text,
                          .jobs = model->jobs,
                          .stand_ins = *stand_ins_of(model, arena),
                          .command = options ? options->command : COMMAND_RUN,
                          .own_stand_ins = model->stand_ins.all.count};
    for (size_t i = 0; i < model->words.count; i++) {
        const char *word = model->words.items[i];
        const char *name = text_copy(arena, word + 2, strcspn(word + 2, "="));
        if (options_find(arena, command_options(view->command), name, &(Error){0})) {
            VECTOR_PUSH(arena, view->words, word);
        }
    }
    options_gather(options, arena, &view->words, &view->stand_ins);
    return add_arrays(options, arena, view, error);
}

static void pass_warning(void *context, const char *lines) {
    Call *call = context;
    call->observer.note(call, text_copy(&call->scratch, lines, strlen(lines) - 1));
}

bool model_handle_request(const EpisimModel *model, Call *call, void *settings, JobRequest *request,
                          Error *error) {
    Arena *arena = &call->scratch;
    Workers *alone = ARENA_NEW(arena, Workers, 1);
    alone->link.count = 1;
    Words words = {0};
    VECTOR_PUSH(arena, words, model->path);
    for (size_t i = 0; i < model->words.count; i++) {
        VECTOR_PUSH(arena, words, model->words.items[i]);
    }
    *request =
        (JobRequest){.arena = arena,
                     .path = copy(arena, model->path),
                     .text = copy(arena, model->text),
                     .line = options_command_line(arena, command_names[model->command], words),
                     .stand_ins = stand_ins_of(model, arena),
                     .world = alone,
                     .purpose = model->command == COMMAND_FIT      ? PURPOSE_FIT
                                : model->command == COMMAND_FILTER ? PURPOSE_FILTER
                                                                   : PURPOSE_RUN,
                     .warn = pass_warning,
                     .note = call->observer.note,
                     .context = call};
    return options_parse(arena, command_options(model->command), words_copy(arena, model->words),
                         settings, &(Words){0}, &request->given, error);
}

bool model_handle_check_read(const EpisimModel *view, const JobRequest *request,
                             const Model *loaded, Error *error) {
    return view->own_stand_ins == view->stand_ins.all.count ||
           stand_ins_check_read(request->stand_ins, view->own_stand_ins, named_files(loaded),
                                error);
}

// A number for a name that was set before needs no look at the model.
static bool check_words(const EpisimModel *model, Arena *arena, Words words, bool is_known,
                        Error *error) {
    RunSettings settings = {0};
    if (!options_parse(arena, run_options, words, &settings, &(Words){0}, &(Words){0}, error)) {
        return false;
    }
    const Words values = settings.job.model.settings;
    const ModelOptions options = {.settings = values.items,
                                  .setting_count = values.count,
                                  .text = model->text,
                                  .stand_ins = stand_ins_of(model, arena)};
    return is_known || values.count == 0 ||
           model_check_settings(arena, model->path, &options, error);
}

// Whether the word is `key`, perhaps with "=..." or " =..." after it.
static bool has_key(const char *word, const char *key) {
    const size_t length = strlen(key);
    return strncmp(word, key, length) == 0 && strcspn(word + length, "= ") == 0;
}

// Puts `word`, which may be NULL, in the place of those with this key, or else last.
static Words with_word(Arena *arena, Words words, const char *key, const char *word) {
    Words changed = {0};
    for (size_t i = 0; i <= words.count; i++) {
        if (i < words.count && !has_key(words.items[i], key)) {
            VECTOR_PUSH(arena, changed, words.items[i]);
        } else if (word) {
            VECTOR_PUSH(arena, changed, word);
            word = NULL;
        }
    }
    return changed;
}

// A repeatable option takes NAME=..., and replaces only its earlier use with that name.
static bool change_option(EpisimModel *model, const char *name, const char *value, Arena *scratch,
                          Error *error) {
    const Option *option = options_find(scratch, run_options, name, error);
    if (!option) {
        return false;
    }
    const char *key = text_format(scratch, "--%s", name);
    const char *word = NULL;
    if (value) {
        word = value[0] || option->kind != OPTION_FLAG ? text_format(scratch, "%s=%s", key, value)
                                                       : key;
    }
    if (value && option->kind == OPTION_LIST) {
        key = text_format(scratch, "%s=%.*s", key, (int)strcspn(value, "= "), value);
    }
    const Words words = with_word(scratch, model->words, key, word);
    const char *equals = value ? strchr(value, '=') : NULL;
    const bool is_known =
        !text_equal(name, "set") ||
        (words.count == model->words.count && equals && number_parse(equals + 1, &(double){0}));
    if (value && !check_words(model, scratch, words, is_known, error)) {
        return false;
    }
    Arena arena = {0};
    model->words = words_copy(&arena, words);
    arena_free(&model->words_arena);
    model->words_arena = arena;
    return true;
}

typedef struct {
    EpisimModel *model;
    const char *name, *text;
    double number;
} Edit;

static bool set_option(Call *call, Error *error) {
    const Edit *edit = call->arguments;
    return change_option(edit->model, edit->name, edit->text, &call->scratch, error);
}

int episim_model_option(EpisimModel *model, const char *name, const char *value) {
    Edit edit = {.model = model, .name = name, .text = value};
    return model && name ? call_make((Call){.work = set_option, .arguments = &edit})
                         : call_refuse_null(__func__);
}

static bool set_number(Call *call, Error *error) {
    const Edit *edit = call->arguments;
    const ShortText number = text_number(edit->number);
    if (!isfinite(edit->number)) {
        return error_set(error, STATUS_INPUT, "'%s' must be a finite number, not %s", edit->name,
                         number.text);
    }
    const char *setting = text_format(&call->scratch, "%s=%s", edit->name, number.text);
    return change_option(edit->model, "set", setting, &call->scratch, error);
}

int episim_model_set(EpisimModel *model, const char *name, double value) {
    Edit edit = {.model = model, .name = name, .number = value};
    return model && name ? call_make((Call){.work = set_number, .arguments = &edit})
                         : call_refuse_null(__func__);
}
