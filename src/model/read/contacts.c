// The network is read before the parameters are, so that one such as `N: size(network)` can be
// read by the network's own constants, as in `weight: 1 / N`.
#include "network/contacts.h"
#include <string.h>

#include "model/expand/expand.h"
#include "model/expand/formula.h"
#include "model/read/timeline.h"

static bool read_constant(void *model, const YamlNode *yaml, const char *what, double *value,
                          Error *error) {
    return formula_constant(model, yaml, what, value, error);
}

static const JoinAxis *find_dimension(void *model, const YamlNode *name, Error *error) {
    const Binder binder = {.name = name->text, .range = name->text, .place = name->place};
    Binding binding;
    return binding_open(model, &binder, &binding, error) ? &binding.dimension->axis : NULL;
}

bool model_read_contacts(Model *model, Error *error) {
    const YamlNode *section = yaml_get(model->root, "network");
    if (!section) {
        return true;
    }
    const ContactsRequest request = {.files = &model->files,
                                     .section = section,
                                     .start = model->time.start,
                                     .duration = model_duration(model),
                                     .start_day = timeline_day_at(&model->time, 0),
                                     .unit_seconds = timeline_unit_seconds,
                                     .context = model,
                                     .constant = read_constant,
                                     .dimension = find_dimension};
    Contacts *contacts = ARENA_NEW(model->arena, Contacts, 1);
    model->contacts = contacts;
    return contacts_read(&request, contacts, error);
}

bool contacts_is_size(const Scope *scope, const Syntax *call) {
    if (!text_equal(call->name, "size")) {
        return false;
    }
    const Syntax *name = syntax_operand(call, 0);
    const Symbol *rival = model_find(scope->model, SYMBOL_DIMENSION, "network");
    return name->kind == SYNTAX_NAME && text_equal(name->name, "network") &&
           !(rival && rival->kind == SYMBOL_DIMENSION) && !scope_binding(scope, "network");
}

// A subscript of `network`: an index over one of the people's strata, or a label that only one has.
static bool find_stratum(const Scope *scope, const Syntax *subscript, int64_t *wanted) {
    const Contacts *contacts = scope->model->contacts;
    const Binding *index = syntax_is_bare(subscript) ? scope_binding(scope, subscript->name) : NULL;
    size_t found = 0;
    bool twice = false;
    for (size_t i = 0; i < contacts->strata.count; i++) {
        const char *name = contacts->strata.items[i].axis.name;
        const Dimension *dimension = &model_find(scope->model, SYMBOL_DIMENSION, name)->dimension;
        const int64_t position =
            index && index->dimension == dimension ? index->position
            : subscript->kind == SYNTAX_LABEL
                ? dimension_find(dimension, subscript->name, subscript->place, &(Error){0})
                : -1;
        if (position >= 0) {
            found++;
            twice |= wanted[i] >= 0;
            wanted[i] = position;
        }
    }
    if (found != 1 || twice) {
        expand_fail(scope, subscript->place,
                    "write size(network[age]) or size(network[\"0-4\"]), and list 'age' under "
                    "'strata' of the network's 'people'",
                    "this does not pick one stratum of the network's people");
    }
    return found == 1 && !twice;
}

// One pass over the people counts all the strata of the dimensions that are picked.
static NodeId size_of_stratum(const Scope *scope, const Syntax *name) {
    Model *model = scope->model;
    const Contacts *contacts = model->contacts;
    const size_t rank = contacts->strata.count;
    // A key is a mark that no other has, and a position or -1 for each dimension.
    Map *known = &model->expansion.elements;
    int64_t wanted[1 + MAX_RANK] = {INT64_MIN}, key[1 + MAX_RANK] = {INT64_MIN};
    const size_t bytes = (1 + rank) * sizeof *key;
    memset(wanted + 1, -1, rank * sizeof *wanted);
    for (size_t i = 0; i < name->operands.count; i++) {
        if (!find_stratum(scope, syntax_operand(name, i), wanted + 1)) {
            return NODE_NONE;
        }
    }
    int64_t picked = 0;
    for (size_t i = 0; i < rank; i++) {
        picked = 2 * picked + (wanted[1 + i] >= 0);
    }
    const int64_t counted[] = {INT64_MIN + 1, picked};
    const size_t people =
        map_get(known, counted, sizeof counted) == MAP_ABSENT ? contacts->people : 0;
    map_put(known, counted, sizeof counted, 0);
    for (size_t person = 0; person < people; person++) {
        for (size_t i = 0; i < rank; i++) {
            key[1 + i] =
                wanted[1 + i] < 0 ? -1 : (int64_t)contacts->strata.items[i].positions[person];
        }
        const int before = map_get(known, key, bytes);
        map_put(known, key, bytes, before == MAP_ABSENT ? 1 : before + 1);
    }
    const int count = map_get(known, wanted, bytes);
    return graph_literal(model->graph, count == MAP_ABSENT ? 0 : count);
}

NodeId contacts_expand_size(const Scope *scope, const Syntax *call) {
    const Model *model = scope->model;
    if (!yaml_get(model->root, "network")) {
        return expand_fail(scope, call->place, "", "the model has no 'network' section");
    }
    if (!model->contacts || model->contacts->people == 0) {
        return expand_fail(scope, call->place, "",
                           "size(network) is not known until 'time' and the network's people have "
                           "been read, and they depend on this");
    }
    const Syntax *name = syntax_operand(call, 0);
    return syntax_is_bare(name) ? graph_literal(model->graph, (double)model->contacts->people)
                                : size_of_stratum(scope, name);
}
