// Random graphs. Each draws from a stream that its `seed` and its layer's name choose, with the
// project's own arithmetic, so it is the same graph on every machine and in every replica.
//
// erdos_renyi skips from one edge to the next (Batagelj and Brandes 2005). degrees is the
// configuration model, with loops and double edges mended by swaps. small_world is Watts and
// Strogatz's ring (1998), and preferential_attachment is Barabási and Albert's growth (1999).
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "maths/maths.h"
#include "maths/random.h"
#include "network/reader.h"

typedef struct {
    NetworkReader *reader;
    const YamlNode *spec;
    EdgeList *list;
    Arena *memory;
    uint32_t people;
    Random random;
} Generator;

static bool number(const Generator *generator, const char *key, double least, double most,
                   double *value) {
    return reader_number(generator->reader, generator->spec, key, least, most, value);
}

static bool require(const Generator *generator, const char *key) {
    const char *what = reader_key(generator->reader, yaml_get(generator->spec, "generate")->text);
    return yaml_require(generator->spec, key, what, generator->reader->error);
}

static bool check_size(const Generator *generator, double edges) {
    return edges <= CONTACTS_MAX_EDGES ||
           error_at(generator->reader->error, generator->spec->place,
                    "this makes about %.3g edges, and a layer can have at most %s", edges,
                    text_count(CONTACTS_MAX_EDGES).text);
}

static bool read_mean_degree(const Generator *generator, double *mean) {
    return require(generator, "mean_degree") &&
           number(generator, "mean_degree", 0, generator->people - 1, mean) &&
           check_size(generator, *mean * generator->people / 2);
}

// For graphs in which each person brings the same number of edges: half the mean degree.
static bool read_edges_each(const Generator *generator, uint32_t *each) {
    double mean = 0;
    if (!read_mean_degree(generator, &mean)) {
        return false;
    }
    *each = (uint32_t)(mean / 2);
    return 2.0 * *each == mean ||
           error_at(generator->reader->error, yaml_get(generator->spec, "mean_degree")->place,
                    "'mean_degree' is %s, but must be an even whole number here",
                    text_number(mean).text);
}

static void add_edge(const Generator *generator, uint32_t from, uint32_t to) {
    VECTOR_PUSH(generator->memory, generator->list->edges, (Edge){from, to});
}

static uint32_t draw_below(Generator *generator, size_t count) {
    return (uint32_t)random_index(&generator->random, count);
}

static void shuffle(Generator *generator, uint32_t *items, size_t count) {
    for (size_t i = count; i > 1; i--) {
        const uint32_t chosen = draw_below(generator, i);
        const uint32_t item = items[chosen];
        items[chosen] = items[i - 1];
        items[i - 1] = item;
    }
}

static uint32_t *everybody(const Generator *generator) {
    uint32_t *people = ARENA_NEW(generator->memory, uint32_t, generator->people);
    for (uint32_t i = 0; i < generator->people; i++) {
        people[i] = i;
    }
    return people;
}

// Joins each pair of the members with one chance, which gives them this mean degree if it can.
static void join_at_random(Generator *generator, const uint32_t *members, size_t count,
                           double mean_degree) {
    const double chance = mean_degree / ((double)count - 1);
    const double log_miss = chance < 1 ? maths_log1p(-chance) : 0;
    double earlier = -1;
    for (size_t later = 1; chance > 0 && later < count;) {
        earlier +=
            1 + (chance < 1 ? floor(maths_log(random_uniform(&generator->random)) / log_miss) : 0);
        while (later < count && earlier >= (double)later) {
            earlier -= (double)later++;
        }
        if (later < count) {
            add_edge(generator, members[later], members[(size_t)earlier]);
        }
    }
}

static bool erdos_renyi(Generator *generator) {
    double mean = 0;
    if (!read_mean_degree(generator, &mean)) {
        return false;
    }
    join_at_random(generator, everybody(generator), generator->people, mean);
    return true;
}

// Edge k of person p is edges[p * each + k], and only its far end ever moves.
static bool has_edge(const Edge *edges, size_t each, uint32_t a, uint32_t b) {
    bool found = false;
    for (size_t k = 0; k < each; k++) {
        found |= edges[a * each + k].to == b || edges[b * each + k].to == a;
    }
    return found;
}

