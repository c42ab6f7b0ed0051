// Why copies go on independently, and with the right law. Between two advances a replica's state is
// complete at the time reached: a resumable plan ends every step there, and the exact method's
// clock moves there when the next advance begins, which is right because its waits have no memory.
// A draw's counter travels with the state, but each advance has a Philox key of its own, and a
// replica draws from the stream of the slot that it is in. So no two draws ever share key, stream
// and counter.
#include "simulation/simulation.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "model/read/timeline.h"

// Kernels number a batch's replicas with an int, and count outputs in a float.
enum { MOST_SLOTS = 1 << 30, MOST_ADVANCES = 1 << 24 };

static void close_devices(Simulation *simulation) {
    simulation_release(simulation);
    devices_close(&simulation->devices);
    arena_free(&simulation->device_arena);
    simulation->devices = (Devices){0};
    simulation->shards = NULL;
}

bool simulation_open(Simulation *simulation, const char *choice, Precision precision,
                     const Link *world, const Observer *observer, Error *error) {
    Arena *arena = &simulation->device_arena;
    choice = device_choice_or_default(choice);
    if (!simulation->shards || !text_equal(choice, simulation->device_choice) ||
        precision != simulation->precision) {
        close_devices(simulation);
        const Words choices = words_split(arena, choice);
        if (!devices_acquire(arena, choices.items, choices.count, precision, world, observer,
                             &simulation->devices, error)) {
            return false;
        }
        simulation->device_choice = text_format(arena, "%s", choice);
        simulation->precision = precision;
        simulation->shards = ARENA_NEW(arena, Shard, simulation->devices.count);
    }
    for (size_t i = 0; i < simulation->devices.count; i++) {
        Shard *shard = &simulation->shards[i];
        shard->plan = simulation->plan;
        shard->device = simulation->devices.items[i];
        shard->options = &simulation->options;
    }
    return true;
}

void simulation_release(Simulation *simulation) {
    for (size_t i = 0; simulation->shards && i < simulation->devices.count; i++) {
        shard_release(&simulation->shards[i]);
    }
    simulation->is_started = false;
    simulation->sources = NULL;
}

void simulation_unload(Simulation *simulation) {
    simulation_release(simulation);
    arena_free(&simulation->arena);
    simulation->plan = NULL;
}

void simulation_close(Simulation *simulation) {
    simulation_unload(simulation);
    close_devices(simulation);
}

bool simulation_bind(Simulation *simulation, const NamedValues *values, size_t count) {
    if (!model_bind(simulation->plan->model, values, count)) {
        return false;
    }
    for (size_t i = 0; simulation->shards && i < simulation->devices.count; i++) {
        simulation->shards[i].is_stale = true;
    }
    return true;
}

static Batch whole_batch(const Simulation *simulation) {
    return (Batch){simulation->options.first_replica, (uint32_t)simulation_size(simulation), 0,
                   (uint32_t)simulation->options.replicas};
}

bool simulation_start(Simulation *simulation, Error *error) {
    Shard *shard = simulation->shards;
    if (simulation->devices.count > 1) {
        return error_set(error, STATUS_INPUT,
                         "a simulation that is advanced in stretches runs on one device") ||
               error_hint(error, "name one device, and make another simulation for each other one");
    }
    if (simulation_size(simulation) > MOST_SLOTS) {
        return error_set(error, STATUS_INPUT, "a simulation can hold at most %s replicas in all",
                         text_count(MOST_SLOTS).text);
    }
    simulation->advances = 0;
    simulation->is_started =
        shard_start(shard, error) && shard_allocate(shard, whole_batch(simulation).count, 1, error);
    shard->replaying = true; // only a result has a place for an engine's sums
    return simulation->is_started;
}

static double elapsed_time(const Simulation *simulation) {
    const size_t done = simulation->is_started ? simulation->advances : 0;
    return done > 0 ? simulation->shards->output_times.items[done - 1] : 0;
}

double simulation_time(const Simulation *simulation) {
    return simulation->plan->model->time.start + elapsed_time(simulation);
}

static bool is_at_end(const Simulation *simulation) {
    return simulation->advances == simulation->shards->output_times.count;
}

bool simulation_check_advanced(const Simulation *simulation, Error *error) {
    return (simulation->is_started && simulation->advances > 0) ||
           error_set(error, STATUS_INPUT, "the replicas have no state yet") ||
           error_hint(error, "advance the simulation first; the model's start is a valid time");
}

// Makes `elapsed` the output with this number. The model's end is always the last output.
static bool set_output(Simulation *simulation, size_t number, double elapsed, Error *error) {
    const double times[] = {elapsed, model_duration(simulation->plan->model)};
    return shard_set_times(simulation->shards, number, times, 1 + (elapsed < times[1]), error);
}

