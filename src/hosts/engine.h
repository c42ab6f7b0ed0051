// Runs the kernels of hosts behind an ensemble's stepper.
#ifndef EPISIM_HOSTS_ENGINE_H
#define EPISIM_HOSTS_ENGINE_H

#include "ensemble/ensemble.h"
#include "hosts/hosts.h"

// For the options' own `driver`. It lives in the model's arena.
const StepperDriver *hosts_driver(const Hosts *hosts, const EnsembleOptions *options);

#endif
