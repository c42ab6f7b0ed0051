// What `episim devices` prints: each device, and how it fares in the self-test.
#ifndef EPISIM_SIMULATION_DEVICE_REPORT_H
#define EPISIM_SIMULATION_DEVICE_REPORT_H

#include "device/list.h"

void device_report(const DeviceList *list, bool as_json, Text *out);

#endif
