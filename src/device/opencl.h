// The OpenCL API, and its error codes in words. Private to this folder.
#ifndef EPISIM_DEVICE_OPENCL_H
#define EPISIM_DEVICE_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "device/device.h"

#define POCL_PLATFORM "Portable Computing Language"
#define POCL_CACHE_MEND "set POCL_CACHE_DIR to a folder that you can write to"

struct Device {
    DeviceInfo info;
    cl_context context;
    cl_command_queue queue;
    Arena arena;
    VECTOR(cl_program) programs;
    VECTOR(cl_kernel) kernels;
    VECTOR(Buffer *) buffers;
    uint64_t allocated; // bytes in buffers
};

struct Program {
    Device *device;
    cl_program handle;
};

struct Buffer {
    Device *device;
    cl_mem memory; // NULL once released
    size_t size;
    void *address; // on the host, if it is pinned
};

const char *opencl_code_name(cl_int code);

// True for CL_SUCCESS. `action` completes "cannot ...".
bool opencl_check(const Device *device, cl_int code, const char *action, Error *error);

#endif
