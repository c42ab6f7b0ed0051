#include "chart/svg.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

#define ELLIPSIS "…"

// In units of the font's size.
static double character_width(const char *at) {
    const unsigned char lead = (unsigned char)*at;
    if ((lead & 0xC0) == 0x80 || lead == 0xCC) { // a later byte, or a combining accent
        return 0;
    }
    if (lead >= 0x80) {
        return lead >= 0xE2 ? 1 : 0.66;
    }
    if (strchr(" ,.:;!|'()[]/-fijlrtI", lead)) {
        return 0.32;
    }
    return strchr("mwMW%@", lead) ? 0.9 : lead >= 'A' && lead <= 'Z' ? 0.72 : 0.57;
}

static double span_width(const char *start, const char *end, double size) {
    double width = 0;
    for (; start < end; start++) {
        width += character_width(start);
    }
    return width * size;
}

double svg_text_width(const char *text, int size) {
    return span_width(text, text + strlen(text), size);
}

Words svg_wrap(const char *text, int size, double room, size_t most, Arena *arena) {
    Words lines = {0};
    while (text && *text) {
        const char *end = text + strcspn(text, " ");
        while (*end) {
            const char *further = end + 1 + strcspn(end + 1, " ");
            if (lines.count + 1 < most && span_width(text, further, size) > room) {
                break;
            }
            end = further;
        }
        VECTOR_PUSH(arena, lines, text_copy(arena, text, (size_t)(end - text)));
        text = end + (*end == ' ');
    }
    return lines;
}

// Both ends stay, since labels often differ only at the end.
static const char *shortened(const char *text, double size, double room, Arena *arena) {
    const char *end = text + strlen(text);
    if (room <= 0 || span_width(text, end, size) <= room) {
        return text;
    }
    double left = room / size - character_width(ELLIPSIS);
    const char *tail = end;
    for (const char *at = end - 1; at > text && span_width(at, end, 1) <= 0.45 * left; at--) {
        tail = character_width(at) > 0 ? at : tail;
    }
    left -= span_width(tail, end, 1);
    const char *head = text;
    for (; head < tail && character_width(head) <= fmax(left, 0); head++) {
        left -= character_width(head);
    }
    return text_format(arena, "%.*s" ELLIPSIS "%s", (int)(head - text), text, tail);
}

static void add_escaped(Text *out, const char *text) {
    for (const char *at = utf8_printable(out->arena, text); *at; at++) {
        if (strchr("<>&", *at)) {
            text_add(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        } else if (strncmp(at, "\xEF\xBF\xBE", 3) == 0 || strncmp(at, "\xEF\xBF\xBF", 3) == 0) {
            text_add(out, "\xEF\xBF\xBD"); // XML forbids these two
            at += 2;
        } else {
            text_add_bytes(out, at, 1);
        }
    }
}

void svg_title(Text *out, const char *text) {
    text_add(out, "<title>");
    add_escaped(out, text);
    text_add(out, "</title>");
}

static void open_text(Text *out, double x, double y, const char *role, const Lettering *lettering) {
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    text_printf(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\" font-size=\"%d\" fill=\"#%06x\"%s%s",
                role, x, y, lettering->size, lettering->colour, anchors[lettering->anchor],
                lettering->bold ? " font-weight=\"bold\"" : "");
    if (lettering->angle) {
        text_printf(out, " transform=\"rotate(%d %.1f %.1f)\"", lettering->angle, x, y);
    }
}

void svg_text(Text *out, double x, double y, const char *text, Lettering lettering) {
    text = utf8_printable(out->arena, text);
    const double size = lettering.size * (lettering.bold ? BOLD_WIDENING : 1);
    const char *shown = shortened(text, size, lettering.room, out->arena);
    if (lettering.has_halo) { // a copy beneath, since not every viewer knows paint-order
        open_text(out, x, y, "halo", &lettering);
        text_add(out, " stroke=\"#ffffff\" stroke-width=\"3\">");
        add_escaped(out, shown);
        text_add(out, "</text>");
    }
    open_text(out, x, y, lettering.role, &lettering);
    text_add(out, ">");
    add_escaped(out, shown);
    if (shown != text) {
        svg_title(out, text);
    }
    text_add(out, "</text>\n");
}

void svg_point(Text *out, char command, double x, double y) {
    text_printf(out, "%c%.7g %.7g", command, round(10 * x) / 10, round(10 * y) / 10);
}
