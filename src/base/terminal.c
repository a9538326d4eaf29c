#include "base/terminal.h"

#include "base/bytes.h"
#include "base/utf8.h"

static bool is_control(uint32_t code)
{
    bool sets_direction = (code >= 0x2028 && code <= 0x202e) ||
                          (code >= 0x2066 && code <= 0x2069) || code == 0x200e || code == 0x200f ||
                          code == 0x061c;

    return code < ' ' || (code >= 0x7f && code < 0xa0) || sets_direction;
}

/* Whether all eight bytes are printable ASCII. The top bit of a byte is set by adding 1 if it is
 * 0x7f, and by taking a space away if it is less. */
static bool are_printable(uint64_t word)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    return !((word | (word + ones) | (word - ' ' * ones)) & 0x80 * ones);
}

static size_t harmless_length(pfw_bytes text)
{
    const size_t word = sizeof(uint64_t);
    size_t length = 0;

    while (length + word <= text.length && are_printable(pfw_load_u64(text.data + length)))
        length += word;
    if (length && length + word > text.length &&
        are_printable(pfw_load_u64(text.data + text.length - word)))
        return text.length;

    while (length < text.length) {
        uint32_t code = (unsigned char)text.data[length];
        size_t size = code < 0x80 ? 1 : pfw_utf8_decode(pfw_bytes_after(text, length), &code);

        if (size == 0 || is_control(code))
            break;
        length += size;
    }
    return length;
}

/* Writes what stands for a control character of one byte, or for a byte that is not UTF-8. */
typedef void byte_escaper(pfw_buffer *out, unsigned char byte);

static void escape(pfw_buffer *out, pfw_bytes text, byte_escaper *escape_byte)
{
    while (text.length) {
        size_t length = harmless_length(text);
        uint32_t code = 0;

        if (length) {
            pfw_buffer_add(out, (pfw_bytes){text.data, length});
        } else if ((length = pfw_utf8_decode(text, &code)) > 1) {
            pfw_buffer_format(out, "\\u%04x", (unsigned)code);
        } else {
            escape_byte(out, (unsigned char)text.data[0]);
            length = 1;
        }
        text = pfw_bytes_after(text, length);
    }
}

static void escape_in_text(pfw_buffer *out, unsigned char byte)
{
    if (byte == '\n')
        pfw_buffer_add_text(out, "\\n");
    else if (byte == '\t')
        pfw_buffer_add_text(out, "\\t");
    else if (byte == '\r')
        pfw_buffer_add_text(out, "\\r");
    else
        pfw_buffer_format(out, "\\x%02x", byte);
}

static void escape_in_message(pfw_buffer *out, unsigned char byte)
{
    if (byte == '\n')
        pfw_buffer_add_byte(out, '\n');
    else
        escape_in_text(out, byte);
}

static void escape_in_json(pfw_buffer *out, unsigned char byte)
{
    /* Valid JSON has bytes below the space only between tokens, and others only in strings. */
    if (byte < ' ')
        pfw_buffer_add_byte(out, byte == '\n' ? '\n' : ' ');
    else
        pfw_buffer_format(out, "\\u%04x", byte);
}

void pfw_terminal_text(pfw_buffer *out, pfw_bytes text)
{
    escape(out, text, escape_in_text);
}

void pfw_terminal_message(pfw_buffer *out, pfw_bytes text)
{
    escape(out, text, escape_in_message);
}

void pfw_terminal_json(pfw_buffer *out, pfw_bytes json)
{
    escape(out, json, escape_in_json);
}
