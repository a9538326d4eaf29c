/* Groups with their tallies: the partial result of one thread, or of many merged. */
#ifndef PFW_EXEC_GROUPS_H
#define PFW_EXEC_GROUPS_H

#include "exec/answer.h"
#include "exec/keys.h"
#include "exec/tally.h"

typedef struct {
    pfw_keys keys;
    pfw_tally *tallies; /* for each measure */
    size_t tally_count;
    uint64_t left_out;
    uint64_t estimated;
    unsigned aggregated_flags; /* those of all the aggregated series that were counted */
} pfw_groups;

/* Here and below, false means that memory is short. Free the groups after that too. */
PFW_MUST_USE bool pfw_groups_start(pfw_groups *groups, const pfw_answer *answer);
void pfw_groups_free(pfw_groups *groups);

/* Room in every tally for every key. */
PFW_MUST_USE bool pfw_groups_reserve(pfw_groups *groups);

/* Empties from. */
PFW_MUST_USE bool pfw_groups_merge(pfw_groups *into, pfw_groups *from);

/* Scans, and leaves one partial result for each thread. */
PFW_MUST_USE pfw_status pfw_groups_collect(pfw_answer *answer, pfw_groups *partials,
                                           pfw_error *error);

/* Fills a row of the request's cells for each group, on all threads. Uses up the ledgers. */
PFW_MUST_USE pfw_status pfw_groups_finish(const pfw_answer *answer, pfw_groups *groups,
                                          pfw_cell *rows, pfw_error *error);

#endif
