// Reads the `network` section. The people come first, then every table of edges, since those may be
// all that says who the people are, and last each layer is generated if need be, and built.
#include <float.h>
#include <string.h>

#include "expr/syntax.h"
#include "network/reader.h"

// A layer is named in expressions, so its name must be one that they can spell.
static bool is_name(const NetworkReader *reader, const YamlNode *key) {
    const Syntax *name = syntax_parse_key(reader->scratch, key->text, key->place, &(Error){0});
    return name && text_equal(name->name, key->text);
}

static bool add_layer(const NetworkReader *reader, const YamlNode *key, const char *name,
                      const YamlNode *spec) {
    Layer layer = {.name = name, .place = key->place};
    const YamlNode *directed = yaml_get(spec, "directed");
    if (!yaml_get(spec, "file") && !yaml_get(spec, "generate")) {
        return error_at(reader->error, key->place, "'%s' needs a 'file' or a 'generate'",
                        key->text) ||
               error_hint(reader->error, "write {file: contacts.csv, index: [i, j]}, or "
                                         "{generate: erdos_renyi, mean_degree: 10}");
    }
    if (directed && !yaml_boolean(directed, "'directed'", &layer.directed, reader->error)) {
        return false;
    }
    VECTOR_PUSH(reader->arena, reader->contacts->layers, layer);
    return true;
}

// Gives each layer's entry, or NULL.
static const YamlNode *const *declare_layers(const NetworkReader *reader) {
    const YamlNode *section = reader->request->section;
    const YamlNode *edges = yaml_get(section, "edges");
    const YamlNode *layers = yaml_get(section, "layers");
    Error *error = reader->error;
    if (layers && !yaml_expect(layers, YAML_MAPPING, "'layers'", error)) {
        return NULL;
    }
    if (!edges == !(layers && layers->count)) {
        error_record(error, STATUS_INPUT, section->place, "a network needs 'edges' or 'layers'%s",
                     edges ? ", but not both" : "");
        return NULL;
    }
    if (edges) {
        return add_layer(reader, yaml_get_key(section, "edges"), "", edges)
                   ? yaml_as_sequence(reader->scratch, edges)->items
                   : NULL;
    }
    for (size_t i = 0; i < layers->count; i++) {
        const YamlNode *key = layers->keys[i];
        if (i == CONTACTS_MAX_LAYERS) {
            error_record(error, STATUS_INPUT, key->place, "a network can have at most %d layers",
                         CONTACTS_MAX_LAYERS);
            return NULL;
        }
        if (!is_name(reader, key)) {
            error_record(error, STATUS_INPUT, key->place, "'%s' cannot be the name of a layer",
                         key->text);
            error_record_hint(error, "use letters, digits and '_', and start with a letter");
            return NULL;
        }
        if (!add_layer(reader, key, key->text, layers->items[i])) {
            return NULL;
        }
    }
    return layers->items;
}

static bool build_layer(NetworkReader *reader, const YamlNode *spec, EdgeList *list, Layer *layer) {
    double factor = 1;
    if (list->source) {
        edge_table_renumber(reader, list);
    } else if (!generators_run(reader, spec, layer->name, list)) {
        return false;
    }
    return reader_number(reader, spec, "weight", 0, DBL_MAX, &factor) &&
           adjacency_build(reader, list, factor, layer);
}

static bool read_layers(NetworkReader *reader, const YamlNode *const *specs, EdgeList *lists) {
    Contacts *contacts = reader->contacts;
    for (size_t i = 0; i < contacts->layers.count; i++) {
        if (!yaml_get(specs[i], "generate") && !edge_table_read(reader, specs[i], &lists[i])) {
            return false;
        }
    }
    if (!people_number(reader)) {
        return false;
    }
    for (size_t i = 0; i < contacts->layers.count; i++) {
        if (!build_layer(reader, specs[i], &lists[i], &contacts->layers.items[i])) {
            return false;
        }
        arena_free(&lists[i].memory);
    }
    if (reader->people.spec) {
        sheet_close(&reader->people);
    }
    return true;
}

static uint64_t hash_labels(uint64_t hash, const PeopleLabels *labels, size_t people) {
    for (size_t i = 0; labels->axis.labels && i < labels->axis.count; i++) {
        hash = hash_bytes(hash, labels->axis.labels[i], strlen(labels->axis.labels[i]));
    }
    return hash_bytes(hash, labels->positions, labels->positions ? people * sizeof(uint32_t) : 0);
}

static uint64_t hash_layer(uint64_t hash, const Layer *layer, size_t people) {
    const Adjacency *out = &layer->out;
    const size_t entries = out->first[people];
    const double numbers[] = {layer->directed, layer->weight, layer->period};
    hash = hash_bytes(hash, layer->name, strlen(layer->name));
    hash = hash_bytes(hash, numbers, sizeof numbers);
    hash = hash_bytes(hash, out->first, people * sizeof *out->first);
    hash = hash_bytes(hash, out->other, entries * sizeof *out->other);
    hash = hash_bytes(hash, out->weights, out->weights ? entries * sizeof *out->weights : 0);
    if (out->spells) {
        hash = hash_bytes(hash, out->first_spell, entries * sizeof *out->first_spell);
        hash = hash_bytes(hash, out->spells, out->first_spell[entries] * sizeof *out->spells);
    }
    return hash;
}

static uint64_t digest_of(const Contacts *contacts) {
    const size_t people = contacts->people;
    uint64_t hash = hash_labels(people, &contacts->states, people);
    for (size_t i = 0; contacts->identifiers && i < people; i++) {
        hash = hash_bytes(hash, contacts->identifiers[i], strlen(contacts->identifiers[i]));
    }
    for (size_t i = 0; i < contacts->strata.count; i++) {
        hash = hash_labels(hash, &contacts->strata.items[i], people);
    }
    for (size_t i = 0; i < contacts->attributes.count; i++) {
        hash = hash_bytes(hash, contacts->attributes.items[i].values, people * sizeof(double));
    }
    for (size_t i = 0; i < contacts->layers.count; i++) {
        hash = hash_layer(hash, &contacts->layers.items[i], people);
    }
    return hash;
}

bool contacts_read(const ContactsRequest *request, Contacts *contacts, Error *error) {
    if (!yaml_check_keys(request->section,
                         YAML_WORDS("people", "edges", "layers", "traits", "ever", "line_list"),
                         "'network'", error)) {
        return false;
    }
    Arena scratch = {0};
    NetworkReader reader = {request,
                            contacts,
                            request->files->arena,
                            &scratch,
                            .identifiers = {.by_text = {.arena = &scratch}},
                            .error = error};
    EdgeList lists[CONTACTS_MAX_LAYERS] = {0};
    const YamlNode *const *specs = declare_layers(&reader);
    const bool read = specs && people_read(&reader, yaml_get(request->section, "people")) &&
                      read_layers(&reader, specs, lists);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        arena_free(&lists[i].memory);
    }
    arena_free(&scratch);
    contacts->digest = read ? digest_of(contacts) : 0;
    return read;
}
