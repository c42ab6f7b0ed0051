#include "ensemble/acquire.h"

Device *device_acquire(const char *choice, Precision precision, const Observer *observer,
                       Error *error) {
    Arena arena = {0};
    DeviceList list;
    DeviceList selected;
    Device *device = NULL;
    if (device_list(&arena, &list, error) &&
        device_select(&arena, &list, device_choice_or_default(choice), precision, &selected,
                      error)) {
        if (list.note && observer) {
            observer->note(observer->context, list.note);
        }
        device = device_open(&selected.items[0], error);
    }
    arena_free(&arena);
    return device;
}
