// progress MODEL REPLICAS SECONDS FIRED RECORDED: prints any note for an exact run that has come
// this far, and then the forecast's events and time, and the share done.
#include <stdio.h>
#include <stdlib.h>

#include "engines/engines.h"
#include "plan/lower.h"
#include "simulation/progress.h"

static void print_note(void *context, const char *message) {
    (void)context;
    puts(message);
}

int main(int count, char **words) {
    Arena arena = {0};
    Error error = {0};
    Model *model = count == 6 ? model_load(&arena, words[1], &(ModelOptions){0}, &error) : NULL;
    Plan *plan =
        model ? plan_create(model, &(PlanOptions){.engine = engine_named("ssa")}, NULL, &error)
              : NULL;
    if (plan) {
        const Observer observer = {.note = print_note};
        RunProgress progress = {.fired = strtod(words[4], NULL),
                                .recorded = strtod(words[5], NULL),
                                .to_record = strtod(words[2], NULL) * (double)model->time.count};
        const double launches[] = {1000, strtod(words[3], NULL), 0};
        double done = 0;
        for (size_t i = 0; i < COUNT_OF(launches); i++) {
            done = progress_update(&progress, plan, launches[i], 10000000000, &observer);
        }
        printf("%.17g %.17g %.17g\n", progress.estimate.events, progress.estimate.time, done);
    }
    fputs(error.message, stderr);
    arena_free(&arena);
    return plan ? 0 : 1;
}
