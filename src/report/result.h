/* A report as the writers see it: its tables, with how to show each to people. */
#ifndef PFW_REPORT_RESULT_H
#define PFW_REPORT_RESULT_H

#include "base/arena.h"
#include "base/array.h"
#include "pfw/report.h"

enum {
    PFW_MAX_SERIES = 6
};

/* Each row is labelled by its first column. */
typedef enum {
    PFW_CHART_NONE,
    PFW_CHART_BARS,    /* across, a row's series one under another */
    PFW_CHART_STACKS,  /* across, a row's series end to end */
    PFW_CHART_COLUMNS, /* upright, a row's series stacked */
    PFW_CHART_BINS,    /* the same, of a histogram */
    PFW_CHART_CURVE,   /* the first series upright, the second as a line */
    PFW_CHART_FLAME,   /* of a tree table */
    PFW_CHART_SCALING, /* the columns speedup over ranks, and then the series as stacks */
    PFW_CHART_EDGES,   /* a graph, with an arrow from each row's first column to its second */
    PFW_CHART_HEAT,    /* of the columns bucket, label and value */
} pfw_chart;

typedef struct {
    const char *name;
    const char *title;
    const pfw_column *columns;
    size_t column_count;
    size_t shown;    /* of a ranked table, the rows that people get without --limit; else 0 */
    const char *bar; /* the column to draw as a bar beside each row, or NULL */
    pfw_chart chart;
    const char *series[PFW_MAX_SERIES]; /* columns */
    const char *spare[PFW_MAX_SERIES];  /* starts of the columns that a narrow terminal drops */
    bool hides_empty;                   /* a terminal gets no column without a value */
    size_t told;        /* the notes tell so many last columns, so people get them only by asking */
    int64_t bucket_ns;  /* of a heat map */
    bool is_only_drawn; /* it is no table of the report */
    bool names_kernels; /* see gpu/names.h */
    bool is_extra;      /* CSV and TSV have it only when it is asked for by name */
} pfw_section_spec;

/* clang-format off */
#define PFW_TIME_COLUMN(word) {.name = (word), .type = PFW_TYPE_DURATION}
/* clang-format on */
#define PFW_COLUMNS(array) .columns = (array), .column_count = PFW_COUNT_OF(array)

typedef struct {
    const char *report;
    pfw_section_spec spec;
    pfw_table *table;
    size_t all_rows; /* before --limit; a report sets it only if its plan cut the table */
} pfw_section;

typedef struct {
    pfw_report report; /* first, so that the two pointers convert */
    PFW_ARRAY(pfw_section) sections;
    PFW_ARRAY(pfw_note) notes;
    pfw_arena storage;
    pfw_texts *texts; /* the run's */
    bool matched_nothing;
    bool has_own_kernels; /* as the run's */
} pfw_result;

static inline const pfw_result *pfw_result_of(const pfw_report *report)
{
    return (const pfw_result *)report;
}

/* The question that a report answers, as a heading. */
const char *pfw_report_heading(const char *name);

static inline pfw_cell pfw_cell_at(const pfw_table *table, size_t column, size_t row)
{
    return table->columns[column].cells[row];
}

/* NULL if the table has no such column, or name is NULL. */
const pfw_column *pfw_column_named(const pfw_table *table, const char *name);

/* In the rows [first, end). */
bool pfw_column_is_empty(const pfw_column *column, size_t first, size_t end);

/* The section's table, cut to the rows that people get. It borrows the cells. */
static inline pfw_table pfw_section_shown(const pfw_section *section)
{
    pfw_table table = *section->table;

    if (section->spec.shown && table.row_count > section->spec.shown)
        table.row_count = section->spec.shown;
    return table;
}

#endif
