// Turns a file, the files that it extends, and --set into one list of symbols and one mapping of
// the other sections, `model->root`. A later entry replaces an earlier one of the same name, and
// keeps its place in the order. No expression is looked at yet.
#include <string.h>

#include "model/continuous.h"
#include "model/read/read.h"

// The base's entries that `own` lacks, and then those of `own`. One without a value is left out.
static const YamlNode *merge_mappings(Arena *arena, const YamlNode *base, const YamlNode *own) {
    const YamlNode **keys = ARENA_NEW(arena, const YamlNode *, base->count + own->count);
    const YamlNode **items = ARENA_NEW(arena, const YamlNode *, base->count + own->count);
    Map replaced = {.arena = arena};
    for (size_t i = 0; i < own->count; i++) {
        map_put_name(&replaced, own->keys[i]->text, 0);
    }
    size_t count = 0;
    for (size_t i = 0; i < base->count; i++) {
        if (map_get_name(&replaced, base->keys[i]->text) == MAP_ABSENT) {
            keys[count] = base->keys[i];
            items[count++] = base->items[i];
        }
    }
    for (size_t i = 0; i < own->count; i++) {
        keys[count] = own->keys[i];
        items[count] = own->items[i];
        count += own->items[i] != NULL;
    }
    const YamlNode both = {YAML_MAPPING, base->place, "", false, count, items, keys};
    return arena_copy(arena, &both, 1, sizeof both);
}

// A copy of the mapping in which `key` has this value, or is gone if `value` is NULL.
static const YamlNode *with_key(Arena *arena, const YamlNode *mapping, const YamlNode *key,
                                const YamlNode *value) {
    return merge_mappings(arena, mapping, &(YamlNode){.count = 1, .items = &value, .keys = &key});
}

// `at` replaces a base's `end` and `step`, and `end` its `at`.
static const YamlNode *without_rival_times(Arena *arena, const YamlNode *base,
                                           const YamlNode *time) {
    static const char *const rivals[][2] = {{"at", "end"}, {"at", "step"}, {"end", "at"}};
    for (size_t i = 0; i < COUNT_OF(rivals); i++) {
        if (yaml_get(time, rivals[i][0]) && yaml_get(base, rivals[i][1])) {
            base = with_key(arena, base, yaml_get_key(base, rivals[i][1]), NULL);
        }
    }
    return base;
}

static const YamlNode *merge_section(Arena *arena, const char *section, const YamlNode *base,
                                     const YamlNode *own) {
    if (!base || base->kind != YAML_MAPPING || own->kind != YAML_MAPPING) {
        return own;
    }
    if (text_equal(section, "time")) {
        base = without_rival_times(arena, base, own);
    }
    return merge_mappings(arena, base, own);
}

static bool is_symbol_section(const char *key) {
    SymbolKind kind = 0;
    while (kind < SYMBOL_KINDS && !text_equal(symbol_section(kind), key)) {
        kind++;
    }
    return kind < SYMBOL_KINDS;
}

// Sections of symbols are not merged here, as model_declare replaces their entries by name.
static void overlay_file(Model *model, const YamlNode *root) {
    const YamlNode *merged = model->root ? model->root : root;
    for (size_t i = 0; model->root && i < root->count; i++) {
        const char *key = root->keys[i]->text;
        const YamlNode *base = is_symbol_section(key) ? NULL : yaml_get(merged, key);
        const YamlNode *value = merge_section(model->arena, key, base, root->items[i]);
        merged = with_key(model->arena, merged, root->keys[i], value);
    }
    model->root = merged;
}

// Changes one key of `time`.
static void overlay_time(Model *model, const YamlNode *key, const YamlNode *value) {
    Arena *arena = model->arena;
    const YamlNode *own = with_key(arena, &(YamlNode){.place = key->place}, key, value);
    const YamlNode *time = merge_section(arena, "time", yaml_get(model->root, "time"), own);
    model->root = with_key(arena, model->root, yaml_get_key(model->root, "time"), time);
}

// --set: values that replace those of the model file.

