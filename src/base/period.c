// ISO 8601 and the CDC's MMWR number their weeks by the same rule: a week belongs to the year that
// has four or more of its days, which is the year of its fourth day. They differ only in the day on
// which a week begins.
#include "base/period.h"

#include <math.h>
#include <stdio.h>

#include "base/date.h"

enum { WEEK = 7, MONTHS = 12 };

static const char *const NAMES[] = {"", "month", "isoweek", "epiweek"};

CalendarStep period_named(const char *name) {
    CalendarStep period = STEP_EPIWEEK;
    while (period > STEP_PLAIN && !text_equal(NAMES[period], name)) {
        period--;
    }
    return period;
}

const char *period_name(CalendarStep period) {
    return NAMES[period];
}

// The first day of week 0. The day 0 was a Thursday.
static int64_t first_week(CalendarStep period) {
    return period == STEP_ISOWEEK ? -3 : -4;
}

int64_t period_number(CalendarStep period, int64_t day) {
    if (period == STEP_MONTH) {
        const Date date = date_from_day(day);
        return (int64_t)date.year * MONTHS + date.month - 1;
    }
    return (int64_t)floor((double)(day - first_week(period)) / WEEK);
}

int64_t period_first_day(CalendarStep period, int64_t number) {
    return period == STEP_MONTH
               ? date_to_day((Date){(int)(number / MONTHS), (int)(number % MONTHS) + 1, 1})
               : first_week(period) + number * WEEK;
}

// A time in another unit than days may miss midnight by a rounding.
int64_t period_day_before(double moment) {
    return (int64_t)floor(moment - 1e-7);
}

ShortText period_label(CalendarStep period, int64_t day) {
    ShortText label;
    if (period == STEP_MONTH) {
        const Date date = date_from_day(day);
        snprintf(label.text, sizeof label.text, "%04d-%02d", date.year, date.month);
        return label;
    }
    const int64_t fourth = period_first_day(period, period_number(period, day)) + 3;
    const int year = date_from_day(fourth).year;
    snprintf(label.text, sizeof label.text, "%04d-%s%02d", year,
             period == STEP_ISOWEEK ? "W" : "EW",
             (int)((fourth - date_to_day((Date){year, 1, 1})) / WEEK) + 1);
    return label;
}
