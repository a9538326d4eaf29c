/* Integers, bit-packed in blocks of 256: a base, a common factor, a width, and patches for the few
 * values that are wider. Sorted and repeating values are stored as their differences, and a few
 * distinct ones as places in a list. */
#ifndef PFW_INDEX_FORMAT_PACKING_H
#define PFW_INDEX_FORMAT_PACKING_H

#include "base/integers.h"
#include "base/wire.h"

/* The count is not stored. A failure is remembered in the buffer. */
void pfw_put_packed(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *values,
                    size_t count);

/* The input is followed by PFW_BUFFER_SLACK readable bytes, and values has room for
 * PFW_INTEGER_STEP more. If the input fails, the values are not all set. */
void pfw_get_packed(const pfw_integer_kernels *kernels, pfw_wire *in, int64_t *values,
                    size_t count);

#endif
