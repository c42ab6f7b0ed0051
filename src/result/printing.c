#include "result/printing.h"

#include "result/hdf.h"

HdfPrinting hdf_printing_stop(void) {
    H5dont_atexit(); // as in hdf_start, since it must come before any other call
    H5E_auto2_t function = NULL;
    void *data = NULL;
    const bool is_known = H5Eget_auto2(H5E_DEFAULT, &function, &data) >= 0;
    hdf_start();
    return (HdfPrinting){is_known, (void (*)(void))function, data};
}

void hdf_printing_restore(HdfPrinting printing) {
    if (printing.is_known) {
        H5Eset_auto2(H5E_DEFAULT, (H5E_auto2_t)printing.function, printing.data);
    }
}
