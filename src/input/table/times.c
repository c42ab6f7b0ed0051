// Times in tables: numbers, dates in their common spellings, or weeks, months, quarters and years.
//
// The kind of time is settled once for the whole range, and then every cell must be a valid time of
// that kind. So one bad cell is an error, and never changes what the others mean.
#define _GNU_SOURCE // NOLINT: for strcasestr
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/date.h"
#include "base/period.h"
#include "base/size.h"
#include "input/table/table.h"

typedef enum { YEAR_FIRST, DAY_FIRST, MONTH_FIRST, ORDER_COUNT } Order;

// A date's three fields as written, before it is known which is which.
typedef struct {
    int value[3], digits[3]; // a month's name has no digits
    char separator;          // after the first field
    bool from_r;             // R writes the header 1/22/20 as X1.22.20
    double clock;            // the time of day, in days
} Spelling;

// The position, from 1, of the name that the word abbreviates to at least three letters, or 0.
static int find_name(const char *word, size_t length, const char *const *names, size_t count) {
    for (size_t i = 0; i < count && length >= 3; i++) {
        if (strncasecmp(word, names[i], length) == 0) {
            return (int)i + 1;
        }
    }
    return 0;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length])) {
        length++;
    }
    return length;
}

static int scan_digits(const char **at, int *value) {
    int digits = 0;
    for (*value = 0; digits < 8 && isdigit((unsigned char)**at); digits++, (*at)++) {
        *value = *value * 10 + (**at - '0');
    }
    return digits;
}

static bool scan_field(const char **at, int *value, int *digits) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const ordinals[] = {"st", "nd", "rd", "th"};
    *digits = scan_digits(at, value);
    const size_t length = word_length(*at);
    if (*digits == 0) {
        *value = find_name(*at, length, months, COUNT_OF(months));
        *at += length;
        return *value > 0;
    }
    for (size_t i = 0; i < COUNT_OF(ordinals) && length == 2; i++) {
        if (strncasecmp(*at, ordinals[i], 2) == 0) {
            *at += 2;
            break;
        }
    }
    return true;
}

// clock = hours ":" minutes [":" seconds ["." digits]] ["AM" | "PM"] [zone]
// A zone is ignored: a model's days are those of the local calendar.
static bool scan_clock(const char *at, double *clock) {
    int hours;
    int minutes;
    int seconds = 0;
    if (!scan_digits(&at, &hours) || *at++ != ':' || scan_digits(&at, &minutes) != 2) {
        return false;
    }
    if (*at == ':') {
        at++;
        scan_digits(&at, &seconds);
    }
    at += strspn(at, ".0123456789 ");
    const bool afternoon = strcasecmp(at, "PM") == 0;
    if (afternoon || strcasecmp(at, "AM") == 0) {
        hours = hours % 12 + (afternoon ? 12 : 0);
        at += 2;
    }
    *clock = ((hours * 60.0 + minutes) * 60 + seconds) / 86400;
    return *clock <= 1 && minutes < 60 && seconds <= 60 && !at[strspn(at, "ZUTCGM+-:0123456789")];
}

static bool scan_spelling(const char *at, Spelling *spelling) {
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    *spelling = (Spelling){0};
    spelling->from_r = at[0] == 'X' && isdigit((unsigned char)at[1]);
    at += spelling->from_r;
    if (find_name(at, word_length(at), weekdays, COUNT_OF(weekdays))) {
        at += word_length(at);
        at += strspn(at, " ,.");
    }
    for (int i = 0; i < 3; i++) {
        if (i == 1) {
            spelling->separator = *at;
        }
        at += i > 0 ? strspn(at, "-/., ") : 0;
        if (!scan_field(&at, &spelling->value[i], &spelling->digits[i])) {
            return false;
        }
    }
    return !*at || scan_clock(at + strspn(at, "T, "), &spelling->clock);
}

// Nobody puts the month first between points, or a short year first except between hyphens.
static bool is_customary(const Spelling *spelling, Order order) {
    const int *digits = spelling->digits;
    if (order == YEAR_FIRST) {
        return digits[0] == 4 || (spelling->separator == '-' && digits[1] > 0);
    }
    return order == DAY_FIRST || spelling->separator != '.' || digits[0] == 0 || spelling->from_r;
}

