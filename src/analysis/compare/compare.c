// From two results to a verdict. What both hold is compared bit for bit first. If it differs, every
// cell is tested, and the results are different if the strongest evidence survives a correction for
// the number of tests. Two deterministic results are held to a tolerance instead.
#include "analysis/compare/compare.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/compare/evidence.h"

enum { FAMILIES = 2 };

// Relative errors, in double precision and where either result is in single.
static const double ROUNDING[] = {1e-12, 1e-5};
static const double ODE_TOLERANCE[] = {1e-5, 1e-3};
static const double FLUID_TOLERANCE = 0.01;

static bool has_text(ResultReader *reader, const char *name, const char *value) {
    return text_equal(result_reader_text(reader, name), value);
}

static bool agree_on(const Comparer *comparer, const char *name) {
    return has_text(comparer->readers[0], name, result_reader_text(comparer->readers[1], name));
}

static bool read_settings(Comparer *comparer, Error *error) {
    Comparison *result = comparer->result;
    if (!agree_on(comparer, "kind")) {
        return error_set(error, STATUS_INPUT, "'%s' is of kind '%s', but '%s' is of kind '%s'",
                         result->paths[0], result_reader_text(comparer->readers[0], "kind"),
                         result->paths[1], result_reader_text(comparer->readers[1], "kind"));
    }
    comparer->result->is_ensemble = has_text(comparer->readers[0], "kind", "ensemble");
    bool single = false;
    for (int side = 0; side < SIDES; side++) {
        ResultReader *reader = comparer->readers[side];
        const uint64_t replicas =
            comparer->result->is_ensemble ? result_reader_count(reader, "replicas") : 1;
        if (replicas == 0) {
            return result_reader_damaged(reader, "replicas", error);
        }
        comparer->replicas[side] = (double)replicas;
        comparer->is_exact[side] =
            !comparer->result->is_ensemble || (replicas == 1 && has_text(reader, "method", "ode"));
        single |= has_text(reader, "precision", "single");
    }
    comparer->is_whole = comparer->replicas[0] == comparer->replicas[1];
    comparer->rounding = ROUNDING[single];
    if (result->tolerance == 0 && (comparer->is_exact[0] || comparer->is_exact[1])) {
        result->tolerance = comparer->result->is_ensemble ? ODE_TOLERANCE[single] : FLUID_TOLERANCE;
    }
    return true;
}

static bool test_each(Comparer *comparer, const Pairing *pairings, size_t count,
                      bool (*test)(Comparer *, const Pairing *, Arena *, Error *), Error *error) {
    bool read = true;
    for (size_t i = 0; read && i < count; i++) {
        Arena scratch = {0};
        read = test(comparer, &pairings[i], &scratch, error);
        arena_free(&scratch);
    }
    return read;
}

static int by_falling_share(const void *a, const void *b) {
    const double left = ((const CompareDifference *)a)->share_of_peak;
    const double right = ((const CompareDifference *)b)->share_of_peak;
    return (left < right) - (left > right);
}

static bool weigh_exact(Comparison *result) {
    if (result->differences.count == 0) {
        return false;
    }
    result->worst = result->differences.items[0].finding;
    return result->differences.items[0].share_of_peak > result->tolerance;
}

// Bonferroni's bound, which holds however the times and variables depend on each other.
static bool weigh_evidence(Comparer *comparer) {
    Comparison *result = comparer->result;
    const Family *families[FAMILIES] = {&comparer->series_family, &comparer->outcome_family};
    double least = INFINITY;
    for (size_t i = 0; i < FAMILIES; i++) {
        const double log_p = families[i]->log_p + log(FAMILIES * families[i]->cells);
        if (families[i]->spot.variable && log_p < least) {
            least = log_p;
            result->worst = comparer_finding(comparer, &families[i]->spot);
        }
    }
    result->p_value = exp(fmin(least, 0));
    return result->p_value < COMPARE_FALSE_ALARM_RATE;
}

