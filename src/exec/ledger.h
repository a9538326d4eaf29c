/* The weighted values or the intervals of every group, for aggregates that must see them all. One
 * log serves all groups, so a million groups cost no more than one. It is tidied as it grows, and
 * so stays in proportion to what is distinct. One thread. */
#ifndef PFW_EXEC_LEDGER_H
#define PFW_EXEC_LEDGER_H

#include "pfw/table.h"
#include "sketch/intervals.h"

typedef struct pfw_ledger_page {
    struct pfw_ledger_page *older;
    size_t count;
    size_t capacity;
    uint32_t *groups; /* they follow the pairs */
    pfw_pair pairs[];
} pfw_ledger_page;

/* Start with {.holds_intervals = ...}. A failed allocation is remembered, as in a pfw_buffer. */
typedef struct {
    bool holds_intervals;
    bool failed;
    pfw_ledger_page *newest;
    size_t page_count;
    size_t capacity; /* of all pages */
    size_t tidy_at_capacity;
    /* Most values repeat, so they are counted in a small table first. */
    struct pfw_ledger_slot *slots;
    unsigned slot_bits;
    size_t used_slots;
    size_t values_offered; /* since the table was emptied */
    size_t values_to_bypass;
} pfw_ledger;

/* A ledger's pairs by group: those of group g are from starts[g] to starts[g + 1]. Equal values
 * need not have been joined. The owner frees both arrays. */
typedef struct {
    pfw_pair *pairs;
    size_t *starts;
} pfw_gathered;

void pfw_ledger_free(pfw_ledger *ledger);

/* Logs a pair as it is. */
void pfw_ledger_append(pfw_ledger *ledger, uint32_t group, pfw_pair pair);

void pfw_ledger_add_value(pfw_ledger *ledger, uint32_t group, pfw_cell value, uint64_t weight);

/* These two skip missing cells. */
void pfw_ledger_add_values(pfw_ledger *ledger, const uint32_t *groups, const pfw_cell *values,
                           size_t count);
void pfw_ledger_add_intervals(pfw_ledger *ledger, const uint32_t *groups, const pfw_cell *starts_ns,
                              const pfw_cell *durations_ns, size_t count);

/* Joins equal values, or unites intervals, if the log has grown enough since the last time. */
void pfw_ledger_tidy(pfw_ledger *ledger, size_t group_count);

/* Leaves everything in the pages. */
void pfw_ledger_flush(pfw_ledger *ledger);

/* Takes all of from, whose group g is group renumbered[g] of into. */
void pfw_ledger_merge(pfw_ledger *into, pfw_ledger *from, const uint32_t *renumbered);

/* Empties the ledger. False if memory is or was short. */
PFW_MUST_USE bool pfw_ledger_gather(pfw_ledger *ledger, size_t group_count, pfw_gathered *gathered);

#endif
