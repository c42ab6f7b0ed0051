// From a list of edges to compressed sparse rows, in time that is all but linear.
//
// A counting sort brings together the edges of each pair, whose lower end comes first unless the
// layer is directed. Those are merged into one pair, with one weight or with spells that do not
// overlap. Dealing the sorted pairs out to their ends then leaves every row in rising order. The
// result does not depend on the order of the list.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "network/reader.h"

// The distinct pairs, in rising order.
typedef struct {
    const NetworkReader *reader;
    const EdgeList *list;
    const Layer *layer;
    Arena *scratch;
    double factor;
    size_t count;
    Edge *ends;
    double *weights;
    uint32_t *first_spell; // or NULL
    VECTOR(Spell) spells;
    struct Meeting *meetings; // room for those of one pair
    size_t meeting_room;
} Pairs;

static Edge pair_of(const Pairs *pairs, size_t edge) {
    const Edge given = pairs->list->edges.items[edge];
    return pairs->layer->directed || given.from < given.to ? given : (Edge){given.to, given.from};
}

// Nearly all the time would go in waiting for memory, so loops ask for it AHEAD turns early.
enum { MOST_SORTED_BY_INSERTION = 48, AHEAD = 16 };

static void sort_keys(uint64_t *keys, size_t count) {
    if (count > MOST_SORTED_BY_INSERTION) {
        qsort(keys, count, sizeof *keys, number_compare_uint64);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
        }
        keys[at] = key;
    }
}

// Turns the count of each row, which stands two places late, into the row's start, which stands one
// place late. Adding 1 there for each of the row's entries then leaves every start in its place.
static void add_up(uint32_t *first, size_t rows) {
    for (size_t i = 2; i < rows + 2; i++) {
        first[i] += first[i - 1];
    }
}

// Messages.

static double weight_of(const Pairs *pairs, uint32_t edge) {
    return pairs->list->weights ? pairs->list->weights[edge] : 1;
}

static const char *name_of(const Pairs *pairs, uint32_t person) {
    const char *const *identifiers = pairs->reader->contacts->identifiers;
    return identifiers ? identifiers[person] : text_format(pairs->scratch, "%u", person + 1);
}

// Points at the later of two rows, and names the earlier.
static bool refuse_rows(const Pairs *pairs, uint32_t one, uint32_t other, const char *how) {
    const EdgeList *list = pairs->list;
    const uint32_t earlier = one < other ? one : other;
    const uint32_t later = one < other ? other : one;
    const Edge edge = list->edges.items[later];
    const double weights[] = {weight_of(pairs, later), weight_of(pairs, earlier)};
    return error_at(pairs->reader->error, ((Place){list->source, list->offsets[later]}),
                    "lines %zu and %zu both join '%s' and '%s'%s%s",
                    place_position((Place){list->source, list->offsets[earlier]}).line,
                    place_position((Place){list->source, list->offsets[later]}).line,
                    name_of(pairs, edge.from), name_of(pairs, edge.to), how,
                    weights[0] == weights[1]
                        ? ""
                        : text_format(pairs->scratch, ", with the different weights %s and %s",
                                      text_number(weights[1]).text, text_number(weights[0]).text));
}

// Static edges. Each key holds the pair's second person, and below that the edge's position.

static bool check_repeats(const Pairs *pairs, const uint64_t *keys, size_t count) {
    const Edge *edges = pairs->list->edges.items;
    Error *error = pairs->reader->error;
    for (size_t later = 1; later < count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (edges[(uint32_t)keys[earlier]].from == edges[(uint32_t)keys[later]].from) {
                return refuse_rows(pairs, (uint32_t)keys[earlier], (uint32_t)keys[later], "") ||
                       error_hint(error, "add 'repeats: sum' beside 'file' to add such rows up, "
                                         "'repeats: max' to count them once, or 'time' if they "
                                         "are meetings at different times");
            }
        }
    }
    return weight_of(pairs, (uint32_t)keys[0]) == weight_of(pairs, (uint32_t)keys[1]) ||
           refuse_rows(pairs, (uint32_t)keys[0], (uint32_t)keys[1], "") ||
           error_hint(error, "add 'directed: true' beside 'file' if the two directions differ, or "
                             "'repeats: sum' or 'repeats: max' to make one edge of them");
}

// Sums are made from the smallest weight up, whatever the order of the rows.
static double sum_of(const Pairs *pairs, const uint64_t *keys, size_t count) {
    Arena scratch = {0};
    double few[MOST_SORTED_BY_INSERTION];
    double *weights = count <= COUNT_OF(few) ? few : ARENA_NEW(&scratch, double, count);
    for (size_t i = 0; i < count; i++) {
        weights[i] = weight_of(pairs, (uint32_t)keys[i]);
    }
    qsort(weights, count, sizeof *weights, number_compare);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i];
    }
    arena_free(&scratch);
    return sum;
}

