#include "analysis/selection.h"

#include <math.h>
#include <string.h>

#include "analysis/wording.h"
#include "base/date.h"
#include "base/number.h"

enum { MOST_LISTED = 12 };
// A coordinate matches a number that is written to ten digits, as reports write times.
#define TOLERANCE 1e-9

bool selection_hint(const char *typed, const char *lead, const char *const *names, size_t count,
                    Error *error) {
    return error_hint_words(error, typed, lead, (Words){(const char **)names, count, count},
                            MOST_LISTED);
}

static const char *trimmed(const char *start, size_t length, Arena *arena) {
    for (; length > 0 && start[0] == ' '; length--) {
        start++;
    }
    while (length > 0 && start[length - 1] == ' ') {
        length--;
    }
    return text_copy(arena, start, length);
}

Words selection_split(const char *const *words, size_t count, Arena *arena) {
    Text all = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        text_printf(&all, "%s%s", i ? "," : "", words[i]);
    }
    return count > 0 ? words_split(arena, text_string(&all)) : (Words){0};
}

bool selection_parse(const char *const *words, size_t count, ResultReader *reader, Arena *arena,
                     Selection *selection, Error *error) {
    *selection = (Selection){.arena = arena,
                             .step = period_named(result_reader_text(reader, "calendar_step"))};
    for (size_t i = 0; i < count; i++) {
        const char *equals = strchr(words[i], '=');
        if (!equals || equals == words[i] || !equals[1]) {
            error_record(error, STATUS_INPUT, (Place){0},
                         "--select takes DIMENSION=LABELS, not '%s'", words[i]);
            return error_hint(error, "for example, --select age=0-4,5-9 or --select time=10..50");
        }
        const char *dimension = trimmed(words[i], (size_t)(equals - words[i]), arena);
        VECTOR_PUSH(arena, selection->choices, (Choice){dimension, equals + 1, false});
    }
    return true;
}

static bool find_label(const ResultDimension *dimension, const char *label, size_t *index) {
    for (*index = 0; dimension->labels && *index < dimension->size; ++*index) {
        if (text_equal(dimension->labels[*index], label)) {
            return true;
        }
    }
    return false;
}

static bool read_number(const ResultDimension *dimension, const char *text, double *number) {
    int64_t origin = 0;
    int64_t day = 0;
    if (result_dimension_origin(dimension, &origin) && date_parse(text, &day)) {
        *number = (double)(day - origin);
        return true;
    }
    return number_parse(text, number);
}

static size_t nearest_value(const ResultDimension *dimension, double number) {
    size_t best = 0;
    for (size_t i = 1; i < dimension->size; i++) {
        if (fabs(dimension->values[i] - number) < fabs(dimension->values[best] - number)) {
            best = i;
        }
    }
    return best;
}

static bool reject_item(const ResultDimension *dimension, const char *item, Arena *arena,
                        Error *error) {
    error_record(error, STATUS_INPUT, (Place){0}, "--select: '%s' has no '%s'", dimension->name,
                 item);
    double number = 0;
    if (dimension->labels || dimension->size == 0) {
        return selection_hint(item, "it has", dimension->labels, dimension->size, error);
    }
    if (dimension->values && read_number(dimension, item, &number)) {
        return error_hint(error, "the nearest is %s",
                          wording_time(dimension, nearest_value(dimension, number), arena));
    }
    const char *first = wording_time(dimension, 0, arena);
    const char *last = wording_time(dimension, dimension->size - 1, arena);
    return error_hint(error, "it runs from %s to %s, and a range is written %s..%s", first, last,
                      first, last);
}

static void add_span(Picks *picks, size_t first, size_t count, Arena *arena) {
    PickSpan *last = picks->spans.count ? &picks->spans.items[picks->spans.count - 1] : NULL;
    if (last && last->first + last->count == first) {
        last->count += count;
    } else {
        VECTOR_PUSH(arena, picks->spans, (PickSpan){first, count});
    }
    picks->count += count;
}

// In these two, an empty end is open. They add nothing if an end cannot be read.
static void add_labels(const ResultDimension *dimension, const char *from, const char *to,
                       Picks *picks, Arena *arena) {
    size_t first = 0;
    size_t last = dimension->size - 1;
    if (dimension->size > 0 && (!from[0] || find_label(dimension, from, &first)) &&
        (!to[0] || find_label(dimension, to, &last)) && first <= last) {
        add_span(picks, first, last - first + 1, arena);
    }
}

