/* Results: typed columns of 64-bit cells. */
#ifndef PFW_TABLE_H
#define PFW_TABLE_H

#include <string.h>

#include "pfw/common.h"

/* A cell is missing, the handle of a text, or else the integer itself. In a numeric column, a text
 * is the decimal form of a number that no cell can hold, such as a sum past 63 bits. */
typedef int64_t pfw_cell;

#define PFW_MISSING INT64_MIN
#define PFW_FIRST_TEXT (INT64_MIN + 1)
#define PFW_LEAST_INTEGER (PFW_FIRST_TEXT + ((int64_t)1 << 32))

typedef enum {
    PFW_TYPE_TEXT,
    PFW_TYPE_ID,        /* an integer that labels: a pid, a rank */
    PFW_TYPE_COUNT,     /* an integer that measures */
    PFW_TYPE_BYTES,     /* an integer number of bytes */
    PFW_TYPE_DURATION,  /* nanoseconds */
    PFW_TYPE_OFFSET,    /* nanoseconds since the run's origin */
    PFW_TYPE_TIMESTAMP, /* nanoseconds on the trace's own clock */
    PFW_TYPE_BOOLEAN,   /* 0 or 1 */
    PFW_TYPE_ANY,       /* an argument: an integer, a text, or a text that spells a number */
    /* Cells of the rest hold a double, or are missing: see pfw_cell_real. */
    PFW_TYPE_REAL,
    PFW_TYPE_REAL_BYTES,
    PFW_TYPE_BANDWIDTH, /* bytes a second */
    PFW_TYPE_FREQUENCY, /* a number a second */
} pfw_type;

/* Interned texts: two cells of one pool are equal exactly when their values are. */
typedef struct pfw_texts pfw_texts;

typedef struct {
    const char *name;
    pfw_type type;
    bool approximate; /* some value comes from a sketch, or from an aggregated row's mean */
    pfw_cell *cells;
} pfw_column;

typedef struct {
    pfw_column *columns;
    size_t column_count;
    size_t row_count;
    pfw_bytes *lines;   /* each row's record as valid JSON, without a newline; NULL unless asked */
    pfw_texts *texts;   /* the run's, unless a cursor or a follower gave the table */
    uint64_t first_row; /* for a batch, the number of rows before it in the whole answer */
} pfw_table;

/* The text behind a cell for which pfw_cell_is_text holds. It is followed by a NUL, may not be
 * UTF-8, and lives as long as the pool. Safe on any thread. */
PFW_API pfw_bytes pfw_texts_get(const pfw_texts *texts, pfw_cell cell);

/* Frees a table that a call returned. Accepts NULL. */
PFW_API void pfw_table_close(pfw_table *table);

static inline bool pfw_type_is_time(pfw_type type)
{
    return type == PFW_TYPE_DURATION || type == PFW_TYPE_OFFSET || type == PFW_TYPE_TIMESTAMP;
}

static inline bool pfw_type_is_real(pfw_type type)
{
    return type >= PFW_TYPE_REAL;
}

static inline bool pfw_cell_is_integer(pfw_cell cell)
{
    return cell >= PFW_LEAST_INTEGER;
}

static inline bool pfw_cell_is_text(pfw_cell cell)
{
    return cell != PFW_MISSING && cell < PFW_LEAST_INTEGER;
}

static inline double pfw_cell_real(pfw_cell cell)
{
    double real;

    memcpy(&real, &cell, sizeof real);
    return real;
}

static inline pfw_cell pfw_cell_from_real(double real)
{
    pfw_cell cell;

    memcpy(&cell, &real, sizeof cell);
    return cell == PFW_MISSING ? 0 : cell; /* negative zero has the bits of PFW_MISSING */
}

#endif
