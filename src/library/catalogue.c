// The commands' options and the built-in examples. They are listed once, and kept for ever.
#include <stdatomic.h>

#include "job/examples.h"
#include "library/call.h"

typedef struct {
    VECTOR(EpisimOption) options[COMMAND_NONE];
    Examples examples;
    Arena arena; // it lives in this
} Catalogue;

static const char *kind_name(const Option *option) {
    static const char *const names[] = {
        [OPTION_FLAG] = "flag",    [OPTION_TEXT] = "text", [OPTION_LIST] = "list",
        [OPTION_COUNT] = "count",  [OPTION_SIZE] = "size", [OPTION_POSITIVE] = "number",
        [OPTION_CHOICE] = "choice"};
    return option->value && text_equal(option->value, "FILE") ? "file" : names[option->kind];
}

static const Catalogue *catalogue_get(Error *error) {
    static _Atomic(const Catalogue *) shared;
    const Catalogue *made = shared;
    if (made) {
        return made;
    }
    Arena arena = {0};
    Catalogue *own = ARENA_NEW(&arena, Catalogue, 1);
    for (CommandKind command = 0; command < COMMAND_NONE; command++) {
        const Options rows = options_list(&arena, command_options(command));
        for (const Option *row = rows.items; row < rows.items + rows.count; row++) {
            VECTOR_PUSH(&arena, own->options[command],
                        (EpisimOption){row->name, kind_name(row), options_value_name(&arena, row),
                                       row->help, row->fallback ? row->fallback : "",
                                       option_keyword(&arena, row->name)});
        }
    }
    const bool is_listed = examples_list(&arena, false, &own->examples, error);
    own->arena = arena;
    if (is_listed && atomic_compare_exchange_strong(&shared, &made, own)) {
        return own;
    }
    arena_free(&arena); // another thread was first
    return made;
}

typedef struct {
    const char *name;
    size_t index;
    EpisimOption option;
    const char *texts[2];
} Query;

static bool find_option(Call *call, Error *error) {
    Query *query = call->arguments;
    CommandKind command = COMMAND_NONE;
    const Catalogue *all = command_find(query->name, &command, error) ? catalogue_get(error) : NULL;
    if (all && query->index < all->options[command].count) {
        query->option = all->options[command].items[query->index];
    }
    return all != NULL;
}

int episim_command_option(const char *command, size_t index, EpisimOption *option) {
    Query query = {.name = command, .index = index};
    const int status = command ? call_make((Call){.work = find_option, .arguments = &query})
                               : call_refuse_null(__func__);
    FILL(option, query.option);
    return status;
}

static bool find_example(Call *call, Error *error) {
    Query *query = call->arguments;
    const Catalogue *all = catalogue_get(error);
    if (all && query->index < all->examples.count) {
        query->texts[0] = all->examples.items[query->index].name;
        query->texts[1] = all->examples.items[query->index].description;
    }
    return all != NULL;
}

int episim_example(size_t index, const char **name, const char **description) {
    Query query = {.index = index};
    const int status = call_make((Call){.work = find_example, .arguments = &query});
    FILL(name, query.texts[0]);
    FILL(description, query.texts[1]);
    return status;
}

static bool find_file(Call *call, Error *error) {
    Query *query = call->arguments;
    const Catalogue *all = catalogue_get(error);
    const Example *example =
        all ? examples_find(&all->examples, query->name, &call->scratch, error) : NULL;
    if (example && query->index < example->files.count) {
        query->texts[0] = example->files.items[query->index].name;
        query->texts[1] = example->files.items[query->index].text;
    }
    return example != NULL;
}

int episim_example_file(const char *name, size_t index, const char **file, const char **text) {
    Query query = {.name = name, .index = index};
    const int status = name ? call_make((Call){.work = find_file, .arguments = &query})
                            : call_refuse_null(__func__);
    FILL(file, query.texts[0]);
    FILL(text, query.texts[1]);
    return status;
}