static bool merge_weights(const Pairs *pairs, const uint64_t *keys, size_t count, double *weight) {
    if (count > 1 && pairs->list->repeats == REPEATS_SUM) {
        *weight = sum_of(pairs, keys, count) * pairs->factor;
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        *weight = fmax(*weight, weight_of(pairs, (uint32_t)keys[i]) * pairs->factor);
    }
    return count == 1 || pairs->list->repeats == REPEATS_MAX || check_repeats(pairs, keys, count);
}

// Temporal edges.

typedef struct Meeting {
    double start, end; // the start comes first, for number_compare
    uint32_t edge;
} Meeting;

// Within one period, where a meeting that crosses its end becomes two.
static size_t list_meetings(Pairs *pairs, const uint64_t *keys, size_t count) {
    const EdgeList *list = pairs->list;
    if (2 * count > pairs->meeting_room) {
        pairs->meeting_room = 4 * count;
        pairs->meetings = ARENA_NEW(pairs->scratch, Meeting, pairs->meeting_room);
    }
    const double period = list->period;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t edge = (uint32_t)keys[i];
        const double shift = period > 0 ? floor(list->starts[edge] / period) * period : 0;
        const double start = fmax(list->starts[edge] - shift, 0);
        const double end = list->ends[edge] - shift;
        const bool crosses = period > 0 && end > period;
        pairs->meetings[listed++] = (Meeting){start, crosses ? period : end, edge};
        if (crosses) {
            pairs->meetings[listed++] = (Meeting){0, fmin(end - period, start), edge};
        }
    }
    qsort(pairs->meetings, listed, sizeof(Meeting), number_compare);
    return listed;
}

// As 0.1 + 0.2 does, an end may pass the next start by a rounding.
static const double ROUNDING = 1e-14;

static void add_spell(Pairs *pairs, Meeting meeting, double *largest) {
    const double unit = pairs->list->time_unit;
    const Spell spell = {meeting.start / unit, meeting.end / unit,
                         weight_of(pairs, meeting.edge) * pairs->factor};
    if (spell.start < spell.end && spell.weight > 0) {
        VECTOR_PUSH(pairs->scratch, pairs->spells, spell);
        *largest = fmax(*largest, spell.weight);
    }
}

static bool merge_spells(Pairs *pairs, const uint64_t *keys, size_t count, double *weight) {
    const size_t listed = list_meetings(pairs, keys, count);
    Meeting open = pairs->meetings[0];
    for (size_t i = 1; i < listed; i++) {
        const Meeting next = pairs->meetings[i];
        const double slack = ROUNDING * fmax(fabs(pairs->list->ends[open.edge]), open.end);
        const bool alike = weight_of(pairs, open.edge) == weight_of(pairs, next.edge);
        if (next.end <= next.start + slack) {
            continue;
        }
        if (alike && next.start <= open.end + slack) {
            open = next.end > open.end ? (Meeting){open.start, next.end, next.edge} : open;
            continue;
        }
        if (next.start < open.end - slack) {
            return refuse_rows(pairs, open.edge, next.edge, " at the same time") ||
                   error_hint(pairs->reader->error,
                              "give each pair one weight at a time, or put the rows in different "
                              "layers%s",
                              pairs->layer->directed
                                  ? ""
                                  : "; add 'directed: true' if the two directions differ");
        }
        open.end = fmin(open.end, next.start);
        add_spell(pairs, open, weight);
        open = next;
    }
    add_spell(pairs, open, weight);
    pairs->first_spell[pairs->count + 1] = (uint32_t)pairs->spells.count;
    return true;
}

// Pairs.

static bool merge_row(Pairs *pairs, uint32_t person, const uint64_t *keys, size_t count) {
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && keys[end] >> 32 == keys[first] >> 32) {
            end++;
        }
        double weight = 0;
        if (!(pairs->first_spell ? merge_spells(pairs, keys + first, end - first, &weight)
                                 : merge_weights(pairs, keys + first, end - first, &weight))) {
            return false;
        }
        if (!isfinite(weight)) {
            return error_at(pairs->reader->error, pairs->layer->place,
                            "the weights of these edges are too large to be numbers");
        }
        if (weight > 0) {
            pairs->ends[pairs->count] = (Edge){person, (uint32_t)(keys[first] >> 32)};
            pairs->weights[pairs->count++] = weight;
        }
    }
    return true;
}

