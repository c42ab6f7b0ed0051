#include "device/opencl.h"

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

const char *opencl_code_name(cl_int code) {
    for (size_t i = 0; i < COUNT_OF(CODE_NAMES); i++) {
        if (CODE_NAMES[i].code == code) {
            return CODE_NAMES[i].name;
        }
    }
    return "the driver's own error";
}

// Drivers allocate a buffer when it is first used, so any call may be the one that runs out.
bool opencl_check(const Device *device, cl_int code, const char *action, Error *error) {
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
                          "rest; a smaller --memory asks for less",
                          text_size(device->allocated).text, text_size(device->info.memory).text);
    }
    return false;
}
