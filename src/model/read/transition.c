// Parses a transition's entry, and finds the compartments that it names and the stages that it
// gives them. channels.c then makes its channels.
#include "model/read/stays.h"

const Syntax *endpoints_parse(const Scope *scope, const YamlNode *yaml, const char *what) {
    static const Syntax nobody = {.kind = SYNTAX_SUM};
    const Syntax *syntax =
        yaml && !yaml_is_empty(yaml) ? names_parse_side(scope, yaml, what) : &nobody;
    if (syntax && syntax->operands.count > MAX_ENDPOINTS) {
        error_record(scope->error, STATUS_INPUT, syntax->place,
                     "%s names more than %d compartments", what, MAX_ENDPOINTS);
        return NULL;
    }
    return syntax;
}

static void add_member(Endpoints *side, Endpoint member) {
    for (size_t i = 0; i < side->count; i++) {
        if (side->members[i].chain == member.chain) {
            side->members[i].count += member.count;
            return;
        }
    }
    side->members[side->count++] = member;
}

bool endpoints_locate(const Scope *scope, const Syntax *syntax, Endpoints *side) {
    side->count = 0;
    side->outside = false;
    for (size_t i = 0; i < syntax->operands.count; i++) {
        const Syntax *name = syntax_operand(syntax, i);
        Symbol *symbol = scope_symbol(scope, name->name);
        if (!symbol || symbol->kind != SYMBOL_COMPARTMENT) {
            return error_at(scope->error, name->place, "'%s' is not a compartment", name->name);
        }
        const int64_t element = elements_locate(scope, name, symbol);
        if (element == ELEMENT_ERROR) {
            return false;
        }
        side->outside |= element == ELEMENT_OUTSIDE;
        if (element >= 0) {
            add_member(side,
                       (Endpoint){symbol, element, &symbol->chains[element], (int)name->number});
        }
    }
    return true;
}

bool endpoints_is_single(const Syntax *syntax) {
    return syntax->operands.count == 1 && syntax_operand(syntax, 0)->number == 1;
}

static const char *speed_key(SpeedKind kind) {
    static const char *const keys[] = {"rate", "per_capita", "duration", "stay"};
    return keys[kind];
}

static bool parse_branches(const Scope *scope, const YamlNode *to, Transition *transition) {
    const bool branches = to && to->kind == YAML_MAPPING;
    if (branches && to->count == 0) {
        return error_at(scope->error, to->place, "'to' has no branches");
    }
    for (size_t i = 0; i < (branches ? to->count : 1); i++) {
        Branch branch = {.to = endpoints_parse(scope, branches ? to->keys[i] : to, "'to'")};
        if (!branch.to || !arrivals_check(scope, branch.to, true) ||
            (branches && !(branch.share = names_parse(scope, to->items[i], "a share")))) {
            return false;
        }
        VECTOR_PUSH(scope->model->arena, transition->branches, branch);
    }
    return true;
}

static bool parse_speed(const Scope *scope, const char *what, Transition *transition) {
    const YamlNode *yaml = scope->owner->yaml;
    for (SpeedKind kind = SPEED_RATE; kind <= SPEED_STAY; kind++) {
        const char *key = speed_key(kind);
        if (yaml_get(yaml, key) && transition->speed_yaml) {
            return error_at(scope->error, yaml_get_key(yaml, key)->place,
                            "%s has both '%s' and '%s', but takes one", what,
                            speed_key(transition->kind), key);
        }
        if (yaml_get(yaml, key)) {
            transition->kind = kind;
            transition->speed_yaml = yaml_get(yaml, key);
        }
    }
    if (!transition->speed_yaml) {
        return error_at(scope->error, scope->owner->place,
                        "%s needs one of 'rate', 'per_capita', 'duration' and 'stay'", what);
    }
    if (transition->kind == SPEED_DURATION &&
        !stays_check_duration(scope, transition->speed_yaml)) {
        return false;
    }
    transition->speed = transition->kind == SPEED_STAY
                            ? stays_parse(scope, transition->speed_yaml)
                            : names_parse(scope, transition->speed_yaml, "a rate or a duration");

    return transition->speed != NULL;
}

static bool check_consistent(const Scope *scope, const char *what, const Transition *transition) {
    const YamlNode *yaml = scope->owner->yaml;
    const char *key = speed_key(transition->kind);
    if (transition->kind != SPEED_RATE && !endpoints_is_single(transition->from)) {
        error_record(scope->error, STATUS_INPUT, yaml_get_key(yaml, key)->place,
                     "'%s' needs 'from' to be one compartment", key);
        return error_hint(scope->error,
                          "give the total number of events in a unit of time as 'rate'");
    }
    for (const char *const *own = YAML_WORDS("stages", "initial_stages"); *own; own++) {
        if (yaml_get(yaml, *own) && transition->kind != SPEED_DURATION &&
            (transition->kind != SPEED_STAY || text_equal(*own, "stages"))) {
            return error_at(scope->error, yaml_get_key(yaml, *own)->place,
                            "'%s' goes with 'duration', not with '%s'", *own, key);
        }
    }
    if (transition->noise && transition->kind == SPEED_STAY) {
        return error_at(scope->error, yaml_get_key(yaml, "noise")->place,
                        "'noise' multiplies a rate, and a 'stay' has none");
    }

    return yaml_get(yaml, "from") || yaml_get(yaml, "to") ||
           error_at(scope->error, scope->owner->place, "%s needs a 'from', a 'to' or both", what);
}

static bool refuse_particles(const Scope *scope, const char *key, const char *problem,
                             const char *hint) {
    error_record(scope->error, STATUS_INPUT, yaml_get_key(scope->owner->yaml, key)->place,
                 "transition '%s' cannot be run with '%s': %s", scope->owner->name,
                 model_individuals(scope->model), problem);
    return error_hint(scope->error, "%s", hint);
}

