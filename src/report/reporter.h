/* A report being made. As with pfw_buffer, a failed allocation is remembered, so a report adds rows
 * and notes freely; and what it asks for is freed when it returns, so it needs no cleanup. */
#ifndef PFW_REPORT_REPORTER_H
#define PFW_REPORT_REPORTER_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "base/human.h"
#include "context/roles.h"
#include "exec/plan.h"
#include "report/result.h"

/* Advice that several reports give. */
#define PFW_RECORD_ARGUMENTS "record with DFTRACER_INC_METADATA=1"
#define PFW_RECORD_SINGLY "record with DFTRACER_ENABLE_AGGREGATION=0"
#define PFW_NO_IO_CALLS                                                                            \
    "no POSIX or STDIO call; DFTracer records those on files under DFTRACER_DATA_DIR, which may "  \
    "be 'all'"

/* The columns of the totals. */
enum {
    PFW_TOTALS_CAT,
    PFW_TOTALS_NAME,
    PFW_TOTALS_COUNT,
    PFW_TOTALS_SUM_DUR,
    PFW_TOTALS_MEAN_DUR,
    PFW_TOTALS_MAX_DUR,
    PFW_TOTALS_SUM_SIZE
};

/* The columns of the totals by role. */
typedef enum {
    PFW_TOTAL_CALLS = 2, /* after the role and its generation */
    PFW_TOTAL_TIME,
    PFW_TOTAL_BYTES
} pfw_total;

typedef struct {
    pfw_run *run;
    pfw_run *other;
    pfw_texts *texts;
    const pfw_report_options *options;
    pfw_result *result;
    bool failed;
    /* While this is set, plans spill past 128 MiB unless the user chose their memory. Reports are
     * often run on a login node. */
    bool spills_early;

    pfw_table *totals; /* the selected events by cat and name, largest sum of dur first */
    pfw_table *role_totals;
    pfw_roles roles;           /* those in the totals */
    pfw_table *rank_times;     /* kept by ranks/unions.h */
    pfw_table *verdicts;       /* kept by diagnose/diagnose.h */
    struct pfw_budget *budget; /* kept by budget/tables.h, which sets the next too */
    void (*close_budget)(struct pfw_budget *budget);

    /* The rest are of the current report. */
    const char *report;
    uint64_t left_out;
    uint64_t estimated;
    uint64_t cut; /* by the window that the user chose */
    pfw_arena scratch;
    PFW_ARRAY(pfw_table *) answers;
    pfw_builder tests; /* its failure is that of the next plan */
} pfw_reporter;

typedef pfw_status pfw_report_maker(pfw_reporter *reporter, pfw_error *error);

/* Takes the totals. The reporter is to be closed whatever this returns. */
PFW_MUST_USE pfw_status pfw_reporter_open(pfw_reporter *reporter, pfw_error *error);
void pfw_reporter_close(pfw_reporter *reporter);

/* Part of opening: sets the run's has_own_kernels, before any role is asked for. */
PFW_MUST_USE pfw_status pfw_reporter_find_own_kernels(pfw_reporter *reporter, pfw_error *error);

/* Adds one report to the result. */
PFW_MUST_USE pfw_status pfw_reporter_make(pfw_reporter *reporter, const char *report,
                                          pfw_report_maker *maker, pfw_error *error);

/* Asking. Tests and answers last until the current report returns, and a NULL test passes all. */

/* A plan on the selected events that pass. */
pfw_plan *pfw_reporter_plan(const pfw_reporter *reporter, const pfw_expression *test);

/* This and the next run a plan and close it. They count the aggregated calls that it left out or
 * estimated, for the report's warning. */
PFW_MUST_USE pfw_status pfw_reporter_ask(pfw_reporter *reporter, pfw_plan *plan, pfw_table **answer,
                                         pfw_error *error);

/* Batches come one at a time, in the plan's order. False from take means that memory is short, and
 * take is NULL where the plan ends in an operator of the report's. */
PFW_MUST_USE pfw_status pfw_reporter_stream(pfw_reporter *reporter, pfw_plan *plan,
                                            bool (*take)(void *context, const pfw_table *batch),
                                            void *context, pfw_error *error);

/* A test that all events of these roles pass, and few others. */
const pfw_expression *pfw_reporter_roles(pfw_reporter *reporter, pfw_roles roles);

/* A test that a field is among the texts of a column. */
const pfw_expression *pfw_reporter_among(pfw_reporter *reporter, const char *field,
                                         const pfw_table *table, size_t column);

/* Narrows a test to the run's span, where events lie outside it that would stretch a time. */
const pfw_expression *pfw_reporter_keep_span(pfw_reporter *reporter, const pfw_expression *test);

