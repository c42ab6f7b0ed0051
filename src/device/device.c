// A thin layer over OpenCL. A device owns every program, kernel and buffer that is made on it, so a
// caller that fails half way has nothing to undo: closing the device releases them all. Commands go
// into one in-order queue, which is why a read sees all that was launched before it.
#include "device/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/map.h"
#include "base/unwind.h"
#include "device/cache.h"
#include "device/opencl.h"

struct Device {
    DeviceInfo info;
    cl_context context;
    cl_command_queue queue;
    Arena arena;
    VECTOR(cl_program) programs;
    VECTOR(cl_kernel) kernels;
    Map sources; // to each one's place in `built`
    VECTOR(Program *) built;
    Arena buffer_arena;
    VECTOR(Buffer *) buffers;
    uint64_t allocated; // bytes in buffers
};

struct Program {
    Device *device;
    cl_program handle;
    VECTOR(Kernel *) kernels;
};

struct Buffer {
    Device *device;
    cl_mem memory; // NULL once released
    size_t size;
    void *address; // on the host, if it is pinned
};

// PoCL 5 can abort if two queues run one kernel at once: it releases the wrong entry of its cache
// of loaded code. So while several of its devices are open, their launches take turns.
static atomic_int open_in_pocl_5;
static pthread_mutex_t launch_turn = PTHREAD_MUTEX_INITIALIZER;

static bool is_pocl_5(const DeviceInfo *info) {
    return device_is_pocl(info) && strncmp(info->driver, "5.", 2) == 0;
}

