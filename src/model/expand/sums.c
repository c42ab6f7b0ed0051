// Sums and transitions run over the combinations of some indices, which are too many to visit if
// they index a large sparse table. So before each index is bound, the syntax is searched for the
// positions at which it may be other than 0: a product needs only one factor to be sparse, and a
// sum needs both terms to be. The search may keep too many positions, or give up, but it never
// drops one that matters. A term keeps the position that it has in the whole sum, so a table gives
// the same bits whether it is sparse or dense.
#include <math.h>
#include <stdlib.h>

#include "expr/algebra.h"
#include "expr/build.h"
#include "model/expand/sum_indices.h"

enum { MAX_SEARCH_DEPTH = 32, MAX_SEARCH_STEPS = 1000 };
enum { SAMPLES = 1000, FEWEST_SAMPLED = 10 * SAMPLES };

// Looks for the positions of one unbound index at which an expression may be other than 0. Other
// indices that are still unbound could be anywhere.
typedef struct {
    Arena *arena;
    VECTOR(int64_t) positions; // in any order, perhaps repeated
    int steps;
} Support;

static bool find_support(Support *support, const Scope *scope, const Syntax *syntax,
                         const Binding *free, int depth);

typedef struct {
    const Scope *scope;
    Binding *bindings; // of the scope, unbound, outermost first
    size_t count;
    const Syntax *gates[2]; // a combination may be skipped where either is 0; or NULL
    Place place;
    InstanceVisitor visit;
    void *context;
    bool is_shared; // by elements of its entry
} Instances;

static int compare_integers(const void *a, const void *b) {
    const int64_t left = *(const int64_t *)a;
    const int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

void instances_sort(int64_t *numbers, size_t count) {
    if (count > 1) {
        qsort(numbers, count, sizeof *numbers, compare_integers);
    }
}

// Renumbers an element so that `axis` runs fastest.
static int64_t with_axis_last(const Symbol *symbol, int64_t element, size_t axis) {
    const int64_t stride = symbol_stride(symbol, axis);
    const int64_t extent = symbol->extents[axis];
    return (element / stride / extent * stride + element % stride) * extent +
           element / stride % extent;
}

// Adds the positions of the items on the line along `axis` that starts at `element`.
static void add_line(Support *support, Arena *arena, Symbol *symbol, int64_t element, size_t axis) {
    const size_t count = symbol->items.count;
    if (!symbol->by_axis[axis]) {
        symbol->by_axis[axis] = ARENA_NEW(arena, int64_t, count);
        for (size_t i = 0; i < count; i++) {
            symbol->by_axis[axis][i] = with_axis_last(symbol, symbol->items.items[i].element, axis);
        }
        instances_sort(symbol->by_axis[axis], count);
    }
    const int64_t *keys = symbol->by_axis[axis];
    const int64_t first = with_axis_last(symbol, element, axis);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        *(keys[middle] < first ? &low : &high) = middle + (keys[middle] < first);
    }
    for (; low < count && keys[low] < first + symbol->extents[axis]; low++) {
        VECTOR_PUSH(support->arena, support->positions, keys[low] - first);
    }
}

// The plain index that a reference has along each axis; false if one has anything else.
static bool plain_indices(const Scope *scope, const Syntax *reference, const Symbol *symbol,
                          const Binding *indices[MAX_RANK]) {
    const Syntax *subscripts[MAX_RANK];
    if (!scope_subscripts(scope, reference, symbol, subscripts)) {
        return false;
    }
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const Syntax *subscript = subscripts[axis];
        indices[axis] = !subscript                  ? scope_implied(scope, symbol, axis, NULL)
                        : syntax_is_bare(subscript) ? scope_binding(scope, subscript->name)
                                                    : NULL;
        if (!indices[axis] || indices[axis]->dimension != symbol->axes[axis]) {
            return false;
        }
    }
    return true;
}

static bool entry_support(Support *support, const Scope *scope, Symbol *symbol,
                          const Binding *const *indices, const Binding *free, int depth) {
    Binding bindings[MAX_RANK];
    const Scope inner = scope_of_element(
        scope_outermost(scope->model, symbol, CONTEXT_CURRENT, scope->error), 0, bindings);
    size_t free_axis = MAX_RANK;
    int unbound = 0;
    int64_t element = 0;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const int64_t position = bindings[axis].position = indices[axis]->position;
        free_axis = indices[axis] == free ? axis : free_axis;
        unbound += position == POSITION_UNBOUND;
        element = element * symbol->extents[axis] + (position == POSITION_UNBOUND ? 0 : position);
    }
    if (free_axis == MAX_RANK) {
        return false;
    }
    if (!symbol->tabulated) {
        // A swept value has no formula.
        return symbol->formula &&
               find_support(support, &inner, symbol->formula, &bindings[free_axis], depth);
    }
    if (symbol->formula || unbound > 1 || symbol->own_rank < symbol_rank(symbol)) {
        return false;
    }
    add_line(support, scope->model->arena, symbol, element, free_axis);
    return true;
}

