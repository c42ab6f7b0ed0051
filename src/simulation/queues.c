// Under the exact method, no one knows beforehand how many individuals will be in stays at once. So
// the replicas are noted before each advance. If one runs out of room, all of them get more, and
// the advance is made again. Its random numbers are the same, so no result depends on the room.
#include "simulation/queues.h"

#include <string.h>

#include "base/embedded.h"
#include "base/size.h"

// Up to this many cells, the queues grow fourfold, and beyond it they double.
enum { SMALL_QUEUE = 1 << 14, GPU_GROUP = 128 };

static size_t cell_bytes(const Shard *shard) {
    return precision_bytes(shard->plan->options.precision);
}

size_t queues_bytes(const Shard *shard) {
    return shard->slots * shard->queue_cells * cell_bytes(shard);
}

static bool replace(Shard *shard, Buffer **buffer, Error *error) {
    const DeviceInfo *info = device_info(shard->device);
    const size_t bytes = queues_bytes(shard);
    if (*buffer && buffer_size(*buffer) == bytes) {
        return true;
    }
    buffer_release(*buffer);
    *buffer = NULL;
    if (shard->queue_cells > INT32_MAX || bytes > info->largest_buffer) {
        return error_set(error, STATUS_FAILURE,
                         "those who are in stays need %s in each of %s replicas, and the device "
                         "allows %s in all",
                         text_size(bytes / shard->slots).text, text_count(shard->slots).text,
                         text_size(info->largest_buffer).text) ||
               error_hint(error,
                          "%s; or take fewer replicas or particles at a time, as a smaller "
                          "--memory does",
                          shard->plan->queues.grow ? "use --method tau, which keeps cohorts"
                                                   : "give a longer --dt");
    }
    return (*buffer = buffer_create(shard->device, bytes, error));
}

bool queues_allocate(Shard *shard, size_t cells, Error *error) {
    const Plan *plan = shard->plan;
    const size_t first = plan->options.resumable ? plan->queues.cells : plan->queues.expected;
    shard->queue_cells = cells ? cells : size_max(shard->queue_cells, first);
    return first == 0 || replace(shard, &shard->queues, error);
}

// A buffer that is not of queues is copied whole.
static bool copy(Shard *shard, Buffer *to, const Buffer *from, const Buffer *sources,
                 uint32_t count, bool are_queues, Error *error) {
    Program *program = program_build(shard->device, embedded_kernel("simulation/queues.cl"), error);
    Kernel *kernel = program ? program_kernel(program, "copy_queues", error) : NULL;
    const size_t column = sizeof(uint32_t) * shard->slots;
    const uint32_t members = device_info(shard->device)->type == DEVICE_CPU ? 1 : GPU_GROUP;
    const uint32_t cell_words = are_queues ? (uint32_t)(cell_bytes(shard) / sizeof(uint32_t)) : 0;
    return kernel && kernel_launch(kernel, (size_t)count * members,
                                   size_min(GPU_GROUP, kernel_max_group(kernel)),
                                   ARGUMENTS(argument_buffer(to), argument_buffer(from),
                                             argument_buffer(sources), argument_uint(count),
                                             argument_ulong(buffer_size(to) / column),
                                             argument_ulong(buffer_size(from) / column),
                                             argument_uint(cell_words), argument_uint(members)),
                                   error);
}

bool queues_copy(Shard *shard, const Buffer *sources, uint32_t count, Error *error) {
    Buffer *from = shard->queues;
    if (!from) {
        return true;
    }
    if (!replace(shard, &shard->spare_queues, error) ||
        !copy(shard, shard->spare_queues, from, sources, count, true, error)) {
        return false;
    }
    shard->queues = shard->spare_queues;
    shard->spare_queues = from;
    return true;
}

// A checkpoint may be saved in the middle of an advance, so what was noted must stay as it is.
bool queues_widen(Shard *shard, size_t cells, Error *error) {
    if (cells <= shard->queue_cells) {
        return true;
    }
    Buffer *from = shard->queues;
    shard->queues = NULL;
    const bool ok = queues_allocate(shard, cells, error) &&
                    copy(shard, shard->queues, from, NULL, shard->slots, true, error);
    buffer_release(from);
    return ok;
}

bool queues_mark(Shard *shard, uint32_t count, size_t first, Error *error) {
    if (!shard->plan->queues.grow || first == 0) {
        return true;
    }
    Buffer **states = &shard->spares[0];
    if (!*states || buffer_size(*states) != buffer_size(shard->states)) {
        buffer_release(*states);
        *states = buffer_create(shard->device, buffer_size(shard->states), error);
    }
    return *states && copy(shard, *states, shard->states, NULL, count, false, error) &&
           replace(shard, &shard->spare_queues, error) &&
           copy(shard, shard->spare_queues, shard->queues, NULL, count, true, error);
}

bool queues_retry(Shard *shard, uint32_t count, size_t first, size_t wanted, Error *error) {
    const size_t grown = shard->queue_cells * (shard->queue_cells < SMALL_QUEUE ? 4 : 2);
    return queues_allocate(shard, size_max(grown, wanted + wanted / 4), error) &&
           (first == 0 ||
            (copy(shard, shard->states, shard->spares[0], NULL, count, false, error) &&
             copy(shard, shard->queues, shard->spare_queues, NULL, count, true, error)));
}

bool queues_export(const Shard *shard, void *bytes, Error *error) {
    if (!shard->queues) {
        return true;
    }
    const size_t each = shard->queue_cells * cell_bytes(shard);
    const bool ok = buffer_read(shard->queues, 0, queues_bytes(shard), bytes, error);
    for (char *slot = bytes; ok && slot < (char *)bytes + queues_bytes(shard); slot += each) {
        uint32_t cells = 0;
        memcpy(&cells, slot, sizeof cells);
        const size_t used = size_min(cells * cell_bytes(shard), each);
        memset(slot + used, 0, each - used);
    }
    return ok;
}

bool queues_import(Shard *shard, const void *bytes, size_t size, Error *error) {
    return !shard->queues ||
           (queues_allocate(shard, size / shard->slots / cell_bytes(shard), error) &&
            buffer_write(shard->queues, 0, queues_bytes(shard), bytes, error));
}