#define NAMED(code)                                                                                \
    { code, #code }

static const struct {
    cl_int code;
    const char *name;
} CODE_NAMES[] = {
    NAMED(CL_DEVICE_NOT_FOUND),
    NAMED(CL_DEVICE_NOT_AVAILABLE),
    NAMED(CL_COMPILER_NOT_AVAILABLE),
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
    NAMED(CL_OUT_OF_RESOURCES),
    NAMED(CL_OUT_OF_HOST_MEMORY),
    NAMED(CL_MEM_COPY_OVERLAP),
    NAMED(CL_BUILD_PROGRAM_FAILURE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    NAMED(CL_INVALID_VALUE),
    NAMED(CL_INVALID_DEVICE_TYPE),
    NAMED(CL_INVALID_PLATFORM),
    NAMED(CL_INVALID_DEVICE),
    NAMED(CL_INVALID_CONTEXT),
    NAMED(CL_INVALID_QUEUE_PROPERTIES),
    NAMED(CL_INVALID_COMMAND_QUEUE),
    NAMED(CL_INVALID_HOST_PTR),
    NAMED(CL_INVALID_MEM_OBJECT),
    NAMED(CL_INVALID_BINARY),
    NAMED(CL_INVALID_BUILD_OPTIONS),
    NAMED(CL_INVALID_PROGRAM),
    NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
    NAMED(CL_INVALID_KERNEL_NAME),
    NAMED(CL_INVALID_KERNEL_DEFINITION),
    NAMED(CL_INVALID_KERNEL),
    NAMED(CL_INVALID_ARG_INDEX),
    NAMED(CL_INVALID_ARG_VALUE),
    NAMED(CL_INVALID_ARG_SIZE),
    NAMED(CL_INVALID_KERNEL_ARGS),
    NAMED(CL_INVALID_WORK_DIMENSION),
    NAMED(CL_INVALID_WORK_GROUP_SIZE),
    NAMED(CL_INVALID_WORK_ITEM_SIZE),
    NAMED(CL_INVALID_OPERATION),
    NAMED(CL_INVALID_BUFFER_SIZE),
    NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
    NAMED(CL_INVALID_PROPERTY),
    NAMED(CL_PLATFORM_NOT_FOUND_KHR),
};

static const char *opencl_code_name(cl_int code) {
    for (size_t i = 0; i < COUNT_OF(CODE_NAMES); i++) {
        if (CODE_NAMES[i].code == code) {
            return CODE_NAMES[i].name;
        }
    }
    return "the driver's own error";
}

// True for CL_SUCCESS. `action` completes "cannot ...". Drivers allocate a buffer when it is first
// used, so any call may be the one that runs out.
static bool opencl_check(const Device *device, cl_int code, const char *action, Error *error) {
    if (code == CL_SUCCESS) {
        return true;
    }
    const bool no_memory =
        code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    error_record(error, STATUS_FAILURE, (Place){0}, "cannot %s on %s: %s%s (%d)", action,
                 device->info.name, no_memory ? "out of memory: " : "", opencl_code_name(code),
                 code);
    if (no_memory || (code == CL_OUT_OF_RESOURCES && device->allocated > 0)) {
        return error_hint(error,
                          "this run holds %s of the device's %s, and other programs may hold the "
                          "rest; give a smaller --memory to use less",
                          text_size(device->allocated).text, text_size(device->info.memory).text);
    }
    return false;
}

// Without -w, PoCL prints a count of warnings on standard error.
static const char *build_options(const DeviceInfo *info) {
    return info->exact_single_divide ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                     : "-cl-std=CL1.2 -w";
}

static const char *build_log(Device *device, cl_program handle) {
    size_t length = 0;
    clGetProgramBuildInfo(handle, device->info.device_id, CL_PROGRAM_BUILD_LOG, 0, NULL, &length);
    char *log = ARENA_NEW(&device->arena, char, length + 1);
    clGetProgramBuildInfo(handle, device->info.device_id, CL_PROGRAM_BUILD_LOG, length, log, NULL);
    for (size_t end = strlen(log); end > 0 && log[end - 1] == '\n'; end--) {
        log[end - 1] = '\0';
    }
    return log;
}

// PoCL gives no diagnostic when it is its own files that it cannot write.
static bool explain_build_failure(Device *device, cl_program handle, Error *error) {
    const char *log = build_log(device, handle);
    error_record(error, STATUS_FAILURE, (Place){0}, "cannot compile the kernels on %s:\n%s",
                 device->info.name, log);
    if (device_is_pocl(&device->info) && !strstr(log, "error: ")) {
        return error_hint(error, "PoCL's cache folder may be read-only or full; " POCL_CACHE_HINT);
    }
    return false;
}

static bool compile(Device *device, cl_program handle, const char *options, Error *error) {
    cl_device_id id = device->info.device_id;
    const cl_int code = clBuildProgram(handle, 1, &id, options, NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE) {
        return explain_build_failure(device, handle, error);
    }
    return opencl_check(device, code, "compile the kernels", error);
}

static cl_program build_source(Device *device, const char *source, const char *options,
                               Error *error) {
    cl_int code = CL_SUCCESS;
    cl_program handle = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (!opencl_check(device, code, "create a program", error)) {
        return NULL;
    }
    VECTOR_PUSH(&device->arena, device->programs, handle);
    return compile(device, handle, options, error) ? handle : NULL;
}

// NULL if there is none, or if the driver refuses it.
static cl_program load_binary(Device *device, const CacheEntry *entry) {
    const Bytes binary = cache_read(entry);
    if (!binary.data) {
        return NULL;
    }
    cl_device_id id = device->info.device_id;
    const unsigned char *data = binary.data;
    cl_program handle =
        clCreateProgramWithBinary(device->context, 1, &id, &binary.length, &data, NULL, NULL);
    if (!handle) {
        return NULL;
    }
    VECTOR_PUSH(&device->arena, device->programs, handle);
    Error refusal;
    return compile(device, handle, build_options(&device->info), &refusal) ? handle : NULL;
}

static void save_binary(cl_program handle, const CacheEntry *entry) {
    size_t length = 0;
    clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL);
    unsigned char *data = ARENA_NEW(entry->arena, unsigned char, length);
    if (length > 0 &&
        clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof data, &data, NULL) == CL_SUCCESS) {
        cache_write(entry, (Bytes){data, length});
    }
}

// PoCL has a cache too, but preprocesses the source to find it there, which takes 0.1 s.
static cl_program build_cached(Device *device, const char *source, Error *error) {
    Arena arena = {0};
    const CacheEntry entry =
        cache_entry(&arena, &device->info, build_options(&device->info), source);
    cl_program handle = load_binary(device, &entry);
    if (!handle) {
        handle = build_source(device, source, build_options(&device->info), error);
        if (handle && entry.path) {
            save_binary(handle, &entry);
        }
    }
    arena_free(&arena);
    return handle;
}

Program *program_build(Device *device, const char *source, Error *error) {
    return program_build_within(device, source, 0, error);
}

