// Writing one JSON value, indented, into a Text.
#ifndef EPISIM_BASE_JSON_H
#define EPISIM_BASE_JSON_H

#include "base/text.h"

// Start one with `Json json = {.text = &text};`. The finished value ends with a newline.
typedef struct {
    Text *text;
    int depth;
    bool follows_item;
} Json;

// `key` names the member inside an object, and is NULL in an array or at the top.
void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);
void json_string(Json *json, const char *key, const char *value); // NULL is null
void json_number(Json *json, const char *key, double value);      // NaN and infinities are null
void json_count(Json *json, const char *key, uint64_t value);
void json_bool(Json *json, const char *key, bool value);

#endif
