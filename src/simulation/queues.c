// Under the exact method, no one knows beforehand how many individuals will be in stays at once. So
// the replicas are noted before each advance. If one runs out of room, all of them get more, and
// the advance is made again. Its random numbers are the same, so no result depends on the room.
#include "simulation/queues.h"

#include <string.h>

#include "base/embedded.h"
#include "base/size.h"

// Up to this many cells, the queues grow fourfold, and beyond it they double.
enum { SMALL_QUEUE = 1 << 14, GPU_GROUP = 128 };

static size_t cell_bytes(const Queues *queues) {
    return precision_bytes(queues->plan->options.precision);
}

size_t queues_bytes(const Queues *queues) {
    return queues->cells ? queues->slots * queues->cells * cell_bytes(queues) : 0;
}

static bool replace(const Queues *queues, Buffer **buffer, size_t bytes, Error *error) {
    if (*buffer && buffer_size(*buffer) == bytes) {
        return true;
    }
    buffer_release(*buffer);
    return (*buffer = buffer_create(queues->device, bytes, error));
}

static bool refuse(const Queues *queues, size_t cells, Error *error) {
    error_record(error, STATUS_FAILURE, (Place){0},
                 "those who are in stays need %s in each of %s replicas at once, which is more "
                 "than the device can hold",
                 text_size(cells * cell_bytes(queues)).text, text_count(queues->slots).text);
    return error_hint(error, "%s; or take fewer replicas or particles",
                      queues->plan->queues.grow ? "use --method tau, which keeps cohorts"
                                                : "give a longer --dt");
}

static bool fits_buffer(const Queues *queues, size_t cells) {
    return cells <= INT32_MAX && cells * cell_bytes(queues) * queues->slots <=
                                     device_info(queues->device)->largest_buffer;
}

bool queues_allocate(Queues *queues, size_t cells, Error *error) {
    const Plan *plan = queues->plan;
    const size_t first = plan->options.resumable ? plan->queues.cells : plan->queues.expected;
    queues->cells = cells ? cells : size_max(queues->cells, first);
    return first == 0 ||
           ((fits_buffer(queues, queues->cells) || refuse(queues, queues->cells, error)) &&
            replace(queues, &queues->current, queues_bytes(queues), error));
}

// A buffer that is not of queues is copied whole.
static bool copy(const Queues *queues, Buffer *to, const Buffer *from, const Buffer *sources,
                 uint32_t count, bool are_queues, Error *error) {
    Program *program =
        program_build(queues->device, embedded_kernel("simulation/queues.cl"), error);
    Kernel *kernel = program ? program_kernel(program, "copy_queues", error) : NULL;
    const size_t column = sizeof(uint32_t) * queues->slots;
    const uint32_t members = device_info(queues->device)->type == DEVICE_CPU ? 1 : GPU_GROUP;
    const uint32_t cell_words = are_queues ? (uint32_t)(cell_bytes(queues) / sizeof(uint32_t)) : 0;
    return kernel && kernel_launch(kernel, (size_t)count * members,
                                   size_min(GPU_GROUP, kernel_max_group(kernel)),
                                   ARGUMENTS(argument_buffer(to), argument_buffer(from),
                                             argument_buffer(sources), argument_uint(count),
                                             argument_ulong(buffer_size(to) / column),
                                             argument_ulong(buffer_size(from) / column),
                                             argument_uint(cell_words), argument_uint(members)),
                                   error);
}

static bool copy_to_spare(Queues *queues, const Buffer *sources, uint32_t count, Error *error) {
    return replace(queues, &queues->spare, queues_bytes(queues), error) &&
           copy(queues, queues->spare, queues->current, sources, count, true, error);
}

bool queues_copy(Queues *queues, const Buffer *sources, uint32_t count, Error *error) {
    Buffer *from = queues->current;
    if (!from || !copy_to_spare(queues, sources, count, error)) {
        return !from;
    }
    queues->current = queues->spare;
    queues->spare = from;
    return true;
}

// A checkpoint may be saved in the middle of an advance, so what was noted must stay as it is.
bool queues_widen(Queues *queues, size_t cells, Error *error) {
    if (cells <= queues->cells) {
        return true;
    }
    Buffer *from = queues->current;
    queues->current = NULL;
    const bool ok = queues_allocate(queues, cells, error) &&
                    copy(queues, queues->current, from, NULL, queues->slots, true, error);
    buffer_release(from);
    return ok;
}

bool queues_mark(Queues *queues, const Buffer *states, uint32_t count, Error *error) {
    return !queues->current || !queues->plan->queues.grow || count == 0 ||
           (replace(queues, &queues->states, buffer_size(states), error) &&
            copy(queues, queues->states, states, NULL, count, false, error) &&
            copy_to_spare(queues, NULL, count, error));
}

// Where the run can start again with fewer replicas at a time, that is better than to crowd the
// device or to pass --memory.
static bool has_room(const Queues *queues, size_t cells) {
    const QueueSizes *sizes = &queues->plan->queues;
    const uint64_t room = queues->memory ? queues->memory : device_info(queues->device)->memory / 2;
    return fits_buffer(queues, cells) &&
           (!sizes->may_start_again || cells <= sizes->expected || queues->slots == 1 ||
            2 * cells * cell_bytes(queues) * queues->slots <= room);
}

bool queues_retry(Queues *queues, Buffer *states, uint32_t count, size_t wanted, Error *error) {
    const size_t grown = queues->cells * (queues->cells < SMALL_QUEUE ? 4 : 2);
    const size_t cells = size_max(grown, wanted + wanted / 4);
    if (!has_room(queues, cells)) {
        queues->plan->queues.refused = cells;
        return refuse(queues, cells, error);
    }
    return queues_allocate(queues, cells, error) &&
           (count == 0 || (copy(queues, states, queues->states, NULL, count, false, error) &&
                           copy(queues, queues->current, queues->spare, NULL, count, true, error)));
}

bool queues_export(const Queues *queues, void *bytes, Error *error) {
    if (!queues->current) {
        return true;
    }
    const size_t each = queues->cells * cell_bytes(queues);
    const bool ok = buffer_read(queues->current, 0, queues_bytes(queues), bytes, error);
    for (char *slot = bytes; ok && slot < (char *)bytes + queues_bytes(queues); slot += each) {
        uint32_t cells = 0;
        memcpy(&cells, slot, sizeof cells);
        const size_t used = size_min(cells * cell_bytes(queues), each);
        memset(slot + used, 0, each - used);
    }
    return ok;
}

bool queues_import(Queues *queues, const void *bytes, size_t size, Error *error) {
    return !queues->current ||
           (queues_allocate(queues, size / queues->slots / cell_bytes(queues), error) &&
            buffer_write(queues->current, 0, queues_bytes(queues), bytes, error));
}
