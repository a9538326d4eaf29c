/* Writes one JSON value into a buffer that holds nothing else. The last byte written tells whether
 * a comma is due, so there is no state. A key is NULL in an array, and needs no escaping. */
#ifndef PFW_BASE_JSON_WRITER_H
#define PFW_BASE_JSON_WRITER_H

#include "base/buffer.h"

/* Starts a value that the caller then appends. True if others come before it in its container. */
bool pfw_json_begin_value(pfw_buffer *out, const char *key);

void pfw_json_begin_object(pfw_buffer *out, const char *key);
void pfw_json_end_object(pfw_buffer *out);
void pfw_json_begin_array(pfw_buffer *out, const char *key);
void pfw_json_end_array(pfw_buffer *out);

void pfw_json_add_integer(pfw_buffer *out, const char *key, pfw_wide value);
void pfw_json_add_boolean(pfw_buffer *out, const char *key, bool value);
void pfw_json_add_null(pfw_buffer *out, const char *key);

/* Any bytes, as pfw_json_write_string takes them. */
void pfw_json_add_string(pfw_buffer *out, const char *key, pfw_bytes text);

#endif
