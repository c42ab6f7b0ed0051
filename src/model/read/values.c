// Prepares a symbol: reads its dimensions, and what its entry gives as its value. That is an
// expression, lists and maps of them, a table or a series. Values are kept as a sorted list of
// items with one formula for the rest, and are expanded only when an element is read.
#include <inttypes.h>
#include <stdlib.h>

#include "model/read/read.h"

typedef struct {
    Scope scope;
    Symbol *symbol;
    const char *what;
    bool may_omit; // labels that a map leaves out take the symbol's formula, or 0
} Inline;

Context values_context(const Symbol *symbol) {
    static const Context contexts[SYMBOL_KINDS] = {[SYMBOL_COMPARTMENT] = CONTEXT_INITIAL,
                                                   [SYMBOL_VARIABLE] = CONTEXT_INITIAL,
                                                   [SYMBOL_DEFINE] = CONTEXT_CURRENT,
                                                   [SYMBOL_OUTPUT] = CONTEXT_OUTPUT,
                                                   [SYMBOL_OUTCOME] = CONTEXT_OUTCOME};
    return contexts[symbol->kind];
}

static int compare_items(const void *a, const void *b) {
    const int64_t left = ((const Item *)a)->element;
    const int64_t right = ((const Item *)b)->element;
    return (left > right) - (left < right);
}

const Item *values_find(const Symbol *symbol, int64_t element) {
    const Item key = {.element = symbol_own_element(symbol, element)};
    return symbol->items.count == 0
               ? NULL
               : bsearch(&key, symbol->items.items, symbol->items.count, sizeof key, compare_items);
}

static bool read_inline(const Inline *in, const YamlNode *yaml, size_t axis, int64_t prefix);

// One expression stands for all the elements along the axes that are left.
static bool read_scalar(const Inline *in, const YamlNode *yaml, size_t axis, int64_t prefix) {
    Symbol *symbol = in->symbol;
    int64_t span = 1;
    for (; axis < symbol->own_rank; axis++) {
        span *= symbol->extents[axis];
    }
    if ((int64_t)symbol->items.count + span > MODEL_MAX_ELEMENTS) {
        return error_at(in->scope.error, yaml->place, "%s lists more than %s values", in->what,
                        text_count(MODEL_MAX_ELEMENTS).text);
    }
    const Syntax *formula = names_parse(&in->scope, yaml, in->what);
    for (int64_t i = 0; formula && i < span; i++) {
        VECTOR_PUSH(in->scope.model->arena, symbol->items, (Item){prefix * span + i, formula, 0});
    }
    return formula != NULL;
}

static bool read_list(const Inline *in, const YamlNode *yaml, size_t axis, int64_t prefix) {
    const int64_t extent = in->symbol->extents[axis];
    if ((int64_t)yaml->count != extent) {
        return error_at(in->scope.error, yaml->place,
                        "this list for %s has %zu values, but dimension '%s' has %" PRId64
                        " labels",
                        in->what, yaml->count, in->symbol->axes[axis]->axis.name, extent);
    }
    for (int64_t i = 0; i < extent; i++) {
        if (!read_inline(in, yaml->items[i], axis + 1, prefix * extent + i)) {
            return false;
        }
    }
    return true;
}

// Whether a map's key is a word of the language, and not a label of that axis.
static const YamlNode *keyword(const Symbol *symbol, size_t axis, const YamlNode *yaml,
                               const char *word) {
    const bool is_label =
        axis < symbol->own_rank && map_get_name(&symbol->axes[axis]->positions, word) != MAP_ABSENT;
    return is_label ? NULL : yaml_get(yaml, word);
}

