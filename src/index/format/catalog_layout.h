/* The catalog's keys and the columns of its matrices, for its reader and its writer. */
#ifndef PFW_INDEX_FORMAT_CATALOG_LAYOUT_H
#define PFW_INDEX_FORMAT_CATALOG_LAYOUT_H

#include "index/format/matrix.h"
#include "index/format/record.h"

/* The columns that are members as they stand come last, in the order of these tables. */
static const size_t PFW_TRACE_MEMBERS[] = {
    offsetof(pfw_trace_record, stamp.size),        offsetof(pfw_trace_record, stamp.inode),
    offsetof(pfw_trace_record, stamp.modified_ns), offsetof(pfw_trace_record, stamp.changed_ns),
    offsetof(pfw_trace_record, twin_key),
};

static const size_t PFW_EXTENT_MEMBERS[] = {
    offsetof(pfw_extent, position),
    offsetof(pfw_extent, length),
    offsetof(pfw_extent, head_length),
    offsetof(pfw_extent, head_hash),
    offsetof(pfw_extent, stretch_end),
    offsetof(pfw_extent, stretch_hash),
    offsetof(pfw_extent, chunks),
    offsetof(pfw_extent, text_bytes),
    offsetof(pfw_extent, events),
    offsetof(pfw_extent, aggregated_calls),
    offsetof(pfw_extent, counters),
    offsetof(pfw_extent, skipped_lines),
    offsetof(pfw_extent, first_skipped_line),
    offsetof(pfw_extent, repeated_lines),
    offsetof(pfw_extent, processes.length),
    offsetof(pfw_extent, time_ns.least),
    offsetof(pfw_extent, time_ns.most),
    offsetof(pfw_extent, pid.least),
    offsetof(pfw_extent, pid.most),
    offsetof(pfw_extent, longest_ns),
};

enum {
    PFW_TRACE_NAME,    /* an offset into the texts */
    PFW_TRACE_FAILURE, /* the same; the empty text at 0 stands for none */
    PFW_TRACE_EXTENTS,
    PFW_TRACE_FLAGS,
    PFW_TRACE_IDENTITIES, /* their length */
    PFW_TRACE_FIRST_MEMBER,
    PFW_TRACE_COLUMNS = PFW_TRACE_FIRST_MEMBER + PFW_COUNT_OF(PFW_TRACE_MEMBERS)
};

enum {
    PFW_TRACE_IS_CUT = 1,
    PFW_TRACE_IS_SETTLED = 2,
    PFW_TRACE_IS_PRIVATE = 4,
    PFW_TRACE_IS_EMPTY = 8,
};

enum {
    PFW_EXTENT_SEGMENT,
    PFW_EXTENT_NAME_SET,
    PFW_EXTENT_IS_RESUMABLE,
    PFW_EXTENT_FIRST_MEMBER,
    PFW_EXTENT_COLUMNS = PFW_EXTENT_FIRST_MEMBER + PFW_COUNT_OF(PFW_EXTENT_MEMBERS)
};

static const size_t PFW_PAGE_TOTALS[] = {
    offsetof(pfw_run_facts, files),
    offsetof(pfw_run_facts, stored_bytes),
    offsetof(pfw_run_facts, cut_files),
    offsetof(pfw_run_facts, failed_files),
    offsetof(pfw_run_facts, empty_files),
    offsetof(pfw_run_facts, events),
    offsetof(pfw_run_facts, aggregated_calls),
    offsetof(pfw_run_facts, counters),
    offsetof(pfw_run_facts, text_bytes),
    offsetof(pfw_run_facts, chunks),
    offsetof(pfw_run_facts, skipped_lines),
    offsetof(pfw_run_facts, repeated_lines),
};

enum {
    PFW_PAGE_NAME_SET,
    PFW_PAGE_ZONES,
    PFW_PAGE_FIRST_TOTAL,
    PFW_PAGE_COLUMNS = PFW_PAGE_FIRST_TOTAL + PFW_COUNT_OF(PFW_PAGE_TOTALS)
};

static const size_t PFW_ZONE_MEMBERS[] = {
    offsetof(pfw_zone, time_ns.least), offsetof(pfw_zone, time_ns.most),
    offsetof(pfw_zone, pid.least),     offsetof(pfw_zone, pid.most),
    offsetof(pfw_zone, longest_ns),
};

enum {
    PFW_ZONE_COLUMNS = PFW_COUNT_OF(PFW_ZONE_MEMBERS)
};

#define PFW_ROOT_KEY PFW_LITERAL("root")

/* Big-endian, so that pages sort by number, and before the root. */
typedef struct {
    char bytes[8];
} pfw_page_key;

static inline pfw_page_key pfw_page_key_of(size_t number)
{
    return (pfw_page_key){{'p', 'a', 'g', 'e', (char)(number >> 24), (char)(number >> 16),
                           (char)(number >> 8), (char)number}};
}

_Static_assert((int)PFW_EXTENT_COLUMNS <= (int)PFW_MOST_MATRIX_COLUMNS, "a matrix is too narrow");

#endif
