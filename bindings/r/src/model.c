// Options, models and the built-in examples.
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "binding.h"

// Short text that gives back exactly each number. R's own reader can be wrong in the last digit, so
// R cannot tell how many digits that takes.
SEXP r_numbers_as_text(SEXP numbers) {
    SEXP texts = PROTECT(Rf_allocVector(STRSXP, XLENGTH(numbers)));
    for (R_xlen_t i = 0; i < XLENGTH(numbers); i++) {
        const double number = REAL_ELT(numbers, i);
        char text[32];
        snprintf(text, sizeof text, "%.*g", DBL_DIG, number);
        if (strtod(text, NULL) != number) {
            snprintf(text, sizeof text, "%.*g", DBL_DIG + 2, number);
        }
        SET_STRING_ELT(texts, i, ISNAN(number) ? NA_STRING : Rf_mkChar(text));
    }
    UNPROTECT(1);
    return texts;
}

// This and the examples' two functions give one entry of a list, or NULL past its end.
SEXP r_command_option(SEXP command, SEXP index) {
    EpisimOption option;
    check(episim_command_option(text_from_r(command), (size_t)Rf_asInteger(index), &option));
    const char *row[] = {option.keyword, option.kind, option.fallback, option.help};
    return texts_to_r(option.name ? row : NULL, 4);
}

SEXP r_example(SEXP index) {
    const char *row[2];
    check(episim_example((size_t)Rf_asInteger(index), &row[0], &row[1]));
    return texts_to_r(row[0] ? row : NULL, 2);
}

SEXP r_example_file(SEXP name, SEXP index) {
    const char *row[2];
    check(episim_example_file(text_from_r(name), (size_t)Rf_asInteger(index), &row[0], &row[1]));
    return texts_to_r(row[0] ? row : NULL, 2);
}

SEXP r_devices(void) {
    char *text = NULL;
    check(episim_devices(0, &text));
    return take_text(text);
}

static void release_options(SEXP handle) {
    episim_options_free(handle_address(handle));
}

SEXP r_options_create(SEXP command) {
    SEXP handle = PROTECT(handle_create(release_options, 0));
    EpisimOptions *options = NULL;
    check(episim_options_create(text_from_r(command), &options));
    R_SetExternalPtrAddr(handle, options);
    UNPROTECT(1);
    return handle;
}

SEXP r_options_add(SEXP options, SEXP name, SEXP value) {
    check(episim_options_add(handle_address(options), text_from_r(name), text_from_r(value)));
    return R_NilValue;
}

SEXP r_options_file(SEXP options, SEXP file, SEXP text) {
    check(episim_options_file(handle_address(options), text_from_r(file), text_from_r(text)));
    return R_NilValue;
}

SEXP r_options_result(SEXP options, SEXP file, SEXP result) {
    check(episim_options_result(handle_address(options), text_from_r(file), result_unwrap(result)));
    return R_NilValue;
}

// `names` and `labels` are lists with an entry, which may be NULL, for each of the `sizes`.
SEXP r_options_array(SEXP options, SEXP name, SEXP values, SEXP sizes, SEXP names, SEXP labels) {
    const int rank = LENGTH(sizes);
    EpisimAxis *axes = (EpisimAxis *)R_alloc((size_t)rank, sizeof *axes);
    for (int i = 0; i < rank; i++) {
        const int size = INTEGER_ELT(sizes, i);
        SEXP given = VECTOR_ELT(labels, i);
        const char **texts =
            Rf_isNull(given) ? NULL : (const char **)R_alloc((size_t)size, sizeof *texts);
        for (int k = 0; texts && k < size; k++) {
            texts[k] = CHAR(STRING_ELT(given, k));
        }
        axes[i] = (EpisimAxis){
            .name = text_from_r(VECTOR_ELT(names, i)), .size = (size_t)size, .labels = texts};
    }
    check(episim_options_array(handle_address(options), text_from_r(name), axes, (size_t)rank,
                               REAL(values)));
    return R_NilValue;
}

static void release_model(SEXP handle) {
    episim_model_free(handle_address(handle));
}

SEXP r_model_open(SEXP path, SEXP text, SEXP data) {
    const double kept_kernels = 4e6;
    SEXP handle = PROTECT(handle_create(release_model, kept_kernels));
    EpisimModel *model = NULL;
    check(episim_model_open(text_from_r(path), text_from_r(text), handle_address(data), &model));
    R_SetExternalPtrAddr(handle, model);
    UNPROTECT(1);
    return handle;
}

SEXP r_model_text(SEXP model) {
    return text_to_r(episim_model_text(handle_address(model)));
}

SEXP r_model_describe(SEXP model, SEXP options, SEXP function) {
    Listener listener = listener_begin(function);
    char *text = NULL;
    const int status = episim_model_describe(handle_address(model), handle_address(options),
                                             listener_hear, &listener, &text);
    return listener_take_text(&listener, status, text);
}

SEXP r_model_perform(SEXP model, SEXP options, SEXP function) {
    Listener listener = listener_begin(function);
    EpisimResult *result = NULL;
    const int status = episim_model_perform(handle_address(model), handle_address(options),
                                            listener_hear, &listener, &result);
    if (listener.has_jumped) {
        episim_result_free(result);
    }
    listener_check(&listener, status);
    return result_wrap(result);
}
