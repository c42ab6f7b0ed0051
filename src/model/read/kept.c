// Lists the state that a result keeps. Each part is a quantity that a replica writes out at its
// end, after its outcomes, so every method and every fit stores it as it stores those.
#include <float.h>
#include <math.h>
#include <string.h>

#include "expr/build.h"
#include "model/read/read.h"
#include "model/read/timeline.h"
#include "model/state.h"

const char *state_stage(Arena *arena, int stage) {
    return text_format(arena, "state/stage_%d", stage + 1);
}

int state_most_stages(const Symbol *compartment) {
    int most = 1;
    for (int64_t i = 0; i < compartment->elements; i++) {
        most = compartment->chains[i].stages > most ? compartment->chains[i].stages : most;
    }
    return most;
}

const char *state_clock(const Model *model) {
    const Timeline *time = &model->time;
    return text_format(model->arena, "starts at %s%s%s", timeline_format(time, time->burn_in).text,
                       time->unit ? " and has the unit " : "", time->unit ? time->unit : "");
}

double state_slack(const Model *model, double time) {
    return 8 * DBL_EPSILON * (time + fabs(model->time.start));
}

// A fit always keeps it, unless it has individuals too.
static bool is_kept(const Model *model) {
    return model->options.keeps_state ||
           (model->options.purpose == PURPOSE_FIT && !model_individuals(model));
}

void state_keep(Model *model, const char *group, const Symbol *symbol, const NodeId *nodes) {
    if (is_kept(model)) {
        VECTOR_PUSH(model->arena, model->kept,
                    (Kept){group, {symbol, (size_t)symbol->elements, .nodes = nodes}});
    }
}

static void keep_compartment(Model *model, const Symbol *symbol) {
    const int stages = state_most_stages(symbol);
    for (int stage = 0; stage < stages; stage++) {
        NodeId *nodes = ARENA_NEW(model->arena, NodeId, symbol->elements);
        for (int64_t i = 0; i < symbol->elements; i++) {
            const StageChain *chain = &symbol->chains[i];
            nodes[i] = stage < chain->stages ? model->cells.items[chain->first_cell + stage]
                                             : graph_literal(model->graph, NAN);
        }
        state_keep(model, stages > 1 ? state_stage(model->arena, stage) : STATE_COMPARTMENTS,
                   symbol, nodes);
    }
}

static bool keep_values(Model *model, const char *group, Symbol *symbol, Error *error) {
    Quantity quantity;
    if (!quantity_read(model, symbol, &quantity, error)) {
        return false;
    }
    state_keep(model, group, symbol, quantity_dense(model, quantity).nodes);
    return true;
}

static bool keep_parameter(Model *model, Symbol *symbol, Error *error) {
    Symbol *base = symbol->versions.count > 0 ? symbol->versions.items[0] : symbol;
    bool scenario_draws = false;
    for (size_t i = 1; i < symbol->versions.count; i++) {
        scenario_draws |= symbol->versions.items[i]->draws > 0;
    }
    const bool is_pooled =
        base->sweep ? !base->swept_axes : origin_has(model, STATE_POOLED_PARAMETERS, symbol);
    return (!is_pooled || keep_values(model, STATE_POOLED_PARAMETERS, base, error)) &&
           (base->draws == 0 || keep_values(model, STATE_PARAMETERS, base, error)) &&
           (!scenario_draws || keep_values(model, STATE_SCENARIO_PARAMETERS, symbol, error));
}

// Whether one of a schedule's times is from `low` to `high`.
static NodeId falls_within(Model *model, const Trigger *trigger, double low, double high) {
    Graph *graph = model->graph;
    if (trigger->first != NODE_NONE) {
        const NodeId passed =
            FLOOR(DIVIDE(SUBTRACT(NUMBER(high), trigger->first), trigger->period));
        const NodeId last = LEAST(passed, trigger->last_firing);
        return AND(AT_MOST(NODE_ZERO, last),
                   AT_MOST(NUMBER(low), ADD(trigger->first, MULTIPLY(last, trigger->period))));
    }
    NodeId *within = ARENA_NEW(model->arena, NodeId, trigger->times.count);
    for (size_t i = 0; i < trigger->times.count; i++) {
        const NodeId time = trigger->times.items[i];
        within[i] = AND(AT_MOST(NUMBER(low), time), AT_MOST(time, NUMBER(high)));
    }
    return graph_fold(graph, OP_OR, within, trigger->times.count, NODE_ZERO);
}

