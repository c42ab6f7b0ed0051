#include "model/describe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "model/people.h"
#include "model/read/stays.h"
#include "model/read/timeline.h"
#include "model/reproduction/reproduction.h"
#include "network/contacts.h"

enum { MOST_LABELS = 6 };

static const char *const VARIES = "  (varies in the study)";
static const char *const DRAWN = "  (drawn for each replica)";

const char *describe_on_one_line(Arena *arena, const char *text) {
    Text line = {.arena = arena};
    for (const char *at = text; *at; at++) {
        if (!isspace((unsigned char)*at)) {
            const bool gap = line.length > 0 && isspace((unsigned char)at[-1]);
            text_printf(&line, "%s%c", gap ? " " : "", *at);
        }
    }
    return utf8_printable(arena, text_string(&line));
}

static void add_plain(Text *out, const char *text) {
    text_add(out, describe_on_one_line(out->arena, text));
}

static void add_yaml(Text *out, const YamlNode *yaml) {
    if (!yaml || yaml->kind == YAML_SCALAR) {
        add_plain(out, yaml && yaml->text[0] ? yaml->text : "none");
        return;
    }
    text_add(out, yaml->kind == YAML_MAPPING ? "{" : "[");
    for (size_t i = 0; i < yaml->count && i < 2 * (size_t)MOST_LABELS; i++) {
        text_add(out, i ? ", " : "");
        if (yaml->kind == YAML_MAPPING) {
            add_yaml(out, yaml->keys[i]);
            text_add(out, ": ");
        }
        add_yaml(out, yaml->items[i]);
    }
    text_printf(out, "%s%s", yaml->count > 2 * (size_t)MOST_LABELS ? ", ..." : "",
                yaml->kind == YAML_MAPPING ? "}" : "]");
}

static void add_key(Text *out, const Symbol *symbol) {
    text_printf(out, "  %s", symbol->name);
    for (size_t i = 0; i < symbol_rank(symbol); i++) {
        const Binder *binder = &symbol->binders.items[i];
        text_printf(out, "%s%s", i ? ", " : "[", binder->name);
        for (size_t k = 0; k < binder->members.count; k++) {
            text_printf(out, "%s%s", k ? ", " : " in (", binder->members.items[k]->name);
        }
        if (!binder->range || !text_equal(binder->range, binder->name)) {
            text_printf(out, "%s%s", binder->range ? " in " : ")",
                        binder->range ? binder->range : "");
        }
    }
    text_add(out, symbol_rank(symbol) ? "]" : "");
}

static void describe_dimension(Model *model, Symbol *symbol, Text *out) {
    const size_t count = symbol->dimension.axis.count;
    text_printf(out, ": %s (", text_count(count).text);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < MOST_LABELS || i + 1 == count) {
            text_add(out, i == 0 ? "" : i < MOST_LABELS ? ", " : ", ... ");
            add_plain(out, dimension_label(model->arena, &symbol->dimension, (int64_t)i));
        }
    }
    text_add(out, ")");
}

static void describe_formula(Model *model, Symbol *symbol, Text *out) {
    (void)model;
    if (symbol->swept_axes || symbol->is_sampled) {
        text_printf(out, " as the %s gives it", symbol->swept_axes ? "study" : "pool");
        return;
    }
    text_add(out, " = ");
    add_yaml(out, symbol->yaml);
}

static void describe_variable(Model *model, Symbol *symbol, Text *out) {
    describe_formula(model, symbol, out);
    text_add(out, symbol->equation ? " at the start" : "");
    for (const char *const *key = YAML_WORDS("change", "noise"); *key; key++) {
        if (yaml_get(symbol->equation, *key)) {
            text_add(out,
                     text_equal(*key, "noise") ? ", with noise " : ", and changes at the rate ");
            add_yaml(out, yaml_get(symbol->equation, *key));
        }
    }
}

