#include "sph/transport.h"

#include <math.h>

// In spacings. A smaller source could fall between the particles.
static const double LEAST_SOURCE_RADIUS = 2;
// How many times a source's rate is looked at to choose its tracer's unit.
enum { RATE_SAMPLES = 1000 };

size_t transport_scalars(const Fluid *fluid) {
    return tracers_channels(&fluid->tracers) + fluid->tracers.count * 2 * LEDGER_ENTRIES;
}

static bool rate_at(const TracerSource *source, double time, double *rate, Error *error) {
    *rate = 1;
    if (source->rate && !profile_at(source->rate, &time, rate, error)) {
        return false;
    }
    return *rate >= 0 || error_at(error, source->place,
                                  "this source's rate is negative (%g) at t = %g", *rate, time);
}

// Raises the unit to about what each source gives one particle in one step.
static bool fit_unit_to_sources(const Scheme *scheme, Load *load, Error *error) {
    const Timeline *time = &scheme->fluid->model->time;
    double span = model_duration(scheme->fluid->model);
    for (size_t i = 0; i < load->tracer->sources.count; i++) {
        for (int sample = 0; sample < RATE_SAMPLES; sample++) {
            double when = time->start + span * (sample + 0.5) / RATE_SAMPLES;
            double rate = 0;
            if (!rate_at(&load->tracer->sources.items[i], when, &rate, error)) {
                return false;
            }
            load->unit = fmax(load->unit, rate * scheme->units.time / scheme->units.volume);
        }
    }
    return true;
}

// The unit keeps the values within the range of single precision, whatever the model's units.
static bool seed_load(const Transport *transport, Load *load, const Seed *seeds, Error *error) {
    const Tracer *tracer = load->tracer;
    size_t count = tracer->initial ? transport->scheme->lattice.fluid_count : 0;
    Arena arena = {0};
    double *values = ARENA_NEW(&arena, double, count);
    bool seeded = fit_unit_to_sources(transport->scheme, load, error);
    for (size_t i = 0; seeded && i < count; i++) {
        seeded = profile_at(tracer->initial, seeds[i].position, &values[i], error);
        load->unit = fmax(load->unit, fabs(values[i]));
    }
    load->unit = load->unit > 0 ? exp2(ceil(log2(load->unit))) : 1;
    for (size_t i = 0; i < count; i++) {
        values[i] /= load->unit;
    }
    cloud_write(transport->fluid, FIELD_CONCENTRATION((int)tracer->first_channel), count, values);
    arena_free(&arena);
    return seeded;
}

// A search goes at most once round a periodic axis.
static double greatest_source_radius(const Scheme *scheme) {
    double radius = 100 * scheme_longest_side(scheme);
    for (int k = 0; k < scheme->fluid->domain.dimensions; k++) {
        if (domain_is_periodic(&scheme->fluid->domain, k)) {
            radius = fmin(radius, scheme->size[k] - 1);
        }
    }
    return radius;
}

static Buffer *upload_sources(Arena *arena, const Transport *transport, const Tracer *tracer) {
    const Scheme *scheme = transport->scheme;
    Emitter *emitters = ARENA_NEW(arena, Emitter, tracer->sources.count);
    for (size_t i = 0; i < tracer->sources.count; i++) {
        const TracerSource *source = &tracer->sources.items[i];
        for (int k = 0; k < scheme->fluid->domain.dimensions; k++) {
            emitters[i].at[k] = scheme_to_device(scheme, k, source->at[k]);
        }
        double radius = fmax(source->radius / scheme->units.length, LEAST_SOURCE_RADIUS);
        emitters[i].radius = fmin(radius, greatest_source_radius(scheme));
    }
    return sph_upload(transport->fluid->program, emitters,
                      tracer->sources.count * SCALARS_IN(Emitter));
}

