#include "base/bulk.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    LEAST_UNALIGNED_BYTES = 4 * HUGE_PAGE_BYTES /* smaller ones have too few whole huge pages */
};

void *pfw_bulk_array(size_t count, size_t item_size)
{
    size_t size;

    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    if (size < HUGE_PAGE_BYTES / 2)
        return malloc(size + 1);

    size = (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    void *memory = aligned_alloc(HUGE_PAGE_BYTES, size);
    if (memory)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void *pfw_bulk_advise(void *memory, size_t size)
{
    if (!memory || size < LEAST_UNALIGNED_BYTES)
        return memory;

    /* All of its pages: advice for only some would split the mapping, and realloc would copy. */
    size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - lead, lead + malloc_usable_size(memory), MADV_HUGEPAGE);
    return memory;
}
