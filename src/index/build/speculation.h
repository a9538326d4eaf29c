/* What a range assumes of the lines before it, while those are still being read by others, and the
 * check of that afterwards. A wrong assumption costs only time: the range is read again. */
#ifndef PFW_INDEX_BUILD_SPECULATION_H
#define PFW_INDEX_BUILD_SPECULATION_H

#include "index/build/trace_state.h"

typedef struct {
    uint64_t line; /* from 1, within the range */
    const char *cause;
} pfw_deferred_line;

typedef struct {
    pfw_extent extent;
    size_t length; /* of its bytes */
} pfw_deferred_extent;

typedef struct {
    pfw_buffer bookmark;
    pfw_line_context context; /* of the range alone, over the assumed units */
    pfw_time_units assumed_units;
    pfw_dictionary pids;                  /* of every process whose unit mattered */
    PFW_ARRAY(pfw_deferred_line) skipped; /* reported once their numbers are known */
    PFW_ARRAY(pfw_deferred_extent) extents;
    pfw_buffer extent_bytes; /* end to end */
} pfw_speculation;

/* Assumes the units that the trace has shown so far. NULL if memory is short. */
pfw_speculation *pfw_speculation_open(pfw_trace_state *trace, pfw_bytes bookmark);
void pfw_speculation_close(pfw_speculation *speculation);

/* A process that is under way in the range's first chunk has most likely declared its unit as the
 * one before it did. Assumes so, and says whether the chunk must be parsed again for that. */
PFW_MUST_USE pfw_status pfw_speculation_guess_units(pfw_speculation *speculation,
                                                    const pfw_parsed *first, bool *has_guessed,
                                                    pfw_error *error);

/* Notes what a chunk depended on. Its lines are not yet counted in the context. */
PFW_MUST_USE pfw_status pfw_speculation_add(pfw_speculation *speculation, const pfw_parsed *parsed,
                                            pfw_error *error);

/* Holds a finished extent, to be kept on commit. What its record points at must last. */
PFW_MUST_USE pfw_status pfw_speculation_defer_extent(pfw_speculation *speculation,
                                                     const pfw_extent *extent, pfw_bytes bytes,
                                                     pfw_error *error);

/* Whether it holds so much that the range should wait to be confirmed. */
bool pfw_speculation_is_full(const pfw_speculation *speculation);

/* Once the trace's context has reached the range: PFW_END if an assumption was wrong, and else adds
 * the range's lines and extents to the trace's. */
PFW_MUST_USE pfw_status pfw_speculation_commit(pfw_speculation *speculation, pfw_trace_state *trace,
                                               pfw_error *error);

#endif
