/* Turns traces into extents, on threads across files and within one. */
#ifndef PFW_INDEX_BUILD_BUILD_H
#define PFW_INDEX_BUILD_BUILD_H

#include "index/format/record.h"

typedef struct {
    const char *path;
    /* On entry: the stamp, whose size is how much to read, and any extents to keep, of which the
     * last is resumable. On return: all the extents, is_cut and failure. */
    pfw_trace_record *record;
} pfw_build_job;

typedef struct {
    const pfw_run_options *options; /* threads, chunk_bytes, progress, cancelled */
    pfw_arena *storage;             /* for what the records come to point at */
    bool without_sketches;
    /* Takes a finished extent and sets its segment and position. Called on any thread, at once. */
    pfw_status (*keep)(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error);
    /* May be NULL. Told of each skipped line; one call at a time, in line order within a job. */
    void (*skipped)(void *context, size_t job, uint64_t line, const char *cause);
    void *context;
} pfw_build_target;

/* A trace that cannot be read gets a failure in its record, and is no failure of this call.
 * PFW_DAMAGED means that a kept extent could not be read. */
PFW_MUST_USE pfw_status pfw_build(const pfw_build_target *target, pfw_build_job *jobs,
                                  size_t job_count, pfw_error *error);

#endif