bool transport_start(Arena *arena, Transport *transport, const Scheme *scheme, Cloud *fluid,
                     Buffer *physics, const Seed *seeds) {
    SphProgram *program = fluid->program;
    const Tracers *tracers = &scheme->fluid->tracers;
    *transport = (Transport){.scheme = scheme,
                             .fluid = fluid,
                             .loads = ARENA_NEW(arena, Load, tracers->count),
                             .count = tracers->count,
                             .physics = physics};
    transport->changes = sph_scalars(program, tracers_channels(tracers) * fluid->stride);
    transport->depart = sph_kernel(program, "tracer_depart");
    transport->diffuse = sph_kernel(program, "tracer_diffuse");
    transport->emit = sph_kernel(program, "tracer_emit");
    transport->react = sph_kernel(program, "tracer_react");
    for (size_t i = 0; i < tracers->count; i++) {
        Load *load = &transport->loads[i];
        load->tracer = &tracers->items[i];
        load->ledger = sph_scalars(program, fluid->stride * 2 * LEDGER_ENTRIES);
        load->sources = upload_sources(arena, transport, load->tracer);
        load->amounts = sph_scalars(program, BATCH_MAX_STEPS * load->tracer->sources.count);
        if (program->failed || !seed_load(transport, load, seeds, program->error)) {
            return false;
        }
    }
    return !program->failed;
}

static bool prepare_load(const Transport *transport, const Load *load, const StepBatch *batch) {
    SphProgram *program = transport->fluid->program;
    size_t sources = load->tracer->sources.count, count = sources * batch->count;
    Arena arena = {0};
    double *amounts = ARENA_NEW(&arena, double, count);
    bool prepared = true;
    for (size_t i = 0; prepared && i < count; i++) {
        size_t number = i / sources;
        prepared = rate_at(&load->tracer->sources.items[i % sources],
                           batch_time(batch, (double)number + 0.5), &amounts[i], program->error);
        amounts[i] *= batch->step / (load->unit * transport->scheme->units.volume);
    }
    if (prepared) {
        sph_write(program, load->amounts, 0, count, amounts);
    }
    arena_free(&arena);
    return prepared;
}

bool transport_prepare(Transport *transport, const StepBatch *batch) {
    for (size_t i = 0; i < transport->count; i++) {
        if (!prepare_load(transport, &transport->loads[i], batch)) {
            return false;
        }
    }
    return true;
}

void transport_queue_departures(Transport *transport) {
    const Cloud *fluid = transport->fluid;
    for (const Load *load = transport->loads; load < transport->loads + transport->count; load++) {
        sph_launch(fluid->program, transport->depart, fluid->shape.slots,
                   ARGUMENTS(LOAD_ARGUMENTS(*fluid, load), argument_buffer(load->ledger),
                             argument_buffer(transport->physics)));
    }
}

static void queue_load(const Transport *transport, const Load *load, double step, uint32_t number) {
    const Cloud *fluid = transport->fluid;
    SphProgram *program = fluid->program;
    const Tracer *tracer = load->tracer;
    Argument ledger = argument_buffer(load->ledger), changes = argument_buffer(transport->changes);
    double spread = tracer->diffusivity * step / pow(transport->scheme->units.length, 2);
    double decay = tracer->decay * step, loss = -expm1(-decay);
    sph_launch(program, transport->diffuse, fluid->shape.slots,
               ARGUMENTS(LOAD_ARGUMENTS(*fluid, load), argument_buffer(transport->physics), changes,
                         sph_scalar(program, spread)));
    sph_launch_few(program, transport->emit, tracer->sources.count > 0 ? tracer->channels : 0,
                   ARGUMENTS(LOAD_ARGUMENTS(*fluid, load), ledger, changes,
                             argument_buffer(load->sources),
                             argument_uint((uint32_t)tracer->sources.count),
                             argument_buffer(load->amounts), argument_uint(number)));
    sph_launch(program, transport->react, fluid->shape.slots,
               ARGUMENTS(LOAD_ARGUMENTS(*fluid, load), ledger, changes, sph_scalar(program, loss),
                         sph_scalar(program, decay > 0 ? 1 - loss / decay : 0)));
}

void transport_queue_changes(Transport *transport, const StepBatch *batch, uint32_t number) {
    for (size_t i = 0; i < transport->count; i++) {
        queue_load(transport, &transport->loads[i], batch->step, number);
    }
}
