/* Decides what becomes of each series of a node. It skips those that the node's statistics rule
 * out, hands over those that the statistics can answer for, and leaves the others open. */
#ifndef PFW_SCAN_PRUNER_H
#define PFW_SCAN_PRUNER_H

#include "scan/series_batch.h"

/* In order of the work that each stands for. A file's is the greatest of its extents'. */
typedef enum {
    PFW_OUTCOME_BY_SUMMARY,
    PFW_OUTCOME_BY_BLOOM,
    PFW_OUTCOME_WHOLE,
    PFW_OUTCOME_NOT_REACHED,
    PFW_OUTCOME_OPENED,
} pfw_outcome;

void pfw_outcome_count(pfw_plan_level *level, pfw_outcome outcome, uint64_t nodes);

/* What is left to do below a node. */
typedef struct {
    const unsigned char *is_open; /* by series; NULL if all are */
    size_t count;                 /* of those */
    bool has_answered;            /* statistics above stood in for some events */
} pfw_remainder;

/* Goes through a list of nodes. Its blooms are read when the first is needed. */
typedef struct {
    pfw_extent_view *view;
    pfw_node_list list;
    pfw_node node; /* the current one */
    pfw_buffer blooms;
    uint64_t bloom_offset;
    const bool *any_file_passes; /* as in pfw_statistics */
} pfw_siblings;

/* Goes to the next node, of which there is one. */
PFW_MUST_USE pfw_status pfw_siblings_next(pfw_siblings *siblings, pfw_error *error);

/* Sets the summary and the part of one of its series, in the worker's storage. */
PFW_MUST_USE pfw_status pfw_siblings_decode(pfw_worker *worker, const pfw_siblings *siblings,
                                            const pfw_stored_series *stored,
                                            pfw_open_series *series, pfw_error *error);

/* In the worker's storage. */
typedef struct {
    pfw_open_series *series;
    size_t count;
    pfw_outcome outcome;
    bool has_answered; /* here or above */
    bool needs_trace;  /* some open series keeps a needed argument only there */
    int64_t priority;  /* the highest of the open series, if the consumer has any */
} pfw_pruned;

/* Prunes the current node, and counts its chunks unless it stays open. */
PFW_MUST_USE pfw_status pfw_prune(pfw_worker *worker, pfw_siblings *siblings, pfw_remainder above,
                                  pfw_pruned *pruned, pfw_error *error);

/* The highest priority in the current node. Nothing is handed over. */
PFW_MUST_USE pfw_status pfw_prune_priority(pfw_worker *worker, const pfw_siblings *siblings,
                                           int64_t *priority, pfw_error *error);

/* is_open is NULL if memory is short. */
pfw_remainder pfw_pruned_remainder(const pfw_pruned *pruned, const pfw_extent_view *view,
                                   pfw_arena *storage);

#endif