static void describe_parameter(Model *model, Symbol *symbol, Text *out) {
    const Quantity *quantity = model->parameters.items;
    while (quantity->symbol != symbol) {
        quantity++;
    }
    describe_formula(model, symbol, out);
    if (quantity->depends & DEPENDS_POINT) {
        text_add(out, symbol->swept_axes ? "" : VARIES);
        return;
    }
    if (symbol->series) {
        series_describe(model, symbol->series, out);
        return;
    }
    if (quantity_is_drawn(quantity)) {
        text_add(out, DRAWN);
        return;
    }
    int64_t zeros = symbol->elements - (int64_t)quantity->count;
    double least = zeros ? 0 : INFINITY;
    double most = -least;
    for (size_t i = 0; i < quantity->count; i++) {
        const double value = graph_value(model->graph, quantity->nodes[i]);
        least = fmin(least, value);
        most = fmax(most, value);
        zeros += value == 0;
    }
    const Syntax *formula = (symbol->versions.count ? symbol->versions.items[0] : symbol)->formula;
    if (least < most) {
        text_printf(out, "  (%s values from %.6g to %.6g",
                    text_count((uint64_t)symbol->elements).text, least, most);
        text_printf(
            out, "%s)",
            zeros ? text_format(model->arena, "; %s are 0", text_count((uint64_t)zeros).text) : "");
    } else if (!formula || formula->kind != SYNTAX_NUMBER || formula->number != least) {
        text_printf(out, " = %.6g", least);
    }
}

static bool is_varied(Model *model, Symbol *symbol) {
    Error ignored = {0}; // the model has been read without one
    bool varied = false;
    for (int64_t element = 0; element < symbol->elements; element++) {
        varied |= graph_depends(model->graph, elements_define(model, symbol, element, &ignored),
                                DEPENDS_POINT);
    }
    return varied;
}

// NaN if it is drawn, or varies in the study.
static double initial_total(Model *model, Symbol *symbol) {
    Error ignored = {0}; // the model has been read without one
    double total = 0;
    for (int64_t element = 0; element < symbol->elements; element++) {
        const NodeId value = elements_define(model, symbol, element, &ignored);
        total += graph_is_constant(model->graph, value) ? graph_value(model->graph, value) : NAN;
    }
    return total;
}

static void describe_compartment(Model *model, Symbol *symbol, Text *out) {
    const double total = initial_total(model, symbol);
    int stages = 1;
    for (int64_t element = 0; element < symbol->elements; element++) {
        stages = symbol->chains[element].stages > stages ? symbol->chains[element].stages : stages;
    }
    if (isnan(total)) {
        describe_formula(model, symbol, out);
        text_add(out, symbol->swept_axes ? "" : is_varied(model, symbol) ? VARIES : DRAWN);
    } else {
        text_printf(out, " = %s%s", text_number(total).text, symbol_rank(symbol) ? " in all" : "");
    }
    text_add(out, stages > 1 ? text_format(model->arena, ", in %d stages", stages) : "");
    text_add(out, stages_describe_start(model, symbol));
}

static void describe_transition(Model *model, Symbol *symbol, Text *out) {
    Error ignored = {0};
    Transition transition;
    const YamlNode *from = yaml_get(symbol->yaml, "from");
    if (!transition_parse(model, symbol, &transition, &ignored)) {
        return;
    }
    text_add(out, ": ");
    add_yaml(out, from);
    text_add(out, " -> ");
    add_yaml(out, yaml_get(symbol->yaml, "to"));
    text_add(out, transition.kind == SPEED_STAY       ? ", after a stay of "
                  : transition.kind == SPEED_DURATION ? ", after a mean stay of "
                                                      : ", at the rate ");
    const bool bracketed =
        transition.kind == SPEED_PER_CAPITA && transition.speed->kind == SYNTAX_OPERATOR;
    text_add(out, bracketed ? "(" : "");
    add_yaml(out, transition.speed_yaml);
    if (transition.kind == SPEED_PER_CAPITA) {
        text_add(out, bracketed ? ") * " : " * ");
        add_yaml(out, from);
    }
    if (transition.noise) {
        text_add(out, ", with noise ");
        add_yaml(out, yaml_get(symbol->yaml, "noise"));
    }
    uint64_t instances = 0;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        instances += channel->transition == symbol &&
                     (instances == 0 || channel[-1].instance != channel->instance);
    }
    if (symbol_rank(symbol) > 0) {
        text_printf(out, "  (%s instances)", text_count(instances).text);
    }
}

static void describe_event(Model *model, Symbol *symbol, Text *out) {
    (void)model;
    for (size_t i = 0; i < symbol->yaml->count; i++) {
        text_printf(out, "%s %s ", i ? "," : ":", symbol->yaml->keys[i]->text);
        add_yaml(out, symbol->yaml->items[i]);
    }
}

