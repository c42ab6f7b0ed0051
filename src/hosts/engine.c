// A batch goes through a slab a chunk of replicas at a time. A chunk's hosts are loaded into a
// cloud of particles, taken from output to output, and stored again. Each round sorts the hosts
// into cells, lets each take a step, and then runs the replica's own kernel (between_steps.cl),
// which applies events, records outputs and sets the next step.
#include <math.h>

#include "base/size.h"
#include "hosts/hosts.h"
#include "hosts/spatial.h"

enum {
    // Hosts in a chunk: enough to hide the cost of launches, and few enough for a CPU's caches.
    CPU_CHUNK_A_UNIT = 1 << 14,
    GPU_CHUNK = 1 << 22,
    // Between two looks at the counters: the most rounds, and about the most work in usual chunks.
    MOST_ROUNDS = 256,
    CHUNKS_OF_WORK = 32,
    // The grid fixes the order of the sums, so it follows from the model alone.
    CELLS_ALONG = 4,
    CELLS_ACROSS = 1,
    MOST_CELLS_A_HOST = 2,
    MOST_ARGUMENTS = 32,
};

// What the engine holds on one device.
typedef struct {
    const Hosts *hosts;
    Shard *shard;
    SphProgram program;
    Cloud cloud;
    Kernel *load, *step, *map, *save;
    Buffer *tallies, *counts;
    uint32_t *counted; // the host's copy of `counts`

    // The chunk in the cloud, if it has any replicas.
    Batch batch;
    uint32_t first_slot, replicas;
    size_t first_output, output;
    size_t rounds_left; // at least, before the output
    bool arrived;       // at the output
} HostEngine;

static CellGrid choose_grid(const Hosts *hosts) {
    GridRequest request = {.dimensions = hosts->domain.dimensions,
                           .radius = hosts->radius,
                           .along = CELLS_ALONG,
                           .across = CELLS_ACROSS,
                           .max_cells = MOST_CELLS_A_HOST * hosts->count};
    for (int k = 0; k < request.dimensions; k++) {
        request.size[k] = domain_extent(&hosts->domain, k);
        request.periodic[k] = domain_is_periodic(&hosts->domain, k);
    }
    return cell_grid_make(&request);
}

static CloudShape shape_for(const Hosts *hosts, size_t replicas) {
    return (CloudShape){.slots = replicas * hosts->count,
                        .group_size = hosts->count,
                        .groups = replicas,
                        .fields = HOST_FIELDS(hosts->domain.dimensions)};
}

static size_t tally_count(const Hosts *hosts, size_t replicas) {
    return replicas * (hosts->model->channels.count + 1);
}

static uint64_t chunk_bytes(const HostEngine *engine, const CellGrid *grid, size_t replicas) {
    return cloud_bytes(grid, shape_for(engine->hosts, replicas), engine->program.precision).total +
           tally_count(engine->hosts, replicas) * sizeof(uint32_t);
}

// A chunk takes a small part of the memory, so that the states have the rest.
static size_t chunk_replicas(const HostEngine *engine, const CellGrid *grid) {
    const SimulationOptions *options = engine->shard->options;
    const DeviceInfo *info = device_info(engine->program.device);
    const size_t wanted =
        engine->program.on_cpu ? CPU_CHUNK_A_UNIT * size_max(info->compute_units, 1) : GPU_CHUNK;
    const uint64_t room = (options->memory ? options->memory : info->memory) / 32;
    size_t replicas = size_min(options->replicas * engine->hosts->model->graph->points,
                               size_max(wanted / engine->hosts->count, 1));
    while (replicas > 1 && chunk_bytes(engine, grid, replicas) > room) {
        replicas /= 2;
    }
    return replicas;
}

bool hosts_start(Shard *shard, Program *built, Error *error) {
    const Hosts *hosts = shard->plan->section;
    Arena *arena = &shard->arena;
    HostEngine *engine = ARENA_NEW(arena, HostEngine, 1);
    *engine = (HostEngine){.hosts = hosts,
                           .shard = shard,
                           .program = {.device = shard->device,
                                       .precision = shard->plan->options.precision,
                                       .dimensions = hosts->domain.dimensions,
                                       .on_cpu = device_info(shard->device)->type == DEVICE_CPU,
                                       .program = built,
                                       .error = error},
                           .counted = ARENA_NEW(arena, uint32_t, spatial_map_count(hosts))};
    SphProgram *program = &engine->program;
    const CellGrid grid = choose_grid(hosts);
    const size_t replicas = chunk_replicas(engine, &grid);
    engine->cloud = cloud_create(program, &grid, shape_for(hosts, replicas), 0);
    engine->tallies = sph_words(program, tally_count(hosts, replicas));
    engine->counts = sph_words(program, spatial_map_count(hosts));
    engine->load = sph_kernel(program, "hosts_load");
    engine->step = sph_kernel(program, "hosts_step");
    engine->map = sph_kernel(program, "hosts_map");
    engine->save = sph_kernel(program, "hosts_save");
    shard->engine = engine;
    shard->engine_bytes =
        chunk_bytes(engine, &grid, replicas) + 2 * spatial_map_count(hosts) * sizeof(uint32_t);
    return !program->failed;
}

