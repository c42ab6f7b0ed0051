// What the entry points share: conditions, the callback, handles and conversions.
#include "binding.h"

#include <R_ext/Visibility.h>
#include <setjmp.h>
#include <string.h>

SEXP call_package(const char *function, SEXP argument) {
    SEXP call = PROTECT(Rf_lang2(Rf_install(function), argument));
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("episim"))));
    SEXP value = Rf_eval(call, package);
    UNPROTECT(3);
    return value;
}

void check(int status) {
    if (status == EPISIM_OK) {
        return;
    }
    EpisimError error;
    episim_error_parts(&error);
    const char *names[] = {"message", "status", "reason", "file", "line", "column", "hint", ""};
    SEXP parts = PROTECT(Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(parts, 0, text_to_r(episim_error()));
    SET_VECTOR_ELT(parts, 1, Rf_ScalarInteger(status));
    SET_VECTOR_ELT(parts, 2, text_to_r(error.message));
    SET_VECTOR_ELT(parts, 3, text_to_r(error.file[0] ? error.file : NULL));
    SET_VECTOR_ELT(parts, 4, error.line ? Rf_ScalarInteger((int)error.line) : R_NilValue);
    SET_VECTOR_ELT(parts, 5, error.column ? Rf_ScalarInteger((int)error.column) : R_NilValue);
    SET_VECTOR_ELT(parts, 6, text_to_r(error.hint[0] ? error.hint : NULL));
    call_package("signal_error", parts);
    UNPROTECT(1);
}

typedef struct {
    SEXP function;
    double done;
    const char *note;
    jmp_buf landing;
} News;

static SEXP tell(void *context) {
    const News *news = context;
    R_CheckUserInterrupt();
    SEXP done = PROTECT(Rf_ScalarReal(news->done));
    SEXP note = PROTECT(text_to_r(news->note));
    Rf_eval(PROTECT(Rf_lang3(news->function, done, note)), R_BaseEnv);
    UNPROTECT(3);
    return R_NilValue;
}

static void hold_jump(void *context, Rboolean is_jumping) {
    if (is_jumping) {
        longjmp(((News *)context)->landing, 1);
    }
}

Listener listener_begin(SEXP function) {
    return (Listener){.function = function, .jump = PROTECT(R_MakeUnwindCont())};
}

int listener_hear(void *context, double done, const char *note) {
    Listener *listener = context;
    News news = {.function = listener->function, .done = done, .note = note};
    if (listener->has_jumped) {
        return 1;
    }
    if (setjmp(news.landing)) {
        listener->has_jumped = true;
        return 1;
    }
    R_UnwindProtect(tell, &news, hold_jump, &news, listener->jump);
    return 0;
}

void listener_check(Listener *listener, int status) {
    if (listener->has_jumped) {
        R_ContinueUnwind(listener->jump);
    }
    check(status);
    UNPROTECT(1);
}

SEXP listener_take_text(Listener *listener, int status, char *text) {
    if (listener->has_jumped) {
        episim_text_free(text);
    }
    listener_check(listener, status);
    return take_text(text);
}

// Without this, a loop of large runs could fill the machine before R found a reason to collect.
static void count_hidden_memory(double bytes) {
    static double since_collection;
    const double allowance = 256e6;
    if (since_collection > allowance) {
        since_collection = 0;
        R_gc();
    }
    since_collection += bytes;
}

SEXP handle_create(R_CFinalizer_t release, double bytes) {
    count_hidden_memory(bytes);
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    R_RegisterCFinalizer(handle, release);
    UNPROTECT(1);
    return handle;
}

void *handle_address(SEXP handle) {
    return TYPEOF(handle) == EXTPTRSXP ? R_ExternalPtrAddr(handle) : NULL;
}

SEXP r_handle_is_open(SEXP handle) {
    return Rf_ScalarLogical(handle_address(handle) != NULL);
}

const char *text_from_r(SEXP text) {
    return Rf_isNull(text) ? NULL : CHAR(STRING_ELT(text, 0));
}

SEXP texts_to_r(const char *const *texts, size_t count) {
    if (!texts) {
        return R_NilValue;
    }
    SEXP vector = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
    for (size_t i = 0; i < count; i++) {
        SET_STRING_ELT(vector, (R_xlen_t)i, Rf_mkCharCE(texts[i], CE_UTF8));
    }
    UNPROTECT(1);
    return vector;
}

SEXP text_to_r(const char *text) {
    return texts_to_r(text ? &text : NULL, 1);
}

SEXP take_text(char *text) {
    SEXP copy = text_to_r(text);
    episim_text_free(text);
    return copy;
}

SEXP numbers_to_r(const double *numbers, size_t count) {
    if (!numbers) {
        return R_NilValue;
    }
    SEXP vector = Rf_allocVector(REALSXP, (R_xlen_t)count);
    memcpy(REAL(vector), numbers, count * sizeof *numbers);
    return vector;
}

SEXP axis_to_r(const EpisimAxis *axis) {
    const char *names[] = {"name", "size", "labels", "numbers", "day_zero", ""};
    SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(list, 0, text_to_r(axis->name));
    SET_VECTOR_ELT(list, 1, Rf_ScalarReal((double)axis->size));
    SET_VECTOR_ELT(list, 2, texts_to_r(axis->labels, axis->size));
    SET_VECTOR_ELT(list, 3, numbers_to_r(axis->numbers, axis->size));
    SET_VECTOR_ELT(list, 4, Rf_ScalarReal(axis->day_zero));
    UNPROTECT(1);
    return list;
}

#define REGISTER(name, count) {#name, (DL_FUNC)(void (*)(void))r_##name, count},

attribute_visible void R_init_episim(DllInfo *library) {
    static const R_CallMethodDef entry_points[] = {ENTRY_POINTS(REGISTER){NULL, NULL, 0}};
    R_registerRoutines(library, NULL, entry_points, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
    result_register(library);
}
