// Starting the OpenCL loader, with the drivers that it would not find by itself.
#ifndef EPISIM_DEVICE_LOADER_H
#define EPISIM_DEVICE_LOADER_H

#include "base/arena.h"
#include "device/opencl.h"

typedef struct {
    cl_platform_id *items;
    cl_uint count;
    const char *note; // for the user, or NULL
} Platforms;

// Only one thread may call it at a time.
Platforms loader_platforms(Arena *arena);

// The first of the loader's environment variables that the user has set, or NULL.
const char *loader_user_variable(void);
// Why a driver that an .icd file names cannot be loaded, or NULL if each one can.
const char *loader_failure(Arena *arena);

#endif