static const YamlNode *make_scalar(Arena *arena, const char *text, Place place) {
    const YamlNode node = {.kind = YAML_SCALAR, .place = place, .text = text};
    return arena_copy(arena, &node, 1, sizeof node);
}

static bool is_settable(const Symbol *symbol) {
    return symbol->kind >= SYMBOL_PARAMETER && symbol->kind <= SYMBOL_VARIABLE;
}

Symbol *settings_find_symbol(const Model *model, const char *name, Place place, const char *hint,
                             Suggestion suggestion, Error *error) {
    Symbol *symbol = model_find(model, SYMBOL_PARAMETER, name);
    if (symbol && is_settable(symbol)) {
        return symbol;
    }
    model_offer_names(model, SYMBOL_PARAMETER, SYMBOL_VARIABLE, &suggestion);
    error_record(error, STATUS_INPUT, place, "the model has no parameter or compartment '%s'",
                 name);
    error_record_hint(error, "%s", hint);
    error_suggest(error, &suggestion);
    return NULL;
}

static bool set_symbol(Model *model, const YamlNode *name, const YamlNode *value, Error *error) {
    Suggestion suggestion = {.typed = name->text};
    suggestion_offer(&suggestion, "time.end");
    suggestion_offer(&suggestion, "time.step");
    suggestion_offer(&suggestion, "time.burn_in");
    Symbol *symbol = settings_find_symbol(
        model, name->text, name->place,
        "--set takes a parameter, an initial count, time.end, time.step or time.burn_in; "
        "give an indexed one whole, as in --set 'I=[10, 0]'",
        suggestion, error);
    if (symbol) {
        symbol->yaml = value;
    }
    return symbol != NULL;
}

bool settings_apply_one(Model *model, const char *setting, Error *error) {
    Arena *arena = model->arena;
    const Source *source = source_from_string(arena, "--set", setting);
    const size_t equals = strcspn(setting, "=");
    if (!setting[equals] || !setting[equals + 1]) {
        return error_at(error, ((Place){source, equals}), "--set takes name=value");
    }
    const YamlNode *name =
        make_scalar(arena, text_copy(arena, setting, strcspn(setting, "= ")), (Place){source, 0});
    const char *text = source->text + equals + 1;
    const YamlNode *value = make_scalar(arena, text, (Place){source, equals + 1});
    if (text[0] == '[' || text[0] == '{') {
        value = yaml_parse(arena, source_from_string(arena, "--set", text), error);
    }
    if (!value || !word_is_among(name->text, YAML_WORDS("time.end", "time.step", "time.burn_in"))) {
        return value && set_symbol(model, name, value, error);
    }
    overlay_time(model, make_scalar(arena, name->text + strlen("time."), name->place), value);
    return true;
}

// Applies the settings of the model's options to its symbols, which are declared but not prepared.
static bool settings_apply(Model *model, Error *error) {
    for (size_t i = 0; i < model->options.setting_count; i++) {
        if (!settings_apply_one(model, model->options.settings[i], error)) {
            return false;
        }
    }
    return true;
}

bool settings_include(const Model *model, const char *name) {
    for (size_t i = 0; i < model->options.setting_count; i++) {
        const char *setting = model->options.settings[i];
        if (strcspn(setting, "= ") == strlen(name) && strncmp(setting, name, strlen(name)) == 0) {
            return true;
        }
    }
    return false;
}

// The files.

typedef struct {
    Model *model;
    const char *chain[MODEL_MAX_EXTENDS + 1]; // the files being read, outermost first
    Error *error;
} Reader;

static const char *const file_keys[] = {
    "name",    "description", "time",        "dimensions", "parameters", "compartments",
    "define",  "variables",   "transitions", "events",     "outputs",    "outcomes",
    "record",  "continuous",  "infected",    "extends",    "stratify",   "fluid",
    "tracers", "probes",      "particles",   "network",    "scenarios",  "observations",
    "method",  "dt",          NULL};

