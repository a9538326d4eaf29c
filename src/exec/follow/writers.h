/* Whether a run's traces are still open for writing. That tells a process which is quiet from one
 * which an exec has replaced, or which was killed. */
#ifndef PFW_EXEC_FOLLOW_WRITERS_H
#define PFW_EXEC_FOLLOW_WRITERS_H

#include "pfw/run.h"

typedef enum {
    PFW_WRITERS_NONE,
    PFW_WRITERS_SOME,
    PFW_WRITERS_UNKNOWN, /* the traces are another user's, or other nodes may write them */
} pfw_writers;

/* Opens each trace, or each empty one, up to the first that settles it. */
pfw_writers pfw_run_find_writers(const pfw_run *run, bool of_empty_traces);

#endif
