// Days of the proleptic Gregorian calendar. A "day" is a count of days since 1970-01-01.
#ifndef EPISIM_BASE_DATE_H
#define EPISIM_BASE_DATE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

typedef struct {
    int year, month, day; // month and day count from 1
} Date;

// Whether the calendar has this date, in the years 1 to 9999.
bool date_is_valid(Date date);
int64_t date_to_day(Date date);
Date date_from_day(int64_t day);
ShortText date_format(int64_t day); // 2020-03-23

// The length of a date at the start of `text`, or 0: four digits, then twice a hyphen and one or
// two digits. It only looks like a date until date_is_valid agrees.
size_t date_scan(const char *text, Date *date);
// Whether the whole of `text` is a valid date of that form.
bool date_parse(const char *text, int64_t *day);

#endif
