// Ticks at the starts of hours, days, weeks, months or years.
#include "base/date.h"
#include "chart/ticks.h"

static const char *const MONTHS[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
static const int HOUR_STEPS[] = {1, 2, 3, 6, 12, 24, 2 * 24, 4 * 24, 7 * 24, 14 * 24};
static const int MONTH_STEPS[] = {1, 2, 3, 4, 6};
enum { A_MONDAY = 4 }; // 1970-01-05

static const char *hour_label(double hours, Arena *arena) {
    const double day = floor(hours / 24);
    const Date date = date_from_day((int64_t)day);
    return hours > 24 * day ? text_format(arena, "%02.0f:00", hours - 24 * day)
                            : text_format(arena, "%d %s", date.day, MONTHS[date.month - 1]);
}

static Ticks hourly(const TickRange *range, int step) {
    Ticks ticks = {0};
    const double since_monday = (double)(range->axis->origin - A_MONDAY);
    const double first = ceil((range->low + since_monday) * 24 / step);
    const double last = floor((range->high + since_monday) * 24 / step);
    for (int i = 0; last - first < TICKS_MOST && i <= last - first; i++) {
        const double hours = (first + i) * step;
        VECTOR_PUSH(
            range->arena, ticks,
            (Tick){hours / 24 - since_monday, hour_label(hours + 24 * A_MONDAY, range->arena)});
    }
    return ticks;
}

static int month_of(const TickRange *range, double value) {
    const Date date = date_from_day(range->axis->origin + (int64_t)floor(value));
    return 12 * date.year + date.month - 1;
}

static Ticks monthly(const TickRange *range, int step) {
    Ticks ticks = {0};
    const int first = (month_of(range, range->low) + step - 1) / step;
    const int last = month_of(range, range->high) / step;
    for (int i = first; last - first < TICKS_MOST && i <= last; i++) {
        const Date date = {i * step / 12, i * step % 12 + 1, 1};
        const double value = (double)(date_to_day(date) - range->axis->origin);
        if (value >= range->low) {
            VECTOR_PUSH(range->arena, ticks,
                        (Tick){value, date.month == 1 ? text_format(range->arena, "%d", date.year)
                                                      : MONTHS[date.month - 1]});
        }
    }
    return ticks;
}

Ticks ticks_dated(const TickRange *range, int level) {
    if (level < (int)COUNT_OF(HOUR_STEPS)) {
        return hourly(range, HOUR_STEPS[level]);
    }
    level -= (int)COUNT_OF(HOUR_STEPS);
    if (level < (int)COUNT_OF(MONTH_STEPS)) {
        return monthly(range, MONTH_STEPS[level]);
    }
    const double years = ticks_round_step(level - (int)COUNT_OF(MONTH_STEPS));
    return monthly(range, 12 * (int)fmin(years, 1e4));
}
