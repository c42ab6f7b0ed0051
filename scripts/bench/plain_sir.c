// The `sir` workload as one would write it by hand: scalar C, a thread for each core, a quick
// generator, and the mean of each count at each output.
// Usage: plain_sir REPLICAS THREADS. Prints the events, the seconds and the mean final size.
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OUTPUTS = 161, MOST_THREADS = 1024 };

typedef struct {
    long first, end;
    uint64_t events;
    double sums[OUTPUTS][3];
} Share;

// SplitMix64 (Steele, Lea and Flood, 2014), as a uniform on (0, 1).
static double uniform(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return ((double)(int64_t)((z ^ z >> 31) >> 12) + 0.5) * 0x1p-52;
}

static void *simulate(void *argument) {
    Share *share = argument;
    uint64_t events = 0;
    for (long replica = share->first; replica < share->end; replica++) {
        uint64_t state = (uint64_t)replica << 32;
        double s = 9990, i = 10, r = 0, t = 0;
        for (int output = 0; output < OUTPUTS; events++) {
            const double infection = 0.3 / 10000 * s * i;
            const double total = infection + 0.1 * i;
            t -= log(uniform(&state)) / total;
            for (; output < OUTPUTS && output < t; output++) {
                share->sums[output][0] += s;
                share->sums[output][1] += i;
                share->sums[output][2] += r;
            }
            const int infected = uniform(&state) * total < infection;
            s -= infected;
            i += 2 * infected - 1;
            r += 1 - infected;
        }
        events--;
    }
    share->events = events;
    return NULL;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    const long replicas = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    const long threads = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (replicas < 1 || threads < 1 || threads > MOST_THREADS) {
        fputs("usage: plain_sir REPLICAS THREADS\n", stderr);
        return 2;
    }
    static Share shares[MOST_THREADS];
    static pthread_t handles[MOST_THREADS];
    const double started = now();
    for (long k = 0; k < threads; k++) {
        shares[k].first = replicas * k / threads;
        shares[k].end = replicas * (k + 1) / threads;
        if (pthread_create(&handles[k], NULL, simulate, &shares[k]) != 0) {
            return 3;
        }
    }
    double events = 0;
    double recovered = 0;
    for (long k = 0; k < threads; k++) {
        pthread_join(handles[k], NULL);
        events += (double)shares[k].events;
        recovered += shares[k].sums[OUTPUTS - 1][2];
    }
    printf("%.0f %.6f %.6f\n", events, now() - started, recovered / (double)replicas);
    return 0;
}