static void keep_event(Model *model, const Event *event, Error *error) {
    Graph *graph = model->graph;
    const Symbol *symbol = event->symbol;
    const double end = model_duration(model), slack = state_slack(model, end);
    NodeId *due = ARENA_NEW(model->arena, NodeId, symbol->elements);
    NodeId *fired = ARENA_NEW(model->arena, NodeId, symbol->elements);
    for (int64_t i = 0; i < symbol->elements; i++) {
        const Trigger *trigger = &event->triggers[i];
        const bool is_timed = trigger->condition == NODE_NONE;
        due[i] = is_timed ? falls_within(model, trigger, end - slack, end + slack) : trigger->held;
        if (event->once) {
            fired[i] = OR(origin_read(model, STATE_FIRED, symbol, i, error),
                          is_timed ? falls_within(model, trigger, -1e-12, end + slack)
                                   : LESS(NODE_ZERO, trigger->firings));
        }
    }
    state_keep(model, STATE_DUE, symbol, due);
    if (event->once) {
        state_keep(model, STATE_FIRED, symbol, fired);
    }
}

bool state_list(Model *model, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && is_kept(model) && i < model->symbols.count; i++) {
        Symbol *symbol = model->symbols.items[i];
        if (symbol->kind == SYMBOL_COMPARTMENT) {
            keep_compartment(model, symbol);
        } else if (symbol->kind == SYMBOL_VARIABLE) {
            const NodeId *cells = &model->cells.items[symbol->first_cell];
            state_keep(model, STATE_VARIABLES, symbol,
                       arena_copy(model->arena, cells, (size_t)symbol->elements, sizeof *cells));
        } else if (symbol->kind == SYMBOL_PARAMETER) {
            ok = keep_parameter(model, symbol, error);
        }
    }
    for (size_t i = 0; ok && is_kept(model) && i < model->events.count; i++) {
        keep_event(model, &model->events.items[i], error);
    }
    return ok;
}

// One to a line. Those that the origin handed down come first, as a later one wins.
static const char *list_settings(const Model *model, Arena *arena) {
    Text text = {.arena = arena};
    const Words inherited = model->origin ? model->origin->settings : (Words){0};
    for (size_t i = 0; i < inherited.count + model->options.setting_count; i++) {
        const char *setting =
            i < inherited.count ? inherited.items[i] : model->options.settings[i - inherited.count];
        for (; *setting; setting++) {
            text_printf(&text, "%c", *setting == '\n' ? ' ' : *setting);
        }
        text_add(&text, "\n");
    }
    return text_string(&text);
}

void state_annotate(const Model *model, ResultWriter *writer) {
    const Timeline *time = &model->time;
    Arena scratch = {0};
    if (is_kept(model) && model->kept.count > 0) {
        result_writer_set_number(writer, RESULT_ROOT, "state_time", time->outputs[time->count - 1]);
        result_writer_set_text(writer, RESULT_ROOT, "state_clock", state_clock(model));
        result_writer_set_text(writer, RESULT_ROOT, "state_settings",
                               list_settings(model, &scratch));
    }
    const Origin *origin = model->origin;
    if (origin) {
        result_writer_set_text(writer, RESULT_ROOT, "from", origin->path);
        result_writer_set_text(writer, RESULT_ROOT, "from_kind", origin->is_fit ? "fit" : "run");
        result_writer_set_text(writer, RESULT_ROOT, "from_command", origin->command);
        result_writer_set_text(writer, RESULT_ROOT, "from_time",
                               timeline_format(time, time->resumed).text);
        result_writer_set_count(writer, RESULT_ROOT, "from_states", origin->rows);
    }
    arena_free(&scratch);
}
