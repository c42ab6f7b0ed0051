#include "base/embedded.h"

#include <assert.h>

#include "base/text.h"

const char *embedded_kernel(const char *name) {
    const EmbeddedFile *file = embedded_kernels;
    while (file->name && !text_equal(file->name, name)) {
        file++;
    }
    assert(file->name);
    return file->text;
}