static bool small_world(Generator *generator) {
    const uint32_t people = generator->people;
    uint32_t each = 0;
    double rewiring = 0;
    if (!read_edges_each(generator, &each) || !require(generator, "rewiring") ||
        !number(generator, "rewiring", 0, 1, &rewiring)) {
        return false;
    }
    uint32_t *degrees = ARENA_NEW(generator->memory, uint32_t, people);
    for (uint32_t person = 0; person < people; person++) {
        degrees[person] = 2 * each;
        for (uint32_t k = 1; k <= each; k++) {
            add_edge(generator, person, (person + k) % people);
        }
    }
    Edge *edges = generator->list->edges.items;
    for (size_t i = 0; i < generator->list->edges.count; i++) {
        const uint32_t person = edges[i].from;
        if (random_uniform(&generator->random) < rewiring && degrees[person] < people - 1) {
            uint32_t other = person;
            while (other == person || has_edge(edges, each, person, other)) {
                other = draw_below(generator, people);
            }
            degrees[edges[i].to]--;
            degrees[other]++;
            edges[i].to = other;
        }
    }
    return true;
}

// It grows from a complete graph in which everybody has the mean degree, so that mean stays exact.
// An end of a random edge is a person chosen in proportion to their degree.
static bool preferential_attachment(Generator *generator) {
    uint32_t each = 0;
    if (!read_edges_each(generator, &each)) {
        return false;
    }
    const uint32_t founders = 2 * each + 1;
    uint32_t *chosen_by = ARENA_NEW(generator->memory, uint32_t, generator->people);
    join_at_random(generator, everybody(generator), founders, INFINITY);
    const EdgeList *list = generator->list;
    for (uint32_t person = founders; person < generator->people; person++) {
        const size_t before = list->edges.count;
        while (list->edges.count < before + each) {
            const uint32_t end = draw_below(generator, 2 * before);
            const Edge edge = list->edges.items[end / 2];
            const uint32_t other = end % 2 ? edge.to : edge.from;
            if (chosen_by[other] != person) {
                chosen_by[other] = person;
                add_edge(generator, person, other);
            }
        }
    }
    return true;
}

// Laws of whole numbers: degrees, and the sizes of groups.

typedef struct {
    double *shares; // of 0, 1, ..., and then their running sums
    size_t count;
} Law;

static bool read_share(const Generator *generator, const YamlNode *key, const YamlNode *shares,
                       size_t least, Law *law) {
    double value = 0;
    if (!label_is_number(key->text, &value) || value != floor(value) || value < (double)least ||
        value >= (double)law->count) {
        return error_at(generator->reader->error, key->place,
                        "expected a whole number from %zu to %zu, found '%s'", least,
                        law->count - 1, key->text);
    }
    return reader_number(generator->reader, shares, key->text, 0, DBL_MAX / CONTACTS_MAX_PEOPLE,
                         &law->shares[(size_t)value]);
}

static bool read_share_table(const Generator *generator, Sheet *sheet, size_t least, Law *law) {
    const YamlNode *index = NULL;
    const YamlNode *value = NULL;
    size_t columns[2];
    const double *numbers = NULL;
    const double *shares = NULL;
    if (!yaml_check_keys(sheet->spec,
                         YAML_WORDS("file", "index", "value", "where", "sheet", "encoding"),
                         "a table of shares", sheet->error) ||
        !(index = yaml_require(sheet->spec, "index", "a table of shares", sheet->error)) ||
        !(value = yaml_require(sheet->spec, "value", "a table of shares", sheet->error)) ||
        !columns_open(generator->reader, sheet, YAML_WORDS("index", "value"), 1) ||
        !columns_take(sheet, index, "'index'", USE_LABELS, &columns[0]) ||
        !columns_take(sheet, value, "'value'", USE_VALUES, &columns[1]) ||
        !totals_drop(sheet, NULL, 0) ||
        !(numbers = columns_numbers(sheet, columns[0], "a number", sheet->scratch)) ||
        !(shares = columns_numbers(sheet, columns[1], "a share", sheet->scratch))) {
        return false;
    }
    for (size_t row = 0, i = 0; row < sheet->table.rows; i += sheet->wanted[row++]) {
        if (!sheet->wanted[row]) {
            continue;
        }
        if (numbers[i] != floor(numbers[i]) || numbers[i] < (double)least ||
            numbers[i] >= (double)law->count || shares[i] < 0) {
            return error_at(sheet->error, table_place(&sheet->table, row, columns[shares[i] < 0]),
                            "expected a whole number from %zu to %zu, with a share of at least 0",
                            least, law->count - 1);
        }
        law->shares[(size_t)numbers[i]] += shares[i];
    }
    sheet_close(sheet);
    return true;
}

