/* Texts of which only the distinct ones of each group are to be counted. Where they hardly repeat,
 * finding each in a large dictionary costs several cache misses. So they are only appended, in
 * partitions by their hash, and each partition is searched later, in the cache of any thread. */
#ifndef PFW_EXEC_AGGREGATE_TEXT_LOG_H
#define PFW_EXEC_AGGREGATE_TEXT_LOG_H

#include "base/array.h"
#include "base/error.h"

enum {
    PFW_LONGEST_LOGGED_TEXT = UINT8_MAX - sizeof(uint32_t),
    PFW_LOGGED_TEXTS_AT_ONCE = 256, /* the most that a taker is given */
};

/* Empty when zeroed. One thread. */
typedef struct {
    struct pfw_text_partition *partitions;
    PFW_ARRAY(void *) slabs;        /* which hold their blocks */
    size_t spare_count;             /* of blocks in the last one */
    size_t bytes;                   /* about what its texts would take in a dictionary */
    PFW_ARRAY(uint32_t) new_groups; /* if there are any, what each group has since become */
} pfw_text_log;

void pfw_text_log_free(pfw_text_log *log);

/* False if memory is short. */
PFW_MUST_USE bool pfw_text_log_add(pfw_text_log *log, const pfw_bytes *texts,
                                   const uint32_t *groups, size_t count);

/* False if memory is short. */
typedef bool pfw_text_taker(void *context, const pfw_bytes *texts, const uint32_t *groups,
                            size_t count);

/* Passes on all that it has, and empties it. False if take fails. */
PFW_MUST_USE bool pfw_text_log_drain(pfw_text_log *log, pfw_text_taker *take, void *context);

/* Adds to the count of each group its distinct texts that the first log lacks and another has. It
 * leaves the logs fit only to be freed. */
PFW_MUST_USE pfw_status pfw_text_logs_count(pfw_text_log *const *logs, size_t log_count,
                                            unsigned threads, int64_t *counts, pfw_error *error);

#endif
