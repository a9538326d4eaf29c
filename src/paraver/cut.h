/* Keeps a window of time. Times are not shifted. */
#ifndef PFW_PARAVER_CUT_H
#define PFW_PARAVER_CUT_H

#include "paraver/job.h"

typedef struct {
    bool is_set;
    bool is_in_ns; /* or else in the trace's unit */
    uint64_t time;
} pfw_prv_moment;

typedef struct {
    pfw_prv_moment start; /* both are in the window */
    pfw_prv_moment end;
    bool breaks_states;         /* at the window's edges */
    bool discards_first_states; /* those that begin before it */
    bool discards_last_states;  /* those that end after it */
} pfw_prv_window;

PFW_MUST_USE pfw_status pfw_prv_cut(const pfw_prv_job *job, const char *path,
                                    const pfw_prv_window *window, pfw_error *error);

#endif
