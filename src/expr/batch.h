/* Rows on their way through a plan, as vectors that are loaded when first asked for. A batch and
 * all that it gives last until its maker goes on, or until pfw_batch_keep. One thread at a time. */
#ifndef PFW_EXPR_BATCH_H
#define PFW_EXPR_BATCH_H

#include "expr/field.h"
#include "expr/vector.h"
#include "index/format/entry.h"
#include "sketch/ddsketch.h"
#include "trace/series.h"

enum {
    PFW_SERIES_FIELD_COUNT = PFW_FIELD_TID
};

/* A series with its names resolved. Only the cells of the consumer's fields are sure to be set. */
typedef struct {
    unsigned flags; /* PFW_SERIES_* */
    pfw_cell cells[PFW_SERIES_FIELD_COUNT];
    int64_t shift_ns; /* that the scan has added to its recorded times */
} pfw_resolved_series;

/* One series' events in an extent, a group of chunks or a chunk. */
typedef struct {
    const pfw_resolved_series *series;
    const pfw_entry *entry;
    bool has_sketch; /* known when pruning; the bins of dur are there only when taken */
    const pfw_sketch_bin *bins;
    size_t bin_count;
    const pfw_field *fields;            /* the consumer's */
    const struct pfw_extent_view *view; /* only for the scan's own use */
} pfw_part;

typedef struct pfw_batch pfw_batch;

/* Each gives an item for every row. All but vector and keep may be NULL, where no row is an event.
 */
typedef struct {
    pfw_status (*vector)(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error);
    /* Narrows the batch to these ascending positions, and sets its count. */
    void (*keep)(pfw_batch *batch, const uint32_t *positions, size_t count);
    /* Each row's record as valid JSON. This inflates the trace. */
    pfw_status (*lines)(pfw_batch *batch, const pfw_bytes **lines, pfw_error *error);
    /* Numbers that are unique in the run, and grow in its order of events. */
    pfw_status (*addresses)(pfw_batch *batch, const uint64_t **addresses, pfw_error *error);
    /* Indexes into batch->parts. */
    pfw_status (*parts)(pfw_batch *batch, const uint32_t **parts, pfw_error *error);
    /* NULL for an event that is no aggregated row. */
    pfw_status (*aggregated)(pfw_batch *batch, const pfw_aggregated *const **aggregated,
                             pfw_error *error);
} pfw_batch_methods;

/* An aggregated row has no end, and its dur and size are its calls' mean. */
struct pfw_batch {
    const pfw_batch_methods *methods;
    size_t count;
    /* May be NULL. Otherwise each row stands for this many events that agree in every column, and
     * the batch has only vectors and parts. */
    const uint64_t *weights;
    /* By pfw_totalled, each NULL or by row. A row's events then differ in that field, which has no
     * vector. Only for a consumer that has totalled_fields. */
    const int64_t *totals[PFW_TOTALLED_COUNT];
    const pfw_part *parts; /* the rows' series; their entries cover other events too */
    size_t part_count;
    bool has_aggregated; /* some row may be an aggregated one */
    pfw_texts *pool;     /* the run's */
    pfw_arena *scratch;  /* cleared after the batch */
};

/* Room for count items for as long as the batch lasts, or NULL. */
#define PFW_BATCH_ROOM(batch, pointer, count)                                                      \
    ((pointer) = pfw_arena_room((batch)->scratch, (count), sizeof *(pointer)))

PFW_MUST_USE static inline pfw_status pfw_batch_vector(pfw_batch *batch, size_t column,
                                                       pfw_vector *vector, pfw_error *error)
{
    return batch->methods->vector(batch, column, vector, error);
}

/* The same, and never constant. */
PFW_MUST_USE pfw_status pfw_batch_flat_vector(pfw_batch *batch, size_t column, pfw_vector *vector,
                                              pfw_error *error);

/* A column as pfw_vector_intern gives it. The pool keeps every distinct value, so memory grows. */
PFW_MUST_USE pfw_status pfw_batch_cells(pfw_batch *batch, size_t column, pfw_texts *pool,
                                        const pfw_cell **cells, pfw_error *error);

static inline void pfw_batch_keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    batch->methods->keep(batch, positions, count);
}

PFW_MUST_USE static inline pfw_status pfw_batch_lines(pfw_batch *batch, const pfw_bytes **lines,
                                                      pfw_error *error)
{
    return batch->methods->lines(batch, lines, error);
}

PFW_MUST_USE static inline pfw_status
pfw_batch_addresses(pfw_batch *batch, const uint64_t **addresses, pfw_error *error)
{
    return batch->methods->addresses(batch, addresses, error);
}

PFW_MUST_USE static inline pfw_status pfw_batch_parts(pfw_batch *batch, const uint32_t **parts,
                                                      pfw_error *error)
{
    return batch->methods->parts(batch, parts, error);
}

PFW_MUST_USE static inline pfw_status
pfw_batch_aggregated(pfw_batch *batch, const pfw_aggregated *const **aggregated, pfw_error *error)
{
    return batch->methods->aggregated(batch, aggregated, error);
}

#endif
