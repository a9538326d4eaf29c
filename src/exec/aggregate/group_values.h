/* Passes over one group's logged values, which threads may share. */
#ifndef PFW_EXEC_AGGREGATE_GROUP_VALUES_H
#define PFW_EXEC_AGGREGATE_GROUP_VALUES_H

#include <pthread.h>

#include "base/sort.h"
#include "exec/aggregate/value_log.h"
#include "expr/vector.h"

enum {
    /* More values than this are read where they are, in several passes. */
    PFW_MOST_GATHERED = 1 << 12
};

/* One group's values at one scale, and what a first pass found. */
typedef struct {
    const pfw_value_log *log;
    uint32_t group;
    unsigned threads;
    pfw_pair *pairs; /* room for PFW_MOST_GATHERED */
    /* A pfw_group_values_survey sets the rest. */
    int scale;
    bool overflows; /* some number does not fit a cell at the scale */
    size_t count;
    uint64_t weight; /* of the numbers */
    pfw_bounds numbers;
    pfw_bounds texts;
    bool is_gathered; /* all are in the pairs */
    unsigned share;   /* of the stripes, which is all that the reader gives */
    unsigned share_count;
    size_t reads;
    pfw_value_reader reader;
} pfw_group_values;

/* A pass that threads may share. Each adds what it found to whole or context, under the lock. */
typedef struct pfw_shared_pass {
    void (*read)(struct pfw_shared_pass *pass, pfw_group_values *share);
    pfw_group_values *whole;
    void *context;
    unsigned threads;
    pthread_mutex_t lock;
} pfw_shared_pass;

/* The first pass. Set the members before the scale; the reader is large, so do not clear it. */
void pfw_group_values_survey(pfw_group_values *self);

/* Each thread reads its share with pfw_group_values_next. */
void pfw_group_values_pass(pfw_group_values *self,
                           void (*read)(pfw_shared_pass *, pfw_group_values *), void *context);

/* Starts a pass on this thread alone. */
void pfw_group_values_rewind(pfw_group_values *self);

/* As pfw_value_reader_next, with values of a smaller scale brought up to the group's. */
bool pfw_group_values_next(pfw_group_values *self);

static inline uint64_t pfw_cell_distance(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}

#endif
