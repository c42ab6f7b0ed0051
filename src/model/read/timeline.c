#include "model/read/timeline.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/date.h"
#include "model/read/read.h"

enum { DAY = 86400 };

double timeline_unit_seconds(const char *unit) {
    static const struct {
        const char *names[4];
        double seconds;
    } units[] = {{{"s", "second", "seconds", "sec"}, 1}, {{"min", "minute", "minutes"}, 60},
                 {{"h", "hour", "hours"}, 3600},         {{"d", "day", "days"}, DAY},
                 {{"week", "weeks"}, 7 * DAY},           {{"year", "years"}, 365.25 * DAY}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (size_t k = 0; k < COUNT_OF(units[i].names) && units[i].names[k]; k++) {
            if (text_equal(units[i].names[k], unit)) {
                return units[i].seconds;
            }
        }
    }
    return NAN;
}

// The nearest short decimal, if `time` is within a few roundings at the size of `scale` from it.
static double snap(double time, double scale) {
    for (int64_t power = 1; power <= 1000000000000; power *= 10) {
        const double decimal = round(time * (double)power) / (double)power;
        if (fabs(decimal - time) <= 2 * DBL_EPSILON * scale) {
            return decimal + 0.0;
        }
    }
    return time;
}

double timeline_as_typed(double time) {
    return snap(time, fabs(time));
}

ShortText timeline_format(const Timeline *time, double elapsed) {
    ShortText out;
    const double day = floor(timeline_day_at(time, elapsed) + 1e-9);
    if (time->dated && fabs(day) < 1e6) {
        return date_format((int64_t)day);
    }
    snprintf(out.text, sizeof out.text, "%.10g", time->start + elapsed);
    return out;
}

// A day's number leaves too few digits for the hour, so whole milliseconds are restored.
double timeline_elapsed_at_day(const Timeline *time, double day) {
    const double a_day = 1000.0 * DAY;
    const double days = day - time->start_day;
    const double milliseconds = round(days * a_day);
    const bool is_whole = fabs(milliseconds / a_day - days) <= DBL_EPSILON * fabs(day);
    return time->burn_in +
           (is_whole ? milliseconds / (a_day * time->unit_days) : days / time->unit_days);
}

static bool read_start(const Scope *scope, const YamlNode *yaml, Timeline *time) {
    const YamlNode *start = yaml_get(yaml, "start");
    const YamlNode *unit = yaml_get(yaml, "unit");
    if (unit && !yaml_expect(unit, YAML_SCALAR, "'unit'", scope->error)) {
        return false;
    }
    time->unit = unit ? unit->text : NULL;
    int64_t day = 0;
    if (!start || !date_parse(start->text, &day)) {
        return !start || expand_constant(scope, start, "'start'", &time->start);
    }
    time->dated = true;
    time->start_day = (double)day;
    time->unit = unit ? unit->text : "day";
    time->unit_days = timeline_unit_seconds(time->unit) / DAY;
    return !unit || !isnan(time->unit_days) ||
           error_at(scope->error, unit->place,
                    "with dates, the unit must be day, week or year, not '%s'", unit->text);
}

static bool too_many(const Scope *scope, Place place, double count) {
    error_record(scope->error, STATUS_INPUT, place,
                 "this makes %s output times, and the limit is %s", text_number(count).text,
                 text_count(MODEL_MAX_OUTPUT_TIMES).text);
    return error_hint(scope->error, "take a longer 'step': it does not affect the simulation");
}

static bool read_listed(const Scope *scope, const YamlNode *yaml, Timeline *time) {
    const YamlNode *at = yaml_as_sequence(scope->model->arena, yaml_get(yaml, "at"));
    const Place place = yaml_get_key(yaml, "at")->place;
    if (yaml_get(yaml, "end") || yaml_get(yaml, "step") || at->count == 0) {
        return error_at(scope->error, place,
                        "'at' lists one or more output times, in place of 'end' and 'step'");
    }
    if (at->count > MODEL_MAX_OUTPUT_TIMES) {
        return too_many(scope, place, (double)at->count);
    }
    double *outputs = ARENA_NEW(scope->model->arena, double, at->count);
    for (size_t i = 0; i < at->count; i++) {
        if (!expand_constant(scope, at->items[i], "an output time", &outputs[i])) {
            return false;
        }
        if (i ? outputs[i] <= outputs[i - 1] : outputs[i] < time->start) {
            return error_at(scope->error, at->items[i]->place,
                            "output times must rise, from 'start' on");
        }
    }
    time->outputs = outputs;
    time->count = at->count;
    return true;
}

