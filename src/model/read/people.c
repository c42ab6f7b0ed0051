// Reads what the people of a network have beside their edges: attributes, traits, and the states in
// which they start. The compartments' initial values say how many start in each. The column of
// states names some of those people, and a replica places the others at random within their strata.
#include "model/people.h"

#include <math.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/expand/expand.h"

static bool declare_value(Model *model, const char *name, Place place, unsigned traits,
                          Error *error) {
    const Symbol *rival = model_find(model, SYMBOL_PARAMETER, name);
    if (rival || people_find(model, name) != NODE_NONE ||
        word_is_among(name, YAML_WORDS("t", "pi"))) {
        error_record(error, STATUS_INPUT, place, "'%s' is already the name of %s%s", name,
                     rival ? "the model's " : "another value",
                     rival ? symbol_noun(rival->kind) : "");
        return error_hint(error, "rename one of them");
    }
    if (model->people->names.count == PEOPLE_MAX_VALUES) {
        return error_at(error, place, "people can have at most %d attributes and traits",
                        PEOPLE_MAX_VALUES);
    }
    map_put_name(&model->people->names, name,
                 model_add_cell(model, DEPENDS_HOST | DEPENDS_SCRATCH, TRAIT_FINITE | traits));
    return true;
}

static bool read_attribute(Model *model, const PeopleAttribute *attribute, Error *error) {
    unsigned traits = TRAIT_NONNEGATIVE;
    for (size_t person = 0; person < model->contacts->people; person++) {
        traits = attribute->values[person] < 0 ? 0 : traits;
    }
    return declare_value(model, attribute->name, attribute->place, traits, error);
}

// The person's number is the occasion of a trait's draws.
static bool read_trait(Model *model, const YamlNode *key, const YamlNode *yaml, Error *error) {
    Graph *graph = model->graph;
    const Syntax *name = syntax_parse_key(model->arena, key->text, key->place, error);
    if (!name || name->binders.count > 0) {
        return name && error_at(error, key->place,
                                "a trait has one value for each person, so it "
                                "takes no index");
    }
    Symbol *owner = ARENA_NEW(model->arena, Symbol, 1);
    *owner =
        (Symbol){.kind = SYMBOL_DEFINE, .name = name->name, .place = key->place, .elements = 1};
    Trait trait = {0};
    Scope scope = scope_outermost(model, owner, CONTEXT_PARAMETER, error);
    scope.occasion = model->people->person;
    scope.checks = &trait.checks;
    const Subject subject = {"the trait", owner, 0, yaml->place};
    const NodeId value = expand_yaml(&scope, yaml, "a trait");
    trait.value = checks_require(&scope, &subject, value, LESS(UNARY(OP_ABS, value), NUMBER(1e30)),
                                 ", but must be a number between -1e30 and 1e30", "");
    VECTOR_PUSH(model->arena, model->people->traits, trait);
    return trait.value != NODE_NONE &&
           declare_value(model, name->name, key->place,
                         graph_node(graph, value)->traits & TRAIT_NONNEGATIVE, error);
}

// Strata and groups.

// Which of the people's strata an axis runs over, or -1.
static int stratum_of_axis(const Contacts *contacts, const Symbol *symbol, size_t axis) {
    for (size_t i = 0; symbol->axes[axis] && i < contacts->strata.count; i++) {
        if (text_equal(contacts->strata.items[i].axis.name, symbol->axes[axis]->axis.name)) {
            return (int)i;
        }
    }
    return -1;
}

int64_t people_element(const Model *model, const Symbol *compartment, size_t person) {
    int64_t element = 0;
    for (size_t axis = 0; axis < symbol_rank(compartment); axis++) {
        const int stratum = stratum_of_axis(model->contacts, compartment, axis);
        element = element * compartment->extents[axis] +
                  model->contacts->strata.items[stratum].positions[person];
    }
    return element;
}

int64_t people_group(const Model *model, const Symbol *compartment, int64_t element) {
    const Contacts *contacts = model->contacts;
    int64_t group = 0;
    for (size_t i = 0; i < contacts->strata.count; i++) {
        if (!(model->people->grouped_by >> i & 1)) {
            continue;
        }
        size_t axis = 0;
        while (axis < symbol_rank(compartment) &&
               stratum_of_axis(contacts, compartment, axis) != (int)i) {
            axis++;
        }
        if (axis == symbol_rank(compartment)) {
            return -1;
        }
        group = group * compartment->extents[axis] + symbol_position(compartment, element, axis);
    }
    return group;
}