/* Narrows *test to drop aggregated rows, and counts those of the selection as left out. */
PFW_MUST_USE pfw_status pfw_reporter_keep_single(pfw_reporter *reporter,
                                                 const pfw_selection *selection,
                                                 const pfw_expression **test, pfw_error *error);

/* Whether the selected folders are separate jobs. Those that have ranks, and none in common, are
 * the nodes of one. */
PFW_MUST_USE pfw_status pfw_reporter_folders_are_jobs(pfw_reporter *reporter, bool *are_jobs,
                                                      pfw_error *error);

/* For a plan on an answer: adds a column to a copy of the answer's struct, which then lasts as long
 * as the answer. Gives the cells to fill, or NULL if memory is short. */
pfw_cell *pfw_reporter_add_column(pfw_reporter *reporter, pfw_table *copy, const char *name,
                                  pfw_type type);

/* The same for the columns role and generation, from cat and name. Gives the roles. */
pfw_cell *pfw_reporter_add_roles(pfw_reporter *reporter, pfw_table *copy);

/* Of rows that follow each other and agree in the first columns, keeps only the first. */
void pfw_table_keep_first(pfw_table *table, size_t key_count);

pfw_role pfw_totals_role(const pfw_reporter *reporter, size_t row);

/* The sum over these roles, each in its lowest generation; missing if there is none. */
pfw_cell pfw_role_total(pfw_reporter *reporter, pfw_roles roles, pfw_total total);

/* "; did you mean NAME?" from the names in the totals, or nothing. */
const char *pfw_reporter_suggest(pfw_reporter *reporter, const char *typed);

/* Warns if there are reads or writes, but none with a size. */
void pfw_reporter_warn_of_sizes(pfw_reporter *reporter);

/* Writing. */

/* Adds a section, and gives its empty table. NULL if memory is short. */
pfw_table *pfw_reporter_section(pfw_reporter *reporter, pfw_section_spec spec);

/* The same, with the columns and rows of a table. */
pfw_table *pfw_reporter_section_of(pfw_reporter *reporter, pfw_section_spec spec,
                                   const pfw_table *rows);

/* Accepts a NULL table. */
void pfw_reporter_row(pfw_reporter *reporter, pfw_table *table, const pfw_cell *cells);

/* Sorts a section's table by one column. Rows that tie keep their order. */
PFW_MUST_USE pfw_status pfw_reporter_sort(pfw_reporter *reporter, pfw_table *table, size_t column,
                                          pfw_direction direction, pfw_error *error);

void pfw_reporter_note(pfw_reporter *reporter, pfw_note_kind kind, const char *format, ...)
    PFW_PRINTF(3);

/* Text that lasts until the current report returns; empty if memory is short. */
const char *pfw_reporter_format(pfw_reporter *reporter, const char *format, ...) PFW_PRINTF(2);

/* The same for the contents of a buffer, which it frees. */
const char *pfw_reporter_keep(pfw_reporter *reporter, pfw_buffer *text);

/* Cells. */

pfw_cell pfw_reporter_text(pfw_reporter *reporter, const char *text);
pfw_cell pfw_reporter_number(pfw_reporter *reporter, pfw_wide number);

/* Adds one numeric cell to another, exactly. The sum is missing only while both are. */
void pfw_reporter_add(pfw_reporter *reporter, pfw_cell *sum, pfw_cell more);

/* Of an integer cell, or the text of a large one; 0 if it is missing. */
pfw_wide pfw_reporter_wide(const pfw_reporter *reporter, pfw_cell cell);

static inline double pfw_reporter_real(const pfw_reporter *reporter, pfw_cell cell)
{
    return (double)pfw_reporter_wide(reporter, cell);
}

static inline pfw_human pfw_reporter_time(const pfw_reporter *reporter, pfw_cell cell)
{
    return pfw_human_time(pfw_reporter_real(reporter, cell));
}

/* factor * part / whole as a real cell; missing if either is, or if whole is 0. */
pfw_cell pfw_reporter_ratio(const pfw_reporter *reporter, pfw_cell part, pfw_cell whole,
                            double factor);

/* A cell as a table shows it, for a note. */
const char *pfw_reporter_shown(pfw_reporter *reporter, const pfw_table *table, size_t column,
                               size_t row);

/* Numbers tuples of cells from 0, in order of arrival. PFW_NO_ID if memory is short. */
static inline uint32_t pfw_number_cells(pfw_dictionary *known, const pfw_cell *cells, size_t count)
{
    return pfw_dictionary_add(known, (pfw_bytes){(const char *)cells, count * sizeof *cells});
}

static inline const char *pfw_plural(int64_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

#endif
