#include "ensemble/acquire.h"

#include "ensemble/selftest.h"

static void tell(const Observer *observer, const char *message) {
    if (observer && observer->note) {
        observer->note(observer->context, message);
    }
}

static Device *open_tested(const DeviceInfo *info, Precision precision, Error *error) {
    Device *device = device_open(info, error);
    if (device && !selftest_run(device, precision, error)) {
        device_close(device);
        return NULL;
    }
    return device;
}

static Device *open_best(Arena *arena, const DeviceList *ranked, Precision precision,
                         const Observer *observer, Error *error) {
    Device *device = open_tested(&ranked->items[0], precision, error);
    for (size_t i = 1; i < ranked->count && !device; i++) {
        tell(observer, text_format(arena, "%s; trying %s", error->message, ranked->items[i].name));
        device = open_tested(&ranked->items[i], precision, error);
    }
    return device;
}

// Someone who has a GPU expects it to be used.
static void note_idle_gpus(Arena *arena, const DeviceList *list, Precision precision,
                           const Observer *observer) {
    for (size_t i = 0; i < list->count; i++) {
        const DeviceInfo *info = &list->items[i];
        const char *obstacle = device_obstacle(info, precision);
        if (info->type == DEVICE_GPU && obstacle) {
            tell(observer, text_format(arena, "not using %s: %s", info->name, obstacle));
        }
    }
}

static Device *acquire(Arena *arena, const char *choice, Precision precision,
                       const Observer *observer, Error *error) {
    DeviceList list;
    DeviceList ranked;
    if (!device_list(arena, &list, error) ||
        !device_select(arena, &list, choice, precision, &ranked, error)) {
        return NULL;
    }
    Device *device = open_best(arena, &ranked, precision, observer, error);
    if (!device) {
        return NULL;
    }
    const DeviceInfo *info = device_info(device);
    if (list.note && !text_equal(choice, "cpu")) {
        tell(observer, list.note);
    }
    if (info->type != DEVICE_GPU && text_equal(choice, "auto")) {
        note_idle_gpus(arena, &list, precision, observer);
    }
    if (selftest_waives_denormals(info, precision)) {
        tell(observer, text_format(arena,
                                   "%s treats numbers below 1e-38 as zero in single precision; a "
                                   "model that meets one may give other bits on another device",
                                   info->name));
    }
    return device;
}

Device *device_acquire(const char *choice, Precision precision, const Observer *observer,
                       Error *error) {
    Arena arena = {0};
    Device *device = acquire(&arena, device_choice_or_default(choice), precision, observer, error);
    arena_free(&arena);
    return device;
}
