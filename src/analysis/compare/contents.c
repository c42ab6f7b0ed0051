// What two results share, and whether it is the same bit for bit.
#include <math.h>
#include <string.h>

#include "analysis/compare/evidence.h"
#include "analysis/particles.h"
#include "base/size.h"

enum { MAX_NAMES_LISTED = 8, MAX_PARAMETER_VALUES = 1 << 22 };

typedef enum {
    PART_SERIES,       // tested, and must match for the results to be identical
    PART_OUTCOMES,     // the same, and belongs to replicas
    PART_TRAJECTORIES, // how many are kept is the user's choice, and no difference between runs
    PART_QUANTILES,    // likewise
    PART_STATE,        // likewise, whether it is kept
    PART_OTHER,        // only its bits are compared
    PART_INPUT,        // no part of the answer, or one that follows from the others
} Part;

static Part part_of(const Comparer *comparer, const char *group) {
    static const struct {
        const char *group;
        Part part;
    } parts[] = {{"mean", PART_SERIES},         {"outcomes", PART_OUTCOMES},
                 {"quantiles", PART_QUANTILES}, {"trajectories", PART_TRAJECTORIES},
                 {"parameters", PART_INPUT},    {"inputs", PART_INPUT},
                 {"differences", PART_INPUT},   {"mean_differences", PART_INPUT},
                 {"state", PART_STATE}};
    const size_t top = strcspn(group, "/");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strlen(parts[i].group) == top && strncmp(parts[i].group, group, top) == 0) {
            return parts[i].part;
        }
    }
    return comparer->result->is_ensemble || particles_is_in_group(group) ? PART_OTHER : PART_SERIES;
}

static bool is_tested(Part part) {
    return part == PART_SERIES || part == PART_OUTCOMES;
}

static bool is_optional(Part part) {
    return part == PART_TRAJECTORIES || part == PART_QUANTILES || part == PART_STATE;
}

