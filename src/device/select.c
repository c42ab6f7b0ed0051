#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "device/list.h"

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

static bool contains(const char *text, const char *part) {
    for (; *text; text++) {
        if (strncasecmp(text, part, strlen(part)) == 0) {
            return true;
        }
    }
    return false;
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
    return choice[0] && (contains(info->name, choice) || contains(info->platform, choice) ||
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
    return error_hint(error, "give auto, cpu, gpu, or an index or part of a name among: %s",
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