static bool read_date(const Spelling *spelling, Order order, double *time) {
    static const int fields[ORDER_COUNT][3] = {{0, 1, 2}, {2, 1, 0}, {2, 0, 1}};
    const int *at = fields[order];
    const int year_digits = spelling->digits[at[0]];
    const int day_digits = spelling->digits[at[2]];
    Date date = {spelling->value[at[0]], spelling->value[at[1]], spelling->value[at[2]]};
    if (year_digits == 2) {
        date.year += date.year < 69 ? 2000 : 1900; // as POSIX has it
    }
    if ((year_digits != 2 && year_digits != 4) || day_digits < 1 || day_digits > 2 ||
        !is_customary(spelling, order) || !date_is_valid(date)) {
        return false;
    }
    *time = (double)date_to_day(date) + spelling->clock;
    return true;
}

// The range and rows being read. Cells are numbered row by row.
typedef struct {
    const Table *table;
    TableRange range;
    const bool *wanted;
} Cells;

static size_t cell_count(Cells cells) {
    return cells.range.rows * cells.range.columns;
}

static size_t cell_row(Cells cells, size_t i) {
    return cells.range.row + i / cells.range.columns;
}

static bool is_wanted(Cells cells, size_t i) {
    return !cells.wanted || cells.wanted[cell_row(cells, i)];
}

static const char *cell_text(Cells cells, size_t i) {
    return table_text(cells.table, cell_row(cells, i),
                      cells.range.column + i % cells.range.columns);
}

static Place cell_place(Cells cells, size_t i) {
    return table_place(cells.table, cell_row(cells, i),
                       cells.range.column + i % cells.range.columns);
}

// Gives the set of orders in which the text is a date, and the date in each.
static unsigned read_orders(const char *text, double times[ORDER_COUNT]) {
    Spelling spelling;
    unsigned orders = 0;
    const bool spelled = scan_spelling(text, &spelling);
    for (Order order = 0; order < ORDER_COUNT && spelled; order++) {
        orders |= (unsigned)read_date(&spelling, order, &times[order]) << order;
    }
    return orders;
}

static bool hint_iso(Error *error) {
    return error_hint(error, "write dates as year-month-day, such as 2020-03-23");
}

// The orders that suit every cell with a choice of order. Rows that are not wanted have a say too.
static bool find_orders(Cells cells, unsigned *orders, Error *error) {
    *orders = ~0U;
    size_t deciding = 0;
    for (size_t i = 0; i < cell_count(cells); i++) {
        const char *text = cell_text(cells, i);
        double times[ORDER_COUNT];
        const unsigned own = read_orders(text, times);
        if (!own && is_wanted(cells, i)) {
            return error_at(error, cell_place(cells, i), "expected a valid date, found '%s'",
                            text) ||
                   hint_iso(error);
        }
        if (!own || strspn(text, "0123456789") == 4) {
            continue;
        }
        if (!(own & *orders)) {
            return error_at(error, cell_place(cells, i),
                            "'%s' is not in the same order as '%s' on line %zu", text,
                            cell_text(cells, deciding),
                            place_position(cell_place(cells, deciding)).line) ||
                   hint_iso(error);
        }
        deciding = (own & *orders) != *orders ? i : deciding;
        *orders &= own;
    }
    return true;
}

static bool read_cell_date(Cells cells, size_t i, unsigned orders, double *time, Error *error) {
    double times[ORDER_COUNT];
    const unsigned own = read_orders(cell_text(cells, i), times);
    const unsigned possible = own & orders ? own & orders : own;
    *time = NAN;
    for (Order order = 0; order < ORDER_COUNT; order++) {
        if (!(possible >> order & 1)) {
            continue;
        }
        if (!isnan(*time) && *time != times[order]) {
            return error_at(error, cell_place(cells, i), "'%s' is ambiguous: it may be %s or %s",
                            cell_text(cells, i), date_format((int64_t)floor(*time)).text,
                            date_format((int64_t)floor(times[order])).text) ||
                   hint_iso(error);
        }
        *time = times[order];
    }
    return true;
}

static bool read_dates(Cells cells, double *times, Error *error) {
    unsigned orders;
    if (!find_orders(cells, &orders, error)) {
        return false;
    }
    for (size_t i = 0; i < cell_count(cells); i++) {
        if (is_wanted(cells, i) && !read_cell_date(cells, i, orders, &times[i], error)) {
            return false;
        }
    }
    return true;
}

