// The models that are built into episim, each with the files that it needs.
#ifndef EPISIM_JOB_EXAMPLES_H
#define EPISIM_JOB_EXAMPLES_H

#include "base/embedded.h"
#include "base/error.h"

typedef struct {
    const char *name;   // such as "classroom"
    const char *folder; // under models/: "", or with a slash at its end
    const char *description;
    // The model, then its bases and tables. The names are paths from the model's folder.
    VECTOR(EmbeddedFile) files;
    // What runs it, in order: a model that reads another's result needs that run first.
    Words commands;
} Example;

typedef VECTOR(Example) Examples;

// `with_producers` adds to an example's files the models whose results it reads.
bool examples_list(Arena *arena, bool with_producers, Examples *examples, Error *error);

// The name may have a folder and an ending, as "models/sir.yaml" has.
const Example *examples_find(const Examples *examples, const char *name, Arena *arena,
                             Error *error);

#endif
