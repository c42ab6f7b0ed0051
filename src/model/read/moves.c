// Parses the items of an event's `set` and `move`, and finds the compartments that they name.
#include "model/read/moves.h"

#include "expr/build.h"

static const Syntax *parse_end(const Scope *scope, const YamlNode *move, const char *key) {
    Arena *arena = scope->model->arena;
    const YamlNode *given = yaml_get(move, key);
    const bool is_list = given && given->kind == YAML_SEQUENCE;
    Syntax *end = ARENA_NEW(arena, Syntax, 1);
    *end = (Syntax){.kind = SYNTAX_SUM, .place = given ? given->place : move->place};
    if (is_list && given->count > MAX_ENDPOINTS) {
        error_record(scope->error, STATUS_INPUT, end->place,
                     "a move's '%s' lists more than %d compartments", key, MAX_ENDPOINTS);
        return NULL;
    }
    for (size_t i = 0; i < (is_list ? given->count : 1); i++) {
        const YamlNode *item = is_list ? given->items[i] : given;
        const Syntax *side = endpoints_parse(scope, item, "an end of a move");
        if (side && (is_list || side->operands.count > 0) && !endpoints_is_single(side)) {
            error_record(scope->error, STATUS_INPUT,
                         side->operands.count ? side->place : item->place,
                         "a move's '%s' is one compartment, or a list of them", key);
            error_record_hint(scope->error, "write it as in {from: [S, I], to: [V, Q], count: 5}, "
                                            "or give 'move' a list of moves");
            return NULL;
        }
        if (!side || !is_list) {
            return side;
        }
        VECTOR_PUSH(arena, end->operands, syntax_operand(side, 0));
    }
    return end;
}

bool move_parse(const Scope *scope, const YamlNode *yaml, Move *move) {
    Error *error = scope->error;
    if (!yaml_check_keys(yaml, YAML_WORDS("from", "to", "fraction", "count"), "a move", error) ||
        !(move->from = parse_end(scope, yaml, "from")) ||
        !(move->to = parse_end(scope, yaml, "to"))) {
        return false;
    }
    move->is_fraction = yaml_get(yaml, "fraction") != NULL;
    move->amount = yaml_get(yaml, move->is_fraction ? "fraction" : "count");
    const size_t from = move->from->operands.count, to = move->to->operands.count;
    if (move->is_fraction == (yaml_get(yaml, "count") != NULL)) {
        return error_at(error, yaml->place, "a move needs exactly one of 'fraction' and 'count'");
    }
    if (from == 0 && move->is_fraction) {
        return error_at(error, yaml->place, "'fraction' needs a 'from' to be a fraction of");
    }
    if (to > 1 && to != from) {
        return error_at(error, move->to->place, "'to' lists %zu compartments, but 'from' has %zu",
                        to, from) ||
               error_hint(error, "give one for each compartment in 'from', or one for them all");
    }
    return from + to > 0 || error_at(error, yaml->place, "a move needs a 'from', a 'to' or both");
}

bool move_locate(const Scope *scope, const Syntax *end, bool is_source, Endpoints *side) {
    side->count = 0;
    side->outside = false;
    for (size_t i = 0; i < end->operands.count && !side->outside; i++) {
        const Syntax alone = {.operands = {.items = &end->operands.items[i], .count = 1}};
        Endpoints found;
        if (!endpoints_locate(scope, &alone, &found)) {
            return false;
        }
        side->outside = found.outside;
        for (size_t k = 0; is_source && found.count > 0 && k < i; k++) {
            const Endpoint *member = &side->members[k];
            if (member->chain == found.members[0].chain) {
                return error_at(
                    scope->error, syntax_operand(end, i)->place, "this move takes from %s twice",
                    symbol_element_name(scope->model->arena, member->symbol, member->element));
            }
        }
        if (found.count > 0) {
            side->members[side->count++] = found.members[0];
        }
    }
    return true;
}

NodeId move_check_fraction(const Scope *scope, const Subject *subject, NodeId fraction) {
    Graph *graph = scope->model->graph;
    return checks_require(scope, subject, fraction,
                          AND(AT_MOST(NODE_ZERO, fraction), AT_MOST(fraction, NODE_ONE)),
                          ", not between 0 and 1", "");
}

Symbol *set_parse(const Scope *scope, const YamlNode *key, const Syntax **name) {
    if (!(*name = names_parse(scope, key, "what 'set' assigns"))) {
        return NULL;
    }
    Symbol *symbol = (*name)->kind == SYNTAX_NAME ? scope_symbol(scope, (*name)->name) : NULL;
    if (!symbol || (symbol->kind != SYMBOL_VARIABLE && symbol->kind != SYMBOL_COMPARTMENT)) {
        error_record(scope->error, STATUS_INPUT, key->place,
                     "'set' assigns variables and compartments, and '%s' is neither", key->text);
        error_record_hint(scope->error, "if an event must change it, declare it under 'variables'");
        return NULL;
    }
    return symbol;
}
