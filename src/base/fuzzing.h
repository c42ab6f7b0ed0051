// What differs in the build that `make fuzz` makes.
#ifndef EPISIM_BASE_FUZZING_H
#define EPISIM_BASE_FUZZING_H

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define FUZZING 1
#else
#define FUZZING 0
#endif

// A limit on size. It is lower for a fuzzer, so that whatever takes much time or memory there has
// slipped past the limits.
#define SIZE_LIMIT(most) ((most) / (FUZZING ? 1000 : 1))

#endif
