// To add a method, add a row here and its name to method_names. plan/engine.h says what a row
// holds.
#include "engines/engines.h"

#include <string.h>

#include "hosts/hosts.h"
#include "hosts/spatial.h"
#include "individuals/row.h"
#include "plan/lower.h"

const char *const method_names[] = {"ssa", "tau", "binomial", "ode", "auto", NULL};

static const Engine ENGINES[] = {
    {.name = "ssa",
     .needs_tables = ssa_is_by_rejection,
     .lower = ssa_lower,
     .advance = shard_launch,
     .copy = shard_copy},
    {.name = "tau",
     .steps = STEPS_ADAPTIVE,
     .copies = true,
     .lower = tau_lower,
     .advance = shard_launch,
     .copy = shard_copy},
    {.name = "binomial",
     .steps = STEPS_FIXED,
     .copies = true,
     .draws_noise = true,
     .lower = binomial_lower,
     .advance = shard_launch,
     .copy = shard_copy},
    {.name = "ode",
     .continuous = true,
     .copies = true,
     .lower = ode_lower,
     .advance = shard_launch,
     .copy = shard_copy},
    {.name = "particles",
     .section = "particles",
     .steps = STEPS_FIXED,
     .is_always_unrolled = true,
     .read = hosts_read,
     .lower = hosts_lower,
     .describe = hosts_describe,
     .start = hosts_start,
     .advance = hosts_advance,
     .observe = spatial_write,
     .copy = shard_copy},
    {.name = "network",
     .section = "network",
     .needs_tables = individuals_need_tables,
     .read = individuals_read,
     .lower = individuals_lower,
     .start = individuals_start,
     .advance = individuals_advance,
     .observe = individuals_write,
     .copy = shard_copy},
};

const Engine *engine_named(const char *name) {
    const Engine *engine = ENGINES;
    while (strcmp(engine->name, name) != 0) {
        engine++;
    }
    return engine;
}

const Engine *engine_of_section(const Model *model) {
    for (const Engine *engine = ENGINES; engine < ENGINES + COUNT_OF(ENGINES); engine++) {
        if (engine->section && yaml_get(model->root, engine->section)) {
            return engine;
        }
    }
    return NULL;
}
