/* Gives each bucket of a followed plan once, and its late events apart. */
#ifndef PFW_EXEC_FOLLOW_BUCKETS_H
#define PFW_EXEC_FOLLOW_BUCKETS_H

#include "exec/follow/rows.h"
#include "exec/follow/table.h"

typedef struct {
    pfw_run *run;
    const pfw_plan *plan;
    int64_t width_ns;
    int64_t complete_ns; /* those before this start have been given; at first INT64_MIN */
    int64_t longest_ns;  /* of the selected events */
    bool has_told_late;
} pfw_followed_buckets;

/* The timestamp up to which buckets have been given. */
int64_t pfw_followed_buckets_given_ns(const pfw_followed_buckets *self);

/* No event that ends before this time is needed again. */
int64_t pfw_followed_buckets_first_needed_ns(const pfw_followed_buckets *self);

/* Adds the late events among those offered, and the buckets that are now complete. The watermark
 * is INT64_MAX for all of them. No event that is held back starts before held_ns. */
PFW_MUST_USE pfw_status pfw_followed_buckets_give(pfw_followed_buckets *self,
                                                  const pfw_given_rows *given, int64_t watermark_ns,
                                                  int64_t held_ns, pfw_follow_table *into,
                                                  pfw_error *error);

#endif
