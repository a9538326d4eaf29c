#include "base/json_string.h"

#include "base/number.h"
#include "base/utf8.h"

enum {
    UNIT_ESCAPE_BYTES = 6, /* \uXXXX */
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
};

static const char escape_letters[] = "\"\\bfnrt/";
static const char escape_meanings[] = "\"\\\b\f\n\r\t/";
static const char hex_digits[] = "0123456789abcdef";

static bool read_unit(pfw_bytes text, uint32_t *unit)
{
    if (text.length < UNIT_ESCAPE_BYTES || !pfw_bytes_starts_with(text, "\\u"))
        return false;

    *unit = 0;
    for (size_t at = 2; at < UNIT_ESCAPE_BYTES; at++) {
        char byte = text.data[at];
        int letter = byte | 0x20;

        if (!pfw_is_digit(byte) && (letter < 'a' || letter > 'f'))
            return false;
        *unit = *unit << 4 | (uint32_t)(pfw_is_digit(byte) ? byte - '0' : letter - 'a' + 10);
    }
    return true;
}

pfw_json_escape pfw_json_read_escape(pfw_bytes text)
{
    const char *letter =
        text.length > 1 ? memchr(escape_letters, text.data[1], sizeof escape_letters - 1) : NULL;
    uint32_t unit;
    uint32_t low;

    if (letter)
        return (pfw_json_escape){(uint32_t)escape_meanings[letter - escape_letters], 2, true};
    if (!read_unit(text, &unit))
        return (pfw_json_escape){'\\', 1, false};
    if (!pfw_is_surrogate(unit))
        return (pfw_json_escape){unit, UNIT_ESCAPE_BYTES, true};

    if (unit >= FIRST_LOW_SURROGATE || !read_unit(pfw_bytes_after(text, UNIT_ESCAPE_BYTES), &low) ||
        !pfw_is_surrogate(low) || low < FIRST_LOW_SURROGATE)
        return (pfw_json_escape){PFW_REPLACEMENT_CHARACTER, UNIT_ESCAPE_BYTES, false};

    uint32_t offset = (unit - FIRST_HIGH_SURROGATE) << 10 | (low - FIRST_LOW_SURROGATE);
    return (pfw_json_escape){0x10000 + offset, 2 * UNIT_ESCAPE_BYTES, true};
}

/* Takes from the front of a string either one escape, decoded into room, or all before the next. */
static pfw_bytes take_piece(pfw_bytes *escaped, char room[PFW_UTF8_MAX_BYTES])
{
    if (escaped->data[0] == '\\') {
        pfw_json_escape escape = pfw_json_read_escape(*escaped);

        *escaped = pfw_bytes_after(*escaped, escape.length);
        return (pfw_bytes){room, pfw_utf8_encode(escape.code_point, room)};
    }

    const char *backslash = memchr(escaped->data, '\\', escaped->length);
    pfw_bytes piece = {escaped->data,
                       backslash ? (size_t)(backslash - escaped->data) : escaped->length};

    *escaped = pfw_bytes_after(*escaped, piece.length);
    return piece;
}

void pfw_json_unescape(pfw_buffer *out, pfw_bytes escaped)
{
    char room[PFW_UTF8_MAX_BYTES];

    while (escaped.length)
        pfw_buffer_add(out, take_piece(&escaped, room));
}

bool pfw_json_stands_for(pfw_bytes escaped, pfw_bytes plain)
{
    char room[PFW_UTF8_MAX_BYTES];

    while (escaped.length) {
        pfw_bytes piece = take_piece(&escaped, room);

        if (piece.length > plain.length || memcmp(piece.data, plain.data, piece.length) != 0)
            return false;
        plain = pfw_bytes_after(plain, piece.length);
    }
    return plain.length == 0;
}

/* For a code point below 256. */
static void write_escape(pfw_buffer *out, uint32_t code_point)
{
    const char *meaning = memchr(escape_meanings, (int)code_point, sizeof escape_meanings - 1);

    pfw_buffer_add_byte(out, '\\');
    if (meaning) {
        pfw_buffer_add_byte(out, escape_letters[meaning - escape_meanings]);
        return;
    }
    pfw_buffer_add_text(out, "u00");
    pfw_buffer_add_byte(out, hex_digits[code_point >> 4]);
    pfw_buffer_add_byte(out, hex_digits[code_point & 0xf]);
}

/* Writes the character that starts the text, escaped if it is below least_raw, and returns the
 * length that it had. */
static size_t write_character(pfw_buffer *out, pfw_bytes text, uint32_t least_raw)
{
    uint32_t code_point;
    size_t length = pfw_utf8_decode(text, &code_point);

    if (length == 0) {
        pfw_buffer_add_text(out, "\xef\xbf\xbd");
        return 1;
    }
    if (code_point < least_raw)
        write_escape(out, code_point);
    else
        pfw_buffer_add(out, (pfw_bytes){text.data, length});
    return length;
}

/* Copies the plain bytes that start the text, and returns the rest. */
static pfw_bytes copy_plain(pfw_buffer *out, pfw_bytes text)
{
    if (text.length == 0)
        return text;

    size_t length = (size_t)(pfw_json_skip_plain(text.data, text.data + text.length) - text.data);

    pfw_buffer_add(out, (pfw_bytes){text.data, length});
    return pfw_bytes_after(text, length);
}

void pfw_json_write_string(pfw_buffer *out, pfw_bytes text)
{
    /* JSON would allow DEL and the C1 controls, but a terminal may act on them. */
    const uint32_t after_controls = 0xa0;

    pfw_buffer_add_byte(out, '"');
    for (text = copy_plain(out, text); text.length; text = copy_plain(out, text))
        text = pfw_bytes_after(text, write_character(out, text, after_controls));
    pfw_buffer_add_byte(out, '"');
}

static size_t repair_escape(pfw_buffer *out, pfw_bytes text)
{
    pfw_json_escape escape = pfw_json_read_escape(text);

    if (escape.is_strict)
        pfw_buffer_add(out, (pfw_bytes){text.data, escape.length});
    else
        pfw_buffer_add_text(out, escape.code_point == '\\' ? "\\\\" : "\\ufffd");
    return escape.length;
}

size_t pfw_json_repair_string(pfw_buffer *out, pfw_bytes escaped)
{
    pfw_bytes rest = escaped;

    pfw_buffer_add_byte(out, '"');
    for (rest = copy_plain(out, rest); rest.length && rest.data[0] != '"';
         rest = copy_plain(out, rest)) {
        bool is_escape = rest.data[0] == '\\';

        rest = pfw_bytes_after(rest, is_escape ? repair_escape(out, rest)
                                               : write_character(out, rest, ' '));
    }
    pfw_buffer_add_byte(out, '"');
    return escaped.length - rest.length;
}
