/* Writes a version 3 iolog for each process, and learns which files they need. Memory grows with
 * the files, and not with the calls. */
#ifndef PFW_REPORT_REPLAY_IOLOG_H
#define PFW_REPORT_REPLAY_IOLOG_H

#include "report/replay/calls.h"
#include "report/replay/folder.h"

typedef struct {
    pfw_cell traced;
    pfw_bytes name;
    int64_t needed_bytes; /* how long it must be beforehand, for every read to find its data */
} pfw_replay_file;

typedef struct {
    pfw_cell rank;
    pfw_cell process;
    int64_t line_count; /* of its iolog */
    int64_t file_count;
} pfw_replay_process;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_replay_file) files;
    PFW_ARRAY(pfw_replay_process) processes; /* the first is number 1 */
    int64_t span_ns;                         /* to the start of the last call */
} pfw_iologs;

/* The prefix leads every path. Moves the opens and closes that it repeats to their own totals. */
PFW_MUST_USE pfw_status pfw_iologs_write(pfw_reporter *reporter, pfw_replay_calls *calls,
                                         const char *prefix, pfw_replay_folder *folder,
                                         pfw_iologs *logs, pfw_error *error);
void pfw_iologs_free(pfw_iologs *logs);

#endif