// The tests assume nothing of the laws, and so need many replicas. Where they confirm no
// difference, one is still suspected if the means are further apart than the replicas' own spread,
// or than normal laws would allow.
static bool weigh_suspicions(Comparer *comparer) {
    const double cells = comparer->series_family.cells + comparer->outcome_family.cells;
    const bool is_large = comparer->by_sds.size > 1;
    const bool is_unlikely = fmax(cells, 1) * erfc(comparer->by_standard_errors.size / M_SQRT2) <
                             COMPARE_FALSE_ALARM_RATE;
    if (is_large || is_unlikely) {
        const Suspicion *worst = is_large ? &comparer->by_sds : &comparer->by_standard_errors;
        comparer->result->worst = comparer_finding(comparer, &worst->spot);
    }
    return is_large || is_unlikely;
}

static void note_context(Comparer *comparer) {
    const bool *is_exact = comparer->is_exact;
    if (!agree_on(comparer, "given")) {
        comparer_note(comparer, "they were not made with the same --given");
    }
    if (!comparer->values_differ) {
        comparer_note(comparer, "all that they share is the same bit for bit");
        return;
    }
    if (comparer->shared_replicas > 0 && !comparer->replicas_differ && !is_exact[0] &&
        !is_exact[1]) {
        comparer_note(comparer, "the replicas stored in both (%s) are the same bit for bit",
                      text_count(comparer->shared_replicas).text);
    }
    if (is_exact[0] != is_exact[1]) {
        comparer_note(comparer,
                      "%c is deterministic, so only the means of %c are tested against it",
                      "AB"[is_exact[1]], "AB"[is_exact[0]]);
    }
    if (comparer->cells_skipped > 0) {
        comparer_note(comparer, "means left out, as they are not finite in both: %s",
                      text_count(comparer->cells_skipped).text);
    }
}

static bool refuse_unrelated(const Comparison *result, Error *error) {
    error_record(error, STATUS_INPUT, (Place){0},
                 "'%s' and '%s' have no values in common to compare", result->paths[0],
                 result->paths[1]);
    return error_hint(error, "%s", result->notes.count ? result->notes.items[0] : "");
}

static bool share_an_element(const Pairing *outcome) {
    for (size_t i = 0; i < outcome->variables[0]->rank; i++) {
        if (outcome->axes[i].count == 0 && !outcome->variables[0]->dimensions[i].numbered) {
            return false;
        }
    }
    return true;
}

static bool share_anything(const Comparer *comparer) {
    for (size_t i = 0; i < comparer->outcomes.count; i++) {
        if (share_an_element(&comparer->outcomes.items[i])) {
            return true;
        }
    }
    return comparer->series.count > 0;
}

static bool reach_verdict(Comparer *comparer, Error *error) {
    Comparison *result = comparer->result;
    if (!share_anything(comparer)) {
        return refuse_unrelated(result, error);
    }
    if (comparer->is_whole && !comparer->values_differ) {
        result->verdict = COMPARE_IDENTICAL;
        return true;
    }
    if (!test_each(comparer, comparer->series.items, comparer->series.count, compare_series,
                   error) ||
        !test_each(comparer, comparer->outcomes.items, comparer->outcomes.count, compare_outcome,
                   error)) {
        return false;
    }
    if (result->differences.count > 0) {
        qsort(result->differences.items, result->differences.count,
              sizeof *result->differences.items, by_falling_share);
    }
    const bool both_exact = comparer->is_exact[0] && comparer->is_exact[1];
    const bool different = both_exact ? weigh_exact(result) : weigh_evidence(comparer);
    result->verdict = different                    ? COMPARE_DIFFERENT
                      : weigh_suspicions(comparer) ? COMPARE_INCONCLUSIVE
                                                   : COMPARE_CONSISTENT;
    note_context(comparer);
    return true;
}

bool compare_results(ResultReader *a, ResultReader *b, double tolerance, Arena *arena,
                     Comparison *comparison, Error *error) {
    *comparison = (Comparison){.paths = {text_format(arena, "%s", result_reader_path(a)),
                                         text_format(arena, "%s", result_reader_path(b))},
                               .tolerance = tolerance,
                               .p_value = NAN};
    Comparer comparer = {.result = comparison,
                         .readers = {a, b},
                         .arena = arena,
                         .matcher = {.known = {.arena = arena}},
                         .noted = {.arena = arena},
                         .series_family = {.log_p = INFINITY},
                         .outcome_family = {.log_p = INFINITY}};
    return read_settings(&comparer, error) && compare_contents(&comparer, error) &&
           reach_verdict(&comparer, error);
}
