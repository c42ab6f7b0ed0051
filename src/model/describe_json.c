// A model as JSON, for programs. Each entry has its definition as it was written, and beside that
// what episim made of it: its dimensions and its values.
#include <math.h>

#include "base/json.h"
#include "model/describe.h"
#include "model/read/read.h"
#include "model/read/timeline.h"
#include "model/reproduction/reproduction.h"

// The values of a larger entry are left out. They are in a result, under /parameters.
enum { MOST_VALUES = 100000 };

// Every scalar of the file is text, as it may be a formula.
static void encode_yaml(Json *json, const char *key, const YamlNode *yaml) {
    if (!yaml || yaml->kind == YAML_SCALAR) {
        json_string(json, key, yaml && !yaml_is_empty(yaml) ? yaml->text : NULL);
        return;
    }
    const bool is_mapping = yaml->kind == YAML_MAPPING;
    (is_mapping ? json_begin_object : json_begin_array)(json, key);
    for (size_t i = 0; i < yaml->count; i++) {
        encode_yaml(json, is_mapping ? yaml->keys[i]->text : NULL, yaml->items[i]);
    }
    (is_mapping ? json_end_object : json_end_array)(json);
}

static void encode_numbers(Json *json, const char *key, const double *values, size_t count) {
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_number(json, NULL, values[i]);
    }
    json_end_array(json);
}

static void encode_texts(Json *json, const char *key, const char *const *texts, size_t count) {
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        json_string(json, NULL, texts[i]);
    }
    json_end_array(json);
}

static void encode_time(const Model *model, Json *json) {
    const Timeline *time = &model->time;
    json_begin_object(json, "time");
    json_number(json, "start", timeline_begins_at(time));
    json_number(json, "burn_in", time->burn_in);
    json_number(json, "end", time->outputs[time->count - 1]);
    json_string(json, "unit", time->unit);
    json_string(json, "start_date",
                time->dated ? timeline_format(time, timeline_begins(time)).text : NULL);
    json_string(json, "end_date",
                time->dated ? timeline_format(time, model_duration(model)).text : NULL);
    json_string(json, "calendar_step", time->period ? period_name(time->period) : NULL);
    encode_numbers(json, "outputs", time->outputs, time->count);
    json_end_object(json);
}

static void encode_labels(Model *model, Symbol *symbol, Json *json) {
    json_begin_array(json, symbol->name);
    for (size_t i = 0; i < symbol->dimension.axis.count; i++) {
        json_string(json, NULL, dimension_label(model->arena, &symbol->dimension, (int64_t)i));
    }
    json_end_array(json);
}

static void encode_shape(const Symbol *symbol, Json *json) {
    json_begin_array(json, "dimensions");
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        json_string(json, NULL,
                    symbol->axes[i] ? symbol->axes[i]->axis.name : symbol->binders.items[i].name);
    }
    json_end_array(json);
    json_begin_array(json, "shape");
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        json_count(json, NULL, (uint64_t)symbol->extents[i]);
    }
    json_end_array(json);
}

// Lists within lists, from one axis on. Returns the values after those that it has taken.
static const double *encode_nested(Json *json, const char *key, const Symbol *symbol, size_t axis,
                                   const double *values) {
    if (axis == symbol_rank(symbol)) {
        json_number(json, key, *values);
        return values + 1;
    }
    json_begin_array(json, key);
    for (int64_t i = 0; i < symbol->extents[axis]; i++) {
        values = encode_nested(json, NULL, symbol, axis + 1, values);
    }
    json_end_array(json);
    return values;
}

static Quantity starting_values(Model *model, Symbol *symbol) {
    for (size_t i = 0; i < model->parameters.count; i++) {
        if (model->parameters.items[i].symbol == symbol) {
            return model->parameters.items[i];
        }
    }
    Error ignored = {0}; // the model has been read without one
    NodeId *nodes = ARENA_NEW(model->arena, NodeId, symbol->elements);
    Quantity quantity = {symbol, (size_t)symbol->elements, .nodes = nodes};
    for (int64_t i = 0; i < symbol->elements; i++) {
        nodes[i] = elements_define(model, symbol, i, &ignored);
        quantity.depends |= nodes[i] == NODE_NONE ? 0 : graph_node(model->graph, nodes[i])->depends;
    }
    return quantity;
}

