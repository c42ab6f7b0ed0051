#include "job/examples.h"

#include <string.h>

#include "input/file.h"
#include "input/yaml/yaml.h"

static bool has_ending(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && text_equal(dot, ending);
}

static bool has_file(const Example *example, const char *path) {
    for (size_t i = 0; i < example->files.count; i++) {
        if (text_equal(example->files.items[i].name, path)) {
            return true;
        }
    }
    return false;
}

// A model's comments may give the command for it, where the default options would not suit it.
static const char *command_for(Arena *arena, const char *path, const char *text) {
    const char *plain = text_format(arena, "episim run %s", path);
    const char *own = strstr(text, plain);
    return own ? text_copy(arena, own, strcspn(own, "\n")) : plain;
}

// The result x.h5 stands for the model x.yaml, which makes it. A file that is not built in is left
// for the run to report.
static void add_file(Arena *arena, Example *example, const char *path) {
    const bool is_result = has_ending(path, ".h5");
    if (is_result) {
        path = text_format(arena, "%s.yaml", file_stem(arena, path));
    }
    const EmbeddedFile *file =
        embedded_find(embedded_models, text_format(arena, "%s%s", example->folder, path));
    if (!file || has_file(example, path)) {
        return;
    }
    VECTOR_PUSH(arena, example->files, (EmbeddedFile){path, file->text});
    if (is_result) {
        VECTOR_PUSH(arena, example->commands, command_for(arena, path, file->text));
    }
}

static void add_named_files(Arena *arena, bool with_producers, Example *example,
                            const YamlNode *node) {
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->kind == YAML_MAPPING ? node->keys[i]->text : "";
        if ((text_equal(key, "file") || text_equal(key, "extends")) &&
            (with_producers || !has_ending(node->items[i]->text, ".h5"))) {
            add_file(arena, example, node->items[i]->text);
        }
        add_named_files(arena, with_producers, example, node->items[i]);
    }
}

static bool gather(Arena *arena, bool with_producers, const EmbeddedFile *model, Example *example,
                   Error *error) {
    const char *slash = strrchr(model->name, '/');
    const char *path = slash ? slash + 1 : model->name;
    *example = (Example){.name = file_stem(arena, path),
                         .folder = text_copy(arena, model->name, (size_t)(path - model->name)),
                         .description = ""};
    add_file(arena, example, path);
    for (size_t i = 0; i < example->files.count; i++) { // the list grows meanwhile
        const EmbeddedFile file = example->files.items[i];
        if (!has_ending(file.name, ".yaml")) {
            continue;
        }
        const YamlNode *root =
            yaml_parse(arena, source_from_string(arena, file.name, file.text), error);
        if (!root) {
            return false;
        }
        if (i == 0 && yaml_get(root, "description")) {
            example->description = yaml_get(root, "description")->text;
        }
        add_named_files(arena, with_producers, example, root);
    }
    VECTOR_PUSH(arena, example->commands, command_for(arena, path, model->text));
    return true;
}

// Those at the top of models/ come first, then each folder.
bool examples_list(Arena *arena, bool with_producers, Examples *examples, Error *error) {
    for (const EmbeddedFile *file = embedded_models; file->name; file++) {
        if (has_ending(file->name, ".yaml")) {
            Example example;
            if (!gather(arena, with_producers, file, &example, error)) {
                return false;
            }
            VECTOR_PUSH(arena, *examples, example);
        }
    }
    return true;
}

const Example *examples_find(const Examples *examples, const char *name, Arena *arena,
                             Error *error) {
    Suggestion suggestion = {.typed = file_stem(arena, name)};
    for (size_t i = 0; i < examples->count; i++) {
        if (text_equal(examples->items[i].name, suggestion.typed)) {
            return &examples->items[i];
        }
        suggestion_offer(&suggestion, examples->items[i].name);
    }
    error_record(error, STATUS_INPUT, (Place){0}, "there is no example '%s'", name);
    error_record_hint(error, "'episim example' lists them");
    error_suggest(error, &suggestion);
    return NULL;
}
