// An OpenCL driver whose devices accept everything and compute nothing. FAKE_DEVICES lists them,
// separated by commas; words in a name give the device its properties:
//
//     cpu, integrated, big    rank: a GPU with its own memory and one compute unit otherwise
//     nofp64, off, old        no double precision; unavailable; OpenCL C 1.1
//     busy, full              no context can be created; launches run out of memory
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

// The signatures are OpenCL's.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)

enum { MOST_DEVICES = 8 };

// Serves as the platform, a device, and everything made on that device.
typedef struct {
    const cl_icd_dispatch *dispatch;
    char name[64];
} Object;

static const cl_icd_dispatch dispatch;
static Object platform = {.dispatch = &dispatch};
static Object devices[MOST_DEVICES];

static int is(const void *object, const char *word) {
    return strstr(((const Object *)object)->name, word) != NULL;
}

static cl_int answer(const void *value, size_t length, size_t room, void *out, size_t *size) {
    if (size) {
        *size = length;
    }
    if (out && room < length) {
        return CL_INVALID_VALUE;
    }
    if (out) {
        memcpy(out, value, length);
    }
    return CL_SUCCESS;
}

#define STRING(text) answer(text, strlen(text) + 1, room, out, size)
#define VALUE(type, value) answer(&(type){value}, sizeof(type), room, out, size)

static cl_int get_platform_info(cl_platform_id id, cl_platform_info query, size_t room, void *out,
                                size_t *size) {
    if (query == CL_PLATFORM_EXTENSIONS) {
        return STRING("cl_khr_icd");
    }
    return query == CL_PLATFORM_VERSION ? STRING("OpenCL 1.2 Fake") : STRING("Fake");
}

static cl_int get_devices(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *out,
                          cl_uint *size) {
    cl_uint count = 0;
    for (const char *at = getenv("FAKE_DEVICES"); at && *at && count < MOST_DEVICES; count++) {
        const size_t length = strcspn(at, ",");
        devices[count] = (Object){.dispatch = &dispatch};
        memcpy(devices[count].name, at, length % sizeof devices[count].name);
        if (out && count < room) {
            out[count] = (cl_device_id)&devices[count];
        }
        at += length + (at[length] == ',');
    }
    if (size) {
        *size = count;
    }
    return count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int get_device_info(cl_device_id id, cl_device_info query, size_t room, void *out,
                              size_t *size) {
    switch (query) {
    case CL_DEVICE_NAME:
        return STRING(((Object *)id)->name);
    case CL_DEVICE_TYPE:
        return VALUE(cl_device_type, is(id, "cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_EXTENSIONS:
        return is(id, "nofp64") ? STRING("") : STRING("cl_khr_fp64");
    case CL_DEVICE_OPENCL_C_VERSION:
        return is(id, "old") ? STRING("OpenCL C 1.1") : STRING("OpenCL C 1.2");
    case CL_DEVICE_AVAILABLE:
        return VALUE(cl_bool, !is(id, "off"));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return VALUE(cl_bool, is(id, "integrated") || is(id, "cpu"));
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return VALUE(cl_uint, is(id, "big") ? 1000 : 1);
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return VALUE(cl_uint, 1);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return VALUE(cl_ulong, 4 << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return VALUE(cl_ulong, 3 << 20);
    default:
        return CL_INVALID_VALUE;
    }
}

static void *made(void *object, cl_int *code) {
    if (code) {
        *code = object ? CL_SUCCESS : CL_DEVICE_NOT_AVAILABLE;
    }
    return object;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *code) {
    return made(is(ids[0], "busy") ? NULL : ids[0], code);
}

static cl_command_queue create_queue(cl_context context, cl_device_id id,
                                     cl_command_queue_properties properties, cl_int *code) {
    return made(context, code);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *code) {
    return made(context, code);
}

static cl_program create_program(cl_context context, cl_uint count, const char **sources,
                                 const size_t *lengths, cl_int *code) {
    return made(context, code);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code) {
    return made(program, code);
}

// The self-test's kernel has two arguments.
static cl_int get_kernel_info(cl_kernel kernel, cl_kernel_info query, size_t room, void *out,
                              size_t *size) {
    return VALUE(cl_uint, 2);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint waits,
                     const cl_event *events, cl_event *event) {
    return is(queue, "full") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
}

// Stands in for every call that need only succeed: in the C calling convention, unread arguments
// do no harm.
static cl_int succeed(void) {
    return CL_SUCCESS;
}

#define SUCCEEDS(call) .call = (void *)succeed

static const cl_icd_dispatch dispatch = {
    .clGetPlatformInfo = get_platform_info,
    .clGetDeviceIDs = get_devices,
    .clGetDeviceInfo = get_device_info,
    .clCreateContext = create_context,
    .clCreateCommandQueue = create_queue,
    .clCreateBuffer = create_buffer,
    .clCreateProgramWithSource = create_program,
    .clCreateKernel = create_kernel,
    .clGetKernelInfo = get_kernel_info,
    .clEnqueueNDRangeKernel = launch,
    SUCCEEDS(clBuildProgram),
    SUCCEEDS(clGetKernelWorkGroupInfo),
    SUCCEEDS(clSetKernelArg),
    SUCCEEDS(clEnqueueReadBuffer),
    SUCCEEDS(clEnqueueWriteBuffer),
    SUCCEEDS(clFinish),
    SUCCEEDS(clReleaseMemObject),
    SUCCEEDS(clReleaseKernel),
    SUCCEEDS(clReleaseProgram),
    SUCCEEDS(clReleaseCommandQueue),
    SUCCEEDS(clReleaseContext),
};

static cl_int get_platforms(cl_uint room, cl_platform_id *out, cl_uint *size) {
    if (out && room > 0) {
        *out = (cl_platform_id)&platform;
    }
    if (size) {
        *size = 1;
    }
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *func_name) {
    if (strcmp(func_name, "clGetPlatformInfo") == 0) {
        return (void *)get_platform_info;
    }
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platforms : NULL;
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
