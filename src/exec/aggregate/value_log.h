/* The weighted values, or the intervals, of every group, for aggregates that must see them all.
 * Values that repeat are counted, in a histogram if they are small and else in a cache. The others
 * are appended to a chain of blocks for each group. One thread, unless it only reads. */
#ifndef PFW_EXEC_AGGREGATE_VALUE_LOG_H
#define PFW_EXEC_AGGREGATE_VALUE_LOG_H

#include "base/array.h"
#include "exec/aggregate/value_histogram.h"

enum {
    PFW_VALUES_AT_ONCE = 512
};

/* Start with the first three members. A failed allocation is remembered, as in a pfw_buffer. */
typedef struct {
    bool holds_intervals;
    int64_t largest_unit;  /* the unit that the values share divides this, unless it is 0 */
    bool takes_huge_pages; /* once it is large */
    bool failed;
    PFW_ARRAY(struct pfw_value_block *) newest; /* by group */
    PFW_ARRAY(void *) slabs;                    /* which hold the blocks */
    char *room;                                 /* the rest of the last one */
    size_t room_bytes;
    size_t slab_bytes; /* in all */
    /* Only values of the first scale that was seen are counted. */
    bool has_scale;
    int scale;
    pfw_value_histogram histogram;
    struct pfw_counted_value *cache;
    size_t cache_lookups; /* since its hits were last checked */
    size_t cache_hits;
    size_t values_to_bypass;
} pfw_value_log;

/* Values of one scale. A missing cell is skipped. */
typedef struct {
    const pfw_cell *cells;
    const uint64_t *weights; /* NULL if all are 1; of intervals, their lengths */
    size_t count;
    int scale;
    const uint32_t *groups; /* NULL if all are of group */
    uint32_t group;
} pfw_values;

void pfw_value_log_free(pfw_value_log *log);
size_t pfw_value_log_bytes(const pfw_value_log *log);

/* group_count is the table's, and is above every group of the values. */
void pfw_value_log_add(pfw_value_log *log, size_t group_count, const pfw_values *values);

/* Must come between adding and reading. */
void pfw_value_log_flush(pfw_value_log *log);

/* Moves a group's blocks from a flushed log, which must then outlive into. False if what its
 * histogram counted has stayed. */
bool pfw_value_log_move(pfw_value_log *into, size_t group_count, uint32_t group,
                        pfw_value_log *from, uint32_t from_group);

/* Gives a group's values in no order. Equal ones need not have been joined. */
typedef struct {
    pfw_values values; /* what pfw_value_reader_next found; it has weights, and no missing cell */
    const pfw_value_log *log;
    size_t next_bin;
    const struct pfw_value_block *block;
    size_t next_word;
    pfw_cell last_cell;
    size_t ones;                        /* the first weights that are 1 */
    pfw_cell cells[PFW_VALUES_AT_ONCE]; /* the caller may put changed cells here */
    uint64_t weights[PFW_VALUES_AT_ONCE];
} pfw_value_reader;

void pfw_value_reader_start(pfw_value_reader *reader, const pfw_value_log *log, uint32_t group);

/* False at the end. */
bool pfw_value_reader_next(pfw_value_reader *reader);

#endif
