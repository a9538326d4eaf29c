/* Sorts the rows of one buffer, on one thread. */
#ifndef PFW_EXEC_SORT_RADIX_H
#define PFW_EXEC_SORT_RADIX_H

#include "exec/sort/buffer.h"

/* Sets the buffer's order, of which the first wanted items are then right. Rows that tie on every
 * key stay as they were appended. */
PFW_MUST_USE pfw_status pfw_sort_buffer_order(pfw_sort_buffer *buffer, uint64_t wanted,
                                              pfw_error *error);

#endif
