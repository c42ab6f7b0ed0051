// The network goes to a device as two arrays, one of 32-bit words and one of reals, and a layout
// that says where each part begins. So a kernel's source does not depend on the network's size.
#include "individuals/arrays.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/size.h"

// A layer whose edges are there for less of the time than this would waste most proposals.
static const double LEAST_PRESENCE = 0.05;
// More pools share longer blocks, so that their trees take at most 9 bytes a person together.
enum { POOLS_A_CHUNK = 32 };

bool arrays_follow(const Individuals *individuals, int layer) {
    const Model *model = individuals->model;
    const Layer *own = &model->contacts->layers.items[layer];
    const Adjacency *out = &own->out;
    if (!out->first_spell || individuals->shape->watched >> layer & 1) {
        return out->first_spell != NULL;
    }
    const double span = own->period > 0 ? own->period : model_duration(model);
    double present = 0, proposed = 0;
    for (size_t entry = 0; entry < out->first[model->contacts->people]; entry++) {
        proposed += adjacency_weight(own, out, entry) * span;
        for (size_t i = out->first_spell[entry]; i < out->first_spell[entry + 1]; i++) {
            const Spell spell = out->spells[i];
            present += spell.weight * fmax(0, fmin(spell.end, span) - fmax(spell.start, 0));
        }
    }
    return present < LEAST_PRESENCE * proposed;
}

// The state.

static TreeShape shape_tree(size_t leaves) {
    TreeShape tree = {0};
    size_t nodes[MOST_LEVELS];
    do {
        leaves = nodes[tree.levels++] = size_divide_up(leaves, NODE_WIDTH);
    } while (leaves > 1);
    for (size_t level = 0; level < tree.levels; level++) {
        tree.level_starts[level] = tree.nodes;
        tree.nodes += (uint)nodes[tree.levels - 1 - level];
    }
    return tree;
}

void arrays_lay_out_state(Plan *plan) {
    const Individuals *individuals = plan->section;
    const Model *model = plan->model;
    StateShape *shape = individuals->shape;
    NetworkLayout *layout = &shape->layout;
    const size_t people = model->contacts->people, marks = individuals_mark_bytes(individuals);
    const size_t chunks = size_divide_up(shape->pools, POOLS_A_CHUNK);
    *layout = (NetworkLayout){.people = (uint)people,
                              .most_weight = (uint)size_min(UINT16_MAX, UINT32_MAX / people),
                              .blocks = (uint)size_divide_up(people, chunks * NODE_WIDTH)};
    layout->pools = shape_tree(layout->blocks);
    layout->deadlines = model->stays ? shape_tree(people) : (TreeShape){0};
    const size_t padded = layout->blocks * chunks * NODE_WIDTH;
    layout->cohort_lines = (uint)size_divide_up(padded * sizeof(uint16_t), LINE_BYTES);
    layout->at_ever = layout->cohort_lines;
    layout->at_weights = layout->at_ever + (uint)size_divide_up(people * marks, LINE_BYTES);
    layout->at_trees = layout->at_weights + (uint)shape->slots * layout->cohort_lines;
    layout->at_traits = layout->at_trees + (uint)shape->pools * layout->pools.nodes;
    layout->at_deadlines =
        layout->at_traits + 2 * (uint)model->people->traits.count * layout->cohort_lines;
    const size_t cells_a_line = LINE_BYTES / precision_bytes(plan->options.precision);
    layout->at_laws =
        layout->at_deadlines + layout->deadlines.nodes * (uint)(NODE_WIDTH / cells_a_line);
    layout->at_chosen = layout->at_laws + (uint)size_divide_up(shape->law_arguments, cells_a_line);
    layout->people_lines = layout->at_chosen + 2 * individuals->has_moves * layout->cohort_lines;
    plan->trailing_cells = layout->people_lines * cells_a_line;
    plan->point_sums = individuals->marked.count * people;
    plan->sums = plan->graph->points * plan->point_sums;
    plan->observed_bytes = (double)plan->sums * sizeof(double);
    plan_define(plan, "CHUNKS", "%zu", chunks);
    plan_define(plan, "EVER_BYTES", "%zu", marks);
}

// The arrays, which are gathered as pieces and then written one by one.

typedef struct {
    const void *items;
    size_t first, count;
} Piece;

typedef struct {
    VECTOR(Piece) pieces;
    size_t count;
} Array;

typedef struct {
    Arena arena;
    const Individuals *individuals;
    size_t people;
    bool is_single;
    Array words, reals;
} Gathering;

// No piece begins at 0, which the layout uses for none.
static uint add_piece(Gathering *gathering, Array *array, const void *items, size_t count) {
    const size_t first = size_round_up(array->count + 1, NODE_WIDTH);
    VECTOR_PUSH(&gathering->arena, array->pieces, (Piece){items, first, count});
    array->count = first + count;
    return (uint)first;
}

static uint add_words(Gathering *gathering, const uint32_t *items, size_t count) {
    return add_piece(gathering, &gathering->words, items, count);
}

static uint add_reals(Gathering *gathering, const double *items, size_t count) {
    return add_piece(gathering, &gathering->reals, items, count);
}

