#include "device/opencl.h"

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
    return log;
}

static bool compile(Device *device, cl_program handle, Error *error) {
    cl_device_id id = device->info.device_id;
    const cl_int code = clBuildProgram(handle, 1, &id, build_options(&device->info), NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE) {
        return error_set(error, STATUS_FAILURE, "cannot compile the kernels on %s:\n%s",
                         device->info.name, build_log(device, handle));
    }
    return opencl_check(device, code, "compile the kernels", error);
}

Program *program_build(Device *device, const char *source, Error *error) {
    cl_int code = CL_SUCCESS;
    cl_program handle = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    if (!opencl_check(device, code, "create a program", error)) {
        return NULL;
    }
    VECTOR_PUSH(&device->arena, device->programs, handle);
    if (!compile(device, handle, error)) {
        return NULL;
    }
    Program *program = ARENA_NEW(&device->arena, Program, 1);
    *program = (Program){.device = device, .handle = handle};
    return program;
}
