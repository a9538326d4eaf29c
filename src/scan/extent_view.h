/* An extent as one scan sees it: its series resolved, and its texts once they are needed. */
#ifndef PFW_SCAN_EXTENT_VIEW_H
#define PFW_SCAN_EXTENT_VIEW_H

#include "scan/extent_files.h"

/* Where one of the scan's columns is stored. */
typedef struct {
    uint32_t id;          /* a pfw_column_id; PFW_NO_ID if none holds the field */
    pfw_text_list *texts; /* of an argument that has some */
    void *derived_state;
} pfw_view_column;

/* Empty when zeroed. It must not move while it is open. */
typedef struct pfw_extent_view {
    const pfw_scan_context *context;
    size_t trace;
    uint64_t first_chunk; /* in the run's order */
    pfw_head head;
    pfw_resolved_series *series;
    pfw_view_column *columns;
    uint32_t last_column; /* the highest id among those */
    /* By the number of a test that an argument equals a word: that word's cell, PFW_MISSING if the
     * extent lacks it, or 0 if it is not looked up. */
    pfw_cell *words;
    pfw_extent_files files;
    pfw_arena storage;
} pfw_extent_view;

PFW_MUST_USE pfw_status pfw_extent_view_open(pfw_extent_view *view, const pfw_scan_context *context,
                                             size_t trace, const pfw_extent *extent,
                                             uint64_t first_chunk, pfw_error *error);
void pfw_extent_view_close(pfw_extent_view *view);

/* Sets words, unless that is done. Not safe beside other calls. */
PFW_MUST_USE pfw_status pfw_extent_view_look_up(pfw_extent_view *view, pfw_error *error);

#endif
