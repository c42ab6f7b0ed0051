// A kernel launch must be short, or a display driver ends it and Ctrl-C goes unanswered. So a
// launch gets a budget of work. When that is spent, each lane saves its replica and notes which one
// it holds, and the host launches again until the counters show that every replica is through. No
// result depends on where the launches end.
#include "simulation/shard.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/size.h"
#include "plan/faults.h"

enum { FIRST_BUDGET = 64, LARGEST_BUDGET = 1 << 28, GPU_GROUP = 128, GPU_ITEMS_A_UNIT = 2048 };
enum { GPU_GROUPS_A_UNIT = 32, CELLS_A_MEMBER = 32, MOST_CACHED_CELLS = 8192 };
// A team mostly waits for memory. The samplers would take so many registers that a GPU's unit had
// room for only one large team, and not four.
enum { TEAM_REGISTERS = 64 };

static const double LAUNCH_SECONDS = 0.1;

static size_t real_bytes(const Shard *shard) {
    return precision_bytes(shard->plan->options.precision);
}

static Buffer *create_reals(const Shard *shard, size_t count, Error *error) {
    return buffer_create(shard->device, count * real_bytes(shard), error);
}

bool shard_write(const Shard *shard, Buffer *buffer, size_t first, const double *values,
                 size_t count, Error *error) {
    const size_t size = real_bytes(shard);
    Arena scratch = {0};
    float *narrow = size == sizeof(float) ? ARENA_NEW(&scratch, float, count) : NULL;
    for (size_t i = 0; narrow && i < count; i++) {
        narrow[i] = precision_narrow(values[i]);
    }
    const bool ok = buffer_write(buffer, first * size, count * size,
                                 narrow ? (const void *)narrow : values, error);
    arena_free(&scratch);
    return ok;
}

bool shard_gather(const Shard *shard, const Buffer *buffer, size_t first, size_t count, size_t runs,
                  size_t stride, double *values, Error *error) {
    const size_t size = real_bytes(shard);
    if (!buffer_gather(buffer, first * size, count * size, runs, stride * size, values, error)) {
        return false;
    }
    for (size_t i = runs * count; size == sizeof(float) && i-- > 0;) {
        float narrow = 0;
        memcpy(&narrow, (const char *)values + i * size, size);
        values[i] = narrow;
    }
    return true;
}

// The constants that all points share, and then [point][varying constant].
static bool write_parameters(Shard *shard, Error *error) {
    const Plan *plan = shard->plan;
    const Graph *graph = plan->graph;
    const size_t shared = plan->constants.count;
    const size_t varying = plan->varying.count;
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, shared + graph->points * varying);
    for (size_t i = 0; i < shared; i++) {
        values[i] = graph_current_value(graph, plan->constants.items[i], 0);
    }
    for (size_t i = 0; i < graph->points * varying; i++) {
        values[shared + i] =
            graph_current_value(graph, plan->varying.items[i % varying].value, i / varying);
    }
    const bool ok =
        shard_write(shard, shard->constants, 0, values, shared, error) &&
        shard_write(shard, shard->points, 0, values + shared, graph->points * varying, error);
    arena_free(&scratch);
    shard->is_stale = !ok;
    return ok;
}

uint32_t shard_stream(uint32_t number) {
    uint32_t stream = 0;
    for (uint32_t bit = UINT32_C(1) << 31; number != 0; number >>= 1, bit >>= 1) {
        stream |= (number & 1) * bit;
    }
    return stream;
}

// Scenarios and swept values share their random numbers. The rows of samples, which are a study's
// last axis, need not.
static Buffer *upload_streams(const Shard *shard, Error *error) {
    const size_t points = shard->plan->graph->points;
    const uint32_t rows = shard->options->independent_rows;
    Arena scratch = {0};
    uint32_t *streams = ARENA_NEW(&scratch, uint32_t, points);
    for (size_t point = 0; rows > 1 && point < points; point++) {
        streams[point] = shard_stream((uint32_t)(point % rows));
    }
    Buffer *buffer = buffer_upload(shard->device, streams, points * sizeof *streams, error);
    arena_free(&scratch);
    return buffer;
}

