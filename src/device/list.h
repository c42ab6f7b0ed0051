// The OpenCL devices of this machine, and choosing among them.
#ifndef EPISIM_DEVICE_LIST_H
#define EPISIM_DEVICE_LIST_H

#include <stdint.h>

#include "base/error.h"
#include "base/precision.h"

// In the order of preference.
typedef enum { DEVICE_GPU, DEVICE_ACCELERATOR, DEVICE_CPU } DeviceType;

// A fact that the driver does not give is zero or empty.
typedef struct {
    size_t index; // in the list
    DeviceType type;
    char name[256], platform[256], platform_version[256], driver[256];
    char language[256]; // such as "OpenCL C 1.2 PoCL"
    uint32_t compute_units, megahertz;
    uint64_t memory, largest_buffer, local_memory; // bytes
    size_t max_group;
    uint32_t float_width, double_width; // native vector widths
    bool available, has_compiler;
    bool fp64;
    bool exact_single_divide; // correctly rounded single-precision divide and sqrt
    bool single_denormals;
    bool atomics64;
    bool shares_host_memory;
    bool warps_meet; // a warp's work-items can wait for each other from different places
    void *platform_id, *device_id; // the driver's handles
} DeviceInfo;

typedef struct {
    DeviceInfo *items;
    size_t count;
    const char *note; // something to tell the user about how the devices were found, or NULL
} DeviceList;

// Every device of every platform. Having none is an error that says what to install or set. The
// first call in a process changes the environment, so make it before starting threads.
bool device_list(Arena *arena, DeviceList *list, Error *error);

const char *device_type_name(DeviceType type); // "gpu", "accelerator" or "cpu"

bool device_is_pocl(const DeviceInfo *info);
// Whether device_list has been called. It may be asked in a signal handler.
bool device_drivers_are_loaded(void);
// Fails in a process that was forked after that, which must not touch a device or its buffers.
bool device_check_process(Error *error);

// Why the device cannot compute in this precision, such as "no double precision"; NULL if it can.
const char *device_obstacle(const DeviceInfo *info, Precision precision);

// `choice` if it is not NULL, or else EPISIM_DEVICE, or else "auto".
const char *device_choice_or_default(const char *choice);

// The usable devices that one choice names, best first and at least one. A choice is auto or all
// (every device), cpu, gpu, an index, or part of a device's or platform's name in any case. A wrong
// index or name has STATUS_INPUT.
bool device_select(Arena *arena, const DeviceList *list, const char *choice, Precision precision,
                   DeviceList *selected, Error *error);

// Whether a driver is starting or compiling for any thread, which cannot be interrupted.
bool driver_is_busy(void);

#endif
