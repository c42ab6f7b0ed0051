// An open device: its programs, kernels, buffers and one in-order queue. A device, with everything
// made on it, is used by one thread at a time. Every failure here has STATUS_FAILURE.
#ifndef EPISIM_DEVICE_DEVICE_H
#define EPISIM_DEVICE_DEVICE_H

#include <stdint.h>

#include "device/list.h"

typedef struct Device Device;
typedef struct Program Program;
typedef struct Kernel Kernel;
typedef struct Buffer Buffer;

// The device keeps its own copy of `info`. Commands use simulation/device_choice.h, which also
// self-tests.
Device *device_open(const DeviceInfo *info, Error *error);
// Waits for the queue, then releases every program, kernel and buffer made here. NULL is allowed.
void device_close(Device *device);
const DeviceInfo *device_info(const Device *device);
// Starts what is queued, without waiting for it.
bool device_flush(Device *device, Error *error);
// Waits for everything that is queued, and reports its failure.
bool device_finish(Device *device, Error *error);

// Compiles one OpenCL C 1.2 source. Single-precision divide and sqrt are correctly rounded wherever
// the device offers that (info->exact_single_divide). An error holds the start of the build log.
// A source that the device has built already gives the same program, and a name the same kernel.
Program *program_build(Device *device, const char *source, Error *error);
// Likewise, but a recent NVIDIA GPU gives a work-item at most so many registers, unless that is 0.
Program *program_build_within(Device *device, const char *source, int registers, Error *error);
Kernel *program_kernel(Program *program, const char *name, Error *error);

typedef struct {
    enum { ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL } kind;
    size_t size;
    union {
        const Buffer *buffer;
        int32_t i32;
        uint32_t u32;

        uint64_t u64;
        float f32;
        double f64;
    } as;
} Argument;

// A NULL buffer passes a null pointer.
#define argument_buffer(value) ((Argument){ARGUMENT_BUFFER, sizeof(void *), {.buffer = (value)}})
#define argument_int(value) ((Argument){ARGUMENT_VALUE, 4, {.i32 = (value)}})
#define argument_uint(value) ((Argument){ARGUMENT_VALUE, 4, {.u32 = (value)}})
#define argument_ulong(value) ((Argument){ARGUMENT_VALUE, 8, {.u64 = (value)}})
Argument argument_local(size_t bytes);                     // for a __local pointer
Argument argument_real(Precision precision, double value); // a float or a double

typedef struct {
    const Argument *items;
    size_t count;
} Arguments;

// All of a kernel's arguments, in order: ARGUMENTS(argument_buffer(state), argument_uint(count)).
#define ARGUMENTS(...)                                                                             \
    ((Arguments){(const Argument[]){__VA_ARGS__}, COUNT_OF(((const Argument[]){__VA_ARGS__}))})

// Queues `items` work-items in groups of `group`, and does not wait. `items` is rounded up to whole
// groups, so the kernel must ignore the excess; no items is no work. A group of 0 lets the driver
// choose.
bool kernel_launch(Kernel *kernel, size_t items, size_t group, Arguments arguments, Error *error);
// The largest group that this kernel can run in.
size_t kernel_max_group(const Kernel *kernel);

// Sizes and offsets are in bytes, and may be 0. The contents are undefined at first.
Buffer *buffer_create(Device *device, size_t bytes, Error *error);
// A new buffer that holds a copy of `data`.
Buffer *buffer_upload(Device *device, const void *data, size_t bytes, Error *error);
// Host memory that the device's transfers reach at full speed. This waits for the queue.
Buffer *buffer_create_pinned(Device *device, size_t bytes, Error *error);
void *buffer_address(const Buffer *pinned);
// Gives the memory back before the device is closed; queued work may still use it. NULL is allowed.
void buffer_release(Buffer *buffer);
// Releases every buffer, and makes the pointers to them invalid.
void device_release_buffers(Device *device);
uint64_t device_allocated(const Device *device); // bytes in buffers
size_t buffer_size(const Buffer *buffer);

// These three wait for the queue and for the transfer.
bool buffer_read(const Buffer *buffer, size_t offset, size_t bytes, void *data, Error *error);
// Packs `runs` runs of `bytes` each, whose starts lie `stride` apart from `offset` < `stride` on.
bool buffer_gather(const Buffer *buffer, size_t offset, size_t bytes, size_t runs, size_t stride,
                   void *data, Error *error);
bool buffer_write(Buffer *buffer, size_t offset, size_t bytes, const void *data, Error *error);

// These two are queued. A pattern has 1, 2, 4 ... 128 bytes, and divides `offset` and `bytes`.
bool buffer_fill(Buffer *buffer, size_t offset, size_t bytes, const void *pattern,
                 size_t pattern_bytes, Error *error);
bool buffer_zero(Buffer *buffer, Error *error);

#endif
