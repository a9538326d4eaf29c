#include "base/json.h"
#include "base/number.h"

/* Each of these writes the token that starts the text, and returns the length that it had. */

static size_t repair_commas(pfw_buffer *out, pfw_bytes text)
{
    size_t length = 0;

    while (length < text.length &&
           (text.data[length] == ',' || pfw_json_is_space(text.data[length])))
        length++;

    bool are_spare = length < text.length && (text.data[length] == '}' || text.data[length] == ']');
    for (size_t at = 0; at < length; at++) {
        if (!are_spare || text.data[at] != ',')
            pfw_buffer_add_byte(out, text.data[at]);
    }
    return length;
}

static bool is_structure(char byte)
{
    return pfw_json_is_space(byte) || strchr("{}[]:,", byte) != NULL;
}

static size_t repair_bare(pfw_buffer *out, pfw_bytes text)
{
    pfw_bytes token = {text.data, 1};

    while (token.length < text.length && !is_structure(text.data[token.length]))
        token.length++;

    size_t sign = token.data[0] == '-' && token.length > 1;
    if (pfw_is_digit(token.data[sign])) {
        size_t first = sign;

        while (token.data[first] == '0' && first + 1 < token.length &&
               pfw_is_digit(token.data[first + 1]))
            first++;
        pfw_buffer_add(out, (pfw_bytes){token.data, sign});
        pfw_buffer_add(out, pfw_bytes_after(token, first));
    } else if (pfw_bytes_is(token, "true") || pfw_bytes_is(token, "false") ||
               pfw_bytes_is(token, "null")) {
        pfw_buffer_add(out, token);
    } else {
        pfw_json_write_string(out, token);
    }
    return token.length;
}

static size_t repair_token(pfw_buffer *out, pfw_bytes text)
{
    char first = text.data[0];

    if (first == '"')
        return 2 + pfw_json_repair_string(out, pfw_bytes_after(text, 1));
    if (first == ',')
        return repair_commas(out, text);
    if (!is_structure(first))
        return repair_bare(out, text);
    pfw_buffer_add_byte(out, first);
    return 1;
}

void pfw_json_repair(pfw_buffer *out, pfw_bytes value)
{
    for (size_t at = 0; at < value.length;)
        at += repair_token(out, pfw_bytes_after(value, at));
}
