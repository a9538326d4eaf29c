/* Which events a question is about. A selection belongs to no run. */
#ifndef PFW_SELECTION_H
#define PFW_SELECTION_H

#include "pfw/common.h"

typedef struct pfw_selection pfw_selection;

/* A new selection holds every event. */
PFW_API PFW_MUST_USE pfw_status pfw_selection_open(pfw_selection **selection, pfw_error *error);

/* Accepts NULL. */
PFW_API void pfw_selection_close(pfw_selection *selection);

/* Adds a selection flag of pfw-query(1), named without its dashes: ("name", "read,write"),
 * ("ts", "10s..20s"), ("where", "dur > 5ms"), ("view", "io"), ("counters", NULL). Values of one
 * flag are ORed, and different flags are ANDed. After PFW_USAGE it selects what it did before. */
PFW_API PFW_MUST_USE pfw_status pfw_selection_add(pfw_selection *selection, const char *flag,
                                                  const char *value, pfw_error *error);

/* Writes a self-contained view file that selects the same events, whole or not at all. selection
 * may be NULL. A path that holds a trace which pfw did not write is PFW_USAGE. */
PFW_API PFW_MUST_USE pfw_status pfw_selection_save(const pfw_selection *selection, const char *path,
                                                   pfw_error *error);

#endif