static bool read_map(const Inline *in, const YamlNode *yaml, size_t axis, int64_t prefix) {
    Arena *arena = in->scope.model->arena;
    const Dimension *dimension = in->symbol->axes[axis];
    const int64_t extent = in->symbol->extents[axis];
    const YamlNode *fallback = keyword(in->symbol, axis, yaml, "default");
    Map given = {.arena = arena};
    for (size_t i = 0; i < yaml->count; i++) {
        const YamlNode *key = yaml->keys[i];
        if (fallback && text_equal(key->text, "default")) {
            continue;
        }
        const int64_t position = dimension_find(dimension, key->text, key->place, in->scope.error);
        if (position >= 0 && map_get(&given, &position, sizeof position) != MAP_ABSENT) {
            return error_at(in->scope.error, key->place, "the label \"%s\" is repeated", key->text);
        }
        if (position < 0 ||
            !read_inline(in, yaml->items[i], axis + 1, prefix * extent + position)) {
            return false;
        }
        map_put(&given, &position, sizeof position, 1);
    }
    const bool rest_is_formula = !fallback || (axis == 0 && fallback->kind == YAML_SCALAR);
    for (int64_t i = 0; i < extent && !(in->may_omit && rest_is_formula); i++) {
        if (map_get(&given, &i, sizeof i) != MAP_ABSENT) {
            continue;
        }
        if (!fallback) {
            error_record(in->scope.error, STATUS_INPUT, yaml->place, "%s has no value for \"%s\"",
                         in->what, dimension_label(arena, dimension, i));
            return error_hint(in->scope.error, "add its value, or add 'default:' with a value for "
                                               "all the labels that are left out");
        }
        if (!read_inline(in, fallback, axis + 1, prefix * extent + i)) {
            return false;
        }
    }
    return true;
}

static bool read_inline(const Inline *in, const YamlNode *yaml, size_t axis, int64_t prefix) {
    if (yaml->kind == YAML_SCALAR) {
        return read_scalar(in, yaml, axis, prefix);
    }
    if (axis == in->symbol->own_rank) {
        error_record(in->scope.error, STATUS_INPUT, yaml->place,
                     "%s has %zu indices, so a single value belongs here", in->what, axis);
        return error_hint(in->scope.error,
                          "to give a list or a map, add a dimension to the name, as in %s[age]",
                          in->symbol->name);
    }
    return (yaml->kind == YAML_SEQUENCE ? read_list : read_map)(in, yaml, axis, prefix);
}

static bool read_file(const Inline *in) {
    Model *model = in->scope.model;
    Symbol *symbol = in->symbol;
    JoinValues values = {0};
    JoinSeries series = {0};
    const char *const *keys =
        YAML_WORDS("file", "index", "value", "default", "where", "time", "interpolate", "lag",
                   "outside", "dataset", "sheet", "encoding", "totals", "repeats");
    if (!yaml_check_keys(symbol->yaml, keys, "a table", in->scope.error) ||
        !data_join(model, symbol, &values, &series, in->scope.error)) {
        return false;
    }
    static const char *const table_keys[] = {"index",    "value",  "where",  "sheet",
                                             "encoding", "totals", "repeats"};
    for (size_t i = 0; i < COUNT_OF(table_keys) && yaml_get(symbol->yaml, "dataset"); i++) {
        const YamlNode *key = yaml_get_key(symbol->yaml, table_keys[i]);
        if (key) {
            return error_at(in->scope.error, key->place,
                            "'%s' is for a table, but a 'dataset' is always read whole", key->text);
        }
    }
    if (series.count > 0 || yaml_get(symbol->yaml, "time")) {
        return series_create(&in->scope, symbol, &series);
    }
    for (const char *const *key = YAML_WORDS("interpolate", "lag", "outside"); *key; key++) {
        if (yaml_get(symbol->yaml, *key)) {
            return error_at(in->scope.error, yaml_get_key(symbol->yaml, *key)->place,
                            "'%s' is for a series, but no 'time' column is named", *key);
        }
    }
    for (size_t i = 0; i < values.count; i++) {
        VECTOR_PUSH(model->arena, symbol->items,
                    (Item){values.items[i].element, NULL, values.items[i].value});
    }
    return true;
}

