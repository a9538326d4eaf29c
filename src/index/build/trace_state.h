/* What the ranges of one trace share while it is being indexed. */
#ifndef PFW_INDEX_BUILD_TRACE_STATE_H
#define PFW_INDEX_BUILD_TRACE_STATE_H

#include <pthread.h>

#include "gzip/chunker.h"
#include "index/build/repeats.h"
#include "index/build/target.h"
#include "index/format/codec.h"

/* What earlier lines mean for later ones. Only the worker that is adding a chunk changes it. */
typedef struct {
    pthread_mutex_t units_lock; /* guards the next two, which parsers read meanwhile */
    pfw_time_units units;
    uint64_t units_version;

    pfw_line_history history;
    uint64_t lines;
    bool has_records;
} pfw_line_context;

#define PFW_EMPTY_LINE_CONTEXT                                                                     \
    {                                                                                              \
        .units_lock = PTHREAD_MUTEX_INITIALIZER                                                    \
    }

void pfw_line_context_free(pfw_line_context *context);

/* Adds or replaces these units. */
PFW_MUST_USE pfw_status pfw_line_context_set_units(pfw_line_context *context,
                                                   const pfw_time_units *units, pfw_error *error);

typedef struct {
    const pfw_build_target *target;
    pthread_mutex_t
        *target_lock; /* guards the target's storage and skipped callback, and extents */
    pfw_build_job *job;
    size_t job_number;
    pfw_chunker_input input;
    PFW_ARRAY(pfw_extent) extents;

    /* The rest belongs to the leading range: the first that has not ended. */
    pfw_line_context context;
    pfw_buffer bookmark; /* where that range starts */
    bool has_skipped;
    pfw_chunker_findings findings;
    bool ends_in_cut_line;
    const char *failure; /* why the trace could not be read to its end; or NULL */
} pfw_trace_state;

/* Opens no file yet. */
pfw_trace_state pfw_trace_state_for(const pfw_build_target *target, pthread_mutex_t *target_lock,
                                    pfw_build_job *job, size_t job_number);
void pfw_trace_state_free(pfw_trace_state *trace);

/* Opens the file, and takes up where the last kept extent ended. */
PFW_MUST_USE pfw_status pfw_trace_state_start(pfw_trace_state *trace, pfw_codec *codec,
                                              pfw_error *error);

/* Appends what pfw_trace_state_start reads back, for an extent that ends at this bookmark. */
void pfw_trace_state_put_resume(const pfw_trace_state *trace, pfw_bytes bookmark,
                                bool ends_in_open_line, pfw_buffer *out);

/* line counts from 1. */
void pfw_trace_state_skip_line(pfw_trace_state *trace, uint64_t line, const char *cause);

/* Takes the error's message as the trace's failure. */
PFW_MUST_USE pfw_status pfw_trace_state_fail(pfw_trace_state *trace, pfw_error *error);

/* Makes the extent point at copies that last as long as the records. */
PFW_MUST_USE pfw_status pfw_trace_state_copy_outline(pfw_trace_state *trace, pfw_extent *extent,
                                                     pfw_error *error);

/* Extents get their numbers in order, and can then be kept in any order, on any thread. */
PFW_MUST_USE pfw_status pfw_trace_state_number_extent(pfw_trace_state *trace, size_t *number,
                                                      pfw_error *error);
PFW_MUST_USE pfw_status pfw_trace_state_keep_extent(pfw_trace_state *trace, size_t number,
                                                    pfw_extent extent, pfw_bytes bytes,
                                                    pfw_error *error);

/* Completes the job's record, once every extent is kept. */
PFW_MUST_USE pfw_status pfw_trace_state_finish(pfw_trace_state *trace, pfw_error *error);

#endif
