// An array is spelled as a model file would spell it: a labelled axis is a map, any other is a
// list, and a time series is a long table. The model's reader then joins it by label, with its own
// rules and messages, and the result's command says what was given. Only the order of the axes is
// settled here.
#include "library/array.h"

#include <math.h>
#include <string.h>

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

// The series is read between and beyond its times as the model's own would be.
static void add_series(const Symbol *symbol, const char *file, Text *out) {
    text_add(out, "{file: ");
    add_yaml_text(out, file);
    text_add(out, ", time: time, value: value, totals: keep");
    for (size_t i = 0; i < symbol->own_rank; i++) {
        text_printf(out, "%sindex%zu%s", i ? ", " : ", index: [", i + 1,
                    i + 1 == symbol->own_rank ? "]" : "");
    }
    for (const char *const *key = YAML_WORDS("interpolate", "lag", "outside"); *key; key++) {
        const YamlNode *own =
            symbol->yaml->kind == YAML_MAPPING ? yaml_get(symbol->yaml, *key) : NULL;
        if (own && own->kind == YAML_SCALAR) {
            text_printf(out, ", %s: ", *key);
            add_yaml_text(out, own->text);
        }
    }
    text_add(out, "}");
}

const char *array_spell(const GivenArray *array, const Model *model, Arena *arena,
                        StandIns *stand_ins, Error *error) {
    const Symbol *symbol = model_find(model, SYMBOL_PARAMETER, array->name);
    if (!symbol || symbol->kind < SYMBOL_PARAMETER || symbol->kind > SYMBOL_VARIABLE) {
        return text_format(arena, "--set=%s=0", array->name); // for loading to refuse
    }
    bool is_series = false;
    for (size_t i = 0; i < array->rank; i++) {
        is_series |= is_named(&array->axes[i], "time");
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
    if (!(is_series ? add_table(&spelling) : add_nested(&spelling, 0, 0))) {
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
