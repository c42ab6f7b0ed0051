#include <stdio.h>

#include "cli/terminal.h"
#include "simulation/device_report.h"

typedef struct {
    bool json;
} Settings;

static const Option OPTIONS[] = {
    OPTION("json", FLAG, Settings, json, .help = "print the list as JSON"),
    {0},
};

static bool run(const Invocation *invocation, Error *error) {
    const Settings *settings = invocation->settings;
    DeviceList list;
    if (!device_list(invocation->arena, &list, error)) {
        return false;
    }
    if (list.note) {
        terminal_note(list.note);
    }
    Text out = {.arena = invocation->arena};
    device_report(&list, settings->json, &out);
    fputs(text_string(&out), stdout);
    return true;
}

const Command devices_command = {
    .name = "devices",
    .summary = "list the CPUs and GPUs that episim can run on",
    .description =
        "Lists the CPUs and GPUs, tests their arithmetic, and says which one episim uses\n"
        "by default. To use another, give --device or set EPISIM_DEVICE. The value can be\n"
        "cpu, gpu, the number of a device in this list, or part of its name.\n",
    .examples = "  episim devices\n"
                "  episim devices --json\n",
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
