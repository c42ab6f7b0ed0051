// A file holds a checksum of its key and value, and then the value. Its name is a hash of the key.
// The time at which it was last changed is set when it is read, and so is the time of its last use.
#include "device/cache.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/number.h"
#include "base/unwind.h"
#include "base/version.h"

enum { LARGEST_FILE = 256 << 20, LARGEST_FOLDER = 512 << 20, NAME_DIGITS = 16 };

// With these a user makes a driver compile the same source differently.
static const char *const COMPILER_VARIABLES[] = {
    "POCL_EXTRA_BUILD_FLAGS",       "POCL_WORK_GROUP_METHOD", "POCL_KERNELLIB_NAME",
    "AMD_OCL_BUILD_OPTIONS_APPEND", "AMD_OCL_BUILD_OPTIONS",  "OCLGRIND_BUILD_OPTIONS",
};

CacheFolders cache_folders(void) {
    // For each folder, the first variable that is set decides.
    static const struct {
        int folder;
        const char *variable, *rest;
    } places[] = {
        {CACHE_OF_EPISIM, "XDG_CACHE_HOME", "/episim"}, {CACHE_OF_EPISIM, "HOME", "/.cache/episim"},
        {CACHE_OF_POCL, "POCL_CACHE_DIR", ""},          {CACHE_OF_POCL, "XDG_CACHE_HOME", "/pocl"},
        {CACHE_OF_POCL, "HOME", "/.cache/pocl"},        {CACHE_OF_NVIDIA, "CUDA_CACHE_PATH", ""},
        {CACHE_OF_NVIDIA, "HOME", "/.nv/ComputeCache"},
    };
    CacheFolders folders = {0};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = folders.paths[places[i].folder];
        const char *value = getenv(places[i].variable);
        // A relative XDG_CACHE_HOME is to be ignored, but a driver's own variable may be relative.
        if (!path[0] && value && (value[0] == '/' || !places[i].rest[0])) {
            snprintf(path, PATH_MAX, "%s%s", value, places[i].rest);
        }
    }
    return folders;
}

CacheEntry cache_entry(Arena *arena, const DeviceInfo *info, const char *topic,
                       const char *source) {
    Text key = {.arena = arena};
    text_printf(&key, EPISIM_VERSION "\n%s\n%s\n%s\n%s\n%s\n", info->platform,
                info->platform_version, info->name, info->driver, topic);
    for (size_t i = 0; i < COUNT_OF(COMPILER_VARIABLES); i++) {
        const char *value = getenv(COMPILER_VARIABLES[i]);
        text_printf(&key, "%s\n", value ? value : "");
    }
    text_add(&key, source);
    CacheEntry entry = {.arena = arena, .key = text_string(&key)};
    const CacheFolders folders = cache_folders();
    const char *folder = folders.paths[CACHE_OF_EPISIM];
    if (folder[0]) {
        entry.path =
            text_format(arena, "%s/%016" PRIx64, folder, hash_bytes(0, key.bytes, key.length));
    }
    return entry;
}

// Its seed differs from the name's, so it also tells apart two keys that share a name.
static uint64_t checksum(const CacheEntry *entry, Bytes value) {
    return hash_bytes(hash_bytes(1, entry->key, strlen(entry->key)), value.data, value.length);
}

static Bytes read_value(const CacheEntry *entry, FILE *file) {
    struct stat status;
    uint64_t stored = 0;
    if (fstat(fileno(file), &status) != 0 || status.st_size > LARGEST_FILE ||
        status.st_size < (off_t)sizeof stored || fread(&stored, sizeof stored, 1, file) != 1) {
        return (Bytes){0};
    }
    const size_t length = (size_t)status.st_size - sizeof stored;
    char *data = ARENA_NEW(entry->arena, char, length + 1);
    const Bytes value = {data, fread(data, 1, length, file)};
    return checksum(entry, value) == stored ? value : (Bytes){0};
}

Bytes cache_read(const CacheEntry *entry) {
    FILE *file = entry->path ? fopen(entry->path, "rb") : NULL;
    if (!file) {
        return (Bytes){0};
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, cleanup_close_stream, file);
    const Bytes value = read_value(entry, file);
    if (value.data) {
        futimens(fileno(file), NULL);
    }
    cleanup_run(&cleanup);
    return value;
}

// Private to the user, because the files hold code that will be run.
static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

typedef struct {
    uint64_t used; // in nanoseconds since 1970; it comes first, for number_compare_uint64
    uint64_t bytes;
    const char *path;
} StoredFile;

// An entry, or what a killed run left of one. Nothing else in the folder is touched.
static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == NAME_DIGITS &&
           (!name[NAME_DIGITS] ||
            (name[NAME_DIGITS] == '.' && strlen(name + NAME_DIGITS) == strlen(".XXXXXX")));
}

static void close_folder(void *folder) {
    closedir(folder);
}

// Drops the entries that were used longest ago, until the rest are within the limit.
static void trim(const CacheEntry *entry) {
    Arena *arena = entry->arena;
    const char *parent = text_copy(arena, entry->path, strlen(entry->path) - NAME_DIGITS);
    DIR *folder = opendir(parent);
    if (!folder) {
        return;
    }
    Cleanup cleanup;
    cleanup_push(&cleanup, close_folder, folder);
    VECTOR(StoredFile) files = {0};
    uint64_t total = 0;
    for (const struct dirent *item; (item = readdir(folder));) {
        const char *path = text_format(arena, "%s%s", parent, item->d_name);
        struct stat status;
        if (is_entry_name(item->d_name) && lstat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            const uint64_t used =
                (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
            VECTOR_PUSH(arena, files, (StoredFile){used, (uint64_t)status.st_size, path});
            total += (uint64_t)status.st_size;
        }
    }
    cleanup_run(&cleanup);
    if (files.items && total > LARGEST_FOLDER) {
        qsort(files.items, files.count, sizeof *files.items, number_compare_uint64);
    }
    for (size_t i = 0; i < files.count && total > LARGEST_FOLDER; i++) {
        if (!text_equal(files.items[i].path, entry->path)) {
            unlink(files.items[i].path);
            total -= files.items[i].bytes;
        }
    }
}

// Renamed into place, so that runs at the same time never see half an entry.
void cache_write(const CacheEntry *entry, Bytes value) {
    if (!entry->path || value.length > LARGEST_FILE - sizeof(uint64_t)) {
        return;
    }
    char *temporary = text_format(entry->arena, "%s.XXXXXX", entry->path);
    make_parents(temporary);
    const int file = mkstemp(temporary);
    if (file < 0) {
        return;
    }
    const uint64_t sum = checksum(entry, value);
    const bool written = write(file, &sum, sizeof sum) == (ssize_t)sizeof sum &&
                         write(file, value.data, value.length) == (ssize_t)value.length;
    if (close(file) != 0 || !written || rename(temporary, entry->path) != 0) {
        unlink(temporary);
    }
    trim(entry);
}
