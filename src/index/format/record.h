/* What the catalog knows of a trace, without reading its extents. An extent is the self-contained
 * index of consecutive chunks of one trace; its bytes can be copied to any segment as they are. */
#ifndef PFW_INDEX_FORMAT_RECORD_H
#define PFW_INDEX_FORMAT_RECORD_H

#include <string.h>

#include "base/integers.h"
#include "store/segment.h"
#include "trace/listing.h"

/* The bounds of some of the extents of a catalog's page. Each that has a row is in one zone. */
typedef struct {
    pfw_bounds time_ns;
    pfw_bounds pid;
    int64_t longest_ns;
} pfw_zone;

typedef struct {
    pfw_segment *segment;
    uint64_t position;
    uint64_t length;
    uint64_t head_length; /* the head is the extent's last bytes */
    uint64_t head_hash;
    uint64_t stretch_end; /* the trace's bytes from the previous extent's stretch_end */
    uint64_t stretch_hash;
    bool is_resumable; /* indexing can go on after it once the trace has grown */

    uint64_t chunks;
    uint64_t text_bytes;
    uint64_t events;
    uint64_t aggregated_calls;
    uint64_t counters;
    uint64_t skipped_lines;
    uint64_t first_skipped_line;
    uint64_t repeated_lines;
    pfw_bounds time_ns; /* of all starts and ends */
    pfw_bounds pid;
    int64_t longest_ns;
    /* Its distinct (cat, name) pairs, as wire strings in sorted order. Many extents share a set,
     * and mostly its bytes too. */
    pfw_bytes names;
    pfw_bytes processes; /* as in trace/process_facts.h */
} pfw_extent;

typedef struct {
    const char *name; /* relative to its trace folder */
    pfw_stamp stamp;
    pfw_extent *extents;
    size_t extent_count;
    uint64_t twin_key;      /* the latest that its pfw_listed_file had, or 0 */
    pfw_bytes units;        /* to index it with, as in time_units.h; not stored */
    const char *failure;    /* why data is missing, as a phrase that follows "PATH: "; or NULL */
    const char *identities; /* what the whole run tells of its processes, as in overview.h */
    uint16_t identities_length;
    bool is_settled; /* its stamp was old when it was read, so any later change alters it */
    bool is_private; /* it has an access control list */
    bool is_cut;
    bool is_empty;             /* no line holds a record */
    bool is_failure_transient; /* it says nothing of the file's bytes, so it is not stored */
} pfw_trace_record;

/* The stored bytes of the trace that come before an extent's stretch. */
static inline uint64_t pfw_stretch_begin(const pfw_trace_record *record, size_t extent)
{
    return extent ? record->extents[extent - 1].stretch_end : 0;
}

static inline uint64_t pfw_record_indexed_bytes(const pfw_trace_record *record)
{
    return pfw_stretch_begin(record, record->extent_count);
}

/* The tracer opens a file for each fork, which stays empty if an exec follows. */
static inline bool pfw_trace_lacks_its_records(const pfw_trace_record *record)
{
    return record->is_empty && !record->failure && !strstr(record->name, "-fork.pfw");
}

typedef struct {
    const pfw_trace_folder *folder; /* its path is folder->prefix, then record->name */
    pfw_trace_record *record;
} pfw_indexed_trace;

#endif
