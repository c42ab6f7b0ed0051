// The bootstrap filter (Gordon, Salmond and Smith 1993), as a batch of replicas in which each
// filter is a point. Nothing but the launches' counters comes back from the device between rows.
//
// A replica's id has 32 bits. The particle's index takes the low ones, and the trial's number the
// rest. What is left of that number goes into the key, with the row. So any trial can be run again,
// in any batch and on any device, and gives the same bits.
#include "inference/filters.h"

#include <math.h>
#include <string.h>

#include "base/embedded.h"
#include "base/size.h"
#include "codegen/prelude.h"
#include "maths/maths.h"
#include "plan/weighing.h"

// A processor does best with states that stay in its caches.
enum { CPU_BATCH_BYTES = 4 << 20, GPU_BATCH_SLOTS = 1 << 21, MOST_SCORES = 1 << 20 };
enum { LARGEST_GROUP = 512 };

static bool is_teamed(const Filters *filters) {
    const Shard *shard = filters->shard;
    return device_info(shard->device)->type != DEVICE_CPU ||
           shard->options->tuning.teams == TEAMS_ALWAYS;
}

bool filters_open(Filters *filters, Error *error) {
    Arena scratch = {0};
    Text source = {.arena = &scratch};
    prelude_add(&source, filters->shard->plan->options.precision, 1, PRELUDE_MATHS);
    text_printf(&source, "#define TEAMED %d\n", is_teamed(filters));
    static const char *const files[] = {"model/launch.cl", "inference/layout.cl",
                                        "inference/resample.cl", "inference/perturb.cl"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_add(&source, embedded_kernel(files[i]));
    }
    filters->program = program_build(filters->shard->device, text_string(&source), error);
    arena_free(&scratch);
    return filters->program != NULL;
}

size_t filters_capacity(const Filters *filters, uint32_t particles) {
    const Shard *shard = filters->shard;
    const Plan *plan = shard->plan;
    const DeviceInfo *info = device_info(shard->device);
    const size_t real = precision_bytes(plan->options.precision);
    const size_t state = (plan->saved_cells + plan->queues.expected) * real;
    const size_t each = 2 * (state + (plan->series + plan->finals + plan->varying.count) * real);
    const size_t room = shard->options->memory ? shard->options->memory
                                               : size_min(info->memory / 4, info->largest_buffer);
    const size_t cores = size_max(info->compute_units, 1);
    const size_t wanted =
        info->type == DEVICE_CPU ? cores * CPU_BATCH_BYTES / state : GPU_BATCH_SLOTS;
    const size_t most = size_min(wanted, room / each) / particles;
    return size_max(size_min(most, MOST_SCORES / filters_rows(filters)), 1);
}

static unsigned index_bits(uint32_t particles) {
    unsigned bits = 0;
    while ((particles - 1) >> bits != 0) {
        bits++;
    }
    return bits;
}

static uint64_t left_for_key(const Trial *trial, uint32_t particles) {
    return trial->number >> (32 - index_bits(particles));
}

size_t filters_batch_size(const Filters *filters, const Trial *trials, size_t count,
                          uint32_t particles) {
    const size_t most = size_min(count, filters_capacity(filters, particles));
    size_t size = 1;
    while (size < most &&
           left_for_key(&trials[size], particles) == left_for_key(trials, particles)) {
        size++;
    }
    return size;
}

static uint32_t id_of(const Filters *filters, size_t filter, uint32_t index) {
    const uint64_t number = filters->trials[filter].number;
    return (uint32_t)(number << index_bits(filters->shape.particles)) | index;
}

static uint32_t slots_each(const Filters *filters) {
    return filters->shape.kind == PARTICLES_LINEAGE ? 1 : filters->shape.particles;
}

static uint32_t points_each(const Filters *filters) {
    return filters->shape.kind == PARTICLES_PERTURBED ? filters->shape.particles : 1;
}

static uint32_t slot_count(const Filters *filters) {
    return (uint32_t)filters->count * slots_each(filters);
}

static void fill_point(const Filters *filters, const Trial *trial, double *values) {
    const Plan *plan = filters->shard->plan;
    const size_t free = plan->model->priors.count;
    for (size_t i = 0; i < plan->varying.count; i++) {
        const NodeId node = plan->varying.items[i].value;
        values[i] = i < free                ? trial->values[i]
                    : node == plan->is_soft ? filters->shape.is_soft
                                            : graph_current_value(plan->graph, node, trial->point);
    }
}

static bool write_points(Filters *filters, Error *error) {
    const size_t varying = filters->shard->plan->varying.count;
    const uint32_t each = points_each(filters);
    const size_t count = filters->count * each;
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, varying *count);
    uint32_t *streams = ARENA_NEW(&scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        fill_point(filters, &filters->trials[i / each], values + i * varying);
        streams[i] = id_of(filters, i / each, (uint32_t)(i % each));
    }
    const bool ok = shard_set_points(filters->shard, values, streams, count, error);
    arena_free(&scratch);
    return ok;
}

