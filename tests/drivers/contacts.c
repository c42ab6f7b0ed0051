// contacts MODEL [NAME=VALUE...]: prints the model's network as JSON.
#include "network/contacts.h"

#include <stdio.h>

#include "model/model.h"

static void print_wholes(const char *name, const uint32_t *values, size_t count) {
    printf("\"%s\": [", name);
    for (size_t i = 0; values && i < count; i++) {
        printf("%s%u", i ? "," : "", values[i]);
    }
    printf("], ");
}

// As bytes, so that nothing needs escaping.
static void print_texts(const char *name, const char *const *texts, size_t count) {
    printf("\"%s\": [", name);
    for (size_t i = 0; texts && i < count; i++) {
        printf("%s\"", i ? "," : "");
        for (const char *at = texts[i]; *at; at++) {
            printf("%02x", (unsigned char)*at);
        }
        printf("\"");
    }
    printf("], ");
}

static void print_rows(const Layer *layer, const Adjacency *rows, size_t people) {
    const size_t entries = rows->first[people];
    printf("{");
    print_wholes("first", rows->first, people + 1);
    print_wholes("other", rows->other, entries);
    print_wholes("first_spell", rows->first_spell, entries + 1);
    printf("\"spells\": [");
    for (size_t i = 0; rows->spells && i < rows->first_spell[entries]; i++) {
        const Spell spell = rows->spells[i];
        printf("%s[%.17g,%.17g,%.17g]", i ? "," : "", spell.start, spell.end, spell.weight);
    }
    printf("], \"weights\": [");
    for (size_t i = 0; i < entries; i++) {
        printf("%s%.17g", i ? "," : "", adjacency_weight(layer, rows, i));
    }
    printf("]}");
}

static void print_contacts(const Contacts *contacts) {
    const size_t people = contacts->people;
    printf("{\"people\": %zu, ", people);
    print_texts("identifiers", contacts->identifiers, people);
    print_texts("state_labels", contacts->states.axis.labels, contacts->states.axis.count);
    print_wholes("states", contacts->states.positions, people);
    for (size_t i = 0; i < contacts->strata.count; i++) {
        print_wholes(contacts->strata.items[i].axis.name, contacts->strata.items[i].positions,
                     people);
    }
    for (size_t i = 0; i < contacts->attributes.count; i++) {
        printf("\"%s\": [", contacts->attributes.items[i].name);
        for (size_t person = 0; person < people; person++) {
            printf("%s%.17g", person ? "," : "", contacts->attributes.items[i].values[person]);
        }
        printf("], ");
    }
    printf("\"layers\": {");
    for (size_t i = 0; i < contacts->layers.count; i++) {
        const Layer *layer = &contacts->layers.items[i];
        printf("%s\"%s\": {\"edges\": %zu, \"period\": %.17g, \"out\": ", i ? "," : "", layer->name,
               layer->edges, layer->period);
        print_rows(layer, &layer->out, people);
        printf(", \"in\": ");
        print_rows(layer, &layer->in, people);
        printf("}");
    }
    printf("}}\n");
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error error = {0};
    const ModelOptions options = {.settings = (const char *const *)argv + 2,
                                  .setting_count = (size_t)argc - 2};
    const Model *model = model_load(&arena, argv[1], &options, &error);
    if (model) {
        print_contacts(model->contacts);
    } else {
        fprintf(stderr, "%s\n", error_report(&error, "error").text);
    }
    arena_free(&arena);
    return model ? 0 : (int)error.status;
}
