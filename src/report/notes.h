/* The notes of a finished report, for the formats that carry them. */
#ifndef PFW_REPORT_NOTES_H
#define PFW_REPORT_NOTES_H

#include "base/buffer.h"
#include "report/result.h"

/* The name of the table of notes. */
#define PFW_NOTES "notes"

/* In place of a report's name, for a warning that concerns them all. */
#define PFW_ALL_REPORTS ""

/* Adds a copy of such a warning. False if memory is short. */
PFW_MUST_USE bool pfw_notes_warn_of_run(pfw_result *result, const char *text);

void pfw_notes_drop_warnings(pfw_result *result);

/* Adds them as a last section, with the columns kind and text. False if memory is short. */
PFW_MUST_USE bool pfw_notes_add_section(pfw_result *result);

/* Appends, as YAML comments, the findings and warnings that the workload does not hold. */
void pfw_notes_write_comments(pfw_buffer *out, const pfw_result *result);

#endif
