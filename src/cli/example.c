// `episim example`: lists the built-in models, or writes one with its files.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/text_table.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "job/examples.h"
#include "result/staged.h"

enum { NEW_FOLDER_MODE = 0777 };

static void print_list(const Examples *examples, Arena *arena) {
    Grid grid = {.arena = arena, .alignment = "ll"};
    for (size_t i = 0; i < examples->count; i++) {
        const Example *example = &examples->items[i];
        if (i > 0 && !text_equal(example->folder, example[-1].folder)) {
            grid_add_row(&grid, (const char *[]){"", ""});
        }
        grid_add_row(&grid, (const char *[]){example->name, example->description});
    }
    Text out = {.arena = arena};
    grid_describe(&grid, &out);
    printf("%s\n'episim example NAME' writes one into this folder.\n", text_string(&out));
}

// A link to nowhere counts, since writing would follow it.
static bool is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_on_disk(const EmbeddedFile *file, Arena *arena) {
    const size_t length = strlen(file->text);
    char *bytes = arena_alloc(arena, length + 2, 1);
    struct stat status;
    return stat(file->name, &status) == 0 && S_ISREG(status.st_mode) &&
           file_peek(file->name, bytes, length + 2) == (long)length &&
           text_equal(bytes, file->text);
}

static bool check_room(const Example *example, Arena *arena, Error *error) {
    for (size_t i = 0; i < example->files.count; i++) {
        const EmbeddedFile *file = &example->files.items[i];
        if (is_taken(file->name) && !is_on_disk(file, arena)) {
            return error_set(error, STATUS_INPUT,
                             "'%s' exists and differs from the example's, so nothing was written",
                             file->name) ||
                   error_hint(error, "rename it, or write the example in another folder");
        }
    }
    return true;
}

// Adds the file, and any folder that it needed, to `made`.
static bool write_file(const EmbeddedFile *file, Arena *arena, Words *made, Error *error) {
    static const FileKind kind = {.name = "example"};
    for (const char *slash = file->name; (slash = strchr(slash, '/')); slash++) {
        const char *folder = text_copy(arena, file->name, (size_t)(slash - file->name));
        if (mkdir(folder, NEW_FOLDER_MODE) == 0) {
            VECTOR_PUSH(arena, *made, folder);
        } else if (errno != EEXIST) {
            return error_set(error, STATUS_FAILURE, "cannot make the folder '%s': %s", folder,
                             strerror(errno));
        }
    }
    if (!staged_write_text(file->name, &kind, file->text, strlen(file->text), error)) {
        return false;
    }
    VECTOR_PUSH(arena, *made, file->name);
    return true;
}

// Writes all the missing files or none, and reports each in `out`.
static bool write_files(const Example *example, Text *out, Error *error) {
    Words made = {0};
    bool written = true;
    for (size_t i = 0; written && i < example->files.count; i++) {
        const EmbeddedFile *file = &example->files.items[i];
        const bool is_there = is_taken(file->name);
        written = is_there || write_file(file, out->arena, &made, error);
        text_printf(out, is_there ? "%s is here already\n" : "Wrote %s\n", file->name);
    }
    while (!written && made.count > 0) {
        remove(made.items[--made.count]);
    }
    return written || error_hint(error, "nothing was written; try in another folder");
}

static bool write_example(const Example *example, Arena *arena, Error *error) {
    Text out = {.arena = arena};
    signals_defer(true);
    const bool written = check_room(example, arena, error) && write_files(example, &out, error);
    signals_defer(false);
    if (!written) {
        return false;
    }
    printf("%s\nRun it with:\n", text_string(&out));
    for (size_t i = 0; i < example->commands.count; i++) {
        printf("  %s\n", example->commands.items[i]);
    }
    return true;
}

static bool run(const Invocation *invocation, Error *error) {
    Arena *arena = invocation->arena;
    Examples examples = {0};
    if (!examples_list(arena, true, &examples, error)) {
        return false;
    }
    if (invocation->operands.count == 0) {
        print_list(&examples, arena);
        return true;
    }
    const Example *example = examples_find(&examples, invocation->operands.items[0], arena, error);
    return example && write_example(example, arena, error);
}

const Command example_command = {
    .name = "example",
    .operands = "[NAME]",
    .summary = "list the built-in models, or write one into this folder",
    .description =
        "Without a name, this lists the example models. With a name, it writes that model\n"
        "into the current folder, with the other files that the model needs. Nothing is\n"
        "written if a different file already has one of their names.\n",
    .examples = "  episim example\n"
                "  episim example covid\n",
    .max_operands = 1,
    .run = run,
};