static bool upload_data(Shard *shard, const Integers *tables, Error *error) {
    const Plan *plan = shard->plan;
    const Graph *graph = plan->graph;
    shard->is_stale = true;
    return (shard->constants = create_reals(shard, plan->constants.count, error)) &&
           (shard->points = create_reals(shard, graph->points * plan->varying.count, error)) &&
           (shard->streams = upload_streams(shard, error)) &&
           (shard->series = create_reals(shard, graph->tables.count, error)) &&
           shard_write(shard, shard->series, 0, graph->tables.items, graph->tables.count, error) &&
           (shard->tables = buffer_upload(shard->device, tables->items,
                                          tables->count * sizeof(int32_t), error)) &&
           (shard->counters = buffer_create(shard->device, sizeof(LaunchCounters), error));
}

bool shard_set_times(Shard *shard, size_t first, const double *times, size_t count, Error *error) {
    while (shard->output_times.count < first) {
        VECTOR_PUSH(&shard->arena, shard->output_times, 0);
    }
    shard->output_times.count = first;
    for (size_t i = 0; i < count; i++) {
        VECTOR_PUSH(&shard->arena, shard->output_times, times[i]);
    }
    const size_t room = shard->output_times.capacity;
    if (!shard->times || buffer_size(shard->times) < room * real_bytes(shard)) {
        buffer_release(shard->times);
        shard->times = create_reals(shard, room, error);
        first = 0;
    }
    return shard->times &&
           shard_write(shard, shard->times, first, shard->output_times.items + first,
                       shard->output_times.count - first, error);
}

// The samplers' long chains of operations go faster two vectors at a time.
static int default_width(const DeviceInfo *info, const Plan *plan) {
    const int native = (int)(plan_is_single(plan) ? info->float_width : info->double_width);
    const int lanes = plan->vector_draws && native > 1 ? 2 * native : native;
    int width = 1;
    while (info->type == DEVICE_CPU && 2 * width <= lanes) {
        width *= 2;
    }
    return width;
}

static size_t default_group(const DeviceInfo *info, const Plan *plan) {
    if (info->type == DEVICE_CPU) {
        return 1;
    }
    size_t group = plan->tabled ? WARP : GPU_GROUP;
    while (plan_has_workspace(plan) && group < LARGEST_TEAM &&
           group * CELLS_A_MEMBER < plan->saved.count) {
        group *= 2;
    }
    return group;
}

// Assistants make one replica quicker, but leave room for few at a time. With many replicas whose
// states are too large for the caches, it is better to wait for memory in all of them at once.
static bool wants_assistants(const DeviceInfo *info, const Plan *plan, uint64_t replicas) {
    return replicas * plan->graph->points <= (uint64_t)info->compute_units * GPU_GROUPS_A_UNIT ||
           plan->saved_cells <= MOST_CACHED_CELLS;
}

// A CPU would gain nothing from a team, and PoCL takes many minutes over so many barriers.
static bool is_teamed(const DeviceInfo *info, const Plan *plan, const SimulationOptions *options) {
    const Teams teams = options->tuning.teams;
    if (plan->takes_assistants) {
        return info->warps_meet && !options->tuning.group &&
               (teams == TEAMS_AUTO ? wants_assistants(info, plan, options->replicas)
                                    : teams == TEAMS_ALWAYS);
    }
    return plan_has_workspace(plan) &&
           (teams == TEAMS_AUTO ? info->type != DEVICE_CPU : teams == TEAMS_ALWAYS);
}

static int chosen_width(const DeviceInfo *info, const Plan *plan, Tuning tuning) {
    const int width = tuning.width ? tuning.width : default_width(info, plan);
    return width < plan->widest ? width : plan->widest;
}

KernelSource shard_source(const DeviceInfo *info, const Plan *plan,
                          const SimulationOptions *options) {
    return codegen_source(plan, chosen_width(info, plan, options->tuning),
                          is_teamed(info, plan, options));
}

static size_t teams_for(const Shard *shard, uint64_t slots) {
    const size_t width = (size_t)shard->tuning.width;
    return size_min((slots + width - 1) / width, shard->teams);
}

// The workspace takes a small share of the memory, and there are no more teams than it holds.
static bool reserve_workspace(Shard *shard, Error *error) {
    const Plan *plan = shard->plan;
    size_t bytes = 0;
    if (plan_has_workspace(plan)) {
        const DeviceInfo *info = device_info(shard->device);
        const uint64_t slots = shard->options->replicas * plan->graph->points;
        const uint64_t memory = shard->options->memory ? shard->options->memory : info->memory;
        const size_t each = plan->saved.count * (size_t)shard->tuning.width * real_bytes(shard);
        const size_t room = size_min(memory / 16, info->largest_buffer);
        shard->teams = size_max(size_min(teams_for(shard, slots), room / each), 1);
        bytes = shard->teams * each;
    }
    return (shard->workspace = buffer_create(shard->device, bytes, error));
}