static bool symbol_support(Support *support, const Scope *scope, const Syntax *reference,
                           const Binding *free, int depth) {
    Symbol *symbol = scope_symbol(scope, reference->name);
    const Binding *indices[MAX_RANK];
    if (!symbol || (symbol->kind != SYMBOL_PARAMETER && symbol->kind != SYMBOL_DEFINE) ||
        !symbol_prepare(scope->model, symbol, scope->error) || symbol->series ||
        !plain_indices(scope, reference, symbol, indices)) {
        return false;
    }
    bool found =
        symbol->versions.count > 0 || entry_support(support, scope, symbol, indices, free, depth);
    for (size_t i = 0; found && i < symbol->versions.count; i++) {
        Symbol *version = symbol->versions.items[i];
        found = !versions_is_used(scope->model, version) ||
                entry_support(support, scope, version, indices, free, depth);
    }
    return found;
}

static bool is_zero(const Syntax *syntax) {
    return syntax->kind == SYNTAX_NUMBER && syntax->number == 0;
}

// x > 0 and x != 0 are false where x is 0. Returns that x, or else the expression itself.
static const Syntax *compared_with_zero(const Syntax *syntax) {
    if (syntax_is(syntax, OP_LESS) && is_zero(syntax_operand(syntax, 0))) {
        return syntax_operand(syntax, 1);
    }
    if (!syntax_is(syntax, OP_NOT)) {
        return syntax;
    }
    const Syntax *equal = syntax_operand(syntax, 0);
    const bool with_zero = syntax_is(equal, OP_EQUAL) && is_zero(syntax_operand(equal, 1));
    return with_zero ? syntax_operand(equal, 0) : syntax;
}

// False if the expression could be other than 0 anywhere. Positions added meanwhile do no harm.
static bool find_support(Support *support, const Scope *scope, const Syntax *syntax,
                         const Binding *free, int depth) {
    if (++depth > MAX_SEARCH_DEPTH || ++support->steps > MAX_SEARCH_STEPS) {
        return false;
    }
    if (syntax->kind == SYNTAX_NAME) {
        return symbol_support(support, scope, syntax, free, depth);
    }
    const Syntax *compared = compared_with_zero(syntax);
    if (compared != syntax) {
        return find_support(support, scope, compared, free, depth);
    }
    const Syntax *const *x = syntax->operands.items;
    if (syntax->kind == SYNTAX_CALL && text_equal(syntax->name, "if")) {
        return find_support(support, scope, x[2], free, depth) &&
               (find_support(support, scope, x[0], free, depth) ||
                find_support(support, scope, x[1], free, depth));
    }
    switch (syntax->kind == SYNTAX_OPERATOR ? syntax->op : OP_LITERAL) {
    case OP_NEGATE:
    case OP_DIVIDE:
        return find_support(support, scope, x[0], free, depth);
    case OP_MULTIPLY:
    case OP_AND:
        return find_support(support, scope, x[1], free, depth) ||
               find_support(support, scope, x[0], free, depth);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_OR:
        return find_support(support, scope, x[0], free, depth) &&
               find_support(support, scope, x[1], free, depth);
    default:
        return is_zero(syntax);
    }
}

static bool narrow(const Instances *instances, const Binding *free, Support *support) {
    Error ignored = {0}; // the expansion itself will meet it, if it gets that far
    Scope scope = *instances->scope;
    scope.error = &ignored;
    for (size_t i = 0; i < COUNT_OF(instances->gates) && free->dimension; i++) {
        const Syntax *gate = instances->gates[i];
        if (gate && find_support(support, &scope, gate, free, 0)) {
            instances_sort(support->positions.items, support->positions.count);
            return true;
        }
    }
    return false;
}