Program *program_build_within(Device *device, const char *source, int registers, Error *error) {
    const int known = map_get_name(&device->sources, source);
    if (known != MAP_ABSENT) {
        return device->built.items[known];
    }
    const char *options = build_options(&device->info);
    if (registers > 0 && device->info.warps_meet) {
        options = text_format(&device->arena, "%s -cl-nv-maxrregcount=%d", options, registers);
    }
    Cleanup cleanup;
    driver_enter();
    cleanup_push(&cleanup, driver_leave, NULL);
    cl_program handle = device_is_pocl(&device->info)
                            ? build_cached(device, source, error)
                            : build_source(device, source, options, error);
    cleanup_run(&cleanup);
    if (!handle) {
        return NULL;
    }
    Program *program = ARENA_NEW(&device->arena, Program, 1);
    *program = (Program){.device = device, .handle = handle};
    VECTOR_PUSH(&device->arena, device->built, program);
    map_put_name(&device->sources, source, (int)device->built.count - 1);
    return program;
}

struct Kernel {
    Device *device;
    cl_kernel handle;
    const char *name;
    size_t max_group;
    cl_uint argument_count;
};

static bool check_kernel(const Kernel *kernel, cl_int code, const char *verb, Error *error) {
    if (code == CL_SUCCESS) {
        return true;
    }
    char action[256];
    snprintf(action, sizeof action, "%s kernel %s", verb, kernel->name);
    return opencl_check(kernel->device, code, action, error);
}

static bool query_limits(Kernel *kernel, Error *error) {
    const cl_int group_code = clGetKernelWorkGroupInfo(
        kernel->handle, kernel->device->info.device_id, CL_KERNEL_WORK_GROUP_SIZE,
        sizeof kernel->max_group, &kernel->max_group, NULL);
    const cl_int count_code =
        clGetKernelInfo(kernel->handle, CL_KERNEL_NUM_ARGS, sizeof kernel->argument_count,
                        &kernel->argument_count, NULL);
    return check_kernel(kernel, group_code, "query", error) &&
           check_kernel(kernel, count_code, "query", error);
}

Kernel *program_kernel(Program *program, const char *name, Error *error) {
    for (size_t i = 0; i < program->kernels.count; i++) {
        if (text_equal(program->kernels.items[i]->name, name)) {
            return program->kernels.items[i];
        }
    }
    Device *device = program->device;
    Kernel *kernel = ARENA_NEW(&device->arena, Kernel, 1);
    *kernel = (Kernel){.device = device, .name = text_format(&device->arena, "%s", name)};
    cl_int code = CL_SUCCESS;
    kernel->handle = clCreateKernel(program->handle, name, &code);
    if (!check_kernel(kernel, code, "create", error)) {
        return NULL;
    }
    VECTOR_PUSH(&device->arena, device->kernels, kernel->handle);
    if (!query_limits(kernel, error)) {
        return NULL;
    }
    VECTOR_PUSH(&device->arena, program->kernels, kernel);
    return kernel;
}

size_t kernel_max_group(const Kernel *kernel) {
    return kernel->max_group;
}

Argument argument_local(size_t bytes) {
    return (Argument){.kind = ARGUMENT_LOCAL, .size = bytes ? bytes : 1};
}

Argument argument_real(Precision precision, double value) {
    if (precision == PRECISION_SINGLE) {
        return (Argument){ARGUMENT_VALUE, sizeof(float), {.f32 = (float)value}};
    }
    return (Argument){ARGUMENT_VALUE, sizeof value, {.f64 = value}};
}

static const void *argument_address(const Argument *argument) {
    if (argument->kind == ARGUMENT_BUFFER) {
        return argument->as.buffer ? &argument->as.buffer->memory : NULL;
    }
    return argument->kind == ARGUMENT_VALUE ? &argument->as : NULL;
}

static bool set_arguments(Kernel *kernel, Arguments arguments, Error *error) {
    if (arguments.count != kernel->argument_count) {
        return error_set(error, STATUS_FAILURE, "kernel %s takes %u arguments, not %zu",
                         kernel->name, kernel->argument_count, arguments.count);
    }
    for (cl_uint i = 0; i < arguments.count; i++) {
        const Argument *argument = &arguments.items[i];
        const cl_int code =
            clSetKernelArg(kernel->handle, i, argument->size, argument_address(argument));
        if (code != CL_SUCCESS) {
            char verb[64];
            snprintf(verb, sizeof verb, "set argument %u of", i);
            return check_kernel(kernel, code, verb, error);
        }
    }
    return true;
}

