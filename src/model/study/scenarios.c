// Puts a study together from `scenarios`, --sweep and --samples. Each adds an axis, and gives the
// symbols that it names a version whose values differ along that axis. There is still just one
// model, so all the points share one kernel. The table of --pool is read as that of --samples is,
// but its values differ between the replicas, and it adds no axis.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/size.h"
#include "expr/build.h"
#include "input/table/join.h"
#include "model/read/read.h"

static const char *const FORMS = "write --sweep beta=0.1:0.5:9 for nine even steps, or "
                                 "--sweep beta=0.1,0.2,0.4";

// A column of the samples that gives one element, as `beta[old]` does.
typedef struct {
    const char *header;
    Place place;
    const double *samples;
} ElementColumn;

struct Sweep {
    size_t axis;
    VECTOR(YamlNode) items; // of --sweep: the values, or the two ends of a range
    bool is_range;
    const double *samples;         // or else a column of the table
    VECTOR(ElementColumn) columns; // or one for each element
    bool is_pooled;                // then it has no axis
};

typedef enum { BY_SWEEP, BY_SAMPLES, BY_POOL } SweepSource;

// Unless it is pooled, the sweep runs along the axis that is added next.
static Sweep *add_sweep(Model *model, const char *name, Place place, SweepSource source,
                        Error *error) {
    Symbol *symbol = versions_find(model, name, place, error);
    if (!symbol) {
        return NULL;
    }
    if (symbol->versions.count > 0 || settings_include(model, name)) {
        error_record(error, STATUS_INPUT, place, "'%s' is given twice", name);
        error_record_hint(error, "give it once, in one of --set, --sweep, --samples and --pool");
        return NULL;
    }
    Sweep *sweep = ARENA_NEW(model->arena, Sweep, 1);
    sweep->axis = model->study.rank;
    sweep->is_pooled = source == BY_POOL;
    symbol->swept_axes = sweep->is_pooled ? 0 : 1U << sweep->axis;
    symbol->is_sampled = source != BY_SWEEP;
    Symbol *version = versions_base(model, symbol);
    version->sweep = sweep;
    const YamlNode origin = {.kind = YAML_SCALAR, .place = place, .text = ""};
    version->yaml = arena_copy(model->arena, &origin, 1, sizeof origin);
    return sweep;
}

static bool split_items(Arena *arena, Place place, Sweep *sweep, Error *error) {
    const char *text = place.source->text;
    sweep->is_range = strchr(text + place.offset, ':') != NULL;
    for (bool more = true; more;) {
        place.offset += strspn(text + place.offset, " ");
        const size_t length = strcspn(text + place.offset, sweep->is_range ? ":" : ",");
        if (length == 0) {
            return error_at(error, place, "a value is missing here") ||
                   error_hint(error, "%s", FORMS);
        }
        const YamlNode item = {.kind = YAML_SCALAR,
                               .place = place,
                               .text = text_copy(arena, text + place.offset, length)};
        VECTOR_PUSH(arena, sweep->items, item);
        more = text[place.offset + length] != '\0';
        place.offset += length + 1;
    }
    return true;
}

static bool count_range(const Sweep *sweep, size_t *count, Error *error) {
    const YamlNode *last = &sweep->items.items[sweep->items.count - 1];
    if (sweep->items.count != 3) {
        return error_at(error, last->place, "a range has three parts, lo:hi:n") ||
               error_hint(error, "%s", FORMS);
    }
    double number = 0;
    if (!number_parse(last->text, &number) || number < 1 || number > STUDY_MAX_POINTS ||
        number != floor(number)) {
        error_record(error, STATUS_INPUT, last->place,
                     "a range ends with its number of values, a whole number from 1 to %s",
                     text_count(STUDY_MAX_POINTS).text);
        return error_hint(error, "%s", FORMS);
    }
    *count = (size_t)number;
    return true;
}

