// Reads a transition's `stay`: a named law, a fixed length, or a table of lengths and their
// probabilities. model/stay.h says what it becomes.
#include "model/read/stays.h"

#include <math.h>

#include "base/number.h"
#include "expr/algebra.h"
#include "expr/build.h"

// Published tables are rounded, so their sum may be off by this much.
static const double TABLE_TOLERANCE = 0.01;

typedef enum { ANY_NUMBER, AT_LEAST_ZERO, POSITIVE } Range;

typedef struct {
    const char *name;
    StayLaw law;
    const char *arguments[2];
    Range ranges[2];
} NamedLaw;

static const NamedLaw named_laws[] = {
    {"gamma", STAY_GAMMA, {"shape", "scale"}, {POSITIVE, POSITIVE}},
    {"lognormal", STAY_LOGNORMAL, {"meanlog", "sdlog"}, {ANY_NUMBER, POSITIVE}},
    {"weibull", STAY_WEIBULL, {"shape", "scale"}, {POSITIVE, POSITIVE}},
    {"uniform", STAY_UNIFORM, {"lo", "hi"}, {AT_LEAST_ZERO, POSITIVE}},
    {"exponential", STAY_GAMMA, {"mean"}, {POSITIVE}},
    {"table", STAY_TABLE, {"probabilities"}, {ANY_NUMBER}},
};

static const char FORMS[] = "a stay is gamma(shape, scale), lognormal(meanlog, sdlog), "
                            "weibull(shape, scale), uniform(lo, hi), exponential(mean), a fixed "
                            "length, or a list of probabilities";

static const NamedLaw *law_named(const Syntax *syntax) {
    for (size_t i = 0; syntax->kind == SYNTAX_CALL && i < COUNT_OF(named_laws); i++) {
        if (text_equal(named_laws[i].name, syntax->name)) {
            return &named_laws[i];
        }
    }
    return NULL;
}

// The first call of a distribution in an expression, or NULL.
static const Syntax *find_distribution(const Syntax *syntax) {
    const Op op = syntax->kind == SYNTAX_CALL ? op_named(syntax->name) : OP_COUNT;
    const Syntax *found = law_named(syntax) || (op != OP_COUNT && op_is_draw(op)) ? syntax : NULL;
    for (size_t i = 0; !found && i < syntax->operands.count; i++) {
        found = find_distribution(syntax_operand(syntax, i));
    }
    return found;
}

static const Syntax *parse_unchecked(const Scope *scope, const YamlNode *yaml) {
    return syntax_parse(scope->model->arena, yaml->text, yaml->place, scope->error);
}

bool stays_check_duration(const Scope *scope, const YamlNode *yaml) {
    if (yaml->kind != YAML_SCALAR) {
        return error_at(scope->error, yaml->place, "'duration' is one number: the mean") ||
               error_hint(scope->error, "for a table of probabilities, write 'stay' in its place");
    }
    const Syntax *syntax = yaml_is_empty(yaml) ? &(Syntax){0} : parse_unchecked(scope, yaml);
    const Syntax *call = syntax ? find_distribution(syntax) : NULL;
    return call ? error_at(scope->error, call->place,
                           "'duration' is the mean of the stay, and cannot be a distribution") ||
                      error_hint(scope->error,
                                 "for each individual to draw its own, write 'stay' in its place; "
                                 "for an uncertain mean, draw it under 'parameters'")
                : syntax != NULL;
}

const Syntax *stays_parse(const Scope *scope, const YamlNode *yaml) {
    static const Syntax table = {.kind = SYNTAX_SUM};
    if (yaml->kind != YAML_SCALAR) {
        return &table;
    }
    const Syntax *syntax = yaml_expect(yaml, YAML_SCALAR, "'stay'", scope->error)
                               ? parse_unchecked(scope, yaml)
                               : NULL;
    if (!syntax) {
        return NULL;
    }
    const NamedLaw *law = law_named(syntax);
    const Syntax *other = law ? NULL : find_distribution(syntax);
    if (other) {
        expand_fail(scope, other->place, FORMS,
                    other == syntax ? "%s() is not one of the laws of a stay"
                                    : "%s() must be the whole of 'stay', and not a part of it",
                    other->name);
        return NULL;
    }
    if (!law) {
        return names_parse(scope, yaml, "'stay'");
    }
    const size_t given = syntax->operands.count;
    if (given != 1 + (size_t)(law->arguments[1] != NULL)) {
        expand_fail(scope, syntax->place, "", "this is written %s(%s%s%s), but is given %zu %s",
                    law->name, law->arguments[0], law->arguments[1] ? ", " : "",
                    law->arguments[1] ? law->arguments[1] : "", given,
                    given == 1 ? "argument" : "arguments");
        return NULL;
    }
    return names_check_operands(scope, syntax) ? syntax : NULL;
}