static bool find_pairs(Pairs *pairs) {
    const size_t people = pairs->reader->contacts->people;
    const size_t edges = pairs->list->edges.count;
    Arena scratch = {0};
    uint32_t *first = ARENA_NEW(&scratch, uint32_t, people + 2);
    uint64_t *keys = ARENA_NEW(&scratch, uint64_t, edges);
    for (size_t i = 0; i < edges; i++) {
        first[pair_of(pairs, i).from + 2]++;
    }
    add_up(first, people);
    for (size_t i = 0; i < edges; i++) {
        const Edge pair = pair_of(pairs, i);
        if (i + AHEAD + AHEAD < edges) {
            __builtin_prefetch(&first[pair_of(pairs, i + AHEAD + AHEAD).from + 1]);
            __builtin_prefetch(&keys[first[pair_of(pairs, i + AHEAD).from + 1]]);
        }
        keys[first[pair.from + 1]++] = (uint64_t)pair.to << 32 | i;
    }
    pairs->ends = ARENA_NEW(pairs->scratch, Edge, edges);
    pairs->weights = ARENA_NEW(pairs->scratch, double, edges);
    pairs->first_spell =
        pairs->list->starts ? ARENA_NEW(pairs->scratch, uint32_t, edges + 1) : NULL;
    bool merged = true;
    for (uint32_t person = 0; merged && person < people; person++) {
        const size_t count = first[person + 1] - first[person];
        for (size_t i = first[person] + AHEAD;
             pairs->list->weights && i < first[person + 1] + AHEAD && i < edges; i++) {
            __builtin_prefetch(&pairs->list->weights[(uint32_t)keys[i]]);
        }
        sort_keys(keys + first[person], count);
        merged = merge_row(pairs, person, keys + first[person], count);
    }
    arena_free(&scratch);
    return merged;
}

// Rows.

static void copy_spells(const Pairs *pairs, const uint32_t *pair_at, size_t entries, size_t copies,
                        Adjacency *adjacency) {
    Arena *arena = pairs->reader->arena;
    uint32_t *first = ARENA_NEW(arena, uint32_t, entries + 1);
    Spell *spells = ARENA_NEW(arena, Spell, copies * pairs->spells.count);
    for (size_t entry = 0; entry < entries; entry++) {
        const uint32_t *own = pairs->first_spell + pair_at[entry];
        memcpy(spells + first[entry], pairs->spells.items + own[0],
               (own[1] - own[0]) * sizeof *spells);
        first[entry + 1] = first[entry] + own[1] - own[0];
    }
    adjacency->first_spell = first;
    adjacency->spells = spells;
}

// Lists each pair under its first person, its second, or both.
static Adjacency deal(const Pairs *pairs, bool under_first, bool under_second, bool weighted) {
    Arena *arena = pairs->reader->arena;
    const size_t people = pairs->reader->contacts->people;
    const size_t copies = (size_t)under_first + under_second;
    const size_t entries = copies * pairs->count;
    uint32_t *first = ARENA_NEW(arena, uint32_t, people + 2);
    uint32_t *other = ARENA_NEW(arena, uint32_t, entries);
    double *weights = weighted ? ARENA_NEW(arena, double, entries) : NULL;
    uint32_t *pair_at = pairs->first_spell ? ARENA_NEW(pairs->scratch, uint32_t, entries) : NULL;
    for (size_t i = 0; i < pairs->count; i++) {
        first[pairs->ends[i].from + 2] += under_first;
        first[pairs->ends[i].to + 2] += under_second;
    }
    add_up(first, people);
    for (uint32_t i = 0; i < pairs->count; i++) {
        const uint32_t ends[] = {pairs->ends[i].from, pairs->ends[i].to};
        if (i + AHEAD + AHEAD < pairs->count) {
            const uint32_t soon = first[pairs->ends[i + AHEAD].to + 1];
            __builtin_prefetch(&first[pairs->ends[i + AHEAD + AHEAD].to + 1]);
            __builtin_prefetch(&other[soon]);
            __builtin_prefetch(weights ? &weights[soon] : NULL);
        }
        for (size_t side = !under_first; side <= under_second; side++) {
            const uint32_t entry = first[ends[side] + 1]++;
            other[entry] = ends[!side];
            if (weights) {
                weights[entry] = pairs->weights[i];
            }
            if (pair_at) {
                pair_at[entry] = i;
            }
        }
    }
    Adjacency adjacency = {first, other, .weights = weights};
    if (pair_at) {
        copy_spells(pairs, pair_at, entries, copies, &adjacency);
    }
    return adjacency;
}

bool adjacency_build(const NetworkReader *reader, const EdgeList *list, double factor,
                     Layer *layer) {
    Arena scratch = {0};
    Pairs pairs = {reader, list, layer, &scratch, .factor = factor};
    const bool found = find_pairs(&pairs);
    if (found) {
        bool weighted = false;
        for (size_t i = 1; i < pairs.count && !weighted; i++) {
            weighted = pairs.weights[i] != pairs.weights[0];
        }
        layer->edges = pairs.count;
        layer->weight = weighted || pairs.count == 0 ? 1 : pairs.weights[0];
        layer->period = list->starts ? list->period / list->time_unit : 0;
        layer->out = deal(&pairs, true, !layer->directed, weighted);
        layer->in = layer->directed ? deal(&pairs, false, true, weighted) : layer->out;
    }
    arena_free(&scratch);
    return found;
}