// As in "from 2020-03-02 up to 2020-03-09", or "at 4".
static void add_period(const Model *model, const ObservedRow *row, Text *out) {
    const Timeline *time = &model->time;
    const double end = time->outputs[row->output] - time->start;
    if (row->from - time->start < end - 1e-8 * model_duration(model)) {
        text_printf(out, "counts from %s up to ",
                    timeline_format(time, row->from - time->start).text);
    } else {
        text_add(out, time->dated ? "is read at the start of " : "is read at ");
    }
    text_add(out, timeline_format(time, end).text);
}

static void describe_rows(const Model *model, const Observation *observation, Text *out) {
    const ObservedRow *first = NULL;
    const ObservedRow *last = NULL;
    size_t values = 0;
    double sum = 0;
    for (int64_t i = 0; i < observation->symbol->elements; i++) {
        const ObservedElement *element = &observation->elements[i];
        for (size_t k = 0; k < element->rows.count; k++) {
            const ObservedRow *row = &element->rows.items[k];
            if (!isnan(row->value)) {
                first = first && first->output <= row->output ? first : row;
                last = last && last->output >= row->output ? last : row;
                values++;
                sum += row->value;
            }
        }
    }
    text_printf(out, "\n    %s value%s in the run", text_count(values).text, text_plural(values));
    if (!first || !last) {
        return;
    }
    if (observation->has_periods) {
        text_printf(out, ", with a sum of %.10g", sum);
    }
    text_printf(out, "\n    the first, for %s, ", first->label);
    add_period(model, first, out);
    text_printf(out, "\n    the last, for %s, ", last->label);
    add_period(model, last, out);
}

static void describe_observation(Model *model, Symbol *symbol, Text *out) {
    const Observation *observation = model->observations.items;
    while (observation->symbol != symbol) {
        observation++;
    }
    if (observation->law == LAW_NONE) {
        describe_event(model, symbol, out);
        return;
    }
    text_add(out, " ~ ");
    add_yaml(out, yaml_get(symbol->yaml, "law"));
    if (observation->has_floor) {
        text_add(out, ", with a floor of ");
        add_yaml(out, yaml_get(symbol->yaml, "floor"));
    }
    describe_rows(model, observation, out);
}

static void describe_kind(Model *model, SymbolKind kind, Text *out) {
    static const struct {
        const char *title;
        void (*describe)(Model *, Symbol *, Text *);
    } kinds[SYMBOL_KINDS] = {
        {"Dimensions", describe_dimension},       {"Parameters", describe_parameter},
        {"Initial counts", describe_compartment}, {"Variables", describe_variable},
        {"Definitions", describe_formula},        {"Outputs", describe_formula},
        {"Observations", describe_observation},   {"Outcomes", describe_formula},
        {"Transitions", describe_transition},     {"Events", describe_event},
    };
    const size_t before = out->length;
    double population = 0;
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == kind) {
            text_add(out, out->length == before
                              ? text_format(model->arena, "\n%s\n", kinds[kind].title)
                              : "");
            add_key(out, symbol);
            kinds[kind].describe(model, symbol, out);
            text_add(out, "\n");
            population += kind == SYMBOL_COMPARTMENT ? initial_total(model, symbol) : NAN;
        }
    }
    if (population > 0) {
        text_printf(out, "  total = %s\n", text_number(population).text);
    }
}

// What a channel adds to a compartment, over all its strata and stages.
static int change_of(const Channel *channel, const Symbol *compartment) {
    const StageChain *last = &compartment->chains[compartment->elements - 1];
    int change = 0;
    for (size_t i = 0; i < channel->changes.count; i++) {
        const int cell = channel->changes.items[i].cell;
        if (cell >= compartment->first_cell && cell < last->first_cell + last->stages) {
            change += channel->changes.items[i].change;
        }
    }
    return change;
}

static bool has_arrivals(const Channel *channel, const Symbol *compartment) {
    const int last = compartment->chains[compartment->elements - 1].first_cell;
    bool has = false;
    for (size_t i = 0; i < channel->arrivals.count; i++) {
        const int cell = channel->arrivals.items[i].cell;
        has |= cell >= compartment->first_cell && cell <= last;
    }
    return has;
}

