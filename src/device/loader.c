// Containers often hold NVIDIA's driver without the .icd file that names it to the loader. Loaders
// read one folder of such files, once, and OCL_ICD_VENDORS is the only way to name another that all
// of them know. So for that moment it names a folder with the system's files and the missing one.
// The same goes for a CPU's driver that pip or conda has installed, which EPISIM_CPU_DRIVER names.
#include "device/loader.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/unwind.h"
#include "base/words.h"

#define VENDORS "/etc/OpenCL/vendors"
#define NVIDIA_LIBRARY "libnvidia-opencl.so.1"

const char *loader_user_variable(void) {
    static const char *const names[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                        "OPENCL_VENDOR_PATH"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value && value[0]) {
            return names[i];
        }
    }
    return NULL;
}

// Without a driver the loader fails (CL_PLATFORM_NOT_FOUND_KHR) rather than count to zero.
static Platforms query_platforms(Arena *arena) {
    cl_uint count = 0;
    if (clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS) {
        return (Platforms){0};
    }
    cl_platform_id *items = ARENA_NEW(arena, cl_platform_id, count);
    const bool found = clGetPlatformIDs(count, items, NULL) == CL_SUCCESS;
    return (Platforms){.items = items, .count = found ? count : 0};
}

// An .icd file is one line: the name or path of a library.
static void add_library(Arena *arena, const char *icd_path, Words *libraries) {
    FILE *file = fopen(icd_path, "r");
    if (!file) {
        return;
    }
    char line[4096];
    const bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (has_line) {
        VECTOR_PUSH(arena, *libraries, text_copy(arena, line, strcspn(line, "\r\n")));
    }
}

static void free_glob(void *files) {
    globfree(files);
}

// Where the loader looks. The user may have named a single driver, and not a folder.
static const char *vendors_folder(void) {
    const char *const chosen[] = {getenv("OCL_ICD_VENDORS"), getenv("OPENCL_VENDOR_PATH")};
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        if (chosen[i] && chosen[i][0]) {
            return chosen[i];
        }
    }
    return VENDORS;
}

static Words registered_libraries(Arena *arena) {
    Words libraries = {0};
    glob_t files = {0};
    Cleanup cleanup;
    cleanup_push(&cleanup, free_glob, &files);
    if (glob(text_format(arena, "%s/*.icd", vendors_folder()), 0, NULL, &files) == 0) {
        for (size_t i = 0; i < files.gl_pathc; i++) {
            add_library(arena, files.gl_pathv[i], &libraries);
        }
    }
    cleanup_run(&cleanup);
    return libraries;
}

const char *loader_failure(Arena *arena) {
    const Words libraries = registered_libraries(arena);
    for (size_t i = 0; i < libraries.count; i++) {
        if (!dlopen(libraries.items[i], RTLD_LAZY)) {
            return text_format(arena, "%s", dlerror());
        }
    }
    return NULL;
}

// The library stays loaded: the loader is about to use it, and later calls see that it has.
static bool nvidia_is_unregistered(Words libraries) {
    for (size_t i = 0; i < libraries.count; i++) {
        if (strstr(libraries.items[i], "libnvidia-opencl")) {
            return false;
        }
    }
    return !dlopen(NVIDIA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) && dlopen(NVIDIA_LIBRARY, RTLD_LAZY);
}

static const char *make_folder(Arena *arena) {
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (parents[i] && parents[i][0]) {
            const char *folder = mkdtemp(text_format(arena, "%s/episim-icd-XXXXXX", parents[i]));
            if (folder) {
                return folder;
            }
        }
    }
    return NULL;
}

static const char *icd_path(Arena *arena, const char *folder, size_t index) {
    return text_format(arena, "%s/%03zu.icd", folder, index);
}

