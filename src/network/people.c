// The people of a network, and their identifiers.
//
// People who are listed in a table are numbered in its order. Those who are known only from edges
// are numbered in the order of their identifiers, so that the order of the edges changes nothing.
// Whole numbers match by value, since pandas writes 7 as 7.0 and R writes 100000 as 1e+05.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "network/reader.h"

// Identifiers of up to so many digits are looked up in an array, which is many times as fast.
enum { SMALL_DIGITS = 7, SMALL_NUMBERS = 10000000 };

// The number that the text spells plainly, or SMALL_NUMBERS.
static uint32_t small_number(const char *text) {
    uint32_t number = 0;
    size_t digits = 0;
    for (; digits < SMALL_DIGITS && text[digits] >= '0' && text[digits] <= '9'; digits++) {
        number = 10 * number + (uint32_t)(text[digits] - '0');
    }
    return digits == 0 || text[digits] || (text[0] == '0' && digits > 1) ? SMALL_NUMBERS : number;
}

static bool is_whole(const char *text, double *value) {
    return label_is_number(text, value) && *value == floor(*value);
}

static const char *plain_text(const char *text, Arena *arena) {
    double value = 0;
    return strpbrk(text, ".eE") && is_whole(text, &value) ? text_format(arena, "%.0f", value)
                                                          : text;
}

static bool add_identifier(NetworkReader *reader, const char *text, Place place,
                           uint32_t *position) {
    Identifiers *identifiers = &reader->identifiers;
    const char *key = plain_text(text, reader->scratch);
    const uint32_t number = small_number(key);
    const int known = number < SMALL_NUMBERS ? (int)identifiers->by_number[number] - 1
                      : key == text          ? MAP_ABSENT
                                             : map_get_name(&identifiers->by_text, key);
    *position = known == MAP_ABSENT ? (uint32_t)identifiers->known.count : (uint32_t)known;
    if (*position >= CONTACTS_MAX_PEOPLE) {
        return error_at(reader->error, place, "a network can have at most %s people",
                        text_count(CONTACTS_MAX_PEOPLE).text);
    }
    if (known == MAP_ABSENT) {
        VECTOR_PUSH(
            reader->scratch, identifiers->known,
            (Identifier){text_copy(reader->arena, key, strlen(key)), place, PERSON_UNKNOWN});
    }
    if (number < SMALL_NUMBERS) {
        identifiers->by_number[number] = *position + 1;
    } else {
        map_put_name(&identifiers->by_text, key, (int)*position);
    }
    if (key != text) {
        map_put_name(&identifiers->by_text, text, (int)*position);
    }
    return true;
}

bool people_identify(NetworkReader *reader, const Table *table, size_t row, size_t column,
                     uint32_t *position) {
    Identifiers *identifiers = &reader->identifiers;
    if (!identifiers->by_number) {
        identifiers->by_number = ARENA_NEW(reader->scratch, uint32_t, SMALL_NUMBERS);
    }
    const char *text = table_text(table, row, column);
    const uint32_t number = small_number(text);
    const int known = number < SMALL_NUMBERS ? (int)identifiers->by_number[number] - 1
                                             : map_get_name(&identifiers->by_text, text);
    if (known != MAP_ABSENT) {
        *position = (uint32_t)known;
        return true;
    }
    const Place place = table_place(table, row, column);
    if (!text[0] || (table != &reader->people.table && table_is_missing(text))) {
        return error_at(reader->error, place, "the identifier of a person is missing here") ||
               error_hint(reader->error, "fill the cell in, or delete its row%s",
                          text[0] ? "; if somebody is called so, list them in 'people'" : "");
    }
    return add_identifier(reader, text, place, position);
}

void people_prefetch(const NetworkReader *reader, const Table *table, size_t row, size_t column) {
    const Identifiers *identifiers = &reader->identifiers;
    const char *texts[PREFETCHED_ROWS];
    size_t count = 0;
    for (size_t i = row; identifiers->by_number && i < table->rows && i < row + PREFETCHED_ROWS;
         i++) {
        texts[count] = table_text(table, i, column);
        const uint32_t number = small_number(texts[count]);
        __builtin_prefetch(&identifiers->by_number[number]);
        count += number == SMALL_NUMBERS;
    }
    map_prefetch_names(&identifiers->by_text, texts, count);
}

