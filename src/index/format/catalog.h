/* The catalog lists the traces of one folder and their extents, in pages. Its root has enough of
 * each page to rule it out, so a selective question over many traces reads few pages. */
#ifndef PFW_INDEX_FORMAT_CATALOG_H
#define PFW_INDEX_FORMAT_CATALOG_H

#include "base/buffer.h"
#include "index/format/record.h"
#include "store/transaction.h"

enum {
    PFW_PAGE_TRACES = 1024 /* in every page but the last */
};

/* What the root says of a page. */
typedef struct {
    pfw_run_facts totals; /* those that pfw_facts_add_record adds to */
    pfw_bytes names;      /* the union of its extents' */
    const pfw_zone *zones;
    size_t zone_count;
    bool is_loaded;
} pfw_catalog_page;

/* Empty when zeroed. */
typedef struct {
    pfw_trace_record *records; /* in strcmp order of name; only those of loaded pages are set */
    size_t record_count;
    pfw_catalog_page *pages;
    size_t page_count;  /* 0 once all have been loaded together */
    bool is_whole;      /* these were exactly the folder's traces when it was written */
    pfw_bytes overview; /* of exactly these traces; may be empty */
    pfw_arena storage;
} pfw_catalog;

void pfw_catalog_free(pfw_catalog *catalog);

/* Reads the root, and the pages of the traces that have problems. */
PFW_MUST_USE pfw_status pfw_catalog_open(pfw_catalog *catalog, const pfw_snapshot *snapshot,
                                         pfw_error *error);

/* Does nothing if it is loaded. */
PFW_MUST_USE pfw_status pfw_catalog_load_page(pfw_catalog *catalog, const pfw_snapshot *snapshot,
                                              size_t number, pfw_error *error);

/* Loads the rest. A trace with an extent in a segment that is gone is then left out. */
PFW_MUST_USE pfw_status pfw_catalog_load_all(pfw_catalog *catalog, const pfw_snapshot *snapshot,
                                             pfw_error *error);

/* Each item starts with a record, in strcmp order of name. NULL if none has this name. */
const pfw_trace_record *pfw_records_find(const void *items, size_t count, size_t item_bytes,
                                         const char *name);

/* What a catalog is written from. */
typedef struct {
    const pfw_indexed_trace *traces;
    size_t trace_count;
    const pfw_segments *segments; /* of every extent, in the manifest's order */
    bool is_whole;
    pfw_bytes overview;
} pfw_catalog_source;

/* Fills the transaction's catalog table, a page at a time. */
PFW_MUST_USE pfw_status pfw_catalog_write(const pfw_catalog_source *source,
                                          pfw_transaction *transaction, pfw_error *error);

/* One page of any number of traces, which is also how records travel between processes. */
PFW_MUST_USE pfw_status pfw_catalog_encode_page(const pfw_indexed_trace *traces, size_t trace_count,
                                                const pfw_segments *segments, pfw_buffer *out,
                                                pfw_error *error);

/* Sets that many records, which borrow the bytes and have their extents in storage. PFW_DAMAGED
 * comes without a message. */
PFW_MUST_USE pfw_status pfw_catalog_decode_page(pfw_bytes bytes, const pfw_segments *segments,
                                                pfw_trace_record *records, size_t record_count,
                                                pfw_arena *storage, pfw_error *error);

/* Adds a trace, or a page of them, to the counts of files, events, bytes, chunks and lines. */
void pfw_facts_add_record(pfw_run_facts *facts, const pfw_trace_record *record);
void pfw_facts_add_page(pfw_run_facts *facts, const pfw_catalog_page *page);

static inline bool pfw_facts_have_problems(const pfw_run_facts *facts)
{
    return facts->cut_files || facts->skipped_lines || facts->failed_files || facts->empty_files;
}

#endif