static bool check_time(const Simulation *simulation, double time, Error *error) {
    const Timeline *timeline = &simulation->plan->model->time;
    const double end = timeline->outputs[timeline->count - 1];
    const double elapsed = time - timeline->start;
    if (!(simulation->advances > 0 ? elapsed > elapsed_time(simulation) : elapsed >= 0)) {
        return error_set(error, STATUS_INPUT, "cannot advance to t = %s: the simulation is at %s",
                         text_number(time).text, text_number(simulation_time(simulation)).text);
    }
    if (time > end) {
        return error_set(error, STATUS_INPUT, "cannot advance to t = %s: the model ends at %s",
                         text_number(time).text, text_number(end).text) ||
               error_hint(error, "set a later time.end before the simulation starts");
    }
    return simulation->advances < MOST_ADVANCES ||
           error_set(error, STATUS_INPUT, "a simulation can be advanced at most %s times",
                     text_count(MOST_ADVANCES).text);
}

bool simulation_advance(Simulation *simulation, double time, const Observer *observer,
                        Error *error) {
    if (!simulation->is_started) {
        return error_set(error, STATUS_INPUT, "the simulation has failed or was interrupted") ||
               error_hint(error, "start it again, or import states");
    }
    if (!check_time(simulation, time, error)) {
        return false;
    }
    Shard *shard = simulation->shards;
    const Batch batch = whole_batch(simulation);
    const uint64_t number = simulation->advances;
    const uint64_t seed = simulation->options.seed;
    shard->key = number == 0 ? seed : hash_bytes(seed, &number, sizeof number);
    shard->observer = observer;
    shard->progress = (RunProgress){.to_record = batch.count, .has_warned = true};
    shard->failed = batch.count;
    simulation->is_started =
        set_output(simulation, number, time - simulation->plan->model->time.start, error) &&
        shard_advance(shard, batch, number, number + 1, error) &&
        (shard->failed == batch.count || shard_report_failure(shard, batch, error));
    simulation->advances += simulation->is_started;
    return simulation->is_started;
}

// Looks through the quantities, whose values follow each other from `found->offset` on.
static bool find_among(const Quantities *quantities, bool drawn_only, Suggestion *name,
                       Observable *found) {
    for (size_t i = 0; i < quantities->count; i++) {
        found->quantity = &quantities->items[i];
        if (drawn_only && !quantity_is_drawn(found->quantity)) {
            continue;
        }
        if (text_equal(found->quantity->symbol->name, name->typed)) {
            return true;
        }
        suggestion_offer(name, found->quantity->symbol->name);
        found->offset += found->quantity->count;
    }
    return false;
}

bool simulation_find(const Simulation *simulation, const char *name, Observable *found,
                     Error *error) {
    const Plan *plan = simulation->plan;
    Suggestion suggestion = {.typed = name};
    *found = (Observable){0};
    if (find_among(&plan->model->recorded, false, &suggestion, found)) {
        return true;
    }
    *found = (Observable){.is_final = true};
    if (find_among(&plan->model->outcomes, false, &suggestion, found) ||
        find_among(&plan->model->parameters, true, &suggestion, found)) {
        return true;
    }
    error_record(error, STATUS_INPUT, (Place){0}, "the model records no '%s'", name);
    error_record_hint(error, "name a compartment, an output or an outcome; if the model has "
                             "'record', a series must be listed there");
    error_suggest(error, &suggestion);
    return false;
}

bool simulation_observe(const Simulation *simulation, Observable observable, double *values,
                        Error *error) {
    if (!simulation_check_advanced(simulation, error)) {
        return false;
    }
    if (observable.is_final && !is_at_end(simulation)) {
        return error_set(error, STATUS_INPUT, "'%s' is known only at the model's end",
                         observable.quantity->symbol->name) ||
               error_hint(error, "advance to the end, or add an output that reads it");
    }
    const Shard *shard = simulation->shards;
    return shard_gather(shard, observable.is_final ? shard->finals : shard->values,
                        observable.offset, observable.quantity->count, simulation_size(simulation),
                        observable.is_final ? shard->plan->finals : shard->plan->series, values,
                        error);
}

bool simulation_copy(Simulation *simulation, const uint32_t *sources, Error *error) {
    if (!simulation_check_advanced(simulation, error)) {
        return false;
    }
    Shard *shard = simulation->shards;
    const uint32_t count = whole_batch(simulation).count;
    for (uint32_t i = 0; i < count; i++) {
        if (sources[i] >= count) {
            return error_set(error, STATUS_INPUT,
                             "cannot copy replica %s: they are numbered from 0 to %s",
                             text_count(sources[i]).text, text_count(count - 1).text);
        }
    }
    const size_t bytes = count * sizeof *sources;
    simulation->is_started =
        (simulation->sources ||
         (simulation->sources = buffer_create(shard->device, bytes, error))) &&
        buffer_write(simulation->sources, 0, bytes, sources, error) &&
        simulation->plan->options.engine->copy(shard, simulation->sources, count, error);
    return simulation->is_started;
}