static void add_numbers(const ResultDimension *dimension, const char *from, const char *to,
                        Picks *picks, Arena *arena) {
    double low = -INFINITY;
    double high = INFINITY;
    if ((from[0] && !read_number(dimension, from, &low)) ||
        (to[0] && !read_number(dimension, to, &high))) {
        return;
    }
    if (!dimension->values) {
        const double first = fmax(ceil(low) - result_dimension_number(dimension, 0), 0);
        const double end =
            fmin(floor(high) - result_dimension_number(dimension, 0) + 1, (double)dimension->size);
        if (first < end) {
            add_span(picks, (size_t)first, (size_t)(end - first), arena);
        }
        return;
    }
    for (size_t i = 0; i < dimension->size; i++) {
        const double value = dimension->values[i];
        const double slack = TOLERANCE * fabs(value);
        if (value + slack >= low && value - slack <= high) {
            add_span(picks, i, 1, arena);
        }
    }
}

static bool add_item(const ResultDimension *dimension, const char *item, Picks *picks, Arena *arena,
                     Error *error) {
    const size_t before = picks->count;
    size_t index = 0;
    const char *dots = find_label(dimension, item, &index) ? NULL : strstr(item, "..");
    if (item[0]) {
        (dimension->labels ? add_labels : add_numbers)(
            dimension, dots ? trimmed(item, (size_t)(dots - item), arena) : item,
            dots ? trimmed(dots + 2, strlen(dots + 2), arena) : item, picks, arena);
    }
    return picks->count > before || reject_item(dimension, item, arena, error);
}

// A label may hold commas, as "[0,5)" does. So the first item of a list is the longest label that
// it starts with, or else what comes before its first comma.
static size_t item_length(const ResultDimension *dimension, const char *list) {
    size_t longest = strcspn(list, ",");
    for (size_t i = 0; dimension->labels && i < dimension->size; i++) {
        const size_t length = strlen(dimension->labels[i]);
        if (length > longest && strncmp(list, dimension->labels[i], length) == 0 &&
            (list[length] == ',' || !list[length])) {
            longest = length;
        }
    }
    return longest;
}

static bool add_choice(const ResultDimension *dimension, const Choice *choice, Picks *picks,
                       Arena *arena, Error *error) {
    size_t index = 0;
    if (find_label(dimension, choice->labels, &index)) { // with any spaces around it
        add_span(picks, index, 1, arena);
        return true;
    }
    for (const char *list = choice->labels;; list++) {
        list += strspn(list, " ");
        const size_t length = item_length(dimension, list);
        if (!add_item(dimension, trimmed(list, length, arena), picks, arena, error)) {
            return false;
        }
        list += length;
        if (!*list) {
            return true;
        }
    }
}

// A time belongs to the period that leads up to it, and nothing leads up to a run's first output.
// Observations can put several times in one period.
static bool add_periods(const ResultDimension *time, CalendarStep step, const Choice *choice,
                        Picks *picks, Arena *arena, Error *error) {
    int64_t origin = 0;
    result_dimension_origin(time, &origin);
    const char **labels = ARENA_NEW(arena, const char *, time->size);
    size_t *firsts = ARENA_NEW(arena, size_t, time->size + 1);
    ResultDimension periods = {.name = choice->dimension, .labels = labels};
    for (size_t i = text_equal(time->name, "time"); i < time->size; i++) {
        const double days = result_dimension_number(time, i);
        const ShortText label = fabs(days) < 1e6
                                    ? period_label(step, period_day_before((double)origin + days))
                                    : (ShortText){0};
        if (periods.size == 0 || !text_equal(label.text, labels[periods.size - 1])) {
            firsts[periods.size] = i;
            labels[periods.size++] = text_format(arena, "%s", label.text);
        }
    }
    firsts[periods.size] = time->size;
    Picks chosen = {0};
    if (!add_choice(&periods, choice, &chosen, arena, error)) {
        return false;
    }
    for (size_t i = 0; i < chosen.spans.count; i++) {
        const PickSpan span = chosen.spans.items[i];
        add_span(picks, firsts[span.first], firsts[span.first + span.count] - firsts[span.first],
                 arena);
    }
    return true;
}