// `foreseen` visits are sure to be made in all, so a hopeless model need not make them first.
static bool count_visits(const Instances *instances, int64_t more, double foreseen) {
    const Scope *scope = instances->scope;
    scope->model->expansion.instances += more;
    if (scope->model->expansion.instances > MODEL_MAX_INSTANCES || foreseen > MODEL_MAX_INSTANCES) {
        error_record(scope->error, STATUS_INPUT, instances->place,
                     "the model has more than %s terms and instances",
                     text_count(MODEL_MAX_INSTANCES).text);
        return error_hint(scope->error, "if most terms are zero, multiply by a sparse table: one "
                                        "that lists only the others, with 'default: 0'");
    }
    return true;
}

// This level is gone through at least `repeats` times.
static bool visit_from(const Instances *instances, size_t level, int64_t prefix, double repeats) {
    if (level == instances->count) {
        return instances->visit(instances->scope, prefix, instances->context);
    }
    Binding *binding = &instances->bindings[level];
    const int64_t extent = binding_extent(binding);
    Arena arena = {0};
    Support support = {.arena = &arena};
    const bool sparse = narrow(instances, binding, &support);
    const int64_t count = sparse ? (int64_t)support.positions.count : extent;
    const double foreseen = (sparse ? 1 : repeats) * (double)count;
    bool ok = count_visits(instances, count, foreseen);
    for (int64_t i = 0; ok && i < count; i++) {
        const int64_t position = sparse ? support.positions.items[i] : i;
        if (position != binding->position) {
            binding->position = position;
            ok = visit_from(instances, level + 1, prefix * extent + position, foreseen);
        }
    }
    binding->position = POSITION_UNBOUND;
    arena_free(&arena);
    return ok;
}

// A sum is expanded for each element of its entry, unless some of them can do without it.
static double certain_repeats(const Instances *instances) {
    const Scope *scope = instances->scope;
    const Symbol *owner = scope->owner;
    const Binding *first = instances->count > 0 ? instances->bindings : NULL;
    const bool is_sum = first && first->binder && first->binder->of_sum;
    const bool for_all = is_sum && !instances->is_shared && owner && !owner->tabulated &&
                         !scope->guard && (symbol_rank(owner) == 1 || owner->kind == SYMBOL_DEFINE);
    return for_all ? (double)owner->elements : 1;
}

// Visits in rising order.
static bool instances_visit(const Instances *instances) {
    double combinations = 1;
    for (size_t i = 0; i < instances->count; i++) {
        combinations *= (double)binding_extent(&instances->bindings[i]);
    }
    return (combinations < 1e18 || count_visits(instances, 0, combinations)) &&
           visit_from(instances, 0, 0, certain_repeats(instances));
}

bool instances_of_owner(Scope scope, const Syntax *gate, InstanceVisitor visit, void *context) {
    Binding bindings[MAX_RANK];
    const Symbol *owner = scope.owner;
    scope = scope_of_element(scope, POSITION_UNBOUND, bindings);
    return instances_visit(&(Instances){
        &scope, bindings, symbol_rank(owner), {gate}, owner->place, visit, context, false});
}

static bool bind_if_visited(const Instances *instances, int64_t instance) {
    Arena arena = {0};
    bool visited = true;
    for (size_t level = 0; visited && level < instances->count; level++) {
        const int64_t position = symbol_position(instances->scope->owner, instance, level);
        Support support = {.arena = &arena};
        visited = !narrow(instances, &instances->bindings[level], &support);
        for (size_t i = 0; i < support.positions.count; i++) {
            visited |= support.positions.items[i] == position;
        }
        instances->bindings[level].position = position;
    }
    arena_free(&arena);
    return visited;
}

// The margins are 7 standard errors, and 2% for a share of instances that the sample missed. Each
// is too little about once in 10^9 times.
double instances_least_yield(Scope scope, const Syntax *gate, InstanceYield yield, void *context) {
    const int64_t count = scope.owner->elements;
    double sum = 0;
    double squares = 0;
    for (uint64_t i = 0; count >= FEWEST_SAMPLED && i < SAMPLES; i++) {
        const int64_t instance = (int64_t)(hash_bytes(0, &i, sizeof i) % (uint64_t)count);
        Binding bindings[MAX_RANK];
        Error ignored = {0};
        Scope sample = scope_of_element(scope, POSITION_UNBOUND, bindings);
        sample.error = &ignored;
        const Instances instances = {&sample, bindings, symbol_rank(scope.owner), .gates = {gate}};
        const double things =
            bind_if_visited(&instances, instance) ? (double)yield(&sample, instance, context) : 0;
        sum += things;
        squares += things * things;
    }
    const double mean = sum / SAMPLES;
    const double error = sqrt(fmax(squares / SAMPLES - mean * mean, 0) / SAMPLES);
    return (double)count * fmax(0.98 * mean - 7 * error, 0);
}