static bool read_sweep(Model *model, const char *option, Error *error) {
    const Source *source = source_from_string(model->arena, "--sweep", option);
    const size_t equals = strcspn(option, "=");
    if (!option[equals]) {
        return error_at(error, ((Place){source, equals}), "--sweep takes name=values") ||
               error_hint(error, "%s", FORMS);
    }
    StudyAxis axis = {.name = text_copy(model->arena, option, strcspn(option, "= "))};
    Sweep *sweep = add_sweep(model, axis.name, (Place){source, 0}, BY_SWEEP, error);
    if (!sweep || !split_items(model->arena, (Place){source, equals + 1}, sweep, error)) {
        return false;
    }
    axis.count = sweep->items.count;
    const bool ok = !sweep->is_range || count_range(sweep, &axis.count, error);
    model->study.axes[model->study.rank++] = axis;
    return ok;
}

// The sweep that an earlier column has made for another element of the same symbol, or NULL.
static Sweep *sweep_of_elements(Model *model, const char *name, SweepSource source) {
    Error unknown = {0};
    Symbol *symbol = versions_find(model, name, (Place){0}, &unknown);
    Sweep *sweep = symbol && symbol->is_sampled ? versions_base(model, symbol)->sweep : NULL;
    return sweep && sweep->columns.count > 0 && sweep->is_pooled == (source == BY_POOL) ? sweep
                                                                                        : NULL;
}

static bool read_column(Model *model, const Table *table, size_t column, SweepSource source,
                        Error *error) {
    const char *header = table_text(table, 0, column);
    const Place place = table_place(table, 0, column);
    const size_t length = strcspn(header, "[");
    const bool is_element = header[length] && header[strlen(header) - 1] == ']';
    const char *name = is_element ? text_copy(model->arena, header, length) : header;
    Sweep *sweep = is_element ? sweep_of_elements(model, name, source) : NULL;
    sweep = sweep ? sweep : add_sweep(model, name, place, source, error);
    const TableRange range = {1, table->rows - 1, column, 1};
    if (!sweep || !(sweep->samples = table_numbers(model->arena, table, range, NULL, error))) {
        return false;
    }
    for (size_t i = 0; i < range.rows; i++) {
        if (isnan(sweep->samples[i])) {
            return error_at(error, table_place(table, i + 1, column),
                            "sample %zu has no value for '%s'", i, header);
        }
    }
    if (is_element) {
        VECTOR_PUSH(model->arena, sweep->columns, (ElementColumn){header, place, sweep->samples});
    }
    return true;
}

// Whether a header is the name, a slip of the pen for it, or one of its elements, as in beta[2].
// Short names are all near each other, so there only case and punctuation may differ.
static bool resembles(const char *header, const char *name) {
    const size_t length = strlen(name);
    Suggestion suggestion = {.typed = header};
    suggestion_offer(&suggestion, name);
    const size_t longest = size_max(strlen(header), length);
    return table_names_agree(header, name) ||
           (strncmp(header, name, length) == 0 && header[length] &&
            strchr("[.(", header[length])) ||
           (suggestion.best && suggestion.distance <= size_min(longest / 4, 2));
}

// Samplers add columns of their own, such as `chain`, and Stan's end in two underscores.
static bool is_meant_for_model(const Model *model, const char *header) {
    const size_t length = strlen(header);
    const bool own = (length > 2 && text_equal(header + length - 2, "__")) ||
                     word_is_among(header + (header[0] == '.'),
                                   YAML_WORDS("chain", "draw", "iteration", "id", "sample"));
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        if (symbol->kind >= SYMBOL_PARAMETER && symbol->kind <= SYMBOL_VARIABLE &&
            (own ? text_equal(header, symbol->name) : resembles(header, symbol->name))) {
            return true;
        }
    }
    return false;
}