typedef struct {
    double *times;
    size_t count; // `times` has one more, the end of the last
} Moments;

static Moments list_moments(Gathering *gathering, const Layer *layer) {
    const Adjacency *out = &layer->out;
    const size_t spells = out->first_spell[out->first[gathering->people]];
    const double end = layer->period > 0 ? layer->period : INFINITY;
    double *times = ARENA_NEW(&gathering->arena, double, 2 * spells + 2);
    for (size_t i = 0; i < spells; i++) {
        times[2 * i] = fmin(fmax(out->spells[i].start, 0), end);
        times[2 * i + 1] = fmin(fmax(out->spells[i].end, 0), end);
    }
    times[2 * spells] = end;
    qsort(times, 2 * spells + 2, sizeof *times, number_compare);
    size_t count = 0;
    for (size_t i = 1; i < 2 * spells + 2; i++) {
        count += times[i] != times[count];
        times[count] = times[i];
    }
    return (Moments){times, count};
}

// The first moment that does not begin before this time.
static uint32_t moment_at(Moments moments, double time) {
    return (uint32_t)number_rank(&time, moments.times, moments.count, sizeof time, number_compare);
}

static void add_spells(Gathering *gathering, const Adjacency *side, Moments moments,
                       AdjacencyRow *row) {
    const size_t entries = side->first[gathering->people], count = side->first_spell[entries];
    uint32_t *spells = ARENA_NEW(&gathering->arena, uint32_t, 2 * count);
    double *weights = ARENA_NEW(&gathering->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        spells[2 * i] = moment_at(moments, side->spells[i].start);
        spells[2 * i + 1] = moment_at(moments, side->spells[i].end);
        weights[i] = side->spells[i].weight;
    }
    row->first_spell = add_words(gathering, side->first_spell, entries + 1);
    row->spells = add_words(gathering, spells, 2 * count);
    row->spell_weights = add_reals(gathering, weights, count);
}

static AdjacencyRow add_side(Gathering *gathering, const Layer *layer, const Adjacency *side,
                             Moments moments) {
    const size_t entries = side->first[gathering->people];
    AdjacencyRow row = {.first = add_words(gathering, side->first, gathering->people + 1)};
    row.other = add_words(gathering, side->other, entries);
    row.weights = side->weights ? add_reals(gathering, side->weights, entries)
                                : add_reals(gathering, &layer->weight, 1);
    if (side->weights && side == &layer->out) {
        double *running = ARENA_NEW(&gathering->arena, double, entries);
        for (size_t person = 0; person < gathering->people; person++) {
            for (size_t i = side->first[person]; i < side->first[person + 1]; i++) {
                running[i] = (i > side->first[person] ? running[i - 1] : 0) + side->weights[i];
            }
        }
        row.running = add_reals(gathering, running, entries);
    }
    if (side->first_spell) {
        add_spells(gathering, side, moments, &row);
    }
    return row;
}

// Counts in `next` the people whose edges change as each moment begins, or with `touched` lists
// them from there on. `last` has the person who was last counted for each, plus 1.
static void visit_touched(const Gathering *gathering, const Layer *layer, Moments moments,
                          uint32_t *next, uint32_t *touched) {
    Arena scratch = {0};
    uint32_t *last = ARENA_NEW(&scratch, uint32_t, moments.count);
    for (uint32_t person = 0; person < gathering->people; person++) {
        for (int k = 0; k <= layer->directed; k++) {
            const Adjacency *side = k ? &layer->in : &layer->out;
            const size_t end = side->first_spell[side->first[person + 1]];
            for (size_t i = 2 * (size_t)side->first_spell[side->first[person]]; i < 2 * end; i++) {
                const Spell spell = side->spells[i / 2];
                const size_t found = moment_at(moments, i % 2 ? spell.end : spell.start);
                const size_t moment = found < moments.count ? found : 0;
                if (last[moment] != person + 1 && touched) {
                    touched[next[moment]] = person;
                }
                next[moment] += last[moment] != person + 1;
                last[moment] = person + 1;
            }
        }
    }
    arena_free(&scratch);
}

static void add_touched(Gathering *gathering, const Layer *layer, Moments moments, LayerRow *row) {
    uint32_t *first = ARENA_NEW(&gathering->arena, uint32_t, moments.count + 2);
    visit_touched(gathering, layer, moments, first + 2, NULL);
    for (size_t i = 2; i < moments.count + 2; i++) {
        first[i] += first[i - 1];
    }
    uint32_t *touched = ARENA_NEW(&gathering->arena, uint32_t, first[moments.count + 1]);
    visit_touched(gathering, layer, moments, first + 1, touched);
    row->first_touched = add_words(gathering, first, moments.count + 1);
    row->touched = add_words(gathering, touched, first[moments.count]);
}

// What single precision leaves out of the moments' starts.
static uint add_rests(Gathering *gathering, Moments moments) {
    double *rests = ARENA_NEW(&gathering->arena, double, moments.count + 1);
    for (size_t i = 0; i <= moments.count && isfinite(moments.times[i]); i++) {
        rests[i] = moments.times[i] - (float)moments.times[i];
    }
    return add_reals(gathering, rests, moments.count + 1);
}

