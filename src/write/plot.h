/* An answer by bucket and keys, as a grid of series and columns that fits a picture. Where the
 * answer has more keys or buckets than that, a place in the grid shows the largest of several
 * values: any aggregate keeps its unit so, and no spike is lost. */
#ifndef PFW_WRITE_PLOT_H
#define PFW_WRITE_PLOT_H

#include "base/array.h"
#include "exec/plan.h"
#include "write/readable.h"

typedef PFW_ARRAY(const pfw_column *) pfw_plot_columns;

/* One value of the keys. */
typedef struct {
    size_t row;     /* the first that has it */
    pfw_cell order; /* the key, if it is numbered */
    double total;   /* of the first panel */
    size_t series;
} pfw_plot_key;

/* It borrows the table. */
typedef struct {
    const pfw_table *table;
    const pfw_column *time;   /* NULL if the table lacks it, or any other key */
    pfw_plot_columns by;      /* the other keys */
    pfw_plot_columns panels;  /* the columns of numbers */
    pfw_plot_columns omitted; /* and the rest */
    int64_t bucket_ns;
    int64_t begin_ns;
    uint64_t bucket_count;
    PFW_ARRAY(pfw_plot_key) keys;
    uint32_t *row_keys;
    pfw_plot_key **ordered;
    /* There is one key, of integers. Series then come in its order, and neighbours may share one.
     * Otherwise the largest totals come first, and the last series may be all the rest. */
    bool is_numbered;

    /* Set by pfw_plot_fit. */
    size_t series_count;
    size_t keys_a_series;
    size_t column_count;
    uint64_t buckets_a_column;

    /* Set by pfw_plot_fill. */
    double *values; /* by series, then by column; NaN where there is none */
    double least;   /* these two reach to 0 */
    double most;
} pfw_plot;

/* False if memory is short. Free it either way. Keeps at most this many panels. */
PFW_MUST_USE bool pfw_plot_start(pfw_plot *plot, const pfw_table *table, const pfw_plan *plan,
                                 size_t most_panels);
void pfw_plot_free(pfw_plot *plot);

/* The same for a table of three columns: the bucket, a key and a value. Unless the largest are to
 * come first, keys come in the order of their first rows. */
PFW_MUST_USE bool pfw_plot_start_simple(pfw_plot *plot, const pfw_table *table, int64_t bucket_ns,
                                        bool largest_first);

/* The first comes first. There are at least 2 series to choose, and 1 column. */
void pfw_plot_fit_series(pfw_plot *plot, size_t most);
PFW_MUST_USE bool pfw_plot_fit_columns(pfw_plot *plot, size_t most);

void pfw_plot_fill(pfw_plot *plot, size_t panel);

/* All texts are safe for a terminal. */

/* The letters that any value needs, with its unit. */
size_t pfw_plot_value_width(const pfw_plot *plot);

/* Such as "busy by rank, in buckets of 1 s". */
void pfw_plot_write_title(const pfw_plot *plot, size_t panel, pfw_buffer *out);
void pfw_plot_write_series(const pfw_plot *plot, size_t series, pfw_buffer *out);

/* A sentence on a line for each thing that was merged or left out. */
void pfw_plot_write_notes(const pfw_plot *plot, pfw_buffer *out);

/* Round times along the columns. */
typedef struct {
    pfw_wide time_ns;
    int64_t step_ns;
    double column; /* where it lies, from 0 to their count */
} pfw_plot_tick;

/* Ticks far enough apart for their labels, where a column is as wide as this many letters. */
pfw_plot_tick pfw_plot_ticks(const pfw_plot *plot, double letters_a_column);

/* Moves to the next tick, and replaces the label. False after the last. */
bool pfw_plot_next_tick(const pfw_plot *plot, pfw_plot_tick *tick, pfw_buffer *label);

#endif
