#include "sph/tracer.h"

#include <string.h>

static bool read_source(const SettingReader *reader, const YamlNode *node, const Domain *domain,
                        Tracer *tracer) {
    const char *what = "a source";
    TracerSource source = {.place = node->place};
    if (!yaml_check_keys(node, YAML_WORDS("at", "radius", "rate"), what, reader->error) ||
        !setting_vector(reader, node, "at", what, source.at) ||
        !setting_number(reader, node, "radius", NULL, SETTING_POSITIVE, &source.radius) ||
        !domain_check_point(domain, source.at, source.place, reader->error)) {
        return false;
    }
    const YamlNode *rate = yaml_require(node, "rate", what, reader->error);
    source.rate = rate ? profile_of_time(reader, rate, "'rate'") : NULL;
    VECTOR_PUSH(reader->arena, tracer->sources, source);
    return source.rate != NULL;
}

static const Probe *find_probe(const Probes *probes, const YamlNode *name, Error *error) {
    Suggestion suggestion = {.typed = name->text};
    for (size_t i = 0; i < probes->sets.count; i++) {
        if (text_equal(probes->sets.items[i].name, name->text)) {
            return &probes->sets.items[i];
        }
        suggestion_offer(&suggestion, probes->sets.items[i].name);
    }
    error_record(error, STATUS_INPUT, name->place, "there is no probe '%s'", name->text);
    error_suggest(error, &suggestion);
    return NULL;
}

static bool read_each(const SettingReader *reader, const YamlNode *node, const Probes *probes,
                      Tracer *tracer) {
    TracerSource source = {0};
    if (!yaml_check_keys(node, YAML_WORDS("each", "radius"), "'sources'", reader->error) ||
        !yaml_expect(yaml_get(node, "each"), YAML_SCALAR, "'each'", reader->error) ||
        !setting_number(reader, node, "radius", NULL, SETTING_POSITIVE, &source.radius)) {
        return false;
    }
    tracer->each = find_probe(probes, yaml_get(node, "each"), reader->error);
    if (!tracer->each) {
        return false;
    }
    tracer->channels = tracer->each->count;
    for (size_t i = 0; i < tracer->channels; i++) {
        const ProbePoint *point = &probes->points.items[tracer->each->first + i];
        memcpy(source.at, point->at, sizeof source.at);
        source.place = point->place;
        VECTOR_PUSH(reader->arena, tracer->sources, source);
    }
    return true;
}

static bool read_sources(const SettingReader *reader, const YamlNode *node, const Domain *domain,
                         const Probes *probes, Tracer *tracer) {
    if (yaml_get(node, "each")) {
        return read_each(reader, node, probes, tracer);
    }
    const YamlNode *list = yaml_as_sequence(reader->arena, node);
    for (size_t i = 0; i < list->count; i++) {
        if (!read_source(reader, list->items[i], domain, tracer)) {
            return false;
        }
    }
    return true;
}

// By default it is the last quarter of the run.
static bool read_window(const SettingReader *reader, const YamlNode *mapping, Tracer *tracer) {
    const Timeline *time = &reader->model->time;
    const YamlNode *node = yaml_get(mapping, "window");
    double end = time->outputs[time->count - 1], slack = 1e-9 * (end - time->start);
    double from = end - (end - time->start) / 4, to = end;
    if (node && (!yaml_check_keys(node, YAML_WORDS("from", "to"), "'window'", reader->error) ||
                 !setting_number(reader, node, "from", "'window'", SETTING_ANY, &from) ||
                 !setting_number(reader, node, "to", NULL, SETTING_ANY, &to))) {
        return false;
    }
    size_t first = 0, after = 0;
    for (size_t i = 0; i < time->count; i++) {
        first += time->outputs[i] < from - slack;
        after += time->outputs[i] <= to + slack;
    }
    if (after < first + 2) {
        error_record(reader->error, STATUS_INPUT, (node ? node : mapping)->place,
                     "the window for the transfer matrix, from %g to %g, must hold at least two "
                     "output times",
                     from, to);
        return error_hint(reader->error, "widen it with 'window: {from: ...}', or shorten the "
                                         "step of 'time'");
    }
    tracer->window[0] = first;
    tracer->window[1] = after - 1;
    return true;
}

static bool read_start_or_window(const SettingReader *reader, const YamlNode *node,
                                 Tracer *tracer) {
    const YamlNode *initial = yaml_get(node, "initial");
    const YamlNode *misplaced = yaml_get_key(node, tracer->each ? "initial" : "window");
    if (misplaced) {
        return error_at(reader->error, misplaced->place,
                        "'%s' is for a tracer %s 'sources: {each: PROBE}'", misplaced->text,
                        tracer->each ? "without" : "with");
    }
    if (tracer->each) {
        return read_window(reader, node, tracer);
    }
    tracer->initial = initial ? profile_of_place(reader, initial, "'initial'") : NULL;
    return !initial || tracer->initial;
}

// Its results lie beside the fluid's own.
static bool check_name(const SettingReader *reader, const YamlNode *key) {
    static const char *const taken[] = {"velocity", "pressure",   "density",        "position",
                                        "id",       "mass",       "kinetic_energy", "top_speed",
                                        "momentum", "extent_min", "extent_max",     "time",
                                        "point",    "point_2",    "axis",           "particles"};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        if (text_equal(key->text, taken[i])) {
            return error_at(reader->error, key->place,
                            "a tracer cannot be called '%s': the result uses that name", key->text);
        }
    }
    return setting_check_name(reader, key, "tracer");
}

static bool read_tracer(const SettingReader *reader, const YamlNode *node, const Domain *domain,
                        const Probes *probes, Tracer *tracer) {
    const char *what = text_format(reader->arena, "tracer '%s'", tracer->name);
    return yaml_check_keys(node, YAML_WORDS("initial", "diffusivity", "decay", "sources", "window"),
                           what, reader->error) &&
           setting_number(reader, node, "diffusivity", NULL, SETTING_NOT_NEGATIVE,
                          &tracer->diffusivity) &&
           setting_number(reader, node, "decay", NULL, SETTING_NOT_NEGATIVE, &tracer->decay) &&
           read_sources(reader, yaml_get(node, "sources"), domain, probes, tracer) &&
           read_start_or_window(reader, node, tracer);
}

bool tracers_read(const SettingReader *reader, const YamlNode *section, const Domain *domain,
                  const Probes *probes, Tracers *tracers) {
    if (section && !yaml_expect(section, YAML_MAPPING, "'tracers'", reader->error)) {
        return false;
    }
    for (size_t i = 0; section && i < section->count; i++) {
        const YamlNode *key = section->keys[i];
        Tracer tracer = {
            .name = key->text, .first_channel = tracers_channels(tracers), .channels = 1};
        if (!check_name(reader, key) ||
            !read_tracer(reader, section->items[i], domain, probes, &tracer)) {
            return false;
        }
        VECTOR_PUSH(reader->arena, *tracers, tracer);
        if (tracers_channels(tracers) > TRACER_MAX_CHANNELS) {
            return error_at(reader->error, key->place,
                            "too many tracers: the limit is %d, counting each source of 'each'",
                            TRACER_MAX_CHANNELS);
        }
    }
    return true;
}

size_t tracers_channels(const Tracers *tracers) {
    const Tracer *last = tracers->count > 0 ? &tracers->items[tracers->count - 1] : NULL;
    return last ? last->first_channel + last->channels : 0;
}