// The table of people.

// Those whom `where` leaves out are known too, so that their edges can be left out with them.
static bool list_people(NetworkReader *reader, size_t column) {
    const Sheet *sheet = &reader->people;
    const char **texts = ARENA_NEW(reader->arena, const char *, sheet->wanted_count);
    uint32_t count = 0;
    for (size_t row = sheet->headed; row < sheet->table.rows; row++) {
        uint32_t position;
        if (!sheet->wanted[row] && !table_text(&sheet->table, row, column)[0]) {
            continue;
        }
        if (!people_identify(reader, &sheet->table, row, column, &position)) {
            return false;
        }
        Identifier *identifier = &reader->identifiers.known.items[position];
        const Place place = table_place(&sheet->table, row, column);
        if (sheet->wanted[row] && identifier->person < PERSON_LEFT_OUT) {
            return error_at(reader->error, place, "person '%s' is already listed on line %zu",
                            identifier->text, place_position(identifier->place).line) ||
                   error_hint(reader->error, "give each person one row, and name the column of "
                                             "their identifiers in 'index'");
        }
        if (sheet->wanted[row]) {
            *identifier = (Identifier){identifier->text, place, count};
            texts[count++] = identifier->text;
        } else if (identifier->person == PERSON_UNKNOWN) {
            identifier->person = PERSON_LEFT_OUT;
        }
    }
    reader->contacts->people = count;
    reader->contacts->identifiers = texts;
    return true;
}

static bool read_stratum(NetworkReader *reader, const YamlNode *name, size_t column) {
    const Sheet *sheet = &reader->people;
    const ContactsRequest *request = reader->request;
    const JoinAxis *dimension = request->dimension(request->context, name, reader->error);
    if (!dimension) {
        return false;
    }
    if (reader->contacts->strata.count == JOIN_MAX_RANK) {
        return error_at(reader->error, name->place, "people can have at most %d strata",
                        JOIN_MAX_RANK);
    }
    const Axis *axis = axes_prepare(reader->scratch, dimension, 1);
    uint32_t *positions = ARENA_NEW(reader->arena, uint32_t, sheet->wanted_count);
    for (size_t row = 0, person = 0; row < sheet->table.rows; row++) {
        int64_t position = 0;
        if (!sheet->wanted[row]) {
            continue;
        }
        if (!axis_locate(axis, table_text(&sheet->table, row, column), sheet->origin,
                         table_place(&sheet->table, row, column), &position, reader->error)) {
            return false;
        }
        positions[person++] = (uint32_t)position;
    }
    VECTOR_PUSH(reader->arena, reader->contacts->strata, (PeopleLabels){*dimension, positions});
    return true;
}

static bool read_attribute(NetworkReader *reader, const YamlNode *name, size_t column) {
    const double *values =
        columns_numbers(&reader->people, column, reader_key(reader, name->text), reader->arena);
    VECTOR_PUSH(reader->arena, reader->contacts->attributes,
                (PeopleAttribute){name->text, name->place, values});
    return values != NULL;
}

// The key lists names that are those of their columns too, or maps each name to its column.
static bool read_named(NetworkReader *reader, const char *key, unsigned use,
                       bool (*read)(NetworkReader *, const YamlNode *, size_t)) {
    const YamlNode *given = yaml_get(reader->people.spec, key);
    const bool mapped = given && given->kind == YAML_MAPPING;
    const YamlNode *columns = mapped ? given : yaml_as_sequence(reader->scratch, given);
    const YamlNode *const *names = mapped ? given->keys : columns->items;
    const char *what = text_format(reader->scratch, "a column in '%s'", key);
    for (size_t i = 0; i < columns->count; i++) {
        size_t column;
        for (size_t k = 0; k < i; k++) {
            if (text_equal(names[k]->text, names[i]->text)) {
                return error_at(reader->error, names[i]->place, "'%s' lists '%s' twice", key,
                                names[i]->text);
            }
        }
        if (!columns_take(&reader->people, columns->items[i], what, use, &column) ||
            !read(reader, names[i], column)) {
            return false;
        }
    }
    return true;
}

