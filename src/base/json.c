#include "base/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/utf8.h"

// File names need not be UTF-8, but JSON must be.
static void add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    while (*string) {
        const size_t length = utf8_sequence_length(string);
        if (length == 0) {
            text_add(text, "\\ufffd");
        } else if (*string == '"' || *string == '\\') {
            text_printf(text, "\\%c", *string);
        } else if ((unsigned char)*string < ' ' || *string == '\x7f') {
            text_printf(text, "\\u%04x", (unsigned)*string);
        } else {
            text_add_bytes(text, string, length);
        }
        string += length ? length : 1;
    }
    text_add(text, "\"");
}

static void new_line(Json *json) {
    text_printf(json->text, "\n%*s", 2 * json->depth, "");
}

static void begin_item(Json *json, const char *key) {
    if (json->depth > 0) {
        text_add(json->text, json->follows_item ? "," : "");
        new_line(json);
    }
    if (key) {
        add_quoted(json->text, key);
        text_add(json->text, ": ");
    }
}

static void end_item(Json *json) {
    json->follows_item = true;
    if (json->depth == 0) {
        new_line(json);
    }
}

static void add_literal(Json *json, const char *key, const char *literal) {
    begin_item(json, key);
    text_add(json->text, literal);
    end_item(json);
}

static void begin_container(Json *json, const char *key, const char *bracket) {
    begin_item(json, key);
    text_add(json->text, bracket);
    json->depth++;
    json->follows_item = false;
}

static void end_container(Json *json, const char *bracket) {
    json->depth--;
    if (json->follows_item) {
        new_line(json);
    }
    text_add(json->text, bracket);
    end_item(json);
}

void json_begin_object(Json *json, const char *key) {
    begin_container(json, key, "{");
}

void json_end_object(Json *json) {
    end_container(json, "}");
}

void json_begin_array(Json *json, const char *key) {
    begin_container(json, key, "[");
}

void json_end_array(Json *json) {
    end_container(json, "]");
}

void json_string(Json *json, const char *key, const char *value) {
    if (!value) {
        add_literal(json, key, "null");
        return;
    }
    begin_item(json, key);
    add_quoted(json->text, value);
    end_item(json);
}

void json_number(Json *json, const char *key, double value) {
    const ShortText number = text_number(value);
    add_literal(json, key, isfinite(value) ? number.text : "null");
}

void json_count(Json *json, const char *key, uint64_t value) {
    begin_item(json, key);
    text_printf(json->text, "%" PRIu64, value);
    end_item(json);
}

void json_bool(Json *json, const char *key, bool value) {
    add_literal(json, key, value ? "true" : "false");
}
