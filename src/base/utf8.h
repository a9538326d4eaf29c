/* Telling UTF-8 from other bytes. */
#ifndef PFW_BASE_UTF8_H
#define PFW_BASE_UTF8_H

#include "pfw/common.h"

/* The length of the well-formed character that starts the text, and its code point; 0 if none. */
size_t pfw_utf8_decode(pfw_bytes text, uint32_t *code_point);

bool pfw_utf8_is_valid(pfw_bytes text);

#endif
