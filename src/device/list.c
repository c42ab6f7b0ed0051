// From the drivers that are installed to the devices that a --device names: the OpenCL loader is
// started, each device is described, and those that match are ranked.
#define _GNU_SOURCE // NOLINT: for strcasestr
#include "device/list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/unwind.h"
#include "base/words.h"
#include "device/loader.h"

typedef VECTOR(DeviceInfo) DeviceInfos;

// Drivers pad their strings with spaces.
static void copy_trimmed(char *to, size_t size, const char *from) {
    from += strspn(from, " ");
    size_t length = strnlen(from, size - 1);
    while (length > 0 && from[length - 1] == ' ') {
        length--;
    }
    memcpy(to, from, length);
    to[length] = '\0';
}

static const char *device_string(Arena *arena, cl_device_id id, cl_device_info query) {
    size_t length = 0;
    clGetDeviceInfo(id, query, 0, NULL, &length);
    char *text = ARENA_NEW(arena, char, length + 1);
    clGetDeviceInfo(id, query, length, text, NULL);
    return text;
}

static const char *platform_string(Arena *arena, cl_platform_id id, cl_platform_info query) {
    size_t length = 0;
    clGetPlatformInfo(id, query, 0, NULL, &length);
    char *text = ARENA_NEW(arena, char, length + 1);
    clGetPlatformInfo(id, query, length, text, NULL);
    return text;
}

static cl_uint device_uint(cl_device_id id, cl_device_info query) {
    cl_uint value = 0;
    clGetDeviceInfo(id, query, sizeof value, &value, NULL);
    return value;
}

static cl_ulong device_ulong(cl_device_id id, cl_device_info query) {
    cl_ulong value = 0;
    clGetDeviceInfo(id, query, sizeof value, &value, NULL);
    return value;
}

// A simulator such as Oclgrind claims every type, and must not outrank a real GPU.
static DeviceType device_type(cl_device_id id) {
    const cl_device_type bits = device_ulong(id, CL_DEVICE_TYPE);
    if (bits & CL_DEVICE_TYPE_CPU) {
        return DEVICE_CPU;
    }
    return bits & CL_DEVICE_TYPE_GPU ? DEVICE_GPU : DEVICE_ACCELERATOR;
}

enum { NV_COMPUTE_CAPABILITY_MAJOR = 0x4000, VOLTA = 7 };

