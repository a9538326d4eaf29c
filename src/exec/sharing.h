/* One query over several processes. Each takes a stretch of the run's traces, in order, and runs
 * the same operator on it. Groups merge up a tree; events go to rank 0 in rank order, in parcels
 * that it asks for one at a time. Without peers, every call here does nothing. */
#ifndef PFW_EXEC_SHARING_H
#define PFW_EXEC_SHARING_H

#include "base/peers.h"
#include "exec/groups.h"
#include "exec/pile.h"

/* On rank 0, around each try. The second releases every other rank. */
void pfw_sharing_start(pfw_answer *answer);
void pfw_sharing_finish(pfw_answer *answer);

/* On every rank, with how its own share ended: leaves all ranks' groups in those of rank 0, and
 * gives the others PFW_END. groups may be NULL after a failure. */
PFW_MUST_USE pfw_status pfw_sharing_merge(pfw_answer *answer, pfw_groups *groups, pfw_status status,
                                          pfw_error *error);

/* Adds the next events of other ranks to the pile, with addresses above all earlier ones. PFW_END
 * when there are no more. */
PFW_MUST_USE pfw_status pfw_sharing_pull(pfw_answer *answer, pfw_pile *pile, pfw_error *error);

/* On the other ranks, for the order in hand. */
void pfw_sharing_serve(pfw_run *run);

#endif