// Of a parameter, or the initial one of anything else.
static void encode_value(Model *model, Symbol *symbol, Json *json) {
    const Quantity quantity = starting_values(model, symbol);
    const char *varies = symbol->series                       ? "time"
                         : quantity.depends & DEPENDS_REPLICA ? "replica"
                         : quantity.depends & DEPENDS_POINT   ? "study"
                                                              : NULL;
    json_string(json, "varies_with", varies);
    if (varies || symbol->elements > MOST_VALUES) {
        json_string(json, "value", NULL);
        return;
    }
    double *values = ARENA_NEW(model->arena, double, symbol->elements);
    for (size_t i = 0; i < quantity.count; i++) {
        const NodeId node = quantity.nodes[i];
        values[quantity.elements ? (size_t)quantity.elements[i] : i] =
            node == NODE_NONE ? NAN : graph_current_value(model->graph, node, 0);
    }
    encode_nested(json, "value", symbol, 0, values);
}

static void encode_side(Json *json, const char *key, const Syntax *side) {
    json_begin_array(json, key);
    for (size_t i = 0; i < side->operands.count; i++) {
        json_string(json, NULL, syntax_operand(side, i)->name);
    }
    json_end_array(json);
}

static void encode_transition(Model *model, Symbol *symbol, Json *json) {
    Error ignored = {0};
    Transition transition;
    if (!transition_parse(model, symbol, &transition, &ignored)) {
        return;
    }
    encode_side(json, "from", transition.from);
    json_begin_array(json, "branches");
    for (size_t i = 0; i < transition.branches.count; i++) {
        encode_side(json, NULL, transition.branches.items[i].to);
    }
    json_end_array(json);
}

static void encode_entry(Model *model, Symbol *symbol, Json *json) {
    json_begin_object(json, symbol->name);
    encode_shape(symbol, json);
    encode_yaml(json, "definition", symbol->equation ? symbol->equation : symbol->yaml);
    if (symbol->kind <= SYMBOL_VARIABLE) {
        encode_value(model, symbol, json);
    } else if (symbol->kind == SYMBOL_TRANSITION) {
        encode_transition(model, symbol, json);
    }
    json_end_object(json);
}

static void encode_section(Model *model, SymbolKind kind, bool is_continuous, Json *json) {
    json_begin_object(json, is_continuous ? "continuous" : symbol_section(kind));
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == kind && (symbol->equation != NULL) == is_continuous) {
            (kind == SYMBOL_DIMENSION ? encode_labels : encode_entry)(model, symbol, json);
        }
    }
    json_end_object(json);
}

static void encode_study(const Model *model, Json *json) {
    json_begin_object(json, "study");
    for (const StudyAxis *axis = model->study.axes; axis < model->study.axes + model->study.rank;
         axis++) {
        json_begin_object(json, axis->name);
        json_count(json, "size", axis->count);
        if (axis->labels) {
            encode_texts(json, "values", axis->labels, axis->count);
        } else if (axis->values) {
            encode_numbers(json, "values", axis->values, axis->count);
        }
        json_end_object(json);
    }
    json_end_object(json);
    json_count(json, "points", model->study.points);
    json_count(json, "pool_rows", model->study.pool_rows);
}

void model_encode(Model *model, Json *json) {
    static const char *const as_written[] = {"infected", "network", "particles", "fluid",
                                             "scenarios"};
    json_string(json, "model", model->name);
    json_string(json, "description", model->description);
    encode_time(model, json);
    for (SymbolKind kind = 0; kind < SYMBOL_KINDS; kind++) {
        encode_section(model, kind, false, json);
    }
    encode_section(model, SYMBOL_VARIABLE, true, json);
    for (size_t i = 0; i < COUNT_OF(as_written); i++) {
        encode_yaml(json, as_written[i], yaml_get(model->root, as_written[i]));
    }
    encode_study(model, json);
    reproduction_encode(model, json);
    json_begin_array(json, "recorded");
    for (size_t i = 0; i < model->recorded.count; i++) {
        json_string(json, NULL, model->recorded.items[i].symbol->name);
    }
    json_end_array(json);
    json_count(json, "channels", model->channels.count);
    encode_texts(json, "files", model->files.paths.items, model->files.paths.count);
    encode_texts(json, "warnings", model->warnings.items, model->warnings.count);
}
