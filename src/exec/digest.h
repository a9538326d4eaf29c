/* What is known of one field over many calls without seeing each: over a part, from its summary,
 * or over an aggregated row. */
#ifndef PFW_EXEC_DIGEST_H
#define PFW_EXEC_DIGEST_H

#include "scan/scan.h"

enum {
    PFW_KNOWS_VALUE = 1 << 0,  /* every call counts as having it */
    PFW_KNOWS_BOUNDS = 1 << 1, /* no value is outside least and most */
    PFW_KNOWS_LEAST = 1 << 2,  /* and some call has this one */
    PFW_KNOWS_MOST = 1 << 3,
    PFW_KNOWS_SUM = 1 << 4,
    PFW_KNOWS_SQUARES = 1 << 5,
    PFW_KNOWS_BINS = 1 << 6,
    PFW_KNOWS_RANGE = PFW_KNOWS_BOUNDS | PFW_KNOWS_LEAST | PFW_KNOWS_MOST,
    PFW_KNOWS_ALL = (1 << 7) - 1,
};

/* A field that is missing is known in full, with a count of 0. */
typedef struct {
    unsigned known;
    uint64_t count;
    pfw_cell value;
    pfw_cell least;
    pfw_cell most;
    pfw_wide sum; /* of integers only, like squares */
    pfw_squares squares;
    const pfw_sketch_bin *bins; /* unless the value is known */
    size_t bin_count;
} pfw_digest;

pfw_digest pfw_digest_of_value(pfw_cell value, uint64_t count);
pfw_digest pfw_digest_of_part(const pfw_part *part, pfw_field_id field, int64_t origin_ns);

/* cell is the row's own cell of the field. */
pfw_digest pfw_digest_of_row(const pfw_aggregated *row, const pfw_field *field, pfw_cell cell);

#endif