// The distinct texts of a column, in order of first appearance. Missing ones are all "".
typedef struct {
    Words labels;
    VECTOR(Place) places;
    uint32_t *positions;
} Distinct;

static Distinct distinct_texts(const Sheet *sheet, size_t column, Arena *arena) {
    Distinct distinct = {.positions = ARENA_NEW(arena, uint32_t, sheet->wanted_count)};
    Map known = {.arena = sheet->scratch};
    for (size_t row = 0, person = 0; row < sheet->table.rows; row++) {
        if (!sheet->wanted[row]) {
            continue;
        }
        const char *text = table_text(&sheet->table, row, column);
        text = table_is_missing(text) ? "" : plain_text(text, sheet->scratch);
        int position = map_get_name(&known, text);
        if (position == MAP_ABSENT) {
            position = (int)known.count;
            map_put_name(&known, text, position);
            VECTOR_PUSH(arena, distinct.labels, text_copy(arena, text, strlen(text)));
            VECTOR_PUSH(arena, distinct.places, table_place(&sheet->table, row, column));
        }
        distinct.positions[person++] = (uint32_t)position;
    }
    return distinct;
}

static bool read_states(NetworkReader *reader) {
    const YamlNode *name = yaml_get(reader->people.spec, "state");
    size_t column;
    if (!name || !columns_take(&reader->people, name, "'state'", USE_CONDITION, &column)) {
        return !name;
    }
    const Distinct states = distinct_texts(&reader->people, column, reader->arena);
    reader->contacts->states =
        (PeopleLabels){{"state", states.labels.items, states.labels.count}, states.positions};
    reader->contacts->state_places = states.places.items;
    return true;
}

uint32_t *people_groups(NetworkReader *reader, const YamlNode *name, Arena *arena, size_t *count) {
    size_t column;
    if (!reader->people.spec) {
        error_record(reader->error, STATUS_INPUT, name->place,
                     "'column' needs a table of people that has this column");
        error_record_hint(reader->error, "add 'people: {file: ...}' to 'network'");
        return NULL;
    }
    if (!columns_take(&reader->people, name, "'column'", USE_LABELS, &column)) {
        return NULL;
    }
    const Distinct groups = distinct_texts(&reader->people, column, arena);
    for (size_t person = 0; person < reader->contacts->people; person++) {
        uint32_t *group = &groups.positions[person];
        *group = groups.labels.items[*group][0] ? *group : PERSON_LEFT_OUT;
    }
    *count = groups.labels.count;
    return groups.positions;
}

bool people_read(NetworkReader *reader, const YamlNode *yaml) {
    if (!yaml || yaml->kind != YAML_MAPPING) {
        double count = 0;
        const bool read = reader_whole(reader, reader->request->section, "people", 1,
                                       CONTACTS_MAX_PEOPLE, &count);
        reader->contacts->people = read ? (size_t)count : 0;
        return read;
    }
    Sheet *sheet = &reader->people;
    *sheet = (Sheet){reader->scratch, .spec = yaml};
    size_t column;
    return yaml_check_keys(yaml,
                           YAML_WORDS("file", "index", "strata", "attributes", "state", "where",
                                      "header", "totals", "sheet", "encoding"),
                           "'people'", reader->error) &&
           columns_open(reader, sheet, YAML_WORDS("index", "strata", "attributes", "state"), 1) &&
           columns_take_index(sheet, 1, &column) && totals_drop(sheet, NULL, 0) &&
           list_people(reader, column) && read_named(reader, "strata", USE_LABELS, read_stratum) &&
           read_named(reader, "attributes", USE_VALUES, read_attribute) && read_states(reader);
}

// Numbering.