static DeviceInfo describe(Arena *arena, cl_platform_id platform, cl_device_id id) {
    const cl_device_fp_config single = device_ulong(id, CL_DEVICE_SINGLE_FP_CONFIG);
    const char *extensions = device_string(arena, id, CL_DEVICE_EXTENSIONS);
    DeviceInfo info = {
        .type = device_type(id),
        .compute_units = device_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .megahertz = device_uint(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .memory = device_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer = device_ulong(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .local_memory = device_ulong(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .float_width = device_uint(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        .double_width = device_uint(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE),
        .available = device_uint(id, CL_DEVICE_AVAILABLE) != 0,
        .has_compiler = device_uint(id, CL_DEVICE_COMPILER_AVAILABLE) != 0,
        .fp64 = strstr(extensions, "cl_khr_fp64") != NULL,
        .exact_single_divide = (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .single_denormals = (single & CL_FP_DENORM) != 0,
        .atomics64 = strstr(extensions, "cl_khr_int64_base_atomics") != NULL,
        .shares_host_memory = device_uint(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .warps_meet = strstr(extensions, "cl_nv_device_attribute_query") &&
                      device_uint(id, NV_COMPUTE_CAPABILITY_MAJOR) >= VOLTA,
        .platform_id = platform,
        .device_id = id,
    };
    clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof info.max_group, &info.max_group,
                    NULL);
    copy_trimmed(info.name, sizeof info.name, device_string(arena, id, CL_DEVICE_NAME));
    copy_trimmed(info.platform, sizeof info.platform,
                 platform_string(arena, platform, CL_PLATFORM_NAME));
    copy_trimmed(info.platform_version, sizeof info.platform_version,
                 platform_string(arena, platform, CL_PLATFORM_VERSION));
    copy_trimmed(info.driver, sizeof info.driver, device_string(arena, id, CL_DRIVER_VERSION));
    copy_trimmed(info.language, sizeof info.language,
                 device_string(arena, id, CL_DEVICE_OPENCL_C_VERSION));
    return info;
}

// A platform that fails has no devices, and does not hide those of the others.
static void add_devices(Arena *arena, cl_platform_id platform, DeviceInfos *devices) {
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS) {
        return;
    }
    cl_device_id *ids = ARENA_NEW(arena, cl_device_id, count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) != CL_SUCCESS) {
        return;
    }
    for (cl_uint i = 0; i < count; i++) {
        DeviceInfo info = describe(arena, platform, ids[i]);
        info.index = devices->count;
        VECTOR_PUSH(arena, *devices, info);
    }
}

bool device_is_pocl(const DeviceInfo *info) {
    return text_equal(info->platform, POCL_PLATFORM);
}

#define PIP_COMMAND "pip install '.[cpu]' in the folder of episim's source"

static bool explain_no_driver(Arena *arena, Error *error) {
    error_record(error, STATUS_FAILURE, (Place){0}, "no OpenCL driver was found");
    const char *variable = loader_user_variable();
    if (variable) {
        return error_hint(error,
                          "%s is set to '%s'; unset it to use the system's drivers, such as PoCL "
                          "(pocl-opencl-icd on Debian and Ubuntu), or run " PIP_COMMAND,
                          variable, getenv(variable));
    }
    const char *failure = loader_failure(arena);
    if (failure) {
        return error_hint(error,
                          "one is registered but does not load (%s); reinstall it, or lift any cap "
                          "on address space (ulimit -v)",
                          failure);
    }
    return error_hint(error, "install your GPU's OpenCL driver, or PoCL to run on the CPU (on "
                             "Debian and Ubuntu: sudo apt install pocl-opencl-icd); without root, "
                             "run conda install -c conda-forge pocl, or " PIP_COMMAND);
}

static bool explain_no_device(Arena *arena, Platforms platforms, Error *error) {
    Text names = {.arena = arena};
    for (size_t i = 0; i < platforms.count; i++) {
        text_printf(&names, "%s%s", i ? ", " : "",
                    platform_string(arena, platforms.items[i], CL_PLATFORM_NAME));
    }
    error_record(error, STATUS_FAILURE, (Place){0}, "no OpenCL driver offers a device (found: %s)",
                 text_string(&names));
    if (strstr(text_string(&names), POCL_PLATFORM)) {
        return error_hint(
            error,
            "PoCL offers no device when it cannot create its cache folder; " POCL_CACHE_HINT);
    }
    return error_hint(error, "check that the GPU is visible to this process, or install PoCL to "
                             "run on the CPU (pocl-opencl-icd on Debian and Ubuntu)");
}

static atomic_int loading_process; // of the drivers, or 0

bool device_drivers_are_loaded(void) {
    return loading_process != 0;
}

// A driver's threads are not copied by fork(), so a child would wait for them for ever.
bool device_check_process(Error *error) {
    return loading_process == 0 || loading_process == getpid() ||
           error_set(error, STATUS_FAILURE,
                     "this process was forked from one that had used episim's devices, and "
                     "OpenCL's drivers do not work after fork") ||
           error_hint(error, "start new processes in place of forked ones: in Python with "
                             "multiprocessing.get_context(\"spawn\"), and in R with "
                             "parallel::makeCluster");
}

static bool list_devices(Arena *arena, DeviceList *list, Error *error) {
    // Otherwise PoCL compiles a kernel again for each size of launch, and again for its binary.
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", false);
    // Intel's CPU driver would take half a minute to vectorise a model's kernel, which has vectors
    // of its own already.
    setenv("CL_CONFIG_USE_VECTORIZER", "False", false);
    const Platforms platforms = loader_platforms(arena);
    DeviceInfos devices = {0};
    for (size_t i = 0; i < platforms.count; i++) {
        add_devices(arena, platforms.items[i], &devices);
    }
    *list = (DeviceList){.items = devices.items, .count = devices.count, .note = platforms.note};
    if (platforms.count == 0) {
        return explain_no_driver(arena, error);
    }
    return devices.count > 0 || explain_no_device(arena, platforms, error);
}

// Loaders and drivers set themselves up in the first call, which two threads must not make at once.
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static void end_listing(void *unused) {
    driver_leave(unused);
    pthread_mutex_unlock(&listing);
}

bool device_list(Arena *arena, DeviceList *list, Error *error) {
    if (!device_check_process(error)) {
        return false;
    }
    loading_process = getpid();
    Cleanup cleanup;
    pthread_mutex_lock(&listing);
    driver_enter();
    cleanup_push(&cleanup, end_listing, NULL);
    const bool ok = list_devices(arena, list, error);
    cleanup_run(&cleanup);
    return ok;
}

const char *device_type_name(DeviceType type) {
    static const char *const names[] = {
        [DEVICE_GPU] = "gpu", [DEVICE_ACCELERATOR] = "accelerator", [DEVICE_CPU] = "cpu"};
    return names[type];
}

const char *device_obstacle(const DeviceInfo *info, Precision precision) {
    if (!info->available) {
        return "its driver marks it as unavailable";
    }
    if (!info->has_compiler) {
        return "its driver has no compiler";
    }
    if (strstr(info->language, "OpenCL C 1.0") || strstr(info->language, "OpenCL C 1.1")) {
        return "it lacks OpenCL C 1.2";
    }
    if (precision == PRECISION_DOUBLE && !info->fp64) {
        return "it has no double precision (fp64)";
    }
    return NULL;
}

const char *device_choice_or_default(const char *choice) {
    if (choice) {
        return choice;
    }
    const char *preset = getenv("EPISIM_DEVICE");
    return preset && preset[0] ? preset : "auto";
}

static bool is_type(const char *choice) {
    return strcasecmp(choice, "cpu") == 0 || strcasecmp(choice, "gpu") == 0;
}

// A longer number, as in "4090", is part of a name.
static bool is_index(const char *choice) {
    const size_t digits = strspn(choice, "0123456789");
    return digits > 0 && digits <= 2 && choice[digits] == '\0';
}

static bool matches(const DeviceInfo *info, const char *choice) {
    if (text_equal(choice, "auto") || text_equal(choice, "all")) {
        return true;
    }
    if (is_type(choice)) {
        return strcasecmp(choice, device_type_name(info->type)) == 0;
    }
    if (is_index(choice)) {
        return strtoul(choice, NULL, 10) == info->index;
    }
    return choice[0] && (strcasestr(info->name, choice) || strcasestr(info->platform, choice) ||
                         (device_is_pocl(info) && strcasecmp(choice, "pocl") == 0));
}

// By type; then a card with its own memory before an integrated one; then by size and clock.
static int compare_rank(const void *left, const void *right) {
    const DeviceInfo *a = left;
    const DeviceInfo *b = right;
    const uint64_t a_power = (uint64_t)a->compute_units * a->megahertz;
    const uint64_t b_power = (uint64_t)b->compute_units * b->megahertz;
    if (a->type != b->type) {
        return a->type < b->type ? -1 : 1;
    }
    if (a->shares_host_memory != b->shares_host_memory) {
        return a->shares_host_memory ? 1 : -1;
    }
    if (a_power != b_power) {
        return a_power > b_power ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

static bool explain_no_match(Arena *arena, const DeviceList *list, const char *choice,
                             Error *error) {
    Text devices = {.arena = arena};
    for (size_t i = 0; i < list->count; i++) {
        const DeviceInfo *info = &list->items[i];
        text_printf(&devices, "%s%zu (%s, %s)", i ? ", " : "", info->index,
                    device_type_name(info->type), info->name);
    }
    if (is_type(choice)) {
        error_record(error, STATUS_FAILURE, (Place){0}, "no %s device was found", choice);
        return error_hint(error, "install %s, or choose among: %s",
                          strcasecmp(choice, "cpu") == 0 ? "PoCL (pocl-opencl-icd)"
                                                         : "the GPU's OpenCL driver",
                          text_string(&devices));
    }
    const bool is_preset = text_equal(choice, device_choice_or_default(NULL));
    error_record(error, STATUS_INPUT, (Place){0}, "no device matches '%s'%s", choice,
                 is_preset ? " (from EPISIM_DEVICE)" : "");
    return error_hint(
        error, "give auto, cpu or gpu, or the number or part of the name of one of these: %s",
        text_string(&devices));
}

static bool explain_unusable(const DeviceInfo *info, Precision precision, Error *error) {
    error_record(error, STATUS_FAILURE, (Place){0}, "cannot use %s: %s", info->name,
                 device_obstacle(info, precision));
    if (!device_obstacle(info, PRECISION_SINGLE)) {
        return error_hint(error, "use --precision single, or run on the CPU with --device cpu "
                                 "(its driver is PoCL: pocl-opencl-icd on Debian and Ubuntu)");
    }
    return error_hint(error, "'episim devices' lists every device");
}

bool device_select(Arena *arena, const DeviceList *list, const char *choice, Precision precision,
                   DeviceList *selected, Error *error) {
    *selected = (DeviceList){.items = ARENA_NEW(arena, DeviceInfo, list->count)};
    const DeviceInfo *unusable = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const DeviceInfo *info = &list->items[i];
        if (!matches(info, choice)) {
            continue;
        }
        if (!device_obstacle(info, precision)) {
            selected->items[selected->count++] = *info;
        } else if (!unusable || !device_obstacle(info, PRECISION_SINGLE)) {
            unusable = info;
        }
    }
    if (selected->count == 0) {
        return unusable ? explain_unusable(unusable, precision, error)
                        : explain_no_match(arena, list, choice, error);
    }
    qsort(selected->items, selected->count, sizeof *selected->items, compare_rank);
    return true;
}
