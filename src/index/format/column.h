/* The stored forms of a column: one series' values in one chunk, the map of its texts, and the
 * counts of its values in an extent. Every input is followed by PFW_BUFFER_SLACK readable bytes.
 * Readers return PFW_DAMAGED or PFW_NO_MEMORY, and leave the message to the caller. */
#ifndef PFW_INDEX_FORMAT_COLUMN_H
#define PFW_INDEX_FORMAT_COLUMN_H

#include "index/format/packing.h"
#include "index/format/summary.h"

/* The numbers of a column, or its texts. */
typedef struct {
    const int64_t *values;
    const int64_t *places; /* each one's row in the series; not read if every row has one */
    size_t count;
} pfw_column_side;

/* Numbers are divided by 10^scale. Texts are the chunk's own numbers for them. */
void pfw_column_put(const pfw_integer_kernels *kernels, pfw_buffer *out, unsigned flags, int scale,
                    pfw_column_side numbers, pfw_column_side texts);

/* A map is a count and that many integers. */
void pfw_column_put_map(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *map,
                        size_t count);

/* Values ascend, and each count is above 0. */
void pfw_column_put_counts(const pfw_integer_kernels *kernels, pfw_buffer *out,
                           const int64_t *cells, const int64_t *counts, size_t count);

/* One total of each counted value. A column's are put in order of pfw_totalled. */
void pfw_column_put_total(const pfw_integer_kernels *kernels, pfw_buffer *out,
                          const int64_t *totals, size_t count);

typedef struct {
    const pfw_integer_kernels *kernels;
    pfw_arena *storage; /* for all that is read */
} pfw_column_decoder;

typedef struct {
    int64_t *values;
    size_t count;
} pfw_integers;

/* Each value is below limit. */
PFW_MUST_USE pfw_status pfw_column_get_map(const pfw_column_decoder *decoder, pfw_bytes bytes,
                                           size_t limit, pfw_integers *map);

typedef struct {
    pfw_cell *cells;
    int scale;
    pfw_bounds numbers; /* of the cells that are numbers; checked */
} pfw_column_values;

/* text_cells has the cell for each of the chunk's own numbers for texts. */
PFW_MUST_USE pfw_status pfw_column_get(const pfw_column_decoder *decoder,
                                       const pfw_column_summary *column, pfw_bytes bytes,
                                       size_t rows, pfw_integers text_cells,
                                       pfw_column_values *values);

/* The counts add up to rows, and the cells agree with the column's summary. */
PFW_MUST_USE pfw_status pfw_column_get_counts(const pfw_column_decoder *decoder,
                                              const pfw_column_summary *column, pfw_bytes bytes,
                                              uint64_t rows, pfw_integers *cells,
                                              uint64_t **counts);

/* One total of count values, which agrees with the series' entry. */
PFW_MUST_USE pfw_status pfw_column_get_total(const pfw_column_decoder *decoder,
                                             const pfw_entry *entry, pfw_bytes bytes,
                                             pfw_totalled total, size_t count,
                                             pfw_integers *totals);

#endif
