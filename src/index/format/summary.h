/* What a node knows of each of its series, and of each column of that series. */
#ifndef PFW_INDEX_FORMAT_SUMMARY_H
#define PFW_INDEX_FORMAT_SUMMARY_H

#include "base/arena.h"
#include "index/format/entry.h"
#include "index/format/piece.h"

typedef enum {
    PFW_COLUMN_TID,
    PFW_COLUMN_TS,
    PFW_COLUMN_DUR, /* of an aggregated row, the mean; likewise its size */
    PFW_COLUMN_SIZE,
    PFW_COLUMN_FILE, /* texts, which are numbers in the extent's table of files */
    /* Of aggregated rows, in the order of pfw_aggregated's members. */
    PFW_COLUMN_CALLS,
    PFW_COLUMN_DUR_SUM,
    PFW_COLUMN_DUR_LEAST,
    PFW_COLUMN_DUR_MOST,
    PFW_COLUMN_SIZE_SUM,
    PFW_COLUMN_SIZE_LEAST,
    PFW_COLUMN_SIZE_MOST,
    PFW_COLUMN_FIRST_KEY = 16, /* an argument's column is this plus the number of its key */
} pfw_column_id;

enum {
    PFW_COLUMN_HAS_MISSING = 1 << 0, /* some row lacks a value */
    PFW_COLUMN_HAS_NUMBERS = 1 << 1, /* stored as integers, perhaps with a scale */
    PFW_COLUMN_HAS_TEXTS = 1 << 2,   /* stored as numbers of a dictionary */
    PFW_COLUMN_IS_STORED =
        1 << 3, /* values is set; without it, a chunk's rows all have one value */
    PFW_COLUMN_IS_MAPPED = 1 << 4,     /* map is set */
    PFW_COLUMN_HAS_WORDS = 1 << 5,     /* some text spells no number */
    PFW_COLUMN_HAS_FRACTIONS = 1 << 6, /* it has a scale, or a text that spells a number */
    PFW_COLUMN_IS_IN_TRACE = 1 << 7,   /* only the trace has its values, which may be anything */
    PFW_COLUMN_IS_BINNED = 1 << 8,     /* its counts are of sketch bins, not of values */
    PFW_COLUMN_IS_UNHASHED = 1 << 9,   /* bloom filters lack its values */
    PFW_COLUMN_HAS_TOTALS = PFW_COLUMN_IS_MAPPED, /* its meaning above a chunk */
    PFW_COLUMN_PLACES = PFW_COLUMN_IS_STORED | PFW_COLUMN_IS_MAPPED | PFW_COLUMN_IS_BINNED,
};

/* A row group keeps one column of one series together, as a piece for each chunk. */
typedef struct {
    pfw_piece piece;
    uint64_t rest; /* the bytes of the later chunks' pieces */
} pfw_column_piece;

typedef struct {
    uint32_t id;
    unsigned flags;
    pfw_bounds numbers; /* integers around every number, also those that are texts */
    pfw_bounds texts;   /* their numbers in the dictionary */
    /* In a chunk, its values (column.h); in an extent's root, how often each occurs. */
    pfw_column_piece values;
    /* From a chunk's own numbers for texts to the dictionary's; in a root, each value's totals. */
    pfw_column_piece map;
} pfw_column_summary;

static inline pfw_column_summary pfw_column_in_trace(uint32_t id)
{
    return (pfw_column_summary){.id = id,
                                .flags = PFW_COLUMN_IS_IN_TRACE | PFW_COLUMN_IS_UNHASHED |
                                         PFW_COLUMN_HAS_MISSING | PFW_COLUMN_HAS_WORDS |
                                         PFW_COLUMN_HAS_FRACTIONS,
                                .numbers = {INT64_MIN, INT64_MAX},
                                .texts = PFW_NO_BOUNDS};
}

/* Whether it has more than one of missing values, numbers and texts. */
static inline bool pfw_column_is_mixed(unsigned flags)
{
    unsigned kinds =
        flags & (PFW_COLUMN_HAS_MISSING | PFW_COLUMN_HAS_NUMBERS | PFW_COLUMN_HAS_TEXTS);

    return kinds & (kinds - 1);
}

/* Whether all rows have one value, which is then *cell. */
static inline bool pfw_column_is_constant(const pfw_column_summary *column, pfw_cell *cell)
{
    unsigned kinds =
        column->flags & ~(PFW_COLUMN_PLACES | PFW_COLUMN_HAS_WORDS | PFW_COLUMN_IS_UNHASHED);
    pfw_bounds values = kinds == PFW_COLUMN_HAS_NUMBERS ? column->numbers : column->texts;

    if ((kinds != PFW_COLUMN_HAS_NUMBERS && kinds != PFW_COLUMN_HAS_TEXTS) ||
        values.least != values.most)
        return false;
    *cell = kinds == PFW_COLUMN_HAS_NUMBERS ? values.least : PFW_FIRST_TEXT + values.least;
    return true;
}

/* A series without a column lacks that field in every row. */
typedef struct {
    pfw_entry entry;
    const pfw_column_summary *columns; /* in order of id */
    size_t column_count;
} pfw_series_summary;

/* NULL if the series has no such column. */
const pfw_column_summary *pfw_summary_column(const pfw_series_summary *summary, uint32_t id);

/* A node's summary is such records end to end. scratch is overwritten. The entry's bounds are those
 * of its columns, and are not written. */
void pfw_series_summary_put(pfw_buffer *out, const pfw_series_summary *summary,
                            pfw_buffer *scratch);

/* The start of a record, which is all that is read of a series that is not wanted. */
typedef struct {
    uint32_t series;
    uint64_t rows;
    pfw_bytes rest;
} pfw_stored_series;

/* False at the end of the summary, or if the input fails. */
static inline bool pfw_stored_series_next(pfw_wire *in, size_t series_count,
                                          pfw_stored_series *next)
{
    if (!in->left)
        return false;

    uint64_t series = pfw_get_unsigned(in);
    *next = (pfw_stored_series){(uint32_t)series, pfw_get_unsigned(in), {0}};
    next->rest = pfw_get_string(in);
    if (series >= series_count || !next->rows)
        pfw_wire_fail(in);
    return !in->failed;
}

/* The columns are put in storage, but for arguments past last_id. PFW_DAMAGED or PFW_NO_MEMORY,
 * without a message. */
PFW_MUST_USE pfw_status pfw_series_summary_get(pfw_series_summary *summary,
                                               const pfw_stored_series *stored, unsigned flags,
                                               uint32_t last_id, pfw_arena *storage);

/* Sets the entry's bounds from the columns. */
void pfw_series_summary_bound(pfw_series_summary *summary);

#endif
