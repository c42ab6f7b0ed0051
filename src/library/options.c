#include "library/options.h"

#include <string.h>

#include "library/call.h"

bool options_check_command(const EpisimOptions *options, CommandKind first, CommandKind last,
                           const char *function, Error *error) {
    return (options->command >= first && options->command <= last) ||
           error_set(error, STATUS_INPUT, "%s does not take the options of %s", function,
                     options->command == COMMAND_NONE ? "no command"
                                                      : command_names[options->command]);
}

void options_gather(const EpisimOptions *options, Arena *arena, Words *words, StandIns *stand_ins) {
    for (const Given *given = options ? options->first : NULL; given; given = given->next) {
        if (given->word) {
            VECTOR_PUSH(arena, *words, given->word);
        } else if (given->stand_in.name) {
            VECTOR_PUSH(arena, stand_ins->all, given->stand_in);
        }
    }
}

static const char *copy(Arena *arena, const char *string) {
    return string ? text_copy(arena, string, strlen(string)) : NULL;
}

// The results are taken hold of last, when memory can no longer run out.
StandIns stand_ins_copy(Arena *arena, const StandIns *stand_ins) {
    StandIns twin = {0};
    for (size_t i = 0; i < stand_ins->all.count; i++) {
        const StandIn *next = &stand_ins->all.items[i];
        VECTOR_PUSH(arena, twin.all,
                    (StandIn){copy(arena, next->name), copy(arena, next->text), next->result,
                              next->identity, false});
    }
    for (size_t i = 0; i < twin.all.count; i++) {
        if (twin.all.items[i].result) {
            result_reader_share(twin.all.items[i].result);
        }
    }
    return twin;
}

void stand_ins_release(const StandIns *stand_ins) {
    for (size_t i = 0; i < stand_ins->all.count; i++) {
        result_reader_close(stand_ins->all.items[i].result);
    }
}

typedef struct {
    const char *command;
    EpisimOptions **options;
} Creation;

static bool create(Call *call, Error *error) {
    const Creation *creation = call->arguments;
    CommandKind command = COMMAND_NONE;
    if (creation->command && !command_find(creation->command, &command, error)) {
        return false;
    }
    Arena arena = {0};
    EpisimOptions *options = ARENA_NEW(&arena, EpisimOptions, 1);
    *options = (EpisimOptions){arena, command, NULL, &options->first};
    *creation->options = options;
    return true;
}

int episim_options_create(const char *command, EpisimOptions **options) {
    FILL(options, NULL);
    return options ? call_make((Call){.work = create, .arguments = &(Creation){command, options}})
                   : call_refuse_null(__func__);
}

void episim_options_free(EpisimOptions *options) {
    while (options && options->first) {
        Given *given = options->first;
        options->first = given->next;
        result_reader_close(given->stand_in.result);
        arena_free(&given->arena);
    }
    if (options) {
        arena_free(&options->arena);
    }
}

typedef struct {
    EpisimOptions *options;
    const char *name, *text;
    const EpisimResult *result;
    GivenArray array;
} Addition;

static void keep(EpisimOptions *options, Given given) {
    Given *kept = ARENA_NEW(&given.arena, Given, 1);
    *kept = given;
    *options->end = kept;
    options->end = &kept->next;
}

// `from` is a reserved word in Python, and neither it nor R allows a dash in a name.
static const Option *find_option(const EpisimOptions *options, const char *keyword, Arena *arena,
                                 Error *error) {
    char *name = text_format(arena, "%s", keyword);
    for (char *at = name; (at = strchr(at, '_'));) {
        *at = '-';
    }
    const Option *option = options_find(arena, command_options(options->command),
                                        text_equal(name, "start-from") ? "from" : name, error);
    if (!option) {
        Words keywords = {0};
        const Options all = options_list(arena, command_options(options->command));
        for (size_t i = 0; i < all.count; i++) {
            VECTOR_PUSH(arena, keywords, option_keyword(arena, all.items[i].name));
        }
        error_record(error, STATUS_INPUT, (Place){0}, "unknown option '%s'", keyword);
        error_hint_words(error, keyword, "the options are", keywords, all.count);
    }
    return option;
}

