// An array is spelled as a model file would spell it: a labelled axis is a map, any other is a
// list, and a time series is a long table. The model's reader then joins it by label, with its own
// rules and messages, and the result's command says what was given. Only the order of the axes is
// settled here.
#include "library/array.h"

#include <math.h>
#include <string.h>

#include "model/expand/expand.h"

typedef struct {
    const GivenArray *array;
    size_t order[MAX_RANK]; // the array's axes in the model's order, after any axis of time
    size_t strides[MAX_RANK];
    Text *out;
    Error *error;
} Spelling;

static bool is_named(const EpisimAxis *axis, const char *name) {
    return axis->name && name && text_equal(axis->name, name);
}

// Place 0, if the array is a series, is for time. An index's own name, as in `contacts[a in age,
// b in age]`, counts before that of its dimension.
static void order_axes(Spelling *spelling, const Symbol *symbol, bool is_series) {
    const GivenArray *array = spelling->array;
    bool is_placed[MAX_RANK] = {0}, is_filled[MAX_RANK] = {0};
    enum { BY_INDEX, BY_DIMENSION, IN_ORDER, PASSES };
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t place = 0; place < array->rank; place++) {
            const Binder *binder =
                place < is_series ? NULL : &symbol->binders.items[place - is_series];
            const char *name = !binder ? "time" : pass == BY_INDEX ? binder->name : binder->range;
            for (size_t axis = 0; !is_filled[place] && axis < array->rank; axis++) {
                if (!is_placed[axis] && (pass == IN_ORDER || is_named(&array->axes[axis], name))) {
                    spelling->order[place] = axis;
                    is_placed[axis] = is_filled[place] = true;
                }
            }
        }
    }
    for (size_t axis = array->rank, stride = 1; axis-- > 0; stride *= array->axes[axis].size) {
        spelling->strides[axis] = stride;
    }
}