// In a model of individuals, a transition changes or removes one of them.
static bool check_one_host(const Scope *scope, const Transition *transition) {
    const bool has_edges = scope->model->contacts != NULL;
    const char *adds = has_edges ? "it creates people, and a new one would have no edges"
                                 : "it creates hosts, and a new one would have no position";
    if (transition->kind == SPEED_STAY && scope->model->particles) {
        return refuse_particles(scope, "stay", "a host does not keep the time at which it came",
                                "give the mean as 'duration', and the shape with 'stages'");
    }
    if (transition->from->operands.count == 0) {
        return refuse_particles(scope, yaml_get(scope->owner->yaml, "to") ? "to" : "from", adds,
                                has_edges
                                    ? "for births that balance deaths, let people return to S"
                                    : "for births that balance deaths, let hosts return to S");
    }
    if (!endpoints_is_single(transition->from) && has_edges) {
        return refuse_particles(scope, "from", "it takes several people at once",
                                "take one, and let the others act through neighbours(), as in "
                                "{from: S, to: I, per_capita: beta * neighbours(I)}");
    }
    if (!endpoints_is_single(transition->from)) {
        return refuse_particles(scope, "from",
                                "it takes several hosts at once, and each host draws its own fate",
                                "take one, and let the others act through density(), as in "
                                "{from: S, to: I, per_capita: beta * density(I)}");
    }
    for (size_t i = 0; i < transition->branches.count; i++) {
        const Syntax *to = transition->branches.items[i].to;
        if (to->operands.count > 0 && !endpoints_is_single(to)) {
            return refuse_particles(scope, "to", adds,
                                    "lead to one compartment; to count, use cumulative()");
        }
    }
    return true;
}

bool transition_parse(Model *model, Symbol *symbol, Transition *transition, Error *error) {
    const YamlNode *yaml = symbol->yaml;
    const char *what = text_format(model->arena, "transition '%s'", symbol->name);
    if (!symbol_prepare(model, symbol, error) ||
        !yaml_check_keys(yaml,
                         YAML_WORDS("from", "to", "rate", "per_capita", "duration", "stay",
                                    "stages", "initial_stages", "noise"),
                         what, error)) {
        return false;
    }
    Binding bindings[MAX_RANK];
    const Scope scope = scope_of_element(scope_outermost(model, symbol, CONTEXT_RATE, error),
                                         POSITION_UNBOUND, bindings);
    *transition = (Transition){.from = endpoints_parse(&scope, yaml_get(yaml, "from"), "'from'"),
                               .stages = yaml_get(yaml, "stages")};
    const YamlNode *noise = yaml_get(yaml, "noise");
    return transition->from && arrivals_check(&scope, transition->from, false) &&
           (!noise || (transition->noise = names_parse(&scope, noise, "'noise'"))) &&
           parse_branches(&scope, yaml_get(yaml, "to"), transition) &&
           parse_speed(&scope, what, transition) && check_consistent(&scope, what, transition) &&
           (!model_individuals(model) || check_one_host(&scope, transition));
}

// How many hidden stages each element of each compartment has.

static bool set_stages(const Scope *outer, int64_t instance, void *context) {
    (void)instance;
    const Transition *transition = context;
    const Scope scope = scope_within(outer, CONTEXT_PARAMETER);
    Endpoints from;
    Endpoints to;
    bool exists = false;
    for (size_t i = 0; i < transition->branches.count; i++) {
        if (!endpoints_locate(&scope, transition->branches.items[i].to, &to)) {
            return false;
        }
        exists |= !to.outside;
    }
    if (!endpoints_locate(&scope, transition->from, &from)) {
        return false;
    }
    if (from.count == 0 || !exists) {
        return true;
    }
    const Endpoint *source = &from.members[0];
    if (source->chain->timed_by) {
        error_record(scope.error, STATUS_INPUT, transition->speed_yaml->place,
                     "%s already has a %s, from transition '%s'",
                     symbol_element_name(scope.model->arena, source->symbol, source->element),
                     yaml_get(source->chain->timed_by->yaml, "stay") ? "stay" : "duration",
                     source->chain->timed_by->name);
        return error_hint(scope.error, "if the stay can end in several ways, give one transition "
                                       "branches, as in to: {R: 1 - p, D: p}");
    }
    source->chain->timed_by = scope.owner;
    if (transition->kind == SPEED_STAY) {
        return stays_add(&scope, transition, source);
    }
    if (!stages_are_spread(scope.owner, &(bool){false}, scope.error)) {
        return false;
    }
    return !transition->stages || expand_whole(&scope, transition->stages, "'stages'",
                                               MODEL_MAX_STAGES, &source->chain->stages);
}

static bool read_duration(Model *model, Symbol *symbol, Error *error) {
    Transition transition;
    return (!yaml_get(symbol->yaml, "duration") && !yaml_get(symbol->yaml, "stay")) ||
           (transition_parse(model, symbol, &transition, error) &&
            instances_of_owner(scope_outermost(model, symbol, CONTEXT_RATE, error), NULL,
                               set_stages, &transition));
}

bool stages_read(Model *model, Error *error) {
    if (!state_check_size(model, error)) {
        return false;
    }
    for (size_t i = 0; i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == SYMBOL_COMPARTMENT) {
            symbol->chains = ARENA_NEW(model->arena, StageChain, symbol->elements);
        }
        for (int64_t element = 0; symbol->chains && element < symbol->elements; element++) {
            symbol->chains[element] =
                (StageChain){.stages = 1, .whole = !model->options.continuous};
        }
    }
    return model_each_symbol(model, SYMBOL_TRANSITION, read_duration, error);
}
