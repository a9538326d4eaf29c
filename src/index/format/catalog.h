/* The catalog lists the traces of one folder and their extents. It is read whole by every query, so
 * it is laid out to decode at the speed of memory. */
#ifndef PFW_INDEX_FORMAT_CATALOG_H
#define PFW_INDEX_FORMAT_CATALOG_H

#include "base/buffer.h"
#include "index/format/record.h"
#include "store/store.h"

/* Empty when zeroed. */
typedef struct {
    pfw_trace_record *records; /* in strcmp order of name; the block holds their extents too */
    size_t record_count;
    bool is_whole;      /* these were exactly the folder's traces when it was written */
    pfw_bytes overview; /* of exactly these traces; may be empty */
    char *bytes;        /* what texts point into, if owned */
} pfw_catalog;

void pfw_catalog_free(pfw_catalog *catalog);

/* NULL if it has no record of this name. */
const pfw_trace_record *pfw_catalog_find(const pfw_catalog *catalog, const char *name);

/* Every extent lies in one of the segments, which are numbered in this order. */
PFW_MUST_USE pfw_status pfw_catalog_encode(const pfw_trace_record *const *records,
                                           size_t record_count, bool is_whole, pfw_bytes overview,
                                           const pfw_segments *segments, pfw_buffer *out,
                                           pfw_error *error);

/* Borrows the bytes. A trace with an extent in a segment that is gone is left out. */
PFW_MUST_USE pfw_status pfw_catalog_decode(pfw_catalog *catalog, pfw_bytes bytes,
                                           const pfw_segments *segments, pfw_error *error);

PFW_MUST_USE pfw_status pfw_catalog_read(pfw_catalog *catalog, const pfw_snapshot *snapshot,
                                         pfw_error *error);

#endif