static bool note_strata(Model *model, Symbol *compartment, Error *error) {
    if (!symbol_prepare(model, compartment, error)) {
        return false;
    }
    for (size_t axis = 0; axis < symbol_rank(compartment); axis++) {
        const int stratum = stratum_of_axis(model->contacts, compartment, axis);
        model->people->grouped_by |= stratum < 0 ? 0 : 1U << stratum;
    }
    return true;
}

static bool form_groups(Model *model, Place place, Error *error) {
    const Contacts *contacts = model->contacts;
    People *people = model->people;
    people->groups = 1;
    people->group_of = ARENA_NEW(model->arena, uint32_t, contacts->people);
    for (size_t i = 0; i < contacts->strata.count; i++) {
        const PeopleLabels *stratum = &contacts->strata.items[i];
        if (!(people->grouped_by >> i & 1)) {
            continue;
        }
        people->groups *= stratum->axis.count;
        if (people->groups > MODEL_MAX_CELLS) {
            return error_at(error, place, "the people's strata have more than %s combinations",
                            text_count(MODEL_MAX_CELLS).text);
        }
        for (size_t person = 0; person < contacts->people; person++) {
            people->group_of[person] = people->group_of[person] * (uint32_t)stratum->axis.count +
                                       stratum->positions[person];
        }
    }
    return true;
}

// As in ` whose age is 0-4`.
static const char *group_name(const Model *model, size_t group) {
    const Contacts *contacts = model->contacts;
    Text name = {.arena = model->arena};
    size_t stride = model->people->groups;
    for (size_t i = 0; i < contacts->strata.count; i++) {
        const JoinAxis *axis = &contacts->strata.items[i].axis;
        if (model->people->grouped_by >> i & 1) {
            stride /= axis->count;
            const Symbol *symbol = model_find(model, SYMBOL_DIMENSION, axis->name);
            text_printf(&name, " %s %s is %s", name.length ? "and whose" : "whose", axis->name,
                        dimension_label(model->arena, &symbol->dimension,
                                        (int64_t)(group / stride % axis->count)));
        }
    }
    return text_string(&name);
}

// The column of states.

static bool match_state(Model *model, size_t label, Error *error) {
    const Contacts *contacts = model->contacts;
    const char *name = contacts->states.axis.labels[label];
    const Place place = contacts->state_places[label];
    const Symbol *symbol = model_find(model, SYMBOL_COMPARTMENT, name);
    if (!name[0]) {
        return true;
    }
    if (!symbol || symbol->kind != SYMBOL_COMPARTMENT) {
        Suggestion suggestion = {.typed = name};
        model_offer_names(model, SYMBOL_COMPARTMENT, SYMBOL_COMPARTMENT, &suggestion);
        error_record(error, STATUS_INPUT, place, "the state '%s' is not a compartment", name);
        error_suggest(error, &suggestion);
        return false;
    }
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        if (stratum_of_axis(contacts, symbol, axis) < 0) {
            error_record(error, STATUS_INPUT, place,
                         "'%s' is indexed by '%s', but nothing says which this person has", name,
                         symbol->binders.items[axis].name);
            return error_hint(error, "give it in a column, and list that under 'strata'");
        }
    }
    model->people->states[label] = symbol;
    return true;
}

static int given_count(const People *people, const Symbol *compartment, int64_t element) {
    const int64_t key[] = {compartment->id, element};
    const int count = map_get(&people->given, key, sizeof key);
    return count == MAP_ABSENT ? 0 : count;
}

static const Symbol *given_state(const Model *model, size_t person) {
    const uint32_t *labels = model->contacts->states.positions;
    return labels ? model->people->states[labels[person]] : NULL;
}

static bool read_states(Model *model, Error *error) {
    const Contacts *contacts = model->contacts;
    People *people = model->people;
    const size_t labels = contacts->states.positions ? contacts->states.axis.count : 0;
    people->states = ARENA_NEW(model->arena, const Symbol *, labels);
    for (size_t label = 0; label < labels; label++) {
        if (!match_state(model, label, error)) {
            return false;
        }
    }
    for (size_t person = 0; person < contacts->people; person++) {
        const Symbol *state = given_state(model, person);
        if (state) {
            const int64_t key[] = {state->id, people_element(model, state, person)};
            map_put(&people->given, key, sizeof key, given_count(people, state, key[1]) + 1);
        }
    }
    return true;
}