// Passes HOSTS_PARAMETERS, and then the kernel's own.
static void launch(HostEngine *engine, Kernel *kernel, size_t items, Arguments own) {
    const Shard *shard = engine->shard;
    const Cloud *cloud = &engine->cloud;
    const Arguments shared =
        ARGUMENTS(argument_buffer(shard->states), argument_ulong(shard->plan->saved_cells),
                  argument_buffer(shard->constants), argument_buffer(shard->series),
                  argument_buffer(shard->tables), argument_buffer(cloud->grid),
                  argument_buffer(cloud->values), argument_buffer(cloud->spare_values),
                  argument_uint((uint32_t)cloud->stride), argument_buffer(cloud->ids),
                  argument_buffer(cloud->starts), argument_buffer(engine->tallies),
                  argument_ulong(shard->key), argument_uint((uint32_t)engine->batch.first),
                  argument_uint(engine->batch.replicas), argument_uint(engine->batch.first_point),
                  argument_buffer(shard->streams), argument_uint(engine->first_slot),
                  argument_uint(engine->replicas), argument_uint((uint32_t)engine->hosts->count),
                  sph_scalar(&engine->program, engine->hosts->radius));
    Argument all[MOST_ARGUMENTS];
    for (size_t i = 0; i < shared.count + own.count; i++) {
        all[i] = i < shared.count ? shared.items[i] : own.items[i - shared.count];
    }
    sph_launch(&engine->program, kernel, items, (Arguments){all, shared.count + own.count});
}

static size_t chunk_hosts(const HostEngine *engine) {
    return engine->replicas * engine->hosts->count;
}

static void zero(HostEngine *engine, Buffer *buffer, size_t offset, size_t bytes) {
    const uint32_t nothing = 0;
    SphProgram *program = &engine->program;
    program->failed = program->failed ||
                      !buffer_fill(buffer, offset, bytes, &nothing, sizeof nothing, program->error);
}

static void between_steps(HostEngine *engine, bool begins) {
    const Shard *shard = engine->shard;
    launch(engine, shard->kernel, engine->replicas,
           ARGUMENTS(argument_buffer(shard->counters), argument_buffer(shard->times),
                     argument_buffer(shard->values), argument_buffer(shard->finals),
                     argument_buffer(shard->points), argument_ulong(shard->options->max_events),
                     argument_uint(engine->batch.count),
                     argument_uint((uint32_t)engine->first_output),
                     argument_uint((uint32_t)engine->output + 1),
                     argument_uint((uint32_t)shard->output_times.count), argument_int(begins)));
}

static size_t steps_before(const HostEngine *engine, size_t output) {
    const Shard *shard = engine->shard;
    return (size_t)(shard->output_times.items[output] / shard->plan->options.dt + 1e-6);
}

// Makes `output` the next to reach, and has each replica set its first step towards it.
static void start_output(HostEngine *engine, size_t output) {
    engine->output = output;
    engine->rounds_left =
        steps_before(engine, output) - (output > 0 ? steps_before(engine, output - 1) : 0);
    between_steps(engine, output == 0 || engine->shard->plan->options.resumable);
}

static void load_chunk(HostEngine *engine, Batch batch, const LaunchCounters *counters,
                       size_t first_output) {
    const size_t slots = engine->cloud.shape.slots;
    engine->batch = batch;
    engine->first_slot = counters->claimed;
    engine->replicas =
        (uint32_t)size_min(engine->cloud.shape.groups, counters->failed - counters->claimed);
    engine->first_output = first_output;
    zero(engine, engine->tallies, 0, buffer_size(engine->tallies));
    launch(engine, engine->load, slots,
           ARGUMENTS(argument_uint((uint32_t)slots), argument_int(first_output == 0)));
    start_output(engine, first_output);
}