static bool add_word(Call *call, Error *error) {
    const Addition *addition = call->arguments;
    const Option *option = find_option(addition->options, addition->name, &call->scratch, error);
    if (!option) {
        return false;
    }
    const bool is_flag = option->kind == OPTION_FLAG;
    if (is_flag && !word_is_among(addition->text, YAML_WORDS("", "true", "false"))) {
        return error_set(error, STATUS_INPUT, "'%s' is true or false, and not '%s'", addition->name,
                         addition->text);
    }
    if (!is_flag || !text_equal(addition->text, "false")) {
        Given given = {0};
        given.word = is_flag ? text_format(&given.arena, "--%s", option->name)
                             : text_format(&given.arena, "--%s=%s", option->name, addition->text);
        keep(addition->options, given);
    }
    return true;
}

int episim_options_add(EpisimOptions *options, const char *name, const char *value) {
    Addition addition = {options, name, .text = value};
    return options && name && value ? call_make((Call){.work = add_word, .arguments = &addition})
                                    : call_refuse_null(__func__);
}

static bool add_stand_in(Call *call, Error *error) {
    (void)error;
    const Addition *addition = call->arguments;
    Given given = {0};
    StandIn *stand_in = &given.stand_in;
    stand_in->name = copy(&given.arena, addition->name);
    stand_in->text = copy(&given.arena, addition->text);
    if (addition->result) {
        stand_in->result = result_handle_reader(addition->result);
        stand_in->identity = result_handle_identity(addition->result);
    } else {
        stand_in->identity = hash_bytes(0, stand_in->text, strlen(stand_in->text));
    }
    keep(addition->options, given);
    if (stand_in->result) {
        result_reader_share(stand_in->result);
    }
    return true;
}

int episim_options_file(EpisimOptions *options, const char *file, const char *text) {
    Addition addition = {options, file, .text = text};
    return options && file && text ? call_make((Call){.work = add_stand_in, .arguments = &addition})
                                   : call_refuse_null(__func__);
}

int episim_options_result(EpisimOptions *options, const char *file, const EpisimResult *result) {
    Addition addition = {options, file, .result = result};
    return options && file && result
               ? call_make((Call){.work = add_stand_in, .arguments = &addition})
               : call_refuse_null(__func__);
}

static bool check_array(const GivenArray *array, size_t *count, Error *error) {
    if (array->rank > MAX_RANK) {
        return error_set(error, STATUS_INPUT, "the array for '%s' has more than %d dimensions",
                         array->name, MAX_RANK);
    }
    *count = 1;
    for (const EpisimAxis *axis = array->axes; axis < array->axes + array->rank; axis++) {
        if (axis->size == 0 || axis->size > MODEL_MAX_ELEMENTS / *count) {
            return error_set(error, STATUS_INPUT,
                             "the array for '%s' must have from 1 to %s values", array->name,
                             text_count(MODEL_MAX_ELEMENTS).text);
        }
        *count *= axis->size;
        for (size_t i = 0; axis->labels && i < axis->size; i++) {
            if (!axis->labels[i]) {
                return error_set(error, STATUS_INPUT, "a label of the array for '%s' is missing",
                                 array->name);
            }
        }
    }
    return true;
}

static bool add_array(Call *call, Error *error) {
    const Addition *addition = call->arguments;
    const GivenArray *array = &addition->array;
    size_t count = 0;
    if (!find_option(addition->options, "set", &call->scratch, error) ||
        !check_array(array, &count, error)) {
        return false;
    }
    Given given = {0};
    Arena *arena = &given.arena;
    EpisimAxis *axes = ARENA_NEW(arena, EpisimAxis, array->rank);
    for (size_t i = 0; i < array->rank; i++) {
        const EpisimAxis *axis = &array->axes[i];
        const Words labels = {(const char **)axis->labels, axis->labels ? axis->size : 0, 0};
        axes[i] = (EpisimAxis){.name = copy(arena, axis->name),
                               .size = axis->size,
                               .labels = axis->labels ? words_copy(arena, labels).items : NULL};
    }
    given.array = (GivenArray){copy(arena, array->name), axes, array->rank,
                               arena_copy(arena, array->values, count, sizeof(double))};
    keep(addition->options, given);
    return true;
}

int episim_options_array(EpisimOptions *options, const char *name, const EpisimAxis *axes,
                         size_t rank, const double *values) {
    Addition addition = {options, .array = {name, axes, rank, values}};
    return options && name && (axes || rank == 0) && values
               ? call_make((Call){.work = add_array, .arguments = &addition})
               : call_refuse_null(__func__);
}
