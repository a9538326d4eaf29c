/* Whether a file still holds the bytes that its extents were made from. */
#ifndef PFW_INDEX_REFRESH_STRETCHES_H
#define PFW_INDEX_REFRESH_STRETCHES_H

#include "index/format/record.h"

static inline uint64_t pfw_stretch_bytes(const pfw_trace_record *record, size_t extent)
{
    uint64_t begin = pfw_stretch_begin(record, extent);

    return record->extents[extent].stretch_end -
           PFW_MIN(begin, record->extents[extent].stretch_end);
}

/* Hashes the stretches from *next to before end, and leaves *next at the first that has changed or
 * cannot be read. holed may be NULL; else it gets the first with a run of zeros, or end. */
PFW_MUST_USE pfw_status pfw_stretches_check(const char *path, const pfw_trace_record *record,
                                            size_t *next, size_t end, size_t *holed,
                                            pfw_error *error);

#endif
