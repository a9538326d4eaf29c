/* A series whose events must be read, and the state of a batch of them. */
#ifndef PFW_SCAN_OPEN_SERIES_H
#define PFW_SCAN_OPEN_SERIES_H

#include "scan/chunk.h"

/* A series that a node's statistics could not rule out. */
typedef struct {
    pfw_series_summary summary;
    pfw_part part;
    int64_t priority;
    uint32_t place;  /* among the series of the node's summary */
    bool needs_test; /* some of its events may fail the filter */
} pfw_open_series;

typedef struct {
    pfw_batch batch;
    pfw_worker *worker;
    pfw_extent_view *view;
    const pfw_open_series *series;
    pfw_open_chunk *chunk;    /* NULL if the batch has weights */
    const pfw_cell *counted;  /* with weights, the values of the one column that is not constant */
    size_t rows;              /* before any was dropped */
    const uint32_t *selected; /* NULL for all */
    uint32_t *room;           /* for selected */
    struct pfw_loaded_column *columns;
} pfw_series_batch;

#endif