static void add_term(Text *out, int factor, const char *name, bool is_first) {
    if (is_first) {
        text_add(out, factor < 0 ? " -" : " ");
    } else {
        text_add(out, factor < 0 ? " - " : " + ");
    }
    if (abs(factor) > 1) {
        text_printf(out, "%d ", abs(factor));
    }
    text_add(out, name);
}

// How each transition changes a compartment, summed over its strata: dS/dt = -infection.
static void describe_equation(const Model *model, const Symbol *compartment, Text *out) {
    const Channel *channels = model->channels.items;
    text_printf(out, "  d%s/dt =", compartment->name);
    bool any = false;
    for (size_t i = 0; i < model->channels.count;) {
        const Symbol *transition = channels[i].transition;
        int net = 0;
        bool partly = false;
        bool arrives = false;
        for (; i < model->channels.count && channels[i].transition == transition; i++) {
            const int change = change_of(&channels[i], compartment);
            net = change ? change : net;
            partly |= change == 0 && channels[i].branch >= 0;
            arrives |= has_arrivals(&channels[i], compartment);
        }
        if (net != 0) {
            add_term(out, net, transition->name, !any);
            text_add(out, partly ? " (its share)" : "");
            any = true;
        }
        if (arrives) {
            add_term(out, 1, transition->name, !any);
            text_add(out, " (times its count)");
            any = true;
        }
    }
    text_add(out, any ? "\n" : " 0\n");
}

static void describe_scenarios(const YamlNode *scenarios, Text *out) {
    text_add(out, "\nScenarios\n");
    for (size_t i = 0; i < scenarios->count; i++) {
        const YamlNode *changes = scenarios->items[i];
        text_add(out, "  ");
        add_yaml(out, scenarios->keys[i]);
        text_add(out, changes->count ? ": " : ": changes nothing");
        for (size_t k = 0; k < changes->count; k++) {
            text_printf(out, "%s%s = ", k ? ", " : "", changes->keys[k]->text);
            add_yaml(out, changes->items[k]);
        }
        text_add(out, "\n");
    }
}

static void describe_axis(const StudyAxis *axis, Text *out) {
    text_printf(out, "  %s: %s", axis->name, text_count(axis->count).text);
    for (size_t i = 0; axis->values && i < axis->count; i++) {
        if (i + 1 < MOST_LABELS || i + 1 == axis->count) {
            text_printf(out, "%s%s",
                        i == 0            ? " ("
                        : i < MOST_LABELS ? ", "
                                          : ", ... ",
                        text_number(axis->values[i]).text);
        }
    }
    text_add(out, axis->values ? ")\n" : "\n");
}

static void describe_study(const Model *model, Text *out) {
    if (model->study.pool_rows > 0) {
        text_printf(out, "\nA pool of %s parameter set%s, which the replicas take in turn\n",
                    text_count(model->study.pool_rows).text, text_plural(model->study.pool_rows));
    }
    if (model->study.rank == 0) {
        return;
    }
    if (model->study.axes[0].labels) {
        describe_scenarios(yaml_get(model->root, "scenarios"), out);
    }
    const size_t points = model->graph->points;
    text_printf(out, "\nA study of %s point%s\n", text_count(points).text, text_plural(points));
    for (size_t axis = 0; axis < model->study.rank; axis++) {
        describe_axis(&model->study.axes[axis], out);
    }
}

void model_describe(Model *model, Text *out) {
    static const SymbolKind order[] = {SYMBOL_DIMENSION,  SYMBOL_PARAMETER, SYMBOL_COMPARTMENT,
                                       SYMBOL_VARIABLE,   SYMBOL_DEFINE,    SYMBOL_TRANSITION,
                                       SYMBOL_EVENT,      SYMBOL_OUTPUT,    SYMBOL_OUTCOME,
                                       SYMBOL_OBSERVATION};
    const Timeline *time = &model->time;
    add_plain(out, model->name);
    text_add(out, model->description[0] ? ": " : "");
    add_plain(out, model->description);
    text_printf(out, "\nFrom %s to %s, with %s outputs",
                timeline_format(time, timeline_begins(time)).text,
                timeline_format(time, model_duration(model)).text, text_count(time->count).text);
    if (time->burn_in > 0) {
        text_printf(out, ", after a burn-in of %s", text_number(time->burn_in).text);
    }
    text_add(out, time->unit ? "; the unit of time is " : "");
    add_plain(out, time->unit ? time->unit : "");
    text_add(out, ".\n");
    if (model->contacts) {
        contacts_describe(model->contacts, out);
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        describe_kind(model, order[i], out);
    }
    describe_study(model, out);
    file_describe_omissions(&model->files, out);
    if (model->fluid) {
        return;
    }
    text_add(out, "\nEquations of the totals, in the transitions' rates\n");
    uint64_t counts = 0;
    for (size_t i = 0; i < model->symbols.count; i++) {
        if (model->symbols.items[i]->kind == SYMBOL_COMPARTMENT) {
            describe_equation(model, model->symbols.items[i], out);
            counts += (uint64_t)model->symbols.items[i]->elements;
        }
    }
    reproduction_describe(model, out);
    text_printf(out,
                "\nIt has %s counts and %s ways to change them. Recorded:", text_count(counts).text,
                text_count(model->channels.count).text);
    for (size_t i = 0; i < model->recorded.count; i++) {
        text_printf(out, "%s %s", i ? "," : "", model->recorded.items[i].symbol->name);
    }
    text_add(out, model->recorded.count ? ".\n" : " no series.\n");
}

