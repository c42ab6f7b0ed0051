// Finds which of the indices around a sum it reads, so that it is built once for all the positions
// of the others. In `force[p]: beta * sum(I[q] for q in patch)` it reads none. The answer errs on
// the safe side: whatever is not known to depend on its operands alone, such as a draw, reads all.
#include "model/expand/sum_indices.h"

typedef struct {
    const Binding *outer; // the innermost of those around the sum
    unsigned read;        // a bit for each of them, from the innermost
} Reading;

static void mark(Reading *reading, const Binding *binding) {
    unsigned bit = 1;
    for (const Binding *at = reading->outer; at; at = at->outer, bit <<= 1) {
        reading->read |= at == binding ? bit : 0;
    }
}

static void mark_strata(Reading *reading) {
    for (const Binding *binding = reading->outer; binding; binding = binding->outer) {
        mark(reading, binding->stratum ? binding : NULL);
    }
}

// The indices that a name takes where it has no subscripts of its own.
static void mark_implied(Reading *reading, const Scope *scope, const Syntax *reference,
                         const Symbol *symbol) {
    if (!symbol || reference->operands.count == symbol_rank(symbol)) {
        return;
    }
    if (reference->operands.count > 0) {
        mark_strata(reading);
        return;
    }
    for (const Binding *binding = reading->outer; binding; binding = binding->outer) {
        const Binding *visible = scope_binding(scope, binding->name);
        const bool shadowed = visible != binding && visible->binder && visible->binder->of_sum;
        for (size_t axis = 0; binding->dimension && !shadowed && axis < symbol_rank(symbol);
             axis++) {
            const char *range = symbol->binders.items[axis].range;
            mark(reading,
                 range && text_equal(range, binding->dimension->axis.name) ? binding : NULL);
        }
    }
}

static void mark_named(Reading *reading, const Scope *scope, const Syntax *syntax) {
    mark(reading, syntax->kind == SYNTAX_NAME ? scope_binding(scope, syntax->name) : NULL);
    for (size_t i = 0; i < syntax->operands.count; i++) {
        mark_named(reading, scope, syntax_operand(syntax, i));
    }
}

static void walk(Reading *reading, const Scope *scope, const Syntax *syntax);

static void walk_operands(Reading *reading, const Scope *scope, const Syntax *syntax) {
    for (size_t i = 0; i < syntax->operands.count; i++) {
        walk(reading, scope, syntax_operand(syntax, i));
    }
}

static void walk_name(Reading *reading, const Scope *scope, const Syntax *name) {
    const Model *model = scope->model;
    const Binding *binding = scope_binding(scope, name->name);
    const Symbol *value = model_find(model, SYMBOL_PARAMETER, name->name);
    const Symbol *outcome = model_find(model, SYMBOL_OUTCOME, name->name);
    if (binding) {
        mark(reading, binding);
        for (size_t i = 0; binding->binder && i < binding->binder->members.count; i++) {
            const char *member = binding->binder->members.items[i]->name;
            mark_implied(reading, scope, name, model_find(model, SYMBOL_COMPARTMENT, member));
            mark_implied(reading, scope, name, model_find(model, SYMBOL_OUTCOME, member));
        }
    } else if (value || outcome) {
        mark_implied(reading, scope, name, value);
        mark_implied(reading, scope, name, outcome);
    } else if (!text_equal(name->name, "t") && !text_equal(name->name, "pi")) {
        reading->read = ALL_INDICES;
    }
    walk_operands(reading, scope, name);
}

static void walk_call(Reading *reading, const Scope *scope, const Syntax *call) {
    const Op op = op_named(call->name);
    const Syntax *first = call->operands.count ? syntax_operand(call, 0) : NULL;
    const Symbol *counted = first && first->kind == SYNTAX_NAME && call->operands.count == 1 &&
                                    word_is_among(call->name, YAML_WORDS("count", "cumulative"))
                                ? model_find(scope->model, SYMBOL_TRANSITION, first->name)
                                : NULL;
    if (text_equal(call->name, "total")) {
        mark_strata(reading);
        mark_named(reading, scope, call);
    } else if (counted && first->operands.count == symbol_rank(counted)) {
        walk_operands(reading, scope, first);
    } else if ((op != OP_COUNT && !op_is_draw(op)) ||
               word_is_among(call->name,
                             YAML_WORDS("if", "between", "size", "day_of_year", "final", "peak",
                                        "peak_time", "integral", "at", "first_time"))) {
        walk_operands(reading, scope, call);
    } else {
        reading->read = ALL_INDICES;
    }
}

static void walk_sum(Reading *reading, const Scope *scope, const Syntax *sum) {
    Binding bindings[MAX_RANK];
    Scope inner = *scope;
    for (size_t i = 0; i < sum->binders.count; i++) {
        const Binder *binder = &sum->binders.items[i];
        bindings[i] = (Binding){binder->name, binder, .outer = inner.bindings};
        inner.bindings = &bindings[i];
    }
    walk_operands(reading, &inner, sum);
}

static void walk(Reading *reading, const Scope *scope, const Syntax *syntax) {
    (syntax->kind == SYNTAX_NAME   ? walk_name
     : syntax->kind == SYNTAX_CALL ? walk_call
     : syntax->kind == SYNTAX_SUM  ? walk_sum
                                   : walk_operands)(reading, scope, syntax);
}

unsigned sum_indices_read(const Scope *scope, const Syntax *sum) {
    unsigned count = 0;
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer) {
        count++;
    }
    if (count == 0 || count > MOST_OUTER_INDICES) {
        return ALL_INDICES;
    }
    Reading reading = {scope->bindings, ALL_INDICES << count};
    walk_sum(&reading, scope, sum);
    return reading.read;
}