// The key gives one number, or the share of each in a mapping or a table.
static bool read_shares(const Generator *generator, const char *key, size_t least, Law *law) {
    const YamlNode *yaml = yaml_get(generator->spec, key);
    if (yaml_get(yaml, "file")) {
        return read_share_table(
            generator, &(Sheet){generator->memory, .spec = yaml, .error = generator->reader->error},
            least, law);
    }
    if (yaml->kind != YAML_MAPPING) {
        double value = 0;
        const bool read = reader_whole(generator->reader, generator->spec, key, (double)least,
                                       (double)law->count - 1, &value);
        law->shares[read ? (size_t)value : 0] = 1;
        return read;
    }
    for (size_t i = 0; i < yaml->count; i++) {
        if (!read_share(generator, yaml->keys[i], yaml, least, law)) {
            return false;
        }
    }
    return true;
}

static bool finish_law(const Generator *generator, Law *law) {
    while (law->count > 1 && law->shares[law->count - 1] == 0) {
        law->count--;
    }
    for (size_t i = 1; i < law->count; i++) {
        law->shares[i] += law->shares[i - 1];
    }
    const double total = law->shares[law->count - 1];
    return (total > 0 && isfinite(total)) ||
           error_at(generator->reader->error, generator->spec->place,
                    "the shares of this distribution add up to %s", text_number(total).text);
}

static uint32_t draw_from(Generator *generator, const Law *law) {
    const double point = random_uniform(&generator->random) * law->shares[law->count - 1];
    size_t low = 0;
    for (size_t high = law->count - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        low = law->shares[middle] > point ? low : middle + 1;
        high = law->shares[middle] > point ? middle : high;
    }
    return (uint32_t)low;
}

// A power law, a negative binomial law or Poisson's, between two degrees.
static bool read_degree_formula(const Generator *generator, Law *law) {
    const bool is_power = yaml_get(generator->spec, "exponent");
    const bool is_poisson = !yaml_get(generator->spec, "dispersion");
    double exponent = 0, mean = 0, dispersion = 1;
    double least = is_power, most = generator->people - 1;
    if (!number(generator, "exponent", 0, 100, &exponent) ||
        (!is_power && !read_mean_degree(generator, &mean)) ||
        !number(generator, "dispersion", 1e-6, 1e12, &dispersion) ||
        !reader_whole(generator->reader, generator->spec, "min_degree", least, most, &least) ||
        !reader_whole(generator->reader, generator->spec, "max_degree", least, DBL_MAX, &most)) {
        return false;
    }
    for (size_t k = (size_t)least; k < law->count && (double)k <= most; k++) {
        const double x[] = {(double)k, mean, dispersion};
        law->shares[k] = maths_exp(is_power     ? -exponent * maths_log(x[0] / least)
                                   : is_poisson ? maths_log_poisson(x)
                                                : maths_log_negative_binomial(x));
        most = law->shares[k] == 0 && x[0] > mean ? 0 : most;
    }
    return true;
}

static bool read_degree_law(const Generator *generator, Law *law) {
    const YamlNode *spec = generator->spec;
    const bool listed = yaml_get(spec, "degree");
    const bool is_power = yaml_get(spec, "exponent");
    const bool has_mean = yaml_get(spec, "mean_degree");
    *law = (Law){ARENA_NEW(generator->memory, double, generator->people), generator->people};
    if (listed + is_power + has_mean != 1 || (!has_mean && yaml_get(spec, "dispersion")) ||
        (listed && (yaml_get(spec, "min_degree") || yaml_get(spec, "max_degree")))) {
        return error_at(generator->reader->error, spec->place,
                        "'degrees' needs one distribution of degrees") ||
               error_hint(generator->reader->error,
                          "give 'degree', as in 'degree: {1: 0.4, 5: 0.6}'; or 'mean_degree' and "
                          "'dispersion'; or the 'exponent' of a power law");
    }
    return (listed ? read_shares(generator, "degree", 0, law)
                   : read_degree_formula(generator, law)) &&
           finish_law(generator, law);
}

// The configuration model. Each person owns a run of stubs, and each stub has a partner.

typedef struct {
    uint32_t *first;           // [people + 1]
    uint32_t *owner, *partner; // [stub]
    uint32_t *neighbour_of;    // [person]: 1 + whoever was last found to have them as a neighbour
} Stubs;

static uint32_t far_end(const Stubs *stubs, uint32_t stub) {
    return stubs->owner[stubs->partner[stub]];
}

