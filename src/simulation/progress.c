#include "simulation/progress.h"

#include <math.h>

#include "model/read/timeline.h"
#include "plan/method_costs.h"

// A shorter run makes no estimate, and the speed of its launches says little.
static const double PATIENCE_SECONDS = 1.5;
static const double SLOW_SECONDS = 180;
// An estimate that the run has outdone by this factor is dropped.
static const double OUTDONE = 1.25;

static double share_done(const RunProgress *progress, const Plan *plan) {
    const double output_cost = 4 + (double)plan->series / 4; // in events
    const double replicas = progress->to_record / (double)plan->model->time.count;
    const double work = progress->fired + output_cost * progress->recorded;
    const double total = replicas * progress->estimate.events + output_cost * progress->to_record;
    return progress->has_estimate && work <= OUTDONE * total
               ? fmin(work / total, 0.99)
               : fmin(progress->recorded / progress->to_record, 1);
}

// NULL if there is nothing to warn of.
static const char *warning(const RunProgress *progress, const Plan *plan, uint64_t max_events,
                           Arena *arena) {
    if (progress->estimate.events > (double)max_events) {
        const double roughly = pow(10, floor(log10(progress->estimate.time)) - 2);
        return text_format(
            arena,
            "a replica is heading for more than %s events by about t = %s, where --max-events "
            "would stop the run; the model may be explosive, and for large counts --method tau is "
            "much faster",
            text_count(max_events).text,
            timeline_format(&plan->model->time, roughly * round(progress->estimate.time / roughly))
                .text);
    }
    const double done = share_done(progress, plan);
    const double left = progress->seconds * (1 - done) / done;
    if (done == 0 || left < SLOW_SECONDS) {
        return NULL;
    }
    const MethodCosts costs = estimate_method_costs(plan);
    const double leaping = (progress->seconds + left) * costs.leaps / costs.exact;
    return text_format(
        arena,
        "simulating every event may take about %s; --method tau %s, and --method ode gives the "
        "mean field alone",
        text_duration(left).text,
        isnan(leaping) ? "is much faster for large counts"
        : costs_favour_leaps(costs)
            ? text_format(arena, "would take about %s", text_duration(fmax(leaping, 1)).text)
            : "would be no faster");
}

double progress_update(RunProgress *progress, const Plan *plan, double seconds, uint64_t max_events,
                       const Observer *observer) {
    progress->seconds += progress->launches++ > 0 ? seconds : 0;
    if (progress->fired > 0 && progress->seconds >= PATIENCE_SECONDS && !progress->has_warned) {
        if (!progress->has_estimate) {
            progress->estimate = estimate_events(plan, (double)max_events);
            progress->has_estimate = true;
        }
        Arena arena = {0};
        const char *note = warning(progress, plan, max_events, &arena);
        if (note) {
            observer_note(observer, note);
            progress->has_warned = true;
        }
        arena_free(&arena);
    }
    return share_done(progress, plan);
}