static bool write_icd_files(Arena *arena, const char *folder, Words libraries) {
    for (size_t i = 0; i < libraries.count; i++) {
        FILE *file = fopen(icd_path(arena, folder, i), "w");
        if (!file) {
            return false;
        }
        fprintf(file, "%s\n", libraries.items[i]);
        if (fclose(file) != 0) {
            return false;
        }
    }
    return true;
}

static void remove_folder(Arena *arena, const char *folder, size_t files) {
    for (size_t i = 0; i < files; i++) {
        unlink(icd_path(arena, folder, i));
    }
    rmdir(folder);
}

static bool start_loader_with(Arena *arena, Words libraries) {
    const char *folder = make_folder(arena);
    if (!folder) {
        return false;
    }
    const bool written = write_icd_files(arena, folder, libraries);
    if (written) {
        const char *chosen = getenv("OCL_ICD_VENDORS");
        chosen = chosen ? text_format(arena, "%s", chosen) : NULL;
        // Older Khronos loaders append file names without a separator.
        setenv("OCL_ICD_VENDORS", text_format(arena, "%s/", folder), 1);
        query_platforms(arena);
        if (chosen) {
            setenv("OCL_ICD_VENDORS", chosen, 1);
        } else {
            unsetenv("OCL_ICD_VENDORS");
        }
    }
    remove_folder(arena, folder, libraries.count);
    return written;
}

static bool is_cpu_driver(const char *library) {
    return library && (strstr(library, "libpocl") || strstr(library, "libintelocl"));
}

// NULL if the loader has one already: with two, `--device all` would use the processor twice.
static const char *spare_cpu_driver(Words libraries) {
    const char *spare = getenv("EPISIM_CPU_DRIVER");
    struct stat status;
    const char *folder = vendors_folder();
    const bool is_one_driver =
        stat(folder, &status) == 0 ? !S_ISDIR(status.st_mode) : !strchr(folder, '/');
    bool is_needed =
        spare && spare[0] && !is_one_driver && !is_cpu_driver(getenv("OCL_ICD_FILENAMES"));
    for (size_t i = 0; i < libraries.count; i++) {
        is_needed &= !is_cpu_driver(libraries.items[i]);
    }
    return is_needed ? spare : NULL;
}

// Returns a note if there was anything to do about NVIDIA's.
static const char *add_unregistered(Arena *arena, bool may_add_nvidia) {
    Words libraries = registered_libraries(arena);
    const char *cpu_driver = spare_cpu_driver(libraries);
    const bool adds_nvidia = may_add_nvidia && nvidia_is_unregistered(libraries);
    if (adds_nvidia) {
        VECTOR_PUSH(arena, libraries, NVIDIA_LIBRARY);
    }
    if (cpu_driver) {
        VECTOR_PUSH(arena, libraries, cpu_driver);
    }
    const bool is_added = (adds_nvidia || cpu_driver) && start_loader_with(arena, libraries);
    return !adds_nvidia ? NULL
           : is_added
               ? "using NVIDIA's " NVIDIA_LIBRARY ", though no .icd file in " VENDORS " names it"
               : "NVIDIA's driver is not used; to register it, write the line " NVIDIA_LIBRARY
                 " into " VENDORS "/nvidia.icd";
}

// CUDA's loader cuts OCL_ICD_FILENAMES off at its first colon, in the environment itself. MPI's
// launchers start the loader to map the machine, so their ranks inherit only the first driver.
static bool launcher_may_have_dropped_nvidia(const char *variable) {
    const char *files = text_equal(variable, "OCL_ICD_FILENAMES") ? getenv(variable) : NULL;
    return files && !strstr(files, "libnvidia-opencl") &&
           (getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK"));
}

Platforms loader_platforms(Arena *arena) {
    const char *variable = loader_user_variable();
    const bool may_add = !variable || launcher_may_have_dropped_nvidia(variable);
    static bool is_started;
    const char *note = is_started ? NULL : add_unregistered(arena, may_add);
    is_started = true;
    Platforms platforms = query_platforms(arena);
    platforms.note = note;
    return platforms;
}
