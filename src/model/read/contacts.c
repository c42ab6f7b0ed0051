// The network is read before the parameters are, so that one such as `N: size(network)` can be
// read by the network's own constants, as in `weight: 1 / N`.
#include "network/contacts.h"
#include "model/expand/expand.h"
#include "model/read/timeline.h"

static bool read_constant(void *model, const YamlNode *yaml, const char *what, double *value,
                          Error *error) {
    const Scope scope = scope_outermost(model, NULL, CONTEXT_PARAMETER, error);
    return expand_constant(&scope, yaml, what, value);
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
                                     .start_day = model->time.start_day,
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
    return syntax_is_bare(name) && text_equal(name->name, "network") &&
           !(rival && rival->kind == SYMBOL_DIMENSION) && !scope_binding(scope, "network");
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
    return graph_literal(model->graph, (double)model->contacts->people);
}
