/* Tables with a row for each rank of the budget, which must have been asked for. A report starts
 * from the columns that name the ranks, adds its own, and shows some. */
#ifndef PFW_REPORT_RANKS_ROWS_H
#define PFW_REPORT_RANKS_ROWS_H

#include "report/budget/tables.h"

/* Those columns of the budget's table by rank, from run_dir to job. */
pfw_table pfw_rank_rows(const pfw_table *ranks);

/* Adds a column: an aggregate of the selected events that pass, for each rank with its workers. It
 * is missing for a rank with none. The aggregation has a name. */
PFW_MUST_USE pfw_status pfw_rank_rows_aggregate(pfw_reporter *reporter, pfw_table *rows,
                                                const pfw_expression *test,
                                                pfw_aggregation aggregation, pfw_error *error);

/* Adds the column program. */
PFW_MUST_USE pfw_status pfw_rank_rows_programs(pfw_reporter *reporter, pfw_table *rows,
                                               pfw_error *error);

/* Each list of columns ends in NULL. */
typedef struct {
    const char *const *shown;
    const char *const *worst_first; /* largest first; rows that tie are in rank order */
    const char *const *needed;      /* may be NULL; a row with none of these is left out */
} pfw_rank_layout;

/* Where they tell rows apart, process, program and run_dir follow the shown columns. */
PFW_MUST_USE pfw_status pfw_rank_rows_section(pfw_reporter *reporter, pfw_section_spec spec,
                                              const pfw_table *rows, pfw_rank_layout layout,
                                              pfw_error *error);

/* Says why the ranks are not added up or compared, if they are not. */
bool pfw_warn_of_mixed_jobs(pfw_reporter *reporter);

/* " of FOLDER" where there are several jobs, and else nothing. */
const char *pfw_job_suffix(pfw_reporter *reporter, const pfw_table *ranks, pfw_cell job);

/* Sentences are about this many jobs at most. */
enum {
    PFW_DESCRIBED_JOBS = 4
};

#endif