static bool add_argument(const Scope *scope, Stay *stay, const char *name, Range range,
                         const Syntax *syntax) {
    Graph *graph = scope->model->graph;
    if (!syntax) {
        return false;
    }
    const Subject subject = {text_format(graph->arena, "the %s of the stay in", name),
                             stay->compartment, stay->element, syntax->place};
    NodeId value = checks_finite(scope, &subject, expand(scope, syntax));
    if (range == POSITIVE) {
        value = checks_require(scope, &subject, value, LESS(NODE_ZERO, value),
                               ", but must be above 0", "");
    } else if (range == AT_LEAST_ZERO) {
        value = checks_require(scope, &subject, value, AT_MOST(NODE_ZERO, value),
                               ", but cannot be negative", "");
    }
    VECTOR_PUSH(graph->arena, stay->arguments, value);
    return value != NODE_NONE;
}

// A list gives the probabilities of the lengths 1, 2, 3 and so on. A mapping names the lengths.
static bool read_written_table(const Scope *scope, const YamlNode *yaml, Stay *stay) {
    if (yaml_get(yaml, "file")) {
        return error_at(scope->error, yaml->place, "'stay' does not read a file itself") ||
               error_hint(scope->error, "read it into a parameter, as in p[day]: {file: ...}, and "
                                        "write stay: table(p)");
    }
    for (size_t i = 0; i < yaml->count; i++) {
        const Syntax position = {.kind = SYNTAX_NUMBER, .number = (double)i + 1};
        const Syntax *length = yaml->kind == YAML_MAPPING
                                   ? names_parse(scope, yaml->keys[i], "a length of stay")
                                   : &position;
        if (!add_argument(scope, stay, "length", AT_LEAST_ZERO, length) ||
            !add_argument(scope, stay, "probability", AT_LEAST_ZERO,
                          names_parse(scope, yaml->items[i], "a probability"))) {
            return false;
        }
    }
    return true;
}

// The parameter has one dimension that the transition has not. Its labels are the lengths.
static bool read_named_table(const Scope *scope, const Syntax *call, Stay *stay) {
    const Symbol *symbol = sums_named_symbol(scope, call);
    if (!symbol) {
        return false;
    }
    const Dimension *lengths = NULL;
    size_t unbound = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (!scope_implied(scope, symbol, axis, NULL)) {
            lengths = symbol->axes[axis];
            unbound++;
        }
    }
    if (unbound != 1 || !lengths) {
        return error_at(scope->error, call->place,
                        "'%s' must have one dimension more than the transition: that of the "
                        "lengths of stay",
                        symbol->name);
    }
    const Binder binder = {.name = lengths->axis.name, .of_sum = true};
    Binding binding = {binder.name, &binder, lengths, .outer = scope->bindings};
    Scope inner = *scope;
    inner.bindings = &binding;
    for (; binding.position < (int64_t)lengths->axis.count; binding.position++) {
        const char *label = dimension_label(scope->model->arena, lengths, binding.position);
        Syntax length = {.kind = SYNTAX_NUMBER, .place = call->place};
        if (!number_parse(label, &length.number)) {
            return error_at(scope->error, call->place,
                            "the labels of '%s' must be lengths of stay, and \"%s\" is no number",
                            binder.name, label);
        }
        if (!add_argument(scope, stay, "length", AT_LEAST_ZERO, &length) ||
            !add_argument(&inner, stay, "probability", AT_LEAST_ZERO, syntax_operand(call, 0))) {
            return false;
        }
    }
    return true;
}

static bool normalise_table(const Scope *scope, Place place, Stay *stay) {
    Graph *graph = scope->model->graph;
    const size_t rows = stay->arguments.count / 2;
    NodeId *chances = ARENA_NEW(graph->arena, NodeId, rows);
    for (size_t i = 0; i < rows; i++) {
        chances[i] = stay->arguments.items[2 * i + 1];
    }
    const NodeId sum = algebra_total(graph, chances, rows);
    const Subject subject = {"the sum of the probabilities of the stay in", stay->compartment,
                             stay->element, place};
    const NodeId excess = UNARY(OP_ABS, SUBTRACT(sum, NODE_ONE));
    if (checks_require(scope, &subject, sum, AT_MOST(excess, NUMBER(TABLE_TOLERANCE + 1e-9)),
                       ", not 1", "they are the chances of each length") == NODE_NONE) {
        return false;
    }
    for (size_t i = 0; i < rows; i++) {
        stay->arguments.items[2 * i + 1] = DIVIDE(chances[i], sum);
    }
    return true;
}