// Whether the column's name has `word` in it, in any case.
static bool is_headed(Cells cells, const char *word) {
    return cells.range.row > 0 && strcasestr(table_text(cells.table, 0, cells.range.column), word);
}

// Agencies head a column of weeks in their own language.
static bool is_headed_as_weeks(Cells cells) {
    static const char *const words[] = {"week",      "wk",  "woche", "kw",    "semaine", "semana",
                                        "settimana", "uge", "uke",   "vecka", "viikko",  "tydzie"};
    size_t i = 0;
    while (i < COUNT_OF(words) && !is_headed(cells, words[i])) {
        i++;
    }
    return i < COUNT_OF(words);
}

static double first_of(int year, int month) {
    return (double)date_to_day((Date){year, month, 1});
}

// A week belongs to the year that has its fourth day, so week 1 is the one with 4 January.
static double start_of_week(CalendarStep kind, int year, long week) {
    const int64_t fourth = date_to_day((Date){year, 1, 4});
    const int64_t first = period_first_day(kind, period_number(kind, fourth) + week - 1);
    return date_from_day(first + 3).year == year ? (double)first : NAN;
}

static bool is_epiweek(const char *text) {
    return strcasestr(text, "EW") != NULL;
}

// 2020-W52, 2020-EW52, 2021-Q1, 2021-01 or Jan 2021. The day is NaN if there is no such period, and
// the result is PERIOD_INSTANT for any other text. With `weekly`, 2021-01 is a week.
static TablePeriod read_period(const char *text, bool weekly, double *day) {
    static const char *const months[] = {"%b %Y", "%b-%Y", "%m/%Y", "%m-%Y", "%Y %b", "%Y-%b"};
    if (strspn(text, "0123456789") == 4) {
        const int year = (int)strtol(text, NULL, 10);
        const char *at = text + 4 + (text[4] && strchr("-/_ ", text[4]));
        const CalendarStep kind = strncasecmp(at, "EW", 2) == 0 ? STEP_EPIWEEK : STEP_ISOWEEK;
        at += kind == STEP_EPIWEEK;
        const int letter = *at && strchr("WwQqMm", *at) ? toupper((unsigned char)*at++) : 0;
        const size_t digits = strspn(at, "0123456789");
        const long n = strtol(at, NULL, 10);
        if (digits >= 1 && digits <= 2 && !at[digits]) {
            const int length = letter == 'Q' ? 3 : 1;
            if (letter == 'W' || (!letter && weekly)) {
                *day = start_of_week(kind, year, n);
                return PERIOD_WEEK;
            }
            *day = n >= 1 && n * length <= 12 ? first_of(year, (int)(n - 1) * length + 1) : NAN;
            return letter == 'Q' ? PERIOD_QUARTER : PERIOD_MONTH;
        }
    }
    for (size_t i = 0; i < COUNT_OF(months); i++) {
        struct tm fields = {0};
        const char *end = strptime(text, months[i], &fields);
        if (end && !*end && fields.tm_year + 1900 >= 1000) {
            *day = first_of(fields.tm_year + 1900, fields.tm_mon + 1);
            return PERIOD_MONTH;
        }
    }
    return PERIOD_INSTANT;
}

// 2010-11 is November 2010, but also the season from 2010 to 2011.
static bool could_be_season(const char *text) {
    return strlen(text) == 7 && strchr("-/", text[4]) && isdigit((unsigned char)text[5]) &&
           (strtol(text, NULL, 10) + 1) % 100 == strtol(text + 5, NULL, 10);
}

