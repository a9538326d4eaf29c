#include "base/json_writer.h"

#include "base/json.h"
#include "base/number.h"

bool pfw_json_begin_value(pfw_buffer *out, const char *key)
{
    bool follows =
        out->length > 0 && out->data[out->length - 1] != '[' && out->data[out->length - 1] != '{';

    if (follows)
        pfw_buffer_add_byte(out, ',');
    if (key)
        pfw_buffer_format(out, "\"%s\":", key);
    return follows;
}

void pfw_json_begin_object(pfw_buffer *out, const char *key)
{
    pfw_json_begin_value(out, key);
    pfw_buffer_add_byte(out, '{');
}

void pfw_json_end_object(pfw_buffer *out)
{
    pfw_buffer_add_byte(out, '}');
}

void pfw_json_begin_array(pfw_buffer *out, const char *key)
{
    pfw_json_begin_value(out, key);
    pfw_buffer_add_byte(out, '[');
}

void pfw_json_end_array(pfw_buffer *out)
{
    pfw_buffer_add_byte(out, ']');
}

void pfw_json_add_integer(pfw_buffer *out, const char *key, pfw_wide value)
{
    pfw_json_begin_value(out, key);
    pfw_wide_write(out, value);
}

void pfw_json_add_boolean(pfw_buffer *out, const char *key, bool value)
{
    pfw_json_begin_value(out, key);
    pfw_buffer_add_text(out, value ? "true" : "false");
}

void pfw_json_add_null(pfw_buffer *out, const char *key)
{
    pfw_json_begin_value(out, key);
    pfw_buffer_add_text(out, "null");
}

void pfw_json_add_string(pfw_buffer *out, const char *key, pfw_bytes text)
{
    pfw_json_begin_value(out, key);
    pfw_json_write_string(out, text);
}