static void pair_stubs(const Stubs *stubs, uint32_t a, uint32_t b) {
    stubs->partner[a] = b;
    stubs->partner[b] = a;
}

static bool are_joined(const Stubs *stubs, uint32_t a, uint32_t b) {
    const uint32_t *first = stubs->first;
    const uint32_t lesser = first[a + 1] - first[a] < first[b + 1] - first[b] ? a : b;
    bool joined = a == b;
    for (uint32_t stub = first[lesser]; stub < first[lesser + 1] && !joined; stub++) {
        joined = far_end(stubs, stub) == a + b - lesser;
    }
    return joined;
}

enum { MOST_SWAPS_TRIED = 200 };

// Swaps ends with a random edge, so that the two new ones are neither loops nor double.
static bool mend(Generator *generator, const Stubs *stubs, uint32_t stub) {
    const uint32_t a = stubs->owner[stub], b = far_end(stubs, stub);
    for (int i = 0; i < MOST_SWAPS_TRIED; i++) {
        const uint32_t other = draw_below(generator, stubs->first[generator->people]);
        const uint32_t c = stubs->owner[other], d = far_end(stubs, other);
        if (c != d && !are_joined(stubs, a, c) && !are_joined(stubs, b, d)) {
            pair_stubs(stubs, stubs->partner[stub], stubs->partner[other]);
            pair_stubs(stubs, stub, other);
            return true;
        }
    }
    return false;
}

// If the degrees add up to an odd number, the last stub is its own partner.
static void match_stubs(Generator *generator, Stubs *stubs) {
    const uint32_t count = stubs->first[generator->people];
    uint32_t *order = ARENA_NEW(generator->memory, uint32_t, count);
    stubs->owner = ARENA_NEW(generator->memory, uint32_t, count);
    stubs->partner = ARENA_NEW(generator->memory, uint32_t, count);
    for (uint32_t stub = 0, person = 0; stub < count; stub++) {
        while (stub >= stubs->first[person + 1]) {
            person++;
        }
        stubs->owner[stub] = person;
        order[stub] = stub;
    }
    shuffle(generator, order, count);
    for (uint32_t i = 0; i < count; i += 2) {
        pair_stubs(stubs, order[i], order[size_min(i + 1, count - 1)]);
    }
}

static bool degrees(Generator *generator) {
    const uint32_t people = generator->people;
    Law law;
    if (!read_degree_law(generator, &law)) {
        return false;
    }
    Stubs stubs = {ARENA_NEW(generator->memory, uint32_t, people + 1),
                   .neighbour_of = ARENA_NEW(generator->memory, uint32_t, people)};
    double total = 0;
    for (uint32_t person = 0; person < people; person++) {
        const uint32_t degree = draw_from(generator, &law);
        stubs.first[person + 1] = stubs.first[person] + degree;
        total += degree;
    }
    if (!check_size(generator, total / 2)) {
        return false;
    }
    match_stubs(generator, &stubs);
    size_t lost = 0;
    for (uint32_t stub = 0; stub < stubs.first[people]; stub++) {
        const uint32_t person = stubs.owner[stub], other = far_end(&stubs, stub);
        if (stubs.partner[stub] > stub &&
            (other == person || stubs.neighbour_of[other] == person + 1)) {
            lost += !mend(generator, &stubs, stub);
        }
        stubs.neighbour_of[far_end(&stubs, stub)] = person + 1;
    }
    for (uint32_t stub = 0; stub < stubs.first[people]; stub++) {
        if (stubs.owner[stub] < far_end(&stubs, stub)) {
            add_edge(generator, stubs.owner[stub], far_end(&stubs, stub));
        }
    }
    if (lost > 0) {
        const Place place = generator->spec->place;
        file_omit(generator->reader->request->files, true,
                  "%s, line %zu: about %s of %s edges are left out, as the largest degrees could "
                  "not be reached without joining a pair twice",
                  place.source->name, place_position(place).line, text_count(lost).text,
                  text_count(stubs.first[people] / 2).text);
    }
    return true;
}

// Groups. The members of group g are members[first[g]] up to members[first[g + 1]].

typedef struct {
    size_t count;
    uint32_t *first, *members;
} Groups;

