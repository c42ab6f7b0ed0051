// Says why a replica stopped. A kernel keeps only a fault's code and the state in which it arose.
// The host loads that state into an evaluator, works the rates out again with the device's bits,
// and so finds the transition at fault and the values that it read.
#include "plan/faults.h"

#include <inttypes.h>
#include <math.h>

#include "model/describe.h"
#include "model/read/timeline.h"
#include "plan/continuous/continuous.h"
#include "plan/stepped/stepped.h"

typedef struct {
    Plan *plan;
    const double *state;
    size_t point;
    const char *where; // "in replica 3 at t = 1.5"
    Error *error;
} FaultReport;

static double cell_value(const FaultReport *report, int cell) {
    return report->plan->saved.items[cell] ? report->state[report->plan->slots[cell]] : NAN;
}

static double leaf_value(const FaultReport *report, NodeId leaf) {
    return cell_value(report, graph_node(report->plan->graph, leaf)->tag);
}

// The host cannot draw, so it takes the replica's own draws from the cells that hold them.
static Evaluator recreate(const FaultReport *report) {
    Plan *plan = report->plan;
    Evaluator evaluator = evaluator_create(plan->arena, plan->graph);
    evaluator.point = report->point;
    evaluator_set(&evaluator, NODE_TIME, leaf_value(report, plan->clock));
    for (NodeId id = 0; id < (NodeId)plan->node_info.count; id++) {
        const int home = plan->node_info.items[id].home;
        if (graph_node(plan->graph, id)->op == OP_CELL) {
            evaluator_set(&evaluator, id, leaf_value(report, id));
        } else if (home >= 0 && !graph_depends(plan->graph, id, ~(unsigned)DEPENDS_START)) {
            evaluator_set(&evaluator, id, cell_value(report, home));
        }
    }
    return evaluator;
}

static void report_channel(const FaultReport *report, const Channel *channel, const char *problem) {
    Plan *plan = report->plan;
    const RateInputs inputs = rate_inputs_of(plan->model, channel);
    const Evaluator evaluator = recreate(report);
    Text values = {.arena = plan->arena};
    for (size_t i = 0; i < inputs.values.count; i++) {
        text_printf(&values, "%s%s = %s", i ? ", " : "; it read ", inputs.values.items[i].name,
                    text_number(evaluator_get(&evaluator, inputs.values.items[i].node)).text);
    }
    error_record(report->error, STATUS_FAILURE, inputs.place, "transition '%s' %s %s%s",
                 symbol_element_name(plan->arena, channel->transition, channel->instance), problem,
                 report->where, text_string(&values));
}

// The channel whose rate is the greatest, among those that change with time if `timed`.
static size_t busiest_channel(const Plan *plan, const Evaluator *evaluator, bool timed) {
    size_t busiest = SIZE_MAX;
    double greatest = -1;
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const double rate = evaluator_get(evaluator, plan->rates[i]);
        if ((!timed || graph_depends(plan->graph, plan->rates[i], DEPENDS_TIME)) &&
            rate > greatest) {
            busiest = i;
            greatest = rate;
        }
    }
    return busiest;
}

static void explain_rate(const FaultReport *report) {
    const Plan *plan = report->plan;
    const Channel *channels = plan->model->channels.items;
    const Evaluator evaluator = recreate(report);
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const double rate = evaluator_get(&evaluator, plan->rates[i]);
        const double shares = channels[i].share_sum == NODE_NONE
                                  ? 1
                                  : evaluator_get(&evaluator, channels[i].share_sum);
        if (rate != 0 && !(fabs(shares - 1) <= SHARE_SLACK)) {
            report_channel(
                report, &channels[i],
                text_format(plan->arena, "has shares that sum to %.9g, not to 1,", shares));
            return;
        }
        if (!(rate >= 0 && rate < INFINITY)) {
            report_channel(report, &channels[i],
                           rate < 0   ? text_format(plan->arena, "has a negative rate, %.9g,", rate)
                           : rate > 0 ? "has an infinite rate"
                                      : "has an undefined rate (NaN)");
            return;
        }
    }
    const size_t unbounded = busiest_channel(plan, &evaluator, true);
    if (unbounded != SIZE_MAX) {
        report_channel(report, &channels[unbounded],
                       "has a rate with no bound, or no value, just ahead");
        error_record_hint(report->error, "limit it with min(...), or end the run sooner");
        return;
    }
    error_record(report->error, STATUS_FAILURE, (Place){0}, "a rate is negative or too large %s",
                 report->where);
    if (plan_is_single(plan)) {
        error_record_hint(report->error,
                          "rounding in --precision single can cause this; try --precision double");
    } else if (plan->model->contacts) {
        error_record_hint(report->error, "if it divides by something that is 0 for a person, such "
                                         "as neighbours(N), write if(neighbours(N) > 0, ..., 0)");
    }
}