static bool compile(Shard *shard, Error *error) {
    const DeviceInfo *info = device_info(shard->device);
    const Plan *plan = shard->plan;
    Tuning tuning = shard->options->tuning;
    tuning.width = chosen_width(info, plan, tuning);
    const bool teamed = is_teamed(info, plan, shard->options);
    shard->thins_groups = !tuning.group && plan->tabled && !teamed;
    tuning.group = tuning.group ? tuning.group : default_group(info, plan);
    const KernelSource source = shard_source(info, plan, shard->options);
    const int registers = teamed && plan->vector_draws ? TEAM_REGISTERS : 0;
    Program *program = program_build_within(shard->device, source.text, registers, error);
    shard->kernel = program ? program_kernel(program, "advance", error) : NULL;
    if (!shard->kernel) {
        return false;
    }
    tuning.group = size_min(tuning.group, kernel_max_group(shard->kernel));
    shard->tuning = tuning;
    shard->team = teamed ? tuning.group : 1;
    shard->teams = size_max(info->compute_units, 1) *
                   (info->type == DEVICE_CPU ? tuning.group : GPU_ITEMS_A_UNIT) / shard->team;
    // A replica with assistants takes long, so one that began late would end by itself.
    shard->teams *= teamed && plan->takes_assistants ? 2 : 1;
    shard->budget = FIRST_BUDGET;
    shard->sums = ARENA_NEW(&shard->arena, uint64_t, plan->sums);
    const Engine *engine = plan->options.engine;
    return upload_data(shard, &source.tables, error) &&
           (!engine->start || engine->start(shard, program, error)) &&
           reserve_workspace(shard, error);
}

bool shard_start(Shard *shard, Error *error) {
    if (shard->kernel) {
        memset(shard->sums, 0, shard->plan->sums * sizeof *shard->sums);
    } else if (!compile(shard, error)) {
        return false;
    }
    shard->observer = NULL;
    // A forecast must not draw again the numbers that led to its origin, whatever the seeds.
    const Origin *origin = shard->plan->model->origin;
    const uint64_t seed = shard->options->seed;
    shard->key = origin ? hash_bytes(~seed, &origin->time, sizeof origin->time) : seed;
    shard->progress = (RunProgress){0};
    const Timeline *time = &shard->plan->model->time;
    Arena scratch = {0};
    double *times = ARENA_NEW(&scratch, double, time->count);
    for (size_t i = 0; i < time->count; i++) {
        times[i] = time->outputs[i] - time->start;
    }
    const bool ok = shard_set_times(shard, 0, times, time->count, error);
    arena_free(&scratch);
    return ok;
}

uint64_t shard_fixed_bytes(const Shard *shard) {
    return buffer_size(shard->constants) + buffer_size(shard->series) + buffer_size(shard->times) +
           buffer_size(shard->tables) + buffer_size(shard->points) + buffer_size(shard->streams) +
           shard->engine_bytes + shard->plan->sums * sizeof *shard->sums +
           buffer_size(shard->workspace);
}

// Work-items that walk tables take different turnings, and those of a group wait for each other. So
// while the device has room for more groups, each gets fewer.
static size_t group_for(const Shard *shard, uint32_t slots) {
    const size_t room = (size_t)device_info(shard->device)->compute_units * GPU_GROUPS_A_UNIT;
    const size_t group = shard->tuning.group;
    return shard->thins_groups ? size_min(size_max(size_divide_up(slots, room), 1), group) : group;
}

static bool replace(Shard *shard, Buffer **buffer, size_t bytes, Error *error) {
    buffer_release(*buffer);
    return (*buffer = buffer_create(shard->device, bytes, error));
}

bool shard_reserve(Shard *shard, Buffer **buffer, size_t bytes, Error *error) {
    return (*buffer && buffer_size(*buffer) >= bytes) || replace(shard, buffer, bytes, error);
}

bool shard_set_points(Shard *shard, const double *values, const uint32_t *streams, size_t count,
                      Error *error) {
    const size_t reals = count * shard->plan->varying.count;
    return (!shard->is_stale || write_parameters(shard, error)) &&
           shard_reserve(shard, &shard->points, reals * real_bytes(shard), error) &&
           shard_reserve(shard, &shard->streams, count * sizeof *streams, error) &&
           shard_write(shard, shard->points, 0, values, reals, error) &&
           buffer_write(shard->streams, 0, count * sizeof *streams, streams, error);
}

