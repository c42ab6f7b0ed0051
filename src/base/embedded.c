#include "base/embedded.h"

#include <assert.h>

#include "base/text.h"

const EmbeddedFile *embedded_find(const EmbeddedFile *table, const char *name) {
    while (table->name && !text_equal(table->name, name)) {
        table++;
    }
    return table->name ? table : NULL;
}

const char *embedded_kernel(const char *name) {
    const EmbeddedFile *file = embedded_find(embedded_kernels, name);
    assert(file);
    return file->text;
}