static bool read_samples(Model *model, const char *path, SweepSource source, Error *error) {
    Table table;
    if (!join_records(&model->files, path, (Place){0}, &table, error)) {
        return false;
    }
    for (size_t row = 1; row < table.rows; row++) {
        if (table_text(&table, row, 0)[0] == '#') {
            return error_at(error, table_place(&table, row, 0),
                            "this row may be a sample, or a comment") ||
                   error_hint(error, "delete the row, or else its '#'");
        }
    }
    Text others = {.arena = model->arena};
    size_t read = 0;
    for (size_t column = 0; column < table.columns && table.rows > 1; column++) {
        const char *name = table_text(&table, 0, column);
        if (is_meant_for_model(model, name)) {
            if (!read_column(model, &table, column, source, error)) {
                return false;
            }
            read++;
        } else if (name[0] || column > 0) {
            model->study.is_posterior |= text_equal(name + (name[0] == '.'), "draw");
            text_printf(&others, "%s'%s'", others.length ? ", " : "", name);
        } else {
            file_omit(&model->files, false, "%s: column 1 (no name), which numbers the rows", path);
        }
    }
    if (read == 0) {
        error_record(error, STATUS_INPUT, table_place(&table, 0, 0),
                     "samples need a first row that names the parameters, and a row for each set");
        return error_hint(error, "with NumPy, you can write such a file with savetxt(path, x, "
                                 "delimiter=',', header='beta,gamma')");
    }
    if (others.length) {
        file_omit(&model->files, true, "%s: columns that name no parameter are left out: %s", path,
                  text_string(&others));
    }
    if (source == BY_POOL) {
        model->study.pool_rows = table.rows - 1;
        model->study.pool_row =
            model_add_cell(model, DEPENDS_REPLICA, TRAIT_FINITE | TRAIT_NONNEGATIVE);
        return table.rows - 1 <= STUDY_MAX_POINTS ||
               error_set(error, STATUS_INPUT, "a pool can have at most %s rows",
                         text_count(STUDY_MAX_POINTS).text);
    }
    model->study.axes[model->study.rank++] =
        (StudyAxis){.name = "sample", .count = table.rows - 1, .is_samples = true};
    return true;
}

static bool add_columns(Model *model, Error *error) {
    const ModelOptions *options = &model->options;
    if (options->samples) {
        return error_set(error, STATUS_INPUT,
                         "'%s' cannot have a value for each replica in a study "
                         "of --samples",
                         options->columns->name);
    }
    const size_t rows = options->columns->count;
    for (size_t i = 0; i < options->column_count; i++) {
        Sweep *sweep = add_sweep(model, options->columns[i].name, (Place){0}, BY_SAMPLES, error);
        if (!sweep) {
            return false;
        }
        sweep->samples = options->columns[i].values;
    }
    model->study.axes[model->study.rank++] =
        (StudyAxis){.name = "sample", .count = rows, .is_samples = true};
    return true;
}

// Adds the axes, and gives each symbol that they name a version with a `sweep`.
static bool sweeps_read(Model *model, Error *error) {
    const ModelOptions *options = &model->options;
    if (options->sweep_count > STUDY_MAX_SWEEPS) {
        error_record(error, STATUS_INPUT, (Place){0}, "a run can have at most %d sweeps",
                     STUDY_MAX_SWEEPS);
        return error_hint(error, "for more parameters, use --samples");
    }
    for (size_t i = 0; i < options->sweep_count; i++) {
        if (!read_sweep(model, options->sweeps[i], error)) {
            return false;
        }
    }
    if (options->pool && !read_samples(model, options->pool, BY_POOL, error)) {
        return false;
    }
    if (options->column_count > 0) {
        return add_columns(model, error);
    }
    return !options->samples || read_samples(model, options->samples, BY_SAMPLES, error);
}

// So that the third of 0.1:0.5:5 is the 0.3 that a user would type.
static double to_15_digits(double value) {
    ShortText digits;
    snprintf(digits.text, sizeof digits.text, "%.14e", value);
    double rounded = 0;
    return number_parse(digits.text, &rounded) ? rounded : value;
}

static double step_between(double low, double high, size_t step, size_t count) {
    const double share = count > 1 ? (double)step / (double)(count - 1) : 0;
    const double from_low = low * (1 - share);
    const double value = from_low + high * share;
    // What is left where the two cancel is rounding.
    return fabs(value) < 8 * DBL_EPSILON * fabs(from_low) ? 0 : value;
}

