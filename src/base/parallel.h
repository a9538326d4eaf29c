/* Spreading numbered items over threads. */
#ifndef PFW_BASE_PARALLEL_H
#define PFW_BASE_PARALLEL_H

#include "pfw/common.h"

/* The most that -j accepts, and the most that it defaults to. */
enum {
    PFW_MAX_THREADS = 1024,
    PFW_MAX_DEFAULT_THREADS = 32
};

/* Padding of this size keeps two workers' data out of one cache line. */
enum {
    PFW_CACHE_LINE = 128
};

/* The threads to use when asked for wanted; 0 asks for the CPUs that this process may use, by its
 * affinity and its cgroup's quota. That reads a few files, so ask once. */
unsigned pfw_thread_count(unsigned wanted);

/* The default for one of several processes: an even part of each CPU that it is allowed, from 1 up
 * to most. Both arrays are by CPU; sharers counts the processes that are allowed it. */
unsigned pfw_thread_share(const int *is_allowed, const int *sharers, size_t cpu_count,
                          uint64_t most);

typedef struct {
    size_t item;
    unsigned worker; /* below the thread count; no two running tasks share one */
    struct pfw_team *team;
} pfw_task;

typedef pfw_status pfw_task_function(void *context, const pfw_task *task, pfw_error *error);

/* Runs items 0 to count - 1, started in that order, with the caller as worker 0. No item starts
 * after one has returned other than PFW_OK, and the lowest such item gives the result. PFW_END
 * comes back as PFW_END, so count may be SIZE_MAX for a stream. Threads that the system refuses are
 * done without. */
PFW_MUST_USE pfw_status pfw_parallel(unsigned threads, size_t count, pfw_task_function *function,
                                     void *context, pfw_error *error);

/* A gate is a section that tasks pass one at a time, in item order. Either every task that returns
 * PFW_OK passes a gate, or none does. A task that fails or ends inside a gate does not leave it, so
 * no later one gets in. */
enum {
    PFW_GATE_COUNT = 16
};

/* Waits for the task's turn. PFW_END if an earlier item has stopped the team: return that. */
PFW_MUST_USE pfw_status pfw_gate_enter(const pfw_task *task, unsigned gate);
void pfw_gate_leave(const pfw_task *task, unsigned gate);

#endif