// Exported states are this, and then the shard's states, values and finals as they lie, and its
// queues.
typedef struct {
    uint64_t checksum; // of all that follows it
    uint64_t layout;
    uint64_t advances;
    double elapsed;
} StatesHeader;

// All that gives a state's bytes their meaning. The values of parameters do not.
static uint64_t layout_hash(const Simulation *simulation) {
    const Plan *plan = simulation->plan;
    const uint64_t sizes[] = {simulation_size(simulation), plan->saved_cells,
                              plan->options.precision, embedded_kernels_hash()};
    uint64_t hash = hash_bytes(0, sizes, sizeof sizes);
    for (size_t i = 0; i < plan->macros.count; i++) {
        const Macro *macro = &plan->macros.items[i];
        hash = hash_bytes(hash + (macro->text ? 0 : (uint64_t)plan->slots[macro->cell]),
                          macro->name, strlen(macro->name));
    }
    for (size_t i = 0; i < plan->model->symbols.count; i++) {
        const Symbol *symbol = plan->model->symbols.items[i];
        hash = hash_bytes(hash + (uint64_t)symbol->elements, symbol->name, strlen(symbol->name));
    }
    return hash;
}

static size_t size_without_queues(const Simulation *simulation) {
    const Plan *plan = simulation->plan;
    return sizeof(StatesHeader) + simulation_size(simulation) *
                                      (plan->saved_cells + plan->series + plan->finals) *
                                      precision_bytes(plan->options.precision);
}

size_t simulation_export_size(const Simulation *simulation) {
    return size_without_queues(simulation) +
           (simulation->shards ? queues_bytes(&simulation->shards->queues) : 0);
}

// Queues that grow may have any size from their least on.
static bool is_size_of_states(const Simulation *simulation, size_t size) {
    const Plan *plan = simulation->plan;
    const size_t column = simulation_size(simulation) * precision_bytes(plan->options.precision);
    const size_t least = size_without_queues(simulation) + column * plan->queues.cells;
    return size == least || (plan->queues.grow && size > least && (size - least) % column == 0);
}

static uint64_t checksum_of(const void *bytes, size_t size) {
    const size_t skipped = offsetof(StatesHeader, layout);
    return hash_bytes(0, (const char *)bytes + skipped, size - skipped);
}

bool simulation_export(const Simulation *simulation, void *bytes, Error *error) {
    if (!simulation_check_advanced(simulation, error)) {
        return false;
    }
    const Shard *shard = simulation->shards;
    const Buffer *buffers[] = {shard->states, shard->values, shard->finals};
    const size_t size = simulation_export_size(simulation);
    StatesHeader header = {0, layout_hash(simulation), simulation->advances,
                           elapsed_time(simulation)};
    memset(bytes, 0, size); // the finals hold nothing before the end
    memcpy(bytes, &header, sizeof header);
    char *next = (char *)bytes + sizeof header;
    for (size_t i = 0; i < COUNT_OF(buffers) - !is_at_end(simulation); i++) {
        if (!buffer_read(buffers[i], 0, buffer_size(buffers[i]), next, error)) {
            return false;
        }
        next += buffer_size(buffers[i]);
    }
    if (!queues_export(&shard->queues, (char *)bytes + size_without_queues(simulation), error)) {
        return false;
    }
    header.checksum = checksum_of(bytes, size);
    memcpy(bytes, &header, sizeof header);
    return true;
}

bool simulation_import(Simulation *simulation, const void *bytes, size_t size, Error *error) {
    StatesHeader header = {0};
    memcpy(&header, bytes, size < sizeof header ? 0 : sizeof header);
    if (size < sizeof header || header.checksum != checksum_of(bytes, size)) {
        return error_set(error, STATUS_INPUT, "these are not exported states, or they are damaged");
    }
    if (!is_size_of_states(simulation, size) || header.layout != layout_hash(simulation) ||
        header.advances - 1 >= MOST_ADVANCES ||
        !(header.elapsed <= model_duration(simulation->plan->model))) {
        return error_set(error, STATUS_INPUT, "these states are from another simulation") ||
               error_hint(error, "use the same version of episim, model, method, precision and "
                                 "number of replicas, and an end that is not before their time");
    }
    if (!simulation_start(simulation, error)) {
        return false;
    }
    Shard *shard = simulation->shards;
    Buffer *buffers[] = {shard->states, shard->values, shard->finals};
    const char *next = (const char *)bytes + sizeof header;
    bool ok = set_output(simulation, header.advances - 1, header.elapsed, error);
    for (size_t i = 0; ok && i < COUNT_OF(buffers); i++) {
        ok = buffer_write(buffers[i], 0, buffer_size(buffers[i]), next, error);
        next += buffer_size(buffers[i]);
    }
    ok = ok && queues_import(&shard->queues, next, size - size_without_queues(simulation), error);
    simulation->advances = header.advances;
    return simulation->is_started = ok;
}
