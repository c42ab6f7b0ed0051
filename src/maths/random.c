#include "maths/random.h"

#include <stdbool.h>

#include "maths/portable.h"

static RandomStream next_stream(Random *random) {
    const uint64_t draw = random->draws++;
    return ep_stream(random->key, 0, draw >> 32, draw & UINT32_MAX);
}

double random_uniform(Random *random) {
    RandomStream stream = next_stream(random);
    const RandomBlock block = ep_next_block(&stream, true);
    return ((double)(block.w[0] << 20 | block.w[1] >> 12) + 0.5) * 0x1p-52;
}

size_t random_index(Random *random, size_t count) {
    return (size_t)(random_uniform(random) * (double)count);
}

double random_normal(Random *random) {
    RandomStream stream = next_stream(random);
    return ep_standard_normal(&stream, true);
}

double random_log_gamma(Random *random, double shape) {
    RandomStream stream = next_stream(random);
    double decay = 0;
    const double draw = ep_standard_gamma(&stream, shape, shape > 0 && shape < INFINITY, &decay);
    return ep_log(draw) - decay;
}

double log_gamma(double x) {
    return ep_stirling_error(x) + (x - 0.5) * ep_log(x) - x + LOG_ROOT_TWO_PI;
}
