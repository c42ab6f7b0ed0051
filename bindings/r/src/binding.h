// The functions of libepisim as R can call them. R checks and converts every argument first, so
// text arrives in UTF-8 and numbers as doubles. R leaves a function by a long jump, which must
// never cross the library, and which loses nothing because R's collector owns every handle.
#ifndef EPISIM_R_BINDING_H
#define EPISIM_R_BINDING_H

#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <stdbool.h>

#include "episim.h"

// Each entry point, with its number of arguments.
#define ENTRY_POINTS(X)                                                                            \
    X(numbers_as_text, 1)                                                                          \
    X(command_option, 2)                                                                           \
    X(options_create, 1)                                                                           \
    X(options_add, 3)                                                                              \
    X(options_file, 3)                                                                             \
    X(options_result, 3)                                                                           \
    X(options_array, 6)                                                                            \
    X(example, 1)                                                                                  \
    X(example_file, 2)                                                                             \
    X(devices, 0)                                                                                  \
    X(handle_is_open, 1)                                                                           \
    X(model_open, 3)                                                                               \
    X(model_text, 1)                                                                               \
    X(model_describe, 3)                                                                           \
    X(model_perform, 3)                                                                            \
    X(result_open, 1)                                                                              \
    X(result_save, 2)                                                                              \
    X(result_attribute, 2)                                                                         \
    X(result_list, 1)                                                                              \
    X(result_read, 2)                                                                              \
    X(result_describe, 3)                                                                          \
    X(result_compare, 4)                                                                           \
    X(result_table, 3)                                                                             \
    X(simulation_open, 3)                                                                          \
    X(simulation_list, 2)                                                                          \
    X(simulation_clock, 1)                                                                         \
    X(simulation_advance, 3)                                                                       \
    X(simulation_restart, 1)                                                                       \
    X(simulation_set, 3)                                                                           \
    X(simulation_change, 2)                                                                        \
    X(simulation_read, 3)                                                                          \
    X(simulation_write, 3)                                                                         \
    X(simulation_copy, 2)                                                                          \
    X(simulation_export, 1)                                                                        \
    X(simulation_import, 2)

#define ARGUMENTS_0 void
#define ARGUMENTS_1 SEXP
#define ARGUMENTS_2 SEXP, SEXP
#define ARGUMENTS_3 SEXP, SEXP, SEXP
#define ARGUMENTS_4 SEXP, SEXP, SEXP, SEXP
#define ARGUMENTS_6 SEXP, SEXP, SEXP, SEXP, SEXP, SEXP
#define DECLARE(name, count) SEXP r_##name(ARGUMENTS_##count);
ENTRY_POINTS(DECLARE)

// Calls one of the package's own R functions.
SEXP call_package(const char *function, SEXP argument);

// Signals the library's latest failure as an R condition, unless the status is EPISIM_OK.
void check(int status);

// Passes the library's news to an R function. A jump out of that function, as for an interrupt or a
// caught warning, is held back: the work is cancelled, and listener_check goes on with the jump.
typedef struct {
    SEXP function, jump;
    bool has_jumped;
} Listener;

Listener listener_begin(SEXP function); // it protects one object, until listener_check
int listener_hear(void *context, double done, const char *note);
void listener_check(Listener *listener, int status);
SEXP listener_take_text(Listener *listener, int status, char *text); // checks, and takes the text

// An empty handle. `bytes` is a guess of the memory behind it, which R's collector cannot see.
SEXP handle_create(R_CFinalizer_t release, double bytes);
void *handle_address(SEXP handle);

// A result's handle is wrapped so that saveRDS can store it: see result.c.
void result_register(DllInfo *library);
SEXP result_wrap(EpisimResult *result);
const EpisimResult *result_unwrap(SEXP wrapper);

// NULL in R is NULL in C, both ways.
const char *text_from_r(SEXP text);
SEXP text_to_r(const char *text);
SEXP texts_to_r(const char *const *texts, size_t count);
SEXP take_text(char *text); // and frees it
SEXP numbers_to_r(const double *numbers, size_t count);
SEXP axis_to_r(const EpisimAxis *axis);

#endif