// Buffers are kept while they are large enough, and not far too large.
bool filters_begin(Filters *filters, const Trial *trials, size_t count, FilterShape shape,
                   Error *error) {
    Shard *shard = filters->shard;
    filters->shape = shape;
    filters->trials = trials;
    filters->count = count;
    filters->pass = 0;
    const uint32_t slots = slot_count(filters);
    const bool fits = slots <= shard->slots && slots >= shard->slots / 4;
    return shard_allocate(shard, fits ? shard->slots : slots, shape.shows, error) &&
           shard_reserve(shard, &filters->sums, slots * sizeof(uint64_t), error) &&
           shard_reserve(shard, &filters->sources, slots * sizeof(uint32_t), error) &&
           shard_reserve(shard, &filters->rows, count * filters_rows(filters) * sizeof(RowSums),
                         error) &&
           write_points(filters, error);
}

uint64_t filters_key(const Filters *filters, size_t row) {
    const uint32_t particles = filters->shape.particles;
    const uint64_t words[] = {left_for_key(filters->trials, particles), particles, filters->pass,
                              row};
    return hash_bytes(filters->shard->options->seed, words, sizeof words);
}

bool filters_advance(Filters *filters, size_t row, Error *error) {
    Shard *shard = filters->shard;
    const Batch batch = {0, slot_count(filters), 0, slots_each(filters) / points_each(filters)};
    const double rows = (double)filters_rows(filters);
    shard->key = filters_key(filters, row);
    shard->progress = (RunProgress){
        .to_record = batch.count * rows, .recorded = batch.count * (double)row, .has_warned = true};
    shard->failed = batch.count;
    return shard_advance(shard, batch, row, row + 1, error);
}

bool filters_replay(Filters *filters, size_t row, const uint32_t *indices, Error *error) {
    Arena scratch = {0};
    uint32_t *ids = ARENA_NEW(&scratch, uint32_t, filters->count);
    for (size_t i = 0; i < filters->count; i++) {
        ids[i] = id_of(filters, i, indices[i]);
    }
    const bool ok =
        buffer_write(filters->shard->streams, 0, filters->count * sizeof *ids, ids, error);
    arena_free(&scratch);
    return ok && filters_advance(filters, row, error);
}

static Argument place_in_state(const Plan *plan, NodeId cell) {
    return argument_uint((uint32_t)plan->slots[model_cell_index(plan->model, cell)]);
}

bool filters_resample(Filters *filters, size_t row, Error *error) {
    Shard *shard = filters->shard;
    const Plan *plan = shard->plan;
    const uint32_t particles = filters->shape.particles;
    Kernel *kernel = program_kernel(filters->program, "resample", error);
    if (!kernel) {
        return false;
    }
    const size_t largest = size_min(kernel_max_group(kernel), LARGEST_GROUP);
    const size_t group =
        is_teamed(filters) ? size_min((size_t)1 << index_bits(particles), largest) : 1;
    const Arguments arguments = ARGUMENTS(
        argument_buffer(shard->states), argument_ulong(plan->saved_cells),
        place_in_state(plan, plan->log_weight), place_in_state(plan, plan->fault),
        argument_uint(particles), argument_uint((uint32_t)filters->count),
        argument_buffer(filters->sums), argument_buffer(filters->sources),
        argument_buffer(filters->rows), argument_uint((uint32_t)row),
        argument_ulong(filters_key(filters, row)), argument_buffer(shard->streams),
        argument_uint(points_each(filters)), argument_int(filters->shape.kind == PARTICLES_ALIKE),
        argument_local(group * sizeof(uint64_t)));
    return kernel_launch(kernel, filters->count * group, group, arguments, error) &&
           (particles == 1 ||
            plan->options.engine->copy(shard, filters->sources, slot_count(filters), error));
}

static RowScore score_of(const Filters *filters, RowSums sums) {
    const uint32_t low = (uint32_t)sums.greatest;
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &sums.greatest, sizeof wide);
    memcpy(&narrow, &low, sizeof narrow);
    const double greatest = plan_is_single(filters->shard->plan) ? narrow : wide;
    const double total = (double)sums.total * 0x1p-32, particles = filters->shape.particles;
    if (sums.total == 0) {
        return (RowScore){-INFINITY, 0, (double)sums.failed};
    }
    return (RowScore){greatest + maths_log(total / particles),
                      fmin(total * total / ((double)sums.squares * 0x1p-32), particles),
                      (double)sums.failed};
}

bool filters_scores(const Filters *filters, RowScore *scores, Error *error) {
    const size_t count = filters->count * filters_rows(filters);
    Arena scratch = {0};
    RowSums *sums = ARENA_NEW(&scratch, RowSums, count);
    const bool ok = buffer_read(filters->rows, 0, count * sizeof *sums, sums, error);
    for (size_t i = 0; i < count; i++) {
        scores[i] = score_of(filters, sums[i]);
    }
    arena_free(&scratch);
    return ok;
}
