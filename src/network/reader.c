// The constants of a `network` section.
#include "network/reader.h"

#include <math.h>

bool reader_number(const NetworkReader *reader, const YamlNode *mapping, const char *key,
                   double least, double most, double *value) {
    const ContactsRequest *request = reader->request;
    const YamlNode *yaml = yaml_get(mapping, key);
    if (!yaml) {
        return true;
    }
    if (!request->constant(request->context, yaml, reader_key(reader, key), value, reader->error)) {
        return false;
    }
    return (*value >= least && *value <= most) ||
           error_at(reader->error, yaml->place, "'%s' is %s, but must be at %s %s", key,
                    text_number(*value).text, *value < least ? "least" : "most",
                    text_number(*value < least ? least : most).text);
}

bool reader_whole(const NetworkReader *reader, const YamlNode *mapping, const char *key,
                  double least, double most, double *value) {
    return reader_number(reader, mapping, key, least, most, value) &&
           (*value == floor(*value) ||
            error_at(reader->error, yaml_get(mapping, key)->place,
                     "'%s' is %s, but must be a whole number", key, text_number(*value).text));
}
