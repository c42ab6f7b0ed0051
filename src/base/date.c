#include "base/date.h"

#include <ctype.h>
#include <stdio.h>

enum { DAYS_IN_400_YEARS = 146097, DAYS_FROM_YEAR_1_TO_1970 = 719162 };

static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && leap);
}

bool date_is_valid(Date date) {
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static int64_t new_years_day(int year) {
    const int64_t past = (int64_t)year - 1;
    const int64_t leap_days =
        floor_divide(past, 4) - floor_divide(past, 100) + floor_divide(past, 400);
    return 365 * past + leap_days - DAYS_FROM_YEAR_1_TO_1970;
}

int64_t date_to_day(Date date) {
    int64_t day = new_years_day(date.year) + date.day - 1;
    for (int month = 1; month < date.month; month++) {
        day += days_in_month(date.year, month);
    }
    return day;
}

Date date_from_day(int64_t day) {
    // The mean length of a year is never out by more than one year.
    Date date = {.year = 1971 + (int)floor_divide(day * 400, DAYS_IN_400_YEARS), .month = 1};
    while (new_years_day(date.year) > day) {
        date.year--;
    }
    date.day = (int)(day - new_years_day(date.year)) + 1;
    for (; date.day > days_in_month(date.year, date.month); date.month++) {
        date.day -= days_in_month(date.year, date.month);
    }
    return date;
}

ShortText date_format(int64_t day) {
    const Date date = date_from_day(day);
    ShortText out;
    snprintf(out.text, sizeof out.text, "%04d-%02d-%02d", date.year, date.month, date.day);
    return out;
}

static bool scan_field(const char **at, int fewest, int most, int *value) {
    int digits = 0;
    for (*value = 0; digits <= most && isdigit((unsigned char)**at); digits++, (*at)++) {
        *value = *value * 10 + (**at - '0');
    }
    return digits >= fewest && digits <= most;
}

size_t date_scan(const char *text, Date *date) {
    const char *at = text;
    const bool found = scan_field(&at, 4, 4, &date->year) && *at++ == '-' &&
                       scan_field(&at, 1, 2, &date->month) && *at++ == '-' &&
                       scan_field(&at, 1, 2, &date->day);
    return found ? (size_t)(at - text) : 0;
}

bool date_parse(const char *text, int64_t *day) {
    Date date;
    const size_t length = date_scan(text, &date);
    if (length == 0 || text[length] || !date_is_valid(date)) {
        return false;
    }
    *day = date_to_day(date);
    return true;
}