static bool check_distinct(const ResultDimension *dimension, const Picks *picks, Arena *arena,
                           Error *error) {
    const PickSpan *spans = picks->spans.items;
    for (size_t i = 0; i < picks->spans.count; i++) {
        for (size_t k = 0; k < i; k++) {
            const size_t later = spans[i].first > spans[k].first ? spans[i].first : spans[k].first;
            if (later < spans[i].first + spans[i].count &&
                later < spans[k].first + spans[k].count) {
                return error_set(error, STATUS_INPUT, "--select: %s=%s is chosen twice",
                                 dimension->name, wording_time(dimension, later, arena));
            }
        }
    }
    return true;
}

// Tables and charts call a time with dates "date".
static bool is_called(const ResultDimension *dimension, const char *name) {
    return text_equal(name, dimension->name) ||
           (text_equal(name, "date") && result_dimension_origin(dimension, &(int64_t){0}));
}

bool selection_pick(Selection *selection, const ResultDimension *dimension, Picks *picks,
                    Error *error) {
    Arena *arena = selection->arena;
    *picks = (Picks){0};
    if (dimension->name[0]) {
        VECTOR_PUSH(arena, selection->seen, text_format(arena, "%s", dimension->name));
    }
    const char *period = selection->step && result_dimension_origin(dimension, &(int64_t){0})
                             ? period_name(selection->step)
                             : NULL;
    if (period) {
        VECTOR_PUSH(arena, selection->seen, period);
    }
    for (size_t i = 0; i < selection->choices.count; i++) {
        Choice *choice = &selection->choices.items[i];
        const bool by_period = period && text_equal(choice->dimension, period);
        if (by_period || is_called(dimension, choice->dimension)) {
            choice->used = picks->chosen = true;
            if (!(by_period ? add_periods(dimension, selection->step, choice, picks, arena, error)
                            : add_choice(dimension, choice, picks, arena, error))) {
                return false;
            }
        }
    }
    if (!picks->chosen) {
        add_span(picks, 0, dimension->size, arena);
    }
    return check_distinct(dimension, picks, arena, error);
}

bool selection_check_used(const Selection *selection, Error *error) {
    for (size_t i = 0; i < selection->choices.count; i++) {
        const Choice *choice = &selection->choices.items[i];
        if (!choice->used) {
            error_record(error, STATUS_INPUT, (Place){0},
                         "--select: these variables have no dimension '%s'", choice->dimension);
            return selection_hint(choice->dimension, "they have", selection->seen.items,
                                  selection->seen.count, error);
        }
    }
    return true;
}

size_t picks_index(const Picks *picks, size_t i) {
    const PickSpan *span = picks->spans.items;
    for (; i >= span->count; span++) {
        i -= span->count;
    }
    return span->first + i;
}

bool selection_matches(const char *name, const ResultVariable *variable) {
    const char *path = variable->path;
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        if (text_equal(name, slash + (slash[0] == '/'))) {
            return true;
        }
    }
    return false;
}

static bool reject_name(const char *name, const ResultVariable *const *candidates, size_t count,
                        Arena *arena, Error *error) {
    const char **names = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = strchr(name, '/') ? candidates[i]->path : candidates[i]->name;
    }
    error_record(error, STATUS_INPUT, (Place){0}, "--var: there is no variable '%s'", name);
    return selection_hint(name, "there are", names, count, error);
}

bool selection_variables(const char *const *words, size_t count,
                         const ResultVariable *const *candidates, size_t candidate_count,
                         Arena *arena, ChosenVariables *chosen, Error *error) {
    *chosen = (ChosenVariables){0};
    for (size_t k = 0; count == 0 && k < candidate_count; k++) {
        VECTOR_PUSH(arena, *chosen, candidates[k]);
    }
    const Words names = selection_split(words, count, arena);
    bool *taken = ARENA_NEW(arena, bool, candidate_count);
    for (size_t i = 0; i < names.count; i++) {
        bool found = false;
        for (size_t k = 0; k < candidate_count; k++) {
            const bool matches = selection_matches(names.items[i], candidates[k]);
            if (matches && !taken[k]) {
                VECTOR_PUSH(arena, *chosen, candidates[k]);
            }
            taken[k] |= matches;
            found |= matches;
        }
        if (!found) {
            return reject_name(names.items[i], candidates, candidate_count, arena, error);
        }
    }
    return true;
}