static bool check_listed(const NetworkReader *reader) {
    const Identifiers *identifiers = &reader->identifiers;
    for (size_t i = 0; i < identifiers->known.count; i++) {
        const Identifier *unknown = &identifiers->known.items[i];
        if (unknown->person != PERSON_UNKNOWN) {
            continue;
        }
        const char *digits = unknown->text + strspn(unknown->text, "0");
        const size_t others = identifiers->known.count - i - 1;
        error_record(reader->error, STATUS_INPUT, unknown->place, "person '%s' is not in %s%s",
                     unknown->text, reader->people.origin,
                     others ? text_format(reader->scratch, ", and nor %s %s more",
                                          others == 1 ? "is" : "are", text_count(others).text)
                            : "");
        for (size_t k = 0; k < i; k++) {
            const char *known = identifiers->known.items[k].text;
            if (table_names_agree(known + strspn(known, "0"), digits)) {
                return error_hint(reader->error, "did you mean '%s'?", known);
            }
        }
        return error_hint(reader->error, "add a row for them there, or delete their edges");
    }
    return true;
}

// With `people: 100`, they are called 1 to 100, or else 0 to 99.
static bool number_as_counted(const NetworkReader *reader) {
    const Identifiers *identifiers = &reader->identifiers;
    const size_t people = reader->contacts->people;
    const size_t first = !identifiers->by_number || !identifiers->by_number[0];
    for (size_t i = 0; i < identifiers->known.count; i++) {
        Identifier *identifier = &identifiers->known.items[i];
        double value = 0;
        if (!is_whole(identifier->text, &value) || value < (double)first ||
            value >= (double)(people + first)) {
            return error_at(reader->error, identifier->place,
                            "there is no person '%s': the %s people are numbered from %zu to %zu",
                            identifier->text, text_count(people).text, first, people + first - 1) ||
                   error_hint(reader->error, "list the people in a table, with 'people: {file: "
                                             "...}', or leave 'people' out");
        }
        identifier->person = (uint32_t)value - (uint32_t)first;
    }
    if (first == 0) {
        const char **texts = ARENA_NEW(reader->arena, const char *, people);
        for (size_t person = 0; person < people; person++) {
            texts[person] = text_format(reader->arena, "%zu", person);
        }
        reader->contacts->identifiers = texts;
    }
    return true;
}

typedef struct {
    const char *text;
    uint32_t length, position;
} SortedIdentifier;

// Shorter texts come first, which puts 9 before 10, and p9 before p10.
static int compare_identifiers(const void *left, const void *right) {
    const SortedIdentifier *a = left;
    const SortedIdentifier *b = right;
    return a->length == b->length ? strcmp(a->text, b->text) : a->length < b->length ? -1 : 1;
}

static void number_in_order(const NetworkReader *reader) {
    Identifier *known = reader->identifiers.known.items;
    const size_t people = reader->identifiers.known.count;
    SortedIdentifier *sorted = ARENA_NEW(reader->scratch, SortedIdentifier, people);
    for (uint32_t i = 0; i < people; i++) {
        sorted[i] = (SortedIdentifier){known[i].text, (uint32_t)strlen(known[i].text), i};
    }
    qsort(sorted, people, sizeof *sorted, compare_identifiers);
    const char **texts = ARENA_NEW(reader->arena, const char *, people);
    for (uint32_t person = 0; person < people; person++) {
        known[sorted[person].position].person = person;
        texts[person] = sorted[person].text;
    }
    reader->contacts->people = people;
    reader->contacts->identifiers = texts;
}

bool people_number(NetworkReader *reader) {
    if (reader->contacts->people) {
        return reader->people.spec ? check_listed(reader) : number_as_counted(reader);
    }
    if (reader->identifiers.known.count == 0) {
        return error_at(reader->error, reader->request->section->place,
                        "a generated network needs 'people'") ||
               error_hint(reader->error, "add their number, as in 'people: 1000', or a table of "
                                         "them, as in 'people: {file: people.csv}'");
    }
    number_in_order(reader);
    return true;
}
