/* How far each process of a growing run has written, and whether it has ended. */
#ifndef PFW_EXEC_FOLLOW_PROCESSES_H
#define PFW_EXEC_FOLLOW_PROCESSES_H

#include "exec/follow/plan.h"

/* Empty when zeroed, but for the first three. */
typedef struct {
    pfw_run *run;
    int64_t wait_ns;
    int64_t asked_ns; /* when the traces last had writers, or may have had; at first INT64_MIN */
    pfw_dictionary keys;
    PFW_ARRAY(struct pfw_live_process) list; /* by the id of its key */
    size_t unnamed;                          /* how many came with no name for their host */
    bool has_small_buffer;                   /* as an end event has told */
    bool has_told_doubt;
} pfw_live_processes;

void pfw_live_processes_free(pfw_live_processes *processes);

/* Learns from some rows, which it may have seen before. counters is NULL, or selects them all. */
PFW_MUST_USE pfw_status pfw_live_processes_read(pfw_live_processes *processes,
                                                const pfw_address_ranges *rows,
                                                const pfw_selection *counters, pfw_error *error);

/* For the growth's before_loss: forgets those of the traces that keep no extent. */
void pfw_live_processes_note_loss(pfw_live_processes *processes);

typedef struct {
    uint64_t count;
    uint64_t ended;
    uint64_t abandoned; /* of those: the ones that wrote no end, and are taken to be gone */
    bool is_over;
    /* Every process that is waited for has written up to this time. INT64_MIN if none is known. */
    int64_t watermark_ns;
} pfw_job_progress;

pfw_job_progress pfw_live_processes_progress(pfw_live_processes *processes);

#endif