static LayerRow add_layer(Gathering *gathering, const Layer *layer, bool is_followed) {
    LayerRow row = {.is_weighted = layer->out.weights != NULL};
    const Moments moments = layer->out.first_spell ? list_moments(gathering, layer) : (Moments){0};
    row.sides[0] = add_side(gathering, layer, &layer->out, moments);
    row.sides[1] = layer->directed ? add_side(gathering, layer, &layer->in, moments) : row.sides[0];
    if (moments.count > 0) {
        row.moments = (uint)moments.count;
        row.times = add_reals(gathering, moments.times, moments.count + 1);
    }
    if (is_followed && moments.times) {
        add_touched(gathering, layer, moments, &row);
        row.rests = gathering->is_single ? add_rests(gathering, moments) : 0;
    }
    return row;
}

// Who starts where the column of states says, and the others by group.
static void add_people(Gathering *gathering, NetworkLayout *layout) {
    const Model *model = gathering->individuals->model;
    const People *people = model->people;
    const uint32_t *labels = model->contacts->states.positions;
    const size_t cohorts = gathering->individuals->cohort_count;
    uint32_t *given = ARENA_NEW(&gathering->arena, uint32_t, gathering->people);
    uint32_t *counts = ARENA_NEW(&gathering->arena, uint32_t, cohorts);
    uint32_t *first = ARENA_NEW(&gathering->arena, uint32_t, people->groups + 2);
    uint32_t *members = ARENA_NEW(&gathering->arena, uint32_t, gathering->people);
    for (size_t person = 0; person < gathering->people; person++) {
        const Symbol *state = labels ? people->states[labels[person]] : NULL;
        if (state) {
            given[person] =
                (uint32_t)state->chains[people_element(model, state, person)].first_cell;
            counts[given[person]]++;
        } else {
            first[people->group_of[person] + 2]++;
        }
    }
    for (size_t i = 2; i < people->groups + 2; i++) {
        first[i] += first[i - 1];
    }
    for (uint32_t person = 0; person < gathering->people; person++) {
        if (given[person] == GONE) {
            members[first[people->group_of[person] + 1]++] = person;
        }
    }
    layout->given = labels ? add_words(gathering, given, gathering->people) : 0;
    layout->given_counts = add_words(gathering, counts, cohorts);
    layout->groups = (uint)people->groups;
    layout->first_member = add_words(gathering, first, people->groups + 1);
    layout->members = add_words(gathering, members, first[people->groups]);
}

static void add_attributes(Gathering *gathering, NetworkLayout *layout) {
    const Contacts *contacts = gathering->individuals->model->contacts;
    for (size_t i = 0; i < contacts->attributes.count; i++) {
        layout->attributes[i] =
            add_reals(gathering, contacts->attributes.items[i].values, gathering->people);
    }
}

static bool write_arrays(Shard *shard, const Gathering *gathering, NetworkArrays *arrays,
                         Error *error) {
    const Array *words = &gathering->words, *reals = &gathering->reals;
    const size_t real_bytes = precision_bytes(shard->plan->options.precision);
    if (words->count > UINT32_MAX || reals->count > UINT32_MAX) {
        return error_at(error, yaml_get_key(shard->plan->model->root, "network")->place,
                        "the network has more than %s numbers, which a device cannot index",
                        text_count(UINT32_MAX).text);
    }
    bool ok = (arrays->words = buffer_create(shard->device, words->count * 4, error)) &&
              (arrays->reals = buffer_create(shard->device, reals->count * real_bytes, error));
    for (size_t i = 0; ok && i < words->pieces.count; i++) {
        const Piece piece = words->pieces.items[i];
        ok = buffer_write(arrays->words, piece.first * 4, piece.count * 4, piece.items, error);
    }
    for (size_t i = 0; ok && i < reals->pieces.count; i++) {
        const Piece piece = reals->pieces.items[i];
        ok = shard_write(shard, arrays->reals, piece.first, piece.items, piece.count, error);
    }
    return ok;
}

bool arrays_upload(Shard *shard, NetworkArrays *arrays, Error *error) {
    const Plan *plan = shard->plan;
    const Individuals *individuals = plan->section;
    const Contacts *contacts = plan->model->contacts;
    Gathering gathering = {
        .individuals = individuals, .people = contacts->people, .is_single = plan_is_single(plan)};
    NetworkLayout layout = individuals->shape->layout;
    layout.state_lines =
        (uint)(plan->saved_cells * precision_bytes(plan->options.precision) / LINE_BYTES);
    for (int i = 0; i < (int)contacts->layers.count; i++) {
        layout.layers[i] =
            add_layer(&gathering, &contacts->layers.items[i], arrays_follow(individuals, i));
    }
    add_people(&gathering, &layout);
    add_attributes(&gathering, &layout);
    const bool ok = write_arrays(shard, &gathering, arrays, error) &&
                    (arrays->layout = buffer_upload(shard->device, &layout, sizeof layout, error));
    arena_free(&gathering.arena);
    return ok;
}