static void explain_overflow(const FaultReport *report) {
    const Plan *plan = report->plan;
    const Symbol *fullest = NULL;
    int64_t at = 0;
    double most = -1;
    for (size_t i = 0; i < plan->model->symbols.count; i++) {
        const Symbol *symbol = plan->model->symbols.items[i];
        for (int64_t element = 0; symbol->chains && element < symbol->elements; element++) {
            if (cell_value(report, symbol->chains[element].first_cell) > most) {
                most = cell_value(report, symbol->chains[element].first_cell);
                fullest = symbol;
                at = element;
            }
        }
    }
    const bool single = fullest && plan_cell_is_narrow(plan, fullest->chains[at].first_cell);
    const bool is_count = fullest && most >= (single ? 0x1p23 : 0x1p52);
    error_record(report->error, STATUS_FAILURE, is_count ? fullest->place : (Place){0},
                 "%s overflows %s: the largest count is %s",
                 is_count ? symbol_element_name(plan->arena, fullest, at) : "a count of events",
                 report->where, single ? "16,777,216 (2^24) in single precision" : "2^53");
    error_record_hint(report->error,
                      single ? "use --precision double"
                             : "check whether a count in the model grows without a limit");
}

// When the limit is noticed depends on the launches, so this says only what does not.
static void explain_events(const FaultReport *report, const FailedReplica *failure) {
    const uint64_t replica = failure->replica;
    const uint64_t max_events = failure->max_events;
    const Model *model = report->plan->model;
    const double next = failure->output_times[(size_t)leaf_value(report, model->output_index)];
    const bool stepped = report->plan->options.engine->steps != STEPS_NONE;
    const YamlNode *transitions = yaml_get_key(model->root, "transitions");
    error_record(report->error, STATUS_FAILURE, (transitions ? transitions : model->root)->place,
                 "replica %" PRIu64 " has more than %s %s by t = %s", replica,
                 text_count(stepped && max_events > MOST_STEPS ? MOST_STEPS : max_events).text,
                 stepped ? "steps" : "events", timeline_format(&model->time, next).text);
    error_record_hint(report->error, "%s",
                      stepped ? "under this method, --max-events limits the number of steps; raise "
                                "it, or take longer steps with --method binomial and --dt"
                              : "a count may be growing without a limit; if the counts really are "
                                "large, use --method tau, or raise --max-events");
}

// Names the transition that is fastest for the size of a count that it changes.
static void explain_stiffness(const FaultReport *report) {
    const Plan *plan = report->plan;
    const Evaluator evaluator = recreate(report);
    const Channel *fastest = plan->model->channels.items;
    double greatest = 0;
    for (size_t i = 0; i < plan->model->channels.count; i++) {
        const Channel *channel = &plan->model->channels.items[i];
        const double count =
            channel->changes.count ? cell_value(report, channel->changes.items[0].cell) : INFINITY;
        const double speed = evaluator_get(&evaluator, plan->rates[i]) / count;
        fastest = speed > greatest ? channel : fastest;
        greatest = fmax(speed, greatest);
    }
    const Nodes changes = continuous_changes(plan);
    const ContinuousState *state = NULL;
    for (size_t i = 0; i < changes.count; i++) {
        const ContinuousState *other = &plan->model->continuous_states.items[i];
        const double speed =
            fabs(evaluator_get(&evaluator, changes.items[i]) / leaf_value(report, other->cell));
        state = !(speed < greatest) ? other : state;
        greatest = isnan(speed) ? INFINITY : fmax(speed, greatest);
    }
    if (state) {
        error_record(report->error, STATUS_FAILURE, state->symbol->place,
                     "the equation of %s cannot be solved %s, where %s is %s",
                     symbol_element_name(plan->arena, state->symbol, state->element), report->where,
                     state->symbol->name, text_number(leaf_value(report, state->cell)).text);
        error_record_hint(report->error, "check whether it grows without a limit, has no value "
                                         "there, or is millions of times faster than the run");
        return;
    }
    report_channel(report, fastest, "is the fastest of a model too stiff for --method ode,");
    error_record_hint(report->error,
                      "slow very fast transitions down, or merge their compartments. Also check "
                      "for a count that grows without a limit, and for a rate or event that keeps "
                      "switching. If the model is right, use --method binomial with a --dt");
}

void faults_explain(Plan *plan, const FailedReplica *failure, Error *error) {
    const Timeline *time = &plan->model->time;
    FaultReport report = {
        .plan = plan, .state = failure->state, .point = failure->point, .error = error};
    const double clock = leaf_value(&report, plan->clock);
    const double value = leaf_value(&report, plan->fault_value);
    report.where = text_format(plan->arena, "in replica %" PRIu64 " at t = %.9g%s%s",
                               failure->replica, time->start + clock, time->dated ? ", on " : "",
                               time->dated ? timeline_format(time, clock).text : "");
    const int fault = (int)leaf_value(&report, plan->fault);
    if (fault > 0) {
        const Check *check = &plan->checks.items[fault - 1];
        error_record(error, STATUS_FAILURE, check->place, "%s, %s is %s%s", report.where,
                     check->subject, text_number(value).text, check->problem);
        error_record_hint(error, "%s", check->hint);
    } else if (fault == FAULT_LOOP) {
        const Symbol *event = plan->model->events.items[(size_t)value].symbol;
        error_record(error, STATUS_FAILURE, event->place,
                     "events keep triggering each other %s, '%s' among them", report.where,
                     event->name);
        error_record_hint(error, "leave a gap between their thresholds, or add 'once: true'");
    } else if (fault == FAULT_STIFF) {
        explain_stiffness(&report);
    } else if (fault == FAULT_EVENTS) {
        explain_events(&report, failure);
    } else if (fault == FAULT_RATE) {
        explain_rate(&report);
    } else {
        explain_overflow(&report);
    }
    study_blame(&plan->model->study, failure->point, error);
}