// The names that a channel's rate reads.

enum { MOST_INPUTS = 12 };

static void add_value(const Scope *scope, NamedValue value, RateInputs *inputs) {
    bool wanted = value.node != NODE_NONE && inputs->values.count < MOST_INPUTS;
    for (size_t i = 0; i < inputs->values.count; i++) {
        wanted &= !text_equal(inputs->values.items[i].name, value.name);
    }
    if (wanted) {
        VECTOR_PUSH(scope->model->arena, inputs->values, value);
    }
}

static void add_name(const Scope *scope, const Syntax *name, RateInputs *inputs) {
    Symbol *symbol = scope_symbol(scope, name->name);
    const bool has_value = symbol && symbol->kind != SYMBOL_DIMENSION;
    add_value(scope, (NamedValue){name->name, people_find(scope->model, name->name)}, inputs);
    scope->error->status = STATUS_OK;
    const int64_t element = has_value ? elements_locate(scope, name, symbol) : ELEMENT_ERROR;
    if (element < 0) {
        return;
    }
    add_value(scope,
              (NamedValue){symbol_element_name(scope->model->arena, symbol, element),
                           elements_read(scope, name, symbol, element)},
              inputs);
}

static void add_density(const Scope *scope, const Syntax *call, RateInputs *inputs) {
    const Syntax *hosts = syntax_operand(call, 0);
    const char *name = text_format(scope->model->arena, "%s(%s)", call->name,
                                   syntax_is_bare(hosts) ? hosts->name : "...");
    scope->error->status = STATUS_OK;
    add_value(scope, (NamedValue){name, functions_expand(scope, call)}, inputs);
}

// The terms of a sum would be too many to list.
static void add_names(const Scope *scope, const Syntax *syntax, RateInputs *inputs) {
    if (syntax->kind == SYNTAX_NAME) {
        add_name(scope, syntax, inputs);
        return;
    }
    if (syntax->kind == SYNTAX_CALL &&
        word_is_among(syntax->name, YAML_WORDS("density", "neighbours"))) {
        add_density(scope, syntax, inputs);
        return;
    }
    for (size_t i = 0; syntax->kind != SYNTAX_SUM && i < syntax->operands.count; i++) {
        add_names(scope, syntax_operand(syntax, i), inputs);
    }
}

RateInputs rate_inputs_of(Model *model, const Channel *channel) {
    Error ignored = {0}; // a name that has no value here is left out
    Symbol *symbol = model->symbols.items[channel->transition->id];
    RateInputs inputs = {.place = symbol->place};
    Transition transition;
    if (!transition_parse(model, symbol, &transition, &ignored)) {
        return inputs;
    }
    Binding bindings[MAX_RANK];
    const Scope scope = scope_of_element(scope_outermost(model, symbol, CONTEXT_CURRENT, &ignored),
                                         channel->instance, bindings);
    inputs.place = transition.speed_yaml->place;
    add_names(&scope, transition.speed, &inputs);
    for (size_t i = 0; i < transition.from->operands.count; i++) {
        add_name(&scope, syntax_operand(transition.from, i), &inputs);
    }
    for (size_t i = 0; i < transition.branches.count && transition.branches.items[i].share; i++) {
        add_names(&scope, transition.branches.items[i].share, &inputs);
    }
    return inputs;
}
