/* Indexes one trace on any number of workers.
 *
 * The leading range is the first that has not ended, and starts where the one before it did end.
 * Other workers guess where later ranges start, and index those speculatively. When the leading
 * range ends, the range that guessed its end takes the lead, or else a new one. So the index does
 * not depend on the guesses, and only that hand-over is serial. Where no range can be guessed, as
 * in one long gzip member, workers share the chunks of the leading range. */
#ifndef PFW_INDEX_BUILD_TRACE_BUILD_H
#define PFW_INDEX_BUILD_TRACE_BUILD_H

#include "index/build/range.h"

typedef struct pfw_trace_build pfw_trace_build;

/* Opens no file yet. lock guards the target's storage and its skipped callback. NULL if memory is
 * short. */
pfw_trace_build *pfw_trace_build_open(const pfw_build_target *target, pthread_mutex_t *lock,
                                      pfw_build_job *job, size_t job_number);
void pfw_trace_build_close(pfw_trace_build *build, pfw_build_scratch *scratch);

/* How many workers a job could keep busy, at most. */
uint64_t pfw_trace_build_most_workers(const pfw_build_target *target, pfw_build_job *job);

typedef struct {
    pfw_build_scratch *scratch;
    /* Told of the stored bytes that each step covered. Other than PFW_OK stops the whole trace. */
    pfw_status (*report)(void *context, uint64_t stored_bytes, pfw_error *error);
    void *context;
} pfw_build_worker;

/* Works until the trace has nothing left for this worker. PFW_END if the trace was stopped. */
PFW_MUST_USE pfw_status pfw_trace_build_work(pfw_trace_build *build, const pfw_build_worker *worker,
                                             pfw_error *error);

/* These two are for the last worker to return. The first says whether two reads of the same bytes
 * differed. The second completes the job's record, or is PFW_END if the trace was stopped. */
bool pfw_trace_build_saw_change(const pfw_trace_build *build);
PFW_MUST_USE pfw_status pfw_trace_build_finish(pfw_trace_build *build, pfw_error *error);

#endif
