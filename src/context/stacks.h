/* The names of a run's events, and the paths of names that lead to them, as a tree of numbers. */
#ifndef PFW_CONTEXT_STACKS_H
#define PFW_CONTEXT_STACKS_H

#include <pthread.h>

#include "base/dictionary.h"
#include "base/wire.h"
#include "expr/vector.h"

/* A stack's number is above its parent's. */
typedef struct {
    uint32_t parent; /* PFW_NO_ID for an outermost event */
    uint32_t name;
} pfw_stack;

/* It must not move while it is open. */
typedef struct {
    pfw_text_list list; /* the stacks' texts, once all are added */
    PFW_ARRAY(pfw_stack) stacks;
    pfw_dictionary names;
    pfw_dictionary numbers; /* of the stacks, while they are added */
    pthread_mutex_t lock;
} pfw_stacks;

void pfw_stacks_open(pfw_stacks *stacks);
void pfw_stacks_close(pfw_stacks *stacks);

/* These two are safe on any thread, and give PFW_NO_ID if memory is short. */
uint32_t pfw_stacks_add_name(pfw_stacks *stacks, pfw_bytes name);
uint32_t pfw_stacks_add(pfw_stacks *stacks, pfw_stack stack);

/* Ends the adding, and appends the stored form. */
void pfw_stacks_put(pfw_stacks *stacks, pfw_buffer *out);

/* Into open stacks that are empty. PFW_DAMAGED or PFW_NO_MEMORY, without a message. */
PFW_MUST_USE pfw_status pfw_stacks_get(pfw_stacks *stacks, pfw_bytes stored);

/* A semicolon ends a name in a stack's text, so one in a name becomes a colon. */
void pfw_stack_name_write(pfw_buffer *out, pfw_bytes name);

/* The stacks that a vector of the field stack has its texts from. */
static inline const pfw_stacks *pfw_stacks_of(const pfw_text_list *list)
{
    return (const pfw_stacks *)list;
}

#endif
