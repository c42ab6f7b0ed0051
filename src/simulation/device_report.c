#include "simulation/device_report.h"

#include "base/json.h"
#include "simulation/selftest.h"

static const Precision PRECISIONS[] = {PRECISION_DOUBLE, PRECISION_SINGLE};

// How a device fares in one precision.
typedef struct {
    const char *problem;   // NULL if it is usable
    const char *hint;      // what to do, or NULL
    const char *self_test; // "passed", "failed", or NULL if it could not be run
    bool is_auto;
} Verdict;

typedef struct {
    const DeviceInfo *info;
    Verdict verdicts[COUNT_OF(PRECISIONS)];
} Entry;

static Verdict judge(Arena *arena, const DeviceInfo *info, Precision precision) {
    Verdict verdict = {.problem = device_obstacle(info, precision)};
    if (verdict.problem) {
        return verdict;
    }
    Error error;
    Device *device = device_open(info, &error);
    const bool passed = device && selftest_run(device, precision, &error);
    if (device) {
        verdict.self_test = passed ? "passed" : "failed";
    }
    if (!passed) {
        verdict.problem = text_format(arena, "%s", error.message);
        verdict.hint = error.hint[0] ? text_format(arena, "%s", error.hint) : NULL;
    }
    device_close(device);
    return verdict;
}

static void mark_auto(Arena *arena, const DeviceList *list, Precision precision, Entry *entries) {
    DeviceList ranked;
    Error none_usable;
    if (!device_select(arena, list, "auto", precision, &ranked, &none_usable)) {
        return;
    }
    for (size_t i = 0; i < ranked.count; i++) {
        Verdict *verdict = &entries[ranked.items[i].index].verdicts[precision];
        if (!verdict->problem) {
            verdict->is_auto = true;
            return;
        }
    }
}

static Entry *examine(Arena *arena, const DeviceList *list) {
    Entry *entries = ARENA_NEW(arena, Entry, list->count);
    for (size_t p = 0; p < COUNT_OF(PRECISIONS); p++) {
        for (size_t i = 0; i < list->count; i++) {
            entries[i].info = &list->items[i];
            entries[i].verdicts[PRECISIONS[p]] = judge(arena, &list->items[i], PRECISIONS[p]);
        }
        mark_auto(arena, list, PRECISIONS[p], entries);
    }
    return entries;
}

static const char *yes_no(bool value) {
    return value ? "yes" : "no";
}

static void describe_verdict(const Verdict *verdict, Precision precision, Text *out) {
    text_printf(out, "    %-10s", precision_name(precision));
    if (verdict->problem) {
        text_printf(out, "unusable: %s\n", verdict->problem);
    } else {
        text_printf(out, "usable, self-test passed%s\n",
                    verdict->is_auto ? "; auto takes this device" : "");
    }
    if (verdict->hint) {
        text_printf(out, "%14shint: %s\n", "", verdict->hint);
    }
}

static void describe_entry(const Entry *entry, Text *out) {
    const DeviceInfo *info = entry->info;
    text_printf(out, "%s%-4zu%s (%s)\n", info->index ? "\n" : "", info->index, info->name,
                device_type_name(info->type));
    text_printf(out, "    platform  %s, driver %s\n", info->platform, info->driver);
    text_printf(out, "    compute   %u units at %u MHz, groups of up to %zu, ", info->compute_units,
                info->megahertz, info->max_group);
    text_printf(out, "vector width %u (single), %u (double)\n", info->float_width,
                info->double_width);
    text_printf(out, "    memory    %s%s, largest buffer %s, local %s\n",
                text_size(info->memory).text,
                info->shares_host_memory ? " shared with the host" : "",
                text_size(info->largest_buffer).text, text_size(info->local_memory).text);
    text_printf(out, "    features  fp64 %s, exact fp32 divide %s, fp32 denormals %s, ",
                yes_no(info->fp64), yes_no(info->exact_single_divide),
                yes_no(info->single_denormals));
    text_printf(out, "64-bit atomics %s\n", yes_no(info->atomics64));
    for (size_t p = 0; p < COUNT_OF(PRECISIONS); p++) {
        describe_verdict(&entry->verdicts[PRECISIONS[p]], PRECISIONS[p], out);
    }
}

static void write_verdict(const Verdict *verdict, Precision precision, Json *json) {
    json_begin_object(json, precision_name(precision));
    json_bool(json, "usable", !verdict->problem);
    json_string(json, "problem", verdict->problem);
    json_string(json, "hint", verdict->hint);
    json_string(json, "self_test", verdict->self_test);
    json_bool(json, "auto", verdict->is_auto);
    json_end_object(json);
}

static void write_entry(const Entry *entry, Json *json) {
    const DeviceInfo *info = entry->info;
    json_begin_object(json, NULL);
    json_count(json, "index", info->index);
    json_string(json, "name", info->name);
    json_string(json, "type", device_type_name(info->type));
    json_string(json, "platform", info->platform);
    json_string(json, "driver", info->driver);
    json_count(json, "compute_units", info->compute_units);
    json_count(json, "megahertz", info->megahertz);
    json_count(json, "max_group", info->max_group);
    json_count(json, "float_width", info->float_width);
    json_count(json, "double_width", info->double_width);
    json_count(json, "memory", info->memory);
    json_count(json, "largest_buffer", info->largest_buffer);
    json_count(json, "local_memory", info->local_memory);
    json_bool(json, "shares_host_memory", info->shares_host_memory);
    json_bool(json, "fp64", info->fp64);
    json_bool(json, "exact_single_divide", info->exact_single_divide);
    json_bool(json, "single_denormals", info->single_denormals);
    json_bool(json, "atomics64", info->atomics64);
    for (size_t p = 0; p < COUNT_OF(PRECISIONS); p++) {
        write_verdict(&entry->verdicts[PRECISIONS[p]], PRECISIONS[p], json);
    }
    json_end_object(json);
}

void device_report(const DeviceList *list, bool as_json, Text *out) {
    const Entry *entries = examine(out->arena, list);
    if (as_json) {
        Json json = {.text = out};
        json_begin_array(&json, NULL);
        for (size_t i = 0; i < list->count; i++) {
            write_entry(&entries[i], &json);
        }
        json_end_array(&json);
    } else {
        for (size_t i = 0; i < list->count; i++) {
            describe_entry(&entries[i], out);
        }
    }
}