bool kernel_launch(Kernel *kernel, size_t items, size_t group, Arguments arguments, Error *error) {
    if (items == 0) {
        return true;
    }
    if (!set_arguments(kernel, arguments, error)) {
        return false;
    }
    const size_t global = group ? (items + group - 1) / group * group : items;
    const bool takes_turn = is_pocl_5(&kernel->device->info) && open_in_pocl_5 > 1;
    if (takes_turn) {
        pthread_mutex_lock(&launch_turn);
    }
    cl_int code = clEnqueueNDRangeKernel(kernel->device->queue, kernel->handle, 1, NULL, &global,
                                         group ? &group : NULL, 0, NULL, NULL);
    if (takes_turn) {
        code = code == CL_SUCCESS ? clFinish(kernel->device->queue) : code;
        pthread_mutex_unlock(&launch_turn);
    }
    return check_kernel(kernel, code, "launch", error);
}

static bool check_room(const Device *device, size_t bytes, Error *error) {
    const DeviceInfo *info = &device->info;
    if (bytes > info->largest_buffer) {
        error_record(error, STATUS_FAILURE, (Place){0},
                     "out of memory on %s: a buffer of %s is needed, and its largest is %s",
                     info->name, text_size(bytes).text, text_size(info->largest_buffer).text);
    } else if (device->allocated + bytes > info->memory) {
        error_record(error, STATUS_FAILURE, (Place){0},
                     "out of memory on %s: %s is needed, and it has %s", info->name,
                     text_size(device->allocated + bytes).text, text_size(info->memory).text);
    } else {
        return true;
    }
    return error_hint(error, "try a smaller --memory, or another --device");
}

static Buffer *create_buffer(Device *device, size_t bytes, cl_mem_flags place, Error *error) {
    if (!check_room(device, bytes, error)) {
        return NULL;
    }
    Buffer *buffer = ARENA_NEW(&device->buffer_arena, Buffer, 1);
    VECTOR_PUSH(&device->buffer_arena, device->buffers, buffer);
    cl_int code = CL_SUCCESS;
    cl_mem memory =
        clCreateBuffer(device->context, CL_MEM_READ_WRITE | place, bytes ? bytes : 1, NULL, &code);
    if (!opencl_check(device, code, "create_buffer a buffer", error)) {
        return NULL;
    }
    *buffer = (Buffer){.device = device, .memory = memory, .size = bytes};
    device->allocated += bytes;
    return buffer;
}

Buffer *buffer_create(Device *device, size_t bytes, Error *error) {
    // This makes PoCL allocate now and report a failure; at first use it would abort instead.
    const cl_mem_flags place = device->info.type == DEVICE_CPU ? CL_MEM_ALLOC_HOST_PTR : 0;
    return create_buffer(device, bytes, place, error);
}