static bool read_periods(Cells cells, size_t first, TablePeriod period, double *times,
                         Error *error) {
    static const char *const names[] = {[PERIOD_WEEK] = "ISO week, such as 2020-W52",
                                        [PERIOD_MONTH] = "month, such as 2021-01",
                                        [PERIOD_QUARTER] = "quarter, such as 2021-Q1"};
    const bool weekly = is_headed_as_weeks(cells);
    const bool epiweeks = is_epiweek(cell_text(cells, first));
    if (period == PERIOD_WEEK && !epiweeks &&
        (is_headed(cells, "mmwr") || is_headed(cells, "epi"))) {
        return error_at(error, cell_place(cells, first),
                        "'%s' is ambiguous: it may be an ISO week, which starts on Monday, or an "
                        "MMWR week, which starts on Sunday and may be numbered differently",
                        cell_text(cells, first)) ||
               error_hint(error, "if these are ISO weeks, name the column 'week'; write MMWR weeks "
                                 "as 2020-EW52, or as the day on which each starts");
    }
    bool seasons = period == PERIOD_MONTH && !is_headed(cells, "month");
    for (size_t i = 0; i < cell_count(cells); i++) {
        const char *text = cell_text(cells, i);
        if (!is_wanted(cells, i)) {
            continue;
        }
        if (read_period(text, weekly, &times[i]) != period || isnan(times[i]) ||
            is_epiweek(text) != epiweeks) {
            return error_at(error, cell_place(cells, i), "expected a valid %s, but found '%s'",
                            epiweeks ? "MMWR week, such as 2020-EW52" : names[period], text);
        }
        seasons = seasons && could_be_season(text);
    }
    return !seasons ||
           error_at(error, cell_place(cells, first),
                    "'%s' is ambiguous: it may be a month, or a season that spans two years",
                    cell_text(cells, first)) ||
           error_hint(error, "write the day on which it starts, as year-month-day");
}

// These give the day that a number stands for, or NaN.

static double day_of_digits(double number) { // 20200323
    if (!(number >= 1e7 && number < 3e7) || number != floor(number)) {
        return NAN;
    }
    const Date date = {(int)number / 10000, (int)number / 100 % 100, (int)number % 100};
    return date_is_valid(date) ? (double)date_to_day(date) : NAN;
}

static double day_of_serial(double number) { // 43913, as a spreadsheet counts days
    enum { SERIAL_OF_1970 = 25569, SERIAL_OF_1950 = 18264, SERIAL_OF_2100 = 73051 };
    return number >= SERIAL_OF_1950 && number < SERIAL_OF_2100 ? number - SERIAL_OF_1970 : NAN;
}

static double day_of_year(double number) { // 2020, or 2020.5
    if (!(number >= 1500 && number <= 2300)) {
        return NAN;
    }
    const double start = first_of((int)number, 1);
    return start + (number - floor(number)) * (first_of((int)number + 1, 1) - start);
}

static double share_of(Cells cells, const double *numbers, double (*day_of)(double)) {
    size_t seen = 0;
    size_t found = 0;
    for (size_t i = 0; i < cell_count(cells); i++) {
        seen += is_wanted(cells, i);
        found += is_wanted(cells, i) && !isnan(day_of(numbers[i]));
    }
    return seen ? (double)found / (double)seen : 0;
}

static bool convert(Cells cells, double *times, double (*day_of)(double), const char *kind,
                    Error *error) {
    for (size_t i = 0; i < cell_count(cells); i++) {
        times[i] = day_of(times[i]);
        if (is_wanted(cells, i) && isnan(times[i])) {
            return error_at(error, cell_place(cells, i),
                            "expected a valid %s, like the other times here, but found '%s'", kind,
                            cell_text(cells, i));
        }
    }
    return true;
}

// The unit of time that is the whole of the column's name, or NULL.
static const char *unit_in_header(Cells cells) {
    static const char *const units[][2] = {{"hour", "hours"},
                                           {"day", "days"},
                                           {"week", "weeks"},
                                           {"month", "months"},
                                           {"year", "years"}};
    const char *header = cells.range.row > 0 ? table_text(cells.table, 0, cells.range.column) : "";
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (table_names_agree(header, units[i][0]) || table_names_agree(header, units[i][1])) {
            return units[i][0];
        }
    }
    return NULL;
}

// Numbers that are to be values of t must not look like anything else.
static bool check_plain(Cells cells, size_t first, TableClock clock, bool like_years,
                        Error *error) {
    const char *unit = unit_in_header(cells);
    if (unit && clock.unit &&
        strncasecmp(unit, clock.unit, size_min(strlen(unit), strlen(clock.unit))) != 0) {
        return error_at(error, cell_place(cells, first),
                        "by its name this column counts %ss, but the model's unit of time is '%s'",
                        unit, clock.unit) ||
               error_hint(error, "write dates, or give the times in the model's unit and call the "
                                 "column 'time'");
    }
    return unit || !like_years ||
           error_at(error, cell_place(cells, first),
                    "'%s' is ambiguous: it may be a year, or a time since the start of the run",
                    cell_text(cells, first)) ||
           error_hint(error, "call the column 'year', or else call it after the model's unit, '%s'",
                      clock.unit ? clock.unit : "day");
}

