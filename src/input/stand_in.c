#include "input/stand_in.h"

#include <string.h>

// Whether `path` leads to `name` from the folder of the file `origin`.
static bool is_beside(const char *path, const char *name, const char *origin) {
    const char *slash = strrchr(origin, '/');
    const size_t folder = slash ? (size_t)(slash + 1 - origin) : 0;
    return strncmp(path, origin, folder) == 0 && text_equal(path + folder, name);
}

const StandIn *stand_in_find(StandIns *stand_ins, const char *path, Place named_at) {
    for (size_t i = stand_ins ? stand_ins->all.count : 0; i-- > 0;) {
        StandIn *next = &stand_ins->all.items[i];
        if (text_equal(path, next->name) ||
            (named_at.source && (is_beside(path, next->name, named_at.source->name) ||
                                 is_beside(path, next->name, stand_ins->model_path)))) {
            next->is_read = true;
            return next;
        }
    }
    return NULL;
}

bool stand_ins_check_read(const StandIns *stand_ins, size_t first, Words files, Error *error) {
    enum { MOST_LISTED = 8 };
    for (size_t i = first; i < stand_ins->all.count; i++) {
        const StandIn *next = &stand_ins->all.items[i];
        if (!next->is_read) {
            return error_set(error, STATUS_INPUT,
                             "data are given for '%s', but nothing reads a file of that name",
                             next->name) ||
                   error_hint(error, "give the name as it stands after 'file:' in the model") ||
                   error_hint_words(error, next->name, "the model reads", files, MOST_LISTED);
        }
    }
    return true;
}
