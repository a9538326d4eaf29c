/* A chunk's columns, as they follow each other in its piece, each a wire string. */
#ifndef PFW_INDEX_FORMAT_COLUMNS_H
#define PFW_INDEX_FORMAT_COLUMNS_H

#include "trace/series.h"

typedef enum {
    /* A value for each row. */
    PFW_COLUMN_SERIES, /* the position of its entry in the chunk's summary */
    PFW_COLUMN_TID,    /* less its entry's least */
    PFW_COLUMN_DUR,
    PFW_COLUMN_GAP, /* from the previous row's end, or the first entry's least ts, to its ts */
    /* For each row that has a size. */
    PFW_COLUMN_SIZE,
    /* For each aggregated row. */
    PFW_COLUMN_CALLS,
    PFW_COLUMN_DUR_SUM,
    PFW_COLUMN_DUR_LEAST,
    PFW_COLUMN_DUR_MOST,
    PFW_COLUMN_SIZE_SUM,
    PFW_COLUMN_SIZE_LEAST,
    PFW_COLUMN_SIZE_MOST,
    /* For each mark, whose count starts the piece; rows and lines are from the previous mark's. */
    PFW_COLUMN_MARK_ROW,
    PFW_COLUMN_MARK_LINE, /* less that difference of rows */
    PFW_COLUMN_MARK_START,
    /* For each run of rows with one file, whose count follows that of the marks. Rows without a
     * file do not count. */
    PFW_COLUMN_RUN_ROWS,
    PFW_COLUMN_RUN_FILE,
    PFW_COLUMN_COUNT,
} pfw_stored_column;

/* The member that column PFW_COLUMN_CALLS + number holds. */
static inline int64_t *pfw_aggregated_member(pfw_aggregated *row, size_t number)
{
    int64_t *members[] = {&row->calls,    &row->dur.sum,    &row->dur.least, &row->dur.most,
                          &row->size.sum, &row->size.least, &row->size.most};

    return members[number];
}

#endif
