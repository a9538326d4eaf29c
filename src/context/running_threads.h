/* The threads that a sweep has met, each with the events that are running on it. */
#ifndef PFW_CONTEXT_RUNNING_THREADS_H
#define PFW_CONTEXT_RUNNING_THREADS_H

#include "base/dictionary.h"
#include "context/nest.h"

typedef struct {
    pfw_cell process; /* its number in the sweep */
    pfw_cell tid;
} pfw_running_key;

/* It moves when a thread is added, or when some are dropped. */
typedef struct {
    pfw_running_key key;
    pfw_frames frames;
    bool is_autograd;
    size_t outer_depth; /* of its outermost frame, which is 0 unless that has a parent elsewhere */
} pfw_running_thread;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_running_thread) threads;
    pfw_dictionary places;                          /* of those, by key */
    PFW_ARRAY(struct pfw_step_thread) step_threads; /* by process */
} pfw_running_threads;

void pfw_running_threads_free(pfw_running_threads *running);

/* Adds the thread if it is new. NULL if memory is short. */
pfw_running_thread *pfw_running_threads_get(pfw_running_threads *running, pfw_running_key key);

/* Drops the threads on which nothing is running, so that memory follows the others. False if memory
 * is short, here and below. */
PFW_MUST_USE bool pfw_running_threads_drop_idle(pfw_running_threads *running, int64_t now_ns);

/* For a ProfilerStep on this thread. */
PFW_MUST_USE bool pfw_running_threads_note_step(pfw_running_threads *running, pfw_running_key key);

/* The thread that calls backward: that of the process's last step, or else the one whose tid is the
 * pid. NULL if it is not among the threads. */
pfw_running_thread *pfw_running_threads_main(const pfw_running_threads *running, uint32_t process,
                                             pfw_cell pid);

#endif