bool shard_allocate(Shard *shard, uint32_t slots, size_t rows, Error *error) {
    if (shard->slots == slots && shard->rows == rows) {
        return true;
    }
    const Plan *plan = shard->plan;
    const size_t group = shard->group = group_for(shard, slots);
    const size_t width = (size_t)shard->tuning.width;
    shard->items = size_round_up(teams_for(shard, slots) * shard->team, group);
    const size_t lanes =
        width > 1 && plan->most_lanes > (int)width ? (size_t)plan->most_lanes : width;
    const size_t column = slots * real_bytes(shard);
    buffer_release(shard->values);
    shard->values = NULL;
    const bool ok =
        replace(shard, &shard->held, shard->items * (lanes + HELD_RUN) * sizeof(int32_t), error) &&
        replace(shard, &shard->states, column * plan->saved_cells, error) &&
        replace(shard, &shard->finals, rows ? column * plan->finals : 0, error) &&
        (rows == 0 || replace(shard, &shard->values, column * plan->series * rows, error));
    shard->slots = ok ? slots : 0;
    shard->rows = ok ? rows : 0;
    Queues *queues = &shard->queues;
    queues->plan = shard->plan;
    queues->device = shard->device;
    queues->memory = shard->options->memory;
    queues->slots = slots;
    shard->slots = ok && queues_allocate(queues, 0, error) ? slots : 0;
    return ok && shard->slots == slots;
}

void shard_release(Shard *shard) {
    reducer_free(shard->reducer);
    if (shard->engine_arena) {
        arena_free(shard->engine_arena);
    }
    device_release_buffers(shard->device);
    arena_free(&shard->arena);
    *shard = (Shard){.plan = shard->plan, .device = shard->device, .options = shard->options};
}

bool shard_launch(Shard *shard, Launch *launch, Error *error) {
    return shard_launch_with(shard, launch, shard->items, shard->group, (Arguments){0}, error);
}

bool shard_launch_with(Shard *shard, Launch *launch, size_t items, size_t group, Arguments more,
                       Error *error) {
    enum { MOST_ARGUMENTS = 48 };
    const Batch batch = launch->batch;
    const Arguments arguments = ARGUMENTS(
        argument_buffer(shard->states), argument_buffer(shard->held),
        argument_buffer(shard->counters), argument_buffer(shard->constants),
        argument_buffer(shard->series), argument_buffer(shard->tables),
        argument_buffer(shard->times), argument_buffer(shard->values),
        argument_buffer(shard->finals), argument_ulong(shard->key),
        argument_ulong(shard->options->max_events), argument_uint((uint32_t)batch.first),
        argument_uint(batch.count), argument_uint((uint32_t)launch->first),
        argument_uint((uint32_t)launch->last), argument_uint((uint32_t)shard->output_times.count),
        argument_int(shard->budget), argument_buffer(shard->points),
        argument_uint(batch.first_point), argument_uint(batch.replicas),
        argument_buffer(shard->streams), argument_buffer(shard->workspace),
        argument_buffer(shard->queues.current), argument_ulong(shard->queues.cells));
    const size_t count = arguments.count + more.count;
    Argument all[MOST_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        all[i] = i < arguments.count ? arguments.items[i] : more.items[i - arguments.count];
    }
    LaunchCounters *counters = &launch->counters;
    *counters = (LaunchCounters){.claimed = (uint32_t)size_min(counters->claimed, batch.count),
                                 .failed = counters->failed};
    // A fill does not wait, and its pattern is a power of two long. Only queues need the last word.
    const size_t usual = offsetof(LaunchCounters, wanted), last = sizeof counters->wanted;
    const size_t used = shard->queues.current ? sizeof *counters : usual;
    return buffer_fill(shard->counters, 0, usual, counters, usual, error) &&
           (!shard->queues.current ||
            buffer_fill(shard->counters, usual, last, &counters->wanted, last, error)) &&
           kernel_launch(shard->kernel, items, group, (Arguments){all, count}, error) &&
           buffer_read(shard->counters, 0, used, counters, error);
}

// A launch that ran out of work says nothing about a longer one.
static void tune_budget(Shard *shard, double seconds, bool was_spent) {
    const double factor = fmin(LAUNCH_SECONDS / seconds, was_spent ? 8 : 1);
    shard->budget = (int32_t)fmax(1, fmin(shard->budget * factor, LARGEST_BUDGET));
}

static uint64_t joined(const uint32_t words[2]) {
    return (uint64_t)words[1] << 32 | words[0];
}

