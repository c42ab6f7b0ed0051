// Lists the cohorts and counts their hosts, and refuses a model that hosts cannot run.
#include "hosts/parts.h"

static bool refuse_size(const Hosts *hosts, const char *what, int limit, Error *error) {
    return error_at(error, yaml_get_key(hosts->model->root, "particles")->place,
                    "with 'particles', a model can have at most %s %s",
                    text_count((uint64_t)limit).text, what);
}

static void add_compartment(Hosts *hosts, const Symbol *symbol) {
    for (int64_t element = 0; element < symbol->elements; element++) {
        const Stock *stock = &symbol->stocks[element];
        for (int stage = 0; stage < stock->stages; stage++) {
            hosts->cohorts[stock->first_cell + stage].compartment = symbol;
            hosts->cohorts[stock->first_cell + stage].element = element;
        }
    }
}

static bool list_cohorts(Hosts *hosts, Error *error) {
    const Model *model = hosts->model;
    for (size_t cell = 0; cell < model->cells.count; cell++) {
        if (model_is_headcount(model, (int)cell)) {
            hosts->cohort_count = cell + 1;
        }
    }
    if (hosts->cohort_count - 1 > HOSTS_MAX_COHORTS) {
        return refuse_size(hosts, "counts, with its strata and stages", HOSTS_MAX_COHORTS, error);
    }
    hosts->cohorts = ARENA_NEW(model->arena, Cohort, hosts->cohort_count);
    for (size_t i = 0; i < model->symbols.count; i++) {
        if (model->symbols.items[i]->stocks) {
            add_compartment(hosts, model->symbols.items[i]);
        }
    }
    return true;
}

static bool count_hosts(Hosts *hosts, Error *error) {
    const Model *model = hosts->model;
    double total = 0;
    for (size_t i = 0; i < model->start.count; i++) {
        const Assignment start = model->start.items[i];
        if ((size_t)start.cell >= hosts->cohort_count || !hosts->cohorts[start.cell].compartment) {
            continue;
        }
        Cohort *cohort = &hosts->cohorts[start.cell];
        if (!graph_is_constant(model->graph, start.value)) {
            error_record(error, STATUS_INPUT, cohort->compartment->yaml->place,
                         "with 'particles', the initial value of %s must be one known number: "
                         "not drawn, and the same at every point of a sweep",
                         cohort->compartment->name);
            return error_hint(error, "move hosts in an event at the start, as in "
                                     "move: {from: S, to: I, count: poisson(2)}");
        }
        cohort->initial = (size_t)graph_value(model->graph, start.value);
        total += graph_value(model->graph, start.value);
    }
    if (total > HOSTS_MAX) {
        return refuse_size(hosts, "hosts in a replica", HOSTS_MAX, error);
    }
    hosts->count = (size_t)total;
    return total > 0 || error_at(error, yaml_get_key(model->root, "compartments")->place,
                                 "every compartment is empty, so there are no hosts to place");
}

static bool check_channels(const Hosts *hosts, Error *error) {
    const Model *model = hosts->model;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        if (channel->source < 0 && channel->changes.count > 0) {
            return error_at(error, channel->transition->place,
                            "with 'particles', '%s' cannot be counted: it changes no host",
                            channel->transition->name);
        }
    }
    return model->channels.count <= HOSTS_MAX_CHANNELS ||
           refuse_size(hosts, "transitions, with their strata, stages and branches",
                       HOSTS_MAX_CHANNELS, error);
}

bool cohorts_read(Hosts *hosts, Error *error) {
    return list_cohorts(hosts, error) && count_hosts(hosts, error) && check_channels(hosts, error);
}
