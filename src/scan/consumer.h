/* What a scan feeds: the columns that are wanted, and the calls that take them. */
#ifndef PFW_SCAN_CONSUMER_H
#define PFW_SCAN_CONSUMER_H

#include "base/array.h"
#include "base/parallel.h"
#include "expr/batch.h"

typedef enum {
    PFW_NEEDS_NOTHING, /* no event of the part can change the answer */
    PFW_NEEDS_SUMMARY, /* if all are selected, take_summary will do */
    PFW_NEEDS_ROWS,
} pfw_need;

/* When a test of time passes the interval that an aggregated row covers. */
typedef enum {
    PFW_WINDOW_HOLDS = -1, /* if it passes all of it */
    PFW_WINDOW_HAS_START,
    PFW_WINDOW_TOUCHES,
} pfw_window_rule;

/* Ranges of addresses, which ascend and do not touch. An address is a chunk's place in the run,
 * times 2^32, plus a row's place in that chunk. */
typedef PFW_ARRAY(pfw_bounds) pfw_address_ranges;

static inline pfw_bounds pfw_chunks_addresses(uint64_t first_chunk, uint64_t chunks)
{
    return (pfw_bounds){(int64_t)(first_chunk << 32), (int64_t)((first_chunk + chunks) << 32) - 1};
}

/* The texts of a series' own fields are cells of the run's pool. */
typedef struct {
    const pfw_field *fields; /* the columns of its batches */
    size_t field_count;
    const pfw_bounds *traces;          /* the places in the run of those to scan; NULL for all */
    const pfw_address_ranges *rows;    /* the only ones to scan; NULL for all */
    const struct pfw_deriver *deriver; /* NULL only if no field is derived: see context/scan.h */
    bool wants_lines;
    bool takes_weights;          /* it needs only how often each row of values occurs */
    unsigned totalled_fields;    /* a bit for dur or size, if a batch's totals will do for it */
    bool wants_sketches;         /* the bins of dur, in parts that have them */
    pfw_window_rule window_rule; /* other than the default, only for aggregated rows alone */
    /* Each task is one batch, a chunk's events in line order, and tasks come in the run's order.
     * take_batch may use gates, for which it is called even with no rows; no summary is taken.
     * Otherwise a task may bring any number of batches, none empty, each of one part. */
    bool is_ordered;
    /* May be NULL, for PFW_NEEDS_ROWS. Asked about each part that may hold a selected event, at
     * each level, on any thread, and again just before its rows are read. */
    pfw_need (*need)(void *context, const pfw_part *part);
    /* May be NULL. Extents and row groups come in order of their parts' highest priority. */
    int64_t (*priority)(void *context, const pfw_part *part);
    pfw_status (*take_summary)(void *context, unsigned worker, const pfw_part *part,
                               pfw_error *error);
    /* PFW_END stops the scan, which then returns PFW_OK. */
    pfw_status (*take_batch)(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error);
    void *context;
} pfw_consumer;

#endif
