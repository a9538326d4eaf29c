/* Growable arrays: a struct with items, count and capacity, empty when zeroed.
 * The owner frees items. */
#ifndef PFW_BASE_ARRAY_H
#define PFW_BASE_ARRAY_H

#include <stdlib.h>

#include "pfw/common.h"

#define PFW_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Room for wanted items in all. False if memory is short, and then the array is as it was. */
#define PFW_RESERVE(array, wanted)                                                                 \
    (((array).items && (size_t)(wanted) <= (array).capacity) ||                                    \
     ((array).items =                                                                              \
          pfw_array_grow((array).items, &(array).capacity, (wanted), sizeof *(array).items),       \
      (array).items && (size_t)(wanted) <= (array).capacity))

/* Appends one item. False if memory is short. */
#define PFW_PUSH(array, ...)                                                                       \
    (PFW_RESERVE(array, (array).count + 1) &&                                                      \
     ((array).items[(array).count] = (__VA_ARGS__), (array).count++, true))

/* Lengthens the array to at least wanted items, the new ones zeroed. False if memory is short. */
#define PFW_EXTEND(array, wanted)                                                                  \
    (PFW_RESERVE(array, wanted) &&                                                                 \
     ((array).count =                                                                              \
          pfw_array_zero((array).items, (array).count, (wanted), sizeof *(array).items),           \
      true))

/* As calloc, for a hash table. A fresh page that is read before it is written is faulted in twice,
 * and the second time interrupts every thread; these are written first. */
void *pfw_array_slots(size_t count, size_t item_size);

/* The macros' workers. On failure, pfw_array_grow returns items and leaves *capacity. */
void *pfw_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
size_t pfw_array_zero(void *items, size_t count, size_t wanted, size_t item_size);

#endif
