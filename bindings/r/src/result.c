// Results. R stores no pointer when it saves an object or sends it to another process, but it lets
// an ALTREP vector say what to store in its place. So a result's handle is kept inside an empty
// vector of such a class, which is stored as the bytes of the result's file.
#include "binding.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t wrapper_class;

static R_xlen_t wrapper_length(SEXP wrapper) {
    (void)wrapper;
    return 0;
}

static void *wrapper_data(SEXP wrapper, Rboolean is_writable) {
    static Rbyte nothing;
    (void)wrapper;
    (void)is_writable;
    return &nothing;
}

static SEXP wrapper_duplicate(SEXP wrapper, Rboolean is_deep) {
    (void)is_deep;
    return R_new_altrep(wrapper_class, R_altrep_data1(wrapper), R_NilValue);
}

static SEXP wrapper_store(SEXP wrapper) {
    return call_package("handle_to_bytes", wrapper);
}

static SEXP wrapper_restore(SEXP class, SEXP bytes) {
    (void)class;
    return call_package("handle_from_bytes", bytes);
}

void result_register(DllInfo *library) {
    wrapper_class = R_make_altraw_class("episim_result", "episim", library);
    R_set_altrep_Length_method(wrapper_class, wrapper_length);
    R_set_altvec_Dataptr_method(wrapper_class, wrapper_data);
    R_set_altrep_Duplicate_method(wrapper_class, wrapper_duplicate);
    R_set_altrep_Serialized_state_method(wrapper_class, wrapper_store);
    R_set_altrep_Unserialize_method(wrapper_class, wrapper_restore);
}

static void release_result(SEXP handle) {
    episim_result_free(handle_address(handle));
}

static size_t count_variables(const EpisimResult *result) {
    size_t count = 0;
    while (episim_result_list(result, count)) {
        count++;
    }
    return count;
}

SEXP result_wrap(EpisimResult *result) {
    double bytes = 0;
    for (size_t i = 0, count = 0; episim_result_list(result, i); i++) {
        episim_result_shape(result, episim_result_list(result, i), NULL, &count, NULL);
        bytes += (double)(count * sizeof(double));
    }
    SEXP handle = PROTECT(handle_create(release_result, bytes));
    R_SetExternalPtrAddr(handle, result);
    SEXP wrapper = R_new_altrep(wrapper_class, handle, R_NilValue);
    UNPROTECT(1);
    return wrapper;
}

const EpisimResult *result_unwrap(SEXP wrapper) {
    if (!R_altrep_inherits(wrapper, wrapper_class)) {
        Rf_error("this result lost its values when it was saved; use saveRDS() with its default "
                 "version, or write_result()");
    }
    return handle_address(R_altrep_data1(wrapper));
}

SEXP r_result_open(SEXP path) {
    EpisimResult *result = NULL;
    check(episim_result_open(text_from_r(path), &result));
    return result_wrap(result);
}

SEXP r_result_save(SEXP result, SEXP path) {
    check(episim_result_save(result_unwrap(result), text_from_r(path)));
    return R_NilValue;
}

SEXP r_result_attribute(SEXP result, SEXP name) {
    const char *value = NULL;
    check(episim_result_attribute(result_unwrap(result), text_from_r(name), &value));
    return text_to_r(value);
}

SEXP r_result_list(SEXP wrapper) {
    const EpisimResult *result = result_unwrap(wrapper);
    const size_t count = count_variables(result);
    const char **paths = (const char **)R_alloc(count + 1, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        paths[i] = episim_result_list(result, i);
    }
    return texts_to_r(paths, count);
}

// A list of the values and the axes.
SEXP r_result_read(SEXP wrapper, SEXP path) {
    const EpisimResult *result = result_unwrap(wrapper);
    const char *variable = text_from_r(path);
    size_t rank = 0;
    size_t count = 0;
    check(episim_result_shape(result, variable, &rank, &count, NULL));
    SEXP values = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)count));
    check(episim_result_read(result, variable, 0, count, REAL(values)));
    SEXP axes = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)rank));
    for (size_t i = 0; i < rank; i++) {
        EpisimAxis axis;
        check(episim_result_axis(result, variable, i, &axis));
        SET_VECTOR_ELT(axes, (R_xlen_t)i, axis_to_r(&axis));
    }
    SEXP both = Rf_list2(values, axes);
    UNPROTECT(2);
    return both;
}

SEXP r_result_describe(SEXP wrapper, SEXP options, SEXP function) {
    const EpisimResult *result = result_unwrap(wrapper);
    Listener listener = listener_begin(function);
    char *text = NULL;
    const int status =
        episim_result_describe(result, handle_address(options), listener_hear, &listener, &text);
    return listener_take_text(&listener, status, text);
}

SEXP r_result_compare(SEXP wrapper, SEXP other, SEXP tolerance, SEXP as_json) {
    char *text = NULL;
    check(episim_result_compare(result_unwrap(wrapper), result_unwrap(other), Rf_asReal(tolerance),
                                Rf_asLogical(as_json), &text));
    return take_text(text);
}

static SEXP column_to_r(const EpisimColumn *column) {
    static const char *const kinds[] = {[EPISIM_NUMBERS] = "numbers",
                                        [EPISIM_INTEGERS] = "integers",
                                        [EPISIM_LABELS] = "labels",
                                        [EPISIM_DATES] = "dates"};
    const char *names[] = {"name", "kind", "values", "labels", ""};
    SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(list, 0, text_to_r(column->name));
    SET_VECTOR_ELT(list, 1, text_to_r(kinds[column->kind]));
    SET_VECTOR_ELT(list, 2, numbers_to_r(column->values, column->rows));
    SET_VECTOR_ELT(list, 3, texts_to_r(column->labels, column->label_count));
    UNPROTECT(1);
    return list;
}

static void release_table(SEXP handle) {
    episim_table_free(handle_address(handle));
    R_ClearExternalPtr(handle);
}

SEXP r_result_table(SEXP wrapper, SEXP options, SEXP function) {
    const EpisimResult *result = result_unwrap(wrapper);
    SEXP handle = PROTECT(handle_create(release_table, 0));
    Listener listener = listener_begin(function);
    EpisimTable *table = NULL;
    const int status =
        episim_result_table(result, handle_address(options), listener_hear, &listener, &table);
    R_SetExternalPtrAddr(handle, table);
    listener_check(&listener, status);
    size_t count = 0;
    while (episim_table_column(table, count)) {
        count++;
    }
    SEXP columns = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
    for (size_t i = 0; i < count; i++) {
        SET_VECTOR_ELT(columns, (R_xlen_t)i, column_to_r(episim_table_column(table, i)));
    }
    release_table(handle);
    UNPROTECT(2);
    return columns;
}