static bool check_name(const Reader *reader, const Symbol *symbol) {
    static const char *const reserved[] = {"t",        "pi",     "time", "replica", "quantile",
                                           "scenario", "sample", "and",  "or",      "not",
                                           "for",      "in",     NULL};
    const bool is_process = symbol->kind >= SYMBOL_TRANSITION;
    if ((!is_process && word_is_among(symbol->name, reserved)) ||
        (symbol->kind == SYMBOL_COMPARTMENT && text_equal(symbol->name, "none"))) {
        error_record(reader->error, STATUS_INPUT, symbol->place, "'%s' is a reserved name",
                     symbol->name);
        return error_hint(reader->error, "choose another, such as '%s_'", symbol->name);
    }
    const Symbol *rival = model_find(reader->model, symbol->kind, symbol->name);
    if (rival && rival->place.source == symbol->place.source) {
        error_record(reader->error, STATUS_INPUT, symbol->place,
                     "'%s' is already the name of the %s on line %zu", symbol->name,
                     symbol_noun(rival->kind), place_position(rival->place).line);
        return error_hint(reader->error, "%s",
                          symbol->kind == SYMBOL_OUTPUT
                              ? "to store it as it is, list it under 'record'"
                              : "rename one of them");
    }
    return true;
}

static bool declare(const Reader *reader, SymbolKind kind, bool is_continuous, const YamlNode *key,
                    const YamlNode *value) {
    Model *model = reader->model;
    const Syntax *parsed = syntax_parse_key(model->arena, key->text, key->place, reader->error);
    if (!parsed) {
        return false;
    }
    Symbol *symbol = ARENA_NEW(model->arena, Symbol, 1);
    *symbol = (Symbol){.kind = kind, .name = parsed->name, .place = key->place, .yaml = value};
    for (size_t i = 0; i < parsed->binders.count; i++) {
        VECTOR_PUSH(model->arena, symbol->binders, parsed->binders.items[i]);
    }
    symbol->own_rank = symbol->binders.count;
    if (!check_name(reader, symbol)) {
        return false;
    }
    model_declare(model, symbol);
    return !is_continuous || continuous_declare(model, symbol, reader->error);
}

static bool declare_section(const Reader *reader, const YamlNode *root, const char *name,
                            SymbolKind kind) {
    const YamlNode *section = yaml_get(root, name);
    const char *what = text_format(reader->model->arena, "'%s'", name);
    bool ok = !section || yaml_expect(section, YAML_MAPPING, what, reader->error);
    for (size_t i = 0; ok && section && i < section->count; i++) {
        ok = declare(reader, kind, text_equal(name, "continuous"), section->keys[i],
                     section->items[i]);
    }
    return ok;
}

static bool declare_sections(const Reader *reader, const YamlNode *root) {
    for (SymbolKind kind = 0; kind < SYMBOL_KINDS; kind++) {
        if (!declare_section(reader, root, symbol_section(kind), kind) ||
            (kind == SYMBOL_VARIABLE && !declare_section(reader, root, "continuous", kind))) {
            return false;
        }
    }
    return true;
}

// Appends an index to the symbols that still come from a base of the file that names it. Data that
// were observed of the whole are not those of each stratum, so observations stay as they are.
static bool stratify(const Reader *reader, const YamlNode *name) {
    Model *model = reader->model;
    if (!yaml_expect(name, YAML_SCALAR, "an item of 'stratify'", reader->error)) {
        return false;
    }
    const Binder binder = {.name = name->text, .range = name->text, .place = name->place};
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind <= SYMBOL_PARAMETER || symbol->kind == SYMBOL_OBSERVATION ||
            symbol->place.source == name->place.source) {
            continue;
        }
        for (size_t k = 0; k < symbol->binders.count; k++) {
            const char *range = symbol->binders.items[k].range;
            if (range && text_equal(range, name->text)) {
                return error_at(reader->error, name->place, "%s '%s' is already indexed by '%s'",
                                symbol_noun(symbol->kind), symbol->name, range);
            }
        }
        VECTOR_PUSH(model->arena, symbol->binders, binder);
    }
    return true;
}

static const YamlNode *read_file(Reader *reader, const char *path, Place named_at, int depth);

