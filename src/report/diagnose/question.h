/* Rules ask in the words of pfw-query, so that a finding can print its question as a command.
 * A NULL test passes every event. */
#ifndef PFW_REPORT_DIAGNOSE_QUESTION_H
#define PFW_REPORT_DIAGNOSE_QUESTION_H

#include "report/diagnose/job.h"

#define PFW_STAGE_LIST(...)                                                                        \
    (const pfw_stage[]){__VA_ARGS__}, sizeof(const pfw_stage[]){__VA_ARGS__} / sizeof(pfw_stage)
#define PFW_FIRST(rows) .limited = true, .limit = (rows)

/* Each takes stages, about the selected events of the job. */
#define PFW_ASK(job, ...) pfw_job_ask(job, PFW_STAGE_LIST(__VA_ARGS__))
#define PFW_COMMAND(job, ...) pfw_job_command(job, PFW_STAGE_LIST(__VA_ARGS__))

/* After a failure, the answer has no rows. */
const pfw_table *pfw_job_ask(pfw_job *job, const pfw_stage *stages, size_t count);

/* A line for a POSIX shell, with the run's paths and options and the user's selection. It has no
 * character that a terminal would need escaped. */
const char *pfw_job_command(pfw_job *job, const pfw_stage *stages, size_t count);

/* The time that the events which pass cover. */
double pfw_job_busy(pfw_job *job, const char *test);

/* Any text, as a string of the query language. */
const char *pfw_quoted(pfw_job *job, const char *text);

const char *pfw_test_both(pfw_job *job, const char *first, const char *second);

/* Here a NULL test passes no event. */
const char *pfw_test_either(pfw_job *job, const char *first, const char *second);
const char *pfw_test_except(pfw_job *job, const char *test, const char *excluded);

/* A field is this text or number, or is missing as the cell is. */
const char *pfw_test_equal(pfw_job *job, const char *field, pfw_cell cell);
const char *pfw_test_thread(pfw_job *job, const pfw_job_thread *thread);

/* The events with the cat and the name of a row. */
const char *pfw_test_name(pfw_job *job, const pfw_table *table, size_t row);

/* The events of these roles, and those with all that is inside them. NULL if there are none. */
const char *pfw_test_roles(pfw_job *job, pfw_roles roles);
const char *pfw_test_within(pfw_job *job, pfw_roles roles);

const char *pfw_timestamp_literal(pfw_job *job, int64_t time_ns);

/* The events that start in an interval, or at its end. */
const char *pfw_test_starts(pfw_job *job, pfw_interval interval);

/* Narrows a test to the events that no finding accounts for, and adds to those that one does. */
const char *pfw_test_unclaimed(pfw_job *job, const char *test);
void pfw_job_claim(pfw_job *job, const char *test);

/* Narrows a test to the unclaimed events that are not part of the job's checkpoints. */
const char *pfw_test_outside_checkpoints(pfw_job *job, const char *test);

#endif
