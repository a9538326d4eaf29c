/* What takes the room in a trace. */
#ifndef PFW_PARAVER_COUNT_H
#define PFW_PARAVER_COUNT_H

#include "paraver/job.h"
#include "paraver/record.h"

/* The most distinct states and event types in a trace. */
enum {
    PFW_PRV_MAX_KINDS = 1 << 20
};

/* Bytes are those of the lines, or for an event type of each "type:value". */
typedef struct {
    uint64_t id;   /* the state or the type; 0 for communications */
    uint64_t kind; /* a pfw_prv_kind */
    uint64_t count;
    uint64_t bytes;
} pfw_prv_kind_count;

typedef PFW_ARRAY(pfw_prv_kind_count) pfw_prv_counts;

/* Fills an empty array, most bytes first. */
PFW_MUST_USE pfw_status pfw_prv_count(const pfw_prv_job *job, const char *path,
                                      pfw_prv_counts *counts, pfw_error *error);

#endif