static const double *list_values(Model *model, const Sweep *sweep, size_t count, Error *error) {
    const Scope scope = scope_outermost(model, NULL, CONTEXT_PARAMETER, error);
    const size_t given = sweep->is_range ? 2 : count;
    double *items = ARENA_NEW(model->arena, double, given);
    for (size_t i = 0; i < given; i++) {
        if (!expand_constant(&scope, &sweep->items.items[i], "a value of --sweep", &items[i])) {
            return NULL;
        }
    }
    double *values = ARENA_NEW(model->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        values[i] =
            to_15_digits(sweep->is_range ? step_between(items[0], items[1], i, count) : items[i]);
    }
    return values;
}

static const char *element_header(const Symbol *symbol, int64_t element, const char *comma,
                                  Arena *arena) {
    Text header = {.arena = arena};
    text_add(&header, symbol->name);
    for (size_t i = 0; i < symbol_rank(symbol) && symbol->axes[i]; i++) {
        text_printf(&header, "%s%s%s", i ? comma : "[",
                    dimension_label(arena, symbol->axes[i], symbol_position(symbol, element, i)),
                    i + 1 == symbol_rank(symbol) ? "]" : "");
    }
    return text_string(&header);
}

static NodeId sweep_values(Model *model, const Sweep *sweep, const double *values) {
    const Study *study = &model->study;
    return sweep->is_pooled
               ? study_look_up(model->graph, values, study->pool_rows, study->pool_row, false)
               : study_parameter(study, sweep->axis, values, model->graph);
}

// Every element needs exactly one column.
static bool prepare_elements(Model *model, Symbol *version, Error *error) {
    const Sweep *sweep = version->sweep;
    Arena *arena = model->arena;
    Map unused = {.arena = arena};
    for (size_t i = 0; i < sweep->columns.count; i++) {
        const ElementColumn *column = &sweep->columns.items[i];
        if (map_get_name(&unused, column->header) != MAP_ABSENT) {
            return error_at(error, column->place, "'%s' is given twice", column->header);
        }
        map_put_name(&unused, column->header, (int)i);
    }
    if (symbol_rank(version) == 0) {
        return error_at(error, sweep->columns.items->place,
                        "'%s' names a stratum, but '%s' has no strata",
                        sweep->columns.items->header, version->name) ||
               error_hint(error, "name its column '%s'", version->name);
    }
    version->swept_elements = ARENA_NEW(arena, NodeId, sweep->columns.count);
    for (int64_t element = 0; element < version->elements; element++) {
        const char *header = element_header(version, element, ", ", arena);
        if (map_get_name(&unused, header) == MAP_ABSENT) {
            header = element_header(version, element, ",", arena);
        }
        const int found = map_get_name(&unused, header);
        if (found == MAP_ABSENT) {
            return error_at(error, sweep->columns.items->place, "no column is named '%s'",
                            header) ||
                   error_hint(error, "give a column for each stratum, or one named '%s' for all",
                              version->name);
        }
        map_put_name(&unused, header, MAP_ABSENT);
        version->swept_elements[element] =
            sweep_values(model, sweep, sweep->columns.items[found].samples);
    }
    for (size_t i = 0; i < sweep->columns.count; i++) {
        const ElementColumn *column = &sweep->columns.items[i];
        if (map_get_name(&unused, column->header) != MAP_ABSENT) {
            return error_at(error, column->place, "the model has no '%s'", column->header);
        }
    }
    return true;
}

bool sweeps_prepare(Model *model, Symbol *version, Error *error) {
    const Sweep *sweep = version->sweep;
    if (sweep->columns.count > 0) {
        return prepare_elements(model, version, error);
    }
    StudyAxis *axis = &model->study.axes[sweep->axis];
    if (!sweep->samples && !(axis->values = list_values(model, sweep, axis->count, error))) {
        return false;
    }
    version->swept = sweep_values(model, sweep, sweep->samples ? sweep->samples : axis->values);
    if (model->options.is_open && sweep->samples && !sweep->is_pooled) {
        graph_open(model->graph, version->swept, TRAIT_FINITE, true);
    }
    return true;
}