static bool read_base(Reader *reader, const YamlNode *extends, int depth) {
    if (!yaml_expect(extends, YAML_SCALAR, "'extends'", reader->error)) {
        return false;
    }
    const char *path = file_resolve(reader->model->arena, extends->text, extends->place);
    Text cycle = {.arena = reader->model->arena};
    for (int i = 0; i <= depth; i++) {
        if (cycle.length || text_equal(reader->chain[i], path)) {
            text_printf(&cycle, "%s -> ", reader->chain[i]);
        }
    }
    if (cycle.length) {
        return error_at(reader->error, extends->place,
                        "these files extend each other in a cycle: %s%s", text_string(&cycle),
                        path);
    }
    if (depth == MODEL_MAX_EXTENDS) {
        return error_at(reader->error, extends->place,
                        "'extends' goes more than %d files deep, or round in a cycle",
                        MODEL_MAX_EXTENDS);
    }
    return read_file(reader, path, extends->place, depth + 1) != NULL;
}

static const YamlNode *read_file(Reader *reader, const char *path, Place named_at, int depth) {
    Model *model = reader->model;
    reader->chain[depth] = path;
    const Source *source =
        file_read_up_to(&model->files, path, YAML_MAX_BYTES, named_at, reader->error);
    const YamlNode *root = source ? yaml_parse(model->arena, source, reader->error) : NULL;
    if (!root || !yaml_check_keys(root, file_keys, "a model file", reader->error)) {
        return NULL;
    }
    const YamlNode *extends = yaml_get(root, "extends");
    const YamlNode *strata = yaml_as_sequence(model->arena, yaml_get(root, "stratify"));
    if (strata->count && !extends) {
        error_record(reader->error, STATUS_INPUT, yaml_get_key(root, "stratify")->place,
                     "'stratify' copies a base model, but there is no 'extends' to name one");
        return NULL;
    }
    if ((extends && !read_base(reader, extends, depth)) || !declare_sections(reader, root)) {
        return NULL;
    }
    for (size_t i = 0; i < strata->count; i++) {
        if (!stratify(reader, strata->items[i])) {
            return NULL;
        }
    }
    overlay_file(model, root);
    return root;
}

static bool check_sections(Model *model, Error *error) {
    const YamlNode *root = model->root;
    model->fluid = yaml_get(root, "fluid") != NULL;
    model->particles = yaml_get(root, "particles");
    const char *const *foreign =
        model->fluid ? YAML_WORDS("compartments", "transitions", "variables", "events", "outputs",
                                  "continuous", "infected", "outcomes", "record", "particles",
                                  "observations", "method", "dt")
                     : YAML_WORDS("tracers", "probes");
    for (; *foreign; foreign++) {
        if (yaml_get(root, *foreign)) {
            return error_at(error, yaml_get_key(root, *foreign)->place,
                            "'%s' belongs in a file %s a 'fluid' section", *foreign,
                            model->fluid ? "without" : "with");
        }
    }
    return yaml_require(root, "time", "a model file", error) &&
           (model->fluid || (yaml_get(root, "continuous") && !model_individuals(model)) ||
            (yaml_require(root, "compartments", "a model file", error) &&
             yaml_require(root, "transitions", "a model file", error)));
}

static bool read_titles(Model *model, const YamlNode *root, const char *path, Error *error) {
    const YamlNode *name = yaml_get(root, "name");
    const YamlNode *description = yaml_get(root, "description");
    model->name = name ? name->text : file_stem(model->arena, path);
    model->description = description ? description->text : "";
    return (!name || yaml_expect(name, YAML_SCALAR, "'name'", error)) &&
           (!description || yaml_is_empty(description) ||
            yaml_expect(description, YAML_SCALAR, "'description'", error));
}

bool document_read(Model *model, const char *path, Error *error) {
    Reader reader = {.model = model, .error = error};
    const YamlNode *root = read_file(&reader, path, (Place){0}, 0);
    return root && read_titles(model, root, path, error) && check_sections(model, error) &&
           settings_apply(model, error);
}
