// The periods of the calendar that surveillance reports by. Days count from 1970-01-01.
#ifndef EPISIM_BASE_PERIOD_H
#define EPISIM_BASE_PERIOD_H

#include <stdint.h>

#include "base/text.h"

typedef enum {
    STEP_PLAIN,
    STEP_MONTH,
    STEP_ISOWEEK, // Monday to Sunday
    STEP_EPIWEEK, // Sunday to Saturday
} CalendarStep;

// As `step` names them. Any other name is STEP_PLAIN.
CalendarStep period_named(const char *name);
const char *period_name(CalendarStep period);

// Periods are numbered consecutively. These give the number of the one that a day falls in, and the
// first day of the one with a number.
int64_t period_number(CalendarStep period, int64_t day);
int64_t period_first_day(CalendarStep period, int64_t number);

// The last day before a moment, which is a number of days with any fraction. So midnight belongs to
// the day that it ends.
int64_t period_day_before(double moment);

// Of the period that a day falls in: 2020-03, 2020-W10 or 2020-EW10.
ShortText period_label(CalendarStep period, int64_t day);

#endif