static bool groups_of_column(const Generator *generator, const YamlNode *column, Groups *groups) {
    const uint32_t *group_of =
        people_groups(generator->reader, column, generator->memory, &groups->count);
    if (!group_of) {
        return false;
    }
    groups->first = ARENA_NEW(generator->memory, uint32_t, groups->count + 2);
    groups->members = ARENA_NEW(generator->memory, uint32_t, generator->people);
    for (uint32_t person = 0; person < generator->people; person++) {
        if (group_of[person] != PERSON_LEFT_OUT) {
            groups->first[group_of[person] + 2]++;
        }
    }
    for (size_t i = 2; i < groups->count + 2; i++) {
        groups->first[i] += groups->first[i - 1];
    }
    for (uint32_t person = 0; person < generator->people; person++) {
        if (group_of[person] != PERSON_LEFT_OUT) {
            groups->members[groups->first[group_of[person] + 1]++] = person;
        }
    }
    return true;
}

// The last group takes whoever is left.
static bool groups_at_random(Generator *generator, Groups *groups) {
    const uint32_t people = generator->people;
    Law law = {ARENA_NEW(generator->memory, double, people + 1), people + 1};
    if (!read_shares(generator, "size", 1, &law) || !finish_law(generator, &law)) {
        return false;
    }
    groups->first = ARENA_NEW(generator->memory, uint32_t, people + 1);
    groups->members = everybody(generator);
    shuffle(generator, groups->members, people);
    for (uint32_t placed = 0; placed < people;) {
        placed = (uint32_t)size_min(placed + draw_from(generator, &law), people);
        groups->first[++groups->count] = placed;
    }
    return true;
}

static bool groups(Generator *generator) {
    const YamlNode *column = yaml_get(generator->spec, "column");
    if (!column == !yaml_get(generator->spec, "size")) {
        return error_at(generator->reader->error, generator->spec->place,
                        "'groups' needs a 'column' or a 'size'%s", column ? ", but not both" : "");
    }
    Groups found = {0};
    double mean = INFINITY, exponent = 0, edges = 0;
    if (!number(generator, "mean_degree", 0, DBL_MAX, &mean) ||
        !number(generator, "size_exponent", 0, 10, &exponent) ||
        !(column ? groups_of_column(generator, column, &found)
                 : groups_at_random(generator, &found))) {
        return false;
    }
    for (size_t group = 0; group < found.count; group++) {
        const double size = found.first[group + 1] - found.first[group];
        edges += size * fmin(mean, size - 1) / 2;
    }
    if (!check_size(generator, edges)) {
        return false;
    }
    VECTOR(double) weights = {0};
    for (size_t group = 0; group < found.count; group++) {
        const size_t size = found.first[group + 1] - found.first[group];
        join_at_random(generator, found.members + found.first[group], size, mean);
        const double weight = 1 / maths_pow((double)size - 1, exponent);
        while (exponent > 0 && weights.count < generator->list->edges.count) {
            VECTOR_PUSH(generator->memory, weights, weight);
        }
    }
    generator->list->weights = weights.items;
    return true;
}

// The table.

#define COMMON_KEYS "generate", "seed", "weight"

static const char *const names[] = {
    "erdos_renyi", "degrees", "small_world", "preferential_attachment", "groups", NULL};

static const struct {
    bool (*generate)(Generator *generator);
    const char *keys[10];
} generators[] = {
    {erdos_renyi, {COMMON_KEYS, "mean_degree"}},
    {degrees,
     {COMMON_KEYS, "degree", "mean_degree", "dispersion", "exponent", "min_degree", "max_degree"}},
    {small_world, {COMMON_KEYS, "mean_degree", "rewiring"}},
    {preferential_attachment, {COMMON_KEYS, "mean_degree"}},
    {groups, {COMMON_KEYS, "column", "size", "mean_degree", "size_exponent"}},
};

bool generators_run(NetworkReader *reader, const YamlNode *spec, const char *name, EdgeList *list) {
    int choice = 0;
    double seed = 1;
    if (!yaml_choice(yaml_get(spec, "generate"), names, "'generate'", &choice, reader->error) ||
        !yaml_check_keys(spec, generators[choice].keys, reader_key(reader, names[choice]),
                         reader->error) ||
        !reader_whole(reader, spec, "seed", 0, 0x1p53, &seed)) {
        return false;
    }
    const uint64_t key[] = {(uint64_t)seed, hash_bytes(0, name, strlen(name))};
    list->repeats = REPEATS_MAX;
    return generators[choice].generate(&(Generator){reader,
                                                    spec,
                                                    list,
                                                    &list->memory,
                                                    (uint32_t)reader->contacts->people,
                                                    {hash_bytes(0, key, sizeof key), 0}});
}
