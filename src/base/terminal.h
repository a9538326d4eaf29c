/* Text from a trace, made safe to show: nothing in it can move the cursor or reorder a line. */
#ifndef PFW_BASE_TERMINAL_H
#define PFW_BASE_TERMINAL_H

#include "base/buffer.h"

/* Appends the text as one line of UTF-8. Control characters, direction marks and bytes that are not
 * UTF-8 become \n, \t, \r, \x1b or \u202e. */
void pfw_terminal_text(pfw_buffer *out, pfw_bytes text);

/* The same, but line breaks stay: for a pfw_error, which may have several lines. */
void pfw_terminal_message(pfw_buffer *out, pfw_bytes text);

/* Appends valid JSON with the same meaning, and with no control character but line breaks. */
void pfw_terminal_json(pfw_buffer *out, pfw_bytes json);

#endif
