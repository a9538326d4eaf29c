/* The planner: feeds the selected events of a run to a consumer, each from the cheapest tier that
 * the consumer can use. Every selected event comes once: in a part taken whole, or in rows. */
#ifndef PFW_QUERY_SCAN_H
#define PFW_QUERY_SCAN_H

#include "base/parallel.h"
#include "index/entry.h"
#include "pfw/query.h"
#include "query/field.h"
#include "sketch/ddsketch.h"
#include "trace/series.h"

enum {
    PFW_SERIES_FIELD_COUNT = PFW_FIELD_TID
};

/* A series with its names resolved. Only the cells of the consumer's fields are sure to be set. */
typedef struct {
    unsigned flags; /* PFW_SERIES_* */
    pfw_cell cells[PFW_SERIES_FIELD_COUNT];
} pfw_resolved_series;

/* One series' events in an extent, a group of chunks or a chunk. */
typedef struct {
    const pfw_resolved_series *series;
    const pfw_entry *entry;
    bool has_sketch; /* known when judged; the bins of dur are there only when taken */
    const pfw_sketch_bin *bins;
    size_t bin_count;
} pfw_part;

typedef enum {
    PFW_NEEDS_NOTHING, /* no event of the part can change the answer */
    PFW_NEEDS_SUMMARY, /* if all are selected, take_whole will do */
    PFW_NEEDS_ROWS,
} pfw_need;

/* The selected events of one chunk, in line order. All of it is valid during take_rows. */
typedef struct {
    size_t count;
    const pfw_part *parts; /* the chunk's series; their entries cover unselected events too */
    size_t part_count;
    bool has_aggregated; /* some selected part may be of aggregated rows */
    struct pfw_chunk_reader *reader;
} pfw_rows;

/* When a test of time passes the interval that an aggregated row covers. */
typedef enum {
    PFW_WINDOW_HOLDS = -1, /* if it passes all of it */
    PFW_WINDOW_HAS_START,
    PFW_WINDOW_TOUCHES,
} pfw_window_rule;

typedef struct {
    const pfw_field *fields; /* every field that will be asked for */
    size_t field_count;
    const pfw_bounds *traces; /* the places in the run of those to scan; NULL for all */
    bool wants_sketches;
    pfw_window_rule window_rule; /* other than the default, only for aggregated rows alone */
    /* Chunks come in the run's order, and take_rows may use gates, for which it is called even with
     * no rows. Nothing is taken whole. */
    bool is_ordered;
    /* May be NULL, for PFW_NEEDS_ROWS. Asked about each part that may hold a selected event, at
     * each level, on any thread, and again just before a chunk is read. */
    pfw_need (*judge)(void *context, const pfw_part *part);
    /* May be NULL. Extents and chunks come in order of their parts' highest promise. */
    int64_t (*promise)(void *context, const pfw_part *part);
    pfw_status (*take_whole)(void *context, unsigned worker, const pfw_part *part,
                             pfw_error *error);
    /* PFW_END stops the scan, which then returns PFW_OK. */
    pfw_status (*take_rows)(void *context, const pfw_task *task, pfw_rows *rows, pfw_error *error);
    void *context;
} pfw_consumer;

/* Adds to stats all but rows, groups and estimated; to left_out, the calls that the selection could
 * not decide. After PFW_DAMAGED or PFW_CHANGED, pfw_run_recover makes another try possible. */
PFW_MUST_USE pfw_status pfw_scan(pfw_run *run, const pfw_selection *selection,
                                 const pfw_consumer *consumer, pfw_query_stats *stats,
                                 pfw_error *error);

/* See pfw_index_recover. Cells stay valid. */
PFW_MUST_USE pfw_status pfw_run_recover(pfw_run *run, pfw_status cause, pfw_error *error);

/* See pfw_check_cancelled. */
PFW_MUST_USE pfw_status pfw_run_check_cancelled(const pfw_run *run, pfw_error *error);

/* Each call below gives one item for each selected event, and reads only what it needs: arguments
 * and lines inflate the chunk. Results are valid until pfw_rows_keep. */

/* The cells of the consumer's field number field. An aggregated row has no end, and its dur and
 * size are its calls' mean. An argument is a number wherever it spells one, quoted or not: an
 * integer cell if it can be, else the text that pfw_decimal_write gives. */
PFW_MUST_USE pfw_status pfw_rows_cells(pfw_rows *rows, size_t field, const pfw_cell **cells,
                                       pfw_error *error);

/* Indexes into rows->parts. */
PFW_MUST_USE pfw_status pfw_rows_parts(pfw_rows *rows, const uint32_t **parts, pfw_error *error);

/* NULL for an event that is no aggregated row. */
PFW_MUST_USE pfw_status pfw_rows_aggregated(pfw_rows *rows,
                                            const pfw_aggregated *const **aggregated,
                                            pfw_error *error);

PFW_MUST_USE pfw_status pfw_rows_lines(pfw_rows *rows, const pfw_bytes **lines, pfw_error *error);

/* A number that is unique in the run and grows in its order of events. */
uint64_t pfw_rows_address(const pfw_rows *rows, size_t position);

/* Narrows the selection to these ascending positions. */
void pfw_rows_keep(pfw_rows *rows, const uint32_t *positions, size_t count);

#endif