// The outputs are the start, the first moment of each later period, and the end.
static bool read_periods(const Scope *scope, const YamlNode *yaml, double end, Timeline *time) {
    const YamlNode *step = yaml_get(yaml, "step");
    const double end_day = time->start_day + end * time->unit_days;
    if (!time->dated) {
        return error_at(scope->error, step->place,
                        "steps of the calendar need a 'start' that is a date") ||
               error_hint(scope->error, "write start: 2024-01-01, or give 'step' a number");
    }
    if (end_day >= (double)date_to_day((Date){9999, 12, 1})) {
        return error_at(scope->error, yaml_get(yaml, "end")->place,
                        "with steps of the calendar, 'end' must come before the year 9999 ends");
    }
    const int64_t last_day = period_day_before(end_day);
    const int64_t first = period_number(time->period, (int64_t)time->start_day);
    const int64_t later = period_number(time->period, last_day) - first;
    const size_t last = later > 0 ? (size_t)later + 1 : 1;
    double *outputs = ARENA_NEW(scope->model->arena, double, last + 1);
    for (size_t i = 1; i < last; i++) {
        outputs[i] = timeline_elapsed_at_day(
            time, (double)period_first_day(time->period, first + (int64_t)i));
    }
    outputs[last] = end;
    time->outputs = outputs;
    time->count = last + 1;
    if (period_first_day(time->period, first + (int64_t)last) == last_day + 2) {
        model_warn(scope->model, yaml_get(yaml, "end")->place,
                   text_format(scope->model->arena, "for the whole of it, write end: %s",
                               date_format(last_day + 2).text),
                   "the run ends as %s begins, so %s lacks its last day",
                   date_format(last_day + 1).text, period_label(time->period, last_day).text);
    }
    return true;
}

static bool read_regular(const Scope *scope, const YamlNode *yaml, Timeline *time) {
    const YamlNode *end_yaml = yaml_require(yaml, "end", "'time'", scope->error);
    const YamlNode *step_yaml = yaml_get(yaml, "step");
    double end = 0;
    double step = 1;
    // A parameter of the user's keeps its name.
    if (step_yaml && !model_find(scope->model, SYMBOL_PARAMETER, step_yaml->text)) {
        time->period = period_named(step_yaml->text);
    }
    if (!end_yaml || !expand_constant(scope, end_yaml, "'end'", &end) ||
        (step_yaml && !time->period && !expand_constant(scope, step_yaml, "'step'", &step))) {
        return false;
    }
    if (end <= time->start) {
        return error_at(scope->error, end_yaml->place, "'end' must come after the start, %s",
                        timeline_format(time, 0).text);
    }
    if (time->period) {
        return read_periods(scope, yaml, end, time);
    }
    const Place step_place = (step_yaml ? step_yaml : end_yaml)->place;
    if (step <= 0) {
        return error_at(scope->error, step_place, "'step' must be positive");
    }
    // A step that falls on `end` but for rounding is `end`.
    const double steps = fmax(1, ceil((end - time->start) / step - 1e-9));
    if (steps > MODEL_MAX_OUTPUT_TIMES) {
        return too_many(scope, step_place, steps + 1);
    }
    const size_t last = (size_t)steps;
    double *outputs = ARENA_NEW(scope->model->arena, double, last + 1);
    outputs[0] = time->start;
    for (size_t i = 1; i <= last; i++) {
        const double elapsed = (double)i * step;
        outputs[i] = i < last ? snap(time->start + elapsed, fabs(time->start) + elapsed) : end;
        if (outputs[i] <= outputs[i - 1]) {
            return error_at(scope->error, step_place,
                            "'step' is too short to tell the times apart");
        }
    }
    time->outputs = outputs;
    time->count = last + 1;
    return true;
}

static bool read_dt(const Scope *scope) {
    Model *model = scope->model;
    const YamlNode *yaml = yaml_get(model->root, "dt");
    if (yaml &&
        !(expand_constant(scope, yaml, "'dt'", &model->dt) &&
          (model->dt > 0 || error_at(scope->error, yaml->place, "'dt' must be positive")))) {
        return false;
    }
    model->dt = model->options.dt > 0 ? model->options.dt : model->dt;
    return true;
}

// It comes last, since the outputs count from the file's own start. It is whole steps of `dt`, so
// that those do too. A forecast has been through it.
static bool read_burn_in(const Scope *scope, const YamlNode *yaml, Timeline *time) {
    const Model *model = scope->model;
    double length = 0;
    if (!yaml || !expand_constant(scope, yaml, "'burn_in'", &length)) {
        return !yaml;
    }
    if (length < 0 || model->fluid) {
        return error_at(scope->error, yaml->place,
                        model->fluid ? "a fluid has no 'burn_in'" : "'burn_in' cannot be negative");
    }
    const double steps = model->dt > 0 ? length / model->dt : 0;
    length = fabs(steps - round(steps)) > 1e-9 * steps ? timeline_as_typed(ceil(steps) * model->dt)
                                                       : length;
    time->burn_in = model->origin ? 0 : length;
    time->start -= time->burn_in;
    return true;
}

bool timeline_read(Model *model, Error *error) {
    const YamlNode *yaml = yaml_get(model->root, "time");
    const Scope scope = scope_outermost(model, NULL, CONTEXT_PARAMETER, error);
    return yaml_check_keys(yaml, YAML_WORDS("start", "end", "step", "unit", "at", "burn_in"),
                           "'time'", error) &&
           read_start(&scope, yaml, &model->time) &&
           (yaml_get(yaml, "at") ? read_listed : read_regular)(&scope, yaml, &model->time) &&
           read_dt(&scope) && read_burn_in(&scope, yaml_get(yaml, "burn_in"), &model->time);
}
