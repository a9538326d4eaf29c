#include "base/utf8.h"

#include "base/bytes.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

size_t pfw_utf8_decode(pfw_bytes text, uint32_t *code_point)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;

    if (text.length == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || text.length < length)
        return 0;

    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t at = 1; at < length; at++) {
        if ((bytes[at] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[at] & 0x3f);
    }
    if (value < least_of_length[length] || value > 0x10ffff || pfw_is_surrogate(value))
        return 0;
    *code_point = value;
    return length;
}

size_t pfw_utf8_encode(uint32_t code_point, char bytes[PFW_UTF8_MAX_BYTES])
{
    static const unsigned char mark_of_length[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);

    for (size_t at = length - 1; at > 0; at--) {
        bytes[at] = (char)(0x80 | (code_point & 0x3f));
        code_point >>= 6;
    }
    bytes[0] = (char)(mark_of_length[length] | code_point);
    return length;
}

bool pfw_utf8_is_valid(pfw_bytes text)
{
    while (text.length) {
        uint32_t code_point;
        bool is_ascii_word = text.length >= 8 && !(pfw_load_u64(text.data) & HIGH_BITS);
        size_t length = is_ascii_word ? 8 : pfw_utf8_decode(text, &code_point);

        if (length == 0)
            return false;
        text = pfw_bytes_after(text, length);
    }
    return true;
}

pfw_bytes pfw_without_byte_order_mark(pfw_bytes text)
{
    bool has_mark = pfw_bytes_starts_with(text, PFW_BYTE_ORDER_MARK);

    return has_mark ? pfw_bytes_after(text, strlen(PFW_BYTE_ORDER_MARK)) : text;
}