// Scenarios, and the study as a whole.

static bool add_scenario_axis(Model *model, const YamlNode *scenarios, Error *error) {
    if (!yaml_expect(scenarios, YAML_MAPPING, "'scenarios'", error)) {
        return error_hint(error, "name each one, as in {baseline: {}, masks: {beta: 0.2}}");
    }
    if (scenarios->count > STUDY_MAX_SCENARIOS) {
        error_record(error, STATUS_INPUT, scenarios->place, "there are more than %s scenarios",
                     text_count(STUDY_MAX_SCENARIOS).text);
        return error_hint(error, "give many sets of numbers with --samples");
    }
    const char **labels = ARENA_NEW(model->arena, const char *, scenarios->count);
    for (size_t i = 0; i < scenarios->count; i++) {
        labels[i] = scenarios->keys[i]->text;
        if (!labels[i][0]) {
            return error_at(error, scenarios->keys[i]->place, "a scenario needs a name");
        }
    }
    if (scenarios->count > 0) {
        model->study.axes[model->study.rank++] =
            (StudyAxis){.name = "scenario", .count = scenarios->count, .labels = labels};
    }
    return true;
}

static bool add_scenario(Model *model, const char *name, const YamlNode *changes, NodeId elsewhere,
                         Error *error) {
    const char *what = text_format(model->arena, "scenario '%s'", name);
    if (!yaml_expect(changes, YAML_MAPPING, what, error)) {
        return error_hint(error, "list what it changes, as in {beta: 0.2}, or write {}");
    }
    for (size_t i = 0; i < changes->count; i++) {
        const YamlNode *key = changes->keys[i];
        Symbol *symbol = versions_find(model, key->text, key->place, error);
        if (!symbol) {
            return false;
        }
        versions_add(model, symbol, changes->items[i], elsewhere);
    }
    return true;
}

static bool add_scenarios(Model *model, const YamlNode *scenarios, Error *error) {
    Graph *graph = model->graph;
    double *numbers = ARENA_NEW(model->arena, double, scenarios->count);
    for (size_t i = 0; i < scenarios->count; i++) {
        numbers[i] = (double)i;
    }
    const NodeId scenario = study_parameter(&model->study, 0, numbers, graph);
    bool ok = true;
    for (size_t i = 0; ok && i < scenarios->count; i++) {
        ok = add_scenario(model, scenarios->keys[i]->text, scenarios->items[i],
                          NOT(EQUAL(scenario, NUMBER(numbers[i]))), error);
    }
    return ok;
}

static bool count_points(Model *model, Error *error) {
    double points = 1;
    for (size_t axis = 0; axis < model->study.rank; axis++) {
        points *= (double)model->study.axes[axis].count;
    }
    if (points > STUDY_MAX_POINTS) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "the study has %s points, and the limit is %s", text_number(points).text,
                     text_count(STUDY_MAX_POINTS).text);
        return error_hint(error, "every combination of scenarios, swept values and samples is run; "
                                 "to vary many parameters, use --samples alone");
    }
    model->graph->points = model->study.points = (size_t)points;
    return true;
}

bool scenarios_read(Model *model, Error *error) {
    const ModelOptions *options = &model->options;
    if (model->fluid && (options->sweep_count > 0 || options->samples || options->pool)) {
        error_record(error, STATUS_INPUT, (Place){0},
                     "--%s is for compartment models, and this one is a fluid",
                     options->samples ? "samples"
                     : options->pool  ? "pool"
                                      : "sweep");
        return error_hint(error, "make a run for each value, with --set");
    }
    // A fit is of the model as it is written. Scenarios are for the forecasts from it.
    const YamlNode *scenarios =
        model->options.purpose == PURPOSE_FIT ? NULL : yaml_get(model->root, "scenarios");
    return (!scenarios || add_scenario_axis(model, scenarios, error)) &&
           sweeps_read(model, error) && count_points(model, error) &&
           (!scenarios || scenarios->count == 0 || add_scenarios(model, scenarios, error)) &&
           samples_check_derived(model, error);
}
