/* Large allocations that will be filled. Taking small pages one fault at a time costs more than
 * most work on them, so these ask for huge pages. They are freed with free. */
#ifndef PFW_BASE_BULK_H
#define PFW_BASE_BULK_H

#include <stdlib.h>

/* Room for count items, not zeroed, or NULL. count may be 0. */
void *pfw_bulk_array(size_t count, size_t item_size);

/* For memory from calloc or realloc, which is returned, and may be NULL. */
void *pfw_bulk_advise(void *memory, size_t size);

#endif
