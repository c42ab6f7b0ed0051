// Launches the kernel of a network, and adds up who was ever in each compartment when a batch has
// reached the end of the run.
#include <math.h>
#include <string.h>

#include "base/size.h"
#include "ensemble/store/variable.h"
#include "individuals/arrays.h"
#include "individuals/line_list.h"

// A GPU's replicas take different turnings and mostly wait for memory, so each warp gets as few as
// leaves all the warps running at once. So many fit whatever registers the kernel takes.
enum { GPU_WARPS_A_UNIT = 8, GPU_WARP = 32, COUNTING_GROUP = 64 };

// What the engine holds on one device.
typedef struct {
    NetworkArrays arrays;
    LineList *line_list;
    Kernel *count_ever;
    Buffer *counts;
    uint32_t *counted; // the host's copy of `counts`
} NetworkEngine;

bool individuals_start(Shard *shard, Program *program, Error *error) {
    const size_t bytes = shard->plan->point_sums * sizeof(uint32_t);
    NetworkEngine *engine = shard->engine = ARENA_NEW(&shard->arena, NetworkEngine, 1);
    engine->counted = ARENA_NEW(&shard->arena, uint32_t, shard->plan->point_sums);
    if (!arrays_upload(shard, &engine->arrays, error) ||
        !(engine->line_list = line_list_create(shard, error)) ||
        !(engine->count_ever = program_kernel(program, "count_ever", error)) ||
        !(engine->counts = buffer_create(shard->device, bytes, error))) {
        return false;
    }
    shard->engine_bytes = buffer_size(engine->arrays.words) + buffer_size(engine->arrays.reals) +
                          buffer_size(line_list_buffer(engine->line_list)) + 2 * bytes;
    return true;
}

// Adds the slots from `first` up to `end`, which belong to one point.
static bool count_marks(Shard *shard, uint32_t first, uint32_t end, size_t point, Error *error) {
    const NetworkEngine *engine = shard->engine;
    const Individuals *individuals = shard->plan->section;
    const size_t items = individuals->model->contacts->people * individuals_mark_bytes(individuals);
    const bool ok = kernel_launch(engine->count_ever, items,
                                  size_min(COUNTING_GROUP, kernel_max_group(engine->count_ever)),
                                  ARGUMENTS(argument_buffer(shard->states),
                                            argument_buffer(engine->arrays.layout),
                                            argument_uint(first), argument_uint(end),
                                            argument_uint((uint32_t)individuals->marked.count),
                                            argument_buffer(engine->counts)),
                                  error) &&
                    buffer_read(engine->counts, 0, shard->plan->point_sums * sizeof(uint32_t),
                                engine->counted, error);
    for (size_t i = 0; ok && i < shard->plan->point_sums; i++) {
        shard->sums[point * shard->plan->point_sums + i] += engine->counted[i];
    }
    return ok;
}

static bool count_batch(Shard *shard, Batch batch, Error *error) {
    const uint64_t before = batch.first - shard->options->first_replica;
    bool ok = true;
    for (uint32_t first = 0, end = 0; ok && first < batch.count; first = end + (end == first)) {
        const size_t point = batch.first_point + first / batch.replicas;
        const uint32_t last = first - first % batch.replicas + batch.replicas;
        for (end = first;
             end < last && subset_has(shard->subset, point, before + end % batch.replicas);) {
            end++;
        }
        ok = end == first || count_marks(shard, first, end, point, error);
    }
    return ok;
}

static size_t group_for(const Shard *shard, size_t workers) {
    const DeviceInfo *info = device_info(shard->device);
    const size_t warps = size_max(info->compute_units, 1) * GPU_WARPS_A_UNIT;
    return info->type == DEVICE_CPU || shard->options->tuning.group
               ? shard->tuning.group
               : size_min(size_divide_up(workers, warps), size_min(GPU_WARP, shard->tuning.group));
}

