/* What an event is for in one run, which may have been opened with span names of its own. */
#ifndef PFW_CONTEXT_ROLES_H
#define PFW_CONTEXT_ROLES_H

#include "base/hash.h"
#include "pfw/run.h"
#include "trace/own_names.h"

/* A name that marks an epoch or a step, and has another role too, gives the other. */
pfw_event_class pfw_run_classify(const pfw_run *run, pfw_cell cat, pfw_cell name);

/* As pfw_own_roles and pfw_own_list_names. */
pfw_roles pfw_run_own_roles(const pfw_run *run);
void pfw_run_list_own_names(const pfw_run *run, pfw_roles roles, pfw_buffer *list);

/* Remembers classes, for streams of events. Empty when zeroed, as no text's cell is 0. */
typedef struct {
    struct pfw_cached_class {
        pfw_cell cat;
        pfw_cell name;
        pfw_event_class event_class;
    } slots[256];
} pfw_class_cache;

static inline pfw_event_class pfw_run_classify_cached(pfw_class_cache *known, const pfw_run *run,
                                                      pfw_cell cat, pfw_cell name)
{
    struct pfw_cached_class *slot =
        &known->slots[pfw_scatter((uint64_t)name + ((uint64_t)cat << 20)) >> 56];

    if (slot->name != name || slot->cat != cat)
        *slot = (struct pfw_cached_class){cat, name, pfw_run_classify(run, cat, name)};
    return slot->event_class;
}

#endif
