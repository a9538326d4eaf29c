/* A .row: the names of nodes, tasks and threads, each in the header's order. */
#ifndef PFW_PARAVER_ROWS_H
#define PFW_PARAVER_ROWS_H

#include "base/array.h"
#include "paraver/files.h"

typedef enum {
    PFW_PRV_LEVEL_NODE,   /* by node, less 1 */
    PFW_PRV_LEVEL_TASK,   /* by pfw_prv_task_of */
    PFW_PRV_LEVEL_THREAD, /* by the task's first_thread plus the thread, less 1 */
    PFW_PRV_LEVELS
} pfw_prv_level;

/* Empty when zeroed. */
typedef struct {
    pfw_prv_companion file;
    PFW_ARRAY(pfw_bytes) names[PFW_PRV_LEVELS];
} pfw_prv_rows;

/* Reads stem followed by ".row". With no such file there are no names. Free them even after a
 * failure. */
PFW_MUST_USE pfw_status pfw_prv_rows_read(pfw_bytes stem, pfw_prv_rows *rows, pfw_error *error);

/* The same for text that is already in rows->file. */
PFW_MUST_USE pfw_status pfw_prv_rows_parse(pfw_prv_rows *rows, pfw_error *error);
void pfw_prv_rows_free(pfw_prv_rows *rows);

/* Empty if the file does not have it. */
pfw_bytes pfw_prv_row_name(const pfw_prv_rows *rows, pfw_prv_level level, uint64_t index);

#endif
