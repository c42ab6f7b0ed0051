// Elapsed time.
#ifndef EPISIM_BASE_CLOCK_H
#define EPISIM_BASE_CLOCK_H

// Seconds since an arbitrary moment; never goes back.
double clock_seconds(void);

#endif
