// Times in tables: numbers, or dates in their common spellings.
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/date.h"
#include "input/table.h"

typedef enum { YEAR_FIRST, DAY_FIRST, MONTH_FIRST, ORDER_COUNT } Order;

// A date's three fields as written, before it is known which is which.
typedef struct {
    int value[3], digits[3]; // a month's name has no digits
    char separator;          // after the first field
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
    return order == DAY_FIRST || spelling->separator != '.' || digits[0] == 0;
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
    size_t witness = 0;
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
                            cell_text(cells, witness),
                            place_position(cell_place(cells, witness)).line) ||
                   hint_iso(error);
        }
        witness = (own & *orders) != *orders ? i : witness;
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

static double *read_dates(Arena *arena, Cells cells, Error *error) {
    unsigned orders;
    if (!find_orders(cells, &orders, error)) {
        return NULL;
    }
    double *times = ARENA_NEW(arena, double, cell_count(cells));
    for (size_t i = 0; i < cell_count(cells); i++) {
        times[i] = NAN;
        if (is_wanted(cells, i) && !read_cell_date(cells, i, orders, &times[i], error)) {
            return NULL;
        }
    }
    return times;
}

// 20200323, or 43913 as a spreadsheet counts days; NaN for a number that is neither.
static double day_of_number(double number) {
    enum { SERIAL_OF_1970 = 25569, SERIAL_OF_1950 = 18264, SERIAL_OF_2100 = 73051 };
    if (number >= SERIAL_OF_1950 && number < SERIAL_OF_2100) {
        return number - SERIAL_OF_1970;
    }
    if (!(number >= 1e7 && number < 1e8) || number != floor(number)) {
        return NAN;
    }
    const Date date = {(int)number / 10000, (int)number / 100 % 100, (int)number % 100};
    return date_is_valid(date) ? (double)date_to_day(date) : NAN;
}

static bool is_headed_date(Cells cells) {
    const char *header = table_text(cells.table, 0, cells.range.column);
    return cells.range.row > 0 &&
           (strstr(header, "date") || strstr(header, "Date") || strstr(header, "DATE"));
}

// Numbers are dates only if their header says so and every one of them can be.
static bool convert_numbers(Cells cells, double *times) {
    bool dated = is_headed_date(cells);
    for (size_t i = 0; i < cell_count(cells) && dated; i++) {
        dated = !is_wanted(cells, i) || !isnan(day_of_number(times[i]));
    }
    for (size_t i = 0; i < cell_count(cells) && dated; i++) {
        times[i] = day_of_number(times[i]);
    }
    return dated;
}

double *table_times(Arena *arena, const Table *table, TableRange range, const bool *wanted,
                    bool *dated, Error *error) {
    const Cells cells = {table, range, wanted};
    const char *first = NULL;
    for (size_t i = 0; i < cell_count(cells); i++) {
        if (is_wanted(cells, i) && table_is_missing(cell_text(cells, i))) {
            error_record(error, STATUS_INPUT, cell_place(cells, i), "this row has no time");
            error_record_hint(error, "fill it in, or delete the row if it is not data");
            return NULL;
        }
        first = !first && is_wanted(cells, i) ? cell_text(cells, i) : first;
    }
    *dated = first && !table_is_number(first);
    if (*dated) {
        return read_dates(arena, cells, error);
    }
    double *times = table_numbers(arena, table, range, wanted, error);
    *dated = times && convert_numbers(cells, times);
    return times;
}
