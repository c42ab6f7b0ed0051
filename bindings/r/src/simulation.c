// Simulations that the user advances.
#include "binding.h"

static void release_simulation(SEXP handle) {
    episim_simulation_free(handle_address(handle));
}

SEXP r_simulation_open(SEXP model, SEXP options, SEXP function) {
    const double kernels_and_states = 32e6;
    SEXP handle = PROTECT(handle_create(release_simulation, kernels_and_states));
    Listener listener = listener_begin(function);
    EpisimSimulation *simulation = NULL;
    const int status = episim_simulation_open(handle_address(model), handle_address(options),
                                              listener_hear, &listener, &simulation);
    R_SetExternalPtrAddr(handle, simulation);
    listener_check(&listener, status);
    UNPROTECT(1);
    return handle;
}

// The name of a quantity, and "state" or "record"; or NULL after the last.
SEXP r_simulation_list(SEXP simulation, SEXP index) {
    int is_state = 0;
    const char *name =
        episim_simulation_list(handle_address(simulation), (size_t)Rf_asInteger(index), &is_state);
    const char *row[] = {name, is_state ? "state" : "record"};
    return texts_to_r(name ? row : NULL, 2);
}

SEXP r_simulation_clock(SEXP simulation) {
    double time = 0;
    size_t replicas = 0;
    EpisimAxis times;
    double unit_days = 0;
    check(episim_simulation_shape(handle_address(simulation), NULL, &time, &replicas, NULL));
    check(episim_simulation_times(handle_address(simulation), &times, &unit_days));
    const char *names[] = {"time", "replicas", "day_zero", "unit_days", ""};
    SEXP clock = PROTECT(Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(clock, 0, Rf_ScalarReal(time));
    SET_VECTOR_ELT(clock, 1, Rf_ScalarReal((double)replicas));
    SET_VECTOR_ELT(clock, 2, Rf_ScalarReal(times.day_zero));
    SET_VECTOR_ELT(clock, 3, Rf_ScalarReal(unit_days));
    UNPROTECT(1);
    return clock;
}

SEXP r_simulation_advance(SEXP simulation, SEXP time, SEXP function) {
    const double until = Rf_asReal(time);
    Listener listener = listener_begin(function);
    const int status =
        episim_simulation_advance(handle_address(simulation), until, listener_hear, &listener);
    listener_check(&listener, status);
    return R_NilValue;
}

SEXP r_simulation_restart(SEXP simulation) {
    check(episim_simulation_restart(handle_address(simulation)));
    return R_NilValue;
}

SEXP r_simulation_set(SEXP simulation, SEXP name, SEXP values) {
    check(episim_simulation_set(handle_address(simulation), text_from_r(name), REAL(values),
                                (size_t)XLENGTH(values)));
    return R_NilValue;
}

SEXP r_simulation_change(SEXP simulation, SEXP options) {
    check(episim_simulation_change(handle_address(simulation), handle_address(options)));
    return R_NilValue;
}

static SEXP axes_from(EpisimSimulation *simulation, const char *name, size_t first) {
    EpisimAxis axis;
    check(episim_simulation_axis(simulation, name, first, &axis));
    if (!axis.name) {
        return R_NilValue;
    }
    SEXP head = PROTECT(axis_to_r(&axis));
    SEXP axes = Rf_cons(head, axes_from(simulation, name, first + 1));
    UNPROTECT(1);
    return axes;
}

// A list of the values and the axes of the strata.
SEXP r_simulation_read(SEXP handle, SEXP quantity, SEXP is_state) {
    EpisimSimulation *simulation = handle_address(handle);
    const char *name = text_from_r(quantity);
    size_t replicas = 0;
    size_t elements = 0;
    check(episim_simulation_shape(simulation, name, NULL, &replicas, &elements));
    const size_t count = replicas * elements;
    SEXP values = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)count));
    check(Rf_asLogical(is_state)
              ? episim_simulation_read(simulation, name, REAL(values), count)
              : episim_simulation_observe(simulation, name, REAL(values), count));
    SEXP both = Rf_list2(values, axes_from(simulation, name, 0));
    UNPROTECT(1);
    return both;
}

SEXP r_simulation_write(SEXP simulation, SEXP name, SEXP values) {
    check(episim_simulation_write(handle_address(simulation), text_from_r(name), REAL(values),
                                  (size_t)XLENGTH(values)));
    return R_NilValue;
}

// R counts the sources from 1.
SEXP r_simulation_copy(SEXP simulation, SEXP sources) {
    const size_t count = (size_t)XLENGTH(sources);
    uint32_t *from_zero = (uint32_t *)R_alloc(count, sizeof *from_zero);
    for (size_t i = 0; i < count; i++) {
        from_zero[i] = (uint32_t)(REAL_ELT(sources, (R_xlen_t)i) - 1);
    }
    check(episim_simulation_copy(handle_address(simulation), from_zero, count));
    return R_NilValue;
}

SEXP r_simulation_export(SEXP simulation) {
    size_t size = 0;
    check(episim_simulation_export(handle_address(simulation), NULL, &size));
    SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, (R_xlen_t)size));
    check(episim_simulation_export(handle_address(simulation), RAW(bytes), &size));
    UNPROTECT(1);
    return bytes;
}

SEXP r_simulation_import(SEXP simulation, SEXP bytes) {
    check(episim_simulation_import(handle_address(simulation), RAW(bytes), (size_t)XLENGTH(bytes)));
    return R_NilValue;
}