// Afterwards the counters' `held` is that of the last round, or of start_output if there was none.
static void run_rounds(HostEngine *engine) {
    const size_t usual = engine->program.on_cpu ? CPU_CHUNK_A_UNIT : GPU_CHUNK;
    const size_t most = size_min(MOST_ROUNDS, 1 + CHUNKS_OF_WORK * usual / chunk_hosts(engine));
    const size_t rounds = size_min(engine->rounds_left, most);
    for (size_t i = 0; i < rounds; i++) {
        cloud_sort(&engine->cloud);
        launch(engine, engine->step, chunk_hosts(engine), (Arguments){0});
        cloud_exchange_values(&engine->cloud);
        if (i + 1 == rounds) {
            zero(engine, engine->shard->counters, offsetof(LaunchCounters, held), sizeof(uint32_t));
        }
        between_steps(engine, false);
    }
    // Events may have cut steps in two.
    engine->rounds_left = size_max(engine->rounds_left - rounds, 1);
}

// Adds the chunk's replicas from `first` up to `end`, which belong to one point.
static void add_to_maps(HostEngine *engine, size_t first, size_t end, uint64_t *sums) {
    const Hosts *hosts = engine->hosts;
    const size_t count = spatial_map_count(hosts);
    zero(engine, engine->counts, 0, buffer_size(engine->counts));
    launch(engine, engine->map, (end - first) * hosts->count,
           ARGUMENTS(argument_uint((uint32_t)first), argument_uint((uint32_t)end),
                     argument_buffer(engine->counts), argument_int((int32_t)hosts->map_cells[0]),
                     argument_int((int32_t)hosts->map_cells[1]),
                     argument_int((int32_t)hosts->map_cells[2])));
    sph_read_words(&engine->program, engine->counts, 0, count, engine->counted);
    for (size_t i = 0; i < count; i++) {
        sums[i] += engine->counted[i];
    }
}

// Of one of the chunk's replicas, counted from the run's first.
static uint64_t replica_of(const HostEngine *engine, size_t index) {
    const Batch *batch = &engine->batch;
    return batch->first - engine->shard->options->first_replica +
           (engine->first_slot + index) % batch->replicas;
}

// The snapshots are of the first replica that counts, at the first point.
static void record_positions(HostEngine *engine) {
    const Batch *batch = &engine->batch;
    const Subset *subset = engine->shard->subset;
    uint64_t *sums = engine->shard->sums;
    uint64_t pictured = 0;
    while (pictured < engine->shard->options->replicas && !subset_has(subset, 0, pictured)) {
        pictured++;
    }
    for (size_t first = 0, end = 0; first < engine->replicas; first = end) {
        const size_t own = (engine->first_slot + first) / batch->replicas;
        const size_t point = batch->first_point + own;
        const size_t last =
            size_min(engine->replicas, (own + 1) * batch->replicas - engine->first_slot);
        end = first;
        while (end < last && subset_has(subset, point, replica_of(engine, end))) {
            end++;
        }
        if (end > first && engine->hosts->mapped.count > 0) {
            add_to_maps(engine, first, end,
                        sums + spatial_map_offset(engine->hosts, point, engine->output));
        }
        if (point == 0 && replica_of(engine, first) == pictured) {
            spatial_snapshot(engine->hosts, &engine->cloud, first, engine->output, sums);
        }
        end += end == first;
    }
}

// Between launches, the counters' `held` says whether a chunk is under way.
bool hosts_advance(Shard *shard, Launch *work, Error *error) {
    LaunchCounters *counters = &work->counters;
    HostEngine *engine = shard->engine;
    engine->program.error = error;
    const bool under_way = counters->held > 0;
    *counters = (LaunchCounters){.claimed = counters->claimed, .failed = counters->failed};
    if (!buffer_write(shard->counters, 0, sizeof *counters, counters, error)) {
        return false;
    }
    if (!under_way) {
        load_chunk(engine, work->batch, counters, work->first);
    } else if (engine->arrived) {
        start_output(engine, engine->output + 1);
    }
    run_rounds(engine);
    if (engine->program.failed ||
        !buffer_read(shard->counters, 0, sizeof *counters, counters, error)) {
        return false;
    }
    engine->arrived = counters->held == 0;
    if (engine->arrived && !shard->replaying) {
        record_positions(engine);
    }
    counters->held = !(engine->arrived && engine->output + 1 == work->last) &&
                     counters->failed > counters->claimed;
    if (!counters->held) {
        launch(engine, engine->save, chunk_hosts(engine), (Arguments){0});
        counters->claimed += engine->replicas;
    }
    return !engine->program.failed;
}