static bool is_zero(const Syntax *formula, double number) {
    return formula ? formula->kind == SYNTAX_NUMBER && formula->number == 0 : number == 0;
}

// Where the rest is 0, the zeros need not be listed: that is what makes a table sparse.
static void sort_items(Symbol *symbol) {
    if (is_zero(symbol->formula, 0)) {
        symbol->formula = NULL;
        size_t kept = 0;
        for (size_t i = 0; i < symbol->items.count; i++) {
            symbol->items.items[kept] = symbol->items.items[i];
            kept += !is_zero(symbol->items.items[i].formula, symbol->items.items[i].number);
        }
        symbol->items.count = kept;
    }
    if (symbol->items.count > 1) {
        qsort(symbol->items.items, symbol->items.count, sizeof(Item), compare_items);
    }
}

// A simulation's caller may yet change any element of a vector, such as a rate of vaccination that
// starts at 0. So each is listed. Only a matrix gains much from leaving its zeros out.
static void list_zeros(Model *model, Symbol *symbol) {
    if (!model->options.is_open || symbol->kind != SYMBOL_PARAMETER || symbol_rank(symbol) != 1 ||
        symbol->series || symbol->elements > MODEL_MAX_ELEMENTS || !is_zero(symbol->formula, 0)) {
        return;
    }
    Item *items = ARENA_NEW(model->arena, Item, symbol->elements);
    for (int64_t element = 0; element < symbol->elements; element++) {
        const Item *given = values_find(symbol, element);
        items[element] = given ? *given : (Item){.element = element};
    }
    symbol->items.items = items;
    symbol->items.count = symbol->items.capacity = (size_t)symbol->elements;
    symbol->formula = NULL;
    symbol->tabulated = true;
}

// The symbol's shape must be known.
static bool values_read(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *yaml = symbol->yaml;
    Binding bindings[MAX_RANK];
    const Scope outermost = scope_outermost(model, symbol, values_context(symbol), error);
    Inline in = {.scope = scope_of_element(outermost, POSITION_UNBOUND, bindings),
                 .symbol = symbol,
                 .what =
                     text_format(model->arena, "%s '%s'", symbol_noun(symbol->kind), symbol->name)};
    symbol->tabulated = yaml->kind != YAML_SCALAR;
    symbol->items.count = 0;
    const YamlNode *formula = symbol->tabulated ? keyword(symbol, 0, yaml, "default") : yaml;
    if (formula && formula->kind == YAML_SCALAR &&
        !(symbol->formula = names_parse(&in.scope, formula, in.what))) {
        return false;
    }
    if (!symbol->tabulated) {
        list_zeros(model, symbol);
        return true;
    }
    in.may_omit = symbol->formula || symbol->kind == SYMBOL_COMPARTMENT;
    const bool ok = keyword(symbol, 0, yaml, "file")    ? read_file(&in)
                    : keyword(symbol, 0, yaml, "times") ? series_create_inline(&in.scope, symbol)
                                                        : read_inline(&in, yaml, 0, 0);
    sort_items(symbol);
    list_zeros(model, symbol);
    return ok;
}

// Dimensions and shapes.

static bool read_labels(Model *model, const YamlNode *yaml, JoinAxis *axis, Error *error) {
    if (yaml->kind == YAML_MAPPING) {
        return yaml_check_keys(yaml,
                               YAML_WORDS("file", "column", "where", "sheet", "encoding", "totals"),
                               "a dimension", error) &&
               join_labels(&model->files, yaml, axis, error);
    }
    const char **labels = ARENA_NEW(model->arena, const char *, yaml->count);
    for (size_t i = 0; i < yaml->count; i++) {
        if (!yaml_expect(yaml->items[i], YAML_SCALAR, "a label", error)) {
            return false;
        }
        labels[i] = yaml->items[i]->text;
    }
    axis->labels = labels;
    axis->count = yaml->count;
    return yaml->count > 0 || error_at(error, yaml->place, "a dimension needs at least one label");
}