// Whether each number is a month and a year with a point between them: 2021.03, or 3.2021.
static bool look_like_months(Cells cells) {
    for (size_t i = 0; i < cell_count(cells); i++) {
        const char *text = cell_text(cells, i);
        struct tm fields = {0};
        const bool year_first = strlen(text) == 7 && text[4] == '.';
        const char *end = strptime(text, year_first ? "%Y.%m" : "%m.%Y", &fields);
        if (is_wanted(cells, i) && (!end || *end || fields.tm_year < 0 || fields.tm_year > 200)) {
            return false;
        }
    }
    return true;
}

static bool read_numbers(Cells cells, size_t first, TableClock clock, double *values,
                         TableTimes *times, Error *error) {
    const bool said_date = is_headed(cells, "date") || is_headed(cells, "datum");
    const bool said_year = is_headed(cells, "year") || is_headed(cells, "jahr");
    const double digits = share_of(cells, values, day_of_digits);
    const double years = clock.dated ? share_of(cells, values, day_of_year) : 0;
    if (clock.dated && look_like_months(cells)) {
        return error_at(error, cell_place(cells, first),
                        "'%s' is ambiguous: it may be a month, or a decimal number",
                        cell_text(cells, first)) ||
               error_hint(error, "write months as year-month, such as 2021-03");
    }
    times->dated = true;
    if ((said_date && digits > 0) || (clock.dated && digits >= 0.5)) {
        return convert(cells, values, day_of_digits, "date", error);
    }
    if (said_date && share_of(cells, values, day_of_serial) > 0) {
        return convert(cells, values, day_of_serial, "day number of a spreadsheet", error);
    }
    if (years >= 0.5 && (said_year || said_date || cells.range.row == 0)) {
        times->period = PERIOD_YEAR;
        return convert(cells, values, day_of_year, "year", error);
    }
    times->dated = false;
    return check_plain(cells, first, clock, years > 0.5, error);
}

bool table_times(Arena *arena, const Table *table, TableRange range, const bool *wanted,
                 TableClock clock, TableTimes *times, Error *error) {
    const Cells cells = {table, range, wanted};
    size_t first = 0;
    for (size_t i = cell_count(cells); i-- > 0;) {
        first = is_wanted(cells, i) ? i : first;
        if (is_wanted(cells, i) && table_is_missing(cell_text(cells, i))) {
            return error_at(error, cell_place(cells, i), "a time is missing here") ||
                   error_hint(error,
                              "fill the cell in, or delete its row or column if that is not data");
        }
    }
    const char *text = cell_count(cells) ? cell_text(cells, first) : "0";
    const bool numbers = table_is_number(text);
    double *values = numbers ? table_numbers(arena, table, range, wanted, error)
                             : ARENA_NEW(arena, double, cell_count(cells));
    *times = (TableTimes){values, !numbers, PERIOD_INSTANT};
    if (!values || cell_count(cells) == 0) {
        return values != NULL;
    }
    times->period = numbers ? PERIOD_INSTANT : read_period(text, is_headed_as_weeks(cells), values);
    if (times->period != PERIOD_INSTANT) {
        return read_periods(cells, first, times->period, values, error);
    }
    if (!(numbers ? read_numbers(cells, first, clock, values, times, error)
                  : read_dates(cells, values, error))) {
        return false;
    }
    bool whole_days = times->dated && times->period == PERIOD_INSTANT;
    for (size_t i = 0; i < cell_count(cells) && whole_days; i++) {
        whole_days = !is_wanted(cells, i) || values[i] == floor(values[i]);
    }
    times->period = whole_days ? PERIOD_DAY : times->period;
    return true;
}

bool table_is_time(const char *text) {
    Spelling spelling;
    double day;
    return isdigit((unsigned char)text[0]) || table_is_number(text) ||
           scan_spelling(text, &spelling) || read_period(text, false, &day) != PERIOD_INSTANT;
}

double table_period_end(TablePeriod period, double day) {
    if (period < PERIOD_MONTH) {
        return day + (period == PERIOD_WEEK ? 7 : period == PERIOD_DAY);
    }
    const Date date = date_from_day((int64_t)floor(day));
    return period == PERIOD_YEAR
               ? first_of(date.year + 1, 1)
               : first_of(date.year, date.month + (period == PERIOD_MONTH ? 1 : 3));
}