// sum(... for ...) and total(...).

typedef struct {
    const Syntax *syntax;
    bool divides;
    bool weighs; // transitions do not change it
} Factor;

// A term is split into a weight and a value: contact[a, b] * I[b] / N[b] becomes a row of a matrix
// times I / N, which all the rows share.
typedef struct {
    Arena *arena;
    const Syntax *sum;
    VECTOR(Factor) factors; // none if it is not split
    Terms terms;
} Sum;

static void list_factors(Sum *sum, const Scope *scope, const Syntax *syntax) {
    const bool divides = syntax_is(syntax, OP_DIVIDE);
    if (divides || syntax_is(syntax, OP_MULTIPLY)) {
        list_factors(sum, scope, syntax_operand(syntax, 0));
        syntax = syntax_operand(syntax, 1);
    }
    VECTOR_PUSH(sum->arena, sum->factors,
                (Factor){syntax, divides, !names_read_state(scope, syntax)});
}

static void split_term(Sum *sum, const Scope *scope) {
    list_factors(sum, scope, syntax_operand(sum->sum, 0));
    bool has_weight = false;
    bool has_value = false;
    for (size_t i = 0; i < sum->factors.count; i++) {
        has_weight |= sum->factors.items[i].weighs && !sum->factors.items[i].divides;
        has_value |= !sum->factors.items[i].weighs;
    }
    sum->factors.count *= has_weight && has_value;
}

static NodeId multiply_factors(const Sum *sum, const Scope *scope, bool weighs) {
    Graph *graph = scope->model->graph;
    NodeId product = NODE_ONE;
    for (int divides = 0; divides < 2; divides++) {
        for (size_t i = 0; i < sum->factors.count; i++) {
            const Factor *factor = &sum->factors.items[i];
            if (factor->weighs == weighs && factor->divides == divides) {
                product = divides ? algebra_quotient(graph, product,
                                                     expand_exactly(scope, factor->syntax),
                                                     scope->context == CONTEXT_RATE)
                                  : MULTIPLY(product, expand(scope, factor->syntax));
            }
        }
    }
    return product;
}

static bool add_term(const Scope *scope, int64_t instance, void *context) {
    Sum *sum = context;
    Graph *graph = scope->model->graph;
    const bool filtered = sum->sum->operands.count > 1;
    const NodeId taken = filtered ? expand_exactly(scope, syntax_operand(sum->sum, 1)) : NODE_ONE;
    Term term = {instance, NODE_ONE, NODE_ZERO};
    if (taken != NODE_ONE || sum->factors.count == 0) {
        term.value = IF(taken, expand_branch(scope, taken, syntax_operand(sum->sum, 0)), NODE_ZERO);
    } else {
        term.weight = multiply_factors(sum, scope, true);
        term.value = multiply_factors(sum, scope, false);
    }
    if (term.weight != NODE_ZERO && term.value != NODE_ZERO) {
        VECTOR_PUSH(sum->arena, sum->terms, term);
    }
    return term.weight != NODE_NONE && term.value != NODE_NONE;
}

static NodeId build_sum(const Scope *scope, const Syntax *syntax, bool is_shared) {
    Binding bindings[MAX_RANK] = {0};
    Scope inner = *scope;
    for (size_t i = 0; i < syntax->binders.count; i++) {
        if (!binding_open(scope->model, &syntax->binders.items[i], &bindings[i], scope->error)) {
            return NODE_NONE;
        }
        bindings[i].outer = inner.bindings;
        inner.bindings = &bindings[i];
    }
    Arena arena = {0};
    Sum sum = {.arena = &arena, .sum = syntax};
    split_term(&sum, &inner);
    const Syntax *filter = syntax->operands.count > 1 ? syntax_operand(syntax, 1) : NULL;
    const Instances instances = {&inner,
                                 bindings,
                                 syntax->binders.count,
                                 {syntax_operand(syntax, 0), filter},
                                 syntax->place,
                                 add_term,
                                 &sum,
                                 is_shared};
    const NodeId result = instances_visit(&instances)
                              ? algebra_sum(scope->model->graph, sum.terms.items, sum.terms.count)
                              : NODE_NONE;
    arena_free(&arena);
    return result;
}