static bool prepare_dimension(Model *model, Symbol *symbol, Error *error) {
    const YamlNode *yaml = symbol->yaml;
    Dimension *dimension = &symbol->dimension;
    *dimension = (Dimension){.axis = {.name = symbol->name}, .positions = {.arena = model->arena}};
    if (symbol_rank(symbol) > 0) {
        return error_at(error, symbol->place, "a dimension cannot have indices");
    }
    if (yaml->kind == YAML_SCALAR) {
        const Scope scope = scope_outermost(model, symbol, CONTEXT_PARAMETER, error);
        int size = 0;
        const bool ok = expand_whole(&scope, yaml, "a dimension's size", MODEL_MAX_ELEMENTS, &size);
        dimension->axis.count = (size_t)size;
        return ok;
    }
    if (!read_labels(model, yaml, &dimension->axis, error)) {
        return false;
    }
    for (size_t i = 0; i < dimension->axis.count; i++) {
        const char *label = dimension->axis.labels[i];
        if (map_get_name(&dimension->positions, label) != MAP_ABSENT) {
            return error_at(error, yaml->items[i]->place, "the label \"%s\" is repeated", label);
        }
        map_put_name(&dimension->positions, label, (int)i);
    }
    return true;
}

static bool prepare_shape(Model *model, Symbol *symbol, Error *error) {
    if (symbol_rank(symbol) > MAX_RANK) {
        return error_at(error, symbol->place, "'%s' has more than %d indices", symbol->name,
                        MAX_RANK);
    }
    const bool is_process = symbol->kind >= SYMBOL_TRANSITION;
    double elements = 1;
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        const Binder *binder = &symbol->binders.items[i];
        if (!binder->range && !is_process) {
            return error_at(error, binder->place,
                            "only a transition, an event or a sum can run over compartments");
        }
        Binding binding;
        if (!binding_open(model, binder, &binding, error)) {
            return false;
        }
        symbol->axes[i] = binding.dimension;
        symbol->extents[i] = binding_extent(&binding);
        elements *= (double)symbol->extents[i];
    }
    const bool may_be_sparse = symbol->kind == SYMBOL_PARAMETER ||
                               symbol->kind == SYMBOL_TRANSITION ||
                               (symbol->kind == SYMBOL_EVENT && yaml_get(symbol->yaml, "rows"));
    const double limit = may_be_sparse ? 1e18 : MODEL_MAX_ELEMENTS;
    if (elements > limit) {
        return error_at(error, symbol->place, "'%s' has %s elements, and the limit is %s",
                        symbol->name, text_number(elements).text, text_count((uint64_t)limit).text);
    }
    symbol->elements = symbol_rank(symbol) ? symbol->extents[0] * symbol_stride(symbol, 0) : 1;
    return true;
}

static bool prepare_values(Model *model, Symbol *symbol, Error *error) {
    if (symbol->versions.count > 0) {
        return versions_prepare(model, symbol, error);
    }
    return symbol->kind >= SYMBOL_TRANSITION || symbol->kind == SYMBOL_OBSERVATION ||
           (symbol->sweep ? sweeps_prepare : values_read)(model, symbol, error);
}

bool symbol_prepare(Model *model, Symbol *symbol, Error *error) {
    if (symbol->state == SYMBOL_PREPARING) {
        return error_at(error, symbol->place, "'%s' depends on itself, in a cycle", symbol->name);
    }
    if (symbol->state == SYMBOL_READY) {
        return true;
    }
    symbol->state = SYMBOL_PREPARING;
    const bool ok = symbol->kind == SYMBOL_DIMENSION ? prepare_dimension(model, symbol, error)
                                                     : prepare_shape(model, symbol, error) &&
                                                           prepare_values(model, symbol, error);
    symbol->state = ok ? SYMBOL_READY : SYMBOL_DECLARED;
    return ok;
}