bool people_declare(Model *model, Error *error) {
    const YamlNode *section = yaml_get(model->root, "network");
    if (!section) {
        return true;
    }
    if (model->particles) {
        return error_at(error, yaml_get_key(model->root, "particles")->place,
                        "a model can have 'particles' or 'network', but not both");
    }
    const Contacts *contacts = model->contacts;
    const Map empty = {.arena = model->arena};
    model->people = ARENA_NEW(model->arena, People, 1);
    *model->people = (People){.person = model_add_cell(model, DEPENDS_HOST | DEPENDS_SCRATCH,
                                                       TRAIT_FINITE | TRAIT_NONNEGATIVE),
                              .names = empty,
                              .leaves = empty,
                              .given = empty};
    const YamlNode *traits = yaml_get(section, "traits");
    bool ok = !traits || yaml_expect(traits, YAML_MAPPING, "'traits'", error);
    for (size_t i = 0; ok && i < contacts->attributes.count; i++) {
        ok = read_attribute(model, &contacts->attributes.items[i], error);
    }
    for (size_t i = 0; ok && traits && i < traits->count; i++) {
        ok = read_trait(model, traits->keys[i], traits->items[i], error);
    }
    return ok && model_each_symbol(model, SYMBOL_COMPARTMENT, note_strata, error) &&
           form_groups(model, section->place, error) && read_states(model, error);
}

bool people_refuse_new(Place place, Error *error) {
    return error_at(error, place,
                    "on a network, an event can only move people: a new one would have no edges") ||
           error_hint(error, "write it as in move: {from: S, to: I, count: 2}");
}

NodeId people_initial_value(Model *model, const Symbol *compartment, int64_t element,
                            NodeId written) {
    Graph *graph = model->graph;
    const int given = model->people ? given_count(model->people, compartment, element) : 0;
    return given > 0 ? IF(written, written, NUMBER(given)) : written;
}

// Adds those of a compartment whom a replica is to place to the totals of their groups.
static bool add_unplaced(Model *model, Symbol *compartment, Nodes *groups, Error *error) {
    Graph *graph = model->graph;
    const Scope scope = scope_outermost(model, compartment, CONTEXT_INITIAL, error);
    for (int64_t element = 0; element < compartment->elements; element++) {
        const int given = given_count(model->people, compartment, element);
        const int64_t group = people_group(model, compartment, element);
        const Subject subject = {"the initial value of", compartment, element,
                                 compartment->yaml->place};
        NodeId count = elements_define(model, compartment, element, error);
        count = checks_require(&scope, &subject, count, AT_MOST(NUMBER(given), count),
                               text_format(model->arena, ", but the column of states names %s",
                                           text_count((uint64_t)given).text),
                               "write 0 to take the number from the column");
        if (group < 0) {
            count = checks_require(&scope, &subject, count, AT_MOST(count, NUMBER(given)),
                                   ", but nothing says from which of the people's strata they come",
                                   "index it as the other compartments are, or move people into "
                                   "it with events at the start");
        } else {
            VECTOR_PUSH(model->arena, groups[group], SUBTRACT(count, NUMBER(given)));
        }
        if (count == NODE_NONE) {
            return false;
        }
    }
    return true;
}

bool people_check_start(Model *model, Error *error) {
    Graph *graph = model->graph;
    const People *people = model->people;
    if (!people) {
        return true;
    }
    Nodes *groups = ARENA_NEW(model->arena, Nodes, people->groups);
    for (size_t i = 0; i < model->symbols.count; i++) {
        if (model->symbols.items[i]->chains &&
            !add_unplaced(model, model->symbols.items[i], groups, error)) {
            return false;
        }
    }
    size_t *sizes = ARENA_NEW(model->arena, size_t, people->groups);
    size_t *placed = ARENA_NEW(model->arena, size_t, people->groups);
    for (size_t person = 0; person < model->contacts->people; person++) {
        sizes[people->group_of[person]]++;
        placed[people->group_of[person]] += given_state(model, person) != NULL;
    }
    Scope scope = scope_outermost(model, NULL, CONTEXT_INITIAL, error);
    scope.checks = &model->start_checks;
    for (size_t group = 0; group < people->groups; group++) {
        const char *name = group_name(model, group);
        const Symbol counted = {.name = text_format(model->arena, "people%s", name)};
        const Subject subject = {"the compartments' initial total of", &counted, 0,
                                 yaml_get_key(model->root, "compartments")->place};
        const NodeId total = ADD(algebra_total(graph, groups[group].items, groups[group].count),
                                 NUMBER((double)placed[group]));
        const char *problem =
            text_format(model->arena, ", but the network has %s", text_count(sizes[group]).text);
        if (checks_require(&scope, &subject, total, EQUAL(total, NUMBER((double)sizes[group])),
                           problem,
                           name[0] ? "everyone starts in one compartment of their own stratum"
                                   : "everyone starts in one compartment; let the first take the "
                                     "rest, as in S: size(network) - I") == NODE_NONE) {
            return false;
        }
    }
    return true;
}