bool individuals_advance(Shard *shard, Launch *launch, Error *error) {
    const NetworkEngine *engine = shard->engine;
    const LaunchCounters *counters = &launch->counters;
    const size_t workers = size_min(shard->items, launch->batch.count);
    const bool is_first = counters->claimed == 0;
    if (!line_list_open(engine->line_list, launch, is_first, error) ||
        !shard_launch_with(shard, launch, workers, group_for(shard, workers),
                           ARGUMENTS(argument_buffer(engine->arrays.layout),
                                     argument_buffer(engine->arrays.words),
                                     argument_buffer(engine->arrays.reals),
                                     argument_buffer(line_list_buffer(engine->line_list)),
                                     argument_uint((uint32_t)workers)),
                           error)) {
        return false;
    }
    const bool is_last = counters->held == 0 && counters->claimed >= launch->batch.count &&
                         counters->failed == launch->batch.count &&
                         launch->last == shard->output_times.count;
    return line_list_drain(engine->line_list, launch, is_last, error) &&
           (!is_last || shard->replaying || shard->plan->sums == 0 ||
            count_batch(shard, launch->batch, error));
}

static bool write_ever(const Shard *shard, const Frame *frame, int person, Error *error) {
    const Plan *plan = shard->plan;
    const Individuals *individuals = plan->section;
    const size_t people = plan->model->contacts->people, rank = plan->model->study.rank;
    int dimensions[STUDY_MAX_AXES + 1];
    memcpy(dimensions, frame->axes, rank * sizeof *dimensions);
    dimensions[rank] = person;
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, (plan->graph->points * people));
    bool ok = true;
    for (size_t mark = 0; ok && mark < individuals->marked.count; mark++) {
        for (size_t point = 0; point < plan->graph->points; point++) {
            const uint64_t replicas = subset_count(shard->subset, point, shard->options->replicas);
            const uint64_t *counts = shard->sums + point * plan->point_sums + mark * people;
            for (size_t i = 0; i < people; i++) {
                values[point * people + i] = replicas ? (double)counts[i] / (double)replicas : NAN;
            }
        }
        const ResultDeclaration declaration = {.name = individuals->marked.items[mark]->name,
                                               .type = RESULT_FLOAT64,
                                               .rank = rank + 1,
                                               .dimensions = dimensions};
        const ResultNode group = result_writer_group(frame->writer, RESULT_ROOT, "ever");
        ok = result_writer_write(frame->writer,
                                 result_writer_variable(frame->writer, group, &declaration), NULL,
                                 NULL, values, error);
    }
    arena_free(&scratch);
    return ok;
}

// The number by which the line list knows each person, beside their identifiers.
static bool write_numbers(const Contacts *contacts, const Frame *frame, int person, Error *error) {
    Arena scratch = {0};
    double *numbers = ARENA_NEW(&scratch, double, contacts->people);
    for (size_t i = 0; i < contacts->people; i++) {
        numbers[i] = (double)i;
    }
    const ResultDeclaration declaration = {
        .name = "number", .type = RESULT_INT64, .rank = 1, .dimensions = &person};
    const ResultNode group = result_writer_group(frame->writer, RESULT_ROOT, "people");
    const bool ok = result_writer_write(frame->writer,
                                        result_writer_variable(frame->writer, group, &declaration),
                                        NULL, NULL, numbers, error);
    arena_free(&scratch);
    return ok;
}

bool individuals_write(const Shard *shard, const Frame *frame, int time, Error *error) {
    (void)time;
    const NetworkEngine *engine = shard->engine;
    const Contacts *contacts = shard->plan->model->contacts;
    const bool has_list = line_list_is_written(engine->line_list);
    if (!has_list && shard->plan->sums == 0) {
        return true;
    }
    const int person = result_writer_dimension(
        frame->writer, &(ResultDimension){.name = "person",
                                          .size = contacts->people,
                                          .labels = contacts->identifiers,
                                          .numbered = !contacts->identifiers,
                                          .first = 1});
    return write_ever(shard, frame, person, error) &&
           (!has_list || (write_numbers(contacts, frame, person, error) &&
                          line_list_write(engine->line_list, frame, error)));
}
