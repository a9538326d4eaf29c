/* How far each task must move for all of them to leave one event together. */
#ifndef PFW_PARAVER_SHIFTS_H
#define PFW_PARAVER_SHIFTS_H

#include "paraver/job.h"
#include "paraver/reader.h"

typedef struct {
    uint64_t type;
    pfw_wide value;
    uint64_t occurrence; /* in each task, from 1 */
    bool skips_missing;  /* a task without it stays where it is */
} pfw_prv_reference;

/* Reads only as far as it must. shifts has a zero for each task of the header. A task leaves the
 * event when the same thread next gives its type the value 0. */
PFW_MUST_USE pfw_status pfw_prv_find_shifts(const pfw_prv_job *job, pfw_prv_reader *reader,
                                            const pfw_prv_reference *reference, uint64_t *shifts,
                                            pfw_error *error);

#endif
