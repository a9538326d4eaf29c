#include "base/array.h"

#include "base/bulk.h"
#include "base/bytes.h"

enum {
    LEAST_CAPACITY = 4
};

void *pfw_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = *capacity + *capacity / 2 + LEAST_CAPACITY;
    size_t chosen = PFW_MAX(wanted, larger);
    void *grown = reallocarray(items, chosen, item_size);

    if (!grown)
        return items;
    *capacity = chosen;
    return pfw_bulk_advise(grown, chosen * item_size);
}

size_t pfw_array_zero(void *items, size_t count, size_t wanted, size_t item_size)
{
    if (wanted <= count)
        return count;
    memset((char *)items + count * item_size, 0, (wanted - count) * item_size);
    return wanted;
}

void *pfw_array_slots(size_t count, size_t item_size)
{
    void *slots = reallocarray(NULL, count, item_size);

    if (slots)
        explicit_bzero(slots, count * item_size); /* memset would be compiled to calloc */
    return slots;
}
