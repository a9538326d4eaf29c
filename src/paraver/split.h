/* Shares a trace's records, and an event's pairs, among several traces in one pass. */
#ifndef PFW_PARAVER_SPLIT_H
#define PFW_PARAVER_SPLIT_H

#include "paraver/job.h"

enum {
    PFW_PRV_PROFILE_COUNT = 6
};

/* As they are typed, ending in NULL. */
extern const char *const PFW_PRV_PROFILE_NAMES[PFW_PRV_PROFILE_COUNT + 1];

typedef struct {
    bool profiles[PFW_PRV_PROFILE_COUNT];
    bool wants_useful;
    uint64_t useful_us; /* the shortest Running state that is useful; below 2^63 ns */
    bool keeps_others;
    bool reuses; /* the folder may exist, and earlier parts stay unless replaced */
} pfw_prv_filters;

/* A part without records is not written. If the job is forced, the folder may exist, and earlier
 * parts of this trace go. */
PFW_MUST_USE pfw_status pfw_prv_split(const pfw_prv_job *job, const char *path,
                                      const pfw_prv_filters *filters, pfw_error *error);

#endif
