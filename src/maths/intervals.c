// Student's interval for a mean, and Wilson's (1927) for a probability. The latter stays within 0
// and 1, and is not empty when the thing has never happened.
#include "maths/intervals.h"

#include <math.h>

#include "base/arena.h"

static const double NORMAL_POINT = 1.959964;

// The 97.5% point of Student's t, to four digits. Beyond the table it is Fisher's expansion about
// the normal law's.
static double student_point(size_t count) {
    static const double few[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469};
    if (count < 2 + COUNT_OF(few)) {
        return count < 2 ? NAN : few[count - 2];
    }
    const double x = 1 / (double)(count - 1);
    return NORMAL_POINT + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

Interval95 interval_of_mean(double mean, double sd, double count) {
    const double margin = student_point((size_t)count) * sd / sqrt(count);
    return (Interval95){mean - margin, mean + margin};
}

Interval95 interval_of_share(double share, double count) {
    const double weight = NORMAL_POINT * NORMAL_POINT / count;
    const double centre = (share + weight / 2) / (1 + weight);
    const double margin = sqrt(weight * (share * (1 - share) + weight / 4)) / (1 + weight);
    return (Interval95){share == 0 ? 0 : centre - margin, share == 1 ? 1 : centre + margin};
}
