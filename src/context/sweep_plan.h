/* What a sweep reads, and in which order: the first of its two passes, which reads only summaries.
 */
#ifndef PFW_CONTEXT_SWEEP_PLAN_H
#define PFW_CONTEXT_SWEEP_PLAN_H

#include <pthread.h>

#include "context/stored_column.h"
#include "context/sweep_rule.h"
#include "scan/chunk_reader.h"

/* A group is one process, or several of a trace that has many: to read a chunk for each of those
 * would go over all its series as often. It has the number of its first process. */
typedef struct {
    uint32_t process;
    uint32_t group; /* PFW_NO_ID if the series is not swept */
} pfw_swept_series;

/* Some series of one group in one chunk. A call is recorded when it ends, so a chunk can have a
 * few long spans that began far before its other events. Their series are read by themselves. */
typedef struct {
    pfw_bounds firsts; /* it has the series whose earliest starts lie in here */
    uint32_t group;
    uint32_t task; /* reads of one task are made by one thread */
    bool follows_rank;
    uint32_t extent;
    uint32_t chunk;
} pfw_sweep_read;

/* It is open from the first read of it until its last part is stored. */
typedef struct {
    pfw_extent_place place;
    uint64_t first_chunk; /* in the run's order */
    bool is_demanded;
    pthread_mutex_t lock; /* of the rest */
    size_t parts_left;
    struct pfw_swept_extent {
        pfw_extent_view view;
        pfw_swept_series *series;
        pfw_stored_parts outputs[PFW_MOST_SWEEP_OUTPUTS];
    } * open;
} pfw_sweep_extent;

/* Empty when zeroed, but for the first three. */
typedef struct {
    pfw_sweep *sweep;
    const pfw_sweep_rule *rule;
    const pfw_chunk_source *source;

    PFW_ARRAY(pfw_sweep_extent) extents;
    pthread_mutex_t lock; /* of the next five, while they are listed */
    pfw_dictionary process_ids;
    pfw_dictionary rank_ids;
    PFW_ARRAY(struct pfw_swept_process) processes;
    pfw_bounds pids;
    PFW_ARRAY(pfw_sweep_read) reads; /* by task, group, and start */
    PFW_ARRAY(pfw_bounds) tasks;     /* the places of each one's reads; those with most first */
} pfw_sweep_plan;

PFW_MUST_USE pfw_status pfw_sweep_plan_make(pfw_sweep_plan *plan, pfw_error *error);
void pfw_sweep_plan_free(pfw_sweep_plan *plan);

/* For a part of a series that is swept. */
bool pfw_sweep_takes_part(const pfw_sweep *sweep, const pfw_part *part);

/* For whoever holds the extent's lock, or is alone with it. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_sweep_extent_open(pfw_sweep_plan *plan, pfw_sweep_extent *extent,
                                              pfw_error *error);
void pfw_sweep_extent_close(pfw_sweep_extent *extent);

#endif
