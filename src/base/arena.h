/* Many small allocations that never move and are freed together. Empty when zeroed. */
#ifndef PFW_BASE_ARENA_H
#define PFW_BASE_ARENA_H

#include "pfw/common.h"

typedef struct {
    struct pfw_arena_block *newest;
    size_t used;        /* of the newest block */
    size_t total_bytes; /* of all blocks */
} pfw_arena;

/* count zeroed items, aligned for any type, or NULL. */
void *pfw_arena_array(pfw_arena *arena, size_t count, size_t item_size);

/* The same, not zeroed. */
void *pfw_arena_room(pfw_arena *arena, size_t count, size_t item_size);

/* A copy with a NUL after it, or NULL. */
char *pfw_arena_copy(pfw_arena *arena, pfw_bytes bytes);

/* Forgets every allocation, and keeps one block for the next ones. */
void pfw_arena_clear(pfw_arena *arena);
void pfw_arena_free(pfw_arena *arena);

#endif