// Whether the name says which of two places of one dimension the axis is for: it is that of an
// index, or one such as "age_2", which results give to the second.
static bool names_its_place(const EpisimAxis *axis, const Binder *binder) {
    const size_t length = strlen(binder->range);
    if (!axis->name || is_named(axis, binder->range)) {
        return false;
    }
    const char *rest = strncmp(axis->name, binder->range, length) == 0 ? axis->name + length : "";
    return is_named(axis, binder->name) ||
           (rest[0] == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

// Whether each label that the dimension has is at its own position.
static bool is_in_order(const EpisimAxis *axis, Model *model, const char *range) {
    Symbol *symbol = model_find(model, SYMBOL_DIMENSION, range);
    if (!symbol || symbol->kind != SYMBOL_DIMENSION) {
        return true; // loading will say what is wrong
    }
    if (symbol->yaml->kind == YAML_SCALAR) { // a size, which may be a formula that is not yet read
        size_t i = 0;
        while (i < axis->size && text_equal(axis->labels[i], text_number((double)i + 1).text)) {
            i++;
        }
        return i == axis->size;
    }
    if (!symbol_prepare(model, symbol, &(Error){0})) {
        return true;
    }
    for (size_t i = 0; i < axis->size; i++) {
        const int64_t found =
            dimension_find(&symbol->dimension, axis->labels[i], symbol->place, &(Error){0});
        if (found >= 0 && (size_t)found != i) {
            return false;
        }
    }
    return true;
}

// Two places have one dimension, as in `contacts[age, age]`. Its name fits both, so that name alone
// must not transpose the array. Nor can the labels of one axis settle the order along the other.
static bool settle_pair(Spelling *spelling, Model *model, const Binder *binders[2],
                        size_t *order[2]) {
    const GivenArray *array = spelling->array;
    const char *range = binders[0]->range;
    const EpisimAxis *first = &array->axes[*order[0]], *second = &array->axes[*order[1]];
    if (*order[0] > *order[1] && !names_its_place(first, binders[0]) &&
        !names_its_place(second, binders[1])) {
        if (second->name && !is_named(second, range)) {
            return error_set(spelling->error, STATUS_INPUT,
                             "the array for '%s' has the axes '%s' and '%s', and either could be "
                             "its first '%s'",
                             array->name, second->name, first->name ? first->name : "", range) ||
                   error_hint(spelling->error, "name the first '%s' and the second '%s_2'", range,
                              range);
        }
        const size_t later = *order[0];
        *order[0] = *order[1];
        *order[1] = later;
    }
    if (!first->labels != !second->labels &&
        !is_in_order(first->labels ? first : second, model, range)) {
        return error_set(spelling->error, STATUS_INPUT,
                         "the array for '%s' has labels along one '%s' only, so the other could be "
                         "in their order or in the model's",
                         array->name, range) ||
               error_hint(spelling->error, "label both its rows and its columns");
    }
    return true;
}

static bool settle_pairs(Spelling *spelling, Model *model, const Symbol *symbol, bool is_series) {
    size_t *order = spelling->order + is_series;
    for (size_t second = 1; second < symbol->own_rank; second++) {
        for (size_t first = 0; first < second; first++) {
            const Binder *pair[] = {&symbol->binders.items[first], &symbol->binders.items[second]};
            if (pair[0]->range && pair[1]->range && text_equal(pair[0]->range, pair[1]->range) &&
                !settle_pair(spelling, model, pair, (size_t *[]){&order[first], &order[second]})) {
                return false;
            }
        }
    }
    return true;
}

static void add_yaml_text(Text *out, const char *text) {
    text_add(out, "\"");
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        text_printf(out,
                    byte < ' ' || byte == 0x7F ? "\\x%02x"
                    : strchr("\"\\", byte)     ? "\\%c"
                                               : "%c",
                    byte);
    }
    text_add(out, "\"");
}

static bool add_number(const Spelling *spelling, size_t position) {
    const double value = spelling->array->values[position];
    text_add(spelling->out, text_number(value).text);
    return isfinite(value) ||
           error_set(spelling->error, STATUS_INPUT,
                     "the array for '%s' holds %s, at position %zu from 0", spelling->array->name,
                     isnan(value) ? "a missing value" : "an infinite value", position);
}

static bool add_nested(const Spelling *spelling, size_t place, size_t position) {
    const GivenArray *array = spelling->array;
    if (place == array->rank) {
        return add_number(spelling, position);
    }
    const EpisimAxis *axis = &array->axes[spelling->order[place]];
    const size_t stride = spelling->strides[spelling->order[place]];
    const char *separator = "";
    text_add(spelling->out, axis->labels ? "{" : "[");
    for (size_t i = 0; i < axis->size; i++, position += stride) {
        if (axis->labels && place + 1 == array->rank && isnan(array->values[position])) {
            continue;
        }
        text_add(spelling->out, separator);
        separator = ", ";
        if (axis->labels) {
            add_yaml_text(spelling->out, axis->labels[i]);
            text_add(spelling->out, ": ");
        }
        if (!add_nested(spelling, place + 1, position)) {
            return false;
        }
    }
    text_add(spelling->out, axis->labels ? "}" : "]");
    return true;
}

static void add_cell(Text *out, const char *text) {
    text_add(out, "\"");
    for (; *text; text++) {
        text_add_bytes(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    }
    text_add(out, "\",");
}

// Its columns are time, index1, index2, ... and value.
static bool add_table(const Spelling *spelling) {
    const GivenArray *array = spelling->array;
    text_add(spelling->out, "time,");
    for (size_t place = 0; place < array->rank; place++) {
        if (!array->axes[spelling->order[place]].labels) {
            return error_set(spelling->error, STATUS_INPUT,
                             "the series for '%s' needs labels along each of its dimensions",
                             array->name);
        }
        if (place > 0) {
            text_printf(spelling->out, "index%zu,", place);
        }
    }
    text_add(spelling->out, "value\n");
    for (size_t position = 0; position < spelling->strides[0] * array->axes[0].size; position++) {
        for (size_t place = 0; place < array->rank; place++) {
            const size_t axis = spelling->order[place];
            add_cell(spelling->out,
                     array->axes[axis]
                         .labels[position / spelling->strides[axis] % array->axes[axis].size]);
        }
        if (!add_number(spelling, position)) {
            return false;
        }
        text_add(spelling->out, "\n");
    }
    return true;
}

// The series is read between and beyond its times as the model's own would be, unless the keys
// that were `given` with it say otherwise. This ends its mapping.
static void add_own_keys(const Symbol *symbol, const YamlNode *given, Text *out) {
    for (const char *const *key = YAML_WORDS("interpolate", "lag", "outside"); *key; key++) {
        const YamlNode *own =
            symbol->yaml->kind == YAML_MAPPING ? yaml_get(symbol->yaml, *key) : NULL;
        if (own && own->kind == YAML_SCALAR && !(given && yaml_get(given, *key))) {
            text_printf(out, ", %s: ", *key);
            add_yaml_text(out, own->text);
        }
    }
    text_add(out, "}");
}

static void add_series(const Symbol *symbol, const char *file, Text *out) {
    text_add(out, "{file: ");
    add_yaml_text(out, file);
    text_add(out, ", time: time, value: value, totals: keep");
    for (size_t i = 0; i < symbol->own_rank; i++) {
        text_printf(out, "%sindex%zu%s", i ? ", " : ", index: [", i + 1,
                    i + 1 == symbol->own_rank ? "]" : "");
    }
    add_own_keys(symbol, NULL, out);
}

const YamlNode *array_series_in_memory(const char *word, Arena *arena) {
    const char *value = strncmp(word, "--set=", strlen("--set=")) == 0 ? strstr(word, "={") : NULL;
    const YamlNode *spec =
        value && value[strlen(value) - 1] == '}' && strstr(value, "\"(")
            ? yaml_parse(arena, source_from_string(arena, "--set", value + 1), &(Error){0})
            : NULL;
    const YamlNode *file = spec && spec->kind == YAML_MAPPING ? yaml_get(spec, "file") : NULL;
    return file && file->kind == YAML_SCALAR && file->text[0] == '(' && yaml_get(spec, "time")
               ? spec
               : NULL;
}

const char *array_complete_series(const char *word, const YamlNode *spec, const Model *model,
                                  Arena *arena) {
    const char *name = word + strlen("--set=");
    const Symbol *symbol =
        model_find(model, SYMBOL_PARAMETER, text_copy(arena, name, strcspn(name, "= ")));
    if (!symbol || !symbol->yaml) {
        return word;
    }
    Text whole = {.arena = arena};
    text_add_bytes(&whole, word, strlen(word) - 1);
    add_own_keys(symbol, spec, &whole);
    return text_string(&whole);
}

const char *array_spell(const GivenArray *array, Model *model, Arena *arena, StandIns *stand_ins,
                        Error *error) {
    const Symbol *symbol = model_find(model, SYMBOL_PARAMETER, array->name);
    if (!symbol || symbol->kind < SYMBOL_PARAMETER || symbol->kind > SYMBOL_VARIABLE) {
        return text_format(arena, "--set=%s=0", array->name); // for loading to refuse
    }
    bool is_series = false;
    for (size_t i = 0; i < array->rank; i++) {
        is_series |= is_named(&array->axes[i], "time");
    }
    if (symbol->own_rank == 0 && !is_series && array->rank == 1 && array->axes[0].size == 1) {
        // R leaves a name on the result of quantile(), or of arithmetic with a named number.
        const GivenArray number = {.name = array->name, .values = array->values};
        return array_spell(&number, model, arena, stand_ins, error);
    }
    if (array->rank - is_series != symbol->own_rank) {
        error_record(error, STATUS_INPUT, symbol->place,
                     "'%s' has %zu dimension%s, but the array that is given for it has %zu%s",
                     array->name, symbol->own_rank, text_plural(symbol->own_rank),
                     array->rank - is_series, is_series ? " besides time" : "");
        error_record_hint(error, "to run at each of several values, use 'sweep' or 'samples'; to "
                                 "give a time series, name its axis 'time' or label it with dates");
        return NULL;
    }
    Text word = {.arena = arena}, table = {.arena = arena};
    Spelling spelling = {.array = array, .out = is_series ? &table : &word, .error = error};
    order_axes(&spelling, symbol, is_series);
    text_printf(&word, "--set=%s=", array->name);
    if (!settle_pairs(&spelling, model, symbol, is_series) ||
        !(is_series ? add_table(&spelling) : add_nested(&spelling, 0, 0))) {
        return NULL;
    }
    if (is_series) {
        const char *file = text_format(arena, "(the series given for %s)", array->name);
        add_series(symbol, file, &word);
        VECTOR_PUSH(arena, stand_ins->all,
                    (StandIn){file, text_string(&table), NULL,
                              hash_bytes(0, table.bytes, table.length), false});
    }
    return text_string(&word);
}
