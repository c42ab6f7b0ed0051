// Lists the cohorts of a model on a network, reads what its result is to hold of each person, and
// refuses what individuals cannot do.
#include "individuals/individuals.h"
#include "model/rows.h"

enum { MOST_COHORTS = 20000, USUAL_MOST_MARKS = 1 << 27 };

static bool list_cohorts(Individuals *individuals, Error *error) {
    const Model *model = individuals->model;
    for (size_t cell = 0; cell < model->cells.count; cell++) {
        if (model_is_headcount(model, (int)cell)) {
            individuals->cohort_count = cell + 1;
        }
    }
    if (individuals->cohort_count > MOST_COHORTS) {
        return error_at(error, yaml_get_key(model->root, "compartments")->place,
                        "on a network, a model can have at most %s counts, with its strata and "
                        "stages",
                        text_count(MOST_COHORTS).text);
    }
    PeopleCohort *cohorts = ARENA_NEW(model->arena, PeopleCohort, individuals->cohort_count);
    for (size_t cell = 0; cell < individuals->cohort_count; cell++) {
        cohorts[cell].number = ABSENT;
    }
    int number = 0;
    for (size_t i = 0; i < model->symbols.count; i++) {
        const Symbol *symbol = model->symbols.items[i];
        for (int64_t element = 0; symbol->chains && element < symbol->elements; element++) {
            const StageChain *chain = &symbol->chains[element];
            for (int stage = 0; stage < chain->stages; stage++) {
                cohorts[chain->first_cell + stage] = (PeopleCohort){symbol, element, number, false};
            }
        }
        number += symbol->chains != NULL;
    }
    individuals->cohorts = cohorts;
    return true;
}

static bool check_channels(const Model *model, Error *error) {
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        if (channel->arrivals.count > 0) {
            return error_at(error, channel->transition->place,
                            "on a network, '%s' cannot add people: a new one would have no edges",
                            channel->transition->name);
        }
        if (channel->source < 0 && channel->changes.count > 0) {
            return error_at(error, channel->transition->place,
                            "on a network, '%s' cannot be counted: it changes nobody's compartment",
                            channel->transition->name);
        }
    }
    return true;
}

// `rate: beta * neighbours(I)` is most likely meant for each person.
static void warn_of_shared_rates(Model *model) {
    const Symbol *warned = NULL;
    for (size_t i = 0; i < model->channels.count; i++) {
        const Channel *channel = &model->channels.items[i];
        const YamlNode *rate = yaml_get(channel->transition->yaml, "rate");
        if (rate && channel->transition != warned && channel->needs.count > 0 &&
            graph_depends(model->graph, channel->rate, DEPENDS_NEIGHBOURS) &&
            !algebra_vanishes_with(model->graph, channel->rate,
                                   channel->needs.items[0].available)) {
            warned = channel->transition;
            model_warn(model, rate->place,
                       "if this is the rate for each person, write 'per_capita' in place of 'rate'",
                       "this rate is shared among all of %s: each has it divided by their number",
                       yaml_get(warned->yaml, "from")->text);
        }
    }
}

// Notes the cohorts from which events pick people.
static bool list_picked(Individuals *individuals, Error *error) {
    const Model *model = individuals->model;
    for (size_t i = 0; i < model->transfers.count; i++) {
        individuals->cohorts[model->transfers.items[i].from].is_picked = true;
        individuals->has_moves = true;
    }
    for (size_t i = 0; i < model->row_events.count; i++) {
        const RowEvent *event = model->row_events.items[i];
        for (size_t k = 0; k < event->items.count; k++) {
            const RowItem *item = &event->items.items[k];
            if (item->kind == ITEM_SET_COUNT || item->from.members == 0) {
                return people_refuse_new(event->symbol->place, error);
            }
            for (size_t c = 0; item->kind != ITEM_SET_VARIABLE && c < item->from.chains.count;
                 c++) {
                const StageChain *chain = &item->from.chains.items[c];
                for (int stage = 0; stage < chain->stages; stage++) {
                    individuals->cohorts[chain->first_cell + stage].is_picked = true;
                }
                individuals->has_moves = true;
            }
        }
    }
    return true;
}

static bool read_wanted(const Model *model, const char *key, Wanted *wanted, Error *error) {
    const YamlNode *node = yaml_get(yaml_get(model->root, "network"), key);
    bool is_wanted = true;
    if (node && !yaml_boolean(node, text_format(model->arena, "'%s'", key), &is_wanted, error)) {
        return false;
    }
    // Only a whole run has a result with room for people.
    const bool is_run = model->options.purpose == PURPOSE_RUN && !model->options.is_open;
    *wanted = !is_run || !is_wanted ? UNWANTED : node ? WANTED : WANTED_IF_SMALL;
    return true;
}

static void list_marked(Individuals *individuals, Wanted wanted) {
    Model *model = individuals->model;
    for (size_t i = 0; wanted != UNWANTED && i < model->recorded.count; i++) {
        if (model->recorded.items[i].symbol->chains) {
            VECTOR_PUSH(model->arena, individuals->marked, model->recorded.items[i].symbol);
        }
    }
    const double marks = (double)individuals->marked.count * (double)model->contacts->people *
                         (double)model->graph->points;
    if (wanted == WANTED_IF_SMALL && marks > USUAL_MOST_MARKS) {
        individuals->marked.count = 0;
        model_warn(model, yaml_get_key(model->root, "network")->place,
                   "write 'ever: true' or 'ever: false' under 'network', or record fewer "
                   "compartments",
                   "each person's chance of ever being in a compartment is left out: it would be "
                   "%s numbers",
                   text_count((uint64_t)marks).text);
    }
}

const void *individuals_read(Model *model, Error *error) {
    Individuals *individuals = ARENA_NEW(model->arena, Individuals, 1);
    *individuals = (Individuals){.model = model, .shape = ARENA_NEW(model->arena, StateShape, 1)};
    Wanted ever = UNWANTED;
    if (!list_cohorts(individuals, error) || !check_channels(model, error) ||
        !list_picked(individuals, error) || !read_wanted(model, "ever", &ever, error) ||
        !read_wanted(model, "line_list", &individuals->line_list, error)) {
        return NULL;
    }
    list_marked(individuals, ever);
    warn_of_shared_rates(model);
    if (model->people->sums.count == 0) {
        model_warn(model, yaml_get_key(model->root, "network")->place,
                   "for contact along its edges, write a rate such as beta * neighbours(I)",
                   "nothing reads neighbours(), so the network's edges change no transition");
    }
    return individuals;
}
