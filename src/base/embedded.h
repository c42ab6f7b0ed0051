// Files built into the program.
#ifndef EPISIM_BASE_EMBEDDED_H
#define EPISIM_BASE_EMBEDDED_H

typedef struct {
    const char *name; // the path under kernels/, such as "maths.cl"
    const char *text;
} EmbeddedFile;

// Ends with a NULL name. Written by scripts/embed.sh.
extern const EmbeddedFile embedded_kernels[];

// The name must be one of the embedded ones.
const char *embedded_kernel(const char *name);

#endif