static bool read_law(const Scope *scope, const Transition *transition, Stay *stay) {
    Graph *graph = scope->model->graph;
    const YamlNode *yaml = transition->speed_yaml;
    const Syntax *syntax = transition->speed;
    const NamedLaw *named = law_named(syntax);
    stay->law = named ? named->law : STAY_TABLE;
    if (!named && yaml->kind == YAML_SCALAR) {
        const bool ok = add_argument(scope, stay, "length", AT_LEAST_ZERO, syntax);
        VECTOR_PUSH(graph->arena, stay->arguments, NODE_ONE);
        return ok;
    }
    if (stay->law == STAY_TABLE) {
        return (named ? read_named_table(scope, syntax, stay)
                      : read_written_table(scope, yaml, stay)) &&
               normalise_table(scope, yaml->place, stay);
    }
    if (!named->arguments[1]) {
        VECTOR_PUSH(graph->arena, stay->arguments, NODE_ONE);
    }
    for (size_t i = 0; stay->arguments.count < 2; i++) {
        if (!add_argument(scope, stay, named->arguments[i], named->ranges[i],
                          syntax_operand(syntax, i))) {
            return false;
        }
    }
    const NodeId *x = stay->arguments.items;
    const Subject subject = {"the lo of the stay in", stay->compartment, stay->element,
                             yaml->place};
    return stay->law != STAY_UNIFORM || checks_require(scope, &subject, x[0], LESS(x[0], x[1]),
                                                       ", but must be below hi", "") != NODE_NONE;
}

static size_t find_twin(Model *model, const Stay *stay) {
    Arena scratch = {0};
    Nodes key = {0};
    VECTOR_PUSH(&scratch, key, stay->compartment->id);
    VECTOR_PUSH(&scratch, key, (NodeId)stay->law);
    VECTOR_APPEND(&scratch, key, stay->arguments);
    Map *twins = &model->stays->twins;
    int twin = map_get(twins, key.items, key.count * sizeof(NodeId));
    if (twin == MAP_ABSENT) {
        twin = (int)model->stays->list.count;
        map_put(twins, key.items, key.count * sizeof(NodeId), twin);
    }
    arena_free(&scratch);
    return (size_t)twin;
}

bool stays_add(const Scope *scope, const Transition *transition, const Endpoint *source) {
    Model *model = scope->model;
    Scope fixed = scope_within(scope, CONTEXT_PARAMETER);
    fixed.checks = &model->start_checks;
    Stay stay = {scope->owner, source->symbol, .element = source->element, .kept = -1};
    if (!read_law(&fixed, transition, &stay) ||
        !stages_are_spread(scope->owner, &stay.is_spread, scope->error)) {
        return false;
    }
    if (!model->stays) {
        const Map empty = {.arena = model->arena};
        model->stays = ARENA_NEW(model->arena, Stays, 1);
        *model->stays = (Stays){.places = empty, .tally_places = empty, .twins = empty};
    }
    stay.twin = find_twin(model, &stay);
    stay.flow = model_add_cell(model, DEPENDS_EPOCH, TRAIT_FINITE | TRAIT_NONNEGATIVE);
    const uintptr_t chain = (uintptr_t)source->chain;
    map_put(&model->stays->places, &chain, sizeof chain, (int)model->stays->list.count);
    VECTOR_PUSH(model->arena, model->stays->list, stay);
    return true;
}

NodeId stays_flow(const Model *model, const StageChain *chain) {
    const uintptr_t key = (uintptr_t)chain;
    return model->stays->list.items[map_get(&model->stays->places, &key, sizeof key)].flow;
}

void stays_link(Model *model) {
    Stays *stays = model->stays;
    const Graph *graph = model->graph;
    for (size_t i = 0; stays && i < stays->list.count; i++) {
        Stay *stay = &stays->list.items[i];
        stay->cell = stay->compartment->chains[stay->element].first_cell;
        map_put(&stays->places, &stay->cell, sizeof stay->cell, (int)i);
    }
    for (size_t i = 0; stays && i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        const int place = stays_find(model, channel->source);
        Stay *stay = place < 0 ? NULL : &stays->list.items[place];
        if (stay && stay->transition == channel->transition) {
            const NodeId rate = channel->rate;
            const NodeId share =
                rate == stay->flow
                    ? NODE_ONE
                    : graph_operand(graph, rate, graph_operand(graph, rate, 0) == stay->flow);
            VECTOR_PUSH(model->arena, stay->exits, (StayExit){i, share});
        }
    }
}