NodeId sums_expand(const Scope *scope, const Syntax *syntax) {
    const unsigned read = sum_indices_read(scope, syntax);
    if (read == ALL_INDICES) {
        return build_sum(scope, syntax, false);
    }
    int64_t key[4 + MOST_OUTER_INDICES] = {(int64_t)(intptr_t)syntax,
                                           (int64_t)(intptr_t)scope->owner, scope->context, read};
    size_t count = 4;
    unsigned bit = 1;
    for (const Binding *binding = scope->bindings; binding; binding = binding->outer, bit <<= 1) {
        if (read & bit) {
            key[count++] = binding->binder ? binding->position : binding->value;
        }
    }
    Map *known = &scope->model->expansion.elements;
    NodeId sum = map_get(known, key, count * sizeof *key);
    if (sum == MAP_ABSENT) {
        sum = build_sum(scope, syntax, true);
        map_put(known, key, count * sizeof *key, sum);
    }
    return sum;
}

Symbol *sums_named_symbol(const Scope *scope, const Syntax *call) {
    const Syntax *name = syntax_operand(call, 0);
    Symbol *symbol = syntax_is_bare(name) ? scope_symbol(scope, name->name) : NULL;
    if (!symbol || symbol->kind == SYMBOL_DIMENSION) {
        expand_fail(scope, name->place,
                    "name the expression under 'define', or use sum(... for ...)",
                    "%s() takes the bare name of an indexed quantity", call->name);
        return NULL;
    }
    return symbol_prepare(scope->model, symbol, scope->error) ? symbol : NULL;
}

// Sums along the axes that `stratify` does not fix, from the element `origin`.
static NodeId total_from(const Scope *scope, const Syntax *name, Symbol *symbol, const bool *fixed,
                         int64_t origin) {
    int64_t count = 1;
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        count *= fixed[axis] ? 1 : symbol->extents[axis];
    }
    const bool sparse = count == symbol->elements && symbol->kind == SYMBOL_PARAMETER &&
                        symbol->tabulated && !symbol->formula && !symbol->series;
    if (!sparse && count > MODEL_MAX_ELEMENTS) {
        return expand_fail(scope, name->place, "use sum(... for ...), which skips a table's zeros",
                           "'%s' has too many elements for total()", symbol->name);
    }
    Arena arena = {0};
    count = sparse ? (int64_t)symbol->items.count : count;
    Term *terms = ARENA_NEW(&arena, Term, count);
    NodeId value = NODE_ZERO;
    for (int64_t i = 0; i < count && value != NODE_NONE; i++) {
        const int64_t position = sparse ? symbol->items.items[i].element : i;
        int64_t element = origin;
        int64_t rest = position;
        for (size_t axis = symbol_rank(symbol); axis-- > 0;) {
            const int64_t extent = fixed[axis] ? 1 : symbol->extents[axis];
            element += rest % extent * symbol_stride(symbol, axis);
            rest /= extent;
        }
        value = elements_read(scope, name, symbol, element);
        terms[i] = (Term){position, NODE_ONE, value};
    }
    value = value == NODE_NONE ? value : algebra_sum(scope->model->graph, terms, (size_t)count);
    arena_free(&arena);
    return value;
}

NodeId sums_total(const Scope *scope, const Syntax *call) {
    const Syntax *name = syntax_operand(call, 0);
    if (syntax_is(name, OP_ADD) || syntax_is(name, OP_SUBTRACT)) {
        NodeId totals[2];
        for (size_t i = 0; i < 2; i++) {
            Syntax part = *call;
            part.operands.items = &name->operands.items[i];
            totals[i] = expand_exactly(scope, &part);
        }
        return graph_binary(scope->model->graph, name->op, totals[0], totals[1]);
    }
    Symbol *symbol = sums_named_symbol(scope, call);
    if (!symbol) {
        return NODE_NONE;
    }
    bool fixed[MAX_RANK] = {0};
    // Every element of an indexed entry may ask for the same total.
    int64_t key[] = {(int64_t)symbol->id << 8 | scope->context, 0, 0};
    for (size_t axis = 0; axis < symbol_rank(symbol); axis++) {
        const Binding *stratum = scope_stratum(scope, symbol, axis);
        fixed[axis] = stratum != NULL;
        key[1] += stratum ? stratum->position * symbol_stride(symbol, axis) : 0;
        key[2] = key[2] * 2 + fixed[axis];
    }
    Map *known = &scope->model->expansion.elements;
    NodeId total = map_get(known, key, sizeof key);
    if (total == MAP_ABSENT) {
        total = total_from(scope, name, symbol, fixed, key[1]);
        map_put(known, key, sizeof key, total);
    }
    return total;
}