Buffer *buffer_create_pinned(Device *device, size_t bytes, Error *error) {
    Buffer *buffer = create_buffer(device, bytes, CL_MEM_ALLOC_HOST_PTR, error);
    if (!buffer) {
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    buffer->address =
        clEnqueueMapBuffer(device->queue, buffer->memory, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                           0, bytes ? bytes : 1, 0, NULL, NULL, &code);
    return opencl_check(device, code, "map a buffer", error) ? buffer : NULL;
}

void *buffer_address(const Buffer *pinned) {
    return pinned->address;
}

Buffer *buffer_upload(Device *device, const void *data, size_t bytes, Error *error) {
    Buffer *buffer = buffer_create(device, bytes, error);
    return buffer && buffer_write(buffer, 0, bytes, data, error) ? buffer : NULL;
}

void buffer_release(Buffer *buffer) {
    if (buffer && buffer->memory) {
        if (buffer->address) {
            clEnqueueUnmapMemObject(buffer->device->queue, buffer->memory, buffer->address, 0, NULL,
                                    NULL);
        }
        clReleaseMemObject(buffer->memory);
        buffer->memory = NULL;
        buffer->device->allocated -= buffer->size;
    }
}

void device_release_buffers(Device *device) {
    for (size_t i = 0; i < device->buffers.count; i++) {
        buffer_release(device->buffers.items[i]);
    }
    arena_free(&device->buffer_arena);
    device->buffers.items = NULL;
    device->buffers.count = device->buffers.capacity = 0;
}

uint64_t device_allocated(const Device *device) {
    return device->allocated;
}

size_t buffer_size(const Buffer *buffer) {
    return buffer->size;
}

bool buffer_read(const Buffer *buffer, size_t offset, size_t bytes, void *data, Error *error) {
    if (bytes == 0) {
        return device_finish(buffer->device, error);
    }
    const cl_int code = clEnqueueReadBuffer(buffer->device->queue, buffer->memory, CL_TRUE, offset,
                                            bytes, data, 0, NULL, NULL);
    return opencl_check(buffer->device, code, "read a buffer", error);
}

bool buffer_gather(const Buffer *buffer, size_t offset, size_t bytes, size_t runs, size_t stride,
                   void *data, Error *error) {
    if (runs == 1 || bytes == stride) {
        return buffer_read(buffer, offset, runs * bytes, data, error);
    }
    const cl_int code = clEnqueueReadBufferRect(
        buffer->device->queue, buffer->memory, CL_TRUE, (size_t[]){offset, 0, 0}, (size_t[3]){0},
        (size_t[]){bytes, runs, 1}, stride, 0, bytes, 0, data, 0, NULL, NULL);
    return opencl_check(buffer->device, code, "read a buffer", error);
}

bool buffer_write(Buffer *buffer, size_t offset, size_t bytes, const void *data, Error *error) {
    if (bytes == 0) {
        return true;
    }
    const cl_int code = clEnqueueWriteBuffer(buffer->device->queue, buffer->memory, CL_TRUE, offset,
                                             bytes, data, 0, NULL, NULL);
    return opencl_check(buffer->device, code, "write a buffer", error);
}

bool buffer_fill(Buffer *buffer, size_t offset, size_t bytes, const void *pattern,
                 size_t pattern_bytes, Error *error) {
    if (bytes == 0) {
        return true;
    }
    const cl_int code = clEnqueueFillBuffer(buffer->device->queue, buffer->memory, pattern,
                                            pattern_bytes, offset, bytes, 0, NULL, NULL);
    return opencl_check(buffer->device, code, "fill a buffer", error);
}

// A longer pattern fills faster.
bool buffer_zero(Buffer *buffer, Error *error) {
    const uint64_t zero = 0;
    size_t pattern_bytes = sizeof zero;
    while (buffer->size % pattern_bytes != 0) {
        pattern_bytes /= 2;
    }
    return buffer_fill(buffer, 0, buffer->size, &zero, pattern_bytes, error);
}

static bool connect_device(Device *device, Error *error) {
    cl_device_id id = device->info.device_id;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->info.platform_id, 0};
    cl_int code = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &id, NULL, NULL, &code);
    if (!opencl_check(device, code, "create a context", error)) {
        return error_hint(error, "another program may be using the device or its memory; wait for "
                                 "it, or choose another --device");
    }
    device->queue = clCreateCommandQueue(device->context, id, 0, &code);
    return opencl_check(device, code, "create a queue", error);
}

Device *device_open(const DeviceInfo *info, Error *error) {
    Arena arena = {0};
    Device *device = ARENA_NEW(&arena, Device, 1);
    *device = (Device){.info = *info, .arena = arena};
    device->sources.arena = &device->arena;
    open_in_pocl_5 += is_pocl_5(info);
    driver_enter();
    const bool is_connected = connect_device(device, error);
    driver_leave(NULL);
    if (!is_connected) {
        device_close(device);
        return NULL;
    }
    return device;
}

void device_close(Device *device) {
    if (!device) {
        return;
    }
    device_release_buffers(device);
    if (device->queue) {
        clFinish(device->queue);
        clReleaseCommandQueue(device->queue);
    }
    for (size_t i = 0; i < device->kernels.count; i++) {
        clReleaseKernel(device->kernels.items[i]);
    }
    for (size_t i = 0; i < device->programs.count; i++) {
        clReleaseProgram(device->programs.items[i]);
    }
    if (device->context) {
        clReleaseContext(device->context);
    }
    open_in_pocl_5 -= is_pocl_5(&device->info);
    arena_free(&device->arena);
}

const DeviceInfo *device_info(const Device *device) {
    return &device->info;
}

bool device_flush(Device *device, Error *error) {
    return opencl_check(device, clFlush(device->queue), "start the queued work", error);
}

bool device_finish(Device *device, Error *error) {
    return opencl_check(device, clFinish(device->queue), "finish the queued work", error);
}
