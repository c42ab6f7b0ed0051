// A driver's sums. Each worker adds up what it simulates, and the totals are whole numbers, so it
// does not matter who holds which part of them.
#include <string.h>

#include "base/size.h"
#include "ensemble/run.h"

enum { MERGED_AT_ONCE = 1 << 20 };

static size_t point_start(const Run *run, size_t point) {
    const StepperDriver *driver = run->stepper.driver;
    const size_t later = run->stepper.plan->graph->points - point;
    return point == 0 ? 0 : driver->sum_count - later * driver->point_sums;
}

void run_restart_round(Run *run) {
    Standing *at = &run->at;
    if (at->high < run_outputs(run)) {
        return;
    }
    at->round_events = 0;
    if (run->stepper.driver) {
        const size_t first = point_start(run, at->first_point);
        const size_t end = point_start(run, at->first_point + at->points);
        memset(run->stepper.sums + first, 0, (end - first) * sizeof *run->stepper.sums);
    }
}

bool run_pool_sums(Run *run, Error *error) {
    const size_t count = run->stepper.driver ? run->stepper.driver->sum_count : 0;
    uint64_t *sums = run->stepper.sums;
    bool ok = true;
    for (size_t done = 0; ok && done < count; done += MERGED_AT_ONCE) {
        ok = peers_merge(run->peers, sums + done, size_min(MERGED_AT_ONCE, count - done),
                         MERGE_ADD_64, error);
    }
    if (!peers_lead(run->peers)) {
        memset(sums, 0, count * sizeof *sums);
    }
    return ok;
}

bool run_keep_sums(Run *run, Error *error) {
    const StepperDriver *driver = run->stepper.driver;
    return !driver || (run_pool_sums(run, error) &&
                       (!peers_lead(run->peers) ||
                        store_sums(run->courier.store, driver, run->stepper.sums, error)));
}
