// HDF5 prints its errors unless told not to, and a program that uses it beside us may want that.
#ifndef EPISIM_RESULT_PRINTING_H
#define EPISIM_RESULT_PRINTING_H

#include <stdbool.h>

typedef struct {
    bool is_known;
    void (*function)(void);
    void *data;
} HdfPrinting;

// Stops it in this thread, and gives the setting that it had.
HdfPrinting hdf_printing_stop(void);
void hdf_printing_restore(HdfPrinting printing);

#endif
