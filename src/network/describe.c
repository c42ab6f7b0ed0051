// What `episim check` says of a network: the figures by which a user can tell that it is theirs.
#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"
#include "network/contacts.h"

enum { MOST_LABELS = 8 };

static void describe_labels(const char *title, const PeopleLabels *labels, size_t people,
                            Text *out) {
    const JoinAxis *axis = &labels->axis;
    size_t *counts = ARENA_NEW(out->arena, size_t, axis->count);
    for (size_t person = 0; person < people; person++) {
        counts[labels->positions[person]]++;
    }
    text_printf(out, "  %s:", title);
    for (size_t i = 0; i < axis->count && i < MOST_LABELS; i++) {
        const char *label = axis->labels ? axis->labels[i] : text_format(out->arena, "%zu", i + 1);
        text_printf(out, "%s %s in %s", i ? "," : "", text_count(counts[i]).text,
                    label[0] ? utf8_printable(out->arena, label) : "none");
    }
    text_add(out, axis->count > MOST_LABELS ? ", ...\n" : "\n");
}

static void describe_attribute(const PeopleAttribute *attribute, size_t people, Text *out) {
    double least = INFINITY, most = -INFINITY, sum = 0;
    for (size_t person = 0; person < people; person++) {
        least = fmin(least, attribute->values[person]);
        most = fmax(most, attribute->values[person]);
        sum += attribute->values[person];
    }
    text_printf(out, "  %s: from %.6g to %.6g, mean %.6g\n",
                utf8_printable(out->arena, attribute->name), least, most, sum / (double)people);
}

static void describe_degrees(const char *title, const Adjacency *adjacency, size_t people,
                             Text *out) {
    double least = INFINITY, most = 0, squares = 0;
    for (size_t person = 0; person < people; person++) {
        const double degree = adjacency->first[person + 1] - adjacency->first[person];
        least = fmin(least, degree);
        most = fmax(most, degree);
        squares += degree * degree;
    }
    text_printf(out, "    %s from %.0f to %.0f, mean %.6g, mean square %.6g\n", title, least, most,
                adjacency->first[people] / (double)people, squares / (double)people);
}

static void describe_weights(const Layer *layer, size_t people, Text *out) {
    const Adjacency *rows = &layer->out;
    const size_t entries = rows->first[people];
    const size_t count = rows->spells ? rows->first_spell[entries] : entries;
    const double copies = layer->directed ? 1 : 2;
    double least = INFINITY, most = 0, sum = 0, first = INFINITY, last = 0, time = 0;
    for (size_t i = 0; i < count; i++) {
        const Spell spell =
            rows->spells ? rows->spells[i] : (Spell){.weight = adjacency_weight(layer, rows, i)};
        least = spell.weight < least ? spell.weight : least;
        most = spell.weight > most ? spell.weight : most;
        first = spell.start < first ? spell.start : first;
        last = spell.end > last ? spell.end : last;
        sum += spell.weight;
        time += spell.end - spell.start;
    }
    if (least < most) {
        text_printf(out, "    weights from %.6g to %.6g, %.10g in all\n", least, most,
                    sum / copies);
    } else {
        text_printf(out, "    every weight is %.6g\n", most);
    }
    if (rows->spells) {
        const size_t spells = count / (size_t)copies;
        text_printf(out,
                    "    %s unbroken contact%s from %.6g to %.6g units of time after the start, "
                    "lasting %.6g in all",
                    text_count(spells).text, text_plural(spells), first, last, time / copies);
        text_add(out, layer->period > 0
                          ? text_format(out->arena, ", repeated every %.6g\n", layer->period)
                          : ", and none later\n");
    }
}

static void describe_layer(const Layer *layer, size_t people, Text *out) {
    text_printf(out, "  %s%s%s %sdirected edge%s\n", layer->name, layer->name[0] ? ": " : "",
                text_count(layer->edges).text, layer->directed ? "" : "un",
                text_plural(layer->edges));
    if (layer->edges == 0) {
        return;
    }
    describe_degrees(layer->directed ? "out-degrees" : "degrees", &layer->out, people, out);
    if (layer->directed) {
        describe_degrees("in-degrees", &layer->in, people, out);
    }
    describe_weights(layer, people, out);
}

static uint32_t root_of(uint32_t *parents, uint32_t person) {
    while (parents[person] != person) {
        person = parents[person] = parents[parents[person]];
    }
    return person;
}

// Over all the layers, whatever the edges' directions and times.
static void describe_components(const Contacts *contacts, Text *out) {
    Arena scratch = {0};
    uint32_t *parents = ARENA_NEW(&scratch, uint32_t, contacts->people);
    uint32_t *sizes = ARENA_NEW(&scratch, uint32_t, contacts->people);
    for (uint32_t person = 0; person < contacts->people; person++) {
        parents[person] = person;
    }
    for (size_t i = 0; i < contacts->layers.count; i++) {
        const Layer *layer = &contacts->layers.items[i];
        for (uint32_t person = 0; person < contacts->people; person++) {
            for (size_t k = layer->out.first[person]; k < layer->out.first[person + 1]; k++) {
                if (layer->directed || layer->out.other[k] < person) {
                    const uint32_t a = root_of(parents, person);
                    const uint32_t b = root_of(parents, layer->out.other[k]);
                    parents[a > b ? a : b] = a > b ? b : a;
                }
            }
        }
    }
    size_t largest = 0, alone = 0;
    for (uint32_t person = 0; person < contacts->people; person++) {
        const size_t size = ++sizes[root_of(parents, person)];
        largest = size > largest ? size : largest;
        alone += (size_t)(size == 1) - (size == 2);
    }
    text_printf(out, "  the largest connected part holds %s, and %s ha%s no edge\n",
                text_count(largest).text, text_count(alone).text, alone == 1 ? "s" : "ve");
    arena_free(&scratch);
}

void contacts_describe(const Contacts *contacts, Text *out) {
    const size_t people = contacts->people;
    text_printf(out, "\nA network of %s %s, with the checksum %016" PRIx64 "\n",
                text_count(people).text, people == 1 ? "person" : "people", contacts->digest);
    for (size_t i = 0; i < contacts->strata.count; i++) {
        const PeopleLabels *stratum = &contacts->strata.items[i];
        describe_labels(stratum->axis.name, stratum, people, out);
    }
    for (size_t i = 0; i < contacts->attributes.count; i++) {
        describe_attribute(&contacts->attributes.items[i], people, out);
    }
    if (contacts->states.positions) {
        describe_labels("at the start", &contacts->states, people, out);
    }
    for (size_t i = 0; i < contacts->layers.count; i++) {
        describe_layer(&contacts->layers.items[i], people, out);
    }
    describe_components(contacts, out);
}