static bool report_progress(Shard *shard, const LaunchCounters *counters, double seconds) {
    const Observer *observer = shard->observer;
    shard->events += joined(counters->events);
    shard->progress.recorded += counters->recorded;
    shard->progress.fired += (double)joined(counters->fired);
    return !observer || observer->progress(observer->context,
                                           progress_update(&shard->progress, shard->plan, seconds,
                                                           shard->options->max_events, observer));
}

static bool begin_launches(Shard *shard, Launch *launch, Error *error) {
    const int32_t nobody = NO_REPLICA;
    launch->counters = (LaunchCounters){.failed = launch->batch.count};
    return buffer_fill(shard->held, 0, buffer_size(shard->held), &nobody, sizeof nobody, error);
}

bool shard_advance(Shard *shard, Batch batch, size_t first, size_t last, Error *error) {

    // A replica that failed in an earlier slab, and those above it, are not taken again.
    batch.count = first == 0 ? batch.count : shard->failed;
    Launch launch = {batch, first, last, {0}};
    const uint32_t begun = first > 0 ? batch.count : 0;
    if ((shard->is_stale && !write_parameters(shard, error)) ||
        !begin_launches(shard, &launch, error) ||
        !queues_mark(&shard->queues, shard->states, begun, error)) {
        return false;
    }
    const uint64_t events = shard->events;
    const double recorded = shard->progress.recorded;
    const LaunchCounters *counters = &launch.counters;
    for (bool more = batch.count > 0; more;) {
        const double started = clock_seconds();
        if (!shard->plan->options.engine->advance(shard, &launch, error)) {
            return false;
        }
        if (counters->wanted > 0) {
            if (!queues_retry(&shard->queues, shard->states, begun, counters->wanted, error) ||
                !begin_launches(shard, &launch, error)) {
                return false;
            }
            shard->events = events;
            shard->progress.recorded = recorded;
            continue;
        }
        more = counters->held > 0 || counters->claimed < counters->failed;
        const double seconds = clock_seconds() - started;
        tune_budget(shard, seconds, more);
        if (!report_progress(shard, counters, seconds)) {
            return error_set(error, STATUS_INTERRUPTED, "interrupted");
        }
    }
    shard->failed = counters->failed;
    return true;
}

bool shard_report_failure(Shard *shard, Batch batch, Error *error) {
    Plan *plan = shard->plan;
    const size_t cells = plan->saved_cells;
    Arena scratch = {0};
    double *state = ARENA_NEW(&scratch, double, cells);
    if (shard_gather(shard, shard->states, shard->failed * cells, cells, 1, cells, state, error)) {
        const FailedReplica failure = {.state = state,
                                       .point = batch.first_point + shard->failed / batch.replicas,
                                       .replica = batch.first + shard->failed % batch.replicas,
                                       .output_times = shard->output_times.items,
                                       .max_events = shard->options->max_events};
        faults_explain(plan, &failure, error);
    }
    arena_free(&scratch);
    return false;
}

// The last outputs and the outcomes go with the state, so that a copy is observed as its source
// was.
bool shard_copy(Shard *shard, const Buffer *sources, uint32_t count, Error *error) {
    Program *program = program_build(shard->device, embedded_kernel("simulation/copy.cl"), error);
    Kernel *kernel = program ? program_kernel(program, "copy_slots", error) : NULL;
    Buffer **buffers[] = {&shard->states, &shard->values, &shard->finals};
    bool ok = kernel && queues_copy(&shard->queues, sources, count, error);
    for (size_t i = 0; ok && i < COUNT_OF(buffers) && *buffers[i]; i++) {
        Buffer *from = *buffers[i];
        Buffer **to = &shard->spares[i];
        const size_t words = buffer_size(from) / sizeof(uint32_t) / shard->slots;
        const size_t members =
            device_info(shard->device)->type == DEVICE_CPU ? words > 0 : size_min(words, GPU_GROUP);
        ok = (*to && buffer_size(*to) == buffer_size(from)) ||
             replace(shard, to, buffer_size(from), error);
        ok = ok &&
             kernel_launch(kernel, count * members, size_min(GPU_GROUP, kernel_max_group(kernel)),
                           ARGUMENTS(argument_buffer(*to), argument_buffer(from),
                                     argument_buffer(sources), argument_uint(count),
                                     argument_ulong(words), argument_uint((uint32_t)members)),
                           error);
        if (ok) {
            *buffers[i] = *to;
            *to = from;
        }
    }
    return ok;
}
