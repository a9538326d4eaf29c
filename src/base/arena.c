#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/bulk.h"
#include "base/bytes.h"

enum {
    FIRST_BLOCK_BYTES = 1024,
    LARGE_BLOCK_BYTES = 1 << 20, /* from here on, a block is a small share of the whole */
    BLOCKS_IN_A_LARGE_ARENA = 4
};

struct pfw_arena_block {
    struct pfw_arena_block *older;
    size_t size;
    alignas(max_align_t) char data[];
};

static bool add_block(pfw_arena *arena, size_t least)
{
    size_t usual = PFW_MIN(2 * arena->total_bytes + FIRST_BLOCK_BYTES, (size_t)LARGE_BLOCK_BYTES);
    size_t size = PFW_MAX(least, PFW_MAX(usual, arena->total_bytes / BLOCKS_IN_A_LARGE_ARENA));
    struct pfw_arena_block *block = size < SIZE_MAX / 2 ? malloc(sizeof *block + size) : NULL;

    if (!block)
        return false;
    pfw_bulk_advise(block, size);
    block->older = arena->newest;
    block->size = size;
    arena->newest = block;
    arena->used = 0;
    arena->total_bytes += size;
    return true;
}

static char *take(pfw_arena *arena, size_t size, size_t alignment)
{
    size_t start = (arena->used + alignment - 1) & ~(alignment - 1);

    if (!arena->newest || start > arena->newest->size || size > arena->newest->size - start) {
        if (!add_block(arena, size))
            return NULL;
        start = 0;
    }
    arena->used = start + size;
    return arena->newest->data + start;
}

void *pfw_arena_room(pfw_arena *arena, size_t count, size_t item_size)
{
    size_t size;

    if (__builtin_mul_overflow(count, item_size, &size))
        return NULL;
    return take(arena, size, alignof(max_align_t));
}

void *pfw_arena_array(pfw_arena *arena, size_t count, size_t item_size)
{
    void *items = pfw_arena_room(arena, count, item_size);

    return items ? memset(items, 0, count * item_size) : NULL;
}

char *pfw_arena_copy(pfw_arena *arena, pfw_bytes bytes)
{
    char *copy = take(arena, bytes.length + 1, 1);

    if (!copy)
        return NULL;
    *pfw_bytes_copy(copy, bytes) = '\0';
    return copy;
}

void pfw_arena_clear(pfw_arena *arena)
{
    struct pfw_arena_block *kept = arena->newest;

    if (!kept)
        return;
    arena->newest = kept->older;
    pfw_arena_free(arena);
    kept->older = NULL;
    *arena = (pfw_arena){.newest = kept, .total_bytes = kept->size};
}

void pfw_arena_free(pfw_arena *arena)
{
    while (arena->newest) {
        struct pfw_arena_block *block = arena->newest;

        arena->newest = block->older;
        free(block);
    }
    *arena = (pfw_arena){0};
}