// Devices differ in the sign and payload that they give NaN.
static bool same_bits(double a, double b) {
    return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

// Leaves spot->variable NULL if all the shared values are the same.
static bool find_unequal(const Comparer *comparer, const Pairing *pairing, Spot *spot,
                         Error *error) {
    Arena scratch = {0};
    Cells cells = cells_begin(pairing, &scratch);
    double *a = ARENA_NEW(&scratch, double, size_min(pairing->count, PAIRING_BLOCK));
    double *b = ARENA_NEW(&scratch, double, size_min(pairing->count, PAIRING_BLOCK));
    *spot = (Spot){0};
    bool read = true;
    while (read && !spot->variable && cells_advance(&cells, pairing)) {
        read = cells_gather(&cells, comparer->readers[0], pairing->variables[0], cells.positions[0],
                            a, error) &&
               cells_gather(&cells, comparer->readers[1], pairing->variables[1], cells.positions[1],
                            b, error);
        for (size_t i = 0; read && !spot->variable && i < cells.count; i++) {
            if (!same_bits(a[i], b[i])) {
                *spot = (Spot){pairing->variables[0], cells.positions[0][i], "", NAN, {a[i], b[i]}};
            }
        }
    }
    arena_free(&scratch);
    return read;
}

static const char *name_stored_value(const Comparer *comparer, const char *group,
                                     const Spot *spot) {
    const int axis = result_variable_axis(spot->variable, "replica");
    if (axis < 0) {
        return comparer->result->is_ensemble ? text_format(comparer->arena, "%s", group) : "value";
    }
    const size_t index = result_variable_index(spot->variable, (size_t)axis, spot->position);
    return text_format(
        comparer->arena, "replica %s",
        result_dimension_label(&spot->variable->dimensions[axis], index, comparer->arena));
}

static bool compare_bits(Comparer *comparer, const char *group, const Pairing *pairing,
                         Error *error) {
    const int axis = result_variable_axis(pairing->variables[0], "replica");
    if (axis >= 0 && pairing->count > 0) {
        comparer->shared_replicas = size_max(comparer->shared_replicas, pairing->axes[axis].count);
    }
    if (axis >= 0 ? comparer->replicas_differ : comparer->values_differ) {
        return true;
    }
    Spot spot;
    if (!find_unequal(comparer, pairing, &spot, error)) {
        return false;
    }
    if (spot.variable && !comparer->values_differ) {
        spot.statistic = name_stored_value(comparer, group, &spot);
        comparer->result->first_unequal = comparer_finding(comparer, &spot);
    }
    comparer->values_differ |= spot.variable != NULL;
    comparer->replicas_differ |= spot.variable && axis >= 0;
    return true;
}

static const char *units_of(const ResultDimension *dimension) {
    return dimension->units ? dimension->units : "";
}

static bool check_axis(Comparer *comparer, Part part, const Pairing *pairing, size_t axis,
                       Error *error) {
    const ResultDimension *a = &pairing->variables[0]->dimensions[axis];
    const ResultDimension *b = &pairing->variables[1]->dimensions[axis];
    if (*units_of(a) && *units_of(b) && !text_equal(a->units, b->units)) {
        return error_set(
            error, STATUS_INPUT,
            "the results cannot be compared: '%s' is in '%s' in one and in '%s' in the other",
            a->name, a->units, b->units);
    }
    const bool is_choice = text_equal(a->name, "replica") || text_equal(a->name, "quantile");
    const size_t shared = pairing->axes[axis].count;
    if ((is_choice ? is_optional(part) : is_tested(part)) &&
        (shared < a->size || shared < b->size)) {
        comparer_note(comparer, "%s: %s in A and %s in B, of which the %s shared are compared",
                      part == PART_TRAJECTORIES ? "trajectories" : a->name,
                      text_count(a->size).text, text_count(b->size).text, text_count(shared).text);
    }
    return true;
}

static bool compare_pair(Comparer *comparer, const char *group, const Pairing *pairing,
                         Error *error) {
    const Part part = part_of(comparer, group);
    for (size_t axis = 0; axis < pairing->variables[0]->rank; axis++) {
        if (!check_axis(comparer, part, pairing, axis, error)) {
            return false;
        }
    }
    comparer->is_whole &= pairing->is_whole || is_optional(part);
    if (part == PART_SERIES && pairing->count > 0) {
        VECTOR_PUSH(comparer->arena, comparer->series, *pairing);
    } else if (part == PART_OUTCOMES) {
        VECTOR_PUSH(comparer->arena, comparer->outcomes, *pairing);
    }
    return compare_bits(comparer, group, pairing, error);
}

// The first few of many names.
typedef struct {
    Text text;
    size_t count;
} Names;

static void names_add(Names *names, const char *name) {
    if (names->count++ < MAX_NAMES_LISTED) {
        text_printf(&names->text, "%s%s", names->count > 1 ? ", " : "", name);
    }
}

static void note_names(Comparer *comparer, const char *heading, Names *names) {
    if (names->count > MAX_NAMES_LISTED) {
        text_printf(&names->text, " and %s more", text_count(names->count - MAX_NAMES_LISTED).text);
    }
    if (names->count > 0) {
        comparer_note(comparer, "%s: %s", heading, names->text.bytes);
    }
}

typedef struct {
    Comparer *comparer;
    Names alone[SIDES], misshapen;
} Survey;

static void leave_out(Survey *survey, const char *group, const ResultVariable *variable,
                      Names *list) {
    Comparer *comparer = survey->comparer;
    const Part part = part_of(comparer, group);
    comparer->is_whole &= is_optional(part);
    if (is_tested(part)) {
        names_add(list, comparer->result->is_ensemble ? variable->name : variable->path);
    }
}

static bool survey_variable(Survey *survey, int side, const char *group,
                            const ResultVariable *variable, Error *error) {
    Comparer *comparer = survey->comparer;
    const ResultVariable *other = NULL;
    Pairing pairing;
    if (!result_reader_find(comparer->readers[!side], group, variable->name, &other, error)) {
        return false;
    }
    if (!other) {
        leave_out(survey, group, variable, &survey->alone[side]);
    } else if (side == 0 && !pairing_make(&comparer->matcher, variable, other, &pairing)) {
        leave_out(survey, group, variable, &survey->misshapen);
    } else if (side == 0) {
        return compare_pair(comparer, group, &pairing, error);
    }
    return true;
}

static bool survey_group(Survey *survey, int side, const char *path, const ResultGroup *group,
                         Error *error) {
    Comparer *comparer = survey->comparer;
    const Part part = part_of(comparer, path);
    ResultGroup other;
    if (!result_reader_group(comparer->readers[!side], path, &other, error)) {
        return false;
    }
    if (is_optional(part) && !strchr(path, '/') && group->variable_count + group->group_count > 0 &&
        other.variable_count + other.group_count == 0) {
        comparer_note(comparer, "only %c has %s", "AB"[side], path);
    }
    for (size_t i = 0; i < group->variable_count; i++) {
        if (!survey_variable(survey, side, path, &group->variables[i], error)) {
            return false;
        }
    }
    return true;
}

static bool survey_side(Survey *survey, int side, Error *error) {
    Comparer *comparer = survey->comparer;
    VECTOR(const char *) paths = {0};
    VECTOR_PUSH(comparer->arena, paths, "");
    for (size_t i = 0; i < paths.count; i++) {
        ResultGroup group;
        if (!result_reader_group(comparer->readers[side], paths.items[i], &group, error) ||
            !survey_group(survey, side, paths.items[i], &group, error)) {
            return false;
        }
        for (size_t j = 0; j < group.group_count; j++) {
            if (part_of(comparer, group.groups[j]) != PART_INPUT) {
                VECTOR_PUSH(comparer->arena, paths, group.groups[j]);
            }
        }
    }
    return true;
}

// A parameter that differs is the likeliest reason for results that do.
static bool note_parameters(Comparer *comparer, Error *error) {
    ResultGroup group;
    Names unequal = {.text = {.arena = comparer->arena}};
    bool read = result_reader_group(comparer->readers[0], "parameters", &group, error);
    for (size_t i = 0; read && i < group.variable_count; i++) {
        const ResultVariable *a = &group.variables[i];
        const ResultVariable *b = NULL;
        Pairing pairing;
        Spot spot = {0};
        read = result_reader_find(comparer->readers[1], "parameters", a->name, &b, error);
        if (b && a->count <= MAX_PARAMETER_VALUES && result_variable_axis(a, "replica") < 0 &&
            pairing_make(&comparer->matcher, a, b, &pairing)) {
            read = find_unequal(comparer, &pairing, &spot, error);
        }
        if (spot.variable) {
            names_add(&unequal, text_format(comparer->arena, "%s (%s and %s)",
                                            comparer_finding(comparer, &spot).element,
                                            text_number(spot.values[0]).text,
                                            text_number(spot.values[1]).text));
        }
    }
    note_names(comparer, "parameters differ", &unequal);
    return read;
}

bool compare_contents(Comparer *comparer, Error *error) {
    const Names none = {.text = {.arena = comparer->arena}};
    Survey survey = {.comparer = comparer, .alone = {none, none}, .misshapen = none};
    if (!survey_side(&survey, 0, error) || !survey_side(&survey, 1, error)) {
        return false;
    }
    note_names(comparer, "left out, as only A has them", &survey.alone[0]);
    note_names(comparer, "left out, as only B has them", &survey.alone[1]);
    note_names(comparer, "left out, as their dimensions differ", &survey.misshapen);
    return note_parameters(comparer, error);
}
