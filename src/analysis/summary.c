#include "analysis/summary.h"

#include "analysis/wording.h"

static const SummaryKind *const KINDS[] = {
    &ensemble_summary,
};

static const SummaryKind *find_kind(ResultReader *reader, Error *error) {
    const char *kind = result_reader_text(reader, "kind");
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (text_equal(KINDS[i]->kind, kind)) {
            return KINDS[i];
        }
    }
    error_record(error, STATUS_INPUT, (Place){0}, "'%s' is a result of an unknown kind, '%s'",
                 result_reader_path(reader), kind);
    return NULL;
}

static void describe_origin(ResultReader *reader, Text *out) {
    text_printf(out, "\nmade %s by episim %s\n", wording_attribute(reader, "created", out->arena),
                wording_attribute(reader, "episim_version", out->arena));
    text_printf(out, "  %s\n", wording_attribute(reader, "command", out->arena));
}

bool summary_describe(const char *path, bool with_origin, Text *out, Error *error) {
    ResultReader *reader = result_reader_open(path, error);
    const SummaryKind *kind = reader ? find_kind(reader, error) : NULL;
    const bool described = kind && kind->describe(reader, out, error);
    if (described && with_origin) {
        describe_origin(reader, out);
    }
    result_reader_close(reader);
    return described;
}

static void encode_common(ResultReader *reader, Json *json) {
    static const char *const texts[] = {"kind",   "model",   "description",    "precision",
                                        "device", "command", "episim_version", "created"};
    json_string(json, "file", result_reader_path(reader));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_string(json, texts[i], result_reader_text(reader, texts[i]));
    }
    json_number(json, "simulate_seconds", result_reader_number(reader, "simulate_seconds"));
}

bool summary_encode(const char *path, Json *json, Error *error) {
    ResultReader *reader = result_reader_open(path, error);
    const SummaryKind *kind = reader ? find_kind(reader, error) : NULL;
    if (kind) {
        encode_common(reader, json);
    }
    const bool encoded = kind && kind->encode(reader, json, error);
    result_reader_close(reader);
    return encoded;
}
